import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import openpyxl
import pytest
from hypothesis import given

from bann_desktop.data.reader import read_table
from bann_desktop.export import model_json
from bann_desktop.export.model_json import read_model, write_model
from bann_desktop.export.workbook import writing
from bann_desktop.model.scoring.decisions import Top, selected
from bann_desktop.model.scoring.model import ScoringModel
from bann_desktop.project.exports import export_model
from bann_desktop.project.scoring.scored import score_source
from bann_desktop.project.scoring.scored_view import cautions, summary
from bann_desktop.project.storage.archive import open_model
from bann_desktop.support.errors import UserError
from tests.export.awkward import FORMULA, awkward_cells, model_of, table_of
from tests.export.libreoffice import stored_results
from tests.export.shops import NAMES, shop_analysis, shop_model, shop_rows, source_of
from tests.model.strategies import formulas


def sheet_rows(path):
    return list(stored_results(path)["Predictions"].values)


@pytest.mark.parametrize("suffix", [".json", ".txt"])
def test_an_exported_model_scores_an_awkward_file_as_the_app_does(tmp_path, suffix):
    cells = awkward_cells()
    source = source_of([[*cells, "id"], *zip(*cells.values(), range(400), strict=True)], ",")
    export_model(model_of(), None, tmp_path / f"model{suffix}")
    card, _ = open_model(tmp_path / f"model{suffix}")
    assert card.formula == FORMULA
    assert score_source(card, source).predictions.tolist() == FORMULA.predict(table_of(cells)).tolist()


@pytest.mark.parametrize("make", [shop_model, model_of, lambda: ScoringModel.bare(FORMULA)])
def test_json_loses_nothing(tmp_path, make):
    write_model(make(), tmp_path / "model.json")
    assert read_model(tmp_path / "model.json") == make()


@given(formulas)
def test_json_keeps_any_formula(tmp_path_factory, formula):
    path = tmp_path_factory.getbasetemp() / "any.json"
    write_model(ScoringModel.bare(formula), path)
    assert read_model(path).formula == formula


def test_json_holds_no_rows_and_says_that_it_names_categories(tmp_path):
    (remark,) = export_model(shop_model(), shop_analysis(), tmp_path / "model.json")
    saved = json.loads((tmp_path / "model.json").read_bytes())
    assert 'names every category of "Region"' in remark
    assert list(saved["columns"]) == ["Floor area", "Region", "Week", "Staff"]
    assert "percentiles of the columns in weighted sums" in remark
    assert len(list(places_in(saved))) < shop_analysis().state.setup.table.rows / 4  # Far fewer values than rows.


def places_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places_in(value[key], (*path, key))


def test_a_model_damaged_anywhere_is_refused_or_still_scores(tmp_path):
    path, source, refused = tmp_path / "model.json", source_of([NAMES, *shop_rows(5, seed=1)]), 0
    write_model(shop_model(), path)
    sound = path.read_bytes()
    for number, (*parents, key) in enumerate(list(places_in(json.loads(sound)))[1:]):
        for wrong in [(None, "text"), (-1, []), (1e308, {}), (float("nan"), 10**400)][number % 4]:
            saved = holder = json.loads(sound)
            for parent in parents:
                holder = holder[parent]
            holder[key] = wrong
            path.write_text(json.dumps(saved))
            try:
                scored = score_source(read_model(path), source)
                assert (scored.added.rows, bool(summary(scored) + cautions(scored))) == (5, True)
            except UserError:
                refused += 1
    assert refused > 100


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "damaged"),
        (b"\xff\x00\x01", "damaged"),
        (b'{"rows": 3}', "not a BANN model"),
        (b"[" * 5000, "damaged"),
        (b'{"format": "bann-model", "version": 99}', "newer version"),
        (b" " * 10_001, "too large"),
    ],
    ids=["empty", "binary", "other JSON", "deep", "newer", "large"],
)
def test_other_files_get_a_plain_message(tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(model_json, "LARGEST_FILE", 10_000)
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(UserError, match=cause):
        read_model(tmp_path / "model.json")


def test_sql_is_for_the_table_named(tmp_path):
    export_model(shop_model(), shop_analysis(), tmp_path / "model.sql", table="May plan")
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute('CREATE TABLE "May plan" (Week, Region, "Floor area", Staff)')
        database.execute("INSERT INTO \"May plan\" VALUES ('2024-04-08', 'South', 130, 8)")
        assert database.execute((tmp_path / "model.sql").read_text("utf-8")).fetchone()[-1] == 156


def test_a_workbook_takes_its_rows_from_a_file_read_as_in_training(tmp_path):
    data = tmp_path / "next.csv"
    data.write_text("STAFF;Id;week;Region;floor_area\n1;a;03/04/2024;South;120,750\n")
    export_model(shop_model(), None, tmp_path / "model.xlsx", data=data)
    header, row = sheet_rows(tmp_path / "model.xlsx")
    assert (header[:6], row[4:6]) == (("Staff", "Id", "Week", "Region", "Floor area", "prediction"), (120.75, 150))


def test_a_long_project_gives_its_first_rows_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "MOST_FORMULAS", 60)
    _, remark = export_model(shop_model(), shop_analysis(), tmp_path / "model.xlsx")
    first = read_table(source_of([NAMES, *shop_rows(10, seed=0)])).table
    assert "Of the 4,000 rows on Result, the first 10 also have live formulas" in remark
    assert remark in [row[0] for row in openpyxl.load_workbook(tmp_path / "model.xlsx")["Accuracy"].values]
    header, *rows = sheet_rows(tmp_path / "model.xlsx")
    assert [row[header.index("prediction")] for row in rows] == shop_model().formula.predict(first).tolist()


def test_part_of_a_project_with_a_top_n_selects_the_rows_that_the_whole_would(tmp_path):
    model, table = replace(shop_model(), decision=Top(30)), shop_analysis().state.setup.table
    _, remark = export_model(model, shop_analysis(), tmp_path / "model.xlsx", rows=100)
    assert "the 100 that are predicted highest" in remark
    header, *rows = sheet_rows(tmp_path / "model.xlsx")
    chosen = [row[header.index("Sales")] for row in rows if row[header.index("selected")]]
    assert chosen == table["Sales"].values[selected(model.decision, model.formula.predict(table))].tolist()


def test_an_export_never_replaces_its_data_and_needs_a_known_suffix(tmp_path):
    path = tmp_path / "next.xlsx"
    export_model(shop_model(), None, path)
    with pytest.raises(UserError, match="Choose another name"):
        export_model(shop_model(), None, path, data=path)
    with pytest.raises(UserError, match=r"\.json, \.txt, \.sql, \.xlsx or \.csv"):
        export_model(shop_model(), None, tmp_path / "model.doc")
