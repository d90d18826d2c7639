import zipfile
from dataclasses import replace
from datetime import datetime, time, timedelta
from statistics import median
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest
from openpyxl.formula.translate import Translator

from bann_desktop.data.loaded import open_source
from bann_desktop.data.reader import read_table
from bann_desktop.export.workbook import writing
from bann_desktop.export.workbook.writing import blank_row, write_workbook
from bann_desktop.model.conditions import OneOf, Threshold
from bann_desktop.model.formula import Formula
from bann_desktop.model.metrics import ranks
from bann_desktop.model.number_style import Caption
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.rules import MOST_RULES, Rule
from bann_desktop.model.scale import ODDS
from bann_desktop.model.scoring.decisions import CutOff, Top, selected
from bann_desktop.model.scoring.model import ScoringModel, SeenColumn
from bann_desktop.model.table import Column, Table
from bann_desktop.project.workbooks import model_findings
from bann_desktop.support.errors import CancelledError, UserError
from bann_desktop.support.progress import Progress
from tests.export import calculations, cases
from tests.export.awkward import FORMULA, ON_EACH_SCALE, awkward_cells, model_of, table_of
from tests.export.cases import bare
from tests.export.libreoffice import columns_of, recalculate, stored_results

CELLS = awkward_cells(150)
TABLE = table_of(CELLS)
SIMPLE = bare('y = 10 + 2 if x > 5 + 4 if 2 * x + z <= 20 + 8 if kind is "a"')
SIMPLE_ROWS = Table.of(
    Column.of_numbers("x", [1, 6, 8]), Column.of_numbers("z", [0, 5, 9]), Column.of_texts("kind", "abc")
)


def write(model, table, path, **options):
    write_workbook(model, table, model_findings(model, table), path, **options)
    return path


def plus(table, *columns):
    return Table.of(*table, *columns)


def fill_down(sheet, rows):
    """Type new rows below the last, and copy its formulas down, as a colleague would."""
    last = sheet[sheet.max_row]
    for row, values in enumerate(rows, sheet.max_row + 1):
        for column, value in enumerate(values, 1):
            cell = sheet.cell(row, column, value)
            if isinstance(value, str) and value.startswith("="):
                cell.data_type = "s"
        for source in last[len(values) :]:
            cell = sheet.cell(row, source.column)
            cell.value = Translator(source.value, source.coordinate).translate_formula(cell.coordinate)


def typed_rows(book):
    def as_typed(cell):  # Excel's calendar has no dates before 1900, and LibreOffice's differs until that March.
        return str(cell) if isinstance(cell, datetime) and cell < datetime(1900, 3, 1) else cell

    rows = zip(*(CELLS[name] for name in FORMULA.columns), strict=True)
    fill_down(book["Predictions"], [[*map(as_typed, row)] for row in rows])


def edit_rules(book):
    changes = {10: 100, 2: 0.25, 5: 6, 20: 19, "a": "C"}
    for row in book["Rules"].iter_rows(min_row=7, min_col=2):
        for cell in row:
            cell.value = changes.get(cell.value, cell.value)


def bad_cells(book):
    fill_down(
        book["Predictions"], [["six", 0, "a"], ["#N/A", 0, "#DIV/0!"], [6, " ", 1], ["1,250", 0, "a"], [" N/a", 0, "a"]]
    )


def paste_real_values(book):
    fill_down(book["Predictions"], [[True, 1.5], [False, 2], ["True ", "1.5"], [None, 7]])
    for cell in book["Predictions"]["A"]:
        cell.number_format = "@"


def type_dates(book):
    days = [datetime(2023, 1, 1), 20230101, 20230102, 20230230, 20231301, 2023, "01/01/2023", 202301011200]
    fill_down(book["Predictions"], [[day] for day in days])
    for cell in book["Predictions"]["A"][3:]:
        cell.number_format = "0"


def respell_codes(book):
    rows = [
        [2, True, "New\xa0York"],
        ["2", "Y", " new york\xa0"],
        ["02", 1, "New  York"],
        [10, "nein", "Rome"],
        [None] * 3,
    ]
    fill_down(book["Predictions"], rows)


def type_times(book):
    fill_down(book["Predictions"], [[time(1, 5, 30)], [timedelta(hours=26)]])


