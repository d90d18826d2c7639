"""Hypothesis strategies for any formula at all, and a small table with every kind of column."""

from datetime import datetime

import numpy as np
from hypothesis import strategies as st

from bann_desktop.model.conditions import LARGEST_NUMBER, AllOf, Blank, OneOf, Term, Threshold, WeightedSum
from bann_desktop.model.dates import DAY, Part, to_seconds
from bann_desktop.model.formula import Formula, Rule
from bann_desktop.model.table import Column, Table
from bann_desktop.model.text.printing import KEYWORDS

AWKWARD = [
    *sorted(KEYWORDS),
    "IF",
    "name",
    "off",
    "locked",
    "e5",
    "E",
    "nan",
    "2024-01-01",
    "a]b",
    "]",
    "[x]",
    'a"b',
    "#",
]

names = st.sampled_from(AWKWARD) | st.text(max_size=8) | st.text('ab1_ ]["“”#;\n\r²İ', min_size=1, max_size=5)
levels = names.filter(str.strip)
numbers = st.sampled_from([1.0, -1.0, 0.0, 2024.0]) | st.floats(-LARGEST_NUMBER, LARGEST_NUMBER)
parts = st.sampled_from(Part)


def _part_test(part):
    chosen = st.lists(st.sampled_from(part.levels), min_size=1, max_size=3).map(tuple)
    return st.builds(OneOf, names, chosen, st.booleans(), st.just(part))


one_column_tests = st.one_of(
    st.builds(Threshold, names, st.booleans(), numbers),
    st.builds(Threshold, names, st.booleans(), st.datetimes().map(to_seconds), st.just(True)),
    st.builds(OneOf, names, st.lists(levels, min_size=1, max_size=3).map(tuple), st.booleans()),
    parts.flatmap(_part_test),
    st.builds(Blank, names, st.booleans()),
)
terms = st.one_of(
    st.builds(Term, names, numbers, st.none() | levels),
    parts.flatmap(lambda part: st.builds(Term, names, numbers, st.sampled_from(part.levels), st.just(part))),
)
conditions = st.one_of(
    one_column_tests,
    st.builds(AllOf, st.lists(one_column_tests, min_size=2, max_size=3).map(tuple)),
    st.builds(WeightedSum, st.lists(terms, min_size=2, max_size=3).map(tuple), st.booleans(), numbers),
)
rules = st.builds(Rule, conditions, numbers, st.just("") | names, st.booleans(), st.booleans())
formulas = st.builds(Formula, names, numbers, st.lists(rules, max_size=4).map(tuple), st.none() | levels)


def homes(rows=400, seed=0):
    """A table, and prices that depend on it."""
    random = np.random.default_rng(seed)
    area, age = random.uniform(20, 200, rows).round(1), random.integers(0, 90, rows).astype(float)
    heating = random.choice(["gas", "oil", "electric", ""], rows)
    table = Table.of(
        Column.of_numbers("Living area", area),
        Column.of_numbers("Age", age),
        Column.of_numbers("Floor", np.where(random.random(rows) < 0.3, np.nan, random.integers(0, 9, rows))),
        Column.of_texts("Heating", heating),
        Column.of_dates("Sold", to_seconds(datetime(2023, 1, 1)) + DAY * random.integers(0, 700, rows)),
    )
    return table, 1000 + 400 * (area > 70) - 150 * (heating == "oil") - 2 * age + random.normal(0, 30, rows)
