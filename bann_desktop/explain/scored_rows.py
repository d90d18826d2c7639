"""What is said of scored rows: each one's main reasons, which are the largest moves of its waterfall, and warnings.

Those tell where new rows are unlike the training rows: in single cells, in predictions that cannot be, and by drift.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce

import numpy as np

from bann_desktop.explain.games import SortedRows, player_name, players_of
from bann_desktop.explain.reading import Reading
from bann_desktop.explain.shap import game_from
from bann_desktop.model.editing.parts import Subject
from bann_desktop.model.formula import Formula, Rule
from bann_desktop.model.number_style import PLAIN, NumberStyle, cell_texts
from bann_desktop.model.scoring.model import Background, ScoringModel, SeenColumn, share_taken
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.words import listed, shape_words, value_words
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.support.progress import SILENT, Progress

_REASONS = 3
_BLOCK = 65_536  # The moves of this many rows fit in the processor's cache.
_NONE = -1
_TRIFLING = 0.05  # A move under this share of the row's strongest is not worth naming.

# What a reason is about: one player, or all of a rule's together where the model file is too old to divide it.
_Topic = tuple[Subject, ...]
_Texts = tuple[Ints, list[str]]  # Each entry's place in a list of the different texts, and that list.

_EXAMPLES = 3
_EXAMPLE_LENGTH = 40

_FEWEST_ROWS = 5
_FALSE_ALARM_ODDS = 10_000  # Against a warning about one rule when nothing has changed.
_LARGE_SHIFT = 0.3  # In Cohen's h: from 50% to 65%, or from 5% to 14%.


def top_reasons(
    formula: Formula,
    background: Background,
    table: Table,
    style: NumberStyle = PLAIN,
    *,
    selected: Bools | None = None,
    seen: Mapping[str, SeenColumn] = {},
    progress: Progress = SILENT,
) -> tuple[Column, ...]:
    """The strongest first, such as `Income is blank: +18 points`. `table` has all of `formula.columns`.

    With `selected`, they are reasons for that decision: what raises a selected row, and what lowers any other.
    A category that is not among those `seen` in training is no reason, since nothing was learnt of it.
    """
    reading, moves = Reading.with_places(formula, background.places), _Moves(formula, background, seen)
    table, shape = table.select(formula.columns), (_REASONS, table.rows)
    topics, sizes, leaders = np.full(shape, _NONE, np.int16), np.zeros(shape), np.full(shape, _NONE, np.int16)
    for first in range(0, table.rows if moves.topics else 0, _BLOCK):
        progress.check()
        block = np.arange(first, min(first + _BLOCK, table.rows))
        chosen = moves.strongest(table.take(block), None if selected is None else selected[block])
        topics[:, block], sizes[:, block], leaders[:, block] = chosen
    numbers = reading.numbers(sizes)
    topics[numbers == 0] = _NONE

    codes, texts = np.full(shape, -1, dtype=np.int32), list[str]()
    names = [rule.name for rule in formula.active_rules]
    for position, topic in enumerate(moves.topics):
        progress.check()
        ranks, rows = np.nonzero(topics == position)
        facts = reduce(partial(_paired, "{} and {}"), (_facts(player, table, rows, style) for player in topic))
        distinct, places = np.unique(numbers[ranks, rows], return_inverse=True)
        amounts = places, reading.texts(distinct, style)
        among_found, found = _paired("{}: {}", _named(facts, leaders[ranks, rows], names), amounts)
        codes[ranks, rows] = len(texts) + among_found
        texts += found
    levels = tuple(texts)
    return tuple(Column(f"reason_{rank}", Kind.CATEGORY, ranked, levels) for rank, ranked in enumerate(codes, 1))


def reasons_by_answer(
    model: ScoringModel, background: Background, table: Table, answers: Ints, style: NumberStyle, progress: Progress
) -> tuple[Column, ...]:
    """What raises each row's own answer most."""
    codes, texts = np.full((_REASONS, table.rows), -1, dtype=np.int32), list[str]()
    for code, view in enumerate(model.formula.by_answer):
        rows = np.flatnonzero(answers == code)
        found = top_reasons(
            view,
            background,
            table.take(rows),
            style,
            selected=np.ones(len(rows), bool),
            seen=model.columns,
            progress=progress,
        )
        codes[:, rows] = [np.where(one.blank, -1, one.codes + len(texts)) for one in found]
        texts += found[0].levels
    levels, places = np.unique(texts, return_inverse=True)
    codes = np.append(places, -1).astype(np.int32)[codes]
    return tuple(
        replace(one, data=ranked, levels=tuple(levels.tolist())) for one, ranked in zip(found, codes, strict=True)
    )


