"""One point on the training curve."""

from dataclasses import dataclass

from bann_desktop.model.formula import Formula


@dataclass(frozen=True)
class Step:
    """A finished formula of one size. `folds_mse` is the cross-validated error of that size, where folds were given."""

    formula: Formula
    fit_mse: float
    validation_mse: float | None = None
    folds_mse: float | None = None
