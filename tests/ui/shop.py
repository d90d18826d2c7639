"""A small table with a column of every kind, and a formula for it with a rule of every kind."""

import numpy as np
import pandas as pd
from PySide6.QtWidgets import QPlainTextEdit

FORMULA = """Sales = 100
  + 50 if Area > 60
  - 20 if Region is one of ("North", "R&D <b>")
  + 30 if 0.5 * Age + Staff > 20
  + 15 if Area > 40 and Age <= 30
  + 10 if Floor is blank
  + 5 if Opened > 2024-06-01"""
THRESHOLD, LEVELS, SUM, CORNER, BLANK, DATE = range(6)


def write_shops(path, rows=400):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "Area": random.uniform(20, 100, rows).round(1),
            "Region": random.choice(["North", "South", "East", "R&D <b>"], rows),
            "Age": random.integers(0, 50, rows),
            "Staff": random.integers(1, 20, rows),
            "Floor": np.where(random.random(rows) < 0.3, np.nan, random.integers(0, 5, rows)),
            "Opened": np.datetime64("2024-01-01") + random.integers(0, 365, rows),
        }
    )
    frame["Sales"] = (
        100
        + 55 * (frame.Area > 65)
        - 20 * frame.Region.isin(["North", "R&D <b>"])
        + 30 * (0.5 * frame.Age + frame.Staff > 20)
        + 25 * (frame.Staff > 15)
        + random.normal(0, 5, rows)
    ).round(1)
    frame.to_csv(path, index=False)
    return path


def type_formula(user, text):
    user.menu("Edit as text")
    user.find(QPlainTextEdit, "The formula as text").setPlainText(text)
    user.click("Apply")
