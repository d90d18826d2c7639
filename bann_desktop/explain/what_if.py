"""One row under the formula: its receipt, and what changing an input would do. A row is a table of one row."""

from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.probes import cuts_of, levels_of, predict_with, reads_calendar
from bann_desktop.model.conditions import require_finite
from bann_desktop.model.dates import DAY, EARLIEST, LATEST, date_text
from bann_desktop.model.decimals import decimal_places
from bann_desktop.model.formula import Formula
from bann_desktop.model.language.numbers import PLAIN, NumberStyle
from bann_desktop.model.lines import Rule
from bann_desktop.model.scoring.seen import SeenColumn
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Floats

Cell = float | str | None  # As `Column.cell` gives it.

_CALENDAR_REACH = 400  # Days. Within this many, either way, every weekday falls in every month.
_MOST_PROFILE_DAYS = 40_000


@dataclass(frozen=True)
class RuleOutcome:
    index: int  # In `formula.rules`.
    rule: Rule
    holds: bool


@dataclass(frozen=True)
class Receipt:
    """`start`, plus the amounts of the lines that hold, is `total`."""

    start: float
    lines: tuple[RuleOutcome, ...]
    total: float


@dataclass(frozen=True, eq=False)
class StepProfile:
    """The prediction as a number or date moves: `predictions[i]` between `edges[i]` and `edges[i + 1]`."""

    edges: Floats
    predictions: Floats


@dataclass(frozen=True, eq=False)
class LevelProfile:
    """The prediction for each category."""

    levels: tuple[str, ...]
    predictions: Floats


@dataclass(frozen=True)
class Change:
    """Setting the input to `value` gives `prediction`. A number's step is exactly at `boundary`."""

    kind: Kind
    value: float | str
    prediction: float
    rising: bool = False
    boundary: float | None = None

    def words(self, style: NumberStyle = PLAIN) -> str:
        """`over 1,850`, `on or before 2024-03-01`, or the category."""
        if isinstance(self.value, str):
            return self.value
        if self.boundary is None:
            return f"on or {'after' if self.rising else 'before'} {date_text(self.value)}"
        reached, passed = ("at least", "over") if self.rising else ("at most", "under")
        return f"{reached if self.value == self.boundary else passed} {style.rounded(self.boundary, 10)}"


def row_of(table: Table, index: int) -> Table:
    return table.take(np.array([index]))


def changed_row(row: Table, name: str, value: Cell) -> Table:
    """The row with one cell replaced. A date is in seconds, and None is a blank."""
    kind = row[name].kind
    if kind is Kind.CATEGORY:
        changed = Column.of_texts(name, [None if value is None else str(value)])
    elif value is None:
        changed = Column(name, kind, np.array([np.nan]))
    else:
        require_finite(float(value))
        changed = Column(name, kind, np.array([round(float(value)) if kind is Kind.DATE else value], dtype=np.float64))
    return Table.of(*(changed if column.name == name else column for column in row))


def receipt(formula: Formula, row: Table) -> Receipt:
    lines = tuple(
        RuleOutcome(i, rule, bool(rule.holds(row)[0])) for i, rule in enumerate(formula.rules) if rule.enabled
    )
    return Receipt(formula.start, lines, float(formula.predict(row)[0]))


def flips(formula: Formula, before: Table, after: Table) -> tuple[RuleOutcome, ...]:
    """The rules that hold for one of the rows and not the other, as they stand `after`."""
    pairs = zip(receipt(formula, before).lines, receipt(formula, after).lines, strict=True)
    return tuple(now for then, now in pairs if now.holds != then.holds)


