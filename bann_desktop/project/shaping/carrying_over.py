"""The same analysis of a changed file, another file or another set-up, and what is lost on the way.

The user is told of a loss while Undo is one step away.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from bann_desktop.data.exclusions import Filter, PickedRows, places_in
from bann_desktop.data.loaded import LoadedTable, ReadSettings, Source
from bann_desktop.data.reader import read_table
from bann_desktop.data.targets import same_question
from bann_desktop.model.codes import respelt
from bann_desktop.model.formula import Formula
from bann_desktop.model.metrics import Errors, measure
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.table import Table, match_name
from bann_desktop.model.words import quoted, some_listed
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import State, can_read
from bann_desktop.project.verdicts.headline import errors_words
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import SILENT, Progress

_MOST_NAMED = 5


def with_new_data(state: State, source: Source, progress: Progress = SILENT) -> State:
    """Keeps all that still fits, down to single rules. A file without the column to predict is refused."""
    old = state.setup
    if source.content == old.loaded.source.content and source.name == old.loaded.source.name:
        return state
    setup = old.with_table(_read_like(old, source, progress))
    if old.answers is not None and setup.answers is None:
        same_question(setup.table, old.answers)  # Raises the reason.
    if state.formula is None:
        return state.with_setup(setup)
    return replace(state, formula=_readable_part(state.formula, setup.table)).with_setup(setup)


def new_data_words(before: State, after: State, style: NumberStyle) -> str:
    """What came and went between two files, and how the formula does on the rows that are new."""
    old, new = before.setup, after.setup
    is_new = places_in(old.loaded.table, new.loaded.table) < 0
    added = int(np.count_nonzero(is_new))
    gone = old.table.rows - (new.table.rows - added)
    text = f'"{new.loaded.source.name}" has {style.count(added, "new or changed row") if added else "no new rows"}'
    text += f", and lacks {style.exact(gone)} of the {style.exact(old.table.rows)} from before." if gone else "."
    if after.formula is None or before.formula is None:
        return text
    rows = np.flatnonzero(is_new)
    now = measure(new.require_target().take(rows), after.formula.outputs(new.table)[..., rows])
    if now is None:
        return text
    earlier = before.assessment
    return (
        f"{text} On the new rows the formula's {now.measure} is {_figure(now, style)}, "
        f"against {_figure(earlier.errors, style)} on the old {earlier.noun}s."
    )


def _figure(errors: Errors, style: NumberStyle) -> str:
    ranking = "" if errors.auc is None else f" (AUC {style.fixed(errors.auc, 3)})"
    return errors_words(errors, style) + ranking


def _readable_part(formula: Formula, table: Table) -> Formula:
    kept = tuple(rule for rule in formula.rules if can_read(table, replace(formula, rules=(rule,))))
    return replace(formula, rules=kept)


def _read_like(setup: Setup, source: Source, progress: Progress) -> LoadedTable:
    """With the user's reading settings if they suit the new file, and otherwise by guessing."""
    old = setup.loaded
    asked = old.asked
    if not source.identity.startswith(old.source.identity):  # Only rows added at the end leave others in place.
        asked = replace(asked, dropped_rows=frozenset(), kept_rows=frozenset())
    guessing = ReadSettings(
        kinds=asked.kinds, turns_columns=asked.turns_columns, joins_dates=asked.joins_dates, summary=asked.summary
    )
    try:
        return _read(setup, source, asked, progress)
    except UserError:
        if asked == guessing:
            raise
        return _read(setup, source, guessing, progress)


def _read(setup: Setup, source: Source, settings: ReadSettings, progress: Progress) -> LoadedTable:
    old = setup.loaded
    loaded = read_table(source, settings, known=old.formats, usual_encoding=old.used.encoding, progress=progress)
    loaded = _spelt_like(old.table, loaded)
    if setup.target and setup.target.name in old.table and setup.target.name not in loaded.table:
        raise UserError(
            f'"{source.name}" has no column called "{setup.target.name}", which is the one to predict. '
            "To score a file that has no answers yet, use the Predict page."
        )
    # The kinds are pinned, or reading this file again with another setting would guess them afresh.
    kinds = {column.name: column.kind for column in loaded.table if column.name in old.table}
    return replace(loaded, asked=replace(loaded.asked, kinds={**loaded.asked.kinds, **kinds}))


def _spelt_like(old: Table, loaded: LoadedTable) -> LoadedTable:
    """Columns and categories take the spellings that the analysis knows them by."""
    strangers = [name for name in loaded.table.names if name not in old]
    renames = {found: name for name in old.names if name not in loaded.table and (found := match_name(name, strangers))}
    columns = []
    for column in loaded.table:
        name = renames.get(column.name, column.name)
        respelt_column, _ = respelt(column, old[name].levels if name in old else ())
        columns.append(replace(respelt_column, name=name))
    return replace(
        loaded,
        table=Table(tuple(columns), loaded.table.rows),
        formats={renames.get(name, name): written for name, written in loaded.formats.items()},
        unreadable={renames.get(name, name): cells for name, cells in loaded.unreadable.items()},
    )


