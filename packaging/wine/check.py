"""Test, build and use the Windows app under Wine, on Debian, as root: `python3 packaging/wine/check.py [STEP ...]`."""

import argparse
import os
import shutil
import subprocess
import sys

import machine
from analysis import analyse
from machine import DRIVE, FOR_PYTHON, PYTHON, WORK, display

_TOOLS = ("bwrap", "import", "ld", "micromamba", "mmdebstrap", "tesseract", "xdotool", "Xvfb")
_UNPACKED = "Mes données"
_APP = rf"C:\{_UNPACKED}\bann-desktop"
_SCREENS = {100: "1366x768", 150: "1920x1080"}  # The commonest laptop at each scaling.


def tests() -> None:
    machine.copy_project()
    machine.run(PYTHON, r"packaging\test.py", folder="project", **FOR_PYTHON)


def build() -> None:
    machine.copy_project()
    machine.run(PYTHON, r"packaging\build.py", folder="project", **FOR_PYTHON)
    (archive,) = (DRIVE / "project" / "dist").glob("*.zip")
    shutil.rmtree(DRIVE / _UNPACKED, ignore_errors=True)
    shutil.unpack_archive(archive, DRIVE / _UNPACKED)


def self_test() -> None:
    machine.run(rf"{_APP}\bann.exe", "self-test")


def window() -> None:
    for scaling, size in _SCREENS.items():
        with display(size):
            analyse(_APP, scaling, size, WORK / "pictures" / str(scaling))


_STEPS = {"set-up": machine.set_up, "tests": tests, "build": build, "self-test": self_test, "window": window}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", metavar="STEP", help=f"any of {', '.join(_STEPS)}; by default, all")
    steps = parser.parse_args().steps or list(_STEPS)
    if unknown := set(steps) - set(_STEPS):
        parser.error(f"There is no step {min(unknown)}.")
    if os.geteuid() != 0 or not all(map(shutil.which, _TOOLS)):
        sys.exit(f"This needs root, and the programs {', '.join(_TOOLS)}. See docs/building.md.")
    for step in steps:
        print(f"== {step}", flush=True)
        try:
            with display("1920x1080"):
                _STEPS[step]()
        except subprocess.CalledProcessError:
            sys.exit(f"The step {step} failed; the reason is above.")
        except TimeoutError as error:
            sys.exit(f"The step {step} failed. {error}")
    print("All steps passed.")


if __name__ == "__main__":
    main()
