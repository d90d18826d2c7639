"""The prediction as one input moves, with a line to drag and a box for another value."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal

from bann_desktop.explain.figures.figure import BLANKS
from bann_desktop.explain.figures.profiles import Profile
from bann_desktop.explain.probes import Cell
from bann_desktop.model.cell_texts import quantity_text
from bann_desktop.model.dates import DAY, date_text
from bann_desktop.model.editing.parts import parse_value
from bann_desktop.model.table import Kind
from bann_desktop.ui.charts.canvas import Bars, Labels, Line, Text, faint, guide, plain_dots
from bann_desktop.ui.charts.chart import Range, Rows, padded
from bann_desktop.ui.charts.figure_chart import FigureChart
from bann_desktop.ui.widgets.controls import Choice, Field
from bann_desktop.ui.widgets.text import option_text, set_role, shortened, tooltip

_SNAP_PIXELS = 1.5
_AXIS_LETTERS = 32  # The names of the categories stand under the plot if they fit in about this many.
_MOST_LABELS = 200
_LONGEST_TITLE = 28  # Letters, on up to two lines.
_LONGEST_SENTENCE = 130  # Letters. The tooltip has all of it.
_EDITOR_WIDTH, _TIME_WIDTH = 18, 21  # Letters.


class ProfileChart(FigureChart[Profile]):
    moved = Signal(str, object)  # The column's name, and the cell that it was given.
    complained = Signal(str)
    usual_title = "What if"

    def __init__(self) -> None:
        super().__init__()
        self._outputs: Range = 0, 1
        self._line = pg.InfiniteLine(movable=True)
        self._line.setCursor(Qt.CursorShape.SizeHorCursor)
        self._line.sigDragged.connect(lambda: self.clicked_at(self._line.value(), 0))
        self._line.sigPositionChangeFinished.connect(lambda: self.redraw(keep_zoom=True))
        self.plot.vb.addItem(self._line, ignoreBounds=True)  # Not to the plot, which is emptied during a drag.
        tip = "Type another value and press Enter. An empty box is a blank."
        self._field = Field("Value", self._entered, tip=tip, hint="blank")
        self._field.complained.connect(self.complained)
        self._choice = Choice[Cell]("Value", self._set, tip="Try another value.")
        self.add_control(self._field)
        self.add_control(self._choice)
        self.view.setMinimumHeight(70)

    def show_profile(self, profile: Profile, outputs: Range, *, changed: bool) -> None:
        """`outputs` is the range of predictions, which the plots of one row share so that they can be compared."""
        same_input = self.figure is not None and self.figure.subject == profile.subject
        self.figure, self._outputs = profile, outputs
        self.title.setText(shortened(profile.name, _LONGEST_TITLE))
        self.title.setToolTip(tooltip(profile.name))
        self.view.setAccessibleName(f"What if {profile.name} changed")
        self._show_editor(profile)
        set_role(self, "changed card" if changed else "card")
        self.redraw(keep_zoom=same_input)

    def explain(self, sentence: str, caption: str = "") -> None:
        super().explain(shortened(sentence, _LONGEST_SENTENCE), caption)
        self.sentence.setToolTip(tooltip(sentence))

    def draw_figure(self, figure: Profile) -> None:
        colors, places, place = self.colors, figure.curve.places, figure.place
        self.y_axis.show_numbers("", style=figure.reading.scale.prediction_style(self.numbers))
        self.add(guide(colors.neutral, y=figure.prediction, dashed=True))
        if figure.kind is Kind.CATEGORY:
            ends = -0.5, max(len(places), 1) - 0.5
            self._draw_levels(figure)
        else:
            ends = float(places[0]), float(places[-1])
            self._draw_curve(figure)
        across = self.plot.vb.viewRange()[0] if self._line.moving else padded(*ends, 0.01)
        if place is None:
            self.add(Text(ends[0], figure.prediction, "blank", colors.muted, (1, -1)))
        self.add(plain_dots([ends[0] if place is None else place], [figure.prediction], colors.accent, 9))
        self._line.setPen(faint(colors.accent, 0.15 if figure.kind is Kind.CATEGORY else 1), width=2)
        self._line.setHoverPen(colors.accent, width=4)
        if not self._line.moving:
            self._line.setBounds(ends)
            self._line.setValue(ends[0] if place is None else place)
        self.frame(across, padded(*self._outputs, 0.1))

    def describe(self, figure: Profile, x: float, y: float) -> str:
        curve, cell = figure.curve, figure.cell_at(x, self._leeway())
        if cell is None:
            return ""
        nearest = int(np.abs(curve.places - x).argmin())
        prediction = (
            curve.predictions[nearest] if figure.cells else np.interp(float(cell), curve.places, curve.predictions)
        )
        value = figure.levels[nearest] if figure.levels else self._words(figure, float(cell))
        unseen = "\nShaded: not seen in training." if figure.seen and not figure.seen[0] <= x <= figure.seen[1] else ""
        return (
            f"{figure.name} = {value}\nPrediction: {figure.reading.prediction(float(prediction), self.numbers)}{unseen}"
            "\nClick, or drag the line, to try it."
        )

    def cells_of(self, figure: Profile) -> Rows:
        places = figure.curve.places.tolist()
        values = figure.levels or (map(date_text, places) if figure.kind is Kind.DATE else places)
        predictions = self.numbers.per_base(figure.curve.predictions)
        return [[figure.name, figure.reading.target], *zip(values, predictions.tolist(), strict=True)]

    def pick(self, figure: Profile, x: float, y: float) -> None:
        if (cell := figure.cell_at(x, self._leeway())) != figure.cell:
            self._set(cell)

    def _show_editor(self, profile: Profile) -> None:
        is_category = profile.kind is Kind.CATEGORY
        editor, other = (self._choice, self._field) if is_category else (self._field, self._choice)
        other.hide()
        editor.show()
        has_times = profile.kind is Kind.DATE and profile.unit < DAY
        editor.setFixedWidth((_TIME_WIDTH if has_times else _EDITOR_WIDTH) * self.fontMetrics().averageCharWidth())
        editor.setAccessibleName(f"Value of {profile.name}")
        if is_category:
            names = map(option_text, profile.levels)
            self._choice.set_options([*zip(names, profile.cells, strict=True), (BLANKS, None)])
            self._choice.show_value(None if profile.place is None else profile.cells[int(profile.place)])
        self._field.show_text("" if is_category or profile.place is None else self._words(profile, profile.place))

    def _entered(self, text: str) -> None:
        assert self.figure is not None
        name, is_date = self.figure.subject.column, self.figure.kind is Kind.DATE
        self._set(parse_value(name, text, is_date, self.numbers) if text.strip() else None)

    def _set(self, cell: Cell) -> None:
        assert self.figure is not None
        self.moved.emit(self.figure.subject.column, cell)

    def _draw_levels(self, figure: Profile) -> None:
        """Dots, since there is nothing between two categories for a line to follow."""
        levels, curve = figure.levels, figure.curve
        fits = len(levels) * (1 + max(map(len, levels), default=0)) <= _AXIS_LETTERS
        self.x_axis.show_names("", enumerate(levels if fits else ()))
        self.add(plain_dots(curve.places, curve.predictions, self.colors.text, 7 if fits else 5))
        if not fits:
            own = [] if figure.place is None else [int(figure.place)]
            others = np.linspace(0, len(levels) - 1, min(len(levels), _MOST_LABELS)).astype(int).tolist()
            # Where labels overlap the earlier wins, so the row's own category and the highest come first.
            named = dict.fromkeys([*own, others[-1], *others])
            inks = dict.fromkeys(own, self.colors.accent)
            labels = [
                Text(at, float(curve.predictions[at]), levels[at], inks.get(at, self.colors.muted)) for at in named
            ]
            self.add(Labels(labels, upright=True))

    def _draw_curve(self, figure: Profile) -> None:
        style = self.numbers.for_column(figure.subject.column)
        self.x_axis.show_numbers("", dates=figure.kind is Kind.DATE, whole=figure.unit == 1, style=style)
        if figure.seen:
            unseen = [-np.inf, figure.seen[1]], [figure.seen[0], np.inf]
            self.add(Bars(*unseen, -np.inf, np.inf, faint(self.colors.neutral, 0.25)))
        self.add(Line(figure.curve.places, figure.curve.predictions, self.colors.text, 1.5))

    def _words(self, figure: Profile, value: float) -> str:
        return quantity_text(figure.subject.column, figure.kind, value, self.numbers)

    def _leeway(self) -> float:
        return float(_SNAP_PIXELS * self.plot.vb.viewPixelSize()[0])
