"""What matters most, in rank order and as a beeswarm of every row's SHAP values, and how the formula is built.

That is as a network with each part's 1-BANN SHAP share, and by the marks of interpretability.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.figures import figure
from bann_desktop.explain.figures.figure import Figure, ranked_lines
from bann_desktop.explain.games import player_name, players_of
from bann_desktop.explain.reading import Reading
from bann_desktop.explain.shap import MOST_PAIRS, Importances, ShapTable
from bann_desktop.model.conditions import RuleKind
from bann_desktop.model.editing.parts import Subject
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.rules import Rule
from bann_desktop.model.table import Column, Kind
from bann_desktop.model.words import amount_words, listed, rule_words
from bann_desktop.support.arrays import Bools, Floats, Ints

_ALIKE = "The rules treat every row alike, so nothing moves the prediction."

_MOST_DOTS = 500  # On each line.
_STACKS = 100  # Across the span of all the dots.
_REACH = 0.38  # How far the tallest stack reaches on either side of its line. Lines are 1 apart.
_LABELLED_REACH = 0.2  # The same, under the names of categories.
_MOST_NAMED = 2  # Categories in one label.
_WIDEST_GAP = 0.08  # From one dot to the next in a short stack.

_MOST_NODES = 20  # In a layer, the pooled rest included.

_COLUMNS = {1: "one column", 2: "two columns", 3: "three columns"}
_KINDS = {
    RuleKind.SLOPE: ("slope", "slopes"),
    RuleKind.THRESHOLD: ("plain threshold", "plain thresholds"),
    RuleKind.CATEGORIES: ("list of categories", "lists of categories"),
    RuleKind.BLANK: ("test for blanks", "tests for blanks"),
    RuleKind.AND: ('rule with "and"', 'rules with "and"'),
    RuleKind.SUM: ("weighted sum", "weighted sums"),
}


@dataclass(frozen=True)
class Rank:
    name: str
    size: float  # As it is read.
    text: str  # The same, in words.
    details: str
    key: Subject | int | None  # A player, an index into the formula's rules, or None for the pooled rest.


@dataclass(frozen=True, eq=False)
class Ranking(Figure):
    reading: Reading
    measure: str  # What the sizes are.
    ranks: tuple[Rank, ...]  # The largest first.
    is_of_rules: bool


def column_ranking(shap: ShapTable, style: NumberStyle, subject: str = "") -> Ranking:
    reading, subject, ranks = shap.reading, subject or shap.reading.subject, []
    for name, player, places in ranked_lines(shap.players, shap.name, shap.sizes, "other column", style):
        size = float(shap.sizes[places].sum())
        text = reading.size(size, style)
        details = f"Moves {subject} by {text} on average." if player else f"Their moves come to {text}."
        ranks.append(Rank(name, float(reading.unrounded(np.array(size))), text, f"{name}\n{details}", player))
    sentence = _ALIKE if ranks else figure.NO_RULES
    if shap.sizes.any():
        usual = reading.either_way(float(shap.sizes.max()), style)
        sentence = f"{ranks[0].name} matters most: on an average row it moves {subject} {usual}, up or down."
    rows = style.count(len(shap.rows), "row")
    centre = reading.scale.words.centre
    caption = (
        f"How far each column moves a row from the {centre}, on average over {rows} (its mean absolute SHAP value)."
    )
    caption = f"{caption} {reading.size_note}".strip()
    measure = f"Average move of {subject}{reading.unit}"
    return Ranking(sentence, caption, reading, measure, tuple(ranks), is_of_rules=False)


def rule_ranking(reading: Reading, found: Importances, style: NumberStyle) -> Ranking:
    shares, rules, ranks = found.rule_shares, reading.formula.numbered_rules, []
    lines = ranked_lines(rules, lambda numbered: figure.rule_label(*numbered, style), shares, "other rule", style)
    for name, numbered, places in lines:
        full_name, index = (figure.rule_in_full(*numbered, style), numbered[0] - 1) if numbered else (name, None)
        share = float(shares[places].sum())
        text = style.percent(share)
        ranks.append(Rank(name, 100 * share, text, f"{full_name}\n{text} of the formula's effect.", index))
    sentence = _ALIKE if ranks else figure.NO_RULES
    if shares.any():
        number, _ = rules[shares.argmax()]
        sentence = f"Rule {number} matters most: it has {ranks[0].text} of the formula's effect."
    caption = "1-BANN SHAP: how far a rule sets two rows apart, as a share of all. The list of rules gives the same."
    return Ranking(sentence, caption, reading, "Share of the formula's effect, in %", tuple(ranks), is_of_rules=True)


@dataclass(frozen=True)
class LevelLabel:
    """Names the categories whose dots lie at about this effect."""

    effect: float
    text: str
    side: int  # -1 for the lowest and 1 for the highest, whose names can run outwards.


@dataclass(frozen=True, eq=False)
class SwarmLine:
    name: str
    column: Column | None  # Of the rows drawn; None for the pooled rest.
    effects: Floats
    offsets: Floats
    tints: Floats  # From 0 for a low value to 1 for a high one; NaN for blanks, and for categories with no order.
    labels: tuple[LevelLabel, ...]  # Those most worth showing first.


@dataclass(frozen=True, eq=False)
class Swarm(Figure):
    reading: Reading
    rows: Ints  # Of the dots, in the table.
    lines: tuple[SwarmLine, ...]


def swarm(shap: ShapTable, style: NumberStyle) -> Swarm:
    if not shap.players:
        return Swarm(figure.NO_RULES, "", shap.reading, shap.rows[:0], ())
    ranked = ranked_lines(shap.players, shap.name, shap.sizes, "other column", style)
    drawn = figure.dot_sample(len(shap.rows), _MOST_DOTS, *(shap.effects(line.key) for line in ranked if line.key))
    values = shap.values[drawn]
    span = float(np.ptp(values)) or 1.0

    def swarm_line(name: str, player: Subject | None, places: list[int]) -> SwarmLine:
        effects = values[:, places].sum(axis=1)
        offsets = _offsets(effects / span)
        if player is None:
            return SwarmLine(name, None, effects, offsets, np.full(len(drawn), np.nan), ())
        column = shap.column(player)
        shown = column.take(drawn)
        if column.kind is not Kind.CATEGORY:
            tints = figure.color_shares(shown.values, *figure.color_span(column.values))
            return SwarmLine(name, shown, effects, offsets, tints, ())
        # The dots make room for the names above them.
        lowered = offsets * _LABELLED_REACH / _REACH + (_REACH - _LABELLED_REACH)
        return SwarmLine(name, shown, effects, lowered, _level_tints(shown, style), _labels(shown, effects, span))

    lines = tuple(swarm_line(*line) for line in ranked)
    caption = "SHAP values. "
    if not all(np.isnan(one.tints).all() for one in lines):
        caption += "Larger, redder dots are higher values; blanks are grey, and categories are named. "
    caption += figure.dots_note(len(drawn), len(shap.rows), "row", style)
    return Swarm(_swarm_sentence(shap, style), caption, shap.reading, shap.rows[drawn], lines)


def _level_tints(column: Column, style: NumberStyle) -> Floats:
    order = style.wording(column.name).order
    tints = np.full(len(column), np.nan)
    for rank, level in enumerate(order):
        tints[column.is_one_of([level])] = rank / max(len(order) - 1, 1)
    return tints


def _labels(column: Column, effects: Floats, span: float) -> tuple[LevelLabel, ...]:
    """Categories in one place share a label. Those at the two ends come first, and then those with most rows."""
    codes, positions, counts = np.unique(column.codes, return_inverse=True, return_counts=True)
    means = np.bincount(positions, effects) / counts
    stacks: dict[int, list[int]] = defaultdict(list)
    for level in np.argsort(-counts, kind="stable").tolist():
        stacks[round(means[level] / span * _STACKS)].append(level)
    lowest, highest = min(stacks), max(stacks)
    labels = []
    for stack in sorted(stacks, key=lambda stack: (stack not in (lowest, highest), -counts[stacks[stack]].sum())):
        names = [column.levels[codes[level]] if codes[level] >= 0 else "blank" for level in stacks[stack]]
        text = ", ".join(names) if len(names) <= _MOST_NAMED else f"{names[0]} etc."
        side = int(stack == highest) - int(stack == lowest)
        labels.append(LevelLabel(float(means[stacks[stack][0]]), text, side))
    return tuple(labels)


def _offsets(positions: Floats) -> Floats:
    """Dots at one place stack outwards. Many rows share a value, so a stack's height follows the root of its count."""
    _, stacks, counts = np.unique(np.round(positions * _STACKS), return_inverse=True, return_counts=True)
    # Each dot takes a random place in its stack, so that the table's order makes no stripes of colour.
    shuffled = np.random.default_rng(0).permutation(len(stacks))
    order = shuffled[np.argsort(stacks[shuffled], kind="stable")]
    places = np.empty(len(stacks))
    places[order] = np.arange(len(stacks)) - np.repeat(np.cumsum(counts) - counts, counts)
    gaps = np.minimum(2 * _REACH * np.sqrt(counts / counts.max()) / counts, _WIDEST_GAP)
    return np.asarray((places - (counts[stacks] - 1) / 2) * gaps[stacks])


