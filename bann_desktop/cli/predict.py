"""`bann predict`: every row of a table, with its prediction."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from bann_desktop.cli.console import progress_bar, say, say_list
from bann_desktop.cli.tables import read_settings
from bann_desktop.data.sources import open_source
from bann_desktop.export.rows import STANDARD_MARKS, is_workbook
from bann_desktop.model.language.numbers import PLAIN
from bann_desktop.model.language.words import listed
from bann_desktop.model.names import match_name
from bann_desktop.model.scoring.decision import CutOff, Top, require_suits
from bann_desktop.model.scoring.model import ScoringModel
from bann_desktop.project.scoring.matching import MissingColumnsError
from bann_desktop.project.scoring.scored import score_source
from bann_desktop.project.scoring.scored_file import marks_like, write_scored
from bann_desktop.project.scoring.summary import cautions, summary
from bann_desktop.project.storage.models import open_model
from bann_desktop.support.errors import UserError
from bann_desktop.support.files import check_destination


def run(arguments: Namespace) -> None:
    model, analysis = open_model(arguments.model)
    model = _with_decision(model, arguments)
    if arguments.like_input and is_workbook(arguments.output):
        raise UserError("--like-input is for a CSV. Give an output that ends in .csv, or leave the flag out.")
    source, renames = open_source(arguments.file), read_renames(arguments, model)
    check_destination(arguments.output, arguments.model, arguments.file)
    if analysis:
        analysis.state.setup.protect_source(arguments.output)
    with progress_bar("Scoring") as report, suggesting_renames():
        scored = score_source(
            model, source, read_settings(arguments), renames=renames, style=model.style(PLAIN), progress=report
        )
    marks = marks_like(scored.loaded) if arguments.like_input else STANDARD_MARKS
    with progress_bar("Writing") as report:
        write_scored(scored, arguments.output, marks=marks, progress=report)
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


def read_renames(arguments: Namespace, model: ScoringModel) -> dict[str, str]:
    formula, renames = model.formula, {}
    names = [*formula.source_columns, formula.target, *filter(None, [formula.exposure])]
    for old, new in arguments.rename:
        name = match_name(old, names)
        if name is None:
            known = listed([f'"{name}"' for name in names])
            raise UserError(f'--rename takes the model\'s name first, and it has no "{old}". It knows {known}.')
        renames[name] = new
    return renames


@contextmanager
def suggesting_renames() -> Iterator[None]:
    try:
        yield
    except MissingColumnsError as error:
        old = error.missing[0]
        new = error.suggestions.get(old, "NEW NAME")
        raise UserError(f'{error} Or give the new name: --rename "{old}" "{new}"') from None
