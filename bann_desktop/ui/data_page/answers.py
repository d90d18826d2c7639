"""What is predicted of a column of answers: the chance of each, or of some that together count as yes."""

from collections.abc import Callable, Sequence
from enum import Enum

from PySide6.QtWidgets import QFrame, QWidget

from bann_desktop.data.targets import answers_keeping, answers_of, needs_a_choice, possible_answers, usual_answers
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.target import MOST_ANSWERS, OTHER, Positive, Target, answers_in, either
from bann_desktop.ui.data_page.changes import change_setup
from bann_desktop.ui.document import Document
from bann_desktop.ui.widgets.controls import Choice, TickList
from bann_desktop.ui.widgets.dialogs import DecisionDialog, present
from bann_desktop.ui.widgets.layouts import framed, row
from bann_desktop.ui.widgets.text import label, option_text, shortened

_MOST_KEPT = MOST_ANSWERS - 1


class _Way(Enum):
    NUMBER = "None: predict the number"
    EACH = "None: a chance for each"
    SOME = "Several of them…"


def choose_target(parent: QWidget, document: Document, name: str, cancelled: Callable[[], object]) -> None:
    """Of too many answers, it asks which to keep."""
    answers = document.setup.table[name]
    if not needs_a_choice(answers):
        change_setup(document, lambda setup: setup.with_target(name), f"Chose to predict {name}")
        return
    question = (
        f'"{name}" has {len(answers_of(answers))} different answers. Tick up to {_MOST_KEPT} to predict. '
        f'The rest will count together as "{OTHER}".'
    )
    commonest = list(answers_of(answers))[:_MOST_KEPT]
    dialog = _TickDialog(parent, document, answers, question, commonest, _MOST_KEPT)
    dialog.accepted.connect(lambda: _predict(document, name, among=answers_keeping(answers, dialog.answers.ticked)))
    dialog.rejected.connect(cancelled)
    present(dialog)


def _predict(document: Document, name: str, positive: Positive = None, among: Sequence[str] = ()) -> None:
    description = f"Chose to predict each answer to {name}" if among else f"Chose to predict {name} as a number"
    if positive:
        description = f'Counted "{either(answers_in(positive))}" as yes'
    change_setup(document, lambda setup: setup.with_target(name, positive, among=among, keep_numbers=True), description)


class AnswersCard(QFrame):
    """Hidden unless there is something to choose."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._shown: Target | None = None
        tip = "The formula gives the chance of this answer, against all the others."
        self._choice = Choice[Positive | _Way]("Answer that counts as yes", self._chosen, tip=tip)
        framed(row(label("Answer that counts as yes"), (self._choice, 1)), on=self)
        self.hide()

    def refresh(self) -> None:
        setup = self._document.setup
        target = setup.answers
        if target is not self._shown:
            self._shown = target
            options = _options(setup.table, target) if target else []
            self._choice.offer(options, None, _option_words)
            self.setVisible(bool(options))
        unnamed = "1" if target and setup.table[target.name].is_flag else _Way.NUMBER
        self._choice.show_value(target and (_Way.EACH if target.among else target.positive or unnamed))

    def _chosen(self, choice: Positive | _Way) -> None:
        document, target = self._document, self._document.setup.require_target()
        answers = document.setup.table[target.name]
        if choice is _Way.SOME:
            ticked = () if target.among else target.answers
            most = len(answers_of(answers)) - 1
            dialog = _TickDialog(self, document, answers, "Tick the answers that count as yes.", ticked, most)
            dialog.accepted.connect(lambda: _predict(document, target.name, tuple(dialog.answers.ticked)))
            dialog.finished.connect(self.refresh)
            present(dialog)
        elif choice is _Way.EACH and answers.kind is Kind.CATEGORY:
            choose_target(self, document, target.name, self.refresh)
        elif choice is _Way.EACH:
            _predict(document, target.name, among=usual_answers(answers))
        else:
            _predict(document, target.name, None if choice is _Way.NUMBER else choice)


def _option_words(option: Positive | _Way) -> str:
    return option.value if isinstance(option, _Way) else option_text(either(answers_in(option)))


def _options(table: Table, target: Target) -> list[Positive | _Way]:
    answers, possible = table[target.name], possible_answers(table, target)
    options: list[Positive | _Way] = (
        [_Way.NUMBER] if possible and answers.kind is Kind.NUMBER and not answers.is_flag else []
    )
    if len(possible) <= 2:
        return [*options, *possible]
    together = [target.positive] if isinstance(target.positive, tuple) else []
    return [*options, _Way.EACH, *possible, *together, _Way.SOME]


class _TickDialog(DecisionDialog):
    def __init__(
        self, parent: QWidget, document: Document, answers: Column, question: str, ticked: Sequence[str], most: int
    ) -> None:
        super().__init__(parent, "Which answers?", "Predict them")
        counts = answers_of(answers)
        in_order = sorted(counts, key=float) if answers.kind is Kind.NUMBER else counts
        words = {one: f"{shortened(one, 50)}  ({document.style.count(counts[one], 'row')})" for one in in_order}
        self.answers: TickList = TickList(
            "Answers", lambda: self.confirm.setEnabled(0 < len(self.answers.ticked) <= most)
        )
        self.answers.offer(words, ticked)
        self.confirm.setEnabled(bool(ticked))
        self.lay_out(label(question, wrap=True), self.answers)
