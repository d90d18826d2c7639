import os
import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bann_desktop.data.reader import read_table
from bann_desktop.export.sql.dialects import DIALECTS
from bann_desktop.export.sql.query import sql_remarks, sql_text
from bann_desktop.model.conditions import OneOf, Threshold
from bann_desktop.model.formula import Formula
from bann_desktop.model.parsing import DEEPEST, parse_formula
from bann_desktop.model.rules import MOST_RULES, Rule
from bann_desktop.model.scoring.decisions import CutOff, Top, selected
from bann_desktop.model.scoring.model import ScoringModel, SeenColumn
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.project.scoring.scored import score_source
from bann_desktop.support.errors import UserError
from tests.export import calculations, cases
from tests.export.awkward import FORMULA, KINDS, ON_EACH_SCALE, awkward_cells, model_of, table_of
from tests.export.cases import bare
from tests.export.engines import ENGINES, SERVERS
from tests.export.shops import source_of
from tests.project.forecast import series

NATIVE = {Kind.NUMBER: "DOUBLE PRECISION", Kind.CATEGORY: "TEXT", Kind.DATE: "TIMESTAMP"}


@pytest.fixture(scope="module", params=DIALECTS)
def predict(request):
    """Every dialect on offer must have an engine here."""
    if request.param in SERVERS and os.environ.get("BANN_TEST_SQL_SERVERS") != "1":
        pytest.skip("set BANN_TEST_SQL_SERVERS=1 to start PostgreSQL, MariaDB and Spark")
    with ENGINES[request.param]() as run:

        def predict(model, types, cells, column="prediction"):
            columns = [[str(cell) if isinstance(cell, datetime) else cell for cell in cells[name]] for name in types]
            rows = [(number, *row) for number, row in enumerate(zip(*columns, strict=True))]
            scored = run({"row": "INTEGER"} | types, rows, sql_text(model, "data", request.param))
            return [row[column] for row in sorted(scored, key=lambda row: row["row"])]

        predict.dialect = request.param
        yield predict


@pytest.mark.parametrize("number", ["DOUBLE PRECISION", "REAL", "DECIMAL(9, 2)"])
def test_every_awkward_row_gets_the_apps_prediction(predict, number):
    cells, types = awkward_cells(), NATIVE | {Kind.NUMBER: number}
    found = predict(model_of(), {name: types[kind] for name, kind in KINDS.items()}, cells)
    assert found == FORMULA.predict(table_of(cells)).tolist()


def test_a_table_imported_as_text_agrees_too(predict):
    cells = awkward_cells()
    texts = {name: ["" if cell is None else str(cell) for cell in column] for name, column in cells.items()}
    assert predict(model_of(), dict.fromkeys(KINDS, "TEXT"), texts) == FORMULA.predict(table_of(cells)).tolist()


@pytest.mark.parametrize("scale", ON_EACH_SCALE)
def test_slopes_trends_and_calculated_columns_agree_on_every_scale(predict, scale):
    cells, formula = awkward_cells(), ON_EACH_SCALE[scale]
    found = predict(ScoringModel.bare(formula), {name: NATIVE[kind] for name, kind in KINDS.items()}, cells)
    assert found == pytest.approx(formula.predict(formula.completed(table_of(cells))), rel=1e-11)


def test_random_calculated_columns_have_the_apps_values(predict):
    types = {column.name: NATIVE[column.kind] for column in calculations.TABLE}
    for definition in calculations.random_definitions():
        model = ScoringModel.bare(calculations.formula_reading([definition]))
        found = predict(model, types, calculations.CELLS, "calculated_1")
        calculations.assert_same(found, definition)