class _Moves:
    """How far each topic moves a row."""

    def __init__(self, formula: Formula, background: Background, seen: Mapping[str, SeenColumn]) -> None:
        self._rules, self._levels = formula.active_rules, {name: one.levels for name, one in seen.items() if one.levels}
        self._means = [kept.means[0] for kept in background.rules]
        self._games = list(map(game_from, self._rules, background.rules))
        about = [
            [(player,) for player in game.players] if game else [tuple(sorted(players_of(rule.shape), key=str))]
            for rule, game in zip(self._rules, self._games, strict=True)
        ]
        self.topics: list[_Topic] = list(dict.fromkeys(topic for topics in about for topic in topics))
        self._places = [list(map(self.topics.index, topics)) for topics in about]
        self._overlaps = np.array([[not set(one).isdisjoint(other) for other in self.topics] for one in self.topics])
        self._named = {  # The topics that a rule with a name is about.
            place for rule, places in zip(self._rules, self._places, strict=True) if rule.name for place in places
        }

    def strongest(self, table: Table, selected: Bools | None) -> tuple[Ints, Floats, Ints]:
        """`[_REASONS, rows]`: the topics, their moves, and the active rules whose names they take.

        A topic is `_NONE` where a row has no more reasons, and a rule where none leads.
        """
        moves, leaders = self._moves(table)
        strengths = np.abs(moves) if selected is None else np.where(selected, moves, -moves)
        for name in self._levels.keys() & set(table.names):
            is_new = ~table[name].is_one_of(self._levels[name]) & ~table[name].blank
            strengths[np.ix_(np.array([Subject(name) in topic for topic in self.topics]), is_new)] = 0
        strengths[strengths < _TRIFLING * strengths.max(axis=0)] = 0
        sizes = np.ascontiguousarray(strengths.T)  # With a row's topics side by side, `argmax` is far quicker.
        rows, topics = np.arange(table.rows), np.empty((_REASONS, table.rows), np.intp)
        for rank in range(_REASONS):
            largest = sizes.argmax(axis=1)
            topics[rank] = np.where(sizes[rows, largest] > 0, largest, _NONE)
            np.putmask(sizes, self._overlaps[largest], 0)  # No player is named twice.
        return topics, moves[topics, rows], leaders[topics, rows]

    def _moves(self, table: Table) -> tuple[Floats, Ints]:
        """`[topics, rows]`: the moves, and of the rules that hold, the one that does most toward each."""
        moves, rows, named = np.zeros((len(self.topics), table.rows)), SortedRows(table), []
        for position, (rule, game) in enumerate(zip(self._rules, self._games, strict=True)):
            if game:
                connections = list(game.values(rows, rule.effect))
            else:
                connections = [rule.adds_at(rule.activity(table) - self._means[position])]
            for place, connection in zip(self._places[position], connections, strict=True):
                moves[place] += connection
                if place in self._named:
                    named.append((position, place, connection * rule.holds(table)))
        leaders, most = np.full(moves.shape, _NONE, np.int16), {place: np.zeros(table.rows) for place in self._named}
        for position, place, connection in named:
            toward = connection * np.sign(moves[place])
            leaders[place, toward > most[place]] = position
            np.maximum(most[place], toward, out=most[place])
        return moves, leaders


