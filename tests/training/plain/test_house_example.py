import numpy as np

from bann_desktop.bundled import EXAMPLES
from bann_desktop.data.fold_plans import FoldPlan
from bann_desktop.data.loaded import open_source
from bann_desktop.data.reader import read_table
from bann_desktop.project.run import Run
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.headline import Scorecard
from bann_desktop.training.options import Options, Style


def test_a_short_formula_clearly_beats_the_straight_line():
    houses = Setup.of(read_table(open_source(EXAMPLES[0].path))).with_sure_orders().with_target("Price")
    misses = []
    for seed in range(3):
        setup = houses.with_plan(FoldPlan(seed=seed))
        run = Run(State(setup), Options(style=Style.PLAIN, seed=seed))
        state = run.outcome(list(run.steps()))
        assert len(state.formula.rules) <= 14
        assert np.mean([len(rule.columns) == 1 for rule in state.formula.rules]) >= 0.7
        scorecard = Scorecard.of(state)
        misses.append((scorecard.own.errors.typical_miss, scorecard.line.typical_miss))
    ours, line = np.mean(misses, axis=0)
    assert ours <= 0.95 * line
