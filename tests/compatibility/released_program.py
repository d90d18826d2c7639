"""A program written against release 1. It uses every flag, argument and attribute offered then, and never changes.

Run it in an empty folder. It fails with an AssertionError if any of them has stopped working.
"""

import contextlib
import io
import json
import pickle
import sqlite3
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np
import pandas as pd

from bann_desktop.estimator import BANNRegressor

(command,) = entry_points(group="console_scripts", name="bann")


def bann(*words, status=0):
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(io.StringIO()):
        try:
            ended = command.load()(list(words))
        except SystemExit as stop:
            ended = stop.code
    assert ended == status, (words, ended)
    return printed.getvalue()


random = np.random.default_rng(1)
homes = pd.DataFrame(
    {
        "ID": np.arange(1000, 1240),
        "Area": random.uniform(30, 200, 240).round(1),
        "Zone": random.integers(1, 4, 240),
        "Heating": random.choice(["gas", "oil", "électrique"], 240),
        "Agent": random.choice([f"Agent {letter}" for letter in "ABCDEFGHIJKL"], 240),
        "Sold": pd.to_datetime("2023-01-01") + pd.to_timedelta(random.integers(0, 700, 240), "D"),
    }
)
homes["Price"] = (100 + 60 * (homes.Area > 100) + 25 * (homes.Heating == "gas") + random.normal(0, 3, 240)).round(1)
homes["Quick"] = np.where(random.random(240) < np.where(homes.Area > 100, 0.1, 0.7), "yes", "no")
homes.to_csv("homes.csv", index=False)
homes.to_excel("homes.xlsx", sheet_name="Sales", index=False)
homes.to_csv("european.csv", index=False, sep=";", decimal=",", date_format="%d/%m/%Y", encoding="cp1252")
homes.rename(columns={"Area": "Size"}).to_csv("renamed.csv", index=False)
european = ["--header-row", "1", "--encoding", "cp1252", "--separator", ";", "--decimal", "comma"]
european += ["--date-order", "day-first"]
kinds = ["--as-number", "Area", "--as-category", "Zone", "--as-date", "Sold"]

assert bann("--version").startswith("BANN Desktop ")
assert "train" in bann("--help")
bann("train", status=2)
bann("show", "absent.bann", status=1)

question = ["--target", "Quick", "--positive", "no", "--use", "ID", "--ignore", "Agent"]
seen = json.loads(bann("inspect", "european.csv", "--json", *question, *european, *kinds))
columns = {column["name"]: column for column in seen["columns"]}
assert (seen["rows"], type(seen["notices"])) == (240, list)
assert {"kind": "number", "use": True, "missing": 0, "max": homes.Area.max()}.items() <= columns["Area"].items()
assert np.isclose(columns["Area"]["mean"], homes.Area.mean())
assert (columns["Zone"]["levels"], columns["ID"]["use"], columns["Agent"]["use"]) == (3, True, False)
assert columns["Sold"]["min"] == f"{homes.Sold.min():%Y-%m-%d}"
assert "Area" in bann("inspect", "homes.xlsx", "--sheet", "Sales")

price = ["--target", "Price", "--ignore", "Quick"]
without = [word for kind in ("sum", "blank", "and") for word in ("--without", kind)]
for flags in (
    ["--rules", "2", "--method", "paper", "--max-columns", "1"],
    ["--rules", "2", "--method", "search", "--max-formula-columns", "2", "--without", "categories", *without],
    ["--split-by-time", "Sold", "--refit", "--max-columns", "1", "--use", "ID"],
    ["--split-by-group", "Agent", "--seed", "4", *without],
):
    assert " if Area " in bann("train", "european.csv", *price, *flags, *european, *kinds)
assert " if Area " not in bann("train", "homes.csv", *price, "--rules", "1", "--without", "threshold", *without)
bann("train", "homes.xlsx", "--sheet", "Sales", "--target", "Quick", "--positive", "no", "--output", "quick.bann")
assert bann("show", "quick.bann").startswith('(Quick is "no") = 0.')

bann("train", "homes.csv", *price, "-o", "homes.bann")
text = bann("show", "homes.bann")
assert all(line.split()[0] in "+-" and line.split()[2] == "if" for line in text.splitlines()[1:])
bann("predict", "homes.bann", "homes.csv", "-o", "scored.csv")
scored = pd.read_csv("scored.csv")
added = {"prediction", "prediction_low", "prediction_high", "reason_1", "reason_2", "reason_3", "warnings"}
assert {*homes.columns, *added} <= set(scored.columns)
assert (scored.prediction - homes.Price).abs().mean() < 4

for suffix in ("json", "txt", "html", "pdf"):
    bann("export", "homes.bann", "-o", f"model.{suffix}")
assert Path("model.txt").read_text(encoding="utf-8") == text
assert Path("model.pdf").read_bytes().startswith(b"%PDF")
for model, file, flags in (
    ("model.json", "european.csv", european),
    ("model.txt", "renamed.csv", ["--rename", "Area", "Size"]),
    ("homes.bann", "homes.xlsx", ["--sheet", "Sales"]),
):
    bann("predict", model, file, "-o", "again.xlsx", *flags)
    assert pd.read_excel("again.xlsx").prediction.tolist() == scored.prediction.tolist()

for file, flags in (("european.csv", european), ("renamed.csv", ["--rename", "Area", "Size"])):
    bann("explain", "homes.bann", file, "-o", "shap.csv", *flags)
    shap = pd.read_csv("shap.csv")
    assert (shap.columns[0], shap.columns[-1], "Area" in shap) == ("baseline", "prediction", True)
    assert np.allclose(shap.iloc[:, :-1].sum(axis=1), scored.prediction)

bann("export", "model.json", "-o", "live.xlsx", "--data", "homes.csv")
assert np.allclose(pd.read_excel("live.xlsx", sheet_name="Predictions").prediction, scored.prediction)
for dialect in ("spark", "postgresql", "duckdb", "sqlite"):
    bann("export", "homes.bann", "-o", "query.sql", "--table", "homes", "--dialect", dialect)
with contextlib.closing(sqlite3.connect(":memory:")) as database:
    pd.read_csv("homes.csv").to_sql("homes", database, index=False)
    answer = pd.read_sql(Path("query.sql").read_text(encoding="utf-8"), database)
assert np.allclose(answer.prediction, scored.prediction)

X, y = homes[["Area", "Heating", "Sold"]], homes.Price
for model in (
    BANNRegressor(),
    BANNRegressor(2, "paper", 1, np.random.RandomState(0)),
    BANNRegressor(n_rules=2, method="search", max_columns=3, random_state=None),
):
    assert model.fit(X, y) is model
    assert {"n_rules", "method", "max_columns", "random_state"} <= set(model.get_params())
    assert (model.n_features_in_, list(model.feature_names_in_)) == (3, list(X.columns))
    assert str(model.formula_).startswith("Price = ")
    assert all(str(rule) in str(model.formula_) and rule.amount for rule in model.formula_.rules)
    assert np.allclose(model.shap_values(X).sum(axis=1) + model.expected_value_, model.predict(X))
    assert model.score(X, y) > 0.95
    assert pickle.loads(pickle.dumps(model)).predict(X).tolist() == model.predict(X).tolist()
rates = BANNRegressor().set_params(n_rules=1).fit(X.to_numpy()[:, :2], homes.Quick).predict(X.to_numpy()[:, :2])
assert np.isclose(rates.mean(), (homes.Quick == "yes").mean(), atol=0.01)