def _facts(player: Subject, table: Table, rows: Ints, style: NumberStyle) -> _Texts:
    places, cells = cell_texts(table[player.column].take(rows).part(player.part), style)
    opening = f"{player_name(player, (), style)} is "
    return places, [opening + cell for cell in cells]


def _named(facts: _Texts, rules: Ints, names: list[str]) -> _Texts:
    """`Young driver (Age is 19)`, where the leading rule has a name."""
    has_name = np.array([*map(bool, names), False])[rules]  # `_NONE` picks the last.
    if not has_name.any():
        return facts
    places, texts = facts[0].copy(), facts[1]
    among_named, named = _paired("{} ({})", (rules[has_name], names), (places[has_name], texts))
    places[has_name] = len(texts) + among_named
    return places, texts + named


def _paired(pattern: str, first: _Texts, second: _Texts) -> _Texts:
    """Each pair that occurs is written once."""
    (first_places, first_texts), (second_places, second_texts) = first, second
    width = max(len(second_texts), 1)
    pairs, places = np.unique(first_places.astype(np.int64) * width + second_places, return_inverse=True)
    lefts, rights = np.divmod(pairs, width)
    return places, [
        pattern.format(first_texts[left], second_texts[right])
        for left, right in zip(lefts.tolist(), rights.tolist(), strict=True)
    ]


@dataclass(frozen=True, eq=False)
class RowWarnings:
    column: Column  # Each row's warnings in words; blank for none.
    messages: tuple[str, ...]  # A sentence per column and problem.
    flagged: Mapping[str, Bools] = field(repr=False)  # The rows of each of those, by its words in `column`.


@dataclass(frozen=True, eq=False)
class _Flag:
    problem: str  # As the warnings column has it.
    column: str
    rows: Bools = field(repr=False)
    what: str  # Completes '"Area" ... in 3 rows'.
    sequel: str  # And what follows that.

    @property
    def words(self) -> str:
        return f"{self.problem}: {self.column}"

    def message(self, style: NumberStyle) -> str:
        return f'"{self.column}" {self.what} in {style.count(int(np.count_nonzero(self.rows)), "row")}{self.sequel}'


def row_warnings(
    model: ScoringModel,
    table: Table,
    unreadable: Mapping[str, Ints],
    predictions: Floats,
    exposures: Floats | None = None,
    style: NumberStyle = PLAIN,
) -> RowWarnings:
    """`table` has the formula's columns; `unreadable`, their rows that were read as blanks although they are not."""
    flags = [flag for column in table for flag in _cell_flags(model, column, unreadable.get(column.name), style)]
    if model.formula.exposure is not None and exposures is not None:
        sequel = ". Such rows get a rate, but no total."
        flags.append(_Flag("no exposure", model.formula.exposure, np.isnan(exposures), "is blank or negative", sequel))
    least, most = model.possible
    is_impossible = (predictions < least) | (predictions > most)
    flags.append(_Flag("impossible prediction", model.formula.target, is_impossible, *model.kind.impossible))
    flags = [flag for flag in flags if flag.rows.any()]
    messages, flagged = tuple(flag.message(style) for flag in flags), {flag.words: flag.rows for flag in flags}
    return RowWarnings(_in_words(flags, table.rows), messages, flagged)


