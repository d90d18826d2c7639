"""Reading a new file as a model expects it: the same columns, of the same kinds, whatever they are called now."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bann_desktop.data.loaded import LoadedTable, ReadSettings, Source
from bann_desktop.data.markers import is_marker
from bann_desktop.data.reader import read_table
from bann_desktop.data.reshaping import joined_dates
from bann_desktop.data.targets import answer_codes
from bann_desktop.model.calculated import needed_definitions, with_calculated
from bann_desktop.model.codes import code_value, respelt
from bann_desktop.model.editing.parts import levels_of
from bann_desktop.model.formula import Formula
from bann_desktop.model.scoring.model import ScoringModel, SeenColumn
from bann_desktop.model.table import Column, ColumnFormat, Kind, Table, closest_name, match_name, no_such_column
from bann_desktop.model.target import Target
from bann_desktop.model.words import listed, quoted
from bann_desktop.support.arrays import Floats
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import Progress


class MissingColumnsError(UserError):
    """The file lacks columns that the formula reads. One of `available` may be such a column under a new name."""

    def __init__(self, loaded: LoadedTable, missing: Sequence[str], available: Sequence[str]) -> None:
        self.loaded, self.missing, self.available = loaded, tuple(missing), tuple(available)
        self.suggestions = {name: close for name in missing if (close := closest_name(name, available))}
        names = listed(quoted(missing), "or")
        hints = "".join(f' Is "{close}" the new name of "{name}"?' for name, close in self.suggestions.items())
        super().__init__(
            f'"{loaded.source.name}" has no column called {names}, which the formula needs.{hints} '
            f"Add {'it' if len(missing) == 1 else 'them'}, or restore the old name."
        )


@dataclass(frozen=True, eq=False)
class Matched:
    loaded: LoadedTable  # Its notices and doubts also say which codes were taken for those of training.
    names: Mapping[str, str]  # The file's name for each source column, and for the target and exposure if it has them.
    inputs: Table  # The formula's source and calculated columns, under the model's names.
    actual: Floats | None = field(default=None, repr=False)  # The target as written, or 1 for yes and 0 for no.
    answers: Target | None = None  # The same in full, where there are several.
    exposure: Floats | None = field(default=None, repr=False)
    range_group: Column | None = None  # The column that the ranges depend on, if the file has it.


def read_for_model(
    model: ScoringModel,
    source: Source,
    settings: ReadSettings,
    renames: Mapping[str, str],
    progress: Progress,
) -> Matched:
    known = {renames.get(name, name): written for name, written in _formats(model).items()}
    loaded = read_table(source, settings, known=known, usual_encoding=model.encoding, progress=progress)
    return match_table(model, loaded, renames)


def match_table(model: ScoringModel, loaded: LoadedTable, renames: Mapping[str, str]) -> Matched:
    """`renames` gives the file's name for any of the model's columns that cannot be found by their own."""
    formula = model.formula
    wanted = dict.fromkeys([*formula.source_columns, formula.target, *_exposure_kinds(formula), *model.range_formats])
    names, table = _match(list(wanted), loaded.table.names, renames), loaded.table
    undated = [name for name, kind in formula.kinds().items() if kind is Kind.DATE and name not in names]
    if len(undated) == 1 and model.error_range and model.error_range.widths and (dates := joined_dates(table)):
        names[undated[0]], table = dates.name, Table.of(*table, dates)  # As training made it, of a year and a month.
    if missing := [name for name in formula.source_columns if name not in names]:
        unclaimed = [name for name in loaded.table.names if name not in names.values()]
        raise MissingColumnsError(loaded, missing, unclaimed)
    found = {name: table[in_file] for name, in_file in names.items()}
    sources = []
    for name in formula.source_columns:
        column, changes = respelt(found[name], model.columns[name].levels if name in model.columns else ())
        sources.append(replace(column, name=name))
        if changes:
            written, trained = next(iter(changes.items()))
            example = f'"{written}" was taken for "{trained}"'
            loaded = loaded.with_doubt(
                f'The codes in "{column.name}" are written differently from training: {example}.'
            )
    return Matched(
        loaded,
        names,
        formula.completed(Table(tuple(sources), loaded.table.rows)),
        actual=_actual(found.get(formula.target), formula.outcome.answers, model.target),
        answers=_answers(found.get(formula.target), formula, model.target),
        exposure=_exposure(formula, found, loaded.table.rows),
        range_group=_range_group(model, found),
    )


def _formats(model: ScoringModel) -> dict[str, ColumnFormat]:
    formula = model.formula
    formats = {name: ColumnFormat(kind) for name, kind in _exposure_kinds(formula).items()}
    if model.target is not None:
        formats[formula.target] = model.target.format
    elif formula.positive is None:
        formats[formula.target] = ColumnFormat(Kind.NUMBER)
    elif code_value(formula.outcome.answers[0]) is None:  # Answers such as 1 and 2 may be read either way.
        formats[formula.target] = ColumnFormat(Kind.CATEGORY)
    return {**model.range_formats, **formats, **model.formats}


def _range_group(model: ScoringModel, found: Mapping[str, Column]) -> Column | None:
    for name, written in model.range_formats.items():
        if model.error_range and name in found and found[name].kind is written.kind:
            levels = [level for group, _ in model.error_range.groups for level in levels_of(group)]
            return replace(respelt(found[name], levels)[0], name=name)
    return None


def _exposure_kinds(formula: Formula) -> dict[str, Kind]:
    """The exposure and, if it is a calculated column, those that it is worked out from."""
    if formula.exposure is None:
        return {}
    definitions = needed_definitions(formula.definitions, [formula.exposure])
    calculated = {definition.name for definition in definitions}
    read = {name: kind for one in definitions for name, kind in one.reads.items() if name not in calculated}
    return {formula.exposure: Kind.NUMBER} | read


def _exposure(formula: Formula, found: Mapping[str, Column], rows: int) -> Floats | None:
    """Worked out where the file has what that takes, and otherwise from a column of its own name."""
    if formula.exposure is None:
        return None
    sources = {name: kind for name, kind in _exposure_kinds(formula).items() if name != formula.exposure}
    definitions = needed_definitions(formula.definitions, [formula.exposure])
    if definitions and all(name in found and found[name].kind is kind for name, kind in sources.items()):
        table = Table(tuple(replace(found[name], name=name) for name in sources), rows)
        return with_calculated(table, definitions)[formula.exposure].values
    return _numbers(found.get(formula.exposure))


def _match(wanted: Sequence[str], available: Sequence[str], renames: Mapping[str, str]) -> dict[str, str]:
    """The user's word first, then exact names, so that a loose match never takes a column from its rightful owner."""
    names = {name: name for name in wanted if name in available and name not in renames.values()}
    for name in (name for name in wanted if name in renames):
        if (found := match_name(renames[name], available)) is None:
            raise UserError(no_such_column(renames[name], available))
        names[name] = found
    for name in (name for name in wanted if name not in names):
        if found := match_name(name, [other for other in available if other not in names.values()]):
            names[name] = found
    return names


