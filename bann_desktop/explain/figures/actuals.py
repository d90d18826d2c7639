"""What happened in each group of a column, with nothing held equal: an average, or the share of each answer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bann_desktop.explain.figures.figure import BLANKS, Basis, Figure, Groups
from bann_desktop.model.number_style import NumberStyle, Numerals, Written
from bann_desktop.model.table import Column, Kind
from bann_desktop.model.target import Target, either
from bann_desktop.model.words import listed
from bann_desktop.support.arrays import Bools, Floats, Ints

_BANDS = 4
_MOST_GROUPS, _AT_EACH_END = 20, 6  # Of more, only the highest and the lowest large ones are shown.
_FEWEST = 5  # Cases. The figure of a smaller group would all but tell of its rows.
# A group is large with so many cases or expected events, or with this share of the weight or of the exposure.
_ENOUGH, _SHARE_OF_WEIGHT, _SHARE_OF_EXPOSURE = 20, 0.1, 0.03
_LARGE_RATIO = 2
_NEARLY = 0.7  # The two ends of a column are named if they differ by this share of the most that its groups do.
_RARE_ANSWER = 0.05
_RARE = 0.1  # A smaller share takes a decimal.

# Dark and light in turn, so that neighbours differ on a grey print too.
_INKS = (
    *("#2F5D8A", "#F0C36B", "#3B7F52", "#F2B5A0", "#6B4E91", "#9CC3E6"),
    *("#B8492F", "#BFDDB0", "#5A5A5A", "#DDBFDE", "#7A5230", "#D2D2D2"),
)
_DARK = 420  # A colour whose red, green and blue come to less takes white letters.
LEAST_LABELLED = 0.055  # A smaller share has no room for its figure.
_LIGHTEST, _DARKEST = (214, 230, 245), (26, 62, 105)


class Contrast(NamedTuple):
    """Between the highest group and the lowest."""

    size: float  # A share's is 0 or less if it may be noise.
    answer: str
    sentence: str


@dataclass(frozen=True, eq=False)
class Actuals(Figure):
    """After the groups come perhaps the blanks, and a line that pools those which are not shown."""

    target: Target
    style: NumberStyle
    axis: str
    names: tuple[str, ...]
    cases: Floats
    weights: Floats  # With an exposure, how much of it.
    totals: Floats  # [answer, group]. A rate has one line.
    compared: Ints  # The places of the large groups, which a sentence may name.
    has_order: bool
    aside: str  # What lies beyond the highest or the lowest of those.

    @cached_property
    def means(self) -> Floats:
        return self.style.per_base(self.totals) / self.weights

    @property
    def quantity(self) -> str:
        target = self.target
        if target.is_yes_no and not target.among:
            return f"Share where {self.style.name(target.name)} is {either(target.answers) or 'yes'}"
        return self.style.name(target.name) if target.among else target.kind.mean_name(target, self.style)

    @property
    def title(self) -> str:
        return f"{self.quantity}, by {self.axis}"

    @cached_property
    def overall(self) -> float:
        return self.style.per_base(self.target.mean(np.arange(len(self.target.values))))

    @property
    def numerals(self) -> Numerals:
        """For the means. It is the same for every column."""
        if self.target.kind.has_units:
            return self.style.per_unit.for_target.aligned(np.array([self.overall]))
        return Numerals(self.style, int(min(self.overall, 1 - self.overall) < _RARE), is_share=True)

    @property
    def inks(self) -> Sequence[str]:
        """A colour for each answer, alike in the report and the workbook. Those in an order darken along it."""
        if not (self.target.among and self.style.wording(self.target.name).order):
            return _INKS[: len(self.totals)]
        shades = np.linspace(_LIGHTEST, _DARKEST, len(self.totals)).astype(np.uint8)
        return [f"#{shade.tobytes().hex()}" for shade in shades]

    @property
    def letter_inks(self) -> list[str]:
        return ["#FFFFFF" if sum(bytes.fromhex(ink[1:])) < _DARK else "#000000" for ink in self.inks]

    @property
    def cells(self) -> list[tuple[str | float, ...]]:
        series = self.target.among or (self.quantity,)
        return [(self.axis, *series), *zip(self.names, *self.means.tolist(), strict=True)]

    def contrasts(self) -> Iterator[Contrast]:
        """One for the average, or for each answer that is worth telling."""
        if len(self.compared) < 2:
            return
        if not self.target.among:
            means, names = self.means[0, self.compared], [self.names[at] for at in self.compared]
            words = highest_and_lowest(self.target, self.axis, names, means, self.aside, self.numerals)
            if self.target.exposure and 0 < _LARGE_RATIO * means.min() <= means.max():
                words += f": a factor of {self.style.rounded(means.max() / means.min(), 2)}"
            yield Contrast(np.ptp(means), "", f"{words}.")
        for place in answers_to_tell(self.target, self.style):
            shares, doubt = self.means[place, self.compared], self.cases[self.compared] ** -0.5
            # On the arcsine scale a share's noise depends only on its cases. Two standard errors are taken off.
            angles = np.arcsin(np.sqrt(shares.clip(0, 1)))
            high, low = int((angles - doubt).argmax()), int((angles + doubt).argmin())
            if self.has_order and abs(shares[-1] - shares[0]) > _NEARLY * (shares[high] - shares[low]):
                high, low = sorted((0, len(shares) - 1), key=lambda at: -shares[at])
            answer, most, least = self.target.among[place], *map(self.style.percent, shares[[high, low]].tolist())
            first, second = (self.names[at] for at in self.compared[[high, low]])
            wheres = f"where {self.axis} is {first}, and {least} where it is {second}"
            size = angles[high] - doubt[high] - angles[low] - doubt[low]
            yield Contrast(size, answer, f"The share of “{answer}” is {most} {wheres}.")

    @property
    def spread(self) -> float:
        """The variance between the groups, for each degree of freedom, so that having many groups is no advantage."""
        centred = self.means - np.average(self.means, axis=1, weights=self.weights, keepdims=True)
        return float(np.sum(centred**2 @ self.weights)) / (len(self.names) - 1)

    def figures(self, counted: str) -> list[tuple[str, list[str]]]:
        """The columns of a table, each with its heading. `counted` is that of the cases."""
        style, target, means = self.style, self.target, self.means[0]
        columns = [(counted, _written(self.cases, Numerals(style, 0)))]
        if target.among:
            shares = (
                [Written.of(share, Numerals.for_share(share, style)) for share in own] for own in self.means.tolist()
            )
            return [*zip(target.among, shares, strict=True), *columns]
        heading = _noun(target).capitalize()
        if target.exposure:
            heading = f"Per {style.per(target.exposure)}"
            columns.append((style.name(target.exposure), _sums(self.weights, style.for_column(target.exposure).brief)))
            columns.append((style.name(target.name), _sums(self.totals[0], style.per_unit.for_target.brief)))
        columns.append((heading, _written(means, self.numerals)))
        if self.overall and target.values.min() >= 0:
            columns.append(("Times the overall", _written(means / self.overall, Numerals(style, 2))))
        return columns


def _noun(target: Target) -> str:
    return "rate" if target.exposure else "average" if target.kind.has_units else "share"


def _events(target: Target) -> Floats | None:
    """Each row's, if the target is a rate of them."""
    if not target.exposure or target.weights is None:
        return None
    events = (target.values * target.weights)[target.known_rows()].round(6)
    return events if len(events) and target.kind.are_counts(events) else None


