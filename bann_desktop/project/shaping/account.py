"""Where every row of the file went, and what the user said of the columns, in words for the window and the report."""

from collections.abc import Iterator
from dataclasses import dataclass

from bann_desktop.model.knowledge import Direction
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.project.overview import RowUse, left_out_counts, rows_by_use
from bann_desktop.project.setup import Setup

DIRECTION_WORDS = {Direction.UP: "can only raise the prediction", Direction.DOWN: "can only lower the prediction"}

_PURPOSES = {
    RowUse.WAITING: "rows; choose a column to predict, and some are held out",
    RowUse.FIT: "teach the formula",
    RowUse.VALIDATION: "choose its size, judge edits",
    RowUse.TEST: "are only reported",
    RowUse.BLANK_TARGET: "are only predicted",
    RowUse.NO_WEIGHT: "are only predicted",
}


@dataclass(frozen=True)
class AccountLine:
    use: RowUse
    rows: int
    why: str  # What such rows do, or the reason why they are left out.


def account(setup: Setup, style: NumberStyle) -> list[AccountLine]:
    """Every row of the file but its header, once. The last line is for rows that are not data, if there are any."""
    uses = rows_by_use(setup)
    lines = [AccountLine(use, len(rows), _PURPOSES[use]) for use, rows in uses.items() if use is not RowUse.LEFT_OUT]
    lines += [AccountLine(RowUse.LEFT_OUT, len(rows), one.words(style)) for one, rows in setup.left_out]
    if not_data := left_out_counts(setup.loaded):
        lines.append(AccountLine(RowUse.LEFT_OUT, not_data.total(), ", ".join(not_data)))
    return lines


def choices_in_words(setup: Setup) -> Iterator[str]:
    """The weight, the exposure, the calculated columns, the orders and the limits, a sentence each."""
    if setup.weight is not None:
        yield f'Each row counts as much as its "{setup.weight}".'
    if setup.exposure is not None:
        yield f'The formula gives a rate for each unit of "{setup.exposure}".'
    for definition in setup.definitions:
        yield f'"{definition.name}" is calculated as {definition.expression}.'
    for name, levels in setup.knowledge.orders.items():
        yield f'The order of "{name}", from the lowest, is {", ".join(levels)}.'
    for name, direction in setup.knowledge.directions.items():
        yield f'A higher "{name}" {DIRECTION_WORDS[direction]}.'
