"""A model in a form that works outside the app."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from bann_desktop.data.loaded import open_source
from bann_desktop.export.model_json import write_model
from bann_desktop.export.rows import write_rows
from bann_desktop.export.sql.query import sql_remarks, sql_text
from bann_desktop.model.conditions import RuleKind
from bann_desktop.model.decimals import round_significant
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.scoring.model import ScoringModel
from bann_desktop.model.words import listed, shape_words
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.scoring.scored import score_source
from bann_desktop.project.scoring.scored_files import protect_inputs
from bann_desktop.project.state import State
from bann_desktop.project.storage.archive import require_project
from bann_desktop.project.verdicts.certainty import certainty_of, with_stability_checked
from bann_desktop.project.workbooks import export_workbook
from bann_desktop.support.errors import UserError
from bann_desktop.support.files import refuse_to_overwrite, write_text
from bann_desktop.support.progress import SILENT, Progress

MODEL_SUFFIXES = (".json", ".txt", ".sql", ".xlsx", ".csv")
_RULE_HEADINGS = ("line", "amount", "low", "high", "found_again")
_RANGE_DIGITS = 6


def export_model(
    model: ScoringModel,
    analysis: Analysis | None,
    path: Path,
    *,
    table: str = "data",
    dialect: str = "sqlite",
    data: Path | None = None,
    rows: int | None = None,
    extras: Sequence[str] | None = None,
    progress: Progress = SILENT,
) -> tuple[str, ...]:
    """Write it in the form that the suffix names. Returns what the user should know about the file.

    A workbook lists the rows of `data`, if that is given. For `rows` and `extras`, see `export_workbook`.
    """
    refuse_to_overwrite(path, data)
    protect_inputs(path, model, analysis)
    match path.suffix.lower():
        case ".json":
            write_model(model, path)
            return (_what_json_tells(model),)
        case ".txt":
            write_text(path, f"{model.formula}\n")
        case ".sql":
            taken = analysis.state.setup.loaded.table.names if analysis else ()
            write_text(path, sql_text(model, table, dialect, taken=taken))
            return tuple(sql_remarks(model, table, dialect))
        case ".xlsx":
            style, quietly = model.style(PLAIN), progress.unreported()
            scored = score_source(model, open_source(data), style=style, progress=quietly) if data else None
            return export_workbook(model, analysis, path, scored, None, rows, extras, progress)
        case ".csv":
            _write_rules(require_project(analysis, "The amounts' ranges come from the training rows"), path, progress)
        case _:
            raise UserError(f'"{path.name}" must end in {listed(MODEL_SUFFIXES, "or")}.')
    return ()


def private_columns(state: State) -> set[str]:
    """Those that play no part in the analysis. What leaves the app may name them, but never quotes their cells."""
    setup, formula = state.setup, state.require_formula()
    in_play = {*setup.inputs, *setup.weighting, *formula.all_columns, *formula.source_columns, formula.target}
    return set(setup.table.names) - in_play - set(setup.folds.reads)


def _what_json_tells(model: ScoringModel) -> str:
    told = ["The model file holds no rows. It does give the range of each number and date in use"]
    if any(rule.shape.kind is RuleKind.SUM for rule in model.formula.active_rules):
        told.append("percentiles of the columns in weighted sums")
    if named := [f'"{name}"' for name, column in model.columns.items() if column.levels]:
        told.append(f"it names every category of {listed(named)}")
    return ", and ".join(told) + "."


def _write_rules(analysis: Analysis, path: Path, progress: Progress) -> None:
    """A row for each rule that is on. The ends of its range are amounts, as the formula would print them."""
    state, formula = analysis.state, analysis.state.require_formula()
    if formula.active_rules and not state.retrainings and not state.series:
        state = with_stability_checked(state, analysis.options, progress)
    headings = (*_RULE_HEADINGS, "answer") if formula.among else _RULE_HEADINGS
    lines = [line for view in state.by_answer() for line in _rule_lines(view, progress)]
    columns = [[line[at] for line in lines] for at in range(len(headings))]
    write_rows(headings, columns, len(lines), path, progress.unreported())


def _rule_lines(state: State, progress: Progress) -> Iterator[tuple[object, ...]]:
    formula, style = state.require_formula(), state.setup.style(PLAIN)
    certainty = certainty_of(state, progress.unreported())
    for number, rule in formula.numbered_rules:
        found, again = certainty.of_rule(number - 1), certainty.found_again[number - 1]
        ends = [formula.scale.amount(end) for end in (found.low, found.high)] if found else [None, None]
        figures = [None if figure is None else round_significant(figure, _RANGE_DIGITS) for figure in (*ends, again)]
        for one in rule.by_level():
            words = shape_words(one.shape, style)
            yield f"{rule.name}: {words}" if rule.name else words, one.amount, *figures, formula.positive
