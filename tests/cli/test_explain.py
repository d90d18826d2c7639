from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bann_desktop.cli import main
from bann_desktop.explain.shap import Explainer
from bann_desktop.project.storage.archive import save_project
from tests.ui.explained import analysis_of, flats

FORMULA = """Price = 100 * 1.02 per 10 of Room from 10 to 60 * 1.1 if month(Sold) is "May"
    * 1.01 per month of Sold from 2024-01-01 up
    where Room = Area / (Floor + 1)"""


def test_a_file_gets_one_column_per_input_on_the_score(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = flats().assign(Count=lambda frame: 1 + frame.index % 3)
    analysis = analysis_of(frame, FORMULA)
    state = analysis.state.with_setup(analysis.state.setup.with_weighting("Count", None))
    save_project(analysis.then(state, "Weighted"), Path("p.bann"))
    frame[["Area", "Floor", "Sold"]].to_csv("new.csv", index=False)
    assert main(["explain", "p.bann", "new.csv", "-o", "out.csv"]) == 0
    written = pd.read_csv("out.csv")
    assert list(written) == ["baseline", "Room", "Sold", "prediction"]
    assert np.exp(written.iloc[:, :-1].sum(axis=1)).tolist() == pytest.approx(written["prediction"].tolist())
    fit = state.setup.table.take(state.background)
    assert written["baseline"][0] == pytest.approx(Explainer(state.formula, fit, fit["Count"].values).baseline)
