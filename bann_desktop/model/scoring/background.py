"""What a model keeps of its training rows in order to give reasons: averages and percentiles, and no row.

`explain.summary` makes these, and says what each number is.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Percentiles:
    """How some number is spread. `below[i]` is the share of the rows taken to come before `values[i]`."""

    values: tuple[float, ...]
    below: tuple[float, ...]  # One longer than `values`.
    known: float  # The share of the rows in which the number is not blank.


@dataclass(frozen=True)
class RuleBackground:
    means: tuple[float, ...]  # The first is the rule's mean activity.
    percentiles: tuple[Percentiles, ...] = ()  # Only a weighted sum has any.


@dataclass(frozen=True)
class Background:
    rules: tuple[RuleBackground, ...]  # One for each active rule.
    places: int  # The decimal places in which moves are given.
