"""An axis whose title stays text and whose numbers are in the user's locale."""

import html
from collections.abc import Iterable
from datetime import date
from typing import Any

import pyqtgraph as pg

from bann_desktop.model.dates import DAY, EARLIEST, LATEST, date_text, to_datetime
from bann_desktop.ui.numbers import local_style
from bann_desktop.ui.theme import Colors
from bann_desktop.ui.widgets.text import shortened

_MONTH_STEPS = (1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 12000, 120000)
_SECOND_STEPS = (1, 10, 60, 600, 3600, 6 * 3600, DAY, 2 * DAY, 7 * DAY, 14 * DAY)
_PIXELS_PER_DATE = 95
_LARGE_UNITS = ((1e12, " trillion"), (1e9, " billion"), (1e6, " million"))


class Axis(pg.AxisItem):  # type: ignore[misc]
    def __init__(self, side: str) -> None:
        self._style = local_style()
        self._dates = self._whole = False
        super().__init__(side)
        self.enableAutoSIPrefix(False)
        self.setStyle(maxTextLevel=0, maxTickLevel=0, tickLength=4)

    def reset(self, colors: Colors) -> None:
        self.setPen(colors.neutral)
        self.setTextPen(colors.muted)
        self.show_numbers("")

    def show_numbers(self, title: str, *, dates: bool = False, whole: bool = False) -> None:
        self._dates, self._whole = dates, whole
        self.setTicks(None)
        self.setLabel(html.escape(shortened(title, 60)))
        self.showLabel(bool(title))

    def show_names(self, title: str, names: Iterable[tuple[float, str]], longest: int = 32) -> None:
        """`names` are (position, name) pairs."""
        self.show_numbers(title)
        self.setTicks([[(position, shortened(name, longest)) for position, name in names]])

    def tickSpacing(self, low: float, high: float, size: float) -> Any:
        levels = super().tickSpacing(low, high, size)
        return [(max(1.0, round(spacing, 0)), offset) for spacing, offset in levels] if self._whole else levels

    def tickValues(self, low: float, high: float, size: float) -> Any:
        if not self._dates:
            return super().tickValues(low, high, size)
        low, high = (min(max(end, EARLIEST), LATEST) for end in sorted((low, high)))
        spacing = (high - low) * _PIXELS_PER_DATE / max(size, 1)
        return [(spacing, _date_ticks(low, high, spacing))]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self._dates:
            texts = [date_text(value) for value in values]
            return [text[:4] for text in texts] if spacing > 180 * DAY else texts  # Such ticks are at new years.
        style = self._style.for_size(max(map(abs, values), default=0))
        unit, word = next(((unit, word) for unit, word in _LARGE_UNITS if spacing >= unit / 2), (1, ""))
        return [style.rounded(value / unit, 10) + word if abs(value) > spacing * 1e-6 else "0" for value in values]


def _date_ticks(low: float, high: float, spacing: float) -> list[float]:
    """On round moments at least `spacing` apart."""
    if step := next((step for step in _SECOND_STEPS if step >= spacing), None):
        return [float(tick) for tick in range(-int(-low // step) * step, int(high) + 1, step)]
    step = next((step for step in _MONTH_STEPS if step * 30 * DAY >= spacing), _MONTH_STEPS[-1])
    first, last = (12 * moment.year + moment.month - 1 for moment in map(to_datetime, (low, high)))
    months = range(-(-first // step) * step, last + 1, step)
    return [float((date(month // 12, month % 12 + 1, 1) - date(1970, 1, 1)).days * DAY) for month in months]
