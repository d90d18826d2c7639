"""The straight-line fit that a formula's error is set beside."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Floats, Ints

_MOST_ROWS = 30_000  # Plenty to pin down a line.
_MOST_FEATURES = 400
_MOST_LEVELS = 150
_RIDGES = 10.0 ** np.arange(-3, 6)


@dataclass(frozen=True)
class _Feature:
    """A number, or with a code, whether a category is that level."""

    column: Column
    code: int | None = None

    def values(self, rows: Ints | slice) -> Floats:
        if self.code is None:
            return self.column.values[rows]
        return np.asarray(self.column.codes[rows] == self.code, dtype=np.float64)


def straight_line(inputs: Table, actual: Floats, fit: Ints) -> Floats:
    """Predictions for every row from a ridge regression on the `fit` rows, with blanks taken as average."""
    if len(fit) > _MOST_ROWS:
        fit = np.sort(np.random.default_rng(0).choice(fit, _MOST_ROWS, replace=False))
    centred = actual[fit] - actual[fit].mean()
    scaled = [(feature, *scale) for feature in _features(inputs) if (scale := _scale(feature.values(fit)))]

    def standard(feature: _Feature, mean: float, spread: float, rows: Ints | slice = fit) -> Floats:
        return np.nan_to_num((feature.values(rows) - mean) / spread, copy=False)

    if len(scaled) > _MOST_FEATURES:
        scaled = sorted(scaled, key=lambda entry: -abs(standard(*entry) @ centred))[:_MOST_FEATURES]
    predictions = np.full(inputs.rows, actual[fit].mean())
    if scaled:
        weights = _ridge(np.array([standard(*entry) for entry in scaled]), centred)
        for entry, weight in zip(scaled, weights, strict=True):
            predictions += weight * standard(*entry, slice(None))
    return predictions


def _features(inputs: Table) -> Iterator[_Feature]:
    for column in inputs:
        if column.kind is Kind.CATEGORY:
            categories = [column]
        else:
            yield _Feature(column)
            categories = [column.part(part) for part in column.useful_parts]
        for category in categories:
            commonest = np.argsort(-category.level_counts(), kind="stable")[:_MOST_LEVELS]
            yield from (_Feature(category, int(code)) for code in commonest)


def _scale(values: Floats) -> tuple[float, float] | None:
    known = values[~np.isnan(values)]
    if not len(known) or known.min() == known.max():
        return None
    size = np.abs(known).max()  # The squares of very large or very small numbers do not fit in a double.
    return float(size * (known / size).mean()), float(size * (known / size).std())


def _ridge(features: Floats, centred: Floats) -> Floats:
    """The weights, with the penalty chosen by generalised cross-validation. `features` has one row per feature."""
    strengths, axes = np.linalg.eigh(features @ features.T)
    strengths = np.maximum(strengths, 0)
    pull = axes.T @ (features @ centred)

    def expected_error(ridge: float) -> float:
        squares = centred @ centred - np.sum(pull**2 * (strengths + 2 * ridge) / (strengths + ridge) ** 2)
        spare_rows = len(centred) - 1 - np.sum(strengths / (strengths + ridge))
        return float(max(squares, 0) / spare_rows**2) if spare_rows >= 1 else np.inf

    return np.asarray(axes @ (pull / (strengths + min(_RIDGES, key=expected_error))))
