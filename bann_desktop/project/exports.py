"""A model in a form that works outside the app, and SHAP values for a file."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from bann_desktop.data.loaded import ReadSettings, Source
from bann_desktop.data.sources import open_source
from bann_desktop.explain.shap import Explainer
from bann_desktop.export.model_json import write_model
from bann_desktop.export.rows import check_destination, write_rows
from bann_desktop.export.sql import sql_text
from bann_desktop.export.typed import cells_of
from bann_desktop.export.workbook import blank_row, most_rows, write_workbook
from bann_desktop.model.language.words import listed
from bann_desktop.model.names import unused_name
from bann_desktop.model.scoring_model import ScoringModel
from bann_desktop.model.table import Column, Table
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.scoring.matching import read_for_model
from bann_desktop.support.errors import UserError
from bann_desktop.support.files import refuse_to_overwrite, write_text
from bann_desktop.support.progress import SILENT, Progress

MODEL_SUFFIXES = (".json", ".txt", ".sql", ".xlsx")


def export_model(
    model: ScoringModel,
    analysis: Analysis | None,
    path: Path,
    *,
    table: str = "data",
    dialect: str = "sqlite",
    data: Path | None = None,
    progress: Progress = SILENT,
) -> tuple[str, ...]:
    """In the form that the suffix names. Returns what the user should know about the file."""
    loaded = analysis.state.setup.loaded if analysis else None
    refuse_to_overwrite(path, data)
    if analysis:
        analysis.state.setup.protect_source(path)
    match path.suffix.lower():
        case ".json":
            write_model(model, path)
            return (_what_json_tells(model),)
        case ".txt":
            write_text(path, f"{model.formula}\n")
        case ".sql":
            write_text(path, sql_text(model, table, dialect, taken=loaded.table.names if loaded else ()))
        case ".xlsx":
            rows, notes = _workbook_rows(model, loaded.table if loaded else None, data, progress)
            write_workbook(model, rows, path, progress=progress)
            return notes
        case _:
            raise UserError(f'"{path.name}" must end in {listed(MODEL_SUFFIXES, "or")}.')
    return ()


def write_explained(
    analysis: Analysis,
    source: Source,
    path: Path,
    settings: ReadSettings = ReadSettings(),  # noqa: B008
    *,
    renames: Mapping[str, str] | None = None,
    progress: Progress = SILENT,
) -> None:
    """For each row: the baseline, the SHAP value of each input used, and their sum, the prediction."""
    state = analysis.state
    formula, training = state.require_formula(), state.setup.loaded
    refuse_to_overwrite(path, source.path)
    state.setup.protect_source(path)
    check_destination(path, 0, 0)  # A wrong suffix is refused before the file is read.
    inputs = read_for_model(state.scoring_model(), source, settings, renames or {}, progress.unreported()).inputs
    explainer = Explainer(formula, training.table.select(formula.columns).take(state.background))
    columns = [
        Column.of_numbers(unused_name("baseline", formula.columns), np.full(inputs.rows, explainer.baseline)),
        *map(Column.of_numbers, formula.columns, explainer.values(inputs).T),
        Column.of_numbers(unused_name("prediction", formula.columns), formula.predict(inputs)),
    ]
    write_rows([c.name for c in columns], [*map(cells_of, columns)], inputs.rows, path, progress)


def _what_json_tells(model: ScoringModel) -> str:
    named = [f'"{name}"' for name, column in model.columns.items() if column.levels]
    categories = f", and it names every category of {listed(named)}" if named else ""
    return f"The model file holds no rows. It does give the range of each number and date in use{categories}."


def _workbook_rows(
    model: ScoringModel, own: Table | None, data: Path | None, progress: Progress
) -> tuple[Table, tuple[str, ...]]:
    if data is not None:
        matched = read_for_model(model, open_source(data), ReadSettings(), {}, progress.unreported())
        names = {found: name for name, found in matched.names.items()}
        columns = (replace(column, name=names.get(column.name, column.name)) for column in matched.loaded.table)
        return Table(tuple(columns), matched.inputs.rows), ()
    if own is None:
        return blank_row(model), ("The workbook has one empty row to fill in, because the model holds no rows.",)
    if own.rows > (limit := most_rows(model.formula)):
        note = f"The workbook has the first {limit:,} of {own.rows:,} rows: more would make it too slow to use."
        return own.take(np.arange(limit)), (note,)
    return own, ()
