import os
import sqlite3
from contextlib import closing
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bann_desktop.export.sql import DIALECTS, sql_text
from bann_desktop.model.conditions import OneOf, Threshold
from bann_desktop.model.formula import MOST_RULES, Formula
from bann_desktop.model.lines import Rule
from bann_desktop.model.scoring_model import ScoringModel
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.text.parsing import parse_formula
from bann_desktop.support.errors import UserError
from tests.export.awkward import FORMULA, KINDS, awkward_cells, card_of, table_of
from tests.export.engines import ENGINES, SERVERS

NATIVE = {Kind.NUMBER: "DOUBLE PRECISION", Kind.CATEGORY: "TEXT", Kind.DATE: "TIMESTAMP"}


@pytest.fixture(scope="module", params=DIALECTS)
def predict(request):
    """Every dialect on offer must have an engine here."""
    if request.param in SERVERS and os.environ.get("BANN_TEST_SQL_SERVERS") != "1":
        pytest.skip("set BANN_TEST_SQL_SERVERS=1 to start PostgreSQL and Spark")
    with ENGINES[request.param]() as run:

        def predict(card, types, cells):
            columns = [[str(cell) if isinstance(cell, datetime) else cell for cell in cells[name]] for name in types]
            rows = [(number, *row) for number, row in enumerate(zip(*columns, strict=True))]
            scored = run({"row": "INTEGER"} | types, rows, sql_text(card, "data", request.param))
            return [row["prediction"] for row in sorted(scored, key=lambda row: row["row"])]

        yield predict


def bare(text):
    return ScoringModel.bare(parse_formula(text))


@pytest.mark.parametrize("number", ["DOUBLE PRECISION", "REAL", "DECIMAL(9, 2)"])
def test_every_awkward_row_gets_the_apps_prediction(predict, number):
    cells, types = awkward_cells(), NATIVE | {Kind.NUMBER: number}
    found = predict(card_of(), {name: types[kind] for name, kind in KINDS.items()}, cells)
    assert found == FORMULA.predict(table_of(cells)).tolist()


def test_a_table_imported_as_text_agrees_too(predict):
    cells = awkward_cells()
    texts = {name: ["" if cell is None else str(cell) for cell in column] for name, column in cells.items()}
    assert predict(card_of(), dict.fromkeys(KINDS, "TEXT"), texts) == FORMULA.predict(table_of(cells)).tolist()


MARKS = st.text("x'\"`\\%_;-/*${}?:é😀 \n", max_size=8)


@settings(max_examples=15)
@given(MARKS, MARKS)
def test_any_name_and_any_category_stay_text(predict, name, level):
    name, level = f"a{name}", f"<{level}>"
    card = ScoringModel.bare(Formula("y", 0, (Rule(OneOf(name, (level,)), 1),)))
    assert predict(card, {name: "TEXT"}, {name: [level, level + "x", None]}) == [1, 0, 0]


def test_dates_without_times_and_fractions_of_seconds(predict):
    card = bare("y = 0 + 1 if day > 2024-03-01")
    assert predict(card, {"day": "DATE"}, {"day": ["2024-03-01", "2024-03-02", None]}) == [0, 1, 0]
    assert predict(card, {"day": "TIMESTAMP"}, {"day": ["2024-03-01 00:00:00.25", "2024-03-01T00:00:01"]}) == [0, 1]


def test_not_a_number_is_blank(predict):
    card = bare("y = 0 + 1 if x > 0 + 2 if x is blank")
    assert predict(card, {"x": "DOUBLE PRECISION"}, {"x": ["NaN", "1"]}) == [2, 1]


def test_categories_that_the_database_holds_as_truth_values_or_numbers(predict):
    card = bare('y = 0 + 1 if smoker is "Yes" + 2 if smoker is not "yes" + 4 if zip is "01234" + 8 if rooms is "3"')
    types = {"smoker": "BOOLEAN", "zip": "INTEGER", "rooms": "DOUBLE PRECISION"}
    cells = {"smoker": [True, False, None], "zip": [1234, 12340, None], "rooms": [3.0, 30.0, None]}
    assert predict(card, types, cells) == [13, 2, 0]


@pytest.mark.parametrize("scale", [1e-30, 1e-9, 1, 2e9, 1e40])
def test_numbers_of_any_size_and_every_digit(predict, scale):
    values = np.sort(np.random.default_rng(0).random(8)) * scale
    formula = Formula("y", scale, tuple(Rule(Threshold("x", True, value), scale) for value in values.tolist()))
    found = predict(ScoringModel.bare(formula), {"x": "DOUBLE PRECISION"}, {"x": values.tolist()})
    assert found == pytest.approx(formula.predict(Table.of(Column.of_numbers("x", values))), rel=1e-14, abs=0)


@pytest.mark.parametrize("rules", [0, MOST_RULES])
def test_the_shortest_and_the_longest_formula(predict, rules):
    formula = Formula("y", -1.5, tuple(Rule(Threshold("x", True, index), 0.1) for index in range(rules)))
    assert predict(ScoringModel.bare(formula), {"x": "INTEGER"}, {"x": [0, 999]}) == [-1.5, -1.5 + rules / 10]


def test_the_query_returns_the_tables_columns_and_a_name_that_is_free():
    query = sql_text(bare("y = 1 + 1 if x > 0"), 'main."odd.na""me; --"', taken=["Prediction"])
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute('CREATE TABLE "odd.na""me; --" AS SELECT 5 AS x, 7 AS Prediction')
        result = database.execute(query)
        assert [column[0] for column in result.description] == ["x", "Prediction", "prediction_2"]
        assert result.fetchall() == [(5, 7, 2)]


def test_a_missing_column_is_an_error_and_not_a_string():
    with pytest.raises(sqlite3.OperationalError, match="no such column"), ENGINES["sqlite"]() as run:
        run({"other": "REAL"}, [(1,)], sql_text(bare("y = 1 + 1 if x > 0")))


def test_a_line_break_in_a_category_does_not_end_the_comment_that_names_it(predict):
    card = ScoringModel.bare(Formula("y", 0, (Rule(OneOf("x", ("one\n+ 5 --", "two\r+ 7 --\\")), 1),)))
    assert "-- Rule 1: x is one" in sql_text(card)
    assert predict(card, {"x": "TEXT"}, {"x": ["one\n+ 5 --", "one"]}) == [1, 0]


@pytest.mark.parametrize(
    ("table", "dialect", "cause"),
    [("data", "oracle", "Choose sqlite, duckdb"), ("", "sqlite", "name of a table"), ("a.", "duckdb", "name of a")],
)
def test_bad_choices_are_named(table, dialect, cause):
    with pytest.raises(UserError, match=cause):
        sql_text(bare("y = 1"), table, dialect)
