"""What a rate card is made of."""

from dataclasses import dataclass, field

from bann_desktop.model.conditions import Condition
from bann_desktop.model.editing.subjects import Subject
from bann_desktop.model.formula import Formula
from bann_desktop.model.slopes import Slope
from bann_desktop.support.arrays import Floats

COMBINED = "Columns together"


@dataclass(frozen=True, eq=False)
class Net:
    """What several rules together add to the score.

    `effect` is `contrast` times the effects of `formula.rules`, so its variance is `contrast @ covariance @ contrast`.
    """

    effect: float
    contrast: Floats = field(repr=False)  # A rule that is switched off has 0.

    @property
    def rules(self) -> tuple[int, ...]:
        """The indices of the rules that have a part in it."""
        return tuple(self.contrast.nonzero()[0].tolist())

    @property
    def only_rule(self) -> int | None:
        """The index of the rule whose own amount it is, if it is just that."""
        return self.rules[0] if len(self.rules) == 1 and self.contrast.sum() == 1 else None


@dataclass(frozen=True)
class Tally:
    """The rows of a band. The means are weighted, and None where there are no rows."""

    rows: int
    weight: float  # With an exposure, how much of it the band holds.
    actual: float | None
    predicted: float | None

    @property
    def actual_total(self) -> float:
        return self.weight * (self.actual or 0.0)

    @property
    def expected_total(self) -> float:
        return self.weight * (self.predicted or 0.0)

    @property
    def actual_over_expected(self) -> float | None:
        return self.actual_total / self.expected_total if self.expected_total else None


@dataclass(frozen=True, eq=False)
class Band:
    """A row that meets `condition` gets `step`, and `rate` for each unit of distance along `slope`."""

    label: str
    condition: Condition
    step: Net
    tally: Tally
    slope: Slope | None = None
    rate: Net | None = None  # There is one exactly when there is a slope.

    @property
    def net(self) -> Net:
        """The figure that the band is known by: its rate if it has one."""
        return self.rate or self.step

    @property
    def rules(self) -> list[int]:
        """The indices of the rules that have a part in its step or its rate."""
        return sorted({*self.step.rules, *self.net.rules})

    @property
    def pulls_both_ways(self) -> bool:
        """Whether its step and its rate have opposite signs."""
        return self.step.effect * self.net.effect < 0


@dataclass(frozen=True, eq=False)
class Block:
    """Each row is in one band of a subject's block. With no subject, each band is a rule on several."""

    title: str
    subject: Subject | None
    bands: tuple[Band, ...]
    is_also_combined: bool = False  # Rules on several columns read its subject too, so it is not the whole story.

    @property
    def listed_bands(self) -> tuple[Band, ...]:
        """Without those that have neither rows nor an effect, if rows were counted. An unlisted band adds nothing."""
        if not any(band.tally.rows for band in self.bands):
            return self.bands
        return tuple(band for band in self.bands if band.tally.rows or band.step.effect or band.rate)

    @property
    def heading(self) -> str:
        return f"{self.title} (see also {COMBINED}, below)" if self.is_also_combined else self.title


@dataclass(frozen=True, eq=False)
class Card:
    """A row's score is the formula's start, plus what it gets from each band that it is in."""

    formula: Formula
    blocks: tuple[Block, ...]
    overall: Tally
    chances: tuple[tuple[float, float], ...] = ()  # On the odds scale: totals of points, and the chance at each.
