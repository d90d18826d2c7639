"""Checking stability: the analysis trained again on resampled rows, and each column's effect in those formulas."""

from dataclasses import replace

from bann_desktop.model.split import Split
from bann_desktop.project.run import Run
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.certainty import clusters_of
from bann_desktop.support.progress import SILENT, Progress
from bann_desktop.training.certainty.stability import RETRAININGS, resamples
from bann_desktop.training.options import Options, ScaleChoice


def with_stability_checked(state: State, options: Options, progress: Progress = SILENT) -> State:
    """Each retraining starts afresh, and grows as many rules as the formula has, on the same scale."""
    setup, formula, rows = state.setup, state.require_formula(), state.background
    options = replace(options, max_rules=len(formula.active_rules), scale=ScaleChoice(formula.scale.name))
    clusters, retrainings = clusters_of(setup), []
    for done, half in enumerate(resamples(rows, None if clusters is None else clusters[rows], options.seed)):
        run = Run(State(replace(setup, plan=None, split=Split.all_fit(half))), options)
        steps = list(run.steps(progress.unreported()))
        progress((done + 1) / RETRAININGS)  # A cancelled run ends quietly, and this is what notices.
        retrainings.append(steps[-1].formula)
    return state if tuple(retrainings) == state.retrainings else replace(state, retrainings=tuple(retrainings))
