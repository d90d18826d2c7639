"""One analysis in the frozen window, with real mouse and keys and Windows' own file dialogs."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import machine
from screen import Screen

_FOLDER = machine.DRIVE / "work"
_TABLE, _PROJECT, _REPORT, _FORMULA = "houses.csv", "my houses.bann", "report.docx", "formula.txt"
_TYPED_AMOUNT = "3.751"


def analyse(app: str, scaling: int, size: str, pictures: Path) -> None:
    for folder in (_FOLDER, pictures):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
    for settings in list(machine.DRIVE.glob("users/*/AppData/Local/bann-desktop")):
        shutil.rmtree(settings)
    shutil.copy(machine.ROOT / "resources" / "examples" / "house-prices.csv", _FOLDER / _TABLE)
    machine.set_scaling(scaling)

    screen = Screen(int(size.partition("x")[0]), pictures)
    with _running(size, rf"{app}\bann-desktop.exe"):
        for step in (_train, _edit_and_undo, _explain, _predict, _save):
            step(screen)
    machine.run(rf"{app}\bann.exe", "export", _PROJECT, "-o", _FORMULA, folder="work")
    if _TYPED_AMOUNT in (_FOLDER / _FORMULA).read_text(encoding="utf-8"):
        sys.exit("Ctrl+Z in a field did not undo the edit.")
    # Windows answers a file that is dropped on a program by running the program with the file's name.
    for program in ("bann-desktop", "bann"):
        with _running(size, rf"{app}\{program}.exe", rf"C:\work\{_PROJECT}"):
            screen.see("Typical miss")
            screen.photograph(f"dropped-on-{program}")


@contextmanager
def _running(size: str, *program: str) -> Iterator[None]:
    """Wine's own desktop stands in for a window manager."""
    command = machine.command_for("explorer", f"/desktop=check,{size}", *program, folder="work")
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as session:
        try:
            yield
        finally:
            session.kill()


def _answer_file_dialog(screen: Screen, name: str) -> None:
    screen.see("File name")
    screen.press("Home", "shift+End")  # Typing then replaces the name that the app proposes.
    screen.type(rf"C:\work\{name}")
    screen.press("Return")


def _visit(screen: Screen, *labels: str) -> None:
    for label in labels:
        screen.click(label)
        screen.photograph(label.lower().replace(" ", "-"))


def _train(screen: Screen) -> None:
    screen.see("Or try an example")
    screen.photograph("start")
    screen.press("ctrl+o")
    _answer_file_dialog(screen, _TABLE)
    screen.see("Column to predict")
    screen.photograph("data")
    screen.click("Choose a column", after="to predict")  # A hint nearby starts with the same words.
    screen.type("Price")
    screen.press("Return", "ctrl+t")
    screen.see("Recommended")
    screen.photograph("model")


def _edit_and_undo(screen: Screen) -> None:
    screen.click("for each")
    screen.press("Return", "ctrl+a")
    screen.type(_TYPED_AMOUNT)
    screen.press("Return")
    screen.see("worse")
    screen.photograph("edited")
    screen.press("ctrl+z")  # The keyboard is still in the field.
    screen.photograph("undone")
    _visit(screen, "Card", "As maths", "As text")


def _explain(screen: Screen) -> None:
    screen.click("Explain")
    _visit(screen, "What matters", "How does a column", "Why this row", "What if", "Why do two differ")
    _visit(screen, "Which rows stand", "What about each", "How good is", "How sure is", "What is the network")


def _predict(screen: Screen) -> None:
    screen.press("ctrl+4")
    _visit(screen, "Score the open table", "Checks")


def _save(screen: Screen) -> None:
    screen.press("ctrl+s")
    _answer_file_dialog(screen, _PROJECT)
    screen.click("Export")
    screen.press("r")
    screen.see("the other columns")
    screen.click("Save for Word")  # The white words of the PDF button are not recognised.
    _answer_file_dialog(screen, _REPORT)
    screen.see("Saved")
    screen.photograph("saved")
