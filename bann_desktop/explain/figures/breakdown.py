"""One table by one or two columns: each group's rows, actual and predicted values and their ratio.

It also says which groups the formula has missed by more than chance would.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from bann_desktop.explain.figures.actuals import highest_and_lowest, set_aside, sizes_of_groups
from bann_desktop.explain.figures.figure import BLANKS, Basis, Groups, Pairs, with_parts_marked
from bann_desktop.explain.figures.misses import Misses
from bann_desktop.explain.figures.over_time import Summing, quantity_name
from bann_desktop.model.number_style import NumberStyle, Numerals
from bann_desktop.model.table import Column, Kind, Table, unused_name
from bann_desktop.model.words import listed
from bann_desktop.support.arrays import Floats, Ints

_BANDS = {1: 10, 2: 4}  # Of a number, by how many columns make the groups.
_FEWEST_ROWS = 10  # A smaller group is not singled out.
_CLEAR_OF_CHANCE = 3  # Standard errors. With fewer, some group of a long table would always stand out.
_WORTH_A_LOOK = 2
_MOST_NAMED = 2
_MOST_DRAWN = 20
_HEADINGS = ("Rows", "Actual", "Predicted", "Actual ÷ predicted", "Actual − predicted", "Note")


@dataclass(frozen=True, eq=False)
class Breakdown:
    table: Table  # A row for each group, and a last one for all the rows.
    words: Mapping[str, Callable[[float], str]]  # How to write each column of figures.
    figure: Pairs
    scope: str  # Which rows it is of.


def breakdown(
    misses: Misses, bases: Sequence[Basis], summing: Summing, style: NumberStyle, clusters: Ints | None = None
) -> Breakdown:
    """A row's actual value may be unknown. Its group then has none, since a part would look like a shortfall."""
    if misses.formula.exposure and not misses.truth.exposure:  # They are rates, which do not add up.
        summing = Summing.AVERAGE
    tally = _Tally(misses, bases, summing, style, clusters)
    return Breakdown(*tally.table(), tally.figure(), misses.scope(style))


