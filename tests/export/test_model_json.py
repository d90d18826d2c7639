import json
import math
import sys
from dataclasses import replace

import numpy as np
import pytest

from bann_desktop.export.model_json import read_model, write_model
from bann_desktop.model.scoring.decisions import Costs, CutOff, Top
from bann_desktop.model.scoring.model import ScoringModel
from bann_desktop.support.errors import UserError
from tests.project.scoring.tables import claiming, leaving, priced, prices, state_of


def calculating():
    return state_of(prices(200, 0), "Price = 9 + 2 * Twice\n where Ratio = Area / Age\n where Twice = 2 * Ratio")


def reopened(model, folder):
    write_model(model, folder / "model.json")
    return read_model(folder / "model.json")


@pytest.mark.parametrize(
    ("make", "decision"), [(priced, Top(5)), (leaving, Costs(5, 1)), (claiming, CutOff(2.5)), (calculating, None)]
)
def test_a_model_of_each_kind_comes_back_whole(tmp_path, make, decision):
    model = replace(make(), decision=decision).scoring_model()
    assert model.summary is not None
    assert reopened(model, tmp_path) == model
    assert reopened(bare := ScoringModel.bare(model.formula), tmp_path) == bare


def test_the_largest_number_as_a_code_for_no_data_does_not_spoil_the_file(tmp_path):
    frame = {"a": np.resize([1, 20, sys.float_info.max, -sys.float_info.max], 100), "y": np.arange(100)}
    model = state_of(frame, "y = 1 + 10 if a > 18 + 2 per a from 0 up").scoring_model()
    assert reopened(model, tmp_path).columns["a"].high == sys.float_info.max


@pytest.mark.parametrize("damage", [{"low": math.nan}, {"high": math.inf}, {"levels": ["\ud800"]}, {"scaled": 1}])
def test_a_column_with_what_json_cannot_hold_is_reported(tmp_path, damage):
    path = tmp_path / "model.json"
    write_model(leaving().scoring_model(), path)
    saved = json.loads(path.read_text())
    saved["columns"] = {name: column | damage for name, column in saved["columns"].items()}
    path.write_text(json.dumps(saved))
    with pytest.raises(UserError, match="damaged"):
        read_model(path)


@pytest.mark.parametrize(
    "damage",
    [{"decision": {"top": -1}}, {"encoding": "no such"}, {"encoding": "hex"}, {"is_yes_no": "no"}, {"background": {}}],
)
def test_damage_outside_the_formula_and_its_columns_is_reported(tmp_path, damage):
    path = tmp_path / "model.json"
    write_model(leaving().scoring_model(), path)
    path.write_text(json.dumps(json.loads(path.read_text()) | damage))
    with pytest.raises(UserError, match="damaged"):
        read_model(path)


def test_a_category_of_rows_that_were_not_learnt_from_is_in_no_spelling(tmp_path):
    frame = {"Who": ["Elm", "ELM", "Ash", "Secret", "SECRET"] * 9, "y": [1, 2, 3, None, None] * 9}
    write_model(state_of(frame, 'y = 1 + 2 if Who is "Ash"').scoring_model(), tmp_path / "model.json")
    assert read_model(tmp_path / "model.json").columns["Who"].spellings == ("ELM",)
    assert "secret" not in (tmp_path / "model.json").read_text().lower()
