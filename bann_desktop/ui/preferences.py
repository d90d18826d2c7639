"""What the app remembers between runs, and where it keeps its own files."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QFileInfo, QSettings, QStandardPaths

from bann_desktop.ui.theme import Theme

_MOST_RECENT = 8
_MOST_SOURCES = 100
_folder_override: Path | None = None


def keep_in(folder: Path | None) -> None:
    """Use another folder than the user's own, as a test must."""
    global _folder_override
    _folder_override = folder


def app_folder() -> Path:
    """Holds the settings, the error log and unsaved work."""
    shared = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    return _folder_override or Path(shared) / "bann-desktop"


def _settings() -> QSettings:
    return QSettings(str(app_folder() / "settings.ini"), QSettings.Format.IniFormat)


def theme() -> Theme:
    saved = _settings().value("theme")
    return next((theme for theme in Theme if theme == saved), Theme.SYSTEM)


def set_theme(chosen: Theme) -> None:
    _settings().setValue("theme", chosen.value)


def last_folder() -> Path:
    saved = str(_settings().value("folder", ""))
    # Unlike `Path.is_dir`, this does not raise for a network folder that now refuses the user.
    return Path(saved) if QFileInfo(saved).isDir() else Path.home()


def set_last_folder(folder: Path) -> None:
    _settings().setValue("folder", str(folder))


def recent_files() -> list[Path]:
    return [Path(name) for name in _texts("recent")]


def add_recent_file(path: Path) -> None:
    paths = dict.fromkeys([path.absolute(), *recent_files()])
    _settings().setValue("recent", [str(one) for one in paths][:_MOST_RECENT])


def source_path(key: str) -> Path | None:
    """Where this user last had the table that `key` stands for. A project does not say, since it may be passed on."""
    return next((Path(path) for known, path in _sources() if known == key), None)


def set_source_path(key: str, path: Path) -> None:
    sources = [(key, str(path.absolute())), *(source for source in _sources() if source[0] != key)]
    _settings().setValue("sources", ["\t".join(source) for source in sources[:_MOST_SOURCES]])


def _sources() -> list[tuple[str, str]]:
    return [(key, path) for key, _, path in (text.partition("\t") for text in _texts("sources"))]


def _texts(name: str) -> list[str]:
    saved = _settings().value(name, [], list)
    return [str(text) for text in saved] if isinstance(saved, list) else []


def layout(name: str) -> QByteArray:
    """A window's geometry or a splitter's state; empty if none was saved."""
    saved = _settings().value(f"layout/{name}")
    return saved if isinstance(saved, QByteArray) else QByteArray()


def set_layout(name: str, state: QByteArray) -> None:
    _settings().setValue(f"layout/{name}", state)