def type_blank_values(book):
    rows = [[datetime(9999, 12, 31), -999], [99991231, 3], [datetime(2024, 1, 1), -998]]
    fill_down(book["Predictions"], rows)
    book["Predictions"]["A4"].number_format = "0"  # In a date's format, openpyxl would turn the digits into an error.


def type_days(book):
    fill_down(book["Predictions"], [[9, 800]])


def calculate_another_case(book):
    case = {"x": 8, "z": 1, "kind": "A"}
    for name, value in book["Calculator"].iter_rows(max_col=2):
        if name.value in case:
            value.value = case[name.value]


def trained_on(model, *columns):
    return replace(model, columns={column.name: SeenColumn.of(column) for column in columns})


def with_answers(positive, answers, trained):
    """A yes/no model that gives every row an even chance, and rows that have these answers."""
    model = bare(f'(y is "{positive}") = 0 points')
    return replace(model, target=SeenColumn.of(trained)), Table.of(answers), None


LONGEST = Formula("y", 0, tuple(Rule(Threshold("x", True, index / 10), 0.1) for index in range(MOST_RULES)))
MANY = Formula("y", 0, (Rule(OneOf("kind", (*(f"level {index}" for index in range(1000)), "b")), 1),))
PASTED = trained_on(
    bare('y = 100 + 30 if member is "TRUE" + 50 if size is "1.5"'),
    Column.of_texts("member", ["TRUE", "FALSE"]),
    Column.of_texts("size", ["1.5", "2", "large"]),
)
CODED = trained_on(
    bare('y = 0 + 1 if branch is "02" + 2 if member is "Yes" + 4 if town is "New York"'),
    Column.of_texts("branch", ["02", "10"]),
    Column.of_texts("member", ["Yes", "No"]),
    Column.of_texts("town", ["New York", "Rome"]),
)
SUNDAYS = replace(bare('y = 0 points + 20 if weekday(day) is "Sunday"'), decision=CutOff(0.6))
MARGINS = bare("y = 0 + 1 if margin >= 5 + 2 if margin > 5 where margin = price - cost")
EXPOSED = Table.of(
    Column.of_numbers("x", [1, 9, 9, 9, 9]),
    Column.of_numbers("years", [2, 0.5, 0, np.nan, -1]),
    Column.of_numbers("claims", [1, 0, 0, 0, 0]),
)
WORDS, TICKS, CODES = (
    Column.of_texts("y", ["Left", "stayed", None]),
    Column.of_texts("y", ["X", None, "x"]),
    Column.of_numbers("y", [2, 1, np.nan]),
)
SCORED = {
    sign: replace(
        cases.POINTS, decision=CutOff(ODDS.prediction(ODDS.effect(9))), captions={"y": Caption(score_sign=sign)}
    )
    for sign in (1, -1)
}
CASES = {
    **{f"score {sign}": (model, cases.POINTS_ROWS, None) for sign, model in SCORED.items()},
    "awkward": (model_of(), TABLE, None),
    "typed": (model_of(), blank_row(model_of()), typed_rows),
    "edited": (SIMPLE, SIMPLE_ROWS, edit_rules),
    "bad cells": (SIMPLE, SIMPLE_ROWS, bad_cells),
    "pasted": (PASTED, blank_row(PASTED), paste_real_values),
    "respelt": (CODED, blank_row(CODED), respell_codes),
    "typed dates": (SUNDAYS, blank_row(SUNDAYS), type_dates),
    "blank values": (cases.BLANK_VALUES, blank_row(cases.BLANK_VALUES), type_blank_values),
    "no rules": (bare("y = 1.5"), SIMPLE_ROWS, None),
    "longest": (ScoringModel.bare(LONGEST), SIMPLE_ROWS, None),
    "many levels": (ScoringModel.bare(MANY), SIMPLE_ROWS, None),
    **{scale: (ScoringModel.bare(formula), TABLE, None) for scale, formula in ON_EACH_SCALE.items()},
    "ties": (
        MARGINS,
        Table.of(Column.of_numbers("price", [8.2, 128.2]), Column.of_numbers("cost", [3.2, 123.2])),
        None,
    ),
    "exposure": (cases.CLAIMS, EXPOSED, None),
    "calculated exposure": (cases.CLAIMS_BY_DAYS, blank_row(cases.CLAIMS_BY_DAYS), type_days),
    "no exposure": (cases.CLAIMS, EXPOSED.select(["x", "claims"]), None),
    "durations": (cases.DURATIONS, Table.of(Column.of_numbers("wait", [7.5, np.nan])), type_times),
    **{str(one): (replace(cases.POINTS, decision=one), cases.POINTS_ROWS, None) for one in cases.DECISIONS},
    "calculator": (SIMPLE, plus(SIMPLE_ROWS, Column.of_numbers("y", [20, np.nan, 16])), calculate_another_case),
    "words": with_answers("left", WORDS, WORDS),
    "ticks": with_answers("X", TICKS, TICKS),
    "codes": with_answers("2", CODES, CODES),
}


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    """Each case, as LibreOffice works it out. One run does them all."""
    folder = tmp_path_factory.mktemp("workbooks")
    for name, (model, table, change) in CASES.items():
        path = write(model, table, folder / f"{name}.xlsx")
        if change:
            change(book := openpyxl.load_workbook(path))
            book.save(path)
    calculated = ScoringModel.bare(calculations.formula_reading(calculations.random_definitions()))
    write(calculated, calculations.TABLE, folder / "calculated.xlsx")
    return recalculate(*folder.glob("*.xlsx"))


