"""The commands that use a saved model: `show`, `predict`, `explain` and `export`."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from bann_desktop.cli.console import progress_bar, say, say_list, write
from bann_desktop.cli.table_commands import read_settings
from bann_desktop.data.loaded import open_source
from bann_desktop.export.rows import STANDARD_MARKS, check_table_fits, has_workbook_suffix
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.scoring.decisions import CutOff, Top, require_suits
from bann_desktop.model.scoring.model import ScoringModel
from bann_desktop.model.table import match_name
from bann_desktop.model.words import listed, quoted
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.exports import MODEL_SUFFIXES, export_model
from bann_desktop.project.report import FOR_A_REVIEWER
from bann_desktop.project.scoring.matching import MissingColumnsError
from bann_desktop.project.scoring.scored import score_source
from bann_desktop.project.scoring.scored_files import marks_like, protect_inputs, write_explained, write_scored
from bann_desktop.project.scoring.scored_view import cautions, summary
from bann_desktop.project.storage.archive import open_model, require_project
from bann_desktop.support.errors import UserError
from bann_desktop.support.files import check_destination
from bann_desktop.system_libraries import library_problem

_REPORT_SUFFIXES = (".html", ".pdf", ".docx")
_SUFFIX_FOR_FLAG = {"table": ".sql", "dialect": ".sql", "data": ".xlsx"}


def run_show(arguments: Namespace) -> None:
    """The formula as text, and nothing else."""
    model, _ = open_model(arguments.model)
    write(str(model.formula))


def run_predict(arguments: Namespace) -> None:
    """Every row of a table, with its prediction."""
    model, analysis = open_model(arguments.model)
    model = _with_decision(model, arguments)
    if arguments.like_input and has_workbook_suffix(arguments.output):
        raise UserError("--like-input is for a CSV. Give an output that ends in .csv, or leave the flag out.")
    _check_output(arguments, model, analysis)
    source, settings, renames = open_source(arguments.file), read_settings(arguments), _renames(arguments, model)
    with progress_bar("Scoring") as progress, _suggesting_renames():
        scored = score_source(model, source, settings, renames=renames, style=model.style(PLAIN), progress=progress)
    marks = marks_like(scored.loaded) if arguments.like_input else STANDARD_MARKS
    with progress_bar("Writing") as progress:
        write_scored(scored, arguments.output, marks=marks, progress=progress)
    say(*summary(scored))
    say_list("Notices:", scored.loaded.notices)
    say_list("Warnings:", cautions(scored))
    say("", f'Saved "{arguments.output}".')


def _with_decision(model: ScoringModel, arguments: Namespace) -> ScoringModel:
    """A flag takes the place of a decision that was saved with the model."""
    if arguments.top is not None:
        return replace(model, decision=Top(arguments.top))
    if arguments.cut_off is not None:
        require_suits(decision := CutOff(arguments.cut_off), model.formula)
        return replace(model, decision=decision)
    return model


def run_explain(arguments: Namespace) -> None:
    """Each row's SHAP values."""
    model, analysis = open_model(arguments.model)
    analysis = require_project(analysis, "SHAP values are measured against the training rows")
    _check_output(arguments, model, analysis)
    source, settings, renames = open_source(arguments.file), read_settings(arguments), _renames(arguments, model)
    with progress_bar("Explaining") as progress, _suggesting_renames():
        write_explained(analysis, source, arguments.output, settings=settings, renames=renames, progress=progress)
    say(f'Saved "{arguments.output}".')


def run_export(arguments: Namespace) -> None:
    """A model in the format that the output's name asks for."""
    output, suffix = arguments.output, arguments.output.suffix.lower()
    if suffix not in (suffixes := (*MODEL_SUFFIXES, *_REPORT_SUFFIXES)):
        raise UserError(f'An export\'s name must end in {listed(suffixes, "or")}, and "{output.name}" does not.')
    given = {flag: value for flag in _SUFFIX_FOR_FLAG if (value := getattr(arguments, flag)) is not None}
    for flag in given:
        if _SUFFIX_FOR_FLAG[flag] != suffix:
            raise UserError(f"--{flag} applies only to an {_SUFFIX_FOR_FLAG[flag]} export.")
    if arguments.appendix and suffix not in _REPORT_SUFFIXES:
        raise UserError(f"--appendix applies only to a report: {listed(_REPORT_SUFFIXES, 'or')}.")

    model, analysis = open_model(arguments.model)
    check_destination(output, arguments.model, arguments.data)
    remarks: tuple[str, ...] = ()
    if suffix in _REPORT_SUFFIXES:
        analysis = require_project(analysis, "A report describes the training rows")
        if problem := library_problem():
            raise UserError(problem)
        from bann_desktop.ui.report.composing import write_report  # Only reports need Qt.
        from bann_desktop.ui.shell.app import application

        application(headless=True)
        choices = analysis.report.including(FOR_A_REVIEWER, True) if arguments.appendix else analysis.report
        write_report(replace(analysis, report=choices), output)
    else:
        with progress_bar("Exporting") as progress:
            remarks = export_model(model, analysis, output, progress=progress, **given)
    say(*remarks, f'Saved "{output}".')


def _check_output(arguments: Namespace, model: ScoringModel, analysis: Analysis | None) -> None:
    """Refuse an output that cannot or must not be written, before the table is read."""
    check_table_fits(arguments.output, rows=0, columns=0)  # This checks the suffix; the size is not known yet.
    check_destination(arguments.output, arguments.model, arguments.file)
    protect_inputs(arguments.output, model, analysis)


def _renames(arguments: Namespace, model: ScoringModel) -> dict[str, str]:
    formula, renames = model.formula, {}
    names = [*formula.source_columns, formula.target, *filter(None, [formula.exposure])]
    for old, new in arguments.rename:
        name = match_name(old, names)
        if name is None:
            known = listed(quoted(names))
            raise UserError(f'--rename takes the model\'s name first, and it has no "{old}". It knows {known}.')
        renames[name] = new
    return renames


@contextmanager
def _suggesting_renames() -> Iterator[None]:
    """Adds the flag that would mend it to the message for a missing column."""
    try:
        yield
    except MissingColumnsError as error:
        old = error.missing[0]
        new = error.suggestions.get(old, "NEW NAME")
        raise UserError(f'{error} Or give the new name: --rename "{old}" "{new}"') from None
