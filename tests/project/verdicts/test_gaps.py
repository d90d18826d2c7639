import numpy as np
import pandas as pd
import pytest

from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.parsing import parse_formula
from bann_desktop.project.verdicts.gaps import GroupPair, compare_groups
from tests.project.analyses import setup_for_y


@pytest.mark.parametrize(("apart", "is_reliable"), [(0, True), (3.5, False)])
def test_a_gap_is_not_both_the_figure_to_quote_and_one_not_to_rely_on(apart, is_reliable):
    random, is_first = np.random.default_rng(0), np.arange(400) % 2 == 0
    size = random.normal(apart * is_first).round(2)
    frame = pd.DataFrame({"Side": np.where(is_first, "A", "B"), "Size": size, "y": random.normal(size).round(2)})
    found = compare_groups(setup_for_y(frame), GroupPair("Side", "A", "B"))
    beside = found.beside(parse_formula('y = 0 + 1 if Side is "A"'), PLAIN)
    assert "The formula's own amount" in beside
    assert ("figure to quote" in beside, not found.cautions(PLAIN)) == (is_reliable, is_reliable)
