"""What if: one row with some inputs changed, and the prediction as each input moves, with what would change it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bann_desktop.explain import probes
from bann_desktop.explain.figures.figure import NO_RULES, Figure, rule_in_full
from bann_desktop.explain.games import player_name, players_of
from bann_desktop.explain.probes import Cell, Jump, Rate, Sweep
from bann_desktop.explain.reading import Reading
from bann_desktop.explain.row_warnings import blank_words
from bann_desktop.explain.shap import Importances
from bann_desktop.model.cell_texts import cell_text, cell_texts, quantity_text
from bann_desktop.model.dates import DAY, EARLIEST, LATEST, Part
from bann_desktop.model.decimals import shortest_between
from bann_desktop.model.editing.parts import Subject
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.scoring.model import SeenColumn
from bann_desktop.model.table import Column, Kind, Table, fold, place_in
from bann_desktop.model.words import listed, unit_words
from bann_desktop.support.arrays import Floats

_LONGEST = 170  # If the sentence would have more letters, the rules that change are only counted.
_INVITATION = "Drag a line or type a value. Each card says what would change the prediction."

_BEYOND = 0.12  # How far a plot runs past the values seen, as a share of their span.
_MOST_TURNS = 40  # A line that zigzags more often is a black block, so a shorter stretch is shown.

_MOST_NAMED = 4  # Categories in one phrase.
_RATE_DIGITS = 4


@dataclass(frozen=True, eq=False)
class ChangedRow:
    own: Table  # The row's inputs as they are.
    row: Table  # As changed.
    prediction: float
    text: str  # The prediction in words.
    sentence: str
    details: str  # The rules that changed, in full.
    warnings: tuple[str, ...]

    def has_changed(self, subject: Subject) -> bool:
        return subject.values(self.own).cell(0) != subject.values(self.row).cell(0)

    @property
    def is_changed(self) -> bool:
        return any(self.has_changed(Subject(name)) for name in self.row.names)


@dataclass(frozen=True, eq=False)
class Profiler:
    """What a what-if needs to know of the training rows, worked out once, so that a drag never passes over them.

    The inputs are those of the file. A calculated column follows from them, so it can never disagree with them.
    """

    reading: Reading
    inputs: tuple[Subject, ...]  # The weightiest first. Each part of a date that the rules read is one.
    seen: Mapping[str, SeenColumn]  # Of the source columns.
    units: Mapping[str, float]  # Every value seen is a multiple of this, if it is not 0.

    @classmethod
    def of(cls, reading: Reading, found: Importances, sources: Table) -> "Profiler":
        """`sources` has the background's rows of the formula's source columns."""
        by_player = dict(zip(found.players, found.features.tolist(), strict=True))
        weights = {player: weight for player, weight in by_player.items() if player.column in sources}
        for name in sources.names:
            for calculated in probes.calculated_from(reading.formula, name):
                weights[Subject(name)] = weights.get(Subject(name), 0) + by_player[Subject(calculated)]
        inputs = tuple(sorted(weights, key=lambda subject: -weights[subject]))
        seen = {column.name: SeenColumn.of(column) for column in sources}
        return cls(reading, inputs, seen, {column.name: _unit(column) for column in sources})

    @property
    def formula(self) -> Formula:
        return self.reading.formula

    def trial(self, row: Table, changes: Mapping[str, Cell], style: NumberStyle) -> ChangedRow:
        """A change to a column that the formula does not read is passed over."""
        own = changed = row.select(self.seen)
        for name in changes.keys() & self.seen.keys():
            changed = probes.changed_row(changed, name, changes[name])
        before, after = self.formula.completed(own), self.formula.completed(changed)
        was, now = (float(self.formula.predict(one)[0]) for one in (before, after))
        moves = {
            number: float(rule.adds(after)[0] - rule.adds(before)[0]) for number, rule in self.formula.numbered_rules
        }
        moved = {number: move for number, move in moves.items() if move}
        sentences = list(self._recalculated(before, after, style))
        if moved:
            pulls = [self.reading.held_score_of(one) - self.reading.score_of(one) for one in (before, after)]
            gain = self.reading.move(sum(moved.values()) + pulls[1] - pulls[0], style)
            rules = self._rules_words(moved, after, style)
            sentences = [f"{gain} from the row's own {self.reading.prediction(was, style)}.", *sentences, *rules]
            if len(" ".join(sentences)) > _LONGEST:
                sentences[1:] = [f"{style.count(len(moved), 'rule changes', 'rules change')}."]
        elif any(own[name].cell(0) != changed[name].cell(0) for name in self.seen):
            sentences.append("No rule changes, so the prediction is the row's own.")
        else:
            sentences = [_INVITATION if self.seen else NO_RULES]
        sentences += filter(None, [self.reading.held_sentence(after, style)])
        details = "\n".join(rule_in_full(number, self.formula.rules[number - 1], style) for number in moved)
        text, warnings = self.reading.prediction(now, style), tuple(self._warnings(changed, style))
        return ChangedRow(own, changed, now, text, " ".join(sentences), details, warnings)

    def _recalculated(self, before: Table, after: Table, style: NumberStyle) -> Iterator[str]:
        for name in self.formula.columns:
            if name not in self.seen and before[name].cell(0) != after[name].cell(0):
                was, now = (cell_text(one[name], 0, style) for one in (before, after))
                yield f"{style.name(name)} goes from {was} to {now}."

    def _rules_words(self, moved: Mapping[int, float], after: Table, style: NumberStyle) -> Iterator[str]:
        """`Rule 1 (+20) now holds. Rule 3 moves it by +4.`"""
        steps: dict[bool, list[str]] = {True: [], False: []}
        slopes = []
        for number, move in moved.items():
            rule = self.formula.rules[number - 1]
            if not rule.shape.is_step:
                slopes.append(f"Rule {number} moves it by {self.reading.move(move, style)}.")
            else:
                steps[bool(rule.holds(after)[0])].append(f"{number} ({rule.scale.amount_words(rule.amount, style)})")
        for holds, verb in ((True, "now hold"), (False, "no longer hold")):
            if rules := steps[holds]:
                yield f"Rules {listed(rules)} {verb}." if len(rules) > 1 else f"Rule {rules[0]} {verb}s."
        yield from slopes

    def _warnings(self, row: Table, style: NumberStyle) -> Iterator[str]:
        for name, seen in self.seen.items():
            cell = row[name].cell(0)
            if cell is None:
                if not seen.has_blanks:
                    yield f"{style.name(name)} was never blank in training. {blank_words(self.formula, name, style)}"
            elif isinstance(cell, str):
                if not row[name].is_one_of(seen.levels)[0]:
                    yield f'{style.name(name)} was never "{cell}" in training, so the formula learnt nothing of that.'
            elif seen.low is not None and seen.high is not None and seen.excludes(cell):
                low, high = (quantity_text(name, seen.kind, end, style) for end in (seen.low, seen.high))
                edge = seen.high if cell > seen.high else seen.low
                yield f"{style.name(name)} is outside its range in training ({low} to {high})."
                yield self._beyond(row, name, edge, style)

    def _beyond(self, row: Table, name: str, edge: float, style: NumberStyle) -> str:
        """What the formula does between the edge of the values seen and the row's value."""
        stop = probes.last_move(self.formula, row, name, edge)
        if stop is None or stop == edge:
            return "The formula does not follow it beyond that."
        if stop == row[name].cell(0):
            return "The formula goes on following it, with no rows to go by."
        return f"The formula stops following it at {quantity_text(name, row[name].kind, stop, style)}."


