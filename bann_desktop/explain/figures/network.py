"""The formula as a network, columns to rules to prediction, with the 1-BANN SHAP share of each part."""

from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.figures.figure import NO_RULES, Figure, ranked
from bann_desktop.explain.figures.ranking import rule_in_full, rule_label
from bann_desktop.explain.importance import MOST_PAIRS, importances
from bann_desktop.explain.shap import Explainer
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.language.words import target_words
from bann_desktop.support.arrays import Bools, Floats

_MOST_NODES = 20  # In a layer, the pooled rest included.


@dataclass(frozen=True)
class Node:
    name: str
    full_name: str
    key: str | int | None  # A column's name, an index into the formula's rules, or None for the pooled rest.
    amount: float | None = None  # A rule's.


@dataclass(frozen=True, eq=False)
class Network(Figure):
    """A node's share is the sum of its connections', so each layer's shares add up to 1."""

    target: str
    columns: tuple[Node, ...]  # The largest share first, as are the rules.
    rules: tuple[Node, ...]
    shares: Floats  # [columns, rules]
    connected: Bools  # The same shape. A connection may have no share.


def network(explainer: Explainer, style: NumberStyle) -> Network:
    formula, found = explainer.formula, importances(explainer.formula, explainer.background, explainer.weights)
    names = [player.column for player in found.players]
    columns, into_columns = _layer([Node(name, name, name) for name in names], found.features, "column", style)
    every_rule = [
        Node(rule_label(number, rule, style), rule_in_full(number, rule, style), number - 1, rule.amount)
        for number, rule in formula.numbered_rules
    ]
    rules, into_rules = _layer(every_rule, found.neurons, "rule", style)
    reads = [name in rule.columns for name in names for rule in formula.active_rules]
    shares = into_columns @ found.connections @ into_rules.T / (found.total or 1)
    connected = into_columns @ np.reshape(reads, found.connections.shape) @ into_rules.T > 0
    caption = (
        "1-BANN SHAP: how often a column flips a rule, times the rule's amount, as a share of all. Each line's share "
        "stands before its rule, the upper line first."
    )
    if found.sampled:
        caption += f" Rules over three columns use a sample of {style.exact(MOST_PAIRS)} pairs of rows."
    sentence = _sentence(columns, rules, shares, style)
    return Network(sentence, caption, target_words(formula), columns, rules, shares, connected)


def _layer(nodes: list[Node], sizes: Floats, noun: str, style: NumberStyle) -> tuple[tuple[Node, ...], Floats]:
    """The nodes to draw, and which of `nodes` each stands for, as ones and zeros."""
    own, pooled = ranked(sizes, _MOST_NODES)
    shown, members = [nodes[position] for position in own], np.eye(len(nodes))[own]
    if pooled:
        rest = style.count(len(pooled), f"other {noun}")
        shown.append(Node(rest, rest, None))
        members = np.vstack([members, 1 - members.sum(axis=0)])
    return tuple(shown), members


def _sentence(columns: tuple[Node, ...], rules: tuple[Node, ...], shares: Floats, style: NumberStyle) -> str:
    if not rules:
        return NO_RULES
    if not shares.any():
        return "The rules treat every fit row alike, so nothing has a share of the formula's effect."
    assert isinstance(rules[0].key, int)
    column, rule = style.percent(shares[0].sum()), style.percent(shares[:, 0].sum())
    return (
        f"The largest shares of the formula's effect go to the column {columns[0].name} ({column}) "
        f"and to rule {rules[0].key + 1} ({rule})."
    )
