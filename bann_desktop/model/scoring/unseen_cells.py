"""Which rules can still touch a row that has a blank, or a category that training never saw."""

import numpy as np

from bann_desktop.model.conditions import Term
from bann_desktop.model.editing.parts import levels_of
from bann_desktop.model.formula import Formula
from bann_desktop.model.lines import Rule
from bann_desktop.model.names import unused_name
from bann_desktop.model.slopes import Slope
from bann_desktop.model.table import Column, Kind, Table

NumberedRules = list[tuple[int, Rule]]


def rules_for_a_blank(formula: Formula, column: Column) -> NumberedRules:
    if column.kind is Kind.CATEGORY:
        return _rules_for(formula, Column.of_texts(column.name, [None]))
    return _rules_for(formula, Column(column.name, column.kind, np.array([np.nan])))


def rules_for_a_new_category(formula: Formula, column: Column) -> NumberedRules:
    if column.kind is not Kind.CATEGORY:
        return []
    named = [level for rule in formula.rules for part in rule.shape.parts for level in levels_of(part)]
    return _rules_for(formula, Column.of_texts(column.name, [unused_name("new", named)]))


def _rules_for(formula: Formula, cell: Column) -> NumberedRules:
    """`cell` is a column of one row."""
    readers = [(number, rule) for number, rule in formula.numbered_rules if cell.name in rule.columns]
    return [(number, rule) for number, rule in readers if _lets_through(rule, cell)]


def _lets_through(rule: Rule, cell: Column) -> bool:
    for part in rule.shape.parts:
        if part.column != cell.name:
            continue
        if isinstance(part, Term):
            passes = part.level is not None  # A category that does not match counts as 0, and the sum goes on.
        else:
            passes = not isinstance(part, Slope) and bool(part.holds(Table.of(cell))[0])
        if not passes:
            return False
    return True
