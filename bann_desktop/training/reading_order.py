"""The order in which a formula's rules are easiest to read."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from bann_desktop.model.knowledge import Knowledge
from bann_desktop.model.lines import Rule
from bann_desktop.model.table import Column, Table
from bann_desktop.training.fitting.rows import Rows


def reading_order(rules: Sequence[Rule], rows: Rows, knowledge: Knowledge) -> list[Rule]:
    """Rules on the same columns together, the most important group first; within it, slopes and then steps."""
    groups: defaultdict[tuple[str, ...], list[Rule]] = defaultdict(list)
    for rule in rules:
        groups[tuple(sorted(rule.columns))].append(rule)

    def importance(columns: tuple[str, ...]) -> float:
        """How far the group typically moves a row's score from the average."""
        added = np.sum([rule.adds_at(rows.activity(rule.shape).between(0, rows.count)) for rule in groups[columns]], 0)
        return rows.mean(np.abs(added - rows.mean(added)))

    def place_in_group(rule: Rule) -> tuple[bool, int, list[float], float]:
        return rule.slope is None, len(rule.shape.parts), _position(rule, knowledge), -abs(rule.effect)

    ranked = sorted(sorted(groups), key=importance, reverse=True)
    return [rule for columns in ranked for rule in sorted(groups[columns], key=place_in_group)]


def _position(rule: Rule, knowledge: Knowledge) -> list[float]:
    """Where it lies along its columns, for reading from low to high."""
    column, *others = rule.columns
    if others or rule.slope or column not in knowledge.orders:
        return [min(part.cuts) for part in rule.shape.parts if part.cuts]
    held = rule.condition.holds(Table.of(Column.of_texts(column, knowledge.orders[column])))
    return [float(cut) for cut in np.flatnonzero(np.diff(held))]
