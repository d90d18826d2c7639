"""Seeded random calculated columns, over rows with blanks, zeros and awkward dates."""

from datetime import datetime
from functools import cache

import numpy as np
from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st

from bann_desktop.model.calculated.definitions import Definition
from bann_desktop.model.calculated.expressions import Calculation, Operation, walk
from bann_desktop.model.conditions import Blank
from bann_desktop.model.dates import to_seconds
from bann_desktop.model.formula import Formula
from bann_desktop.model.lines import Rule
from bann_desktop.model.table import Column, Table
from tests.model.strategies import expressions_over

_NUMBERS = [0.0, 0.0, None, 1.0, -1.0, 2.0, 0.1, -3.2, 8.2, 1000.0, 123456.78]
_DATES = [
    None,
    datetime(2024, 2, 29),
    datetime(2023, 12, 31, 23, 59, 59),
    datetime(2024, 4, 1, 13),
    datetime(1969, 7, 20, 20, 17),
    datetime(1900, 1, 1),
    datetime(1850, 10, 3, 7),
]
_random = np.random.default_rng(0)
CELLS = {
    name: [values[index] for index in _random.integers(len(values), size=40)]
    for name, values in {"a": _NUMBERS, "b": _NUMBERS, "start": _DATES, "end": _DATES}.items()
}
TABLE = Table.of(
    *(Column.of_numbers(name, np.array(CELLS[name], dtype=float)) for name in ("a", "b")),
    *(Column.of_dates(name, [to_seconds(d) if d else np.nan for d in CELLS[name]]) for name in ("start", "end")),
)


@cache
def random_definitions(count=60):
    expressions = {}
    leaves = (["a", "b"], ["start", "end"], [0.0, 1.0, 0.5, 12.0, 100.0], [*map(to_seconds, _DATES[1:])])

    @seed(0)
    @settings(max_examples=10 * count, phases=[Phase.generate], database=None, deadline=None)
    @given(expressions_over(*map(st.sampled_from, leaves)))
    def collect(expression):
        expressions[expression] = len(Definition("c", expression).reads), len(str(expression))

    collect()
    richest = sorted(expressions, key=expressions.get)[-count:]
    operations = {one.operation for each in richest for one in walk(each) if isinstance(one, Calculation)}
    assert operations == set(Operation)
    return [Definition(f"c{index}", expression) for index, expression in enumerate(richest)]


def formula_reading(definitions):
    return Formula("y", 0, tuple(Rule(Blank(one.name), 1) for one in definitions), definitions=tuple(definitions))


def assert_same(found, definition):
    values = np.array([np.nan if value is None else value for value in found], dtype=float)
    np.testing.assert_allclose(values, definition.column(TABLE).values, rtol=2e-11, atol=1e-14, err_msg=str(definition))
