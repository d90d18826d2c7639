"""`bann show`: the formula as text, and nothing else."""

from argparse import Namespace

from bann_desktop.cli.console import write
from bann_desktop.project.storage.models import open_model


def run(arguments: Namespace) -> None:
    model, _ = open_model(arguments.model)
    write(str(model.formula))