def _numbers(column: Column | None) -> Floats | None:
    return column.values if column is not None and column.kind is Kind.NUMBER else None


def _actual(column: Column | None, positive: Sequence[str], seen: SeenColumn | None) -> Floats | None:
    if column is None or not positive:
        return _numbers(column)
    if column.kind is Kind.CATEGORY:
        return _answers_in_words(column, positive, seen)
    return _answers_in_numbers(column, positive, seen) if column.kind is Kind.NUMBER else None


def _answers(column: Column | None, formula: Formula, seen: SeenColumn | None) -> Target | None:
    if column is None or not formula.among or column.kind is Kind.DATE:
        return None
    column, _ = respelt(column, seen.levels if seen else formula.among)
    target = Target.several(formula.target, answer_codes(column, formula.among), formula.among)
    return target.for_answer(str(formula.positive))


def _answers_in_words(column: Column, positive: Sequence[str], seen: SeenColumn | None) -> Floats:
    """An answer that training never saw is unknown."""
    trained = seen.levels if seen else ()
    column, _ = respelt(column, trained or positive)
    answers = trained or column.levels
    if len(answers) > 2:
        answers = tuple(answer for answer in answers if not is_marker(answer))
    is_yes = column.is_one_of(positive)
    is_known = is_yes | column.is_one_of(answers)
    if len(answers) == 1:  # A tick for yes, and a blank for no.
        is_known |= column.blank
    return np.where(is_known, is_yes, np.nan)


def _answers_in_numbers(column: Column, positive: Sequence[str], seen: SeenColumn | None) -> Floats | None:
    """None if the answers are coded on another scale than in training, so that yes cannot be told from no."""
    codes, different = [*map(code_value, positive)], column.distinct_values().tolist()
    is_yes = np.isin(column.values, [code for code in codes if code is not None])
    if seen is not None and seen.is_tick_box:
        return np.where(is_yes, 1.0, 0.0)
    if None in codes or (seen is not None and len(different) <= 2 and any(map(seen.excludes, different))):
        return None
    return np.where(column.blank, np.nan, is_yes)
