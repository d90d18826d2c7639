"""How much each row of the sample counts, in a form that bit sets can add up."""

import numpy as np

from bann_desktop.support.arrays import Floats
from bann_desktop.training.fitting.bitsets import Bits, overlaps, pack, stack

_STEPS_IN_AVERAGE = 8
_MOST_STEPS = 1023


class Weights:
    """Weights that average 1. They are rounded to whole steps, and each binary digit of those is a set of rows.

    A weighted overlap is then one popcount for each digit. They only guide the choice of rules, so a step is fine
    enough: the residuals keep their exact weights, and so does the fitter.
    """

    def __init__(self, rows: int, wanted: Floats | None = None) -> None:
        self.values = np.ones(rows)
        self.are_equal = wanted is None or bool(wanted.min() == wanted.max())
        if wanted is not None and not self.are_equal:
            steps = np.clip(np.rint(wanted * (_STEPS_IN_AVERAGE / wanted.mean())), 1, _MOST_STEPS).astype(np.uint16)
            digits = range(int(steps.max()).bit_length())
            self.values = steps / steps.mean()
            self._digit_rows = stack([pack((steps >> digit) & 1 == 1) for digit in digits], rows)
            self._digit_values = 2.0 ** np.array(digits) / steps.mean()
        self.least = float(self.values.min())

    def of(self, sets: Bits, counts: Floats) -> Floats:
        """The weight of each set of rows, given how many rows each has."""
        return counts if self.are_equal else self._digit_values @ overlaps(self._digit_rows, sets)

    def shared(self, few: Bits, many: Bits, counts: Floats) -> Floats:
        """[few, many]: the weight of each overlap, given how many rows each has."""
        if self.are_equal:
            return counts
        by_digit = [overlaps(few & rows, many) for rows in self._digit_rows]
        return np.tensordot(self._digit_values, by_digit, axes=1)
