"""Why do these two differ? From the average of some rows to that of others, a column at a time."""

from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.differences import Explained, differences
from bann_desktop.explain.figures.figure import ranked
from bann_desktop.explain.figures.waterfall import Level, Move, Waterfall
from bann_desktop.explain.players import player_name
from bann_desktop.explain.reading import Reading, cell_text, rounded_to_total, value_text
from bann_desktop.explain.shap import Explainer
from bann_desktop.model.dates import DAY
from bann_desktop.model.decimals import round_significant
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Floats

_DIGITS = 3  # Of the largest part.
_MOST_LEVEL_DIGITS = 9
_UNEXPLAINED = "Not explained"


@dataclass(frozen=True, eq=False)
class Side:
    """Some rows, of which there is at least one."""

    name: str
    table: Table
    weights: Floats | None
    actual: float | None  # The target's mean. If either side has none, the bridge joins the two predictions.


@dataclass(frozen=True)
class _Units:
    """The target's own, to a fixed number of places. A chance is written in percent."""

    style: NumberStyle
    places: int
    is_chance: bool

    def text(self, value: float) -> str:
        if self.is_chance:
            return f"{self.style.exact(round(100 * value, self.places - 2) + 0.0)}%"
        return self.style.for_target.exact(round(value, self.places) + 0.0)

    def signed(self, value: float) -> str:
        return f"+{self.text(value)}" if value > 0 else self.text(value)

    def gap(self, value: float) -> str:
        text = self.text(abs(value))
        return f"{text.removesuffix('%')} percentage points" if self.is_chance else text


def bridge(explainer: Explainer, first: Side, second: Side, style: NumberStyle) -> Waterfall:
    """The parts are rounded so that they add up as printed."""
    reading, players = explainer.reading, explainer.players
    before, after = (Explained.of(explainer, side.table, side.weights) for side in (first, second))
    by_player = differences(explainer.formula.scale, before, after)
    own, pooled = ranked(np.abs(by_player), 9)
    labels = [
        (
            player_name(players[i], players),
            _contrast(*(_usual(players[i].values(one.table), one, style) for one in (first, second))),
        )
        for i in own
    ]
    parts = by_player[own].tolist()
    if pooled:
        labels.append((style.count(len(pooled), "other column"), None))
        parts.append(float(by_player[pooled].sum()))
    start, end, has_actual = before.prediction, after.prediction, False
    if first.actual is not None and second.actual is not None:
        start, end, has_actual = first.actual, second.actual, True
        labels.append((_UNEXPLAINED, None))
        parts.append(end - start - sum(parts))

    units = _units(reading, parts, max(abs(start), abs(end)), style)
    start, end = round(start, units.places), round(end, units.places)
    sizes = rounded_to_total(np.array(parts), end - start, units.places)
    reached = (end - np.cumsum([0, *sizes])).tolist()
    moves = tuple(
        Move(*label, size, units.signed(size), level, is_column=place < len(own))
        for place, (label, size, level) in enumerate(zip(labels, sizes, reached, strict=False))
    )
    word = "actual" if has_actual else "predicted"
    levels = [
        Level(
            side.name,
            value,
            units.text(value),
            _details(side, word, units.text(value), units.text(rows.prediction), style),
        )
        for side, value, rows in ((first, start, before), (second, end, after))
    ]
    sentence = _sentence(reading.target, levels[0], levels[1], moves, has_actual, units)
    caption = _caption(first, second, has_actual, units.is_chance, style)
    return Waterfall(sentence, caption, reading, f"{reading.target}, {word}", levels[0], moves, levels[1])


def _units(reading: Reading, parts: list[float], level: float, style: NumberStyle) -> _Units:
    if reading.is_in_points:
        return _Units(style, 3 if level >= 0.02 else 4, True)
    largest = max(*map(abs, parts), level * 10.0 ** (_DIGITS - _MOST_LEVEL_DIGITS), 0) or 1
    return _Units(style, min(max(_DIGITS - 1 - int(np.floor(np.log10(largest))), 0), 100), False)


def _usual(column: Column, side: Side, style: NumberStyle) -> str | None:
    """A side's value of a column in words: the one that its rows share, or the mean of their numbers."""
    blank = column.blank
    if blank.all() or np.all(column.data == column.data[0]):
        return cell_text(column, 0, style)
    if column.kind is Kind.CATEGORY:
        return None
    mean = float(np.average(column.values[~blank], weights=None if side.weights is None else side.weights[~blank]))
    if style.wording(column.name).is_flag:
        return f"{style.percent(mean)} yes"
    if column.kind is Kind.DATE:
        return value_text(column.name, column.kind, mean // DAY * DAY, style)
    return value_text(column.name, column.kind, round(mean) if abs(mean) >= 100 else round_significant(mean, 3), style)


def _contrast(before: str | None, after: str | None) -> str | None:
    if before is None or after is None:
        return None
    return before if before == after else f"{before} → {after}"


def _details(side: Side, word: str, value: str, predicted: str, style: NumberStyle) -> str:
    rows = style.count(side.table.rows, "row")
    return f"{side.name}: {rows}\n{word.capitalize()}: {value}\nThe formula gives {predicted}."


def _sentence(target: str, start: Level, end: Level, moves: tuple[Move, ...], has_actual: bool, units: _Units) -> str:
    gap = round(end.value - start.value, units.places)
    side = f"{units.gap(gap)} {'higher' if gap > 0 else 'lower'}" if gap else "the same"
    subject = target if has_actual else f"The predicted {target}"
    sentences = [f"{subject} is {side} for {end.name} {'than' if gap else 'as'} for {start.name}."]
    if moves and moves[0].is_column and moves[0].size:
        sentences.append(f"The largest part, {moves[0].text}, goes with {moves[0].name}.")
    if has_actual and moves[-1].size:
        sentences.append(f"The formula leaves {moves[-1].text} unexplained.")
    return " ".join(sentences)


def _caption(first: Side, second: Side, has_actual: bool, is_chance: bool, style: NumberStyle) -> str:
    sentences = ["Differences of SHAP values: what goes with the gap, and not what causes it."]
    if first.table.rows + second.table.rows > 2:
        sentences.append(
            f"The figures are averages of {style.exact(first.table.rows)} and {style.count(second.table.rows, 'row')}."
        )
    if is_chance:
        sentences.append("The parts are in percentage points.")
    if not has_actual:
        sentences.append("Both ends are predictions, so nothing is left unexplained.")
    return " ".join(sentences)
