"""A forecast after its history, and its formula in a sentence."""

from dataclasses import dataclass, replace

import numpy as np

from bann_desktop.explain.figures.figure import Figure
from bann_desktop.model.conditions import OneOf
from bann_desktop.model.dates import MONTHS, WEEKDAYS, Part
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.rules import Rule
from bann_desktop.model.series import Series
from bann_desktop.model.table import Table
from bann_desktop.support.arrays import Floats

_SLIGHT_GROWTH = 0.0025  # In a year. So little is swamped by how the last year happened to go.


@dataclass(frozen=True, eq=False)
class ForecastFigure(Figure):
    """Each array has an entry for each period, and NaN where it does not apply."""

    series: Series
    quantity: str
    names: tuple[str, ...]
    times: Floats
    actual: Floats
    tested: Floats  # As forecast at the start of each earlier stretch.
    predicted: Floats
    low: Floats
    high: Floats


def in_a_sentence(
    formula: Formula, series: Series, rows: Table, subject: str, style: NumberStyle, averages: bool
) -> str:
    """`Austin is at 2,610 in a typical month, growing 6% a year; June is +22%.` It follows any edit.

    `rows` has one for each place that the `subject` stands for, with usual values of the other inputs.
    """
    seasonal = [
        rule for rule in formula.active_rules if any(isinstance(one, OneOf) and one.part for one in rule.shape.parts)
    ]
    plain = replace(formula, rules=tuple(rule for rule in formula.active_rules if rule not in seasonal))

    def total(of: Formula, time: float) -> float:
        dates = replace(rows[series.date], data=np.full(rows.rows, time))
        dated = Table(tuple(dates if column.name == series.date else column for column in rows), rows.rows)
        return float(of.predict(formula.completed(dated)).sum()) / (rows.rows if averages else 1)

    level = total(plain, series.last)

    def change(value: float) -> float:
        return value - level if formula.scale.is_linear else 100 * (value / level - 1)

    numbers, unit = formula.scale.amount_style(style), formula.scale.unit

    def signed(amount: float) -> str:
        return numbers.signed(amount, 3 if unit and amount >= 100 else 2) + unit

    growth = change(total(plain, series.last + series.slope().stride))
    size = f"{numbers.rounded(round(abs(growth), 1), 2)}{unit}" if unit else f"by {numbers.rounded(abs(growth), 2)}"
    trend = f"{'growing' if growth > 0 else 'falling'} {size} a year"
    is_flat = abs(growth) <= _SLIGHT_GROWTH * (abs(level) if formula.scale.is_linear else 100)
    words = f"{subject} is at {style.for_target.rounded(level)} in a typical {series.per}, "
    words += "with no trend carried forward" if is_flat else trend
    for part, names in ((Part.MONTH, MONTHS), (Part.WEEKDAY, WEEKDAYS)):
        changes, always = {}, OneOf(series.date, names, part=part)
        for name in names:
            own = [replace(rule, condition=always) for rule in seasonal if _holds_in(rule, part, name)]
            changes[name] = change(total(replace(plain, rules=(*plain.rules, *own)), series.last))
        ends = dict.fromkeys([max(changes, key=changes.__getitem__), min(changes, key=changes.__getitem__)])
        span = max(series.per.months, 1) if part is Part.MONTH else 1
        periods = {end: end if span == 1 else f"Q{names.index(end) // span + 1}" for end in ends if changes[end]}
        said = [f"{period} is {signed(changes[end])}" for end, period in periods.items()]
        words += f"; {' and '.join(said)}" if said else ""
    return words + "."


def _holds_in(rule: Rule, part: Part, level: str) -> bool:
    """Whether its only test is of this part of the date, and passes in this month or on this weekday."""
    test = rule.condition
    return isinstance(test, OneOf) and test.part is part and (level in test.levels) != test.negated
