"""An axis with round ticks, written in the user's locale: numbers, dates, durations or moves of the score."""

import html
import math
from collections.abc import Iterable
from datetime import date
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics

from bann_desktop.explain.reading import Reading
from bann_desktop.model.dates import DAY, EARLIEST, LATEST, date_text, to_datetime
from bann_desktop.model.number_style import NumberStyle, Percentages
from bann_desktop.ui.numbers import local_style
from bann_desktop.ui.theme import Colors
from bann_desktop.ui.widgets.text import shortened

_MONTH_STEPS = (1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 12000, 120000)
_SECOND_STEPS = (1, 10, 60, 600, 3600, 6 * 3600, DAY, 2 * DAY, 7 * DAY, 14 * DAY)
_CLOCK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 2 * 3600, 3 * 3600, 6 * 3600, 12 * 3600, DAY)
_PIXELS_PER_DATE, _PIXELS_PER_CLOCK, _PIXELS_PER_FACTOR = 95, 65, 42
_SHORTEST = 60  # Pixels. An axis has no length until it is first laid out.
_OVERHANG = 10  # Pixels by which a number may pass an end of the axis before it is left out.
_YEAR = 365 * DAY
_LARGE_UNITS = ((1e12, " trillion"), (1e9, " billion"), (1e6, " million"))


