"""What PyInstaller finds and the app does not need. `bann self-test` on the build shows that nothing needed went."""

import re
import sys
from pathlib import PurePath

from PyInstaller.depend.bindepend import get_imports

Entry = tuple[str, str, str]  # Its path in the build, where it comes from, and its kind.

_NETWORK = "PySide6.QtNetwork ssl _ssl http urllib.request ftplib smtplib xmlrpc socketserver webbrowser asyncio"
_DEVELOPMENT = "setuptools pkg_resources distutils unittest doctest pdb pydoc_data readline curses tkinter PIL"
_UNUSED = "sqlite3 numpy.f2py numpy.distutils pandas.io.formats.style pyqtgraph.examples pyqtgraph.opengl"
LEFT_OUT_MODULES = f"{_NETWORK} {_DEVELOPMENT} {_UNUSED}".split()

_QT_PLUGINS = re.compile(
    r"/plugins/(platforms/(lib)?q(windows|cocoa|xcb|wayland|offscreen)\.|styles/|iconengines/|imageformats/(lib)?qsvg\."
    r"|platforminputcontexts/lib(compose|ibus)|platformthemes/libqxdgdesktopportal"
    r"|wayland-shell-integration/libxdg-shell|wayland-decoration-client/)"
)
_LEFT_OUT_FILES = re.compile(
    r"Qt6?(Network|Qml|Quick|Pdf|VirtualKeyboard|EglFS|EglFs|WlShell)|PySide6/(Qt/)?translations/|opengl32sw"
)
_X11_HELPERS = re.compile(r"lib(xcb-|xkbcommon)")


def trimmed(entries: list[Entry]) -> list[Entry]:
    kept = [entry for entry in entries if _is_wanted(PurePath(entry[0]).as_posix())]
    return _without_desktop_libraries(kept) if sys.platform == "linux" else kept


def _is_wanted(path: str) -> bool:
    if "PySide6" in path and "/plugins/" in path:
        return bool(_QT_PLUGINS.search(path))
    return not _LEFT_OUT_FILES.search(path)


def _without_desktop_libraries(entries: list[Entry]) -> list[Entry]:
    """Of the system's libraries, keep what Python needs and the X11 helpers that Qt needs.

    Every desktop has the rest (fontconfig, glib, D-Bus), and its own copies suit its own settings.
    """
    needed = set()
    for path, source, kind in entries:
        if kind == "EXTENSION" and "site-packages" not in source:
            needed |= {name for name, _ in get_imports(source)}
        elif path.endswith("libqxcb.so"):
            needed |= {name for name, _ in get_imports(source) if _X11_HELPERS.match(name)}

    def is_left_to_the_desktop(path: str, source: str, kind: str) -> bool:
        is_systems = kind == "BINARY" and "site-packages" not in source
        return is_systems and path not in needed and not path.startswith("libpython")

    return [entry for entry in entries if not is_left_to_the_desktop(*entry)]
