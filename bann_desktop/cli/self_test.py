"""`bann self-test`: the real window, driven through the main job."""

from argparse import Namespace

from bann_desktop.support.errors import UserError
from bann_desktop.system_libraries import library_problem


def run(arguments: Namespace) -> int:
    if problem := library_problem():
        raise UserError(problem)
    from bann_desktop.ui.self_test import steps  # Qt aborts as it loads if a library is missing.

    return steps.run()