@pytest.fixture(scope="module")
def recalculated(books):
    return {name: columns_of(book) for name, book in books.items()}


def answer_of(book):
    return next(value for label, value in book["Calculator"].values if str(label).startswith("Prediction: "))


def by_label(sheet):
    return {label: value for label, value, *_ in sheet.values}


@pytest.mark.parametrize("case", ["awkward", "no rules", "longest", "many levels"])
def test_recalculating_gives_the_apps_predictions(recalculated, case):
    model, table, _ = CASES[case]
    given = [cells for heading, cells in recalculated[case].items() if heading.startswith("Rule ")]
    for rule, cells in zip(model.formula.active_rules, given, strict=True):
        assert cells == rule.adds(table).tolist(), str(rule)
    assert recalculated[case]["prediction"] == model.formula.predict(table).tolist()


@pytest.mark.parametrize("scale", ON_EACH_SCALE)
def test_slopes_trends_and_calculated_columns_agree_on_every_scale(recalculated, books, scale):
    formula = ON_EACH_SCALE[scale]
    expected = formula.predict(formula.completed(TABLE))
    assert recalculated[scale]["prediction"] == pytest.approx(expected, rel=1e-9)
    assert answer_of(books[scale]) == pytest.approx(expected[0], rel=1e-9)


def test_random_calculated_columns_have_the_apps_values(recalculated):
    for definition in calculations.random_definitions():
        calculations.assert_same(recalculated["calculated"][f"{definition.name}, to 12 digits"], definition)


def test_a_calculated_value_on_a_threshold_is_on_it_as_on_paper(recalculated):
    model, table, _ = CASES["ties"]
    assert (
        recalculated["ties"]["prediction"] == model.formula.predict(model.formula.completed(table)).tolist() == [1, 1]
    )


def test_rows_typed_into_an_empty_workbook_agree_too(recalculated):
    assert recalculated["typed"]["prediction"][1:] == FORMULA.predict(TABLE).tolist()
    is_new = ~TABLE["select"].is_one_of(["red"]) & ~TABLE["select"].blank
    assert recalculated["typed"]["check"][1:] == ["new category" if new else None for new in is_new]


def test_real_truth_values_and_numbers_count_as_their_categories(recalculated):
    assert recalculated["pasted"]["prediction"][1:] == [180, 100, 180, 100]
    assert recalculated["pasted"]["check"][1:] == [None, None, None, "new category"]


def test_an_exposure_gives_the_rate_and_where_it_is_there_the_total(recalculated):
    assert recalculated["exposure"]["rate"] == recalculated["no exposure"]["prediction"] == [0.1, 0.2, 0.2, 0.2, 0.2]
    assert recalculated["exposure"]["prediction"] == [0.2, 0.1, 0, None, None]
    assert recalculated["exposure"]["difference"] == [0.8, -0.1, 0, None, None]
    assert recalculated["calculated exposure"]["prediction"] == [None, 0.4]
    assert "difference" not in recalculated["no exposure"]


