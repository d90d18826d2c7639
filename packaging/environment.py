"""What the scripts share: virtual environments with pinned versions, made with the standard library alone."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CONSTRAINTS = ROOT / "packaging" / "constraints.txt"
NEWEST_PINNED = (3, 15)  # The pins have wheels for every Python from 3.11 to this one.

sys.path.append(str(ROOT))  # For `bann_desktop.system_libraries` and the version.


def working_environment(extras: str = "") -> Path:
    """The Python of `.venv`, which runs the checkout's own files. pip runs only when the requirements have changed."""
    folder = ROOT / ".venv"
    recipe = (ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes()
    made_for = folder / "made-for"  # An environment does not survive being moved.
    installed = folder / f"installed-{extras or 'app'}"
    if not (python_in(folder).exists() and _holds(made_for, bytes(ROOT))):
        create(folder)
        made_for.write_bytes(bytes(ROOT))
    if not _holds(installed, recipe):
        install(python_in(folder), "--editable", f".[{extras}]" if extras else ".")
        installed.write_bytes(recipe)
    return python_in(folder)


def create(folder: Path) -> Path:
    if sys.version_info < (3, 11):  # noqa: UP036 - These scripts are run by whichever Python the user has.
        sys.exit(f"BANN Desktop needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    if Path(sys.prefix).resolve() == folder.resolve():
        sys.exit(f"{folder} has to be made again. Deactivate it, and run this command once more.")
    print(f"Making a Python environment in {folder}", flush=True)
    shutil.rmtree(folder, ignore_errors=True)
    if subprocess.call([sys.executable, "-m", "venv", folder]):
        sys.exit("The environment could not be made. On Debian or Ubuntu, first run: sudo apt-get install python3-venv")
    return python_in(folder)


def install(python: Path, *requirements: str) -> None:
    print("Installing packages, which can take a minute or two", flush=True)
    options = ["--quiet", "--disable-pip-version-check", "--no-compile", "--prefer-binary"]
    if sys.version_info[:2] <= NEWEST_PINNED:
        options.append(f"--constraint={CONSTRAINTS}")
        advice = "If it could not connect, check the network, which only this step needs."
    else:
        print("This Python is newer than the pinned packages, so the newest ones are taken.", flush=True)
        advice = "If one has no release for this Python yet, use Python {}.{}.".format(*NEWEST_PINNED)
    if call(python, "-m", "pip", "install", *options, *requirements, cwd=ROOT):
        sys.exit(f"The packages could not be installed; pip's reason is above. {advice}")


def call(*command: "str | Path", cwd: "Path | None" = None) -> int:
    try:
        return subprocess.call(command, cwd=cwd)
    except KeyboardInterrupt:
        sys.exit(130)


def stop_if(problem: "str | None") -> None:
    if problem:
        sys.exit(problem)


def python_in(folder: Path) -> Path:
    return folder / "Scripts" / "python.exe" if os.name == "nt" else folder / "bin" / "python"


def _holds(path: Path, content: bytes) -> bool:
    return path.exists() and path.read_bytes() == content
