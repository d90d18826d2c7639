"""The page's parts: what its views share, and a view. Only the view that shows does any work."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Generic, TypeVar, cast

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from bann_desktop.explain.figures.figure import Figure
from bann_desktop.model.editing.parts import Subject
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.project.explanation import Explanation
from bann_desktop.project.state import State
from bann_desktop.ui import theme
from bann_desktop.ui.charts.accuracy_charts import ACCURACY_CHARTS
from bann_desktop.ui.charts.chart import Chart
from bann_desktop.ui.charts.figure_chart import DotChart, FigureChart
from bann_desktop.ui.document import Document
from bann_desktop.ui.panel import Panel
from bann_desktop.ui.widgets.layouts import row
from bann_desktop.ui.widgets.text import label

_Q = TypeVar("_Q")
Show = Callable[[], None]  # Puts an answer on the screen.


class Context(QObject):
    row_wanted = Signal()  # Something was clicked that another view explains.
    column_wanted = Signal()

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self.document = document
        self.column: Subject | None = None  # The column last asked about.
        self._explanation: Explanation | None = None

    @property
    def explanation(self) -> Explanation:
        """One for each state, so that the views share its SHAP values."""
        if self._explanation is None or self._explanation.state is not self.document.state:
            self._explanation = Explanation(self.document.state)
        return self._explanation

    def explain_row(self, row: int) -> None:
        self.row_wanted.emit()
        self.document.select_row(row)

    def explain_column(self, player: Subject) -> None:
        self.column = player
        self.column_wanted.emit()


class View(Panel, Generic[_Q]):
    """The controls put a question (`_Q`), whose answer is worked out from the state and then shown."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.document)
        self.context = context
        self.numbers = context.document.style
        self._asked: tuple[State, _Q, theme.Colors] | None = None
        self._answered: State | None = None
        self._lane = f"explain-{type(self).__name__}"
        self._veil = label("Working out the figures…", "veil")  # It covers what is out of date, on a long table.
        self._veil.setParent(self)
        self._veil.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._veil.hide()

    @property
    def is_current(self) -> bool:
        """Whether what shows is of the present state, so that a click on it can be trusted."""
        return self._answered is self.document.state

    def question(self) -> _Q:
        """Bring the controls in step with the state, and say what they ask for. With no controls, that is None."""
        return cast(_Q, None)

    def answer(self, explanation: Explanation, question: _Q) -> Show:
        """May run in the background, so it touches no widget. What it returns is called on the window's thread."""
        raise NotImplementedError

    def refresh(self) -> None:
        if self.document.formula is None:
            return
        asked = self.document.state, self.question(), theme.colors()
        if asked != self._asked:
            self._asked, self.numbers = asked, self.document.style
            work = partial(self.answer, self.context.explanation, asked[1])
            self.document.compute(self._lane, work, partial(self._take, asked[0]))
        self._veil.raise_()
        self._veil.setVisible(not self.is_current)

    def wait(self) -> None:
        """For a view that cannot put its question yet."""
        self._asked = self._answered = None
        self.document.jobs.cancel(self._lane)
        self._veil.raise_()
        self._veil.show()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._veil.setGeometry(self.rect())

    def _take(self, state: State, show: Show) -> None:
        if state is not self.document.state:  # It changed while this view was hidden.
            self._asked = None
            return
        self._answered = state
        self._veil.hide()
        for chart in self.findChildren(Chart):
            chart.numbers = self.numbers
        show()


class Charts(QWidget):
    """A row of whichever charts some figures of accuracy need."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._row = context, row(on=self, spacing=8)
        self._charts: dict[type[Figure], FigureChart[Any]] = {}

    def show_figures(self, figures: Sequence[Figure], style: NumberStyle) -> None:
        wanted = {type(figure): figure for figure in figures}
        for kind in self._charts.keys() - wanted:
            self._charts[kind].hide()
        for place, (kind, figure) in enumerate(wanted.items()):
            if kind not in self._charts:
                self._charts[kind] = chart = ACCURACY_CHARTS[kind]()
                if isinstance(chart, DotChart):
                    chart.row_picked.connect(self._context.explain_row)
            chart = self._charts[kind]
            self._row.insertWidget(place, chart, 1)
            chart.numbers = style
            chart.show_figure(figure)
            chart.show()

    def mark(self, row: int | None) -> None:
        for chart in self.findChildren(DotChart):
            chart.mark(row)