def smallest_shown(target: Target) -> tuple[float, float]:
    """A group has its own figure from so many cases or, where each row is a total of many events, so much exposure."""
    if (events := _events(target)) is None or np.median(events) < _FEWEST:
        return _FEWEST, np.inf
    return _FEWEST, _FEWEST / target.mean(target.known_rows())


def sizes_of_groups(target: Target, cases: Floats, weights: Floats) -> tuple[Bools, Bools]:
    """Which groups may be shown alone, and which of those are large enough for a sentence to name."""
    fewest, lightest = smallest_shown(target)
    shares, may_show = weights / weights.sum(), (cases >= fewest) | (weights >= lightest)
    is_large = (cases >= _ENOUGH) | (shares >= (_SHARE_OF_EXPOSURE if target.exposure else _SHARE_OF_WEIGHT))
    if (events := _events(target)) is not None:  # A rate is as sure as its events are many.
        is_large |= shares * events.sum() >= _ENOUGH
    return may_show, is_large & may_show


def set_aside(means: Floats, is_large: Bools, is_blank: Bools) -> str:
    """Which groups pass the highest or the lowest of the large ones that have a name."""
    named = means[is_large & ~is_blank]
    passes = (means > named.max(initial=-np.inf)) | (means < named.min(initial=np.inf))
    return listed([name for name, kind in (("blanks", is_large), ("small groups", ~is_large)) if any(passes & kind)])


