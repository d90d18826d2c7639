"""The question asked when a file lacks a column that the formula reads."""

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QGridLayout, QWidget

from bann_desktop.project.scoring.matching import MissingColumnsError
from bann_desktop.ui.widgets.controls import Choice, button
from bann_desktop.ui.widgets.layouts import STRETCH, framed, row, scrolling
from bann_desktop.ui.widgets.table_view import TableView
from bann_desktop.ui.widgets.text import label, shortened, tooltip

_WIDTH = 420


class Renames(QWidget):
    """A likely new name is filled in, and never taken without the user's word."""

    def __init__(self, answered: Callable[[Mapping[str, str]], object]) -> None:
        super().__init__()
        self._answered = answered
        self._error: MissingColumnsError | None = None
        self._choices: dict[str, Choice[str]] = {}
        self.heading, self.advice = label(role="heading", wrap=True), label(role="muted", wrap=True)
        self._area = scrolling(QWidget())
        self._clash = label("Each needs a column of its own.", "error")
        self._score = button("Score the rows", "Use these columns in place of the missing.", self._answer, primary=True)
        self._rows = TableView("Rows of the file")
        question = framed(
            self.heading, self.advice, self._area, row(self._score, self._clash, STRETCH), STRETCH, margin=14
        )
        question.setFixedWidth(_WIDTH)
        row(question, (self._rows, 1), on=self, spacing=8)

    def ask(self, error: MissingColumnsError) -> None:
        if error is self._error:
            return
        self._error, is_one = error, len(error.missing) == 1
        self.heading.setText(
            f'"{shortened(error.missing[0], 60)}" is missing' if is_one else f"{len(error.missing)} columns are missing"
        )
        self.advice.setText(
            f"The formula needs {'it' if is_one else 'them'}. If a column has a new name, point to it here. "
            "If not, add it to the file and choose the file again. If this is the wrong sheet or header row, "
            "change the reading."
        )
        self._choices = {name: self._choice(name, error) for name in error.missing}
        content = QWidget()
        grid = QGridLayout(content)
        grid.setContentsMargins(0, 6, 0, 6)
        for line, (name, choice) in enumerate(self._choices.items()):
            grid.addWidget(label(f"{shortened(name, 22)} is now"), line, 0)
            grid.addWidget(choice, line, 1)
        grid.setColumnStretch(1, 1)
        self._area.setWidget(content)
        self._area.setMaximumHeight(content.sizeHint().height())
        content.setAutoFillBackground(False)
        table = error.loaded.table
        self._rows.show_table(table.select(dict.fromkeys((*error.available, *table.names))))
        self._check()

    def _choice(self, name: str, error: MissingColumnsError) -> Choice[str]:
        choice = Choice[str](f"New name of {name}", lambda _: self._check())
        choice.setPlaceholderText("Choose a column" if error.available else "No column is left")
        choice.setToolTip(tooltip(f'The column of this file that holds what "{name}" held.'))
        choice.set_options((shortened(other, 60), other) for other in error.available)
        choice.show_value(error.suggestions.get(name))
        return choice

    def _chosen(self) -> dict[str, str]:
        return {name: choice.value for name, choice in self._choices.items() if choice.currentIndex() >= 0}

    def _check(self) -> None:
        chosen = self._chosen()
        clashes = len(set(chosen.values())) < len(chosen)
        self._clash.setVisible(clashes)
        self._score.setEnabled(len(chosen) == len(self._choices) and not clashes)

    def _answer(self) -> None:
        self._answered(self._chosen())