def _swarm_sentence(shap: ShapTable, style: NumberStyle) -> str:
    player = shap.players[shap.sizes.argmax()]
    effects, reading = shap.effects(player), shap.reading
    if effects.min() == effects.max():
        return f"No column moves {reading.subject} from one row to another."
    low, high = (reading.roughly(float(end), style) for end in (effects.min(), effects.max()))
    return f"Depending on the row, {shap.name(player)} moves {reading.subject} by anything from {low} to {high}."


@dataclass(frozen=True)
class Node:
    name: str
    full_name: str
    key: Subject | int | None  # A player, an index into the formula's rules, or None for the pooled rest.
    effect: float = 0.0  # Only a rule has one, whose sign colours its line.


@dataclass(frozen=True, eq=False)
class Network(Figure):
    """A node's share is the sum of its connections', so each layer's shares add up to 1."""

    reading: Reading
    columns: tuple[Node, ...]  # The largest share first, as are the rules.
    rules: tuple[Node, ...]
    shares: Floats  # [columns, rules]
    connected: Bools  # The same shape. A connection may have no share.


def network(reading: Reading, found: Importances, style: NumberStyle) -> Network:
    formula, names = reading.formula, [player_name(player, found.players, style) for player in found.players]
    every_column = [Node(name, name, player) for name, player in zip(names, found.players, strict=True)]
    columns, into_columns = _layer(every_column, found.features, "other column", style)
    every_rule = [
        Node(_rule_name(number, rule, style), figure.rule_in_full(number, rule, style), number - 1, rule.effect)
        for number, rule in formula.numbered_rules
    ]
    rules, into_rules = _layer(every_rule, found.neurons, "other rule", style)
    reads = [[player in players_of(rule.shape) for rule in formula.active_rules] for player in found.players]
    shares = into_columns @ found.connections @ into_rules.T / (found.total or 1)
    connected = into_columns @ np.reshape(reads, found.connections.shape) @ into_rules.T > 0
    caption = (
        "1-BANN SHAP: how far a column changes what a rule adds, between two rows, as a share of all. Brackets "
        "divide a rule's share among its columns, the upper first. Columns may rank otherwise than under "
        "“What matters”, because there a column's rules can offset each other."
    )
    if found.sampled:
        caption += f" Sums of three columns use a sample of {style.exact(MOST_PAIRS)} pairs of rows."
    sentence = _network_sentence(columns, rules, shares, style)
    return Network(sentence, caption, reading, columns, rules, shares, connected)