class Axis(pg.AxisItem):  # type: ignore[misc]
    def __init__(self, side: str) -> None:
        self._style = self._locale = local_style()
        self._dates = self._whole = False
        self._title, self._unit, self.last_tick = "", "", math.inf
        self._reading: Reading | None = None
        super().__init__(side)
        self.enableAutoSIPrefix(False)
        self.setStyle(maxTextLevel=0, maxTickLevel=0, tickLength=4)
        if side == "bottom":
            self.setStyle(hideOverlappingLabels=_OVERHANG)

    def reset(self, colors: Colors) -> None:
        self.setPen(colors.neutral)
        self.setTextPen(colors.muted)
        self.show_numbers("")

    def show_numbers(
        self, title: str, *, dates: bool = False, whole: bool = False, style: NumberStyle | None = None
    ) -> None:
        """A `style` may write shares as percentages, or a column's durations as on a clock."""
        style = style or self._locale
        self._dates, self._whole, self._style = dates, whole, style.brief
        self._title, self._reading = " ".join(style.heading(title).split()), None
        self._unit, self.last_tick = "" if style.brief.unit else style.unit, math.inf
        self.setTicks(None)
        self._fit_title()
        self.showLabel(bool(title))

    def show_column(self, name: str, style: NumberStyle, *, dates: bool) -> None:
        self.show_numbers(style.name(name), dates=dates, style=style.for_column(name))

    def show_moves(self, reading: Reading, style: NumberStyle) -> None:
        """Places along it are moves of the score, and its numbers are as the scale reads those."""
        self.show_numbers(f"Move of {reading.subject}{reading.unit}", style=reading.scale.amount_style(style))
        if reading.unit:  # In the target's own units there is nothing to convert.
            self._reading = reading

    def show_names(self, title: str, names: Iterable[tuple[float, str]], longest: int = 32) -> None:
        """`names` are (position, name) pairs."""
        self.show_numbers(title)
        self.setTicks([[(position, shortened(name, longest)) for position, name in names]])

    def likely_texts(self, low: float, high: float) -> list[str]:
        """The numbers that it would show over this range, for working out its width before it is painted."""
        spacing, values = self.tickValues(low, high, max(self.height(), _SHORTEST))[0]
        return self.tickStrings(values, 1, spacing)

    def resizeEvent(self, event: Any = None) -> None:
        if event is not None:
            self._fit_title()
        super().resizeEvent(event)

    def tickSpacing(self, low: float, high: float, size: float) -> Any:
        if self._style.notation:
            wanted = abs(high - low) * _PIXELS_PER_CLOCK / max(size, 1)
            if step := next((step for step in _CLOCK_STEPS if step >= wanted), None):
                return [(step, 0)]
        levels = super().tickSpacing(low, high, size)
        return [(max(1.0, round(spacing, 0)), offset) for spacing, offset in levels] if self._whole else levels

    def tickValues(self, low: float, high: float, size: float) -> Any:
        if self._reading:
            return [(1.0, self._move_ticks(self._reading, *sorted((low, high)), size=size))]
        if not self._dates:
            levels = super().tickValues(low, high, size)
            return [
                (spacing, [one for one in ticks if one <= self.last_tick + spacing / 9]) for spacing, ticks in levels
            ]
        low, high = (min(max(end, EARLIEST), LATEST) for end in sorted((low, high)))
        spacing = (high - low) * _PIXELS_PER_DATE / max(size, 1)
        if spacing > _YEAR:  # A year alone takes half the room of a whole date.
            spacing = max(spacing / 2, _YEAR * 0.9)
        return [(spacing, _date_ticks(low, high, spacing))]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self._dates:
            texts = [date_text(value) for value in values]
            return [text[:4] for text in texts] if spacing > 180 * DAY else texts  # Such ticks are at new years.
        if self._reading:
            numbers = self._reading.scale.shown_sign(self._style) * self._reading.unrounded(np.array(values))
            return [self._style.signed(round(number, 9), 6) for number in numbers.tolist()]
        if isinstance(self._style, Percentages):
            return [self._style.exact(round(value, 10)) for value in values]
        if self._style.notation:
            return [self._style.rounded(value, 10) for value in values]
        style = self._style.for_size(max(map(abs, values), default=0) * self._style.times)
        unit, word = next(((unit, word) for unit, word in _LARGE_UNITS if spacing >= unit / 2), (1, ""))
        return [style.rounded(value / unit, 10) + word if abs(value) > spacing * 1e-6 else "0" for value in values]

    def _move_ticks(self, reading: Reading, low: float, high: float, *, size: float) -> list[float]:
        """Ticks at round numbers as read."""
        moves = reading.round_moves(high - low)
        if not moves:
            _, numbers = super().tickValues(*reading.unrounded(np.array([low, high])), size)[0]
            return [float(move) for move in reading.moves_read_as(np.array(numbers)) if math.isfinite(move)]
        gap, ticks = (high - low) * _PIXELS_PER_FACTOR / max(size, 1), [0.0]
        for move in moves:
            if all(abs(move - tick) >= gap for tick in ticks):
                ticks.append(move)
        return [tick for tick in ticks if low <= tick <= high]

    def _fit_title(self) -> None:
        """A title longer than the axis gives way to its unit, or else loses its middle and not both its ends."""
        length = self.height() if self.orientation == "left" else self.width()
        metrics = QFontMetrics(self.label.font())
        titles = (self._title, self._unit or self._title)
        own, short = (
            metrics.elidedText(one, Qt.TextElideMode.ElideMiddle, int(max(length, _SHORTEST))) for one in titles
        )
        text = html.escape(own if own == self._title else short)
        if text != self.labelText:
            self.setLabel(text)


def _date_ticks(low: float, high: float, spacing: float) -> list[float]:
    """Ticks on round moments, at least `spacing` apart."""
    if step := next((step for step in _SECOND_STEPS if step >= spacing), None):
        return [float(tick) for tick in range(math.ceil(low / step) * step, int(high) + 1, step)]
    step = next((step for step in _MONTH_STEPS if step * 30 * DAY >= spacing), _MONTH_STEPS[-1])
    first, last = (12 * moment.year + moment.month - 1 for moment in map(to_datetime, (low, high)))
    months = range(math.ceil(first / step) * step, last + 1, step)
    return [float((date(month // 12, month % 12 + 1, 1) - date(1970, 1, 1)).days * DAY) for month in months]
