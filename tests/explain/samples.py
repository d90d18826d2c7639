"""A small table with every kind of column, and a formula with every kind of rule."""

from datetime import datetime

import numpy as np

from bann_desktop.model.dates import DAY, to_seconds
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.table import Column, Table

EVERY_RULE = parse_formula("""
    y = 10
      + 3 if a > 0.4
      - 2 if b <= 0.2
      + 1.5 if a > 0.1 and a <= 0.7
      + 4 if 0.1 * a + b > 0.23
      - 1 if -2 * a + b <= -0.4
      + 2.5 if a - 0.5 * b + c > 1
      - 3.5 if -a + 0 * b > -0.5
      + 0.7 if a + a - b > 0
      + 0.9 if a + 2 * a <= 1.2
      + 6 if b + 0.3 * (kind is "red") > 0.5
      - 5 if c + 2 * (kind is "red") - (kind is "blue") <= 2
      + 1.1 if a + (kind is "green") - 0.5 * (month(day) is "March") > 0.5
      + 1.3 if (weekday(day) is "Monday") + (month(day) is "April") > 0
      + 2.2 if kind is one of ("red", "GREEN")
      - 0.6 if kind is not "blue" and c > 1
      + 1.7 if b is blank
      + 0.8 if kind is not blank and day > 2024-03-20 and a <= 0.5
      - 1.9 if weekday(day) is not one of ("Saturday", "Sunday") and day <= 2024-04-02 12:00
      + 99 if c > 2; off
""")

_SLOPES = """
      {} per 0.1 of a from 0.1 to 0.7
      {} per b from 0.3 down if kind is "red"
      {} per a from 0 up if a < 0.6 and c >= 2
      {} per b if a between 0.2 and 0.5 and kind is not "blue"
      {} per month of day from 2024-03-10 up if weekday(day) is "Monday" and month(day) is "April" and c > 0
      {} if c between 1 and 2
      {} if 0.1 * a + b >= 0.23
      {} if a - b + c < 1
      {} if month(day) is "March" and weekday(day) is "Friday" and a > 0.2
      {} per c from 1 to 3
      {} per doubling of a from 0.2 to 0.8 if c > 0
"""
_LOOKUPS = """
      {0} depending on kind ("red" = {1}, "Green" = {2}, "pink" = {1})
      {0} depending on kind ("blue" = {1}, "green" = {2}) per b from 0 to 0.5 if c >= 1
"""
# One formula of slopes, ranges and lookups for each scale.
SLOPED = {
    name: parse_formula(first + _SLOPES.format(*amounts.split(",")) + _LOOKUPS.format(*entries.split()))
    for name, first, amounts, entries in [
        ("add", "y = 10", "+ 3,- 2,+ 1.5,+ 4,- 1,+ 2.5,- 3.5,+ 0.7,+ 6,- 0.9,+ 1.2", "+ 2 -0.5"),
        ("percent", "y = 10", "* 1.1,* 0.8,* 1.5,* 2,* 0.9,* 1.25,* 0.7,* 1.07,* 1.6,* 0.85,* 1.3", "* 1.2 0.9"),
        ("odds", "y = 10 points", "+ 3,- 20,+ 15,+ 40,- 10,+ 25,- 35,+ 7,+ 60,- 9,+ 12", "+ 20 -5"),
    ]
}


def mixed_table(rows, seed=0):
    """Few different values, so that many rows and pairs of rows are exactly on a threshold."""
    random = np.random.default_rng(seed)

    def with_blanks(values):
        return np.where(random.random(rows) < 0.15, np.nan, values)

    return Table.of(
        Column.of_numbers("a", with_blanks(random.integers(-2, 10, rows) / 10)),
        Column.of_numbers("b", with_blanks(random.integers(-2, 7, rows) / 10)),
        Column.of_numbers("c", random.integers(0, 4, rows)),
        Column.of_texts("kind", random.choice(["red", "Red ", "green", "blue", "", f"new {seed}"], rows).tolist()),
        Column.of_dates("day", with_blanks(to_seconds(datetime(2024, 3, 1)) + DAY * random.integers(0, 60, rows))),
    )


WIDE = Table.of(*(Column.of_numbers(f"x{i}", np.random.default_rng(i).random(200)) for i in range(30)))
WIDE_FORMULA = parse_formula("y = 1" + "".join(f"\n + {i + 1}.37 if x{i} > 0.5" for i in range(30)))