def test_durations_are_times_in_their_cells_and_seconds_in_the_rules(recalculated):
    assert recalculated["durations"]["wait"][0] == timedelta(seconds=7.5)
    assert recalculated["durations"]["prediction"] == [7.5, -1, 3930, 93600]


@pytest.mark.parametrize("decision", cases.DECISIONS, ids=str)
def test_the_same_rows_are_selected_even_among_ties(recalculated, decision):
    expected = selected(decision, cases.POINTS.formula.predict(cases.POINTS_ROWS))
    assert recalculated[str(decision)]["selected"] == expected.tolist()


def test_the_miss_of_a_yes_no_formula_however_the_answer_is_coded(recalculated):
    assert recalculated["words"]["difference"] == recalculated["codes"]["difference"] == [0.5, -0.5, None]
    assert recalculated["ticks"]["difference"] == [0.5, -0.5, 0.5]


def test_the_calculator_scores_its_own_case_and_the_summary_follows_the_misses(books, recalculated):
    assert answer_of(books["calculator"]) == 24
    assert recalculated["calculator"]["difference"] == [-2, None, 4]
    summary = by_label(books["calculator"]["Accuracy"])
    assert (summary["Typical miss"], summary["Average difference (+ is predicted too low)"]) == (3, 1)


def test_predictions_follow_edits_on_the_rules_sheet(recalculated):
    edited = parse_formula('y = 100 + 0.25 if x > 6 + 4 if 0.25 * x + z <= 19 + 8 if kind is "c"')
    assert recalculated["edited"]["prediction"] == edited.predict(SIMPLE_ROWS).tolist()


@pytest.mark.parametrize("sheet", ["Rules", "Card", "Calculator"])
def test_an_edit_is_announced_wherever_it_leaves_words_stale(books, sheet):
    assert [name for name, book in books.items() if book[sheet]["A2"].value.strip()] == ["edited"]
    assert "out of date" in books["edited"][sheet]["A2"].value


@pytest.mark.parametrize("count", [12, 1100])
def test_a_long_list_ranks_only_its_head_even_where_that_ends_among_ties(tmp_path, count):
    model = replace(cases.POINTS, decision=Top(count))
    table = Table.of(Column.of_numbers("x", np.random.default_rng(0).integers(7, size=1500)))
    places = ranks(model.formula.predict(table)).tolist()
    stored = columns_of(stored_results(path := write(model, table, tmp_path / "list.xlsx")))
    lowest_ranked = stored_results(path)["Workings"]["C1"].value
    assert lowest_ranked == float(f"{lowest_ranked:.11e}")  # Or a rank that alone is recalculated would not match it.
    for columns in (stored, columns_of(recalculate(path)["list"])):
        assert columns["rank"] == [place if place <= max(count, 1000) else None for place in places]
        assert columns["selected"] == [place <= count for place in places]


def test_errors_are_blanks_and_text_among_numbers_gets_no_prediction(recalculated):
    assert recalculated["bad cells"]["prediction"][3:] == [None, 10, 12, None, 18]
    assert recalculated["bad cells"]["check"][3:] == ["unreadable cell", None, None, "unreadable cell", None]


def test_a_date_is_read_as_the_app_reads_it_or_gets_no_answer(recalculated):
    columns = recalculated["typed dates"]
    assert columns["points"][1:] == [20, 20, 0, *[None] * 5]
    assert columns["prediction"][1:] == pytest.approx([2 / 3, 2 / 3, 0.5, *[None] * 5])
    assert columns["selected"][1:] == [1, 1, 0, *[0] * 5]
    assert columns["check"][1:] == [*[None] * 3, *["unreadable cell"] * 5]


def test_what_stood_for_a_blank_in_training_is_a_blank(recalculated):
    assert recalculated["blank values"]["prediction"][1:] == [3, 1, 0]


def test_codes_that_were_respelt_and_spaces_inside_a_category_count_as_in_the_app(recalculated):
    assert recalculated["respelt"]["prediction"][1:] == [7, 7, 3, 0, 0]
    assert recalculated["respelt"]["check"][1:] == [None, None, "new category", None, None]