class _Tally:
    """Each array of figures has one for every group, and a last one for all the rows."""

    def __init__(
        self, misses: Misses, bases: Sequence[Basis], summing: Summing, style: NumberStyle, clusters: Ints | None
    ) -> None:
        self.misses, self.bases, self.summing, self.style = misses, bases, summing, style
        self.groups, self.naming = _crossed(misses, bases, style)
        self.axis = listed([basis.words(style) for basis in bases])
        self.weights = weights = self._summed(misses.weights)
        # A row that counts cases is there once for each answer and fold.
        self.counts = self._summed(1 / np.bincount(misses.rows)[misses.rows]).round()
        sums = [self._summed(side * misses.weights) for side in (misses.actual, misses.predicted)]
        self.means: list[Floats] = [style.per_base(side) / np.where(weights, weights, np.nan) for side in sums]
        totals: list[Floats] = [np.where(weights, side, np.nan) for side in sums]
        self.actual, self.predicted = self.means if summing is Summing.AVERAGE else totals
        self.bars = np.fmax(np.abs(self.actual), np.abs(self.predicted))[:-1]
        self.sizes = weights[:-1] if summing is Summing.AVERAGE else self.bars
        self.is_known = not np.isnan(sums[0]).all()
        self.is_ratio = bool(np.all(sums[1][weights > 0] > 0) and not np.any(sums[0] < 0))
        self.gaps = self.actual / self.predicted if self.is_ratio else self.actual - self.predicted
        self.gap_name = "Actual ÷ predicted" if self.is_ratio else "Actual − predicted"
        self.surprises = _surprises(misses, self.groups, clusters)
        self.is_off = self.surprises > _CLEAR_OF_CHANCE

        share_words, in_units = partial(misses.truth.kind.level_words, style=style), style.per_unit.for_target
        self.numbers = style.for_shares if misses.answers and summing is Summing.AVERAGE else in_units
        self.words = in_units.aligned(self.predicted[:-1]) if self.numbers is in_units else share_words
        overall = self.means[0 if self.is_known else 1][-1:]
        self.mean_words = share_words if misses.answers else in_units.aligned(overall)
        self.gap_words = partial(style.fixed, places=2) if self.is_ratio else self.words

    def _summed(self, values: Floats) -> Floats:
        sums = self.groups.sums(values)
        return np.append(sums, sums.sum())

    def table(self) -> tuple[Table, dict[str, Callable[[float], str]]]:
        """With how to write each column of figures."""
        style, exposure = self.style, self.misses.truth.exposure
        figures: dict[str, tuple[Floats, Callable[[float], str]]] = {"Rows": (self.counts, style.exact)}
        if exposure:
            figures[unused_name(style.name(exposure), _HEADINGS)] = self.weights, style.aligned(self.weights[:-1])
            if self.is_known and self.summing is Summing.TOTAL:
                figures[f"Actual per {style.per(exposure)}"] = self.means[0], self.mean_words
        if self.is_known:
            is_whole = not (np.any(self.actual % 1) or self.misses.answers)
            figures["Actual"] = self.actual, Numerals(self.numbers.brief, 0) if is_whole else self.words
        figures["Predicted"] = self.predicted, self.words
        if self.is_known:
            figures[self.gap_name] = self.gaps, self.gap_words
        columns = [
            Column.of_texts(unused_name(basis.words(style), [*figures, "Note"]), [*names, None if at else "All rows"])
            for at, (basis, names) in enumerate(zip(self.bases, self.naming, strict=True))
        ]
        columns += (Column.of_numbers(name, values) for name, (values, _) in figures.items())
        if self.is_off.any():
            leans = np.where(self.actual > self.predicted, "predicted too low", "predicted too high").tolist()
            notes = (leans[at] if is_off else None for at, is_off in enumerate(self.is_off))
            columns.append(Column.of_texts("Note", [*notes, None]))
        return Table.of(*columns), {name: writer for name, (_, writer) in figures.items()}

    def figure(self) -> Pairs:
        """Of many groups it has the largest, and any that are missed."""
        style, words, count = self.style, self.words, len(self.groups.names)
        largest = np.lexsort((-self.bars, -self.sizes, ~self.is_off))
        drawn = np.sort(largest[:_MOST_DRAWN])
        notes, caption = tuple(words(self.predicted[at]) for at in drawn), self.misses.scope(style)
        if self.is_known:
            caption = f"Beside each bar is its actual value, with {self.gap_name.lower()} in brackets. {caption}"
            notes = tuple(
                f"{words(self.actual[at])} ({self.gap_words(self.gaps[at])}){' !' if self.is_off[at] else ''}"
                for at in drawn
            )
        if len(drawn) < count:
            caption += f" The chart has {len(drawn)} of {style.count(count, 'group')}, the largest."
        sentence = " ".join((self.contrast(), self.verdict())[:: -1 if self.is_off.any() else 1]).strip()
        quantity, names = quantity_name(self.misses, self.summing, style), tuple(self.groups.names[at] for at in drawn)
        title, actual, predicted = f"{quantity}, by {self.axis}", self.actual[drawn], self.predicted[drawn]
        return Pairs(sentence, caption, title, "", quantity, self.numbers, names, actual, predicted, notes)

    def contrast(self) -> str:
        """Which groups are the highest and the lowest."""
        truth, names, means = self.misses.truth, np.array(self.groups.names), self.means[0][:-1]
        if np.isnan(means).all():
            return ""
        is_large = ~np.isnan(means) & sizes_of_groups(truth, self.counts[:-1], self.weights[:-1])[1]
        if (is_named := is_large & (names != BLANKS)).sum() < 2:
            return ""
        named, aside = names[is_named].tolist(), set_aside(means, is_large, names == BLANKS)
        return f"{highest_and_lowest(truth, self.axis, named, means[is_named], aside, self.mean_words)}."

    def verdict(self) -> str:
        """Which groups the formula misses."""
        if not self.is_known:
            return f"Over all the rows, the prediction is {self.words(self.predicted[-1])}."
        if self.counts[:-1].max() < _FEWEST_ROWS:
            return "The groups have too few rows to tell a miss from chance."
        if len(off := np.flatnonzero(self.is_off)):
            named = off[np.argsort(-np.abs(self.gaps[off] - self.is_ratio), kind="stable")]
            opening = f"The formula misses {self.style.count(len(off), 'group')} by more than chance would explain."
        else:
            named = np.argsort(-self.surprises, kind="stable")[: np.count_nonzero(self.surprises > _WORTH_A_LOOK)]
            opening = "The formula's misses of these groups could be chance."
            if self.counts.min() < _FEWEST_ROWS:
                opening = f"In groups of {_FEWEST_ROWS} rows or more, the formula's misses could be chance."
            opening += " These are the likeliest to be real." if len(named) else ""
        return " ".join([opening, *map(self._miss_words, named[:_MOST_NAMED].tolist())])

    def _miss_words(self, at: int) -> str:
        sides = zip(self.bases, self.naming, strict=True)
        where = listed([f"{self.style.name(basis.column)} is {names[at]}" for basis, names in sides])
        if self.is_ratio:
            return f"Where {where}, actual is {self.gap_words(self.gaps[at])} of predicted."
        return f"Where {where}, actual is {self.words(self.actual[at])} and predicted {self.words(self.predicted[at])}."


