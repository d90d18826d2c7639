"""One table by one or two columns: each group's rows, actual and predicted values and their ratio.

It also says which groups the formula has missed by more than chance would.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bann_desktop.explain.figures.figure import BLANKS, Basis, Groups, Pairs, with_parts_marked
from bann_desktop.explain.figures.misses import Misses
from bann_desktop.explain.figures.over_time import Summing, quantity_name
from bann_desktop.model.number_style import NumberStyle, Numerals
from bann_desktop.model.table import Column, Kind, Table, unused_name
from bann_desktop.model.words import listed
from bann_desktop.support.arrays import Bools, Floats, Ints

_BANDS = {1: 10, 2: 4}  # Of a number, by how many columns make the groups.
_FEWEST_ROWS = 10  # A smaller group is not singled out.
_CLEAR_OF_CHANCE = 3  # Standard errors. With fewer, some group of a long table would always stand out.
_WORTH_A_LOOK = 2
_MOST_NAMED = 2
_MOST_DRAWN = 20
_SIZEABLE, _ENOUGH_ROWS = 0.03, 30  # A group needs this share of the weight, or these rows, to be called the highest.
_HEADINGS = ("Rows", "Actual rate", "Actual", "Predicted", "Actual ÷ predicted", "Actual − predicted", "Note")


@dataclass(frozen=True, eq=False)
class Breakdown:
    table: Table  # A row for each group, and a last one for all the rows.
    words: Mapping[str, Callable[[float], str]]  # How to write each column of figures.
    figure: Pairs
    scope: str  # Which rows it is of.
    verdict: str  # Which groups the formula misses.
    levels: Pairs  # The groups' averages or rates, whatever the table has, and which are highest and lowest.
    spread: float  # Between those two.

    @property
    def lines(self) -> tuple[tuple[str, ...], ...]:
        def texts(column: Column) -> Iterator[str]:
            for cell in map(column.cell, range(len(column))):
                yield self.words[column.name](cell) if isinstance(cell, float) else cell or ""

        return tuple(zip(*map(texts, self.table), strict=True))


def breakdown(
    misses: Misses, bases: Sequence[Basis], summing: Summing, style: NumberStyle, clusters: Ints | None = None
) -> Breakdown:
    """A row's actual value may be unknown. Its group then has none, since a part would look like a shortfall."""
    groups, naming = _crossed(misses, bases, style)

    def summed(values: Floats) -> Floats:
        sums = groups.sums(values)
        return np.append(sums, sums.sum())

    kind, weights = misses.truth.kind, summed(misses.weights)
    # A row that counts cases is there once for each answer and fold.
    counts = summed(1 / np.bincount(misses.rows)[misses.rows]).round()
    actual, predicted = (summed(side * misses.weights) for side in (misses.actual, misses.predicted))
    is_known = not np.isnan(actual).all()
    is_ratio = bool(np.all(predicted[weights > 0] > 0) and not np.any(actual < 0))
    if misses.formula.exposure and not misses.truth.exposure:  # They are rates, which do not add up.
        summing = Summing.AVERAGE
    means = [side / np.where(weights, weights, np.nan) for side in (actual, predicted)]
    mean_words = partial(kind.level_words, style=style) if misses.answers else style.for_target.aligned(means[1])
    divisors = np.where(weights, weights if summing is Summing.AVERAGE else 1, np.nan)
    actual, predicted = actual / divisors, predicted / divisors
    numbers = style.for_shares if misses.answers and summing is Summing.AVERAGE else style.for_target
    words = partial(kind.level_words, style=style) if numbers == style.for_shares else numbers.aligned(predicted[:-1])
    gaps = actual / predicted if is_ratio else actual - predicted
    gap_name = "Actual ÷ predicted" if is_ratio else "Actual − predicted"
    gap_words = partial(style.fixed, places=2) if is_ratio else words
    surprises = _surprises(misses, groups, clusters) if is_known else np.zeros(len(groups.names))
    is_off = surprises > _CLEAR_OF_CHANCE

    figures: dict[str, tuple[Floats, Callable[[float], str]]] = {"Rows": (counts, style.exact)}
    if misses.truth.exposure:
        figures[unused_name(style.name(misses.truth.exposure), _HEADINGS)] = weights, style.aligned(weights[:-1])
        if is_known and summing is Summing.TOTAL:
            figures["Actual rate"] = means[0], mean_words
    if is_known:
        figures["Actual"] = actual, words if np.any(actual % 1) or misses.answers else Numerals(numbers.brief, 0)
    figures["Predicted"] = predicted, words
    if is_known:
        figures[gap_name] = gaps, gap_words
    columns = [
        Column.of_texts(unused_name(basis.words(style), [*figures, "Note"]), [*names, None if at else "All rows"])
        for at, (basis, names) in enumerate(zip(bases, naming, strict=True))
    ]
    columns += (Column.of_numbers(name, values) for name, (values, _) in figures.items())
    if is_off.any():
        leans = np.where(actual > predicted, "predicted too low", "predicted too high").tolist()
        columns.append(Column.of_texts("Note", [*(leans[at] if off else None for at, off in enumerate(is_off)), None]))

    quantity = quantity_name(misses, summing, style)
    if is_known:
        sentence = _sentence(bases, naming, surprises, actual, predicted, is_ratio, words, style)
    else:
        sentence = f"Over all the rows, the prediction is {words(predicted[-1])}."
    drawn = np.sort(np.argsort(-np.where(is_off, np.inf, weights[:-1]), kind="stable")[:_MOST_DRAWN])
    scope = misses.scope(style)
    if len(drawn) < len(groups.names):
        scope += f" The chart has {len(drawn)} of {style.count(len(groups.names), 'group')}, the largest."
    notes = [words(predicted[at]) for at in drawn]
    if is_known:
        notes = [f"{words(actual[at])} ({gap_words(gaps[at])}){' !' if is_off[at] else ''}" for at in drawn]
    axis = listed([basis.words(style) for basis in bases])
    names = tuple(groups.names[at] for at in drawn)
    title = f"{quantity}, by {axis}"
    is_sizeable = (weights >= _SIZEABLE * weights[-1]) | (counts >= _ENOUGH_ROWS)
    if misses.truth.exposure:  # A rate is as sure as its events are many, however few rows count them.
        is_sizeable |= means[1] * weights >= _ENOUGH_ROWS
    contrast, spread = _contrast(axis, groups, means[0], is_sizeable, mean_words)
    caption = (
        f"Beside each bar is its actual value, with {gap_name.lower()} in brackets. {scope}" if is_known else scope
    )
    reading = f"{sentence} {contrast}" if is_off.any() else f"{contrast} {sentence}"
    figure = Pairs(
        reading.strip(), caption, title, "", quantity, numbers, names, actual[drawn], predicted[drawn], (*notes,)
    )
    writers = {name: writer for name, (_, writer) in figures.items()}
    mean = quantity_name(misses, Summing.AVERAGE, style)
    levels = replace(
        figure,
        sentence=contrast,
        caption=scope,
        title=f"{mean}, by {axis}",
        quantity=mean,
        numbers=style.for_shares if misses.answers else style.for_target,
        actual=means[0][drawn],
        predicted=means[1][drawn],
        notes=tuple(f"actual {mean_words(one)}" for one in means[0][drawn]),
    )
    return Breakdown(Table.of(*columns), writers, figure, misses.scope(style), sentence, levels, spread)


