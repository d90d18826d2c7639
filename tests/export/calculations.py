"""Seeded random calculated columns, over rows with blanks, zeros and awkward dates."""

from datetime import datetime
from random import Random

import numpy as np

from bann_desktop.model.calculated import Calculation, Constant, Definition, Operation, Reference
from bann_desktop.model.conditions import Blank
from bann_desktop.model.dates import to_seconds
from bann_desktop.model.formula import Formula
from bann_desktop.model.rules import Rule
from bann_desktop.model.table import Column, Kind, Table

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


def random_definitions(seed=0):
    """A few with each operation outermost."""
    random = Random(seed)

    def value(kind, depth):
        if kind is Kind.DATE:
            constant = Constant(to_seconds(random.choice(_DATES[1:])), kind)
            return random.choice([constant, *(Reference(name, kind) for name in ("start", "end") * 2)])
        if depth and random.random() < 0.6:
            return calculation(random.choice(list(Operation)), depth - 1)
        return random.choice([Constant(random.choice([0.0, 0.5, 12.0])), *map(Reference, "abab")])

    def calculation(operation, depth):
        count = random.choice(operation.argument_counts[:2])
        return Calculation(operation, tuple(value(operation.takes, depth) for _ in range(count)))

    outermost = [*Operation, *[one for one in Operation if one.takes is Kind.NUMBER] * 3]
    return [Definition(f"c{index}", calculation(operation, 2)) for index, operation in enumerate(outermost)]


def formula_reading(definitions):
    return Formula("y", 0, tuple(Rule(Blank(one.name), 1) for one in definitions), definitions=tuple(definitions))


def assert_same(found, definition):
    values = np.array([np.nan if value is None else value for value in found], dtype=float)
    np.testing.assert_allclose(values, definition.column(TABLE).values, rtol=2e-11, atol=1e-14, err_msg=str(definition))
