"""Charts of how far the columns move the prediction: on average, row by row, along one column, and for one row."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QFontMetrics

from bann_desktop.explain.figures.column_effect import Dependence, EffectBand
from bann_desktop.explain.figures.waterfalls import Move, Waterfall
from bann_desktop.explain.figures.what_matters import Ranking, Swarm
from bann_desktop.model.cell_texts import cell_text, quantity_text
from bann_desktop.model.dates import date_text
from bann_desktop.model.table import Column, Kind
from bann_desktop.support.arrays import Floats
from bann_desktop.ui.charts.canvas import Band, Bars, Labels, Line, Text, faint, guide, plain_dots
from bann_desktop.ui.charts.chart import Range, Rows, padded
from bann_desktop.ui.charts.figure_chart import DotChart, FigureChart, line_at
from bann_desktop.ui.theme import LOWERS, RAISES
from bann_desktop.ui.widgets.text import shortened

_LONGEST_RULE, _LONGEST_COLUMN = 56, 30
_LABELS_ABOVE = 0.24  # Of the distance between lines.
_HISTOGRAM = 0.18  # Of the effects' range.
_LONGEST_LEVEL = 30  # Letters of a category.
_FEW_VALUES = 12  # Up to this many values are listed as categories are.
_HALF = 0.32  # Of a bar's thickness.
_LONGEST_LABEL = 48  # Letters of a label.
_LONGEST_CELL = 32
_NARROWEST_PLOT, _TEXT_MARGIN = 150, 10  # Pixels.
_WIDEST_TEXT = 0.7  # No text gets a larger share of the plot's width.


class ImportanceChart(FigureChart[Ranking]):
    column_picked = Signal(object)  # A player.
    rule_picked = Signal(int)
    usual_title = "What matters most"

    def draw_figure(self, figure: Ranking) -> None:
        names, sizes = [rank.name for rank in figure.ranks], np.array([rank.size for rank in figure.ranks])
        if figure.is_of_rules:  # Cut in the middle, a rule would read as another rule.
            names = [name if len(name) <= _LONGEST_RULE else name[: _LONGEST_RULE - 1] + "…" for name in names]
        down = self.list_down("", names, _LONGEST_RULE if figure.is_of_rules else _LONGEST_COLUMN)
        style = None if figure.is_of_rules else figure.reading.scale.amount_style(self.numbers)
        self.x_axis.show_numbers(figure.measure, style=style)
        lines = np.arange(len(names))
        # These sizes have no sign, so they are neither red nor blue.
        pooled = np.array([rank.key is None for rank in figure.ranks], dtype=bool)
        for which, color in ((~pooled, self.colors.accent), (pooled, self.colors.neutral)):
            self.add(Bars(lines[which] - 0.33, lines[which] + 0.33, 0, sizes[which], color))
        self.add(*(Text(line, rank.size, rank.text, self.colors.text) for line, rank in enumerate(figure.ranks)))
        largest = sizes.max(initial=0) or 1
        self.frame(down, (-0.02 * largest, 1.3 * largest))

    def describe(self, figure: Ranking, x: float, y: float) -> str:
        if (line := line_at(x, len(figure.ranks))) is None:
            return ""
        rank = figure.ranks[line]
        return rank.details if rank.key is None else f"{rank.details}\nClick to see this {_noun(figure)}."

    def cells_of(self, figure: Ranking) -> Rows:
        return [[_noun(figure).capitalize(), figure.measure], *((rank.name, rank.size) for rank in figure.ranks)]

    def pick(self, figure: Ranking, x: float, y: float) -> None:
        if (line := line_at(x, len(figure.ranks))) is not None and (key := figure.ranks[line].key) is not None:
            (self.rule_picked if figure.is_of_rules else self.column_picked).emit(key)


def _noun(figure: Ranking) -> str:
    return "rule" if figure.is_of_rules else "column"


class BeeswarmChart(DotChart[Swarm]):
    usual_title = "Which way each column pulls"

    def draw_figure(self, figure: Swarm) -> None:
        lines, reading = figure.lines, figure.reading
        down = self.list_down("", [line.name for line in lines], 24)
        self.x_axis.show_moves(reading, self.numbers)
        places = np.ravel([position + line.offsets for position, line in enumerate(lines)])
        effects, tints = np.ravel([line.effects for line in lines]), np.ravel([line.tints for line in lines])
        if np.isnan(tints).all():
            self.color_scale.hide_key()
        else:
            self.color_scale.show_key("Value", "Low", "High", self.colors)
        self.add(*(guide(self.colors.line, x=position) for position, line in enumerate(lines) if not line.labels))
        self.add(guide(self.colors.neutral, y=0))
        self.add_dots(np.tile(figure.rows, len(lines)), self.tinted_dots(places, effects, tints, (0, 1)))
        for position, line in enumerate(lines):
            above = position - _LABELS_ABOVE
            self.add(
                Labels([Text(above, one.effect, one.text, self.colors.muted, (one.side, 0)) for one in line.labels])
            )
        self.frame(down, padded(effects.min(initial=0), effects.max(initial=0)))

    def describe_dot(self, figure: Swarm, dot: int) -> str:
        position, row = divmod(dot, len(figure.rows))
        line, reading = figure.lines[position], figure.reading
        subject = f"{line.name} = {cell_text(line.column, row, self.numbers)}" if line.column else line.name
        return f"{subject}\nMove of {reading.subject}: {reading.move(line.effects[row], self.numbers)}"

    def cells_of(self, figure: Swarm) -> Rows:
        moves = [figure.reading.unrounded(line.effects).tolist() for line in figure.lines]
        headings = ["Row", *(f"{line.name}: move{figure.reading.unit}" for line in figure.lines)]
        return [headings, *zip((figure.rows + 1).tolist(), *moves, strict=True)]


class DependenceChart(DotChart[Dependence]):
    usual_title = "How one column acts"

    def draw_figure(self, figure: Dependence) -> None:
        placing, colors = figure.placing, self.colors
        along = self._list_levels(figure) if placing.names else self._number_axis(figure)
        self.value_axis.show_moves(figure.reading, self.numbers)
        low, high = padded(min(figure.effects.min(), 0), max(figure.effects.max(), 0), 0.08)
        floor = low
        if not placing.names:  # Beside categories, such bars would be taken for effects.
            floor -= _HISTOGRAM * (high - low)
            gap = 0.06 * (placing.edges[1] - placing.edges[0])
            tops = floor + (low - floor) * placing.counts / max(placing.counts.max(), 1)
            self.add(Bars(placing.edges[:-1] + gap, placing.edges[1:] - gap, floor, tops, faint(colors.neutral, 0.35)))
        self.add(guide(colors.neutral, y=0), *(guide(colors.muted, x=cut, dashed=True) for cut in figure.thresholds))
        if placing.blanks_at is not None:
            self.add(Text(placing.blanks_at, floor, "blank", colors.muted, (0, -1)))
        if partner := figure.partner:
            self.color_scale.show_key(partner.title, *partner.ends, colors)
            dots = self.tinted_dots(placing.places, figure.effects, partner.values, partner.span)
        else:
            self.color_scale.hide_key()
            dots = plain_dots(placing.places, figure.effects, faint(colors.accent, 0.7), 5)
        self.add_dots(figure.rows, dots)
        self.frame(along, (floor, high))

    def describe_dot(self, figure: Dependence, dot: int) -> str:
        cells = [f"{name} = {cell_text(column, dot, self.numbers)}" for name, column in _columns(figure)]
        move = figure.reading.move(figure.effects[dot], self.numbers)
        return "\n".join([*cells, f"Move of {figure.reading.subject}: {move}"])

    def cells_of(self, figure: Dependence) -> Rows:
        names, columns = zip(*_columns(figure), strict=True)
        reading, cells = figure.reading, map(_cells, columns)
        moves = reading.unrounded(figure.effects).tolist()
        headings = ["Row", *names, f"Move of {reading.subject}{reading.unit}"]
        return [headings, *zip((figure.rows + 1).tolist(), *cells, moves, strict=True)]

    def describe(self, figure: Dependence, x: float, y: float) -> str:
        reach = 5 * self.plot.vb.viewPixelSize()[0]
        column, near = figure.column, (cut for cut in figure.thresholds if abs(cut - x) <= reach)
        cuts = [quantity_text(column.name, column.kind, cut, self.numbers) for cut in near]
        return super().describe(figure, x, y) or "\n".join(f"A rule steps, starts or stops at {cut}." for cut in cuts)

    def _list_levels(self, figure: Dependence) -> Range:
        levels = zip(figure.placing.names, figure.placing.counts.tolist(), strict=True)
        names = [f"{shortened(name, _LONGEST_LEVEL)} ({self.numbers.count(count, 'row')})" for name, count in levels]
        self.add(*(guide(self.colors.line, x=line) for line in range(len(names))))
        return self.list_down(figure.name, names, 2 * _LONGEST_LEVEL)

    def _number_axis(self, figure: Dependence) -> Range:
        placing = figure.placing
        style = self.numbers.for_column(figure.column.name)
        self.x_axis.show_numbers(figure.name, dates=figure.column.kind is Kind.DATE, style=style)
        return padded(placing.edges[0] if placing.blanks_at is None else placing.blanks_at, placing.edges[-1], 0.03)


def _cells(column: Column) -> list[str | float | None]:
    cells = map(column.cell, range(len(column)))
    return [date_text(cell) if isinstance(cell, float) and column.kind is Kind.DATE else cell for cell in cells]


def _columns(figure: Dependence) -> list[tuple[str, Column]]:
    own = figure.name, figure.column
    return [own, (figure.partner.name, figure.partner.column)] if figure.partner else [own]


class BandChart(FigureChart[EffectBand]):
    usual_title = "A column's effect"

    def draw_figure(self, figure: EffectBand) -> None:
        column, places, band = figure.values, _places(figure), faint(self.colors.accent, 0.22)
        effects, lows, highs = figure.readings
        self.add(guide(self.colors.neutral, y=0))
        if _is_listed(figure):
            names = [cell_text(column, row, self.numbers) for row in range(len(column))]
            along = self.list_down(self.numbers.name(column.name), names)
            self.add(Bars(places - 0.3, places + 0.3, lows, highs, band))
            self.add(plain_dots(places, effects, self.colors.accent, 9))
        else:
            along = padded(places[0], places[-1], 0.02)
            self.x_axis.show_column(column.name, self.numbers, dates=column.kind is Kind.DATE)
            self.add(Band(places, lows, highs, band), Line(places, effects, self.colors.accent, 2))
        title = f"Effect on {figure.target}" + (f" ({figure.scale.unit})" if figure.scale.unit else "")
        self.value_axis.show_numbers(title, style=figure.scale.amount_style(self.numbers))
        self.frame(along, padded(min(lows.min(), effects.min(), 0), max(highs.max(), effects.max(), 0)))

    def describe(self, figure: EffectBand, x: float, y: float) -> str:
        row = int(np.abs(_places(figure) - x).argmin())
        own, low, high = (
            figure.scale.effect_words(float(effects[row]), self.numbers)
            for effects in (figure.effects, figure.lows, figure.highs)
        )
        return (
            f"{figure.values.name} = {cell_text(figure.values, row, self.numbers)}\n{own}; retrained, {low} to {high}"
        )

    def cells_of(self, figure: EffectBand) -> Rows:
        column = figure.values
        values = [
            column.cell(row) if column.kind is Kind.NUMBER else cell_text(column, row, self.numbers)
            for row in range(len(column))
        ]
        rows = zip(values, figure.readings.T.tolist(), strict=True)
        return [[column.name, "Effect", "Band from", "Band to"], *([value, *readings] for value, readings in rows)]


def _is_listed(figure: EffectBand) -> bool:
    return figure.values.kind is Kind.CATEGORY or len(figure.values) <= _FEW_VALUES


def _places(figure: EffectBand) -> Floats:
    return np.arange(len(figure.values), dtype=np.float64) if _is_listed(figure) else figure.values.values


class WaterfallChart(FigureChart[Waterfall]):
    usual_title = "Why it differs from a typical row"

    def __init__(self) -> None:
        super().__init__()
        self.plot.vb.sigResized.connect(self._make_room)

    def draw_figure(self, figure: Waterfall) -> None:
        colors, reading = self.colors, figure.reading
        labels = [_label(move, figure.joint) for move in figure.moves]
        self.list_down("", [figure.end.name, *labels, figure.start.name], _LONGEST_LABEL)
        self.x_axis.show_numbers(figure.measure, style=reading.scale.prediction_style(self.numbers))
        reached = _levels(figure)
        self.add(guide(colors.line, y=figure.start.value))
        self.add(*(Line([line, line + 1], level, colors.neutral) for line, level in enumerate(reached)))
        for line, move in enumerate(figure.moves, 1):
            start, end = reached[line], reached[line - 1]
            fill, ink = (RAISES, colors.raises_text) if move.size > 0 else (LOWERS, colors.lowers_text)
            self.add(Bars(line - _HALF, line + _HALF, start, end, fill if move.is_column else colors.neutral))
            self.add(Text(line, max(start, end), _text(move), ink if move.size and move.is_column else colors.muted))
        for line, level in ((0, figure.end), (len(reached), figure.start)):
            self.add(plain_dots([line], [level.value], colors.text, 7))
            self.add(Text(line, level.value, f" {level.text}", colors.text))
        self._make_room()

    def describe(self, figure: Waterfall, x: float, y: float) -> str:
        moves = (f"{move.name}{figure.joint + move.cell if move.cell else ''}\n{_text(move)}" for move in figure.moves)
        details = [figure.end.details, *moves, figure.start.details]
        return "" if (line := line_at(x, len(details))) is None else details[line]

    def cells_of(self, figure: Waterfall) -> Rows:
        """A percentage or points keep their unit, because they are not in the running total's."""
        said = self.numbers.per_base
        moves = (
            [move.name, move.cell, move.text if move.running else said(move.size), said(move.reached)]
            for move in reversed(figure.moves)
        )
        start, end = ([level.name, None, None, said(level.value)] for level in (figure.start, figure.end))
        return [["Step", "Value", "Move", figure.measure], start, *moves, end]

    def _make_room(self) -> None:
        """Frame the bars so that the texts to their right fit, however narrow the chart is."""
        if (figure := self.figure) is None:
            return
        metrics = QFontMetrics(self.view.font())
        texts = [f" {figure.end.text}", *map(_text, figure.moves), f" {figure.start.text}"]
        reached = _levels(figure)
        anchors = np.array([reached[0], *np.maximum(reached[1:], reached[:-1]), reached[-1]])
        widths = np.array([metrics.horizontalAdvance(text) + _TEXT_MARGIN for text in texts])
        shares = (widths / max(self.plot.vb.width(), _NARROWEST_PLOT)).clip(max=_WIDEST_TEXT)
        low, high = padded(reached.min(), reached.max())
        high = max(high, low + float(((anchors - low) / (1 - shares)).max()))
        self.frame(self.lines_range(len(texts)), (low, high))


class BridgeChart(WaterfallChart):
    usual_title = "Why do these two differ?"


def _levels(figure: Waterfall) -> Floats:
    """Move `i` runs from level `i + 1` to level `i`."""
    return np.array([*(move.reached for move in figure.moves), figure.start.value])


def _label(move: Move, joint: str) -> str:
    if move.cell is None:
        return move.name
    cell = shortened(move.cell, _LONGEST_CELL)
    return f"{shortened(move.name, _LONGEST_LABEL - len(cell) - len(joint))}{joint}{cell}"


def _text(move: Move) -> str:
    return f"{move.text}, to {move.running}" if move.running else move.text
