import os
import sys

import pytest
from hypothesis import settings

if sys.platform == "linux":  # Elsewhere there is always a display, and the offscreen platform finds no fonts.
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def qapp_cls():
    from bann_desktop.ui.shell.app import Application

    return Application
