"""95% ranges around an estimate."""

from dataclasses import dataclass
from statistics import NormalDist

_NORMAL_REACH = NormalDist().inv_cdf(0.975)
_FEW_DEGREES = {1: 12.706, 2: 4.303}  # Here the series below falls short.


@dataclass(frozen=True)
class Range:
    low: float
    high: float

    @classmethod
    def around(cls, estimate: float, standard_error: float, degrees_of_freedom: int) -> "Range":
        reach = student_reach(degrees_of_freedom) * standard_error
        return cls(estimate - reach, estimate + reach)

    @property
    def includes_no_effect(self) -> bool:
        return self.low <= 0 <= self.high


def student_reach(degrees_of_freedom: int) -> float:
    """The 97.5th percentile of Student's t, by its Cornish-Fisher series, which is right to three digits."""
    z = _NORMAL_REACH
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    series = sum(term / degrees_of_freedom**power for power, term in enumerate(terms))
    return _FEW_DEGREES.get(degrees_of_freedom, series)
