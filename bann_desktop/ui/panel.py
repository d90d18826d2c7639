"""A part of the window that shows the document, and text that is typed in one but is not yet part of the analysis.

Saving, exporting, training and closing ask about such text.
"""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QEvent
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from bann_desktop.model.scale import ODDS
from bann_desktop.project.state import State
from bann_desktop.ui.document import Document
from bann_desktop.ui.widgets.controls import Choice, Field, leave_field
from bann_desktop.ui.widgets.dialogs import ask
from bann_desktop.ui.widgets.text import shortened

_POINTS_AS = {"Plain points": 0, "Score: lower for a yes": -1, "Score: higher for a yes": 1}


class Panel(QWidget):
    """Calls `refresh` when the document or its selection changes; a hidden panel waits until it is shown."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self._stale = True
        document.changed.connect(self.invalidate)
        document.selection_changed.connect(self.invalidate)

    def refresh(self) -> None:
        """Only called with an analysis open. It may have no target or formula, and its review may be on its way."""
        raise NotImplementedError

    def invalidate(self) -> None:
        self._stale = not (self.isVisible() and self.document.is_open)
        if not self._stale:
            self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._stale:
            self.invalidate()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self.invalidate()


class PointsChoice(Choice[int]):
    """How a yes/no formula's points are shown. It hides for any other formula."""

    def __init__(self, document: Document) -> None:
        tip = "A score is 600 at odds of 50 to 1, and each 20 double the odds. No chance changes."
        super().__init__("Show points as", self._choose, _POINTS_AS.items(), tip=tip, letters=24)
        self._document = document
        document.changed.connect(self._follow)
        self.hide()

    def _follow(self) -> None:
        formula = self._document.formula
        self.setVisible(formula is not None and formula.scale is ODDS and not formula.among)
        self.show_value(self._document.style.score_sign)

    def _choose(self, sign: int) -> None:
        def scaled(state: State) -> State:
            name = state.setup.require_target().name
            return state.with_captions({name: replace(state.setup.caption(name), score_sign=sign)})

        self._document.step(scaled, "Chose to show the points as a score" if sign else "Chose to show plain points")


class Draft(Panel):
    """A panel whose text waits for the user to apply it."""

    @property
    def has_draft(self) -> bool:
        raise NotImplementedError

    def apply_draft(self) -> None:
        """If the text is refused, it is still a draft afterwards."""
        raise NotImplementedError

    def discard_draft(self) -> None:
        raise NotImplementedError


def unentered(window: QWidget) -> Field | Draft | None:
    """Enter what is typed in the field that has the keyboard. Returns something typed that still needs a decision."""
    leave_field()
    refused = (field for field in window.findChildren(Field) if field.isVisible() and field.is_refused)
    drafts = (panel for panel in window.findChildren(Draft) if panel.has_draft)
    return next(refused, None) or next(drafts, None)


def when_entered(document: Document, window: QWidget, proceed: Callable[[], object]) -> None:
    """Proceed once all that is typed has been entered, or knowingly given up."""

    def look_again() -> None:
        when_entered(document, window, proceed)

    def give_up(discard: Callable[[], None]) -> None:
        discard()
        look_again()

    def apply(draft: Draft) -> None:
        draft.apply_draft()
        document.when_settled(lambda: None if draft.has_draft else look_again())

    match unentered(window):
        case Field() as field:
            question = f'"{shortened(field.text(), 40)}" could not be entered in {field.accessibleName()}.'
            ask(window, question, "Cancel to correct it.", {"Go on without it": lambda: give_up(field.restore)})
        case Draft() as draft:
            document.draft_pointed_at.emit()
            answers = {"Apply it": lambda: apply(draft), "Throw it away": lambda: give_up(draft.discard_draft)}
            detail = "Until it is, it cannot be saved, exported or trained from."
            ask(window, "The formula that you typed has not been applied.", detail, answers)
        case None:
            proceed()


def when_up_to_date(document: Document, window: QWidget, proceed: Callable[[], object]) -> None:
    """The same, and also wait for any change that is under way, for work that takes the analysis as it stands."""
    when_entered(document, window, lambda: document.when_settled(proceed))
