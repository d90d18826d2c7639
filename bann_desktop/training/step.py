"""One point on the training curve."""

from dataclasses import dataclass, field

from bann_desktop.model.formula import Formula
from bann_desktop.model.lines import Shape
from bann_desktop.support.arrays import Floats


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The loss on each row that judges the sizes. A run has the same rows, in the same order, at every size."""

    losses: Floats
    weights: Floats | None
    pieces: int | None = None  # The formula's length to a reader, in a style whose size answers to that too.


@dataclass(frozen=True)
class Step:
    """A finished formula of one size. The errors of the folds are cross-validated, where folds were given.

    A *figure* is the error in the target's own `Measure`. A run that is given no validation rows has none.
    """

    formula: Formula
    fit_mse: float
    validation_mse: float | None = None
    folds_mse: float | None = None
    written: tuple[int, ...] = ()  # The places of the rules that the user wrote before training carried on.
    scale_reason: str = ""  # Why this scale was taken, where the choice was left to training.
    held_out: HeldOut | None = field(default=None, compare=False, repr=False)  # Only until the size is chosen.
    fit_figure: float | None = None
    validation_figure: float | None = None
    folds_figure: float | None = None

    @property
    def picked(self) -> frozenset[Shape]:
        """The shapes that training chose from many, whose amounts are shrunk for it."""
        return frozenset(rule.shape for place, rule in enumerate(self.formula.rules) if place not in self.written)
