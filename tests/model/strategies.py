"""Hypothesis strategies for any formula at all, and a small table with every kind of column."""

from datetime import datetime

import numpy as np
from hypothesis import strategies as st

from bann_desktop.model.bounds import PredictionBounds
from bann_desktop.model.calculated import Calculation, Constant, Definition, Operation, Reference
from bann_desktop.model.conditions import (
    ALWAYS,
    LARGEST_NUMBER,
    AllOf,
    Between,
    Blank,
    OneOf,
    Term,
    Threshold,
    WeightedSum,
)
from bann_desktop.model.dates import DAY, Part, to_seconds
from bann_desktop.model.formula import Formula
from bann_desktop.model.lookups import Lookup
from bann_desktop.model.rules import Rule
from bann_desktop.model.scale import ADD, PERCENT, SCALES
from bann_desktop.model.slopes import DOWN, UP, Period, Slope
from bann_desktop.model.spelling import KEYWORDS
from bann_desktop.model.table import Column, Kind, Table, fold

AWKWARD = [
    *sorted(KEYWORDS),
    "IF",
    *["per", "from", "to", "up", "down", "between", "where", "points", "percent", "hour", "year", "day", "LN"],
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
moments = st.datetimes().map(to_seconds)
parts = st.sampled_from(Part)


def _part_test(part):
    chosen = st.lists(st.sampled_from(part.levels), min_size=1, max_size=3).map(tuple)
    return st.builds(OneOf, names, chosen, st.booleans(), st.just(part))


one_column_tests = st.one_of(
    st.builds(Threshold, names, st.booleans(), numbers, ties_above=st.booleans()),
    st.builds(lambda name, ends: Between(name, *sorted(ends)), names, st.tuples(numbers, numbers)),
    st.builds(lambda name, ends: Between(name, *sorted(ends), True), names, st.tuples(moments, moments)),
    st.builds(Threshold, names, st.booleans(), moments, st.just(True), st.booleans()),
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
    st.builds(WeightedSum, st.lists(terms, min_size=2, max_size=3).map(tuple), st.booleans(), numbers, st.booleans()),
)
positives = st.sampled_from([1.0, 1.026, 100.0]) | st.floats(1e-9, 1e9)


def _ends(values):
    return st.tuples(values, values | st.sampled_from([UP, DOWN])).filter(lambda ends: ends[0] != ends[1])


slopes = st.one_of(
    st.builds(Slope, names, unit=positives),
    st.builds(lambda name, ends, unit: Slope(name, *ends, unit), names, _ends(numbers), positives),
    st.builds(lambda name, ends, period: Slope(name, *ends, 1, period), names, _ends(moments), st.sampled_from(Period)),
    st.builds(Slope, names, positives, st.sampled_from([UP, 2e9]), doubles=st.just(True)),
)
scales = st.sampled_from(list(SCALES.values()))


def amounts_on(scale):
    return positives if scale is PERCENT else numbers


def lookups_on(scale):
    entries = st.lists(st.tuples(levels, amounts_on(scale)), min_size=1, max_size=7, unique_by=lambda one: fold(one[0]))
    return st.builds(lambda name, some: Lookup(name, *zip(*some, strict=True), scale), names, entries)


def rules_on(scale):
    rest = (amounts_on(scale), st.just("") | names, st.booleans(), st.booleans())
    steps = st.builds(Rule, conditions, *rest, scale=st.just(scale))
    tests = st.just(ALWAYS) | one_column_tests
    looked_up = st.builds(
        Rule, tests, st.just(scale.neutral), *rest[1:], st.none() | slopes, st.just(scale), lookups_on(scale)
    )
    return steps | st.builds(Rule, tests, *rest, slopes, st.just(scale)) | looked_up


def _expressions():
    """Short enough to be within the limits on typed calculations."""

    def calculations(kind, arguments):
        def of(operation):
            counts = operation.argument_counts
            lists = st.lists(arguments, min_size=counts[0], max_size=min(counts[-1], 3))
            return st.builds(Calculation, st.just(operation), lists.map(tuple))

        return st.sampled_from([one for one in Operation if one.takes is kind]).flatmap(of)

    days = st.builds(Reference, names, st.just(Kind.DATE)) | st.builds(Constant, moments, st.just(Kind.DATE))
    expressions = st.builds(Reference, names) | st.builds(Constant, positives) | calculations(Kind.DATE, days)
    for _ in range(2):
        expressions |= calculations(Kind.NUMBER, expressions)
    return expressions


definitions = st.builds(Definition, st.just("made up"), _expressions())
rules = scales.flatmap(rules_on)
formulas = scales.flatmap(
    lambda scale: st.builds(
        Formula,
        names,
        amounts_on(scale),
        st.lists(rules_on(scale), max_size=4).map(tuple),
        st.none() | levels,
        st.just(scale),
        st.none() | names,
        st.lists(definitions, max_size=1).map(tuple),
        st.builds(PredictionBounds, st.sampled_from([None, -2.5, 0.0]), st.sampled_from([None, 0.75, 100.0])),
        st.dictionaries(names, amounts_on(ADD), max_size=2).map(lambda values: tuple(sorted(values.items()))),
    )
)


def homes():
    """A table, and prices that depend on it."""
    random, rows = np.random.default_rng(0), 400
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
