"""A what-if's plots: the prediction as one input moves, with a sentence on what would change it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.date_moves import like_dates, with_each_level
from bann_desktop.explain.figures.figure import Figure
from bann_desktop.explain.figures.profiler import Profiler, Trial
from bann_desktop.explain.players import player_name
from bann_desktop.explain.probes import Cell, calculated_from, changed_row, named_levels, tried_rows
from bann_desktop.explain.reading import Reading, cell_text, cell_texts, value_text
from bann_desktop.explain.what_if import Curve, Step, curve_at, curve_over, nearest_steps, rate_at, step_candidates
from bann_desktop.model.dates import DAY, EARLIEST, LATEST
from bann_desktop.model.decimals import shortest_between
from bann_desktop.model.editing.subjects import Subject
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.language.words import listed
from bann_desktop.model.names import fold
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Floats

_BEYOND = 0.12  # How far a plot runs past the values seen, as a share of their span.
_MOST_TURNS = 40  # A line that zigzags more often is a black block, so a shorter stretch is shown.
_MOST_NAMED = 4  # Categories in one phrase.


@dataclass(frozen=True, eq=False)
class Profile(Figure):
    """Numbers and dates have a line through the points. Categories stand apart, at 0, 1, 2..."""

    reading: Reading
    subject: Subject
    name: str
    kind: Kind
    cell: Cell  # The row's value of the column.
    place: float | None  # Where that is along the plot; None for a blank.
    prediction: float
    curve: Curve
    levels: tuple[str, ...] = ()
    cells: tuple[Cell, ...] = ()  # The value of the column at each point, where no others can be picked.
    seen: tuple[float, float] | None = None  # The span of numbers or dates in training.
    unit: float = 0  # Every value in training is a multiple of this, if it is not 0.

    def cell_at(self, place: float, leeway: float) -> Cell:
        """The roundest value within `leeway` of a place on the plot."""
        if self.cells or self.kind is Kind.CATEGORY:
            return self.cells[int(np.abs(self.curve.places - place).argmin())] if self.cells else None
        if self.kind is Kind.DATE:
            return min(max(float(round(place / self.unit) * self.unit), EARLIEST), LATEST // self.unit * self.unit)
        roundest = shortest_between(place - leeway, place + leeway)
        return float(round(roundest)) if self.unit else roundest


def profile(profiler: Profiler, trial: Trial, subject: Subject, style: NumberStyle) -> Profile:
    column = trial.row[subject.column]
    is_flag = style.wording(column.name).is_flag and column.cell(0) in (0, 1, None)
    if subject.part or column.kind is Kind.CATEGORY or is_flag:
        return _level_profile(profiler, trial, subject, style)
    return _curve_profile(profiler, trial, subject, style)


def shared_outputs(profiles: Sequence[Profile], trial: Trial) -> tuple[float, float]:
    """The lowest and highest prediction on any of these plots."""
    predictions = np.concatenate([[trial.prediction], *(one.curve.predictions for one in profiles)])
    return float(predictions.min()), float(predictions.max())


def _level_profile(profiler: Profiler, trial: Trial, subject: Subject, style: NumberStyle) -> Profile:
    formula, column = profiler.formula, trial.row[subject.column]
    tried, has_order = _levels_to_try(profiler, subject, column, style)
    scores = formula.score(tried_rows(formula, trial.row, tried))
    if not has_order:
        order = np.argsort(scores, kind="stable")
        tried, scores = tried.take(order), scores[order]
    places, texts = cell_texts(tried.part(subject.part), style)
    levels = tuple(texts[place] for place in places.tolist())
    own = None if column.blank[0] else fold(cell_text(column.part(subject.part), 0, style))
    place = next((float(place) for place, level in enumerate(levels) if fold(level) == own), None)
    moves = scores - formula.score(formula.completed(trial.row))[0]
    phrases = [*_strongest_levels(profiler.reading, levels, moves, style), *_if_blank(profiler, trial, subject, style)]
    curve = Curve(np.arange(len(levels), dtype=np.float64), formula.scale.prediction(scores))
    cells = tuple(map(tried.cell, range(len(tried))))
    return Profile(
        _sentence(profiler, subject, phrases),
        "",
        profiler.reading,
        subject,
        player_name(subject, profiler.inputs),
        Kind.CATEGORY,
        column.cell(0),
        place,
        trial.prediction,
        curve,
        levels,
        cells,
    )


def _levels_to_try(profiler: Profiler, subject: Subject, column: Column, style: NumberStyle) -> tuple[Column, bool]:
    """And whether they are in an order of their own."""
    name, seen = column.name, profiler.seen[column.name]
    if subject.part:
        date = (seen.high or 0.0) if column.blank[0] else float(column.values[0])
        return Column.of_dates(name, with_each_level(date, subject.part)), True
    if column.kind is Kind.NUMBER:
        return Column.of_numbers(name, [0, 1]), True
    own = [] if column.blank[0] else [str(column.cell(0))]
    levels = Column.of_texts(name, [*seen.levels, *own, *named_levels(profiler.formula, name)]).levels
    ranks = {fold(level): rank for rank, level in enumerate(style.wording(name).order)}
    return Column.of_texts(name, sorted(levels, key=lambda level: ranks.get(fold(level), len(ranks)))), bool(ranks)


def _strongest_levels(reading: Reading, levels: Sequence[str], moves: Floats, style: NumberStyle) -> Iterator[str]:
    """The categories that raise the prediction most, and those that lower it most."""
    numbers = reading.numbers(moves)
    for end in (numbers.max(initial=0), numbers.min(initial=0)):
        if end:
            names = [levels[place] for place in np.flatnonzero(numbers == end).tolist()]
            if len(names) > _MOST_NAMED:
                names[_MOST_NAMED - 1 :] = [f"any of {style.exact(len(names) - _MOST_NAMED + 1)} more"]
            yield f"{reading.text(float(end), style)} if {listed(names, 'or')}"


def _curve_profile(profiler: Profiler, trial: Trial, subject: Subject, style: NumberStyle) -> Profile:
    formula, row, name = profiler.formula, trial.row, subject.column
    seen, kind, unit = profiler.seen[name], row[name].kind, profiler.units[name]
    place = None if row[name].blank[0] else float(row[name].values[0])
    span = None if seen.low is None or seen.high is None else (seen.low, seen.high)
    low, high = _reach(span, place, kind)
    centre = (low + high) / 2 // DAY * DAY if place is None else place
    parts = [one.part for one in profiler.inputs if one.column == name and one.part]
    caption, cells = "", ()
    if parts:
        dates, kept = like_dates(centre, parts, low, high)
        curve, cells = curve_at(formula, row, name, dates), tuple(dates.tolist())
        caption = f"Dates with the row's own {listed(kept)}." if kept else ""
    else:
        curve = curve_over(formula, row, name, low, high)
        while curve.turns > _MOST_TURNS and kind is Kind.DATE and high - low > DAY:
            low, high = (centre + (end - centre) / 4 for end in (low, high))
            curve = curve_over(formula, row, name, low, high)
    phrases = list(_if_blank(profiler, trial, subject, style))
    if place is not None:
        if parts:
            candidates = boundaries = curve.places
        else:
            ends = (place, *(span or ()))
            candidates, boundaries = step_candidates(
                formula, row, name, max(min(ends), low), min(max(ends), high), unit
            )
        steps = nearest_steps(formula, row, name, candidates, boundaries)
        phrases[:0] = [
            *_slope_phrases(profiler, row, name, style),
            *(f"{profiler.reading.move(step.move, style)} if {_step_words(step, name, kind, style)}" for step in steps),
        ]
    if not phrases and not curve.is_flat:
        lowest, highest = (
            profiler.reading.prediction(float(end(curve.predictions)), style) for end in (np.min, np.max)
        )
        phrases = [f"From {lowest} to {highest} along this plot"]
    return Profile(
        _sentence(profiler, subject, phrases),
        caption,
        profiler.reading,
        subject,
        player_name(subject, profiler.inputs) if len(parts) else name,
        kind,
        place,
        place,
        trial.prediction,
        curve,
        (),
        cells,
        span,
        unit,
    )


def _slope_phrases(profiler: Profiler, row: Table, name: str, style: NumberStyle) -> Iterator[str]:
    """`+2.6% for each 100, from 720 to 2940`; or off the slopes, where the formula stopped following the input."""
    kind, rate = row[name].kind, rate_at(profiler.formula, row, name)
    if rate is None:
        return
    low, high = (value_text(name, kind, end, style) if math.isfinite(end) else "" for end in (rate.low, rate.high))
    if rate.slope is None:
        yield f"Not followed {f'from {low} to {high}' if low and high else f'above {low}' if low else f'below {high}'}"
        return
    unit = rate.slope.period or (style.for_column(name).exact(rate.slope.unit) if rate.slope.unit != 1 else "unit")
    stretch = (
        f"from {low} to {high}"
        if low and high
        else f"from {low} on"
        if low
        else f"up to {high}"
        if high
        else "without end"
    )
    yield f"{profiler.reading.roughly(rate.move, style)} for each {unit}, {stretch}"


def _step_words(step: Step, name: str, kind: Kind, style: NumberStyle) -> str:
    """`over 1850`, or `on or before 2024-03-01`."""
    if kind is Kind.DATE:
        return f"on or {'after' if step.rising else 'before'} {value_text(name, kind, step.value, style)}"
    reached, passed = ("at least", "over") if step.rising else ("at most", "under")
    return f"{reached if step.value == step.boundary else passed} {style.for_column(name).threshold(step.boundary)}"


def _if_blank(profiler: Profiler, trial: Trial, subject: Subject, style: NumberStyle) -> Iterator[str]:
    if profiler.seen[subject.column].has_blanks:
        formula = profiler.formula
        now, then = (
            formula.score(formula.completed(row))[0]
            for row in (trial.row, changed_row(trial.row, subject.column, None))
        )
        if number := profiler.reading.number(float(then - now)):
            yield f"{profiler.reading.text(number, style)} if blank"


def _sentence(profiler: Profiler, subject: Subject, phrases: list[str]) -> str:
    through = calculated_from(profiler.formula, subject.column) if subject.part is None else []
    sentence = "; ".join(phrases) or "No value seen in training changes this prediction."
    return f"Part of {listed(through)}. {sentence}" if through else sentence


def _reach(seen: tuple[float, float] | None, place: float | None, kind: Kind) -> tuple[float, float]:
    """The plot's ends. They move only for a value beyond them, so that they hold still under a drag."""
    low, high = seen or (place or 0.0, place or 0.0)
    room = _BEYOND * (high - low) or (DAY if kind is Kind.DATE else abs(low) / 2) or 1.0
    # An input that was never negative, or was always positive, is not offered otherwise.
    floor = low / 2 if low >= 0 and kind is Kind.NUMBER else -math.inf
    low, high = max(low - room, floor), high + room
    if place is not None and not low <= place <= high:
        room = _BEYOND * (max(high, place) - min(low, place))
        low, high = min(low, place - room), max(high, place + room)
    return (max(low, EARLIEST), min(high, LATEST)) if kind is Kind.DATE else (low, high)
