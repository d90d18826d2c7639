from dataclasses import replace
from datetime import datetime

import numpy as np
import openpyxl
import pytest
from openpyxl.formula.translate import Translator

from bann_desktop.export import workbook
from bann_desktop.export.workbook import blank_row, write_workbook
from bann_desktop.model.conditions import OneOf, Threshold
from bann_desktop.model.formula import MOST_RULES, Formula
from bann_desktop.model.lines import Rule
from bann_desktop.model.scoring_model import ScoringModel
from bann_desktop.model.table import Column, Table
from bann_desktop.model.text.parsing import parse_formula
from bann_desktop.support.errors import CancelledError, UserError
from bann_desktop.support.progress import Progress
from tests.export.awkward import FORMULA, awkward_cells, card_of, table_of
from tests.export.libreoffice import columns_of, recalculate

CELLS = awkward_cells(300)
TABLE = table_of(CELLS)
SIMPLE = ScoringModel.bare(parse_formula('y = 10 + 2 if x > 5 + 4 if 2 * x + z <= 20 + 8 if kind is "a"'))
SIMPLE_ROWS = Table.of(
    Column.of_numbers("x", [1, 6, 8]), Column.of_numbers("z", [0, 5, 9]), Column.of_texts("kind", "abc")
)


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
    def as_typed(cell):  # openpyxl follows Excel's calendar, which has no dates before 1900.
        return (cell - datetime(1899, 12, 30)).total_seconds() / 86400 if isinstance(cell, datetime) else cell

    rows = zip(*(CELLS[name] for name in FORMULA.columns), strict=True)
    fill_down(book["Predictions"], [[*map(as_typed, row)] for row in rows])


def edit_rules(book):
    changes = {10: 100, 2: 0.25, 5: 6, 20: 19, "a": "C"}
    for row in book["Rules"].iter_rows(min_row=7, min_col=2):
        for cell in row:
            cell.value = changes.get(cell.value, cell.value)


def bad_cells(book):
    fill_down(book["Predictions"], [["six", 0, "a"], ["#N/A", 0, "#DIV/0!"], [6, " ", 1]])


LONGEST = Formula("y", 0, tuple(Rule(Threshold("x", True, index / 10), 0.1) for index in range(MOST_RULES)))
MANY = Formula("y", 0, (Rule(OneOf("kind", (*(f"level {index}" for index in range(3000)), "b")), 1),))
CASES = {
    "awkward": (card_of(), TABLE, None),
    "typed": (card_of(), blank_row(card_of()), typed_rows),
    "edited": (SIMPLE, SIMPLE_ROWS, edit_rules),
    "bad cells": (SIMPLE, SIMPLE_ROWS, bad_cells),
    "no rules": (ScoringModel.bare(parse_formula("y = 1.5")), SIMPLE_ROWS, None),
    "longest": (ScoringModel.bare(LONGEST), SIMPLE_ROWS, None),
    "many levels": (ScoringModel.bare(MANY), SIMPLE_ROWS, None),
}


@pytest.fixture(scope="module")
def recalculated(tmp_path_factory):
    """The Predictions sheet of each case, as LibreOffice works it out. One run does them all."""
    folder = tmp_path_factory.mktemp("workbooks")
    for name, (card, table, change) in CASES.items():
        write_workbook(card, table, path := folder / f"{name}.xlsx")
        if change:
            change(book := openpyxl.load_workbook(path))
            book.save(path)
    return recalculate(*folder.glob("*.xlsx"))


@pytest.mark.parametrize("case", ["awkward", "no rules", "longest", "many levels"])
def test_recalculating_gives_the_apps_predictions(recalculated, case):
    card, table, _ = CASES[case]
    for number, rule in card.formula.numbered_rules:
        assert recalculated[case][f"rule {number}"] == (rule.amount * rule.holds(table)).tolist(), str(rule)
    assert recalculated[case]["prediction"] == card.formula.predict(table).tolist()


def test_rows_typed_into_an_empty_workbook_agree_too(recalculated):
    assert recalculated["typed"]["prediction"][1:] == FORMULA.predict(TABLE).tolist()
    assert not any(recalculated["typed"]["check"])


def test_predictions_follow_edits_on_the_rules_sheet(recalculated):
    edited = parse_formula('y = 100 + 0.25 if x > 6 + 4 if 0.25 * x + z <= 19 + 8 if kind is "c"')
    assert recalculated["edited"]["prediction"] == edited.predict(SIMPLE_ROWS).tolist()


def test_errors_and_text_among_numbers_count_as_blanks_and_the_text_is_pointed_out(recalculated):
    assert recalculated["bad cells"]["prediction"][3:] == [18, 10, 12]
    assert [bool(message) for message in recalculated["bad cells"]["check"][3:]] == [True, False, False]


def test_a_viewer_that_does_not_calculate_sees_the_predictions(tmp_path):
    write_workbook(card_of(), TABLE, tmp_path / "model.xlsx")
    assert columns_of(tmp_path / "model.xlsx", data_only=True)["prediction"] == FORMULA.predict(TABLE).tolist()


def test_users_text_is_never_a_formula_or_a_link(tmp_path):
    texts = ["=1+1", "{=A1}", "https://example.org", "<r>x</r>"]
    formula = Formula("=y", 0, (Rule(OneOf("=x", tuple(texts)), 1, name="=2+2"),))
    table = Table.of(Column.of_texts("=x", texts), Column.of_numbers("Prediction", range(4)))
    write_workbook(ScoringModel.bare(formula), table, tmp_path / "model.xlsx")
    book = openpyxl.load_workbook(tmp_path / "model.xlsx")
    assert [cell.value for cell in book["Predictions"][1]] == ["=x", "Prediction", "prediction_2", "rule 1"]
    assert [(c.value, c.data_type, c.hyperlink) for c in book["Predictions"]["A"][1:]] == [
        (t, "s", None) for t in texts
    ]
    assert not [cell for row in book["Rules"] for cell in row if cell.data_type == "f" or cell.hyperlink]


def test_the_rules_are_in_words_under_their_own_numbers_and_formulas_fit_excel(tmp_path):
    write_workbook(card_of(), TABLE.take(np.arange(2)), tmp_path / "model.xlsx")
    book = openpyxl.load_workbook(tmp_path / "model.xlsx")
    assert (2, 0.1, "a is over 0.3", None, "a", "is over", 0.3) in [row[:7] for row in book["Rules"].values]
    assert "rule 1" not in next(book["Predictions"].values)  # It is switched off.
    assert max(len(str(cell.value)) for cell in book["Predictions"][2]) < 8192


def test_a_refused_or_stopped_export_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "model.xlsx"
    path.write_text("old")
    with pytest.raises(CancelledError):
        write_workbook(SIMPLE, SIMPLE_ROWS, path, progress=Progress(cancelled=lambda: True))
    essay = Column.of_texts("essay", ["x" * 40_000] * 3)
    with pytest.raises(UserError, match="32,767 characters"):
        write_workbook(SIMPLE, replace(SIMPLE_ROWS, columns=(*SIMPLE_ROWS, essay)), path)
    monkeypatch.setattr(workbook, "MOST_FORMULAS", 10)
    with pytest.raises(UserError, match="at most 2 rows"):
        write_workbook(SIMPLE, SIMPLE_ROWS, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
