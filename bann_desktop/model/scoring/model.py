"""A formula with what scoring needs to know of its training table.

It keeps each column's span or categories, which tell the rules that touch an unfamiliar cell, and the averages and
percentiles that give reasons. It keeps no row.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from bann_desktop.model.bounds import UNBOUNDED, PredictionBounds
from bann_desktop.model.conditions import Blank, Term
from bann_desktop.model.editing.parts import levels_of
from bann_desktop.model.formula import Formula
from bann_desktop.model.lookups import Lookup
from bann_desktop.model.metrics import Errors, measure, without_noise
from bann_desktop.model.number_style import NO_CAPTION, Caption, NumberStyle, Wording
from bann_desktop.model.rules import Rule, RulePart
from bann_desktop.model.scoring.decisions import Decision
from bann_desktop.model.scoring.ranges import ErrorRange
from bann_desktop.model.slopes import Slope
from bann_desktop.model.table import Column, ColumnFormat, Kind, Table, fold, unused_name
from bann_desktop.model.target import NUMBER, Target, TargetKind
from bann_desktop.support.arrays import Floats, Ints

NumberedRules = list[tuple[int, Rule]]


@dataclass(frozen=True)
class SeenColumn:
    """How it was written, and the span of its numbers or dates, or else its categories."""

    format: ColumnFormat
    low: float | None = None
    high: float | None = None
    levels: tuple[str, ...] = ()
    spellings: tuple[str, ...] = ()
    has_blanks: bool = False
    is_flag: bool = False  # Its numbers were 0 and 1, and nothing else.

    @classmethod
    def of(cls, column: Column, column_format: ColumnFormat | None = None) -> "SeenColumn":
        column_format, blank = column_format or ColumnFormat(column.kind), column.blank
        if column.kind is Kind.CATEGORY:
            seen = tuple(level for level, count in zip(column.levels, column.level_counts(), strict=True) if count)
            keys = set(map(fold, seen))  # Rows that were left out may have other categories.
            spellings = tuple(spelling for spelling in column.spellings if fold(spelling) in keys)
            return cls(column_format, levels=seen, spellings=spellings, has_blanks=bool(blank.any()))
        if blank.all():
            return cls(column_format, has_blanks=True)
        low, high = float(np.nanmin(column.values)), float(np.nanmax(column.values))
        return cls(column_format, low, high, has_blanks=bool(blank.any()), is_flag=column.is_flag)

    @property
    def kind(self) -> Kind:
        return self.format.kind

    @property
    def is_tick_box(self) -> bool:
        """It had one value besides blanks. In a yes/no target, a blank then means no."""
        return len(self.levels) == 1 or (self.low is not None and self.low == self.high)

    def widened(self, bounds: PredictionBounds) -> "SeenColumn":
        """To one digit, so that it tells nobody's own value, but not past those of the bounds that it kept."""
        if self.low is None or self.high is None or self.is_tick_box:
            return self
        least, most = bounds.without(bounds.passed_by(self.low, self.high)).span
        low, high = (
            float(Context(1, rounding).create_decimal(str(end)))
            for end, rounding in ((self.low, ROUND_FLOOR), (self.high, ROUND_CEILING))
        )
        return replace(self, low=max(low, least), high=min(high, most))

    def excludes(self, value: float) -> bool:
        """Is this number or date outside the span seen in training?"""
        return self.low is not None and self.high is not None and (value < self.low or value > self.high)


@dataclass(frozen=True)
class Percentiles:
    """How some number is spread. `below[i]` is the share of the rows taken to come before `values[i]`."""

    values: tuple[float, ...]
    below: tuple[float, ...]  # One longer than `values`.
    known: float  # The share of the rows in which the number is not blank.


