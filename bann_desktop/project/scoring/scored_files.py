"""Writing scored rows to a CSV file or a plain workbook, with their predictions or with their SHAP values."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bann_desktop.data.loaded import PASTED, LoadedTable, ReadSettings, Source
from bann_desktop.data.protection import protect_source, protect_tables
from bann_desktop.data.reader import read_cells
from bann_desktop.export.book import cells_of
from bann_desktop.export.rows import (
    STANDARD_MARKS,
    CsvMarks,
    check_table_fits,
    has_workbook_suffix,
    with_numbers,
    write_rows,
)
from bann_desktop.export.translation import chance_name
from bann_desktop.model.cell_texts import shortened_numbers
from bann_desktop.model.formula import Formula
from bann_desktop.model.scoring.model import ScoringModel
from bann_desktop.model.table import Column, Kind, Table, unused_name
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.scoring.matching import read_for_model
from bann_desktop.project.scoring.scored import Scored
from bann_desktop.support.arrays import Ints
from bann_desktop.support.progress import SILENT, Progress

_READ_DIGITS = 6
_SEPARATORS = (",", ";", "\t", "|")


def protect_inputs(output: Path, model: ScoringModel, analysis: Analysis | None = None) -> None:
    """Refuse to replace the table that the model learnt from, or another that it could score."""
    if analysis is not None:
        analysis.state.setup.protect_source(output)
    protect_tables(output, model.formula.source_columns or [model.formula.target])


def write_scored(
    scored: Scored,
    path: Path,
    *,
    rows: Ints | None = None,
    marks: CsvMarks = STANDARD_MARKS,
    firsts: Collection[str] | None = None,
    progress: Progress = SILENT,
) -> None:
    """The file's data rows as they were typed, with the added columns. `rows` picks and orders them.

    With `firsts` it is for a person to read: the added columns follow those, and have the digits that matter.
    """
    loaded = scored.loaded
    protect_source(path, loaded)
    protect_inputs(path, scored.model)
    own, added = (table if rows is None else table.take(rows) for table in (loaded.table, scored.added))
    if rows is not None and not np.array_equal(rows, np.arange(scored.rows)):
        # In a table with no IDs, only its number tells which row a sorted line is.
        numbers = Column.of_numbers(unused_name("row", [*own.names, *added.names]), rows + 1)
        added = Table((*added, numbers), added.rows)
    check_table_fits(path, own.rows, len(own.names) + len(added.names))
    names, columns = typed_columns(loaded, rows, for_workbook=has_workbook_suffix(path))
    figures = [*map(chance_name, scored.model.formula.among)]
    if not scored.numerals.style.notation:
        figures += ["prediction", "prediction_low", "prediction_high", "difference"]
    numerals = {unused_name(name, own.names): scored.numerals for name in figures}
    answers = added if firsts is None else with_few_digits(added, scored.model.formula)
    names, columns = [*names, *added.names], [*columns, *map(cells_of, answers)]
    if firsts is not None:
        lots = [0 if name in firsts else 2 for name in own.names] + [1] * len(added.names)
        order = np.argsort(lots, kind="stable").tolist()
        names, columns = [names[at] for at in order], [columns[at] for at in order]
    write_rows(names, columns, own.rows, path, progress, marks, numerals)


def with_few_digits(figures: Table, formula: Formula) -> Table:
    """Never short of the whole part, nor of a sum of printed amounts."""

    def shortened(column: Column) -> Column:
        is_sum = column.values.round(formula.exact_places or 0) == column.values
        return replace(column, data=np.where(is_sum, column.values, shortened_numbers(column.values, _READ_DIGITS)))

    return Table.of(*(shortened(one) if one.kind is Kind.NUMBER else one for one in figures))


def typed_columns(
    loaded: LoadedTable, rows: Ints | None, *, for_workbook: bool
) -> tuple[Sequence[str], list[Iterable[object]]]:
    """The names and the cells of a file's columns, as they were typed. Rows that the app made never were."""
    own = loaded.table if rows is None else loaded.table.take(rows)
    if loaded.asked.changes_rows or not (cells := read_cells(loaded, rows)):
        return own.names, [*map(cells_of, own)]
    return cells.names, [*(map(with_numbers, cells.columns, own) if for_workbook else cells.columns)]


def marks_like(loaded: LoadedTable, local_decimal: str = ".") -> CsvMarks:
    """As the table's file was written. Where that was no CSV, as a spreadsheet with this decimal mark expects."""
    used = loaded.used
    if used.separator and used.separator in _SEPARATORS and loaded.source.name != PASTED:
        # A file of whole numbers shows no mark, but semicolons are used where the comma is taken.
        return CsvMarks(used.separator, used.decimal or ("," if used.separator == ";" else "."))
    is_workbook_cells = used.encoding is None
    decimal = local_decimal if is_workbook_cells else used.decimal or local_decimal
    return CsvMarks(";", ",") if decimal == "," else STANDARD_MARKS


def write_explained(
    analysis: Analysis,
    source: Source,
    path: Path,
    settings: ReadSettings = ReadSettings(),  # noqa: B008
    *,
    renames: Mapping[str, str] | None = None,
    progress: Progress = SILENT,
) -> None:
    """The baseline and the values add up to the score: the prediction, or the logarithm of it or of its odds."""
    state = analysis.state
    formula = state.require_formula()
    check_table_fits(path, 0, 0)  # A wrong suffix is refused before the file is read.
    model = state.scoring_model()
    protect_inputs(path, model, analysis)
    matched = read_for_model(model, source, settings, renames or {}, progress.unreported())
    protect_source(path, matched.loaded)
    inputs, columns = matched.inputs, list[Column]()
    for view in state.by_answer():
        explainer = view.explainer()
        names = [unused_name("baseline", formula.columns), *formula.columns, unused_name("prediction", formula.columns)]
        names = [f"{explainer.formula.positive}: {name}" for name in names] if formula.among else names
        baseline, values = np.full(inputs.rows, explainer.baseline), explainer.values(inputs).T
        columns += map(Column.of_numbers, names, (baseline, *values, explainer.formula.predict(inputs)))
    write_rows([column.name for column in columns], [*map(cells_of, columns)], inputs.rows, path, progress)
