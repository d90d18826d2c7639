"""A program that follows release 3's manual. It uses what that adds to release 2's, and never changes.

Run it in an empty folder. It fails with an AssertionError if any of that has stopped working.
"""

import contextlib
import io
import json
import pickle
import zipfile
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np
import pandas as pd

from bann_desktop.estimator import BANNClassifier, BANNRegressor

(command,) = entry_points(group="console_scripts", name="bann")


def bann(*words):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert command.load()(list(words)) == 0, words
    return printed.getvalue()


def trained(target, *flags, file="members.csv"):
    """Its JSON. The project is left in last.bann."""
    ignored = [word for name in targets if name != target for word in ("--ignore", name)]
    words = ["train", file, "--target", target, *ignored, "--style", "plain", *flags]
    return json.loads(bann(*words, "--json", "-o", "last.bann"))


def predicted(model="last.bann", file="members.csv"):
    bann("predict", model, file, "-o", "scored.csv")
    return pd.read_csv("scored.csv")


def forecast(file, *flags):
    bann("forecast", file, *flags, "-o", "ahead.csv")
    return pd.read_csv("ahead.csv")


random, rows = np.random.default_rng(3), 600
members = pd.DataFrame(
    {
        "Age": random.integers(18, 80, rows),
        "Region": random.choice(["East", "North", "West"], rows),
        "Sex": random.choice(["F", "M"], rows),
        "Broker": random.choice([f"Broker {letter}" for letter in "ABCDEFGHIJKLMNO"], rows),
        "Years": random.uniform(0.5, 3, rows).round(1),
    }
)
is_east, is_old = members.Region == "East", members.Age >= 50
members["Fee"] = (200 + 4 * members.Age + 60 * (members.Sex == "M") + random.normal(0, 9, rows)).round(1)
members["Visits"] = random.poisson(members.Years * np.where(is_east, 4, 1))
members["Left"] = np.where(random.random(rows) < np.where(is_east, 0.7, 0.1), "yes", "no")
usual_plan = np.select([is_east, is_old], ["Gold", "Silver"], "Basic")
members["Plan"] = np.where(random.random(rows) < 0.8, usual_plan, random.choice(["Gold", "Silver", "Basic"], rows))
members.to_csv("members.csv", index=False)
targets = ["Fee", "Visits", "Left", "Plan"]

# A training's figures.
result = trained("Fee", "--split-at-random", "--label", "Fee", "Yearly fee", "--unit", "Fee", "€")
assert result["formula"].strip() == bann("show", "last.bann").strip()
assert (result["rows"], result["folds"], result["sealed"], type(result["warnings"])) == (rows, "random", None, list)
assert result["held_out"]["rows"] == rows
assert result["held_out"]["typical_miss"] < result["held_out"]["mse"] ** 0.5 < 15
assert result["held_out"]["r2"] > 0.9
scored = predicted()
assert np.allclose(scored.difference, members.Fee - scored.prediction)

# Reports and queries.
bann("export", "last.bann", "-o", "short.html")
bann("export", "last.bann", "-o", "long.html", "--appendix")
short, long = (Path(name).read_text(encoding="utf-8") for name in ("short.html", "long.html"))
assert ("Yearly fee" in short, "€" in short, len(long) > len(short)) == (True, True, True)
bann("export", "last.bann", "-o", "report.docx")
with zipfile.ZipFile("report.docx") as document:
    assert b"Yearly fee" in document.read("word/document.xml")
for dialect in ("mysql", "sqlserver"):
    bann("export", "last.bann", "-o", "query.sql", "--table", "members", "--dialect", dialect)
    assert "members" in Path("query.sql").read_text(encoding="utf-8")

# Other ways to hold rows out.
result = trained("Fee", "--split-by-group", "Broker", "--split-at", "20%")
assert (result["folds"], result["folds_column"]) == ("group", "Broker")
assert result["rows"] + result["sealed"]["rows"] == rows
result = trained("Fee", "--rules", "2")
assert (result["folds"], result["held_out"]) == (None, None)

# A typing slip, and a cap.
members.assign(Fee=members.Fee.mask(members.index == 0, 450_000)).to_csv("slip.csv", index=False)
assert trained("Fee", "--rules", "1", file="slip.csv")["rows"] == rows - 1
assert trained("Fee", "--rules", "1", "--keep-slips", file="slip.csv")["rows"] == rows
trained("Fee", "--cap", "300", "--rules", "0")
assert np.allclose(predicted().prediction, members.Fee.clip(upper=300).mean(), rtol=0.005)

