"""Reading a new file as a model expects it: the same columns, of the same kinds, whatever they are called now."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from bann_desktop.data.loaded import LoadedTable, ReadSettings, Source
from bann_desktop.data.reader import read_table
from bann_desktop.model.column_format import ColumnFormat
from bann_desktop.model.formula import Formula
from bann_desktop.model.language.words import listed
from bann_desktop.model.names import closest_name, match_name, no_such_column
from bann_desktop.model.scoring_model import ScoringModel
from bann_desktop.model.table import Kind, Table
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import Progress


class MissingColumnsError(UserError):
    """The file lacks columns that the formula reads. One of `available` may be such a column under a new name."""

    def __init__(self, loaded: LoadedTable, missing: Sequence[str], available: Sequence[str]) -> None:
        self.loaded, self.missing, self.available = loaded, tuple(missing), tuple(available)
        self.suggestions = {name: close for name in missing if (close := closest_name(name, available))}
        names = listed([f'"{name}"' for name in missing], "or")
        hints = "".join(f' Is "{close}" the new name of "{name}"?' for name, close in self.suggestions.items())
        super().__init__(
            f'"{loaded.source.name}" has no column called {names}, which the formula needs.{hints} '
            f"Add {'it' if len(missing) == 1 else 'them'}, or restore the old name."
        )


@dataclass(frozen=True, eq=False)
class Matched:
    loaded: LoadedTable
    names: Mapping[str, str]  # The file's name for each of the model's columns, and for its target if that is there.
    inputs: Table  # The formula's columns, under the model's names.


def read_for_model(
    model: ScoringModel,
    source: Source,
    settings: ReadSettings,
    renames: Mapping[str, str],
    progress: Progress,
) -> Matched:
    formula = model.formula
    formats = {formula.target: _target_format(model), **model.formats}
    known = {renames.get(name, name): written for name, written in formats.items()}
    loaded = read_table(source, settings, known=known, progress=progress)
    return match_columns(formula, loaded, renames)


def match_columns(formula: Formula, loaded: LoadedTable, renames: Mapping[str, str]) -> Matched:
    names = _match([*formula.columns, formula.target], loaded.table.names, renames)
    if missing := [name for name in formula.columns if name not in names]:
        unclaimed = [name for name in loaded.table.names if name not in names.values()]
        raise MissingColumnsError(loaded, missing, unclaimed)
    columns = tuple(replace(loaded.table[names[name]], name=name) for name in formula.columns)
    return Matched(loaded, names, Table(columns, loaded.table.rows))


def _target_format(model: ScoringModel) -> ColumnFormat:
    if model.target is not None:
        return model.target.format
    return ColumnFormat(Kind.NUMBER if model.formula.positive is None else Kind.CATEGORY)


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
