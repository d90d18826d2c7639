"""The column to predict, as numbers, or the reason why it cannot be predicted."""

import numpy as np

from bann_desktop.data.markers import is_marker
from bann_desktop.model.language.numbers import PLAIN
from bann_desktop.model.names import fold, match_name
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.target import Target
from bann_desktop.support.errors import UserError

FEWEST_ROWS = 8

_YES = frozenset(
    "yes y true t 1 x ja j oui si sí sì sim tak wahr vrai verdadero да 是 pass passed positive won".split()
)
_NO = frozenset("no n false f 0 nein nee non não nie falsch faux falso нет 否 none not negative".split())
_LEVELS_SHOWN = 4


def make_target(table: Table, name: str, positive: str | None = None) -> Target:
    """`positive` is the answer that counts as 1 in a two-valued text column; None picks the yes, or the rarer."""
    column = table[match_name(name, table.names) or name]
    if column.blank.all():
        raise UserError(f'"{column.name}" is blank in every row, so there is nothing to learn. Choose another column.')
    if column.kind is Kind.DATE:
        raise UserError(
            f'"{column.name}" holds dates, and only numbers or yes/no answers can be predicted. '
            "Add a column with a number of days, and predict that."
        )
    target = _answers(column, positive) if column.kind is Kind.CATEGORY else Target.of(column.name, column.values)
    known = target.values[target.known_rows()]
    if len(known) < FEWEST_ROWS:
        raise UserError(
            f'There are too few rows to learn from: "{column.name}" has a value in {PLAIN.count(len(known), "row")}, '
            f"and at least {FEWEST_ROWS} are needed."
        )
    if known.min() == known.max():
        raise UserError(
            f'"{column.name}" is constant: it has the same value in every row, so there is nothing to predict. '
            "Choose another column."
        )
    return target


def _answers(column: Column, positive: str | None) -> Target:
    counts = dict(zip(column.levels, column.level_counts().tolist(), strict=True))
    answers = [level for level, count in counts.items() if count]
    if len(answers) > 2:
        answers = [level for level in answers if not is_marker(level)] or answers
    if len(answers) > 2:
        shown = ", ".join(f'"{level[:30]}"' for level in sorted(answers, key=lambda a: -counts[a])[:_LEVELS_SHOWN])
        raise UserError(
            f'"{column.name}" holds text with {len(answers):,} different values, such as {shown}. Only a column of '
            "numbers, or one with two values such as yes and no, can be predicted."
        )
    if positive is None:
        chosen = min(answers, key=lambda level: (fold(level) not in _YES, _is_denial(level), counts[level]))
    elif (found := match_name(positive, answers)) is not None:
        chosen = found
    else:
        raise UserError(f'"{column.name}" is never "{positive}". Its values are "{answers[0]}" and "{answers[-1]}".')
    return Target.of(column.name, np.where(column.is_one_of(answers), column.is_one_of([chosen]), np.nan), chosen)


def _is_denial(level: str) -> bool:
    return fold(level).split()[0] in _NO