def test_the_deepest_calculation_and_a_long_chain_of_them_run(predict):
    deepest = "x"
    for function in ["LN({})", "MAX(x, 2, {})", "MIN(9 / x, 7 / {})", "ABS(x - {})"] * (DEEPEST // 4):
        deepest = function.format(deepest)
    chain = "".join(f" where c{step + 1} = c{step} / 2 + c{step} / 4" for step in range(12))
    model = bare(f"y = 0 + 1 * c12 where c0 = {deepest}{chain}")
    expected = model.formula.predict(model.formula.completed(Table.of(Column.of_numbers("x", [3, 0, 40]))))
    assert predict(model, {"x": "INTEGER"}, {"x": [3, 0, 40]}) == pytest.approx(expected)


@pytest.mark.parametrize("text", ["y = 1 * 2 per x", "y = 0 points + 20 * x"])
def test_a_wild_input_does_not_overflow(predict, text):
    expected = parse_formula(text).predict(Table.of(Column.of_numbers("x", [1e9, -1e9])))
    assert predict(bare(text), {"x": "DOUBLE PRECISION"}, {"x": [1e9, -1e9]}) == pytest.approx(expected)


def test_an_exposure_gives_the_rate_and_the_total(predict):
    types, cells = {"x": "INTEGER", "years": "REAL"}, {"x": [1, 9, 9, 9, 9], "years": [2, 0.5, 0, None, -1]}
    assert predict(cases.CLAIMS, types, cells, "rate") == pytest.approx([0.1, 0.2, 0.2, 0.2, 0.2])
    assert predict(cases.CLAIMS, types, cells) == pytest.approx([0.2, 0.1, 0, None, None])
    types, cells = {"x": "INTEGER", "days": "INTEGER"}, {"x": [1, 9], "days": [800, None]}
    assert predict(cases.CLAIMS_BY_DAYS, types, cells) == pytest.approx([0.2, None])


def test_a_slope_a_calculated_exposure_and_a_top_n_work_together(predict):
    model = bare("claims per years = 0.1 * 2 per half from 0 to 2 where years = days / 400 where half = x / 2")
    types, cells = {"x": "INTEGER", "days": "INTEGER"}, {"x": [2, 9, 9, None], "days": [1200, 400, None, 400]}
    model = replace(model, decision=Top(2))
    assert predict(model, types, cells) == pytest.approx([0.6, 0.4, None, 0.1])
    assert predict(model, types, cells, "selected") == [1, 1, 0, 0]


@pytest.mark.parametrize("decision", cases.DECISIONS, ids=str)
def test_the_same_rows_are_selected_even_among_ties(predict, decision):
    model, values = replace(cases.POINTS, decision=decision), cases.POINTS_ROWS["x"].values
    expected = selected(decision, model.formula.predict(cases.POINTS_ROWS))
    assert predict(model, {"x": "REAL"}, {"x": values.tolist()}, "selected") == expected.tolist()


def test_durations_may_be_seconds_or_written_as_on_a_clock(predict):
    texts = ["1:05:30", "26:00", " 0:00:07.5", "-0:30", "90", "", None]
    assert predict(cases.DURATIONS, {"wait": "TEXT"}, {"wait": texts}) == [3930, 93600, 7.5, -1800, 90, -1, -1]
    assert predict(cases.DURATIONS, {"wait": "INTEGER"}, {"wait": [3930, None]}) == [3930, -1]


def test_durations_may_be_times_or_intervals(predict):
    if predict.dialect not in ("duckdb", "postgresql"):
        pytest.skip("only DuckDB and PostgreSQL are promised to read these types")
    assert predict(cases.DURATIONS, {"wait": "TIME"}, {"wait": ["09:30:00", None]}) == [34200, -1]
    assert predict(cases.DURATIONS, {"wait": "INTERVAL"}, {"wait": ["1 day", "1 day 02:00:00"]}) == [86400, 93600]


def test_a_time_stamp_with_an_offset_keeps_its_clock_time(predict):
    model = bare('y = 0 + 1 if day < 2024-03-02 + 2 if hour(day) is "23"')
    texts = ["2024-03-01T23:30:00-05:00", "2024-03-01 23:30:00.5+09:00", "2024-03-01T23:30:00Z", "2024-03-01"]
    assert predict(model, {"day": "TEXT"}, {"day": texts}) == [3, 3, 3, 1]


def test_sqlite_reads_dates_stored_as_numbers():
    with ENGINES["sqlite"]() as run:
        query = sql_text(bare("y = 0 + 1 if day between 2024-03-01 and 2024-03-01"))
        scored = run({"day": "NUMERIC"}, [(1709251200,), (2460370.5,), (1709251201,)], query)
    assert [row["prediction"] for row in scored] == [1, 1, 0]


def test_a_column_of_zeros_and_ones_may_be_stored_as_truth_values(predict):
    model = bare("y = 0 + 1 if flag >= 1 + 2 if flag is blank + 4 * flag")
    assert predict(model, {"flag": "BOOLEAN"}, {"flag": [True, False, None]}) == [5, 0, 2]


def test_categories_that_the_database_holds_with_decimal_places(predict):
    model = bare('y = 0 + 1 if rooms is one of ("3", "0") + 2 if rooms is "1.5" + 4 if rooms is "30"')
    assert predict(model, {"rooms": "DECIMAL(9, 2)"}, {"rooms": [3, 0, 1.5, 30, 15, 0.3]}) == [1, 1, 2, 4, 0, 0]


MARKS = st.text("x[]('\"`\\%_;-/*${}?:é😀 \n", max_size=8)


@settings(max_examples=15)
@given(MARKS, MARKS)
def test_any_name_and_any_category_stay_text(predict, name, level):
    name, level = f"a{name}", f"<{level}>"
    if predict.dialect == "mysql":  # Its names cannot hold an emoji, nor end in white space.
        name = name.replace("😀", "") + "z"
    model = ScoringModel.bare(Formula("y", 0, (Rule(OneOf(name, (level,)), 1),)))
    assert predict(model, {name: "TEXT"}, {name: [level, level + "x", None]}) == [1, 0, 0]


def test_dates_without_times_and_fractions_of_seconds(predict):
    model = bare("y = 0 + 1 if day > 2024-03-01")
    assert predict(model, {"day": "DATE"}, {"day": ["2024-03-01", "2024-03-02", None]}) == [0, 1, 0]
    assert predict(model, {"day": "TIMESTAMP"}, {"day": ["2024-03-01 00:00:00.25", "2024-03-01T00:00:01"]}) == [0, 1]


def test_marks_that_an_engine_might_act_on_stay_text(predict):
    levels = ["a\\", "a\\'b", "a\\\nb", "a\r\nb", "$(a)", "é_[a]", "é_a", "😀"]
    model = ScoringModel.bare(Formula("y", 0, tuple(Rule(OneOf("x]`", (one,)), n) for n, one in enumerate(levels, 1))))
    assert predict(model, {"x]`": "TEXT"}, {"x]`": [*levels, "ab", "éxa", "😁"]}) == [*range(1, 9), 0, 0, 0]


def test_rows_that_a_collation_takes_for_the_same_keep_their_own_predictions(predict):
    model = bare('y = 0 + 1 if a is "cote" + 2 if a is "côte" + 4 if b is "1" + 8 if a is blank + 16 if a is "null"')
    cells = {"a": ["cote", "côte", "CÔTE ", "coté", "cote", "cot", None, "NULL"], "b": [*"11111", "e1", "1", "1"]}
    assert predict(model, dict.fromkeys(cells, "TEXT"), cells) == [5, 6, 6, 4, 5, 0, 12, 20]


def test_bits_enums_and_other_character_sets(predict):
    if predict.dialect != "mysql":
        pytest.skip("these types are MySQL's")
    model = bare('y = 0 + 1 if smoker is "Yes" + 2 * flag + 4 if town is "Orléans" + 8 if size is "S"')
    types = {"smoker": "BIT", "flag": "BIT", "town": "CHAR(9) CHARACTER SET latin1", "size": "ENUM('L', 'S')"}
    cells = {"smoker": [1, 0], "flag": [0, 1], "town": ["ORLÉANS", "Orleans"], "size": ["L", "S"]}
    assert predict(model, types, cells) == [5, 10]
    assert predict(cases.DURATIONS, {"wait": "TIME"}, {"wait": ["26:00:00", None]}) == [93600, -1]


def test_not_a_number_is_blank(predict):
    if predict.dialect in ("mysql", "sqlserver"):
        pytest.skip("this engine cannot store one")
    model = bare("y = 0 + 1 if x > 0 + 2 if x is blank")
    assert predict(model, {"x": "DOUBLE PRECISION"}, {"x": ["NaN", "1"]}) == [2, 1]


def test_categories_that_the_database_holds_as_truth_values_or_numbers(predict):
    model = bare('y = 0 + 1 if smoker is "Yes" + 2 if smoker is not "yes" + 4 if zip is "01234" + 8 if rooms is "3"')
    types = {"smoker": "BOOLEAN", "zip": "INTEGER", "rooms": "DOUBLE PRECISION"}
    cells = {"smoker": [True, False, None], "zip": [1234, 12340, None], "rooms": [3.0, 30.0, None]}
    assert predict(model, types, cells) == [13, 2, 0]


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


# For each way of writing a column: cells to learn from, others that must be read, and some that need not be.
WRITTEN = {
    "thousands": (
        ["1,250", "870", "12,000.5"],
        ["-1,234,567.25", "1 250", "1250", " 7 ", "n/a", "", '="1,250"', "1e3"],
        ["12,5", "0,125", "1234,567", "1 234,567", "1,2345", ",125", "(5)", "$5", "1_000", "inf", "0x10", "2d", "1 2"],
    ),
    "decimal comma": (
        ["1.250,5", "12,5"],
        ["1.250", "1\xa0250,75", "−3,5", "12.5", "0.125", "1,250"],
        ["1,250.5", "1 234.567", "5 %"],
    ),
    "money": (["$1,250.00", "$7.50"], ["-$5", "$ 1,000", "12"], ["$1.2m", "($5.00)", "€5", "5 CR"]),
    "a code for blank": (["3", "40", "-999", "-999"], ["-999", "-999.0", "-998"], []),
    "a date for never": (["2024-03-25", "2023-01-02", "9999-12-31"], ["9999-12-31", "99991231", "2999-12-31"], []),
    "percent without its sign": (["35", "20%", "15"], ["40"], ["40%"]),
    "words for a unit": (["18.4 km/l", "21 km/l"], ["7.5 km/l", "9"], ["30 mpg", "12 km"]),
    "percent": (["12.3%", "7%"], ["0.7 %", "0.5", "-100%"], ["5%%"]),
    "whole": (["3", "40"], ["2.5", "-", " 7 "], ["1,250", "pending", "3k"]),
    "minutes first": (["12:30", "1:02:03"], ["75:30", "5:07"], ["1:75", "12:30.5", "2 days ago", "1h 5m"]),
    "time of day": (["2:30 PM", "9:00 AM"], ["14:30", "9:05:10"], ["2:30 PM", "02:30pm"]),
    "day first": (
        ["25/03/2024", "01/02/2023"],
        ["3/4/2024", "3.11.2024 9:05", "13-4-2024 14:30:15", "03/04/2024 09:05", "2024-04-03", "20240403", "NA"],
        ["30/02/2024", "03/25/2024", "3/4/2024 2:30 PM", "3/4/2024 02:30 p.m.", "3 April 2024", "45376", "3/4/24"],
    ),
    "month first": (["03/25/24", "12/31/99"], ["3/4/24", "3/4/51", "3/4/49 9:05:07", "3/4/2024"], ["25/03/24"]),
    "ISO": (
        ["2024-03-25", "2023-01-02"],
        ["2024/03/25", "2024-03", "2024-03-25T14:30+01:00", "2024-03-25 14:30:15.5"],
        ["03/04/2024", "0001-01-01", "0000-00-00", "2023-02-29", "2024-03-25 25:00", "2024-3-5", "now", "2024"],
    ),
}


@pytest.mark.parametrize("form", WRITTEN)
def test_text_gets_the_apps_number_or_none(predict, form):
    learnt, read, others = WRITTEN[form]

    def column(cells):
        return source_of([["Id", "x"], *enumerate(cells)], ",")

    loaded = read_table(column(learnt))
    is_date = loaded.table["x"].kind is Kind.DATE
    formula = parse_formula(f"y = 0 + 1 per {'day of x from 1900-01-01 up' if is_date else 'x'} - 0.5 if x is blank")
    model = ScoringModel(formula, {"x": SeenColumn.of(loaded.table["x"], loaded.formats["x"])})
    for cell, found in zip([*read, *others], predict(model, {"x": "TEXT"}, {"x": [*read, *others]}), strict=True):
        in_the_app = score_source(model, column([*learnt * 3, cell])).predictions[-1]
        assert found == pytest.approx(in_the_app, rel=1e-13) or (found is None and cell in others), cell


@pytest.mark.parametrize("stored", ["INTEGER", "DECIMAL(12, 1)"])
def test_a_date_may_be_stored_as_its_digits(predict, stored):
    model, days = bare('y = 0 + 1 if weekday(day) is "Monday"'), [20240325, 20240326, 20240230, 45376, None]
    assert predict(model, {"day": stored}, {"day": days}) == [1, 0, None, None, 0]


def test_accented_letters_match_in_any_mixture_of_cases(predict):
    model, cells = bare('y = 0 + 1 if town is "São João" + 2 if town is "Москва"'), ["SÃO joão", "мОСКВа", "Sao Joao"]
    assert predict(model, {"town": "TEXT"}, {"town": cells}) == [1, 2, 0]


def test_a_no_break_space_in_a_category_is_a_space(predict):
    model, cells = bare('y = 0 + 1 if town is "New York" + 2 if town is "Le\xa0Mans"'), ["New\xa0York", "Le Mans"]
    in_the_app = model.formula.predict(Table.of(Column.of_texts("town", cells))).tolist()
    assert predict(model, {"town": "TEXT"}, {"town": cells}) == in_the_app == [1, 2]


def test_codes_in_text_match_as_in_the_app(predict):
    trained = {"code": ["02", "10", "1.1", "1.10"], "member": ["Yes", "No"]}
    formula = parse_formula('y = 0 + 1 if code is "02" + 2 if code is "1.1" + 4 if member is not "Yes"')
    model = ScoringModel(formula, {name: SeenColumn.of(Column.of_texts(name, one)) for name, one in trained.items()})
    cells = {"code": ["2", "2,0", '="02"', "1.100", "1.10", "1.1"], "member": ["1", "WAHR", "#N/A", "y", "0", "Maybe"]}
    in_the_app = score_source(model, source_of([[*cells], *zip(*cells.values(), strict=True)])).predictions.tolist()
    assert predict(model, dict.fromkeys(cells, "TEXT"), cells) == in_the_app == [1, 1, 1, 0, 4, 6]


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
@pytest.mark.parametrize("decision", [None, CutOff(0.3), Top(1)], ids=str)
def test_a_tables_columns_may_have_any_of_the_querys_names(dialect, decision):
    query = sql_text(replace(cases.CLAIMS_BY_DAYS, decision=decision), dialect=dialect)
    names = sorted({name.upper() for name in re.findall(r'\bAS "?([a-z]\w*)', query)})
    with ENGINES[dialect]() as run:
        rows = [(1, 400), (9, 800)]
        plain = run(dict.fromkeys(["x", "days"], "REAL"), rows, query)
        beside = run(dict.fromkeys(["x", "days", *names], "REAL"), [(*row, *[7] * len(names)) for row in rows], query)
    assert {"RATE", "PREDICTION", "CALCULATED_1", "SOURCE", "T", "W"} <= {*names}
    assert [row["prediction"] for row in plain] == pytest.approx([0.1, 0.4])
    assert [{name: row[name] for name in plain[0]} for row in beside] == plain
    assert [*beside[0].values()].count(7) == len(names)


def test_names_that_postgresql_may_have_in_small_letters_are_pointed_out():
    model = bare("y = 1 + 1 if x > 0")
    (remark,) = sql_remarks(model, "Policies", "postgresql")
    assert '"Policies" as "policies"' in remark
    assert "made without quotes" in sql_text(model, "Policies", "postgresql")
    assert not [*sql_remarks(model, "policies", "postgresql"), *sql_remarks(model, "Policies", "sqlite")]


def test_sql_servers_query_says_that_it_has_not_been_run():
    model = bare("y = 1 + 1 if x > 0")
    assert [dialect for dialect in DIALECTS if "not been run" in sql_text(model, "data", dialect)] == ["sqlserver"]
    assert "not been run on SQL Server" in next(sql_remarks(model, "data", "sqlserver"))


def test_a_missing_column_is_an_error_and_not_a_string():
    with pytest.raises(sqlite3.OperationalError, match="no such column"), ENGINES["sqlite"]() as run:
        run({"other": "REAL"}, [(1,)], sql_text(bare("y = 1 + 1 if x > 0")))


def test_a_line_break_in_a_category_does_not_end_the_comment_that_names_it(predict):
    model = ScoringModel.bare(Formula("y", 0, (Rule(OneOf("x", ("one\n+ 5 --", "two\r+ 7 --\\")), 1),)))
    assert "-- Rule 1: +1 if x is one" in sql_text(model)
    assert predict(model, {"x": "TEXT"}, {"x": ["one\n+ 5 --", "one"]}) == [1, 0]


@pytest.mark.parametrize(
    ("table", "dialect", "cause"),
    [("data", "oracle", "Choose sqlite, duckdb"), ("", "sqlite", "name of a table"), ("a.", "duckdb", "name of a")],
)
def test_bad_choices_are_named(table, dialect, cause):
    with pytest.raises(UserError, match=cause):
        sql_text(bare("y = 1"), table, dialect)


@pytest.mark.parametrize("name", cases.BOUNDED)
def test_bounds_hold_the_prediction(predict, name):
    model, rows = cases.BOUNDED[name], cases.POINTS_ROWS
    found = predict(model, {"x": "DOUBLE PRECISION"}, {"x": rows["x"].values.tolist()})
    assert found == pytest.approx(model.formula.predict(rows), rel=1e-12)
    assert max(found) == model.formula.bounds.most


def test_a_blank_counts_as_its_stand_in(predict):
    found = predict(cases.STAND_INS, dict.fromkeys("xz", "DOUBLE PRECISION"), cases.STAND_IN_CELLS)
    assert found == cases.STAND_IN_PREDICTIONS


@pytest.mark.parametrize("name", cases.DOUBLINGS_AND_LOOKUPS)
def test_doublings_and_an_amount_for_each_level(predict, name):
    model, expected = cases.DOUBLINGS_AND_LOOKUPS[name]
    found = predict(model, {"size": "INTEGER", "shop": "VARCHAR(20)"}, {"size": cases.SIZES, "shop": cases.SHOPS})
    assert found == pytest.approx(expected)


@pytest.fixture(scope="module", params=[0, 400], ids=["percent", "amounts"])
def forecast(request):
    """A model, and the last rows of its series moved nine months into the future."""
    frame = series.with_price_and_offer(series.sales())
    model = series.forecast_of(frame.assign(Sales=frame.Sales - request.param)).state.scoring_model()
    rows = frame.sort_values("Date").tail(30).drop(columns="Sales")
    return model, rows.assign(Date=(pd.to_datetime(rows.Date) + pd.DateOffset(months=9)).dt.strftime("%Y-%m-%d"))


def test_a_forecast_and_its_range(predict, forecast):
    model, rows = forecast
    scored = score_source(model, series.source_of(rows))
    types = {"Date": "DATE", "City": "TEXT", "Price": "DOUBLE PRECISION", "Offer": "TEXT"}
    for end, expected in zip(("", "_low", "_high"), (scored.predictions, *scored.ranges), strict=True):
        found = np.array(predict(model, types, rows.to_dict("list"), f"prediction{end}"), dtype=float)
        assert found == pytest.approx(expected, rel=1e-9, nan_ok=True)
        assert np.isnan(found).tolist() == ((rows.Date < "2024") & bool(end)).tolist()  # The past has no range.


def test_several_answers(predict):
    model, cells = cases.SEVERAL_ANSWERS, {"size": cases.SIZES, "shop": cases.SHOPS}
    column = partial(predict, model, {"size": "INTEGER", "shop": "VARCHAR(20)"}, cells)
    chances = model.formula.outputs(cases.SHOP_ROWS)
    assert column("prediction") == cases.LIKELIEST
    assert np.array([column(f"chance_{answer}") for answer in model.formula.among]) == pytest.approx(chances)
    assert column("selected") == (chances[1] >= 0.4).tolist()
    unreadable = partial(predict, model, dict.fromkeys(cells, "TEXT"), {"size": ["3 kg"], "shop": ["b"]})
    assert unreadable("prediction") == unreadable("chance_a b") == [None]
