"""Time from launch to the painted start page, beside a bare frozen Qt window. Run `packaging/build.py` first.

It uses the display if there is one, and otherwise Qt's offscreen platform.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
APP, WORK = ROOT / "dist" / "bann-desktop", ROOT / "build"
PYINSTALLER = WORK / "venv" / ("Scripts" if os.name == "nt" else "bin") / "pyinstaller"
LIMIT = 2.0

BARE_WINDOW = """
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QLabel

class Window(QLabel):
    def paintEvent(self, event):
        super().paintEvent(event)
        QTimer.singleShot(0, app.quit)

app = QApplication([])
window = Window("Hello")
window.show()
app.exec()
"""


def build_bare_window() -> Path:
    """With the same PyInstaller and Qt as the app, and PyInstaller's defaults."""
    folder = WORK / "bare"
    program = folder / "dist" / "bare" / "bare"
    if not program.parent.exists():
        folder.mkdir(exist_ok=True)
        (folder / "bare.py").write_text(BARE_WINDOW, encoding="utf-8")
        subprocess.run([PYINSTALLER, "--log-level=ERROR", "bare.py"], cwd=folder, check=True)
    return program


def seconds(command: list[Path | str], environment: dict[str, str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, env=environment, check=True, timeout=60, capture_output=True)
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=15)
    runs = parser.parse_args().runs
    if not (APP.exists() and PYINSTALLER.parent.exists()):
        sys.exit("There is no build to time. Run packaging/build.py first.")
    commands: dict[str, list[Path | str]] = {
        "A bare frozen Qt window": [build_bare_window()],
        "`bann-desktop`, to the start page": [APP / "bann-desktop"],
        "`bann --version`": [APP / "bann", "--version"],
    }
    with tempfile.TemporaryDirectory() as settings:
        environment = {**os.environ, "BANN_EXIT_AFTER_START": "1", "XDG_CONFIG_HOME": settings}
        if sys.platform == "linux" and not environment.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}:
            environment["QT_QPA_PLATFORM"] = "offscreen"
        # In turns, so that a busy moment slows all alike. The first round only warms the disk cache.
        rounds = [[seconds(command, environment) for command in commands.values()] for _ in range(runs + 1)][1:]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]

    print(f"| Whole process, median of {runs} | Seconds | Against the bare window |\n|---|---:|---:|")
    for label, median in zip(commands, medians, strict=True):
        print(f"| {label} | {median:.2f} | {median / medians[0]:.2f} x |")
    return int(medians[1] > LIMIT * medians[0])


if __name__ == "__main__":
    sys.exit(main())