@dataclass(frozen=True)
class PredictionBands:
    """About a tenth of the training rows' predictions lay in each."""

    edges: tuple[float, ...]
    shares: tuple[float, ...]  # One longer than `edges`.

    @classmethod
    def of(cls, predictions: Floats) -> "PredictionBands":
        """The edges lie between two predictions, so that rounding cannot move a row across one."""
        ordered = np.sort(without_noise(predictions))
        places = np.unique(np.searchsorted(ordered, ordered[np.arange(1, 10) * len(ordered) // 10], "right"))
        places = places[places < len(ordered)]
        shares = np.diff([0, *places, len(ordered)]) / len(ordered)
        return cls(tuple((ordered[places - 1] / 2 + ordered[places] / 2).tolist()), tuple(shares.tolist()))

    def stability_index(self, predictions: Floats) -> float:
        """The PSI of these against training's. An empty band counts as half a row, or it would be infinite."""
        counts = np.bincount(np.searchsorted(self.edges, predictions), minlength=len(self.shares))
        now = np.maximum(counts, 0.5) / len(predictions)
        return float((now - self.shares) @ np.log(now / self.shares))


@dataclass(frozen=True)
class RuleBackground:
    means: tuple[float, ...]  # The first is the rule's mean activity.
    percentiles: tuple[Percentiles, ...] = ()  # Only a weighted sum has any.


@dataclass(frozen=True)
class Background:
    rules: tuple[RuleBackground, ...]  # One for each active rule.
    places: int  # The decimal places in which moves are given.


def rules_for_a_blank(formula: Formula, column: Column) -> NumberedRules:
    """Where a blank counts as a number, only the rules that set it apart from that number."""
    rules = _rules_for(formula, Column.of_a_blank(column.name, column.kind))
    if column.name not in formula.active_stand_ins:
        return rules
    return [(number, rule) for number, rule in rules if Blank(column.name) in rule.shape.parts]


def rules_for_a_new_category(formula: Formula, column: Column) -> NumberedRules:
    if column.kind is not Kind.CATEGORY:
        return []
    named = [level for rule in formula.rules for part in rule.shape.parts for level in levels_of(part)]
    return _rules_for(formula, Column.of_texts(column.name, [unused_name("new", named)]))


def _rules_for(formula: Formula, cell: Column) -> NumberedRules:
    """Those that read this column of one row, and let it through."""

    def passes(part: RulePart) -> bool:
        if isinstance(part, Term):
            return part.level is not None  # A category that does not match counts as 0, and the sum goes on.
        return not isinstance(part, Slope | Lookup) and bool(part.holds(Table.of(cell))[0])

    return [
        (number, rule)
        for number, rule in formula.numbered_rules
        if cell.name in rule.columns and all(passes(part) for part in rule.shape.parts if part.column == cell.name)
    ]


_SOME_NUMBERS = SeenColumn(ColumnFormat(Kind.NUMBER))


@dataclass(frozen=True)
class ScoringModel:
    formula: Formula
    # The columns that the active rules read, and those that any calculated ones are worked out from.
    columns: Mapping[str, SeenColumn] = field(default_factory=dict)
    target: SeenColumn | None = None
    rows: int = 0  # How many rows the amounts were fitted on; 0 if that is not known.
    shares: tuple[float, ...] | None = None  # Each active rule's `share_taken` on those rows.
    summary: Background | None = None  # What reasons need to know of those rows.
    fitted: Errors | None = None  # The errors on those rows.
    promised: Errors | None = None  # The errors on held-out rows.
    error_range: ErrorRange | None = None  # With an exposure, it is of the total and not of the rate.
    range_formats: Mapping[str, ColumnFormat] = field(default_factory=dict)  # Of the column that groups the ranges.
    decision: Decision | None = None
    kind: TargetKind = NUMBER
    exposure: SeenColumn | None = None
    weight: str | None = None  # The column that said how much each row counts.
    encoding: str | None = None  # That of the training table, if it was a text file.
    bands: PredictionBands | None = None  # Of the predictions for the rows fitted on.
    captions: Mapping[str, Caption] = field(default_factory=dict)

    @classmethod
    def bare(cls, formula: Formula) -> "ScoringModel":
        """All that a formula's text tells. One that says nothing of blanks may have rules on -999 or 9999-12-31."""
        knows_blanks = bool(formula.active_stand_ins) or any(isinstance(part, Blank) for part in formula.parts)
        columns = {
            name: SeenColumn(ColumnFormat(kind, blank_values=None if knows_blanks else ()))
            for name, kind in formula.kinds().items()
        }
        return cls(formula, columns, kind=formula.outcome.kind(formula.scale.made_for))

    @property
    def is_bare(self) -> bool:
        """Whether it knows nothing of training, as when it was read from a formula's text."""
        return self.shares is None

    @property
    def formats(self) -> dict[str, ColumnFormat]:
        """How a file's columns were written. A bare model does not know a column that is only tested for blanks."""
        formula = self.formula
        exposure = {} if formula.exposure is None else {formula.exposure: (self.exposure or _SOME_NUMBERS).format}
        return exposure | {name: self.columns[name].format for name in formula.source_columns if name in self.columns}

    @property
    def possible(self) -> tuple[float, float]:
        """The least and the most that the target can be."""
        return self.kind.possible(self.target is not None and self.target.low is not None and self.target.low >= 0)

    @property
    def range_bounds(self) -> PredictionBounds:
        """The formula's bounds that the target itself kept to. Any other holds predictions, but not what happens."""
        if self.target is None or self.formula.exposure is not None:
            return UNBOUNDED
        return self.formula.bounds.without(self.formula.bounds.passed_by(self.target.low, self.target.high))

    @property
    def range_span(self) -> tuple[float, float]:
        """The least and the most that the end of a range can be."""
        least, most = self.range_bounds.span
        return max(least, 0.0) if self.error_range and self.error_range.never_negative else least, most

    def style(self, locale: NumberStyle) -> NumberStyle:
        """For speaking of its columns where the training table is not at hand."""
        formula = self.formula
        seen = {formula.exposure: self.exposure or _SOME_NUMBERS} if formula.exposure else {}
        seen |= {**self.columns, formula.target: self.target or _SOME_NUMBERS}
        wordings = {
            name: Wording.of(one.format, one.is_flag, self.captions.get(name, NO_CAPTION)) for name, one in seen.items()
        }
        return locale.about(wordings, self.formula.target)


def make_scoring_model(
    formula: Formula,
    table: Table,
    formats: Mapping[str, ColumnFormat],
    target: Target,
    *,
    background: Ints,
    promised: Errors | None = None,
    error_range: ErrorRange | None = None,
) -> ScoringModel:
    """`background` is the rows that the amounts were fitted on. Only their values count as seen."""

    def seen(name: str | None, rows: Ints) -> SeenColumn | None:
        return SeenColumn.of(table[name].take(rows), formats.get(name)) if name and name in table else None

    fitted_on = table.select(dict.fromkeys((*formula.columns, *formula.source_columns))).take(background)
    columns = {column.name: SeenColumn.of(column, formats.get(column.name)) for column in fitted_on}
    outputs, seen_target = formula.outputs(fitted_on), seen(target.name, target.known_rows())
    return ScoringModel(
        formula,
        columns=columns,
        bands=PredictionBands.of(target.in_view(outputs)),
        target=seen_target.widened(formula.bounds) if seen_target and target.kind.has_units else seen_target,
        rows=len(background),
        shares=tuple(share_taken(rule, fitted_on, columns) for rule in formula.active_rules),
        fitted=measure(target.take(background), outputs),
        promised=promised,
        error_range=error_range,
        range_formats={group.column: formats[group.column] for group, _ in error_range.groups} if error_range else {},
        kind=target.kind,
        exposure=seen(target.exposure, background),
    )


def share_taken(rule: Rule, table: Table, seen: Mapping[str, SeenColumn]) -> float:
    """How much of a rule the average row takes, from 0 to 1.

    For a step or a lookup it is the share of rows that it covers. For a slope it is how far along they are, between
    the least and the most that the values seen in training give. Rows count alike, since a new file may lack weights.
    """
    if not table.rows:
        return 0.0
    if rule.lookup:
        return float(np.mean(rule.lookup.places_in(table) >= 0))
    activity = rule.activity(table)
    if rule.slope is not None:
        column = seen[rule.slope.column]
        ends = rule.slope.distance_at(np.array([column.low, column.high], dtype=np.float64))
        if rule.condition.parts:
            ends = np.append(ends, 0)  # A row that fails the condition takes none.
        activity = (activity.clip(ends.min(), ends.max()) - ends.min()) / (np.ptp(ends) or 1)
    return float(activity.mean())