def _cell_flags(model: ScoringModel, column: Column, unreadable: Ints | None, style: NumberStyle) -> Iterator[_Flag]:
    name, lost = column.name, np.zeros(len(column), dtype=bool)
    if unreadable is not None:
        lost[unreadable] = True
        yield _Flag("unreadable cell", name, lost, f"is not a {column.kind}", ". Such cells count as blanks.")
    if model.is_bare or name not in model.columns:
        return
    seen = model.columns[name]
    if not seen.has_blanks:
        meaning = 'A blank fails every test except "is blank", and a slope adds nothing for it.'
        if (stand_in := model.formula.active_stand_ins.get(name)) is not None:
            meaning = f"A blank counts as {value_words(name, stand_in, False, style)}."
        elif name not in model.formula.columns:
            meaning = "Whatever is calculated from it is blank too."
        sequel = f", and never was in training. {meaning}"
        yield _Flag("unexpected blank", name, column.blank & ~lost, "is blank", sequel)
    if _is_read_by_value(model.formula, name):
        if column.kind is Kind.CATEGORY:
            yield _new_category_flag(column, seen, style)
        elif (until := _forecast_until(model, name)) is not None:
            what = f"is after {style.lone_value(until, column.kind)}"
            yield _Flag("out of range", name, column.values > until, what, ", which is too far ahead to forecast.")
        elif seen.low is not None and seen.high is not None:
            yield _range_flag(model.formula, column, seen.low, seen.high, style)


def _forecast_until(model: ScoringModel, name: str) -> float | None:
    """Later values of a forecast's own dates are what it is for."""
    widths = model.error_range and model.error_range.widths
    is_its_dates = widths and any(rule.slope and rule.slope.column == name for rule in widths.rules)
    return model.error_range.until if model.error_range and is_its_dates else None


def _is_read_by_value(formula: Formula, name: str) -> bool:
    """A column that is only asked whether it is blank, or for its month or weekday, can hold no surprising value."""
    parts = [part for rule in formula.active_rules for part in rule.shape.parts if part.column == name]
    return any(part.needs in (Kind.NUMBER, Kind.CATEGORY) or part.cuts for part in parts)


def _new_category_flag(column: Column, seen: SeenColumn, style: NumberStyle) -> _Flag:
    """The commonest of the categories that training never saw are given as examples."""
    is_new = ~column.is_one_of(seen.levels) & ~column.blank
    counts = column.take(is_new).level_counts()
    codes = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    examples = [f'"{column.levels[code][:_EXAMPLE_LENGTH]}"' for code in codes[:_EXAMPLES].tolist()]
    if len(codes) > _EXAMPLES:
        examples.append(style.count(len(codes) - _EXAMPLES, "other"))
    sequel = f": {listed(examples)}. The formula has learnt nothing about {'them' if len(codes) > 1 else 'it'}."
    return _Flag("new category", column.name, is_new, "has a new category", sequel)


def _range_flag(formula: Formula, column: Column, low: float, high: float, style: NumberStyle) -> _Flag:
    numbers = style.for_column(column.name)
    span = f"{numbers.lone_value(low, column.kind)} to {numbers.lone_value(high, column.kind)}"
    below, above = column.values < low, column.values > high
    sides = [upward for upward, rows in ((False, below), (True, above)) if rows.any()]
    sequel = _beyond(formula, column, sides, style)
    what = f"is outside its range in training ({span})"
    return _Flag("out of range", column.name, below | above, what, f". {sequel}")


def _beyond(formula: Formula, column: Column, sides: Sequence[bool], style: NumberStyle) -> str:
    """What the formula does with values past the range. `sides` has True for its top and False for its bottom."""
    shapes = [rule.shape for rule in formula.active_rules]
    slopes = [shape.slope for shape in shapes if shape.slope and shape.slope.column == column.name]
    if not slopes:
        return "The formula does not follow a trend beyond that range."
    cuts = [cut for shape in shapes for part in shape.parts if part.column == column.name for cut in part.cuts]
    side_words = ("before", "after") if column.kind is Kind.DATE else ("below", "above")
    stops, sentences = [], []
    for upward in sides:
        if not any(slope.origin is None or (slope.rises == upward and not slope.is_closed) for slope in slopes):
            last = value_words(column.name, max(cuts) if upward else min(cuts), column.kind is Kind.DATE, style)
            stops.append(f"{side_words[upward]} {last}")
    if stops:
        sentences.append(f"The formula stops following it {listed(stops)}.")
    if len(stops) < len(sides):
        where = "at the other end" if stops else "out there"
        sentences.append(f"Its slope carries on {where}, past all that it was fitted on.")
    return " ".join(sentences)


