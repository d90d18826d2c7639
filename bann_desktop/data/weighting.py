"""Noticing that a table's rows are not alike in size: a column counts each row's cases, or is its exposure."""

import re

import numpy as np

from bann_desktop.data.checks.finding import sample_of
from bann_desktop.data.checks.lone_columns import is_whole, name_words
from bann_desktop.data.exclusions import count_repeats, row_numbers
from bann_desktop.data.targets import answers_of
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.target import Target

_MOST_PAIRED = 0.5  # In a table of counts, at least this share of the rows have another answer beside them.

_EXPOSURE_NAME = re.compile(
    r"\b(expo|exposures?|(person|policy|member|patient|vehicle) (years|months|days)"
    r"|(years|months|days) (observed|covered|insured|followed|exposed|at risk))\b"
)
_JUDGED_ROWS = 2_000
_FEWEST_TO_DOUBT = 20
_SMALL_COUNT = 5  # Counts of events come down to this in some row, and prices and wages do not.
_LEAST_SPREAD = 10  # Rows of much the same size gain little from an exposure.
_LEAST_CORRELATION = 0.8
_POWER_SLACK = 0.25  # In proportion means a slope of 1 between the logarithms, give or take this.


def counts_cases(weights: Column, answers: Column, others: Table) -> bool:
    """Whether each row is one answer to one combination of the `others`, with how often that came up.

    A survey's rows seldom share a combination, or else repeat whole. A row with a group's average has it to itself.
    """
    if not is_whole(weights) or not answers_of(answers) or count_repeats(Table.of(answers, *others)):
        return False
    combinations = row_numbers(others)
    return bool(np.mean(np.bincount(combinations)[combinations] > 1) >= _MOST_PAIRED)


def likely_counts(inputs: Table, answers: Column) -> str | None:
    """In a table of categories, the one column of numbers, if it says how often each row came up."""
    numbers = [one for one in inputs if one.kind is Kind.NUMBER and not one.is_flag]
    if len(numbers) != 1 or answers.kind is not Kind.CATEGORY or not np.all(numbers[0].values >= 0):
        return None
    others = inputs.select(name for name in inputs.names if name != numbers[0].name)
    return numbers[0].name if others.names and counts_cases(numbers[0], answers, others) else None


def likely_exposure(inputs: Table, target: Target) -> str | None:
    """The input that is named so, or that a count grows in proportion to, as claims do with the number of policies."""
    rows = sample_of(target.known_rows(), _JUDGED_ROWS)
    counts = target.values[rows]
    for column in inputs:
        is_named = column.kind is Kind.NUMBER and _EXPOSURE_NAME.search(" ".join(name_words(column.name)))
        if is_named and not column.is_flag and (column.values[rows] >= 0).all() and counts.min() >= 0:
            return column.name
        is_population = column.kind is Kind.NUMBER and "population" in name_words(column.name)
        if is_population and target.kind.are_counts(counts) and (counts < column.values[rows]).all():
            return column.name
    if len(rows) < _FEWEST_TO_DOUBT or not target.kind.are_counts(counts):
        return None
    if not 0 <= counts.min() <= _SMALL_COUNT or not np.ptp(counts):
        return None
    logged_counts = np.log(counts + 0.5)  # The half gives a count of 0 a logarithm.
    correlations = {}
    for column in inputs:
        if column.kind is not Kind.NUMBER or not ((sizes := column.values[rows]) > 0).all():
            continue
        small, large = np.quantile(sizes, [0.1, 0.9])
        if large < _LEAST_SPREAD * small:
            continue
        (size_variance, covariance), (_, count_variance) = np.cov(np.log(sizes), logged_counts)
        correlation = covariance / np.sqrt(size_variance * count_variance)
        if correlation >= _LEAST_CORRELATION and abs(covariance / size_variance - 1) <= _POWER_SLACK:
            correlations[column.name] = correlation
    return max(correlations, key=correlations.__getitem__, default=None)