def _unit(column: Column) -> float:
    """A day or a second for dates; 1 for whole numbers; and otherwise 0."""
    if column.kind is Kind.CATEGORY:
        return 0
    known = column.values[~column.blank]
    if column.kind is Kind.DATE:
        return 1 if (known % DAY).any() else DAY
    return 0 if (known % 1).any() else 1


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
    curve: Sweep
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


def profile(profiler: Profiler, trial: ChangedRow, subject: Subject, style: NumberStyle) -> Profile:
    column = trial.row[subject.column]
    is_flag = style.wording(column.name).is_flag and column.cell(0) in (0, 1, None)
    if subject.part or column.kind is Kind.CATEGORY or is_flag:
        return _level_profile(profiler, trial, subject, style)
    return _curve_profile(profiler, trial, subject, style)


def shared_outputs(profiles: Sequence[Profile], trial: ChangedRow) -> tuple[float, float]:
    """The lowest and highest prediction on any of these plots."""
    predictions = np.concatenate([[trial.prediction], *(one.curve.predictions for one in profiles)])
    return float(predictions.min()), float(predictions.max())


def _level_profile(profiler: Profiler, trial: ChangedRow, subject: Subject, style: NumberStyle) -> Profile:
    formula, column = profiler.formula, trial.row[subject.column]
    tried, has_order = _levels_to_try(profiler, subject, column, style)
    if not has_order:
        tried = tried.take(np.argsort(formula.score(probes.tried_rows(formula, trial.row, tried)), kind="stable"))
    rows = probes.tried_rows(formula, trial.row, tried)
    places, texts = cell_texts(tried.part(subject.part), style)
    levels = tuple(texts[place] for place in places.tolist())
    own = None if column.blank[0] else fold(cell_text(column.part(subject.part), 0, style))
    # Another month or weekday is another date, but its trend belongs to the trend's card.
    rules = (rule for rule in formula.active_rules if subject.part is None or subject in players_of(rule.shape))
    its_own = replace(formula, rules=tuple(rules))
    moves = its_own.score(rows) - its_own.score(formula.completed(trial.row))[0]
    phrases = list(_level_phrases(profiler.reading, levels, moves, style))
    has_trend = subject.part is not None and Subject(subject.column) in profiler.inputs
    return Profile(
        sentence=_card_sentence(profiler, trial.row, subject, phrases, style),
        caption="The date moves too, with its trend." if has_trend else "",
        reading=profiler.reading,
        subject=subject,
        name=player_name(subject, profiler.inputs, profiler.reading.names),
        kind=Kind.CATEGORY,
        cell=column.cell(0),
        place=next((float(place) for place, level in enumerate(levels) if fold(level) == own), None),
        prediction=trial.prediction,
        curve=Sweep(np.arange(len(levels), dtype=np.float64), formula.predict(rows)),
        levels=levels,
        cells=tuple(map(tried.cell, range(len(tried)))),
    )