def set_back_between(before: State, after: State, style: NumberStyle) -> str:
    """Sentences for the user, or none if nothing was lost."""
    old, new = before.setup, after.setup
    if old.target and new.target is None:
        cause = _change_to(old.target.name, old.table, new.table) or f'"{old.target.name}" now reads differently'
        if before.formula is None:
            return f"{cause}, so it cannot be predicted. Undo brings it back."
        return f"{cause}, so it cannot be predicted. The formula is among the kept ones, and Undo brings it back."
    lost = [] if new.table is old.table else [*_lost_rules(before, after, style), *_lost_choices(old, new, style)]
    if before.formula and after.formula is None:
        remedy = "It is among the kept formulas. Train again, or Undo to bring it back."
        return " ".join([*lost, f"{_why_unusable(before.formula, old, new)}.", remedy])
    return " ".join([*lost, "Undo brings that back."]) if lost else ""


def _why_unusable(formula: Formula, before: Setup, after: Setup) -> str:
    old, new = before.require_target(), after.require_target()
    if old.name != new.name:
        return f'The formula predicted "{old.name}", so it no longer applies'
    if (old.among or old.positive) != (new.among or new.positive):
        return f'The formula counted the answers in "{old.name}" another way, so it no longer applies'
    if old.exposure != new.exposure:
        gave = "whole amounts and not rates" if old.exposure is None else f'a rate per "{old.exposure}"'
        return f"The formula gave {gave}, so it no longer applies"
    if refusal := formula.scale.refusal(new):
        return f"{refusal} The formula no longer applies"
    changes = (_change_to(name, before.table, after.table) for name in formula.all_columns)
    return f"{next(filter(None, changes), 'The table changed')}, so the formula can no longer be used"


def _lost_rules(before: State, after: State, style: NumberStyle) -> Iterator[str]:
    if before.formula is None or after.formula is None or after.setup.loaded is before.setup.loaded:
        return
    if lost := len(before.formula.rules) - len(after.formula.rules):
        names = _named(name for name in before.formula.all_columns if name not in after.setup.table)
        yield f"The formula lost {style.count(lost, 'rule')} on {names or 'columns that changed'}: refit it, or train."


def _lost_choices(old: Setup, new: Setup, style: NumberStyle) -> Iterator[str]:
    if new.loaded.source is not old.loaded.source:
        yield from _changed_columns(old, new)
    if new.loaded is not old.loaded:
        if names := _named(one.name for one in old.definitions if one not in new.definitions):
            yield f"{names} can no longer be calculated."
        yield from _lost_rows(old, new, style)
    for role, was, now in (("weight", old.weight, new.weight), ("exposure", old.exposure, new.exposure)):
        if was is not None and now is None:
            cause = _change_to(was, old.table, new.table) or f'"{was}" now has blank or negative values'
            yield f"{cause}, so there is no {role}."
    kept = [one.condition for one in new.exclusions if isinstance(one, Filter)]
    for exclusion in old.exclusions:
        if isinstance(exclusion, Filter) and exclusion.condition not in kept:
            yield f"Rows where {exclusion.words(style)} can no longer be left out."
    if names := _named(name for name in old.knowledge.directions if name not in new.knowledge.directions):
        yield f"The limit on {names} is gone."
    if names := _named(name for name in old.knowledge.orders if name in new.table and name not in new.knowledge.orders):
        yield f"The order of {names} is gone."
    yield from new.lost_testing(old)


def _changed_columns(old: Setup, new: Setup) -> Iterator[str]:
    if names := _named(name for name in old.loaded.table.names if name not in new.table):
        yield f"The file has no {names}."
    if names := _named(name for name in new.inputs if name not in old.inputs):
        yield f"New among the inputs: {names}."
    if names := _named(name for name in old.inputs if name in new.table and name not in new.inputs):
        yield f"Set aside now: {names}."
    for name, order in new.knowledge.orders.items():
        known = {*order, *old.table[name].levels}
        if levels := _named(level for level in new.table[name].levels if level not in known):
            yield f'The order of "{name}" has no place yet for {levels}.'


def _lost_rows(old: Setup, new: Setup, style: NumberStyle) -> Iterator[str]:
    was, now = (
        sum(len(one.rows) for one in setup.exclusions if isinstance(one, PickedRows) and not one.are_slips)
        for setup in (old, new)
    )
    if was > now:
        yield f"Of the rows that you picked to leave out, {style.exact(was - now)} could not be found again."
    had_marks, has_marks = (setup.loaded.asked.dropped_rows | setup.loaded.asked.kept_rows for setup in (old, new))
    if had_marks and not has_marks:
        yield "The rows that you marked as data, or as not data, may have moved, so those marks are gone."


def _named(names: Iterable[str]) -> str:
    return some_listed(quoted(names), _MOST_NAMED)


def _change_to(name: str, old: Table, new: Table) -> str:
    if name not in new:
        return f'There is no column called "{name}" now'
    return f'"{name}" is now a {new[name].kind} column' if new[name].kind is not old[name].kind else ""
