from dataclasses import replace

import pytest

from tests.ui.shop import FORMULA, type_formula, write_shops


@pytest.fixture
def opened(user, tmp_path):
    """The user, with the shops table open, and training kept short."""
    user.open(write_shops(tmp_path / "shops.csv"))
    user.document.set_options(replace(user.document.analysis.options, max_rules=4))
    return user


@pytest.fixture
def shops(opened):
    type_formula(opened, FORMULA)
    opened.tab("In words")
    return opened