def _levels_to_try(profiler: Profiler, subject: Subject, column: Column, style: NumberStyle) -> tuple[Column, bool]:
    """The values that the card offers, and whether they are in an order of their own."""
    name, seen = column.name, profiler.seen[column.name]
    if subject.part:
        date = (seen.high or 0.0) if column.blank[0] else float(column.values[0])
        return Column.of_dates(name, probes.with_each_level(date, subject.part)), True
    if column.kind is Kind.NUMBER:
        return Column.of_numbers(name, [0, 1]), True
    own = [] if column.blank[0] else [str(column.cell(0))]
    levels = Column.of_texts(name, [*seen.levels, *own, *probes.named_levels(profiler.formula, name)]).levels
    order = style.wording(name).order
    return Column.of_texts(name, sorted(levels, key=place_in(order))), bool(order)


def _curve_profile(profiler: Profiler, trial: ChangedRow, subject: Subject, style: NumberStyle) -> Profile:
    formula, row, name = profiler.formula, trial.row, subject.column
    seen, kind = profiler.seen[name], row[name].kind
    place = None if row[name].blank[0] else float(row[name].values[0])
    span = None if seen.low is None or seen.high is None else (seen.low, seen.high)
    low, high = _reach(span, place, kind)
    centre = (low + high) / 2 // DAY * DAY if place is None else place
    parts, kept = [one.part for one in profiler.inputs if one.column == name and one.part], list[Part]()
    if parts:
        dates, kept = probes.like_dates(centre, parts, low, high)
        curve = probes.curve_at(formula, row, name, dates)
    else:
        curve = probes.curve_over(formula, row, name, low, high)
        while kind is Kind.DATE and curve.turns > _MOST_TURNS and high - low > DAY:
            low, high = (centre + (end - centre) / 4 for end in (low, high))
            curve = probes.curve_over(formula, row, name, low, high)
    phrases = [] if place is None else list(_phrases(profiler, row, name, curve, style))
    if not phrases and not curve.is_flat:
        ends = curve.predictions.min(), curve.predictions.max()
        lowest, highest = (profiler.reading.prediction(float(end), style) for end in ends)
        phrases = [f"Over this plot, the prediction runs from {lowest} to {highest}"]
    return Profile(
        sentence=_card_sentence(profiler, row, subject, phrases, style),
        caption=f"On the row's own {listed([*map(style.name, kept)])}." if kept else "",
        reading=profiler.reading,
        subject=subject,
        name=player_name(subject, profiler.inputs, profiler.reading.names),
        kind=kind,
        cell=place,
        place=place,
        prediction=trial.prediction,
        curve=curve,
        cells=tuple(curve.places.tolist()) if parts else (),
        seen=span,
        unit=profiler.units[name],
    )


