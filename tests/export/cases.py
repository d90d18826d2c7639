"""Small models that both the SQL and the workbook are tried on."""

from dataclasses import replace
from datetime import datetime

import numpy as np

from bann_desktop.model.dates import to_seconds
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.scoring.decisions import Costs, CutOff, Top
from bann_desktop.model.scoring.model import ScoringModel, SeenColumn
from bann_desktop.model.table import Column, ColumnFormat, Kind, Notation, Table


def bare(text):
    return ScoringModel.bare(parse_formula(text))


CLAIMS = bare("claims per years = 0.1 * 2 if x > 5")
CLAIMS_BY_DAYS = bare("claims per years = 0.1 * 2 if x > 5 where years = days / 400")

# 15 points are reached in two ways, and no points is exactly an even chance.
POINTS = bare("y = -15 points + 10 if x between 2 and 3 + 5 if x between 1 and 2 + 15 if x >= 4 + 9 if x >= 6")
POINTS_ROWS = Table.of(Column.of_numbers("x", np.random.default_rng(0).integers(7, size=40)))
DECISIONS = [CutOff(0.5), Costs(1, 1), Costs(3, 2.5), Top(12), Top(1000)]

DURATIONS = replace(
    bare("y = 0 + 1 * wait - 1 if wait is blank"),
    columns={"wait": SeenColumn(ColumnFormat(Kind.NUMBER, notation=Notation.DURATION))},
)

BLANK_VALUES = replace(
    bare("y = 0 + 1 if ends is blank + 2 if seats is blank + 4 if ends > 2030-01-01"),
    columns={
        "ends": SeenColumn(ColumnFormat(Kind.DATE, blank_values=(to_seconds(datetime(9999, 12, 31)),))),
        "seats": SeenColumn(ColumnFormat(Kind.NUMBER, blank_values=(-999.0,))),
    },
)

# Each has rows of POINTS_ROWS beyond each of its bounds.
BOUNDED = {
    "steps": bare("y = -2 + 4 if x > 1 + 9 if x > 4 never below 0.25 or above 5"),
    "factors": bare("y = 1 * 2 per x never above 10"),
    "points": bare("y = -60 points + 20 * x never below 0.2 or above 0.7"),
}

STAND_INS = bare("""y = 1; blanks count as (x = 4, ratio = 0.5, z = -3)
    + 2 per x from 1 to 8 + 3 if x between 3 and 6 + 5 if x - 2 * z > 9 + 7 * ratio + 11 if z < 0 + 13 if x is blank
    where ratio = x / z""")
STAND_IN_CELLS = {"x": [None, 2, None, 7, 1], "z": [None, None, 1, 0, 4]}
STAND_IN_PREDICTIONS = [42.5, 17.5, 26.5, 16.5, 2.75]

# Of the cells below, with the predictions that they must get.
DOUBLINGS_AND_LOOKUPS = {
    "amounts": (
        bare("""y = 100 + 10 per doubling of size from 2 to 16 + depending on shop ("Élan" = 1, "b" = -2, "O'Hare" = 1)
            + depending on shop ("b" = 0.5) per size from 0 to 10 if size > 3"""),
        [101, 110, 131, 120, 100, 101],
    ),
    "factors": (
        bare("""y = 100 * 1.5 per doubling of size from 2 up * depending on shop ("Élan" = 2, "b" = 0.5)
            * depending on shop ("b" = 2) per 2 of size from 0 to 10"""),
        [200, 300, 506.25, 225, 100, 200],
    ),
}
SIZES, SHOPS = [1, 4, 32, 8, None, -3], ["Élan", "B", "O'Hare", "new", None, "Élan"]

# Where the size is 1 two answers tie, and where it is 32 one has thousands of points.
SEVERAL_ANSWERS = replace(
    bare("""(y is "it's") = ("a b" = 5, "it's" = 5, "=1+1" = -10) points + (0, -12, 40) if shop is "b"
        + (-2, 3, 1.5) per doubling of size from 2 up + (0, 30000, -30000) if size > 30"""),
    decision=CutOff(0.4),
)
LIKELIEST = ["a b", "=1+1", "it's", "it's", "a b", "a b"]
SHOP_ROWS = Table.of(Column.of_numbers("size", SIZES), Column.of_texts("shop", [one or "" for one in SHOPS]))
