"""What a blank number counts as, and how the search sees one.

The search is given each such column filled in, and beside it a *marker*: a column that holds nothing but where the
blanks were. So a blank gets a rule of its own only if that rule earns its place as any other must.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from bann_desktop.model.conditions import LARGEST_NUMBER, Blank, RuleKind, Test, WeightedSum, all_of, filled
from bann_desktop.model.decimals import shortest_between
from bann_desktop.model.formula import Formula
from bann_desktop.model.rules import Shape
from bann_desktop.model.table import Column, Kind, Table, unused_name
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Ints
from bann_desktop.training.problem import Problem
from bann_desktop.training.search.learner import Learner

_MOST_ROWS = 20_000  # Plenty for a rounded median.
_LEEWAY = 0.05  # The median is rounded by at most this share of the interquartile range.
# The folds share these, or each would hold its own copy of a long table.
_FILLED: WeakKeyDictionary[Column, dict[float, tuple[Column, Column]]] = WeakKeyDictionary()


def typical_values(columns: Iterable[Column], target: Target, rows: Ints) -> dict[str, float]:
    """The rounded median of each column that has numbers on these rows."""
    if len(rows) > _MOST_ROWS:
        rows = np.random.default_rng(0).choice(rows, _MOST_ROWS, replace=False)
    typical = {}
    for column in columns:
        if column.kind is Kind.NUMBER and len(known := rows[~np.isnan(column.values[rows])]):
            values = column.values[known].clip(-LARGEST_NUMBER / 2, LARGEST_NUMBER / 2)
            quartiles = np.quantile(values, (0.25, 0.5, 0.75), method="inverted_cdf", weights=target.weights_of(known))
            low, median, high = quartiles.tolist()
            typical[column.name] = shortest_between(median - _LEEWAY * (high - low), median + _LEEWAY * (high - low))
    return typical


def with_typical_blanks(formula: Formula, problem: Problem) -> Formula:
    """Ready for new rules on any usable column. Those that it reads already keep their meaning."""
    unread = problem.table.select(name for name in problem.usable if name not in formula.all_columns)
    return formula.with_stand_ins(typical_values(unread, problem.target, problem.fit) | dict(formula.stand_ins))


class FilledLearner:
    """Stands between a learner, which sees filled columns and markers, and formulas, which have `is blank`."""

    def __init__(self, problem: Problem, start: Formula, make: Callable[[Problem, Formula], Learner]) -> None:
        columns = {column.name: column for column in problem.table}
        self._markers: dict[str, str] = {}  # By the column whose blanks each marks.
        for name, stand_in in start.stand_ins:
            if name in columns and columns[name].blank.any():
                self._markers[name] = marker = unused_name(f"{name} is blank", columns)
                columns[name], marks = _filled_and_marks(columns[name], stand_in)
                columns[marker] = replace(marks, name=marker)
        self._marked = {marker: name for name, marker in self._markers.items()}
        may_test = problem.usable if RuleKind.BLANK in problem.options.allowed_kinds else ()
        usable = (*problem.usable, *(self._markers[name] for name in may_test if name in self._markers))
        table = Table(tuple(columns.values()), problem.table.rows)
        self._learner = make(replace(problem, table=table, usable=usable), self._as_searched(start))

    def proposals(self, formula: Formula) -> Iterator[tuple[Shape, ...]]:
        for shapes in self._learner.proposals(self._as_searched(formula)):
            if len(written := self._as_written(shapes)) == len(shapes):
                yield tuple(written)

    def relax(self) -> None:
        self._learner.relax()

    def clash(self, first: Shape, second: Shape) -> float:
        return self._learner.clash(*(_with_blank_tests_on(shape, self._markers) for shape in (first, second)))

    def suggestions(self, formula: Formula, count: int) -> list[Shape]:
        return self._as_written(self._learner.suggestions(self._as_searched(formula), count))

    def _as_searched(self, formula: Formula) -> Formula:
        if not self._markers:
            return formula
        rules = (rule.with_shape(_with_blank_tests_on(rule.shape, self._markers)) for rule in formula.rules)
        return replace(formula, rules=tuple(rules))

    def _as_written(self, shapes: Iterable[Shape]) -> list[Shape]:
        """A marker can only be asked whether it is blank, so any other shape on one is dropped."""
        return [
            _with_blank_tests_on(shape, self._marked)
            for shape in shapes
            if all(isinstance(part, Blank) for part in shape.parts if part.column in self._marked)
        ]


def _filled_and_marks(column: Column, stand_in: float) -> tuple[Column, Column]:
    known = _FILLED.setdefault(column, {})
    if stand_in not in known:
        marks = np.where(column.blank, np.nan, 0.0)
        known[stand_in] = replace(column, data=filled(column.values, stand_in)), replace(column, data=marks)
    return known[stand_in]


def _with_blank_tests_on(shape: Shape, names: Mapping[str, str]) -> Shape:
    def moved(test: Test) -> Test:
        return replace(test, column=names.get(test.column, test.column)) if isinstance(test, Blank) else test

    if isinstance(shape.condition, WeightedSum) or names.keys().isdisjoint(shape.columns):
        return shape
    return Shape(all_of(*map(moved, shape.condition.tests)), shape.slope, shape.lookup)
