"""Where new rows are unlike the training rows: in single cells, in predictions that cannot be, and by drift."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from bann_desktop.explain.probes import parts_reading
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import PLAIN, NumberStyle
from bann_desktop.model.rules import Rule
from bann_desktop.model.scoring.model import ScoringModel, SeenColumn, share_taken
from bann_desktop.model.slopes import Slope
from bann_desktop.model.table import Column, Kind, Table, commonest
from bann_desktop.model.words import listed, quoted, shape_words, value_words
from bann_desktop.support.arrays import Bools, Floats, Ints

_EXAMPLES = 3
_EXAMPLE_LENGTH = 40

_FEWEST_ROWS = 5
_FALSE_ALARM_ODDS = 10_000  # Against a warning about one rule when nothing has changed.
_LARGE_SHIFT = 0.3  # In Cohen's h: from 50% to 65%, or from 5% to 14%.


@dataclass(frozen=True, eq=False)
class RowWarnings:
    column: Column  # Each row's warnings in words; blank for none.
    messages: tuple[str, ...]  # A sentence per column and problem.
    flagged: Mapping[str, Bools] = field(repr=False)  # The rows of each of those, by its words in `column`.


@dataclass(frozen=True, eq=False)
class _Flag:
    problem: str  # As the warnings column has it.
    column: str
    rows: Bools = field(repr=False)
    what: str  # Completes '"Area" ... in 3 rows'.
    sequel: str  # And what follows that.

    @property
    def words(self) -> str:
        return f"{self.problem}: {self.column}"

    def message(self, style: NumberStyle) -> str:
        return f'"{self.column}" {self.what} in {style.count(int(np.count_nonzero(self.rows)), "row")}{self.sequel}'


def row_warnings(
    model: ScoringModel,
    table: Table,
    unreadable: Mapping[str, Ints],
    predictions: Floats,
    exposures: Floats | None = None,
    style: NumberStyle = PLAIN,
) -> RowWarnings:
    """`table` has the formula's columns; `unreadable`, their rows that were read as blanks although they are not."""
    flags = [flag for column in table for flag in _cell_flags(model, column, unreadable.get(column.name), style)]
    if model.formula.exposure is not None and exposures is not None:
        sequel = ". Such rows get a rate, but no total."
        flags.append(_Flag("no exposure", model.formula.exposure, np.isnan(exposures), "is blank or negative", sequel))
    least, most = model.possible
    is_impossible = (predictions < least) | (predictions > most)
    flags.append(_Flag("impossible prediction", model.formula.target, is_impossible, *model.kind.impossible))
    flags = [flag for flag in flags if flag.rows.any()]
    messages, flagged = tuple(flag.message(style) for flag in flags), {flag.words: flag.rows for flag in flags}
    return RowWarnings(_in_words(flags, table.rows), messages, flagged)


def _cell_flags(model: ScoringModel, column: Column, unreadable: Ints | None, style: NumberStyle) -> Iterator[_Flag]:
    name, lost = column.name, np.zeros(len(column), dtype=bool)
    if unreadable is not None:
        lost[unreadable] = True
        yield _Flag("unreadable cell", name, lost, f"is not a {column.kind}", ". Such cells count as blanks.")
    if model.is_bare or name not in model.columns:
        return
    seen = model.columns[name]
    if not seen.has_blanks:
        sequel = f", and never was in training. {blank_words(model.formula, name, style)}"
        yield _Flag("unexpected blank", name, column.blank & ~lost, "is blank", sequel)
    if _is_read_by_value(model.formula, name):
        if column.kind is Kind.CATEGORY:
            yield _new_category_flag(column, seen, style)
        elif (until := _forecast_until(model, name)) is not None:
            what = f"is after {style.lone_value(until, column.kind)}"
            yield _Flag("out of range", name, column.values > until, what, ", which is too far ahead to forecast.")
        elif seen.low is not None and seen.high is not None:
            yield _range_flag(model.formula, column, seen.low, seen.high, style)


def blank_words(formula: Formula, name: str, style: NumberStyle) -> str:
    """What the formula makes of a blank in that column."""
    if (stand_in := formula.active_stand_ins.get(name)) is not None:
        return f"A blank counts as {value_words(name, stand_in, False, style)}."
    if name not in formula.columns:
        return "Whatever is calculated from it is blank too."
    return 'A blank fails every test except "is blank", and a slope adds nothing for it.'


def _forecast_until(model: ScoringModel, name: str) -> float | None:
    """Later values of a forecast's own dates are what it is for."""
    widths = model.error_range and model.error_range.widths
    is_its_dates = widths and any(rule.slope and rule.slope.column == name for rule in widths.rules)
    return model.error_range.until if model.error_range and is_its_dates else None


def _is_read_by_value(formula: Formula, name: str) -> bool:
    """A column that is only asked whether it is blank, or for its month or weekday, can hold no surprising value."""
    return any(part.needs in (Kind.NUMBER, Kind.CATEGORY) or part.cuts for part in parts_reading(formula, name))


def _new_category_flag(column: Column, seen: SeenColumn, style: NumberStyle) -> _Flag:
    """The commonest of the categories that training never saw are given as examples."""
    is_new = ~column.is_one_of(seen.levels) & ~column.blank
    codes = commonest(column.take(is_new).level_counts())
    examples = [f'"{column.levels[code][:_EXAMPLE_LENGTH]}"' for code in codes[:_EXAMPLES].tolist()]
    if len(codes) > _EXAMPLES:
        examples.append(style.count(len(codes) - _EXAMPLES, "other"))
    sequel = f": {listed(examples)}. The formula has learnt nothing about {'them' if len(codes) > 1 else 'it'}."
    return _Flag("new category", column.name, is_new, "has a new category", sequel)


