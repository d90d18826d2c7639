"""What one column is worth, in a sentence that a reader can check against the card.

It sets two usual values of the column side by side, each given in turn to the same rows.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bann_desktop.explain.figures.column_effect import dependence, turn_words
from bann_desktop.explain.games import player_name
from bann_desktop.explain.probes import parts_reading
from bann_desktop.explain.shap import ShapTable
from bann_desktop.model.cell_texts import cell_text
from bann_desktop.model.conditions import Blank
from bann_desktop.model.dates import DAY
from bann_desktop.model.decimals import round_significant, shortest_between
from bann_desktop.model.editing.parts import Subject
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.table import Column, Kind, Table, commonest
from bann_desktop.model.words import listed
from bann_desktop.support.arrays import Floats

HELD_EQUAL = "By a formula fitted to the table, with the other columns held equal:"

_MOST_ROWS = 2000
_MOST_VALUES, _MOST_LEVELS = 24, 100
_FEWEST_ROWS, _LEAST_SHARE = 5, 0.02  # Of a category or of the blanks, to be singled out.
_LEEWAY = 0.03  # The share of the rows by which a value may be off, for the sake of being round.
_MOST_NAMED = 3
_NEAR, _DIGITS = 0.25, 3
_TRIFLING = 0.1  # Two chances within this share of each other are not worth a sentence.
_CLEAR_TREND = 0.1  # A correlation that would show in a table by bands.
_LARGE_RATIO = 1.95  # From what rounds to 2, "times" is easier than a percentage.


def contrast(shap: ShapTable, player: Subject, style: NumberStyle, answers: Sequence[int] = ()) -> str:
    """Empty if the column moves no usual row. Of several answers, it tells one of those at these places."""
    if player.part:
        return dependence(shap, player, style).sentence
    formula, column = shap.explainer.formula, shap.column(player)
    for share in (0.1, 0.01):  # A rule may touch only the rarer values.
        values = _usual_values(column, share)
        averages = _averages(shap, values)
        if (spans := np.ptp(averages, axis=1)).max() > 1e-9 * np.abs(averages).max():
            break
    else:
        return ""
    answer = max(answers or [0], key=spans.__getitem__)
    curve = averages[answer]
    if column.kind is Kind.CATEGORY:
        places, (first, second) = _ends_of_categories(shap, column, values, answer, curve, style)
    else:
        places, (first, second) = _ends_of_numbers(formula, column, values, curve, style)
    if values.blank.any() and np.ptp(curve[~values.blank]) <= 1e-9 * np.abs(curve).max():
        first, second = ("blank" if values.blank[at] else "filled in" for at in places)
    wheres = f"where {player_name(player, (), style)} is {first}", f"where it is {second}"
    if not formula.outcome.kind(formula.scale.made_for).has_units and np.ptp(curve) < _TRIFLING * curve.max():
        return ""
    sentence = _compared(formula.by_answer[answer], curve[places[0]], curve[places[1]], wheres, style)
    if all(isinstance(part, Blank) for part in parts_reading(formula, column.name)):
        sentence += " What it holds makes no difference."
    elif column.kind is not Kind.CATEGORY and (turn := turn_words(curve[~values.blank])):
        sentence += f" Along the way it {turn}."
    elif _is_reversed(shap, values.take(np.array(places)), answer, curve[places[0]] - curve[places[1]]):
        sentence += " Plain averages go the other way, because those rows differ in other columns too."
    shared = (rule.columns for rule in formula.active_rules if player.column in rule.columns)
    partners = dict.fromkeys(style.name(name) for columns in shared for name in columns if name != player.column)
    return f"{sentence} The size of that depends on {listed([*partners])}." if partners else sentence


def _ends_of_numbers(
    formula: Formula, column: Column, values: Column, curve: Floats, style: NumberStyle
) -> tuple[list[int], list[str]]:
    """The places of the highest and the lowest of `curve`, with the larger value first, and those values in words."""
    top = np.flatnonzero(curve == curve.max())[-1 if curve[-1] > curve[0] else 0]  # Of a rise, the last is named.
    places = sorted([int(top), int(curve.argmin())], reverse=True)
    return places, [cell_text(values, at, style) + _or_blank(formula, column, values.cell(at)) for at in places]


def _ends_of_categories(
    shap: ShapTable, column: Column, values: Column, answer: int, curve: Floats, style: NumberStyle
) -> tuple[list[int], list[str]]:
    """The same, each with the others that the formula does not tell from it. What stands apart comes first."""
    codes, every = commonest(column.level_counts())[:_MOST_LEVELS].astype(np.int32), curve[~values.blank]
    if len(rarer := codes[len(every) :]):  # The usual values are the first of the commonest.
        every = np.append(every, _averages(shap, replace(column, data=rarer))[answer])

    def alike(place: int) -> list[str]:
        others = codes[np.isclose(every, curve[place], rtol=1e-9, atol=0)].tolist()
        return [*dict.fromkeys([cell_text(values, place, style), *(column.levels[code] for code in others)])]

    places = sorted([int(curve.argmax()), int(curve.argmin())], key=lambda place: len(alike(place)))
    first, second = sides = [*map(alike, places)]
    words = [listed(names, "or") if len(names) <= _MOST_NAMED else f"{names[0]}, among others" for names in sides]
    if len(second) > _MOST_NAMED >= len(first) and len(first) + len(second) >= np.count_nonzero(column.level_counts()):
        words[1] = "any other category" if column.blank.any() else "anything else"
    return places, words


def _or_blank(formula: Formula, column: Column, value: float | str | None) -> str:
    """Many blanks that count as this value had a say in its amount, unless a rule sets them apart."""
    is_apart = Blank(column.name) in parts_reading(formula, column.name)
    is_theirs = value is not None and formula.active_stand_ins.get(column.name) == value
    return " or blank" if is_theirs and not is_apart and column.blank.mean() >= _LEAST_SHARE else ""


def _is_reversed(shap: ShapTable, pair: Column, answer: int, gap: float) -> bool:
    """Whether the predictions, with nothing held equal, clearly run against the `gap` between these two values."""
    if pair.blank.any():
        return False
    background = shap.explainer.background
    rows = background.take(np.arange(0, background.rows, background.rows // _MOST_ROWS + 1))
    own, predicted = rows[pair.name], np.atleast_2d(shap.explainer.formula.outputs(rows))[answer]
    if pair.kind is Kind.CATEGORY:
        toward_first = np.select([own.codes == code for code in pair.codes], [1.0, 0.0], np.nan)
    else:
        toward_first = own.values * np.sign(pair.values[0] - pair.values[1])
    if (known := ~np.isnan(toward_first)).sum() < _FEWEST_ROWS:
        return False
    with np.errstate(all="ignore"):
        return bool(np.corrcoef(toward_first[known], predicted[known])[0, 1] * np.sign(gap) < -_CLEAR_TREND)


def _usual_values(column: Column, share: float) -> Column:
    """Those of its categories that many rows have; or round numbers, leaving this share of the rows at each end."""
    fewest = max(_FEWEST_ROWS, _LEAST_SHARE * len(column)) * 10 * share
    has_blanks = int(np.count_nonzero(column.blank)) >= fewest
    if column.kind is Kind.CATEGORY:
        counts = column.level_counts()
        if np.count_nonzero(counts) > _MOST_VALUES:  # Of fifty states, none has a large share.
            fewest = min(fewest, _FEWEST_ROWS)
        codes = commonest(counts)[:_MOST_LEVELS]
        codes = codes[counts[codes] >= min(fewest, counts[codes[:2]].min())]  # Of a short table, any as common.
        return Column(column.name, column.kind, np.append(codes, [-1] * has_blanks).astype(np.int32), column.levels)
    known, shares = column.values[~column.blank], np.linspace(share, 1 - share, 9)
    ends = (np.quantile(known, (shares + side * _LEEWAY).clip(0, 1), method="nearest") for side in (-1, 1))
    if column.kind is Kind.DATE:
        values = np.quantile(known, shares) // DAY * DAY
    else:
        distinct = np.unique(known)
        values = np.array([_round_value(low, high, distinct) for low, high in zip(*ends, strict=True)])
    return Column(column.name, column.kind, np.append(np.unique(values), [np.nan] * (has_blanks and share < 0.1)))


def _round_value(low: float, high: float, known: Floats) -> float:
    """Of a few `known` values it is one, and of many it is near one. Between two whole numbers it is whole."""
    value = shortest_between(low, high) if low < high else low
    nearest = float(known[np.abs(known - value).argmin()])
    if len(known) <= _MOST_VALUES or abs(nearest - value) > _NEAR * max(abs(value), high - low):
        value = nearest
    return float(round(value) if low % 1 == high % 1 == 0 else round_significant(value, _DIGITS))


def _averages(shap: ShapTable, values: Column) -> Floats:
    """[answer, value]: the mean prediction, had every row that value."""
    explainer = shap.explainer
    rows = np.arange(0, explainer.background.rows, explainer.background.rows // _MOST_ROWS + 1)
    others = explainer.background.take(np.tile(rows, len(values)))
    given = values.take(np.repeat(np.arange(len(values)), len(rows)))
    outputs = explainer.formula.outputs(Table.of(*(given if one.name == given.name else one for one in others)))
    weights = None if explainer.weights is None else explainer.weights[rows]
    return np.asarray(np.average(outputs.reshape(-1, len(values), len(rows)), axis=2, weights=weights))


def _compared(formula: Formula, first: float, second: float, wheres: tuple[str, str], style: NumberStyle) -> str:
    outcome = formula.outcome.said(style)
    if not outcome.kind(formula.scale.made_for).has_units:
        subject = f"The chance of “{formula.positive}”" if formula.among else "The chance"
        return f"{subject} is {style.percent(first)} {wheres[0]}, against {style.percent(second)} {wheres[1]}."
    size = style.for_target.rounded(abs(first - second), 2)
    if formula.scale.relativity(0) is not None and second > 0:
        if first >= _LARGE_RATIO * second:
            times = style.fixed(first / second, int(first < 10 * second))
            return f"{outcome.title} is {times} times as high {wheres[0]} as {wheres[1]}."
        size = style.percent(abs(first / second - 1))
    return f"{outcome.title} is {size} {'higher' if first > second else 'lower'} {wheres[0]} than {wheres[1]}."
