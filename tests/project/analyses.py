"""An untidy table of flats, analyses of it, and short ways to set up and train any table."""

from dataclasses import replace
from datetime import date, timedelta
from functools import cache

import numpy as np

from bann_desktop.data.fold_plans import FoldPlan
from bann_desktop.data.loaded import Source
from bann_desktop.data.reader import read_table
from bann_desktop.model.folds import FoldsBy
from bann_desktop.model.metrics import measure
from bann_desktop.model.parsing import parse_formula
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.run import Run
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import State
from bann_desktop.training.options import Options

OPTIONS = Options(max_rules=4, seed=3)


def setup_for_y(frame):
    return Setup.of(read_table(Source("t.csv", frame.to_csv(index=False).encode()))).with_target("y")


def finished(run):
    return run.outcome(list(run.steps()))


def flats_csv():
    """With a title, a total, an ID, a column that gives the price away, blanks and an unreadable cell."""
    random = np.random.default_rng(0)
    lines, total = ["Ventes 2024;;;;;;;", "ID;Living area;Floor;Heating;Sold;Lift;Commission;Price"], 0
    for row in range(200):
        area, floor = round(random.uniform(20, 150), 1), random.choice(["", "1", "2", "3", "4", "5"])
        heating, lift = random.choice(["gas", "Gas ", "fioul", "électrique"]), random.choice(["yes", "no"])
        sold = date(2024, 1, 1) + timedelta(int(random.integers(360)))
        price = round(1000 + 600 * (area > 70) - 250 * (heating == "fioul") + random.normal(0, 40))
        area, commission = (f"{number:.2f}".replace(".", ",") for number in (area, 0.03 * price))
        cells = [row + 1, "ask" if row == 7 else area, floor, heating, f"{sold:%d/%m/%Y}", lift, commission]
        lines.append(";".join(map(str, [*cells, "" if row == 5 else price])))
        total += price * (row != 5)
    return "\r\n".join([*lines, f"Total;;;;;;;{total}", ""]).encode("cp1252")


@cache
def opened():
    return Analysis.of(read_table(Source("flats.csv", flats_csv())))


@cache
def trained():
    analysis = replace(opened(), options=OPTIONS)
    analysis = analysis.then(State(analysis.state.setup.with_target("Price")), "Chose Price")
    return analysis.then(finished(Run(analysis.state, OPTIONS)), "Trained")


def with_rule(state, text):
    return state.with_formula(parse_formula(f"{state.formula}\n{text}"))


@cache
def worked_on():
    """A step of every kind, with the last two undone."""
    analysis = trained()
    changes = {
        "Added a rule": lambda state: with_rule(state, '+ 9 if month(Sold) is "May"; name "Spring ""é"""; locked'),
        "Refitted": State.refitted,
        "Ignored Floor": lambda state: state.with_setup(state.setup.with_roles({"Floor": False, "ID": True})),
        "Tested by time": lambda state: state.with_setup(state.setup.with_plan(FoldPlan(FoldsBy.TIME, "Sold", 5))),
        "Pasted": lambda state: state.with_formula(parse_formula('(Lift is "no") = 0.5 + 0.1 if Floor is blank')),
    }
    for description, change in changes.items():
        analysis = analysis.then(change(analysis.state), description)
    return analysis.with_note(3, "Agreed <by> phone\n☎").at(5).measured()


def own_errors(state):
    """On the rows that the formula learnt from."""
    table, target = state.fit_rows()
    return measure(target, state.formula.predict(table))