def test_no_formula_needs_a_control_character_or_hides_its_own_error_in_a_category(tmp_path):
    columns = columns_of(openpyxl.load_workbook(write(model_of(), TABLE.take(np.arange(1)), tmp_path / "model.xlsx")))
    assert not [name for name, (cell,) in columns.items() if "CHAR(" in str(cell)]
    assert "IFERROR" not in columns["select, squeezed"][0] + columns["select, tidied"][0]


@pytest.mark.parametrize("case", ["awkward", *ON_EACH_SCALE, "exposure", "Top(count=12)", "ticks"])
def test_a_viewer_that_does_not_calculate_sees_the_same_results(tmp_path, recalculated, case):
    model, table, _ = CASES[case]
    for heading, cells in columns_of(stored_results(write(model, table, tmp_path / "model.xlsx"))).items():
        if not heading.startswith("day") and not heading.endswith("squeezed"):
            assert [cell or 0 for cell in cells] == pytest.approx([cell or 0 for cell in recalculated[case][heading]])


def test_the_app_opens_its_own_workbook_without_a_doubt(tmp_path):
    table = plus(SIMPLE_ROWS, Column.of_dates("since", [-2208988800, 0, 86400]), Column.of_numbers("y", [1, np.nan, 2]))
    loaded = read_table(open_source(write(SIMPLE, table, tmp_path / "model.xlsx")))
    assert not [notice for notice in loaded.notices if "formula" in notice]
    assert loaded.table["since"].values.tolist() == table["since"].values.tolist()


def test_users_text_is_never_a_formula_or_a_link_and_never_breaks_the_file(tmp_path):
    texts = ["=1+1", "{=A1}", "https://example.org", "<r>x</r>"]
    formula = Formula("=y", 0, (Rule(OneOf("=x", (*texts, "North\x0bEast")), 1, name="=2+2"),))
    table = Table.of(Column.of_texts("=x", [*texts, "North\x0bEast"]), Column.of_numbers("Prediction", range(5)))
    book = openpyxl.load_workbook(write(ScoringModel.bare(formula), table, tmp_path / "model.xlsx"))
    assert [*columns_of(book)][:5] == ["=x", "Prediction", "prediction_2", "Start", "Rule 1: =2+2"]
    assert [(c.value, c.data_type) for c in book["Predictions"]["A"][1:5]] == [(text, "s") for text in texts]
    cells = [cell for name in ("Rules", "Card", "Lists") for row in book[name] for cell in row]
    cells = [cell for cell in cells if not str(cell.value).startswith("=IF(Workings!")]
    cells += [cell for row in book["Workings"].iter_rows(min_row=2, min_col=2) for cell in row]
    assert not [cell for cell in (*cells, *book["Predictions"]["A"]) if cell.data_type == "f" or cell.hyperlink]
    with zipfile.ZipFile(tmp_path / "model.xlsx") as parts:
        assert all(ElementTree.fromstring(parts.read(name)) is not None for name in parts.namelist())


def test_text_shaped_like_excels_own_markup_stays_text_on_every_sheet(tmp_path):
    name, level, title = "<r>name</r>", "<r>a & b</r>", "<r><t>title</t></r>"
    formula = Formula("y", 0, (Rule(OneOf(name, (level,)), 1, name=title),))
    table = Table.of(Column.of_texts(name, [level, title]))
    book = stored_results(write(ScoringModel.bare(formula), table, tmp_path / "model.xlsx"))
    for sheet in ("Predictions", "Calculator", "Card", "Rules", "Lists"):
        assert {name, level} <= {cell for row in book[sheet].values for cell in row}, sheet
    assert columns_of(book)[name] == columns_of(book)[f"{name}, tidied"] == [level, title]


@pytest.mark.parametrize("formula", [FORMULA, *ON_EACH_SCALE.values()], ids=["steps", *ON_EACH_SCALE])
def test_each_rule_has_a_short_formula_under_a_heading_in_words(tmp_path, formula):
    book = openpyxl.load_workbook(write(ScoringModel.bare(formula), TABLE, tmp_path / "model.xlsx"))
    last = {heading: cells[-1] for heading, cells in columns_of(book).items() if heading.startswith("Rule ")}
    assert len(last) == len(formula.active_rules)
    assert any(heading.endswith(": a is over 0.3") for heading in last)
    assert median(map(len, last.values())) < 100


