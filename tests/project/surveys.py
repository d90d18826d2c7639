"""A made-up survey with three answers, and analyses of it."""

from functools import cache

import numpy as np
import pandas as pd

from bann_desktop.data.loaded import Source
from bann_desktop.data.reader import read_table
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.run import Run
from bann_desktop.project.state import State
from bann_desktop.training.options import Options, Style
from tests.project.analyses import finished

ANSWERS = ("Too little", "Rows", "Too <b>much")  # The second is also a heading of the card.
OPTIONS = Options(style=Style.PLAIN, max_rules=4)
TYPED = """View = ("Too little" = 10, "Rows" = 0, "Too <b>much" = -30) points; blanks count as (Age = 40)
  + (-10, -5, 45) if Country is "USA"
  + (-4, 0.5, 6) per 10 of Age from 20 to 80"""


def survey(rows=900, seed=0):
    random = np.random.default_rng(seed)
    country, age = random.choice(["USA", "Sweden", "Norway"], rows), random.integers(18, 80, rows)
    scores = np.array([np.full(rows, 0.8), 0.03 * (age - 45), -1.5 + 2.2 * (country == "USA")])
    view = np.array(ANSWERS)[(scores + random.gumbel(size=scores.shape)).argmax(axis=0)]
    return pd.DataFrame({"Country": country, "Age": age, "Shoe": random.integers(36, 47, rows), "View": view})


def source_of(frame):
    return Source("survey.csv", frame.to_csv(index=False).encode())


def asked(frame, *positive, **how):
    return Analysis.of(read_table(source_of(frame))).state.setup.with_target("View", *positive, **how)


@cache
def trained(options=OPTIONS):
    analysis = Analysis.of(read_table(source_of(survey())), options)
    return analysis.then(finished(Run(State(analysis.state.setup.with_target("View")), options)), "Trained")
