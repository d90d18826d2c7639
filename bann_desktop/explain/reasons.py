"""Each scored row's main reasons, which are the largest moves of its waterfall."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from bann_desktop.explain.games import SortedRows, player_name, players_of
from bann_desktop.explain.reading import Reading
from bann_desktop.explain.shap import game_from
from bann_desktop.model.cell_texts import cell_texts
from bann_desktop.model.editing.parts import Subject
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import PLAIN, NumberStyle
from bann_desktop.model.scoring.model import Background, ScoringModel, SeenColumn
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.support.progress import SILENT, Progress

_REASONS = 3
_BLOCK = 65_536  # The moves of this many rows fit in the processor's cache.
_NONE = -1
_TRIFLING = 0.05  # A move under this share of the row's strongest is not worth naming.

# What a reason is about: one player, or all of a rule's together where the model file is too old to divide it.
_Topic = tuple[Subject, ...]
_Texts = tuple[Ints, list[str]]  # Each entry's place in a list of the different texts, and that list.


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
    A category, or its blank, that is not among those `seen` in training is no reason, since nothing was learnt of it.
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
    """What moves each row's own one of `answers` most."""
    codes, texts = np.full((_REASONS, table.rows), -1, dtype=np.int32), list[str]()
    for code, view in enumerate(model.formula.by_answer):
        rows = np.flatnonzero(answers == code)
        found = top_reasons(view, background, table.take(rows), style, seen=model.columns, progress=progress)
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
        self._rules, self._seen = formula.active_rules, {name: one for name, one in seen.items() if one.levels}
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
        for name in self._seen.keys() & set(table.names):
            seen = self._seen[name]
            is_new = ~table[name].is_one_of(seen.levels) & ~(table[name].blank & seen.has_blanks)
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