def _rule_name(number: int, rule: Rule, style: NumberStyle) -> str:
    if rule.name:
        return f"{number}. {rule.name}" + ("" if rule.slope else f": {amount_words(rule, style)}")
    return f"{number}. {rule_words(rule, style)}"


def _layer(nodes: list[Node], sizes: Floats, noun: str, style: NumberStyle) -> tuple[tuple[Node, ...], Floats]:
    """The nodes to draw, and which of `nodes` each stands for, as ones and zeros."""
    lines = ranked_lines(nodes, lambda node: node.name, sizes, noun, style, _MOST_NODES)
    members = np.zeros((len(lines), len(nodes)))
    for position, line in enumerate(lines):
        members[position, line.places] = 1
    return tuple(line.key or Node(line.name, line.name, None) for line in lines), members


def _network_sentence(columns: tuple[Node, ...], rules: tuple[Node, ...], shares: Floats, style: NumberStyle) -> str:
    if not rules:
        return figure.NO_RULES
    if not shares.any():
        return "The rules treat every row alike, so nothing has a share of the formula's effect."
    assert isinstance(rules[0].key, int)
    column, rule = style.percent(shares[0].sum()), style.percent(shares[:, 0].sum())
    return (
        f"The largest shares of the formula's effect go to {columns[0].name} ({column}) "
        f"and to rule {rules[0].key + 1} ({rule})."
    )


def hallmarks(reading: Reading, inputs: tuple[str, ...], style: NumberStyle) -> dict[str, str]:
    """What is found of each mark of interpretability, by its name."""
    formula = reading.formula
    rules = formula.active_rules
    widths = [len(rule.columns) for rule in rules]
    kinds = [RuleKind.CATEGORIES if rule.lookup and not rule.slope else rule.shape.kind for rule in rules]
    reads = [
        f"{style.count(count, 'rule reads', 'rules read')} {columns}"
        for width, columns in _COLUMNS.items()
        if (count := widths.count(width))
    ]
    using = [style.count(count, *nouns) for kind, nouns in _KINDS.items() if (count := kinds.count(kind))]
    offered = style.count(len({*inputs, *formula.columns}), "input column")
    return {
        "Additive": f"A start and {style.count(len(rules), 'rule')}. {reading.scale.words.combining}",
        "Simple interactions": f"{listed(reads) or 'No rule reads a column'}.",
        "Simple manipulations": f"{listed(using) or 'None'}.",
        "Few features": f"The formula reads {len(formula.columns)} of {offered}.",
    }
