"""Several answers: which a formula mistakes for which, and the groups between which they differ most."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.figures.figure import BLANKS, Basis, Figure
from bann_desktop.explain.figures.misses import Misses
from bann_desktop.model.formula import Formula
from bann_desktop.model.metrics import likeliest
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.table import Kind, Table
from bann_desktop.model.target import Target

_FEWEST_ROWS, _LEAST_SHARE = 20, 0.05  # Of a group that is singled out.
_BANDS, _MOST_GROUPS = 4, 9


@dataclass(frozen=True, eq=False)
class Confusion(Figure):
    headings: tuple[str, ...]
    lines: tuple[tuple[str, ...], ...]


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


def shares_by_group(columns: Table, target: Target, style: NumberStyle) -> Iterator[tuple[str, ...]]:
    """For each column's groups: their names, each answer's share of the rows, and how many those are.

    The smallest are pooled. Categories with no order of their own go by the answer that differs most among them.
    """
    weights = np.ones(columns.rows) if target.weights is None else target.weights
    for column in (one for one in columns if one.kind is not Kind.DATE):
        groups = Basis(column.name).groups(column, style, _BANDS)
        sums = np.array([groups.sums(truth * weights) for truth in target.truths])
        largest = np.sort(np.argsort(-groups.counts, kind="stable")[:_MOST_GROUPS])
        largest = largest[groups.counts[largest] >= _FEWEST_ROWS]
        if len(largest) and column.kind is Kind.CATEGORY and not style.wording(column.name).order:
            shares = sums[:, largest] / np.maximum(sums[:, largest].sum(axis=0), 1e-300)
            largest = largest[np.argsort(-shares[np.ptp(shares, axis=1).argmax()], kind="stable")]
        lots = [[at] for at in largest.tolist()]
        rest = [at for at in range(len(groups.names)) if [at] not in lots]
        for place, lot in enumerate(filter(None, [*lots, rest]) if lots else ()):
            own, name = sums[:, lot].sum(axis=1), groups.names[lot[0]] if len(lot) == 1 else f"{len(lot)} others"
            figures = *map(style.percent, (own / (own.sum() or 1)).tolist()), style.exact(groups.counts[lot].sum())
            yield "" if place else style.name(column.name), name, *figures