def test_rules_keep_their_numbers_and_the_calculator_offers_the_categories(tmp_path):
    book = openpyxl.load_workbook(write(model_of(), TABLE.take(np.arange(2)), tmp_path / "model.xlsx"))
    assert (2, 0.1, "+0.1 if a is over 0.3", None, "a", "is over", 0.3) in [row[:7] for row in book["Rules"].values]
    first, _ = book["Calculator"].data_validations.dataValidation
    assert book["Calculator"][str(first.sqref)].offset(column=-1).value == "select"
    assert [cell.value for cell in book["Lists"]["A"]][:2] == ["select", "red"]
    assert first.formula1.startswith("Lists!$A$2")


def test_a_refused_or_stopped_export_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "model.xlsx"
    path.write_text("old")
    with pytest.raises(CancelledError):
        write(SIMPLE, SIMPLE_ROWS, path, progress=Progress(cancelled=lambda: True))
    essay = Column.of_texts("essay", ["x" * 40_000] * 3)
    with pytest.raises(UserError, match="32,767 characters"):
        write(SIMPLE, replace(SIMPLE_ROWS, columns=(*SIMPLE_ROWS, essay)), path)
    monkeypatch.setattr(writing, "MOST_FORMULAS", 10)
    with pytest.raises(UserError, match="at most 2 rows"):
        write(SIMPLE, SIMPLE_ROWS, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_bounds_hold_the_prediction(tmp_path):
    rows = cases.POINTS_ROWS
    books = recalculate(*(write(model, rows, tmp_path / f"{name}.xlsx") for name, model in cases.BOUNDED.items()))
    for name, model in cases.BOUNDED.items():
        columns = columns_of(books[name])
        assert columns["prediction"] == pytest.approx(model.formula.predict(rows), rel=1e-12)
        assert columns["Before the bounds"] == pytest.approx(model.formula.before_bounds(rows), rel=1e-12)


def test_a_blank_counts_as_its_stand_in(tmp_path):
    rows = Table.of(*(Column.of_numbers(name, cells) for name, cells in cases.STAND_IN_CELLS.items()))
    path = write(cases.STAND_INS, rows, tmp_path / "blanks.xlsx")
    assert columns_of(stored_results(path))["prediction"] == cases.STAND_IN_PREDICTIONS
    assert columns_of(recalculate(path)["blanks"])["prediction"] == cases.STAND_IN_PREDICTIONS


@pytest.mark.parametrize("name", cases.DOUBLINGS_AND_LOOKUPS)
def test_doublings_and_an_amount_for_each_level(tmp_path, name):
    model, expected = cases.DOUBLINGS_AND_LOOKUPS[name]
    path = write(model, cases.SHOP_ROWS, tmp_path / "levels.xlsx")
    assert columns_of(stored_results(path))["prediction"] == pytest.approx(expected)
    assert columns_of(recalculate(path)["levels"])["prediction"] == pytest.approx(expected)


def test_several_answers(tmp_path):
    model = cases.SEVERAL_ANSWERS
    path, chances = write(model, cases.SHOP_ROWS, tmp_path / "answers.xlsx"), model.formula.outputs(cases.SHOP_ROWS)
    for found in (columns_of(stored_results(path)), columns_of(recalculate(path)["answers"])):
        assert found["prediction"] == cases.LIKELIEST
        assert np.array([found[f"chance_{answer}"] for answer in model.formula.among]) == pytest.approx(chances)
        assert found["selected"] == (chances[1] >= 0.4).tolist()


@pytest.mark.parametrize("sign", SCORED)
def test_a_score_has_one_scale_in_every_cell(books, recalculated, sign):
    chances, found = cases.POINTS.formula.predict(cases.POINTS_ROWS), recalculated[f"score {sign}"]
    points = np.rint(20 * np.log2(chances / (1 - chances)))
    assert found["prediction"] == pytest.approx(chances)
    assert found["score"] == (487 + sign * points).tolist()
    assert found["selected"] == (points >= 9).tolist()
    cells = {cell for row in books[f"score {sign}"]["Rules"].values for cell in row}
    assert {487 - 15 * sign, 487 + 9 * sign, 15 * sign} <= cells
