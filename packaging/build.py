"""Build the standalone app, and an archive of it, into `dist/`: `python3 packaging/build.py`."""

import os
import platform
import shutil
import sys
import tarfile
from pathlib import Path

from environment import ROOT, call, create, install, stop_if

HERE, WORK, DIST = ROOT / "packaging", ROOT / "build", ROOT / "dist"
APP = DIST / ("BANN Desktop.app" if sys.platform == "darwin" else "bann-desktop")
LARGEST_LINUX_MB = 230


def main() -> None:
    python = create(WORK / "venv")
    from bann_desktop import __version__
    from bann_desktop.system_libraries import FOR_DRAWING, FOR_X11, library_problem

    stop_if(library_problem(FOR_DRAWING | FOR_X11))  # The build copies some of these from this machine.
    install(python, ".[build]")  # As a wheel, so that the build holds exactly what pip's users get.
    shutil.rmtree(DIST, ignore_errors=True)
    options = ["--noconfirm", "--clean", "--log-level=WARN", f"--distpath={DIST}", f"--workpath={WORK}"]
    if call(python, "-m", "PyInstaller", *options, HERE / "app.spec", cwd=WORK):
        sys.exit("PyInstaller failed; its reason is above.")
    if sys.platform == "linux":
        shutil.copytree(HERE / "linux", APP, dirs_exist_ok=True)
        shutil.copy(ROOT / "resources" / "icon.png", APP / "bann-desktop.png")
        _strip_python()

    size = _megabytes(APP)
    if sys.platform == "linux" and size > LARGEST_LINUX_MB:
        sys.exit(f"The build is {size:.0f} MB, over the limit of {LARGEST_LINUX_MB} MB.")
    archive = _archive(f"bann-desktop-{__version__}-{platform.system()}-{platform.machine()}".lower())
    print(f"Built {APP} ({size:.0f} MB) and {archive} ({archive.stat().st_size / 1e6:.0f} MB)")


def _strip_python() -> None:
    """A Python compiled from source has 30 MB of debugging symbols. Stripping would break numpy's own libraries."""
    files = [*APP.rglob("libpython*.so*"), *APP.rglob("lib-dynload/*.so")]
    if files and call("strip", "--strip-debug", *files):  # PyInstaller needs binutils too, so `strip` is there.
        sys.exit("The build could not be stripped.")


def _megabytes(folder: Path) -> float:
    return sum(path.lstat().st_size for path in folder.rglob("*")) / 1e6


def _archive(name: str) -> Path:
    if os.name == "nt":
        return Path(shutil.make_archive(str(DIST / name), "zip", DIST, APP.name))
    path = DIST / f"{name}.tar.gz"  # Unlike a zip, it keeps links and the right to execute.
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        archive.add(APP, APP.name)
    return path


if __name__ == "__main__":
    main()
