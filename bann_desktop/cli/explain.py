"""`bann explain`: each row's SHAP values."""

from argparse import Namespace

from bann_desktop.cli.console import progress_bar, say
from bann_desktop.cli.reading import read_settings
from bann_desktop.cli.scoring import check_output, read_renames, suggesting_renames
from bann_desktop.data.sources import open_source
from bann_desktop.project.shap_file import write_explained
from bann_desktop.project.storage.models import open_model, require_project


def run(arguments: Namespace) -> None:
    model, analysis = open_model(arguments.model)
    analysis = require_project(analysis, "SHAP values are measured against the training rows")
    check_output(arguments, analysis)
    source, settings, renames = open_source(arguments.file), read_settings(arguments), read_renames(arguments, model)
    with progress_bar("Explaining") as progress, suggesting_renames():
        write_explained(analysis, source, arguments.output, settings=settings, renames=renames, progress=progress)
    say(f'Saved "{arguments.output}".')