def highest_and_lowest(
    target: Target, axis: str, names: Sequence[str], means: Floats, aside: str, words: Callable[[float], str]
) -> str:
    """Of the large groups, with no full stop."""
    high, low = (f"{names[at]} ({words(means[at])})" for at in np.argsort(-means, kind="stable")[[0, -1]])
    opening = f"{aside.capitalize()} aside, the" if aside else "The"
    return f"{opening} {_noun(target)} is highest where {axis} is {high}, and lowest where it is {low}"


def answers_to_tell(target: Target, style: NumberStyle) -> list[int]:
    """Not the rare ones. Of answers in an order, only the two ends say which way things go."""
    if not target.among:
        return []
    shares = np.average(target.truths, axis=1, weights=target.weights)
    common = np.flatnonzero(shares >= _RARE_ANSWER).tolist()
    order = style.wording(target.name).order
    placed = [place for place in common if target.among[place] in order]
    return [placed[0], placed[-1]] if len(placed) > 2 else common


def _sums(sums: Floats, style: NumberStyle) -> list[str]:
    return _written(sums, style.aligned(sums) if np.any(sums.round(6) % 1) else Numerals(style, 0))


def _written(numbers: Floats, numerals: Numerals) -> list[str]:
    return [Written.of(number, numerals) for number in numbers.tolist()]


def actuals(column: Column, target: Target, cases: Floats, style: NumberStyle) -> Actuals | None:
    """`cases` is how many each row stands for. None unless the column makes two groups."""
    if not (bases := Basis.all_of(column)):
        return None
    groups = bases[0].groups(column, style, _BANDS)
    if np.any(groups.codes < 0):  # Rows with no date.
        groups = Groups((*groups.names, BLANKS), groups.codes % (len(groups.names) + 1))
    by_row = np.ones(len(column)) if target.weights is None else target.weights
    counts, weights = groups.sums(cases), groups.sums(by_row)
    totals = np.array([groups.sums(line * by_row) for line in np.atleast_2d(target.truths)])
    may_show, is_large = sizes_of_groups(target, counts, weights)
    is_blank, means = np.array(groups.names) == BLANKS, style.per_base(totals) / weights
    has_order = column.kind is not Kind.CATEGORY or bool(style.wording(column.name).order)
    shown = _shown(may_show & ~is_blank, is_large, means, has_order)
    compared = np.flatnonzero(is_large[shown])
    alone = np.append(shown, np.flatnonzero(may_show & is_blank))
    rest = np.setdiff1d(np.arange(len(counts)), alone)
    lots = [*alone[:, None], *[rest] * int(counts[rest].sum() >= _FEWEST)]
    if len(lots) < 2:
        return None
    names = tuple(listed([groups.names[at] for at in lot]) if len(lot) < 3 else f"{len(lot)} others" for lot in lots)
    counts, weights, totals = (
        np.stack([figures[..., lot].sum(axis=-1) for lot in lots], axis=-1) for figures in (counts, weights, totals)
    )
    axis, aside = bases[0].words(style), set_aside(means[0], is_large, is_blank)
    return Actuals("", "", target, style, axis, names, counts, weights, totals, compared, has_order, aside)


def _shown(may_show: Bools, is_large: Bools, means: Floats, has_order: bool) -> Ints:
    """Ranked by the answer that differs most, unless they have an order."""
    are_many = np.count_nonzero(may_show) > _MOST_GROUPS
    places = np.flatnonzero(may_show & is_large if are_many and is_large.sum() > _AT_EACH_END else may_show)
    if not len(places):
        return places
    means = means[:, places]
    ranked = places[np.argsort(-means[np.ptp(means, axis=1).argmax()], kind="stable")]
    if are_many and len(ranked) > 2 * _AT_EACH_END:
        ranked = np.append(ranked[:_AT_EACH_END], ranked[-_AT_EACH_END:])
    return np.sort(ranked) if has_order else ranked
