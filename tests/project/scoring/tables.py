"""Made-up tables with a typed formula on each scale."""

from functools import cache

import numpy as np
import pandas as pd

from bann_desktop.data.loaded import Source
from bann_desktop.data.reader import read_table
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.scoring.decisions import selected
from bann_desktop.project.scoring.scored import score_source
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import State

PRICES = "Price = 1000\n * 1.2 per 10 of Area from 30 to 120\n * 1.01 per Age from 0 up"
LEAVERS = '(Left is "Yes") = -60 points\n + 10 per Calls from 0 up\n + 30 if Plan is "Monthly"'
CLAIMS = "Claims per Years = 0.2\n * 2 if Age < 25"


def source_of(frame):
    return Source("table.csv", pd.DataFrame(frame).to_csv(index=False).encode())


def state_of(frame, formula):
    return State(Setup.of(read_table(source_of(frame)))).with_formula(parse_formula(formula))


def score(state, frame):
    return score_source(state.scoring_model(), source_of(frame))


def prices(rows, seed):
    random = np.random.default_rng(seed)
    area, age = random.integers(20, 150, rows), random.integers(0, 50, rows)
    price = 1000 * 1.2 ** ((area.clip(30, 120) - 30) / 10) * 1.01**age * random.lognormal(0, 0.1, rows)
    return pd.DataFrame({"Area": area, "Age": age, "Price": price.round()})


def leavers(rows, seed):
    random = np.random.default_rng(seed)
    calls, plan = random.integers(0, 8, rows), random.choice(["Monthly", "Yearly"], rows)
    odds = 2 ** ((-60 + 10 * calls + 30 * (plan == "Monthly")) / 20)
    left = np.where(random.random(rows) < odds / (1 + odds), "Yes", "No")
    return pd.DataFrame({"Calls": calls, "Plan": plan, "Left": left})


def claims(rows, seed):
    random = np.random.default_rng(seed)
    age, years = random.integers(18, 70, rows), random.integers(1, 400, rows)
    return pd.DataFrame({"Age": age, "Years": years, "Claims": random.poisson(0.2 * (1 + (age < 25)) * years)})


@cache
def priced():
    return state_of(prices(2000, 0), PRICES)


@cache
def leaving():
    return state_of(leavers(3000, 0), LEAVERS)


@cache
def claiming():
    return state_of(claims(3000, 0), CLAIMS)


def naive_counts(state, decision, weights):
    """As much weight as the formula itself takes, from the top of the held-out chances, with a tie shared out."""
    chances, left = state.assessment.predicted, state.assessment.actual == 1
    taken = weights[selected(decision, state.formula.predict(state.setup.table)[state.assessment.rows])].sum()
    caught, room = 0, taken
    for chance in np.unique(chances)[::-1]:
        tied = weights[chances == chance].sum()
        caught += min(room, tied) / tied * weights[(chances == chance) & left].sum()
        room -= min(room, tied)
    return taken, round(caught), weights[left].sum() - round(caught), taken - round(caught)
