"""A formula with what scoring needs to know of its training table, and none of that table's rows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from bann_desktop.model.column_format import ColumnFormat
from bann_desktop.model.formula import Formula
from bann_desktop.model.metrics import Errors, measure
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Floats, Ints

_TAIL_ODDS = (20, 10)  # One row in 20 may fall off each end of a range (90% inside); with few rows, one in 10 (80%).
_MOST_BANDS = 5
_FEWEST_BAND_ROWS = 100
_WIDTH_DIGITS = 3  # The ends of a range are as finely written as its width is with this many digits.


@dataclass(frozen=True)
class SeenColumn:
    """What training saw of one column: the span of its numbers or dates, or its categories."""

    format: ColumnFormat
    low: float | None = None
    high: float | None = None
    levels: tuple[str, ...] = ()
    spellings: tuple[str, ...] = ()
    has_blanks: bool = False

    @classmethod
    def of(cls, column: Column, column_format: ColumnFormat | None = None) -> "SeenColumn":
        column_format, blank = column_format or ColumnFormat(column.kind), column.blank
        if column.kind is Kind.CATEGORY:
            seen = tuple(level for level, count in zip(column.levels, column.level_counts(), strict=True) if count)
            return cls(column_format, levels=seen, spellings=column.spellings, has_blanks=bool(blank.any()))
        if blank.all():
            return cls(column_format, has_blanks=True)
        low, high = float(np.nanmin(column.values)), float(np.nanmax(column.values))
        return cls(column_format, low, high, has_blanks=bool(blank.any()))

    @property
    def kind(self) -> Kind:
        return self.format.kind

    def excludes(self, value: float) -> bool:
        """Is this number or date outside the span seen in training?"""
        return self.low is not None and self.high is not None and (value < self.low or value > self.high)


@dataclass(frozen=True)
class ErrorRange:
    """Quantiles of truth - prediction on held-out rows, between which `share` of new rows should fall.

    Misses often grow with the prediction, so there is a pair per band: band `i` has the predictions over
    `edges[i - 1]` and at most `edges[i]`.
    """

    share: float
    edges: tuple[float, ...]
    lows: tuple[float, ...]
    highs: tuple[float, ...]
    never_negative: bool = False  # The target never was, so a range stops at 0.

    @classmethod
    def of(cls, actual: Floats, predicted: Floats) -> "ErrorRange | None":
        """None if there are too few rows to promise anything."""
        odds = next((odds for odds in _TAIL_ODDS if len(actual) + 1 >= odds), None)
        if odds is None:
            return None
        edges = _band_edges(predicted)
        bands, lows, highs = np.searchsorted(edges, predicted), [], []
        for band in range(len(edges) + 1):
            misses = np.sort((actual - predicted)[bands == band])
            # A new miss is as likely to land in any of the len + 1 gaps between these (split conformal prediction).
            gaps_outside = (len(misses) + 1) // odds
            lows.append(float(misses[gaps_outside - 1]))
            highs.append(float(misses[-gaps_outside]))
        return cls((odds - 2) / odds, tuple(edges), tuple(lows), tuple(highs))

    def around(self, predictions: Floats) -> tuple[Floats, Floats]:
        """The two ends, rounded outwards to short numbers."""
        bands = np.searchsorted(self.edges, predictions)
        lows, highs = np.empty_like(predictions), np.empty_like(predictions)
        for band, (low, high) in enumerate(zip(self.lows, self.highs, strict=True)):
            rows = bands == band
            lows[rows] = _rounded_down(predictions[rows] + low, high - low)
            highs[rows] = 0.0 - _rounded_down(-predictions[rows] - high, high - low)
        return (lows.clip(0), highs.clip(0)) if self.never_negative else (lows, highs)


@dataclass(frozen=True)
class ScoringModel:
    formula: Formula
    columns: Mapping[str, SeenColumn] = field(default_factory=dict)  # Those that the active rules read.
    target: SeenColumn | None = None
    rows: int = 0  # How many the amounts were fitted on; 0 if that is not known.
    shares: tuple[float, ...] | None = None  # Of those rows, where each active rule holds.
    fitted: Errors | None = None  # On those rows.
    promised: Errors | None = None  # On held-out rows.
    error_range: ErrorRange | None = None

    @classmethod
    def bare(cls, formula: Formula) -> "ScoringModel":
        """All that a formula's text tells."""
        return cls(formula, {name: SeenColumn(ColumnFormat(kind)) for name, kind in formula.kinds().items()})

    @property
    def is_bare(self) -> bool:
        return self.shares is None

    @property
    def formats(self) -> dict[str, ColumnFormat]:
        """How the inputs were written. A bare model does not know a column that is only tested for blanks."""
        return {name: column.format for name, column in self.columns.items()}


def make_scoring_model(
    formula: Formula,
    table: Table,
    formats: Mapping[str, ColumnFormat],
    target: Target,
    *,
    background: Ints,
    held_out: Ints,
    judged: Formula | None = None,
) -> ScoringModel:
    """`background` is the rows that the amounts were fitted on.

    After a refit on all rows, `judged` is the formula from before it, which had not seen `held_out`.
    """
    fitted_on = table.select(formula.columns).take(background)
    held = [rule.activity(fitted_on) for rule in formula.active_rules]
    judged = judged or formula
    held_out = held_out[~np.isnan(target.values[held_out])]
    actual, predicted = target.values[held_out], judged.predict(table.select(judged.columns).take(held_out))
    # A yes/no outcome is 0 or 1 whatever the estimated rate, so a range around the rate would say nothing.
    error_range = None if target.is_yes_no else ErrorRange.of(actual, predicted)
    return ScoringModel(
        formula,
        columns={name: SeenColumn.of(table[name], formats.get(name)) for name in formula.columns},
        target=SeenColumn.of(table[target.name], formats.get(target.name)) if target.name in table else None,
        rows=len(background),
        shares=tuple(float(np.count_nonzero(holds) / max(len(holds), 1)) for holds in held),
        fitted=measure(target.take(background), formula.total(held, len(background))),
        promised=measure(target.take(held_out), predicted),
        error_range=error_range and replace(error_range, never_negative=not np.any(target.values < 0)),
    )


def _rounded_down(ends: Floats, width: float) -> Floats:
    """A range of no width, as a perfect fit has, only loses the noise in its last digits."""
    finest = max(1e-12 * float(np.abs(ends).max(initial=0)), 1e-100)
    places = -math.floor(math.log10(max(width / 10 ** (_WIDTH_DIGITS - 1), finest)))
    steps = np.floor(ends * 10.0**places + 0.01)  # An end that is a whole step but for noise stays where it is.
    return steps / 10.0**places if places > 0 else steps * 10.0**-places


def _band_edges(predicted: Floats) -> list[float]:
    """Cuts into bands of about equal size. Many rows share a prediction, so a cut can leave too few and be dropped."""
    ordered = np.sort(predicted)
    bands = min(_MOST_BANDS, len(ordered) // (2 * _FEWEST_BAND_ROWS))
    edges, rows_below = [], 0
    for band in range(1, bands):
        edge = float(ordered[band * len(ordered) // bands])
        at_most = int(np.searchsorted(ordered, edge, "right"))
        if min(at_most - rows_below, len(ordered) - at_most) >= _FEWEST_BAND_ROWS:
            edges.append(edge)
            rows_below = at_most
    return edges
