"""A stand-in for a Windows machine: Wine 10 in a Debian 13 folder, with Windows' own Python and no network."""

import os
import re
import shutil
import struct
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "build" / "wine"
DEBIAN, PREFIX = WORK / "debian", WORK / "prefix"
DRIVE = PREFIX / "drive_c"
PYTHON = r"C:\python\python.exe"

_DEBIAN_PACKAGES = "wine wine64 fonts-liberation fonts-wine libxcursor1 libxfixes3 libxi6 libxrandr2 libxrender1"
_ICU_VERSION = 78
_DPI_AT_100 = 96
_ENVIRONMENT = {
    "HOME": "/tmp",
    "LANG": "C.UTF-8",
    "PATH": "/usr/bin",
    "USER": "analyst",
    "WINEDEBUG": "-all",
    # Wine would offer to download the first two, and its debugger would wait for a click after a crash.
    "WINEDLLOVERRIDES": "mscoree=;mshtml=;winedbg.exe=;ucrtbase=native,builtin",
    "WINEPREFIX": "/home",
}
# Conda's Python keeps its libraries apart. pip has only the wheels that were fetched for it.
FOR_PYTHON = {"WINEPATH": r"C:\python\Library\bin", "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": r"C:\wheels"}


@contextmanager
def display(size: str) -> Iterator[None]:
    """A virtual screen, which every program that is started meanwhile uses."""
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", f"{size}x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            os.environ["DISPLAY"] = f":{server.stdout.readline().strip()}"
            yield
        finally:
            server.terminate()


def command_for(*arguments: str, folder: str = "", **variables: str) -> list[str]:
    """The command that runs a Windows program in a folder of drive C. Nothing that it starts outlives it."""
    mounts = ["--bind", DEBIAN, "/", "--bind", PREFIX, "/home", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
    mounts += ["--ro-bind", "/sys", "/sys"]  # Wine counts the processors there.
    mounts += ["--bind", "/tmp/.X11-unix", "/tmp/.X11-unix", "--chdir", f"/home/drive_c/{folder}"]
    settings = {**_ENVIRONMENT, "DISPLAY": os.environ["DISPLAY"], **variables}
    sandbox = ["bwrap", "--unshare-net", "--unshare-pid", "--die-with-parent", *map(str, mounts)]
    # Stopping the server makes it save the registry.
    script = 'wine "$@"; status=$?; wineserver --kill; wineserver --wait; exit $status'
    environment = ["env", "-i", *(f"{name}={value}" for name, value in settings.items())]
    return [*sandbox, *environment, "sh", "-c", script, "sh", *arguments]


def run(*arguments: str, folder: str = "", **variables: str) -> None:
    subprocess.run(command_for(*arguments, folder=folder, **variables), stdin=subprocess.DEVNULL, check=True)


def set_up() -> None:
    shutil.rmtree(WORK, ignore_errors=True)
    DRIVE.mkdir(parents=True)
    _call("mmdebstrap", "--quiet", "--variant=apt", f"--include={_DEBIAN_PACKAGES}", "trixie", DEBIAN)
    _from_conda_forge(DRIVE / "python", "python=3.11")
    for made_for_linux in ("bin", "lib"):  # Wine would mistake "lib" for Python's "Lib".
        shutil.rmtree(DRIVE / "python" / made_for_linux, ignore_errors=True)
    for_windows = ["--platform=win_amd64", "--python-version=3.11", "--only-binary=:all:"]
    wanted = ["--requirement", ROOT / "packaging" / "constraints.txt", "hatchling", "editables", "setuptools"]
    _call(sys.executable, "-m", "pip", "download", "--quiet", "--dest", DRIVE / "wheels", *for_windows, *wanted)
    run("wineboot", "--init")
    _fill_gaps(DRIVE / "windows" / "system32")
    _enlarge_fonts()


def set_scaling(percent: int) -> None:
    _set_for_desktop("", "LogPixels", "REG_DWORD", str(_DPI_AT_100 * percent // 100))


def copy_project() -> None:
    """The files that git knows, as they are now, go to C:\\project. The environments that were made there stay."""
    project = DRIVE / "project"
    for old in project.glob("*"):
        if old.is_dir() and old.name not in (".venv", "build", "dist"):
            shutil.rmtree(old)
    names = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True).split("\0")
    for name in filter(lambda name: (ROOT / name).is_file(), names):
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ROOT / name, project / name)


def _enlarge_fonts() -> None:
    """Wine's font is smaller than Windows' 9-point Segoe UI, and would hide text that does not fit."""
    points, regular = 9, 400
    logfont = struct.pack("<5l8x64s", points, 0, 0, 0, regular, "Liberation Sans".encode("utf-16-le"))
    for use in ("IconFont", "MenuFont", "MessageFont", "StatusFont"):
        _set_for_desktop("WindowMetrics", use, "REG_BINARY", logfont.hex())


def _set_for_desktop(key: str, name: str, kind: str, value: str) -> None:
    run("reg", "add", rf"HKCU\Control Panel\Desktop\{key}", "/v", name, "/t", kind, "/d", value, "/f")


def _fill_gaps(system: Path) -> None:
    """Three things that Windows has and Wine 10 lacks. None of them changes the app or its build."""
    # numpy calls functions for complex numbers that are only in Microsoft's own C library.
    shutil.copy(DRIVE / "python" / "ucrtbase.dll", system)
    # Qt stops at a missing function of colour management, which it calls only if the screen has a profile.
    shutil.rmtree(system / "spool" / "drivers" / "color")
    _add_icu(system)


def _add_icu(system: Path) -> None:
    """Qt converts text with Windows' icuuc.dll. ICU's own build has the same functions under numbered names."""
    icu = WORK / "icu"
    _from_conda_forge(icu, "--no-deps", f"icu={_ICU_VERSION}")
    for library in (icu / "Library" / "bin").glob(f"icu*{_ICU_VERSION}.dll"):
        shutil.copy(library, system)
    (wheel,) = (DRIVE / "wheels").glob("pyside6_essentials-*.whl")
    with zipfile.ZipFile(wheel) as qt:
        used = sorted({name.decode() for name in re.findall(rb"(?i)\bucnv_\w+", qt.read("PySide6/Qt6Core.dll"))})
    forwards = [f"{name} = icuuc{_ICU_VERSION}.{name}_{_ICU_VERSION}" for name in used]
    (icu / "forwards.def").write_text("\n".join(["LIBRARY icuuc.dll", "EXPORTS", *forwards, ""]), encoding="ascii")
    _call("ld", "-m", "i386pep", "--shared", "--entry=0", "-o", system / "icuuc.dll", icu / "forwards.def")


def _from_conda_forge(folder: Path, *packages: str) -> None:
    options = ["--yes", "--quiet", "--platform=win-64", "--channel=conda-forge", f"--root-prefix={WORK / 'conda'}"]
    _call("micromamba", "create", *options, f"--prefix={folder}", *packages)


def _call(*command: str | Path) -> None:
    subprocess.run(command, check=True)
