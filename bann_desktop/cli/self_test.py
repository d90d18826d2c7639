"""`bann self-test`: the real window, driven through the main job."""

from argparse import Namespace

from bann_desktop.ui import self_test


def run(arguments: Namespace) -> int:
    return self_test.run()
