"""Several answers: which a formula mistakes for which, and the groups between which they differ most."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.figures.figure import BLANKS, Basis, Figure
from bann_desktop.explain.figures.misses import Misses
from bann_desktop.model.formula import Formula
from bann_desktop.model.metrics import likeliest
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Floats, Ints

_FEWEST_ROWS, _LEAST_SHARE = 20, 0.05  # Of a group that is singled out.
_BANDS, _MOST_GROUPS = 4, 9
_INKS = (  # Dark and light in turn, so that neighbours differ on a grey print too.
    *("#2F5D8A", "#9CC3E6", "#B8492F", "#F0C36B", "#3B7F52", "#BFDDB0"),
    *("#6B4E91", "#DDBFDE", "#5A5A5A", "#D2D2D2", "#7A5230", "#A5DDD8"),
)


@dataclass(frozen=True, eq=False)
class Confusion(Figure):
    headings: tuple[str, ...]
    lines: tuple[tuple[str, ...], ...]


@dataclass(frozen=True, eq=False)
class AnswerShares(Figure):
    """How the answers divide in each group of one column."""

    title: str
    axis: str
    names: tuple[str, ...]
    counts: Ints
    answers: tuple[str, ...]
    shares: Floats  # [answer, group]

    @property
    def inks(self) -> tuple[str, ...]:
        """A colour for each answer, alike in the report and the workbook."""
        return _INKS[: len(self.answers)]

    @property
    def cells(self) -> list[tuple[str | float, ...]]:
        return [(self.axis, *self.answers), *zip(self.names, *self.shares.tolist(), strict=True)]

    def lines(self, style: NumberStyle) -> Iterator[tuple[str, ...]]:
        for at, name in enumerate(self.names):
            shares = map(style.percent, self.shares[:, at].tolist())
            yield "" if at else self.axis, name, *shares, style.exact(self.counts[at])


def confusion(misses: Misses, style: NumberStyle) -> Confusion:
    among, codes = misses.truth.among, misses.truth.codes
    assert codes is not None
    count = len(among)
    weights = np.bincount(codes * count + likeliest(misses.outputs), misses.weights, count**2).reshape(count, count)
    actual, expected = weights.sum(axis=1), misses.outputs @ misses.weights
    lines = tuple(
        (answer, *(style.total(weight, whole_from=0) for weight in (*weights[code], actual[code], expected[code])))
        for code, answer in enumerate(among)
    )
    mistakes = weights * (1 - np.eye(count))
    was, taken = np.unravel_index(mistakes.argmax(), mistakes.shape)
    sentence = "The likeliest answer is always the actual one."
    if mistakes.any():
        share = style.percent(mistakes[was, taken] / actual[was])
        sentence = f"The commonest mistake is to take “{among[was]}” for “{among[taken]}”, as in {share} of its rows."
    sentence = f"{sentence} {never_likeliest(misses)}".strip()
    caption = f"Each actual answer is split by the likeliest. Expected adds up its chances. {misses.scope(style)}"
    return Confusion(
        sentence, caption, ("Actual answer", *(f"Likeliest: {one}" for one in among), "All", "Expected"), lines
    )


def never_likeliest(misses: Misses) -> str:
    given = np.bincount(likeliest(misses.outputs), minlength=len(misses.truth.among))
    never = ", ".join(f"“{answer}”" for answer, count in zip(misses.truth.among, given, strict=True) if not count)
    return f"Never the likeliest: {never}. Chances still tell which rows lean that way." if never else ""


def widest_contrasts(formula: Formula, table: Table, target: Target, style: NumberStyle) -> list[str]:
    """For each answer, the two groups of one of the formula's columns between which its actual share differs most.

    The widest comes first, and an answer that differs by no more than noise has none.
    """
    weights = np.ones(table.rows) if target.weights is None else target.weights
    found = dict.fromkeys(target.among, (0.0, ""))
    for column in table.select(formula.columns):
        if column.kind is Kind.DATE:
            continue
        groups = Basis(column.name).groups(column, style, _BANDS)
        is_sizeable = groups.counts >= max(_FEWEST_ROWS, _LEAST_SHARE * table.rows)
        sizeable = np.flatnonzero(is_sizeable & (np.array(groups.names) != BLANKS))
        if len(sizeable) < 2:
            continue
        members, doubt = (groups.codes == sizeable[:, None]) * weights, groups.counts[sizeable] ** -0.5
        for answer, shares in zip(target.among, target.truths @ members.T / members.sum(axis=1), strict=True):
            # On the arcsine scale a share's noise depends only on its rows. Two standard errors are taken off.
            angles = np.arcsin(np.sqrt(shares.clip(0, 1)))
            ends = (angles - doubt).argmax(), (angles + doubt).argmin()
            (most, high), (least, low) = ((style.percent(shares[at]), groups.names[sizeable[at]]) for at in ends)
            sentence = f"“{answer}” is {most} where {style.name(column.name)} is {high}, and {least} where it is {low}."
            found[answer] = max(found[answer], ((angles - doubt).max() - (angles + doubt).min(), sentence))
    return [sentence for _, sentence in sorted(found.values(), reverse=True) if sentence]


def answer_shares(column: Column, target: Target, style: NumberStyle) -> AnswerShares | None:
    """The smallest groups are pooled, or left out if they are few rows even so. None unless two groups are left.

    Categories with no order of their own go by the answer that differs most among them.
    """
    if column.kind is Kind.DATE:
        return None
    groups, weights = Basis(column.name).groups(column, style, _BANDS), 1 if target.weights is None else target.weights
    sums = np.array([groups.sums(truth * weights) for truth in target.truths])
    largest = np.sort(np.argsort(-groups.counts, kind="stable")[:_MOST_GROUPS])
    largest = largest[groups.counts[largest] >= _FEWEST_ROWS]
    if len(largest) and column.kind is Kind.CATEGORY and not style.wording(column.name).order:
        shares = sums[:, largest] / sums[:, largest].sum(axis=0)
        keys = -shares[np.ptp(shares, axis=1).argmax()], np.array(groups.names)[largest] == BLANKS
        largest = largest[np.lexsort(keys)]
    lots, rest = [*largest[:, None]], np.setdiff1d(np.arange(len(groups.names)), largest)
    lots += [rest] * int(groups.counts[rest].sum() >= _FEWEST_ROWS)
    if len(lots) < 2:
        return None
    names = tuple(groups.names[lot[0]] if len(lot) == 1 else f"{len(lot)} others" for lot in lots)
    own, axis = np.column_stack([sums[:, lot].sum(axis=1) for lot in lots]), style.name(column.name)
    counts, title = np.array([groups.counts[lot].sum() for lot in lots]), f"{style.name(target.name)}, by {axis}"
    return AnswerShares("", "", title, axis, names, counts, target.among, own / own.sum(axis=0))