# A rate, and a yes or no.
assert trained("Visits", "--exposure", "Years")["held_out"]["lifts"]
assert {"log_loss", "auc", "gini", "ks", "top_tenth"} <= set(trained("Left")["held_out"])
scored = predicted()
assert np.allclose(scored.prediction, 1 / (1 + 2 ** (-scored.points / 20)))

# Several answers.
assert trained("Plan")["held_out"]["share_right"] > 0.75
scored = predicted()
assert np.allclose(scored[["chance_Basic", "chance_Gold", "chance_Silver"]].sum(axis=1), 1)
assert (scored.prediction == usual_plan).mean() > 0.95
trained("Plan", "--answer", "Gold", "--answer", "Silver")
assert {name for name in predicted() if "chance_" in name} == {"chance_Gold", "chance_Silver", "chance_Other"}

# What a formula's text can now say.
text = """Fee = 10; blanks count as (Age = 40)
  + 100 per doubling of Age from 20 to 80
  + depending on Region ("East" = -50, "North" = 5)
  never below 0 or above 200
"""
Path("typed.txt").write_text(text, encoding="utf-8")
Path("cases.csv").write_text("Age,Region\n20,East\n,North\n40,West\n80,North\n", encoding="utf-8")
assert np.allclose(predicted("typed.txt", "cases.csv").prediction, [0, 115, 110, 200])

# Two groups, within each level of another column.
others = [word for name in targets[1:] for word in ("--ignore", name)]
between = ["--between", "Sex", "M", "F", "--within", "Region"]
within = json.loads(bann("gap", "members.csv", "--target", "Fee", *others, *between, "--json"))["within"]
assert set(within) == {"East", "North", "West"}
assert all(45 < one["low"] < one["gap"] < one["high"] < 75 and "raw" in one for one in within.values())

# Forecasts. One shop sells twice as much as the other, and both sell half as much again in December.
days = pd.date_range("2019-01-01", "2023-12-31")
sales = pd.concat([pd.DataFrame({"Day": days, "Shop": shop, "Sales": size}) for shop, size in (("A", 50), ("B", 100))])
sales["Sales"] = (sales.Sales * np.where(sales.Day.dt.month == 12, 1.5, 1) * random.normal(1, 0.05, len(sales))).round()
sales.to_csv("sales.csv", index=False)
monthly = ["--target", "Sales", "--periods", "12", "--date", "Day", "--by", "Shop", "--per", "month"]
ahead = forecast("sales.csv", *monthly, "--average", "--scale", "percent", "--count-rows-alike", "--save", "ahead.bann")
assert list(ahead.columns) == ["Day", "Shop", "prediction", "prediction_low", "prediction_high"]
assert (len(ahead), ahead.Day.min(), ahead.Day.max()) == (24, "2024-01-01", "2024-12-01")
expected = ahead.Shop.map({"A": 50, "B": 100}) * np.where(ahead.Day == "2024-12-01", 1.5, 1)
assert np.allclose(ahead.prediction, expected, rtol=0.05)
assert ahead.prediction.between(ahead.prediction_low, ahead.prediction_high).all()
ahead[["Day", "Shop"]].to_csv("future.csv", index=False)
assert np.allclose(predicted("ahead.bann", "future.csv").prediction, ahead.prediction, rtol=0.001)
bann("forecast", "sales.csv", *monthly, "-o", "ahead.xlsx")
assert np.isclose(pd.read_excel("ahead.xlsx", engine="calamine").prediction.sum(), 150 * (366 + 31 / 2), rtol=0.05)
sums = sales.pivot_table("Sales", "Shop", sales.Day.dt.strftime("%Y-%m"), "sum")
sums.to_csv("wide.csv")
assert np.isclose(forecast("wide.csv", "--target", "Value", "--periods", "1").prediction.sum(), 150 * 31, rtol=0.05)

# The estimators.
X = members[["Age", "Region"]]
classifier = BANNClassifier().fit(X, members.Plan)
assert list(classifier.classes_) == ["Basic", "Gold", "Silver"]
assert classifier.predict(X).tolist() == classifier.classes_[classifier.predict_proba(X).argmax(axis=1)].tolist()
assert np.allclose(classifier.shap_values(X).sum(axis=1) + classifier.expected_value_, classifier.decision_function(X))
assert pickle.loads(pickle.dumps(classifier)).score(X, members.Plan) > 0.75
months = pd.DataFrame({"Month": pd.period_range("2019-01", periods=60, freq="M")})
for dates in (months, months.Month.dt.strftime("%Y-%m-%d").to_frame()):
    assert BANNRegressor(n_rules=1, style="plain").fit(dates, np.arange(60.0)).score(dates, np.arange(60.0)) > 0.99
