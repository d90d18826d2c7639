"""Putting a table and a formula before the Explain page."""

import numpy as np
import pandas as pd

from bann_desktop.data.fold_plans import FoldPlan
from bann_desktop.data.loaded import pasted_source
from bann_desktop.data.reader import read_table
from bann_desktop.model.parsing import parse_formula
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.state import State
from bann_desktop.ui.widgets.dialogs import Notice

FORMULA = 'Price = 100\n + 50 if Area > 90\n - 20 if Town is "Elm" and Floor > 2\n + 8 if Sold > 2024-06-30'


def flats(rows=240):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "Deed ID": 7001 + np.arange(rows),
            "Area": random.integers(30, 150, rows),
            "Town": random.choice(["Ash", "Elm", "Oak", ""], rows),
            "Floor": np.where(random.random(rows) < 0.2, np.nan, random.integers(0, 7, rows)),
            "Sold": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 365, rows), "D"),
        }
    )
    return frame.assign(Price=(100 + 50 * (frame["Area"] > 90) + random.normal(0, 9, rows)).round(1))


def analysis_of(frame, text, plan=FoldPlan()):  # noqa: B008 (it is frozen)
    analysis = Analysis.of(read_table(pasted_source(frame.to_csv(index=False))))
    setup = analysis.state.setup.with_plan(plan)
    return analysis.then(State(setup).with_formula(parse_formula(text, setup.table)), "Typed a formula")


def explain(user, frame, text, **how):
    user.document.open(analysis_of(frame, text, **how))
    user.page("Explain")
    return user


def drawn(chart, kind):
    return [mark for mark in chart.canvas.marks if isinstance(mark, kind)]


def complaint(user):
    """The notice that is showing on the page."""
    return next(one for one in user.workspace.explain_page.findChildren(Notice) if one.isVisible())
