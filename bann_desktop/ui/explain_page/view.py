"""One screenful of the page. Only the view that shows does any work."""

from functools import partial
from typing import Generic, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent

from bann_desktop.project.explaining.explanation import Explanation
from bann_desktop.project.state import State
from bann_desktop.ui.charts.chart import Chart
from bann_desktop.ui.explain_page.context import Context
from bann_desktop.ui.panel import Panel
from bann_desktop.ui.widgets.text import label

_Q = TypeVar("_Q")
_A = TypeVar("_A")


class View(Panel, Generic[_Q, _A]):
    """The controls put a question (`_Q`), whose answer (`_A`) is worked out from the state and then shown."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.document)
        self.context = context
        self.numbers = context.document.style
        self._asked: tuple[State, _Q] | None = None
        self._answered: State | None = None
        self._veil = label("Working out the figures…", "veil")  # It covers what is out of date, on a long table.
        self._veil.setParent(self)
        self._veil.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._veil.hide()

    @property
    def is_current(self) -> bool:
        """Whether what shows is of the present state, so that a click on it can be trusted."""
        return self._answered is self.document.state

    def question(self) -> _Q:
        """Bring the controls in step with the state, and say what they ask for."""
        raise NotImplementedError

    def answer(self, explanation: Explanation, question: _Q) -> _A:
        """May run in the background, so it touches no widget."""
        raise NotImplementedError

    def show_answer(self, answer: _A) -> None:
        raise NotImplementedError

    def refresh(self) -> None:
        if self.document.formula is None:
            return
        asked = self.document.state, self.question()
        if asked != self._asked:
            self._asked, self.numbers = asked, self.document.style
            work = partial(self.answer, self.context.explanation, asked[1])
            self.document.compute(f"explain-{type(self).__name__}", work, partial(self._take, asked[0]))
        self._veil.raise_()
        self._veil.setVisible(not self.is_current)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._veil.setGeometry(self.rect())

    def _take(self, state: State, answer: _A) -> None:
        if state is not self.document.state:  # It changed while this view was hidden.
            self._asked = None
            return
        self._answered = state
        self._veil.hide()
        for chart in self.findChildren(Chart):
            chart.numbers = self.numbers
        self.show_answer(answer)
