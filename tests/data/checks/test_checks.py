"""What is set aside or warned about, and, as much, what is not."""

import numpy as np
import pandas as pd
import pytest

from bann_desktop.data.checks import check_table, input_names
from bann_desktop.data.targets import make_target
from bann_desktop.estimator.inputs import table_from_frame

ROWS = 400
RANDOM = np.random.default_rng(0)
AREA = RANDOM.uniform(30, 200, ROWS).round(1)
PRICE = (2500 * AREA * RANDOM.lognormal(0, 0.2, ROWS)).round()
LEFT = RANDOM.random(ROWS) < 0.15
COUNT = np.arange(ROWS)
NOISE = RANDOM.normal(size=ROWS)


def findings(columns, target=PRICE):
    table = table_from_frame(pd.DataFrame({"Area": AREA, **columns, "Price": target}))
    return check_table(table, make_target(table, "Price"))


def codes(columns, target=PRICE):
    return {(found.column, found.code) for found in findings(columns, target) if found.code != "yes-no"}


def but(values, changes):
    changed = np.array(values, dtype=float)
    changed[list(changes)] = list(changes.values())
    return changed


@pytest.mark.parametrize(
    ("name", "values", "code"),
    [
        ("Unnamed: 0", COUNT, "identifier"),
        ("Line", COUNT + 1, "identifier"),
        ("Entry", RANDOM.permutation(ROWS) + 5000, "identifier"),
        ("Entry", np.sort(RANDOM.choice(ROWS + 100, ROWS, replace=False)), "identifier"),
        *((name, RANDOM.choice(10**6, ROWS), "identifier") for name in ("ID", "No.", "Deed number", "orderId", "Deed")),
        ("Label", [f"K-{row:04}" for row in COUNT], "identifier"),
        ("Address", [f"{row * 5 // 6} Elm Street" for row in COUNT], "identifier"),
        ("Customer ID", COUNT // 4, "identifier"),
        ("Customer", [f"C{row // 4}" for row in COUNT], "identifier"),
        *((name, 5_200_000 + 7 * (COUNT // 2), "identifier") for name in ("Transaction number", "Belegnr", "Receipt")),
        ("Invoice no.", COUNT // 16, "identifier"),
        ("Cheap", (PRICE < 2e5) * 1, "gives-away"),
        ("Quartile", pd.qcut(PRICE, 4, labels=False), "gives-away"),
        ("Remark", [f"rang back about invoice {row // 2}" for row in COUNT], "free-text"),
        ("Country", ["Peru"] * ROWS, "constant"),
        ("Spare", [np.nan] * ROWS, "constant"),
        ("Copy", PRICE, "gives-away"),
        ("Copy", but(PRICE, {3: 0, 9: 1e9, 20: np.nan}), "gives-away"),
        ("Commission", (0.03 * PRICE).round(2), "gives-away"),
        ("Fee", (500 + 0.03 * PRICE).round(), "gives-away"),
        ("Thousands", (PRICE / 1000).round(-1), "gives-away"),
        ("Log", np.log10(PRICE).round(2), "gives-away"),
        ("Root", np.sqrt(PRICE), "gives-away"),
        ("Tax", np.where(PRICE < 2e5, 0.02 * PRICE, 0.08 * PRICE - 12_000).round(), "gives-away"),
        ("Band", pd.cut(PRICE, [0, 2e5, 4e5, np.inf]).astype(str), "gives-away"),
        ("Price per m²", (PRICE / AREA).round(), "gives-away"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_columns_that_are_set_aside(name, values, code):
    (found,) = findings({name: values})
    assert (found.column, found.code, found.sets_aside) == (name, code, True)
    assert f'"{name}"' in found.message


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Valuation", (PRICE * (1 + 0.02 * NOISE)).round()),
        ("Income", RANDOM.choice(10**6, ROWS, replace=False)),
        ("Population", np.sort(RANDOM.choice(10**6, ROWS, replace=False))),
        ("Number of visits", RANDOM.choice(10**6, ROWS, replace=False)),
        ("Paid", RANDOM.choice(10**6, ROWS, replace=False)),
        *((name, RANDOM.choice(10**5, ROWS, replace=False)) for name in ("Visitors (no.)", "Sheep, number", "Loan")),
        ("Week number", COUNT % 52 + 1),
        ("Claim amount", RANDOM.integers(1, 300, ROWS) * 50),
        ("Year", COUNT + 1600),
        ("Price index", RANDOM.integers(80, 160, ROWS)),
        ("Shop ID", COUNT % 12),
        ("District", [f"D{row % 140}" for row in COUNT]),
        ("Plan", [f"the plan with {row % 3} extras" for row in COUNT]),
        ("Garden", np.where(LEFT, "x", None)),
        ("Floor", np.where(AREA > 120, np.nan, COUNT % 9)),
        ("Score", COUNT % 100),
        ("Change", COUNT % 30 - 1),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_columns_that_raise_no_alarm(name, values):
    assert codes({name: values}) == set()


@pytest.mark.parametrize(("unpaid", "gives_away"), [(0, True), (0.15, True), (0.7, False)])
def test_a_count_of_claims_gives_their_cost_away_although_some_cost_nothing(unpaid, gives_away):
    random = np.random.default_rng(1)
    claims = random.poisson(0.3, ROWS)
    cost = claims * random.lognormal(7, 1, ROWS).round() * (random.random(ROWS) >= unpaid)
    assert (("Claims", "gives-away") in codes({"Claims": claims}, cost)) == gives_away


@pytest.mark.parametrize(
    ("values", "gives_away"),
    [
        (np.where(LEFT, "moved", None), True),
        (np.where(LEFT & (COUNT % 5 > 0), "moved", None), True),
        (np.where(LEFT, np.nan, NOISE), True),
        (np.where(LEFT, AREA, 0), True),
        (np.where(LEFT, "closed", np.where(COUNT % 2, "active", "paused")), True),
        (np.where(LEFT ^ (COUNT % 12 == 0), "complained", None), False),
        (np.where(~LEFT & (COUNT % 9 == 0), "loyal", None), False),
        (LEFT * 3 + NOISE, False),
    ],
)
def test_what_gives_a_yes_or_no_away(values, gives_away):
    assert codes({"Clue": values}, np.where(LEFT, "yes", "no")) == ({("Clue", "gives-away")} if gives_away else set())


def test_groups_far_apart_are_no_bands():
    assert codes({"Kind": np.where(LEFT, "villa", "flat")}, 100 * LEFT + NOISE) == set()


@pytest.mark.parametrize(
    ("columns", "target", "expected"),
    [
        ({"Age": but(COUNT % 60, {1: 9999})}, PRICE, ("Age", "blank-code")),
        ({"Age": but(COUNT % 600, {1: -99, 2: -99})}, PRICE, ("Age", "blank-code")),
        ({"Days": np.where(LEFT, -1, COUNT % 90 + 1)}, PRICE, ("Days", "blank-code")),
        ({"Town": ["Le Mans", "Le  Mans"] * (ROWS // 2)}, PRICE, ("Town", "spellings")),
        ({"Land": PRICE - 90 * AREA**1.5, "House": 90 * AREA**1.5}, PRICE, (None, "adds-up")),
        ({"Clue": LEFT * 10 + NOISE}, LEFT, ("Clue", "decides")),
        ({"Open": ~LEFT * 1}, ~LEFT * PRICE, ("Open", "decides")),
        ({"Feet": but(AREA * 10.7639, {4: 900, 9: 70})}, PRICE, ("Feet", "same-measure")),
        ({}, (PRICE * np.random.default_rng(1).lognormal(0, 2, ROWS)).round(), ("Price", "long-tail")),
        ({}, but(PRICE, {5: 3e8}), ("Price", "outliers")),
        ({}, but(PRICE, {5: np.nan}), ("Price", "blank-target")),
        ({}, COUNT < 6, ("Price", "few-rows")),
    ],
)
def test_warnings_set_nothing_aside(columns, target, expected):
    assert codes(columns, target) == {expected}
    assert not any(found.sets_aside for found in findings(columns, target))


@pytest.mark.parametrize(
    ("columns", "inputs"),
    [
        ({"Square feet": (AREA * 10.7639).round()}, ("Area",)),
        ({"Feet": but(AREA * 10.7639, {4: np.nan})}, ("Area",)),
        ({"Area": but(AREA, {4: np.nan}), "Feet": AREA * 10.7639}, ("Feet",)),
        ({"Area": but(AREA, {4: np.nan}), "Feet": but(AREA * 10.7639, {5: np.nan})}, ("Area", "Feet")),
        ({"Zone": COUNT % 3 + 1, "Name": np.array(["N", "E", "S"])[COUNT % 3]}, ("Area", "Name")),
    ],
)
def test_of_one_measure_in_two_columns_the_one_that_tells_all_is_used(columns, inputs):
    table = table_from_frame(pd.DataFrame({"Area": AREA, **columns, "Price": PRICE}))
    assert input_names(table, "Price", findings(columns), {}) == inputs


def test_the_next_column_of_a_measure_takes_over():
    table = table_from_frame(pd.DataFrame({"Area": AREA, "Feet": AREA * 10.7639, "Yards": AREA * 1.196}))
    found = check_table(table, None)
    assert input_names(table, None, found, {"Area": False}) == ("Feet",)
    assert input_names(table, None, found, {"Area": False, "Feet": False}) == ("Yards",)
    assert input_names(table, None, found, {"Area": False, "Yards": True}) == ("Yards",)
    assert input_names(table, None, found, {"Yards": True}) == ("Area", "Yards")


def test_duplicates_are_counted_whatever_their_row_numbers():
    rows = np.r_[COUNT, :7]
    table = table_from_frame(
        pd.DataFrame({"No.": range(len(rows)), "Area": AREA[rows], "Price": PRICE[rows] + NOISE[rows]})
    )
    assert "7 duplicate rows" in check_table(table.select(["Area", "Price"]), None)[-1].message
    assert "7 duplicate rows" in check_table(table, None)[-1].message


def test_rows_alike_by_chance_are_no_duplicates():
    assert check_table(table_from_frame(np.random.default_rng(1).integers(0, 3, (ROWS, 3))), None) == ()


def test_the_user_has_the_last_word():
    table = table_from_frame(pd.DataFrame({"ID": COUNT, "Area": AREA, "Price": PRICE}))
    found = check_table(table, None)
    assert input_names(table, "Price", found, {}) == ("Area",)
    assert input_names(table, "Price", found, {"ID": True, "Area": False, "Price": True}) == ("ID",)


@pytest.mark.parametrize("seed", range(20))
def test_ranks_and_cuts_are_caught_on_any_draw(seed):
    random = np.random.default_rng(seed)
    pay = np.sort(random.lognormal(10.5, 0.3, 170).round(-2))[::-1]  # Sorted, and with ties.
    change = random.normal(size=170).round(2)
    table = table_from_frame(
        pd.DataFrame({"Rank": range(1, 171), "Low": (pay < 30_000) * 1, "Change": change, "Up": change > 0, "Pay": pay})
    )
    assert input_names(table, "Pay", check_table(table, make_target(table, "Pay")), {}) == ("Change", "Up")
    assert ("Change", "decides") in {(one.column, one.code) for one in check_table(table, make_target(table, "Up"))}


def test_time_is_no_rank_of_something_that_only_grows():
    table = table_from_frame(pd.DataFrame({"Week": COUNT + 1, "Members": np.cumsum(AREA**3)}))
    assert check_table(table, make_target(table, "Members")) == ()


def test_a_few_rows_of_a_smooth_relation_give_nothing_away():
    weight = np.array([115, 117, 120, 123, 126, 129, 132, 135, 139, 142, 146, 150, 154, 159, 164])
    table = table_from_frame(pd.DataFrame({"height": range(58, 73), "Tenth": (weight / 10).round(1), "weight": weight}))
    assert input_names(table, "weight", check_table(table, make_target(table, "weight")), {}) == ("height",)


def test_text_is_called_an_id_only_by_its_name():
    (found,) = findings({"Reading": [f"{row}ft {row % 12}in" for row in COUNT]})
    assert "ID" not in found.reason
    assert "text" in found.reason


def test_a_known_quantity_is_neither_an_id_nor_a_code():
    table = table_from_frame(pd.DataFrame({"Call no.": but(COUNT, {7: 9999}), "Area": AREA}))
    assert check_table(table, None)
    assert not check_table(table, None, quantities=["Call no."])


@pytest.mark.parametrize("seed", range(20))
def test_a_flag_with_a_strong_effect_is_no_band(seed):
    random = np.random.default_rng(seed)
    flag = random.integers(0, 2, 100)
    table = table_from_frame(pd.DataFrame({"Flag": flag, "y": 4.5 * flag + random.normal(size=100)}))
    assert check_table(table, make_target(table, "y")) == ()
