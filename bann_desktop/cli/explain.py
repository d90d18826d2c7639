"""`bann explain`: each row's SHAP values."""

from argparse import Namespace

from bann_desktop.cli.console import progress_bar, say
from bann_desktop.cli.predict import read_renames, suggesting_renames
from bann_desktop.cli.tables import read_settings
from bann_desktop.data.sources import open_source
from bann_desktop.project.explained_rows import write_explained
from bann_desktop.project.storage.models import open_model, require_project
from bann_desktop.support.files import check_destination


def run(arguments: Namespace) -> None:
    model, analysis = open_model(arguments.model)
    analysis = require_project(analysis, "SHAP values are measured against the training rows")
    source, settings, renames = open_source(arguments.file), read_settings(arguments), read_renames(arguments, model)
    check_destination(arguments.output, arguments.model, arguments.file)
    with progress_bar("Explaining") as report, suggesting_renames():
        write_explained(analysis, source, arguments.output, settings=settings, renames=renames, progress=report)
    say(f'Saved "{arguments.output}".')