def _crossed(misses: Misses, bases: Sequence[Basis], style: NumberStyle) -> tuple[Groups, list[list[str]]]:
    """The groups, and for each basis what it calls every one of them."""
    levels, codes = [], np.zeros(len(misses.rows), dtype=np.int64)
    for basis in bases:
        column = misses.table[basis.column].take(misses.rows)
        groups = basis.groups(column, style, _BANDS[len(bases)])
        levels.append([*(with_parts_marked(groups, column) if column.kind is Kind.DATE else groups).names, BLANKS])
        codes = codes * len(levels[-1]) + groups.codes % len(levels[-1])
    present, codes = np.unique(codes, return_inverse=True)
    places = np.unravel_index(present, [len(names) for names in levels])
    naming = [[names[at] for at in own.tolist()] for names, own in zip(levels, places, strict=True)]
    return Groups(tuple(map("; ".join, zip(*naming, strict=True))), codes), naming


def _surprises(misses: Misses, groups: Groups, clusters: Ints | None) -> Floats:
    """By how many standard errors each sizeable group is missed.

    A group's own misses understate its noise if it happens to have no claim, so the scale's is the least taken.
    """
    misses_weighed = np.nan_to_num(misses.values) * misses.weights
    expected = misses.weights * misses.formula.scale.curvature(misses.predicted).clip(1e-9)
    dispersion = np.mean(misses_weighed[expected > 0] ** 2 / expected[expected > 0])  # Pearson's.
    by_scale = groups.sums(expected) * dispersion
    units = np.arange(len(misses.rows)) if clusters is None else clusters * len(groups.names) + groups.codes
    _, first, places = np.unique(units, return_index=True, return_inverse=True)
    own = np.bincount(groups.codes[first], np.bincount(places, misses_weighed) ** 2, len(groups.names))
    # A group that is one cluster, such as one shop, is what is being asked about, and its rows are the evidence.
    own = np.where(np.bincount(groups.codes[first], minlength=len(own)) > 1, own, groups.sums(misses_weighed**2))
    is_large = (groups.counts >= _FEWEST_ROWS) & ~np.isnan(groups.sums(misses.actual))
    noise = np.sqrt(np.maximum(own, by_scale))
    return np.where(is_large, np.abs(groups.sums(misses_weighed)) / np.maximum(noise, 1e-300), 0.0)
