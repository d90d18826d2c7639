"""Who has most of a rate or a score, or gives which answer: the sentences and tables on which such a report opens."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain

import numpy as np

from bann_desktop.data.checks.lone_columns import is_confidential, is_named_like_individual, name_words
from bann_desktop.explain.figures.actuals import Actuals, Contrast, actuals
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.table import Column
from bann_desktop.model.target import Target
from bann_desktop.project.report import Cells, Exhibit
from bann_desktop.project.state import State

MANY_ZEROS = 0.1  # A share of the rows.
_HIGHEST_SCORE = 10
_MOST_LINES = 42  # Of both tables, so that they take no more than a page.
_COLUMNS_TOLD, _MOST_SENTENCES = 2, 4
_MOST_READ, _MOST_OTHERS, _MOST_LEVELS = 9, 30, 60
_NOTHING_EQUAL = "These are actual figures, with nothing held equal. Very small groups are pooled or left out."
_NO_RULE = "That may be chance: no difference here is clear enough to predict other rows by."
_OF_OTHERS = "The formula does without these columns. Their differences may come from those above, or from chance."


@dataclass(frozen=True, eq=False)
class ByGroup:
    sentences: str
    figure: Actuals
    tables: tuple[Exhibit, ...]


def by_group(state: State, leaders: Sequence[str], style: NumberStyle) -> ByGroup | None:
    """None for any other kind of target, or where rows are being selected. `leaders` are the formula's columns."""
    setup, rows = state.setup, state.background
    target = setup.require_target().take(rows)
    if state.decision is not None or not _is_told_by_group(target):
        return None
    cases = setup.cases_of(rows)

    def of_each(names: Sequence[str]) -> list[Actuals]:
        return [*filter(None, (actuals(setup.table[name].take(rows), target, cases, style) for name in names))]

    unread = [name for name in setup.inputs if name not in leaders and _may_be_listed(setup.table[name])]
    read, others = of_each(leaders[:_MOST_READ]), sorted(of_each(unread[:_MOST_OTHERS]), key=lambda one: -one.spread)
    if not (read or others):
        return None
    fitting = sum(lines <= _MOST_LINES for lines in accumulate(len(one.names) for one in (*read, *others)))
    read, others = read[:fitting], others[: max(fitting - len(read), 0)]
    counted = "Cases" if setup.folds.counts_cases else "Rows"
    title = f"{(read or others)[0].quantity}, by group"
    caption = _NOTHING_EQUAL
    if setup.weight and not setup.folds.counts_cases:
        caption += f" All but Rows are weighted by {style.name(setup.weight)}."
    parts = [(title, read, caption), ("By other columns", others, _OF_OTHERS)] if read else [(title, others, caption)]
    tables = tuple(Exhibit(title, (_cells(own, counted),), caption=note) for title, own, note in parts if own)
    sentences = [one.sentence for one in _telling(read or others[:1])[:_MOST_SENTENCES]]
    if sentences and not state.require_formula().active_rules:
        sentences.append(_NO_RULE)
    return ByGroup(" ".join(sentences), (read or others)[0], tables)


def _is_told_by_group(target: Target) -> bool:
    """One row says little of an answer, a rate, a small count or a score from 1 to 10."""
    if not target.kind.has_units or target.is_rate:
        return True
    is_small = np.mean(target.values == 0) >= MANY_ZEROS or target.values.max() <= _HIGHEST_SCORE
    return target.kind.are_counts(target.values) and bool(is_small)


def _may_be_listed(column: Column) -> bool:
    """Of a column that the formula does not read. A line for each person would tell of that person."""
    is_of_people = (
        is_confidential(column.name) or is_named_like_individual(column.name) or "name" in name_words(column.name)
    )
    return not is_of_people and len(column.levels) <= _MOST_LEVELS


def _telling(found: Sequence[Actuals]) -> list[Contrast]:
    """The widest contrast of each leading column, and then that of each answer which those leave out."""
    clear = [[contrast for contrast in one.contrasts() if contrast.size > 0] for one in found]
    told = [max(contrasts) for contrasts in clear if contrasts][:_COLUMNS_TOLD]
    for contrast in sorted(chain.from_iterable(clear), reverse=True):
        if all(contrast.answer != one.answer for one in told):
            told.append(contrast)
    return told


def _cells(found: Sequence[Actuals], counted: str) -> Cells:
    figures = [one.figures(counted) for one in found]
    lines = (
        ("" if at else one.axis, *line)
        for one, own in zip(found, figures, strict=True)
        for at, line in enumerate(zip(one.names, *(texts for _, texts in own), strict=True))
    )
    headings = ("Column", "Group", *(heading for heading, _ in figures[0]))
    return Cells(headings, tuple(lines), tuple(range(2, len(headings))))