def _phrases(profiler: Profiler, row: Table, name: str, curve: Sweep, style: NumberStyle) -> Iterator[str]:
    """The slope that the row is on, and the nearest steps among the values that training saw."""
    formula, column, seen = probes.without_parts(profiler.formula, name), row[name], profiler.seen[name]
    if rate := probes.rate_at(profiler.formula, row, name):
        yield _rate_phrase(profiler.reading, rate, column, style)
    known = [end for end in (float(column.values[0]), seen.low, seen.high) if end is not None]
    low, high = max(min(known), float(curve.places[0])), min(max(known), float(curve.places[-1]))
    candidates = probes.step_candidates(formula, row, name, low, high, profiler.units[name])
    for step in probes.nearest_steps(formula, row, name, *candidates):
        phrase = _step_phrase(profiler.reading, step, column, style)
        yield f"a step of {phrase}" if rate else phrase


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


def _card_sentence(profiler: Profiler, row: Table, subject: Subject, phrases: list[str], style: NumberStyle) -> str:
    formula, reading, name = profiler.formula, profiler.reading, subject.column
    if profiler.seen[name].has_blanks:
        now, then = (formula.score(formula.completed(one))[0] for one in (row, probes.changed_row(row, name, None)))
        if number := reading.number(float(then - now)):
            phrases = [*phrases, f"{reading.text(number, style)} if blank"]
    sentence = "; ".join(phrases) or "No value seen in training changes this prediction."
    through = probes.calculated_from(formula, name) if subject.part is None else []
    return f"Part of {listed([*map(style.name, through)])}. {sentence}" if through else sentence


def _level_phrases(reading: Reading, levels: Sequence[str], moves: Floats, style: NumberStyle) -> Iterator[str]:
    """The categories that raise the prediction most, and those that lower it most."""
    numbers = reading.numbers(moves)
    for end in (numbers.max(initial=0), numbers.min(initial=0)):
        if end:
            names = [levels[place] for place in np.flatnonzero(numbers == end).tolist()]
            if len(names) > _MOST_NAMED:
                names[_MOST_NAMED - 1 :] = [style.count(len(names) - _MOST_NAMED + 1, "other")]
            yield f"{reading.text(float(end), style)} if {listed(names, 'or')}"


def _rate_phrase(reading: Reading, rate: Rate, column: Column, style: NumberStyle) -> str:
    """`+2.6% for each 100, from 720 to 2940`; or off the slopes, where the formula stops following the input."""
    low, high = (
        quantity_text(column.name, column.kind, end, style) if math.isfinite(end) else ""
        for end in (rate.low, rate.high)
    )
    if rate.slope is None:
        if low and high:
            return f"No slope from {low} to {high}"
        return f"The slope stops at {low}" if low else f"The slope starts at {high}"
    if low:
        stretch = f"from {low} to {high}" if high else f"from {low} on"
    else:
        stretch = f"up to {high}" if high else "without end"
    scale = reading.formula.scale
    amount = scale.amount_words(scale.amount(rate.move), style, _RATE_DIGITS)
    return f"{amount} for each {unit_words(rate.slope, style)}, {stretch}"


def _step_phrase(reading: Reading, step: Jump, column: Column, style: NumberStyle) -> str:
    """`+50 if over 1850`, or `−8 if on or before 2024-03-01`."""
    if column.kind is Kind.DATE:
        side = "on or after" if step.rising else "on or before"
        value = quantity_text(column.name, Kind.DATE, step.value, style)
    else:
        reached, passed = ("at least", "over") if step.rising else ("at most", "under")
        side = reached if step.value == step.boundary else passed
        value = style.for_column(column.name).threshold(step.boundary)
    return f"{reading.move(step.move, style)} if {side} {value}"