def step_profile(formula: Formula, row: Table, name: str, low: float, high: float) -> StepProfile:
    """From `low` to `high`, with the row's other inputs held. Neighbouring steps differ."""
    kind, cuts = row[name].kind, cuts_of(formula, row, name)
    if reads_calendar(formula, name):
        cuts = np.union1d(cuts, np.arange(max(low // DAY, high // DAY - _MOST_PROFILE_DAYS), high // DAY + 1) * DAY)
    edges = np.concatenate([[low], cuts[(low < cuts) & (cuts < high)], [high]])
    steps = predict_with(formula, row, Column(name, kind, (edges[:-1] + edges[1:]) / 2))
    starts = np.flatnonzero(np.append(True, steps[1:] != steps[:-1]))
    return StepProfile(np.append(edges[starts], high), steps[starts])


def level_profile(formula: Formula, row: Table, name: str, seen: tuple[str, ...] = ()) -> LevelProfile:
    """For the categories `seen`, and any others that the rules name."""
    levels = Column.of_texts(name, [*seen, *levels_of(formula, name)]).levels
    return LevelProfile(levels, predict_with(formula, row, Column.of_texts(name, levels)))


def nearest_changes(formula: Formula, row: Table, name: str, seen: SeenColumn) -> tuple[Change, ...]:
    """The values of one input that would change the prediction; none if no value would.

    For a number or date: the nearest on each side, the nearer first (for a blank, the nearest to the lowest value
    seen). For a category: every one that does, the largest change first.
    """
    now, kind = float(formula.predict(row)[0]), row[name].kind
    if kind is Kind.CATEGORY:
        profile = level_profile(formula, row, name, seen.levels)
        others = zip(profile.levels, profile.predictions.tolist(), strict=True)
        changes = [Change(kind, level, prediction) for level, prediction in others if prediction != now]
        return tuple(sorted(changes, key=lambda change: -abs(change.prediction - now)))

    value = (seen.low or 0.0) if row[name].blank[0] else float(row[name].values[0])
    find_candidates = _date_candidates if kind is Kind.DATE else _number_candidates
    candidates, boundaries = find_candidates(formula, row, name, [value, seen.low or 0.0, seen.high or 0.0])
    predictions = predict_with(formula, row, Column(name, kind, candidates))
    changing = predictions != now
    nearest = [
        *np.flatnonzero(changing & (candidates >= value))[:1],
        *np.flatnonzero(changing & (candidates < value))[-1:],
    ]
    return tuple(
        Change(kind, float(candidates[i]), float(predictions[i]), bool(candidates[i] >= value), boundaries[i])
        for i in sorted(nearest, key=lambda i: abs(candidates[i] - value))
    )


def _number_candidates(
    formula: Formula, row: Table, name: str, examples: list[float]
) -> tuple[Floats, list[float | None]]:
    """Each cut and a value just either side of it, as finely written as the column is, with the cut that each is by."""
    cuts = cuts_of(formula, row, name).tolist()
    found = {examples[0]: examples[0]} if row[name].blank[0] else {}
    places = min(max(map(decimal_places, examples)), 6)
    for lower, cut, upper in zip([-np.inf, *cuts], cuts, [*cuts[1:], np.inf], strict=False):
        found |= {cut: cut, _just_past(cut, lower, places): cut, _just_past(cut, upper, places): cut}
    candidates = sorted(found)
    return np.array(candidates, dtype=np.float64), [found[candidate] for candidate in candidates]


def _just_past(cut: float, limit: float, fewest_places: int) -> float:
    """The first round number beyond `cut`, on the side of `limit` and short of halfway to it."""
    side = 1 if limit > cut else -1
    for places in range(fewest_places, 17):
        rounded = round(cut, places)
        candidate = rounded if side * (rounded - cut) > 0 else round(rounded + side * 10.0**-places, places)
        if 1e-11 * abs(cut) < abs(candidate - cut) < abs(limit - cut) / 2:  # Any nearer would count as a tie in a sum.
            return candidate
    return cut + side * min(abs(limit - cut) / 2, 1e-9 * abs(cut))


def _date_candidates(
    formula: Formula, row: Table, name: str, examples: list[float]
) -> tuple[Floats, list[float | None]]:
    """The days around each cut and around the row's own date; the seconds, if the column has times of day."""
    step = DAY if all(example % DAY == 0 for example in examples) else 1
    anchors = np.append(cuts_of(formula, row, name), examples[0])
    if reads_calendar(formula, name):
        days = anchors[:, None] // DAY + np.arange(-_CALENDAR_REACH, _CALENDAR_REACH)
        anchors = np.append(anchors, days * DAY)
    candidates = np.unique((anchors[:, None] // step + np.arange(-1, 2)) * step)
    candidates = candidates[(candidates >= EARLIEST) & (candidates <= LATEST)]
    return candidates, [None] * len(candidates)