def _in_words(flags: Sequence[_Flag], rows: int) -> Column:
    """Each combination of warnings is put in words once, however many rows have it."""
    codes = np.full(rows, -1, dtype=np.int32)
    texts: list[str] = []
    for flag in flags:
        earlier, positions = np.unique(codes[flag.rows], return_inverse=True)
        codes[flag.rows] = len(texts) + positions
        texts += [flag.words if code < 0 else f"{texts[code]}; {flag.words}" for code in earlier.tolist()]
    return Column("warnings", Kind.CATEGORY, codes, tuple(texts))


@dataclass(frozen=True)
class RuleDrift:
    number: int  # From 1, in `formula.rules`.
    rule: Rule
    then: float  # Its `share_taken` in training, and in the rows being scored.
    now: float
    warning: str


def rule_drift(model: ScoringModel, table: Table, style: NumberStyle = PLAIN) -> tuple[RuleDrift, ...]:
    """Empty for a model that kept nothing of its training rows to compare with."""
    if model.shares is None:
        return ()
    drifts = []
    for (number, rule), then in zip(model.formula.numbered_rules, model.shares, strict=True):
        now = share_taken(rule, table, model.columns)
        is_timely = follows_calendar(rule) or any(_forecast_until(model, name) for name in rule.columns)
        alarming = not is_timely and _is_large(then, now) and _is_real(then, model.rows, now, table.rows)
        drifts.append(RuleDrift(number, rule, then, now, _warning(number, rule, then, now, style) if alarming else ""))
    return tuple(drifts)


def follows_calendar(rule: Rule) -> bool:
    """Next month's file is all of one month, and all later than training: that is no surprise."""
    return any(part.needs is Kind.DATE for part in rule.shape.parts)


def _is_large(then: float, now: float) -> bool:
    return now in (0, 1) or 2 * abs(math.asin(math.sqrt(now)) - math.asin(math.sqrt(then))) >= _LARGE_SHIFT


def _is_real(then: float, rows_then: int, now: float, rows_now: int) -> bool:
    """A likelihood-ratio test of one share against two, which stays sound for few rows and for shares of 0 or 1.

    Rows along a slope vary less than rows on either side of a step, so there it errs toward silence.
    """
    if rows_now < _FEWEST_ROWS:
        return False
    pooled = (then * rows_then + now * rows_now) / (rows_then + rows_now)
    evidence = rows_then * _divergence(then, pooled) + rows_now * _divergence(now, pooled)
    return evidence > math.log(_FALSE_ALARM_ODDS)


def _divergence(share: float, expected: float) -> float:
    pairs = ((share, expected), (1 - share, 1 - expected))
    return sum(seen * math.log(seen / due) for seen, due in pairs if seen and due)


def _warning(number: int, rule: Rule, then: float, now: float, style: NumberStyle) -> str:
    if rule.slope is None or rule.lookup:
        share_now = {0.0: "none", 1.0: "all"}.get(now, style.percent(now))
        change = f"held for {style.percent(then)} of rows in training, and now holds for {share_now}"
    else:
        change = (
            f"took the average row {style.percent(then)} of its way in training, and now takes it {style.percent(now)}"
        )
    names = listed([f'"{name}"' for name in rule.columns])
    numeric = any(part.needs is Kind.NUMBER for part in rule.shape.parts)
    return (
        f"Rule {number} ({shape_words(rule.shape, style)}) {change}. "
        f"Check that {names} {'is' if len(rule.columns) == 1 else 'are'} "
        f"{'in the same units' if numeric else 'filled in the same way'} as before."
    )
