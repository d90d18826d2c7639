"""Edits that consult the data. Each is a pure function of a formula, some rows and their target values."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bann_desktop.model.conditions import Condition
from bann_desktop.model.formula import Formula
from bann_desktop.model.table import Table
from bann_desktop.support.arrays import Bools, Floats

_ROUNDING_COST = 5e-4  # The share of the MSE that short decimals may cost.
_MOST_DIGITS = 13


def refit(formula: Formula, table: Table, actual: Floats) -> Formula:
    """The start and the unlocked amounts by least squares, in short decimals. The MSE never rises."""
    free = [index for index, rule in enumerate(formula.rules) if rule.enabled and not rule.locked]
    held = [np.ones(table.rows, dtype=bool), *(formula.rules[index].holds(table) for index in free)]
    present = np.array([formula.start, *(formula.rules[index].amount for index in free)])
    start, *amounts = _short_least_squares(held, present, actual - formula.predict(table))
    for index, amount in zip(free, amounts, strict=True):
        formula = formula.with_rule(index, replace(formula.rules[index], amount=amount))
    return replace(formula, start=start)


def best_amount(formula: Formula, condition: Condition, table: Table, actual: Floats) -> float:
    """The amount for a new rule, when the start may move with it and the other amounts may not."""
    held = [np.ones(table.rows, dtype=bool), condition.holds(table)]
    residuals = actual - formula.predict(table)
    return _short_least_squares(held, np.zeros(2), residuals - residuals.mean())[1]


def recentre(formula: Formula, table: Table, actual: Floats) -> Formula:
    """Move the start so that predictions are right on average."""
    held = [np.ones(table.rows, dtype=bool)]
    (start,) = _short_least_squares(held, np.array([formula.start]), actual - formula.predict(table))
    return replace(formula, start=start)


def _short_least_squares(held: Sequence[Bools], present: Floats, residuals: Floats) -> list[float]:
    """Amounts for `held`, whose first entry is the start's all-true mask; `residuals` are those of `present`."""
    rows = len(residuals)
    bits = np.array([np.packbits(mask) for mask in held])
    overlaps = np.array([np.bitwise_count(bits & one).sum(axis=1) for one in bits]) / rows
    pull = np.array([residuals @ mask for mask in held]) / rows
    shares = overlaps[0, 1:]
    # Centred and least-norm, so that a rule which the data cannot tell from the others keeps its amount.
    covariance = overlaps[1:, 1:] - np.outer(shares, shares)
    moves = np.linalg.lstsq(covariance, pull[1:] - shares * pull[0], rcond=1e-11)[0]
    step = np.concatenate([[pull[0] - shares @ moves], moves])
    best, gain = present + step, float(step @ pull)
    # Not the old MSE less the gain: that difference is noise when the present amounts are far off.
    left = residuals - sum(move * mask for move, mask in zip(step, held, strict=True))
    affordable = _ROUNDING_COST * float(np.mean(left**2))
    idle = np.concatenate([[False], (shares == 0) | (shares == 1)])

    coarsest = -math.floor(math.log10(np.abs(best[~idle]).max() or 1))
    for places in range(coarsest, coarsest + _MOST_DIGITS):
        amounts = np.where(idle, present, _rounded(best, places))
        amounts[0] = round(float(best[0] + shares @ (best - amounts)[1:]), places)
        if (amounts - best) @ overlaps @ (amounts - best) <= min(gain, affordable):
            break
        # Amounts that are good enough and this short already stay, or each further refit would add a digit.
        if gain <= affordable and np.all(idle | (present == _rounded(present, places))):
            amounts = present
            break
    return [float(amount) for amount in amounts]


def _rounded(amounts: Floats, places: int) -> Floats:
    return np.array([round(float(amount), places) for amount in amounts])  # numpy's own rounding is not exact.
