"""The beeswarm: a line per column, and on it a dot per row at that row's SHAP value."""

from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.figures.figure import (
    NO_RULES,
    Figure,
    color_shares,
    color_span,
    dot_sample,
    dots_note,
    ranked,
)
from bann_desktop.explain.figures.shap_table import ShapTable
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.table import Column, Kind
from bann_desktop.support.arrays import Floats, Ints

_MOST_DOTS = 500  # On each line.
_STACKS = 100
_REACH = 0.38  # Of the tallest stack, either side of its line; lines are 1 apart.
_WIDEST_GAP = 0.08  # Between neighbours in a short stack.


@dataclass(frozen=True, eq=False)
class SwarmLine:
    name: str
    column: Column | None  # Of the rows drawn; None for the pooled rest.
    effects: Floats
    offsets: Floats
    tints: Floats  # From 0 for a low value to 1 for a high one; NaN for blanks and categories.


@dataclass(frozen=True, eq=False)
class Swarm(Figure):
    target: str
    rows: Ints  # Of the dots, in the table.
    lines: tuple[SwarmLine, ...]


def swarm(shap: ShapTable, style: NumberStyle) -> Swarm:
    own, pooled = ranked(shap.sizes)
    if not own:
        return Swarm(NO_RULES, "", shap.target, shap.rows[:0], ())
    drawn = dot_sample(len(shap.rows), _MOST_DOTS, *(shap.values[:, position] for position in own))
    values = shap.values[drawn]
    span = float(np.ptp(values)) or 1.0

    def line(name: str, column: Column | None, effects: Floats) -> SwarmLine:
        tints = _tints(column, drawn) if column else np.full(len(drawn), np.nan)
        return SwarmLine(name, column.take(drawn) if column else None, effects, _offsets(effects / span), tints)

    lines = [line(shap.names[i], shap.column(shap.names[i]), values[:, i]) for i in own]
    if pooled:
        lines.append(line(style.count(len(pooled), "other column"), None, values[:, pooled].sum(axis=1)))
    caption = "SHAP values. Larger, redder dots are higher values; blanks and categories are grey. " + dots_note(
        len(drawn), len(shap.rows), "fit row", style
    )
    return Swarm(_sentence(shap, lines[0].name, style), caption, shap.target, shap.rows[drawn], tuple(lines))


def _tints(column: Column, drawn: Ints) -> Floats:
    if column.kind is Kind.CATEGORY:
        return np.full(len(drawn), np.nan)
    return color_shares(column.values[drawn], *color_span(column.values))


def _offsets(positions: Floats) -> Floats:
    """Dots at one place stack outwards. Many rows share a value, so a stack's height follows the root of its count."""
    _, stacks, counts = np.unique(np.round(positions * _STACKS), return_inverse=True, return_counts=True)
    shuffled = np.random.default_rng(0).permutation(len(stacks))
    order = shuffled[np.argsort(stacks[shuffled], kind="stable")]
    places = np.empty(len(stacks))
    places[order] = np.arange(len(stacks)) - np.repeat(np.cumsum(counts) - counts, counts)
    gaps = np.minimum(2 * _REACH * np.sqrt(counts / counts.max()) / counts, _WIDEST_GAP)
    return np.asarray((places - (counts[stacks] - 1) / 2) * gaps[stacks])


def _sentence(shap: ShapTable, name: str, style: NumberStyle) -> str:
    effects = shap.effects(name)
    if effects.min() == effects.max():
        return f"No column moves {shap.target} from one fit row to another."
    low, high = (style.signed(float(end), 3) for end in (effects.min(), effects.max()))
    return f"Depending on the row, {name} moves {shap.target} by anything from {low} to {high}."
