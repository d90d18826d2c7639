"""`bann predict`: every row of a table, with its prediction."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from bann_desktop.cli.console import progress_bar, say, say_list
from bann_desktop.cli.tables import read_settings
from bann_desktop.data.sources import open_source
from bann_desktop.model.language.words import listed
from bann_desktop.model.names import match_name
from bann_desktop.model.scoring_model import ScoringModel
from bann_desktop.project.scoring.scored import MissingColumnsError, score_source, write_scored
from bann_desktop.project.storage.models import open_model
from bann_desktop.support.errors import UserError
from bann_desktop.support.files import check_destination


def run(arguments: Namespace) -> None:
    model, analysis = open_model(arguments.model)
    source, renames = open_source(arguments.file), read_renames(arguments, model)
    check_destination(arguments.output, arguments.model, arguments.file)
    if analysis:
        analysis.state.setup.protect_source(arguments.output)
    with progress_bar("Scoring") as report, suggesting_renames():
        scored = score_source(model, source, read_settings(arguments), renames=renames, progress=report)
    with progress_bar("Writing") as report:
        write_scored(scored, arguments.output, progress=report)
    say(*scored.summary)
    say_list("Notices:", scored.loaded.notices)
    say_list("Warnings:", scored.cautions)
    say("", f'Saved "{arguments.output}".')


def read_renames(arguments: Namespace, model: ScoringModel) -> dict[str, str]:
    names, renames = (*model.formula.columns, model.formula.target), {}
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