def _contrast(
    axis: str, groups: Groups, means: Floats, is_sizeable: Bools, words: Callable[[float], str]
) -> tuple[str, float]:
    """Which groups are the highest and the lowest, and how far apart those are."""
    named = (at for at, name in enumerate(groups.names) if name != BLANKS and not np.isnan(means[at]))
    ranked = sorted(named, key=means.__getitem__)
    if len(sizeable := [at for at in ranked if is_sizeable[at]]) < 2:
        return "", 0.0
    low, *_, high = (f"{groups.names[at]} ({words(means[at])})" for at in sizeable)
    opening = "The" if (sizeable[0], sizeable[-1]) == (ranked[0], ranked[-1]) else "Small groups aside, the"
    sentence = f"{opening} average is highest where {axis} is {high}, and lowest where it is {low}."
    return sentence, float(np.ptp(means[sizeable]))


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
    by_scale = groups.sums(expected) * (misses_weighed @ misses_weighed) / expected.sum()
    units = np.arange(len(misses.rows)) if clusters is None else clusters * len(groups.names) + groups.codes
    _, first, places = np.unique(units, return_index=True, return_inverse=True)
    own = np.bincount(groups.codes[first], np.bincount(places, misses_weighed) ** 2, len(groups.names))
    # A group that is one cluster, such as one shop, is what is being asked about, and its rows are the evidence.
    own = np.where(np.bincount(groups.codes[first], minlength=len(own)) > 1, own, groups.sums(misses_weighed**2))
    is_large = (groups.counts >= _FEWEST_ROWS) & ~np.isnan(groups.sums(misses.actual))
    noise = np.sqrt(np.maximum(own, by_scale))
    return np.where(is_large, np.abs(groups.sums(misses_weighed)) / np.maximum(noise, 1e-300), 0.0)


def _sentence(
    bases: Sequence[Basis],
    naming: Sequence[Sequence[str]],
    surprises: Floats,
    actual: Floats,
    predicted: Floats,
    is_ratio: bool,
    words: Callable[[float], str],
    style: NumberStyle,
) -> str:
    off = np.flatnonzero(surprises > _CLEAR_OF_CHANCE)
    sizes = actual[off] / predicted[off] - 1 if is_ratio else actual[off] - predicted[off]
    named = off[np.argsort(-np.abs(sizes), kind="stable")[:_MOST_NAMED]]
    sentences = [f"The formula misses {style.count(len(off), 'group')} by more than chance would explain."]
    if not len(off):
        named = np.argsort(-surprises, kind="stable")[: min(np.count_nonzero(surprises > _WORTH_A_LOOK), _MOST_NAMED)]
        sentences = [f"In groups of {_FEWEST_ROWS} rows or more, any gap between actual and predicted could be chance."]
        if len(named):
            sentences.append("Some come close.")
    for at in named.tolist():
        where = listed([f"{style.name(one.column)} is {names[at]}" for one, names in zip(bases, naming, strict=True)])
        if is_ratio:
            sentences.append(f"Where {where}, actual is {style.fixed(actual[at] / predicted[at], 2)} of predicted.")
        else:
            sentences.append(f"Where {where}, actual is {words(actual[at])} and predicted {words(predicted[at])}.")
    return " ".join(sentences)
