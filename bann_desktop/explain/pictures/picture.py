"""The picture that suits a rule."""

import math
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from bann_desktop.explain.pictures.one_column import Histogram, LevelBars, bars, group_means, histogram
from bann_desktop.explain.pictures.slopes import SlopeDots, slope_dots
from bann_desktop.explain.pictures.two_columns import Plane, plane
from bann_desktop.model.editing.parts import tests_in
from bann_desktop.model.formula import Formula
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.language.words import prediction_words, rule_words, target_words
from bann_desktop.model.lines import Rule
from bann_desktop.model.scale import ODDS
from bann_desktop.model.table import Table
from bann_desktop.model.target import Target

Figure = Histogram | LevelBars | Plane | SlopeDots
_F = TypeVar("_F", covariant=True)


@dataclass(frozen=True, eq=False)
class Picture(Generic[_F]):
    rule: Rule
    figure: _F
    target: str  # What the formula predicts, in words.
    sentence: str
    style: NumberStyle

    @property
    def mean_title(self) -> str:
        """A chance is an average already."""
        return self.target if self.rule.scale is ODDS else f"Average {self.target}"

    def mean_words(self, mean: float) -> str:
        return prediction_words(self.rule.scale, mean, self.style) if math.isfinite(mean) else "–"


def picture_of(formula: Formula, index: int, table: Table, target: Target, style: NumberStyle) -> Picture[Figure]:
    rule, name = formula.rules[index], target_words(formula)
    if rule.slope:
        return Picture(rule, slope_dots(formula, rule, table, target), name, f"{rule_words(rule, style)}.", style)
    tests = tests_in(rule.shape.parts)
    figure: Figure
    if tests and len(rule.columns) == 1 and all(test.cuts for test in tests):
        figure = histogram(table[tests[0].column], target)
    elif len(tests) == 1:
        figure = bars(tests[0], table, target, style.wording(tests[0].column).order)
    else:
        figure = plane(rule.shape, table, target, style)
    return Picture(rule, figure, name, _inside_and_outside(rule, name, table, target, style), style)


def _inside_and_outside(rule: Rule, name: str, table: Table, target: Target, style: NumberStyle) -> str:
    counts, means = group_means(rule.holds(table).astype(np.intp), target, 2)
    if not counts.all():
        return f"The rule holds for {'all' if counts[1] else 'no'} rows."
    outside, inside = (prediction_words(rule.scale, mean, style) for mean in means)
    if rule.scale is ODDS:
        return f"{name}: {inside} where the rule holds, and {outside} elsewhere."
    return f"{name} averages {inside} where the rule holds, and {outside} elsewhere."