def _range_flag(formula: Formula, column: Column, low: float, high: float, style: NumberStyle) -> _Flag:
    numbers = style.for_column(column.name)
    span = f"{numbers.lone_value(low, column.kind)} to {numbers.lone_value(high, column.kind)}"
    below, above = column.values < low, column.values > high
    sides = [upward for upward, rows in ((False, below), (True, above)) if rows.any()]
    sequel = _beyond(formula, column, sides, style)
    what = f"is outside its range in training ({span})"
    return _Flag("out of range", column.name, below | above, what, f". {sequel}")


def _beyond(formula: Formula, column: Column, sides: Sequence[bool], style: NumberStyle) -> str:
    """What the formula does with values past the range. `sides` has True for its top and False for its bottom."""
    parts = parts_reading(formula, column.name)
    slopes = [part for part in parts if isinstance(part, Slope)]
    if not slopes:
        return "The formula does not follow a trend beyond that range."
    cuts = [cut for part in parts for cut in part.cuts]
    side_words = ("before", "after") if column.kind is Kind.DATE else ("below", "above")
    stops, sentences = [], []
    for upward in sides:
        if not any(slope.origin is None or (slope.rises == upward and not slope.is_closed) for slope in slopes):
            last = value_words(column.name, max(cuts) if upward else min(cuts), column.kind is Kind.DATE, style)
            stops.append(f"{side_words[upward]} {last}")
    if stops:
        sentences.append(f"The formula stops following it {listed(stops)}.")
    if len(stops) < len(sides):
        where = "at the other end" if stops else "out there"
        sentences.append(f"Its slope carries on {where}, past all that it was fitted on.")
    return " ".join(sentences)


def _in_words(flags: Sequence[_Flag], rows: int) -> Column:
    """Each combination of warnings is put in words once, however many rows have it."""
    codes = np.full(rows, -1, dtype=np.int32)
    texts: list[str] = []
    for flag in flags:
        earlier, positions = np.unique(codes[flag.rows], return_inverse=True)
        codes[flag.rows] = len(texts) + positions
        texts += [flag.words if code < 0 else f"{texts[code]}; {flag.words}" for code in earlier.tolist()]
    return Column("warnings", Kind.CATEGORY, codes, tuple(texts))


@dataclass(frozen=True)
class RuleDrift:
    number: int  # From 1, in `formula.rules`.
    rule: Rule
    then: float  # Its `share_taken` in training, and in the rows being scored.
    now: float
    warning: str


def rule_drift(model: ScoringModel, table: Table, style: NumberStyle = PLAIN) -> tuple[RuleDrift, ...]:
    """Empty for a model that kept nothing of its training rows to compare with."""
    if model.shares is None:
        return ()
    drifts = []
    for (number, rule), then in zip(model.formula.numbered_rules, model.shares, strict=True):
        now = share_taken(rule, table, model.columns)
        is_timely = follows_calendar(rule) or any(_forecast_until(model, name) for name in rule.columns)
        alarming = not is_timely and _is_large(then, now) and _is_real(then, model.rows, now, table.rows)
        drifts.append(RuleDrift(number, rule, then, now, _warning(number, rule, then, now, style) if alarming else ""))
    return tuple(drifts)


def follows_calendar(rule: Rule) -> bool:
    """Next month's file is all of one month, and all later than training: that is no surprise."""
    return any(part.needs is Kind.DATE for part in rule.shape.parts)


def _is_large(then: float, now: float) -> bool:
    return now in (0, 1) or 2 * abs(math.asin(math.sqrt(now)) - math.asin(math.sqrt(then))) >= _LARGE_SHIFT


def _is_real(then: float, rows_then: int, now: float, rows_now: int) -> bool:
    """A likelihood-ratio test of one share against two, which stays sound for few rows and for shares of 0 or 1.

    Rows along a slope vary less than rows on either side of a step, so there it errs toward silence.
    """
    if rows_now < _FEWEST_ROWS:
        return False
    pooled = (then * rows_then + now * rows_now) / (rows_then + rows_now)
    evidence = rows_then * _divergence(then, pooled) + rows_now * _divergence(now, pooled)
    return evidence > math.log(_FALSE_ALARM_ODDS)


def _divergence(share: float, expected: float) -> float:
    pairs = ((share, expected), (1 - share, 1 - expected))
    return sum(seen * math.log(seen / due) for seen, due in pairs if seen and due)


def _warning(number: int, rule: Rule, then: float, now: float, style: NumberStyle) -> str:
    if rule.slope is None or rule.lookup:
        share_now = {0.0: "none", 1.0: "all"}.get(now, style.percent(now))
        change = f"held for {style.percent(then)} of rows in training, and now holds for {share_now}"
    else:
        change = (
            f"took the average row {style.percent(then)} of its way in training, and now takes it {style.percent(now)}"
        )
    names = listed(quoted(rule.columns))
    numeric = any(part.needs is Kind.NUMBER for part in rule.shape.parts)
    subject = "it is" if len(rule.columns) == 1 else "they are"
    way = "in the same units" if numeric else "filled in the same way"
    return (
        f"These rows differ from those of training in {names}. Unless you expect that, check that {subject} {way} as "
        f"before. Rule {number} ({shape_words(rule.shape, style)}) {change}."
    )
