"""A short formula in each style and on each scale: trained, explained and exported."""

from pathlib import Path

import numpy as np

from bann_desktop.bundled import EXAMPLES
from bann_desktop.project.storage.models import open_model
from bann_desktop.training.options import ScaleChoice
from bann_desktop.ui.charts.chart import Chart
from bann_desktop.ui.self_test.driver import Driver, expect

_, _CONCRETE, _CHURN = EXAMPLES
_MOST_RULES = 3

# As the menu beside Train names them.
STYLES = ("Plain rules", "Binary network (BANN)", "The paper's method")
SCALES = {
    "Amounts that add": (ScaleChoice.ADD, _CONCRETE),
    "Percentages that multiply": (ScaleChoice.PERCENT, _CONCRETE),
    "Points that give a chance": (ScaleChoice.ODDS, _CHURN),
}


def try_kind(user: Driver, folder: Path, style: str, scale: str) -> None:
    choice, example = SCALES[scale]
    user.menu(example.title)
    if user.dialog:
        user.click("Don't save")
    user.menu("Options…")
    user.set_number("Most rules", _MOST_RULES)
    user.click("OK")
    user.menu(style)
    user.menu(scale)
    user.click("Train")
    formula, table = user.document.state.require_formula(), user.document.setup.table
    expect(formula.scale.name == choice and 0 < len(formula.rules) <= _MOST_RULES, "a short formula on that scale")

    user.page("Explain")
    user.tab("The model")
    expect(user.find(Chart).sentence.text(), "a reading of what matters")

    path = folder / f"{style}, {scale}.json"
    user.menu("Model file")
    user.pick_file(path)
    model, _ = open_model(path)
    expect(np.array_equal(model.formula.predict(table), formula.predict(table)), "the model file to predict the same")
