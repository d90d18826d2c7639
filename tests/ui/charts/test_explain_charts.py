"""What each chart plots, and that every one survives awkward tables and formulas."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QAction, QHelpEvent, QImage, QWheelEvent
from PySide6.QtWidgets import QApplication, QToolTip

from bann_desktop.explain.shap import Explainer
from bann_desktop.ui.charts.accuracy_charts import AgreementChart, PairsChart, SpreadChart
from bann_desktop.ui.charts.canvas import Bars, Line, Text
from bann_desktop.ui.charts.chart import Chart
from bann_desktop.ui.charts.effect_charts import BeeswarmChart, DependenceChart, ImportanceChart, WaterfallChart
from bann_desktop.ui.charts.model_charts import Box, Link, NetworkChart
from bann_desktop.ui.charts.profile import ProfileChart
from bann_desktop.ui.theme import DARK, LOWERS, RAISES, Theme, apply_theme
from tests.ui.explained import FORMULA, drawn, explain, flats

LONG, MARKUP = "A very long name " * 20 + "indeed", "a<b and c>d"
SWITCHES = pd.DataFrame({"a": [0, 0, 0, 1] * 10, "b": [0] * 20 + [1] * 20, "y": np.arange(40) % 7})
SWITCHES_FORMULA = "y = 10\n + 8 if a > 0\n - 2 if b > 0"


def texts(chart):
    return [text.text.strip() for text in drawn(chart, Text)]


def names_down(chart):
    return [name for _, name in chart.y_axis._tickLevels[0]]


def test_bars_swarm_and_network_of_a_formula_worked_by_hand(user):
    explain(user, SWITCHES, SWITCHES_FORMULA, plan=None)
    bars, swarm = user.find(ImportanceChart), user.find(BeeswarmChart)
    assert (names_down(bars), drawn(bars, Bars)[0].y1.tolist(), texts(bars)) == (["a", "b"], [3, 1], ["3", "1"])
    assert bars.sentence.text() == "a matters most: on an average row it moves y by 3, up or down."
    assert swarm.dots.y.tolist() == [-2, -2, -2, 6] * 10 + [1] * 20 + [-1] * 20
    assert swarm.dots.x.round().tolist() == [0] * 40 + [1] * 40
    low, high = (swarm.dots.pens[swarm.dots.shades[dot]] for dot in (0, 3))
    assert (low.color().name().upper(), high.color().name().upper()) == (LOWERS, RAISES)
    assert low.widthF() < high.widthF()
    assert "a = yes\nMove of y: +6" in swarm.details_at(6, 0)
    user.ask("What is the network?")
    chart = user.find(NetworkChart)
    assert {box.name: box.share for box in drawn(chart, Box)} == {
        "a": "75%", "b": "25%", "1. +8 if a is yes": "75%", "2. −2 if b is yes": "25%", "y": "",
    }  # fmt: skip
    widths = np.array([link.width for link in drawn(chart, Link)])
    assert widths / widths[-1] == pytest.approx([3, 3, 1, 1])


def test_the_waterfall_climbs_from_the_average_to_the_row(user):
    explain(user, SWITCHES, SWITCHES_FORMULA, plan=None).document.select_row(23)
    user.ask("Why this row?")
    chart = user.find(WaterfallChart)
    assert names_down(chart) == ["This row", "a = yes", "b = yes", "Average prediction"]
    assert [(bar.y0, bar.y1, bar.color) for bar in drawn(chart, Bars)] == [(10, 16, RAISES), (11, 10, LOWERS)]
    assert texts(chart) == ["+6", "−1", "16", "11"]
    assert chart.canvas.point(0, 16).y() < chart.canvas.point(3, 11).y()
    shown_at, exhibit = chart.view.size(), chart.exhibit()
    assert exhibit.sentence.startswith("Row 24")
    assert exhibit.parts[0].height < 400 < shown_at.height() == chart.view.height()


def test_dependence_plots_shap_against_the_rows(user):
    document = explain(user, flats(), FORMULA).document
    user.ask("How does a column act?")
    chart, fit = user.find(DependenceChart), document.setup.table.take(document.state.background)
    assert chart.dots.x.tolist() == fit["Area"].values.tolist()
    assert chart.dots.y == pytest.approx(Explainer(document.formula, fit).values(fit)[:, 0])
    assert [line.x for line in drawn(chart, Line) if line.dashed] == [90]
    user.choose("Column to look at", "Town")
    assert names_down(chart)[-1] == "Elm (51 rows)"


def test_a_profile_plots_slopes_and_steps_and_shades_what_was_never_seen(user):
    frame = pd.DataFrame({"a": np.arange(40), "y": np.arange(40) % 7})
    explain(user, frame, "y = 1 + 2 per a from 10 to 20 + 5 if a > 30", plan=None).document.select_row(12)
    user.ask("Why this row?")
    user.ask("What if?")
    chart = user.find(ProfileChart)
    line, shade = drawn(chart, Line)[-1], drawn(chart, Bars)[0]
    assert np.interp([5, 15, 29.9, 30.1], line.x, line.y) == pytest.approx([1, 11, 21, 26])
    assert (shade.x1[0], shade.x0[1]) == (0, 39)
    assert chart.sentence.text() == "+2 for each unit, from 10 to 20; a step of +5 if over 30"


def test_percentages_stand_at_their_factors(user):
    chart = explain(user, SWITCHES, "y = 10 * 9 if b > 0", plan=None).find(BeeswarmChart)
    spacing, ticks = chart.x_axis.tickValues(*chart.plot.vb.viewRange()[0], 500)[0]
    named = dict(zip(chart.x_axis.tickStrings(ticks, 1, spacing), ticks, strict=True))
    assert named["+100"] == pytest.approx(np.log(2)) == -named["−50"]


def test_a_chart_is_copied_as_cells_and_added_to_the_report_on_white(user):
    chart = explain(user, SWITCHES, SWITCHES_FORMULA, plan=None).find(ImportanceChart)
    actions = {one.text(): one for one in chart.findChildren(QAction)}
    actions["Copy as cells"].trigger()
    assert QApplication.clipboard().text() == "Column\tAverage move of y\na\t3\nb\t1\n"
    try:
        apply_theme(Theme.DARK)
        user.settle()
        actions["Add to report"].trigger()
        assert chart.colors is DARK
    finally:
        apply_theme(Theme.LIGHT)
    (exhibit,) = user.document.analysis.report.exhibits
    assert (exhibit.title, exhibit.sentence) == ("What matters most", chart.sentence.text())
    assert QImage.fromData(exhibit.parts[0].png).pixelColor(30, 30).lightness() > 200


def test_charts_of_misses_plot_the_held_out_rows(user):
    frame = flats()
    document = explain(user, frame, FORMULA).document
    judged = frame.iloc[document.state.assessment.rows].assign(Predicted=document.state.assessment.predicted)
    misses = judged["Predicted"] - judged["Price"]
    user.ask("How good is it?")
    dots = user.find(AgreementChart).dots
    assert (dots.x.tolist(), dots.y.tolist()) == (judged["Price"].tolist(), judged["Predicted"].tolist())
    assert [bars.y1.sum() for bars in drawn(user.find(SpreadChart), Bars)] == [sum(misses < 0), sum(misses >= 0)]
    user.ask("What about each group?")
    user.choose("Group by", "Town")
    towns = list(user.find(PairsChart).figure.names)
    for bars, side in zip(drawn(user.find(PairsChart), Bars), ("Price", "Predicted"), strict=True):
        assert bars.y1 == pytest.approx(
            judged.groupby(judged["Town"].fillna("").replace("", "(blank)"))[side].mean()[towns].tolist()
        )


def wide():
    frame = pd.DataFrame(np.random.default_rng(0).random((40, 201)).round(3)).add_prefix("x")
    return frame, "x200 = 1" + "".join(f"\n + 0.{i + 1} if x{i} > 0.3 and x{i + 100} <= 0.8" for i in range(100))


def named():
    frame = flats(60).replace("Elm", "<b>&Elm").rename(columns={"Area": MARKUP, "Town": LONG, "Price": "<i>R&D</i>"})
    return frame, f'[<i>R&D</i>] = 1\n + 5 if [{MARKUP}] > 90\n - 2 if [{LONG}] is "<b>&Elm" and [{MARKUP}] > 40'


AWKWARD = {
    "one rule": lambda: (flats(60), "Price = 100\n + 50 if Area > 90"),
    "no rules": lambda: (flats(60), "Price = 0"),
    "every rule off": lambda: (flats(60), "Price = 100\n + 50 if Area > 90; off"),
    "idle rules": lambda: (flats(60), "Price = 100\n + 1 if Area > 0; off\n + 5 if Area > 900\n + 0 if Floor > 2"),
    "blanks": lambda: (
        flats(60).assign(Empty=np.nan, Price=lambda frame: frame["Price"].mask(frame.index % 9 == 0)),
        "Price = 100\n + 9 if Floor is blank\n + 3 if Town is not blank\n + 1 if Empty is blank",
    ),
    "dates": lambda: (
        flats(60).assign(Sold=lambda frame: frame["Sold"].mask(frame.index % 9 == 0)),
        'Price = 100\n + 9 if month(Sold) is one of ("May", "June", "July")\n + 3 if Sold > 2024-05-01 and Area > 60',
    ),
    "yes or no": lambda: (
        flats(60).assign(Price=lambda frame: np.where(frame["Area"] > 120, "Yes", "No")),
        '(Price is "Yes") = 0.02\n + 0.9 if Area > 120',
    ),
    "tiny and huge": lambda: (
        flats(60).assign(Area=lambda frame: frame["Area"] * 1e15, Price=lambda frame: frame["Price"] * 1e-9),
        "Price = 0.0000001\n + 0.00000005 if Area + Floor + 2 * [Deed ID] > 90000000000000000",
    ),
    "a huge amount": lambda: (flats(60), "Price = 1e99\n + 1e100 if Area > 50"),
    "a vanishing amount": lambda: (flats(60), "Price = 0\n + 1e-310 if Floor > 2"),
    "slopes": lambda: (
        flats(60).assign(Sold=lambda frame: frame["Sold"].mask(frame.index == 0)),
        'Price = 100 * 1.1 per 10 of Area from 50 to 120 * 1.01 per month of Sold from 2024-01-01 up if Town is "Elm"'
        '\n * 0.9 if weekday(Sold) is "Monday" * 1.2 per Ratio from 0 up\n where Ratio = Area / Floor',
    ),
    "points": lambda: (
        flats(60).assign(Price=lambda frame: np.where(frame["Area"] > 120, "Yes", "No")),
        '(Price is "Yes") = -90 points + 2 per Area from 100 up + 9000 if Floor > 5',
    ),
    "a huge factor": lambda: (flats(60), "Price = 1 * 1e90 per Area from 0 up * 1e-90 if Floor > 2"),
    "200 columns": wide,
    "long names and markup": named,
}


@pytest.mark.parametrize("case", AWKWARD)
def test_every_chart_survives_and_exports(user, tmp_path, case):
    explain(user, *AWKWARD[case]()).document.select_row(0)
    page, kinds = user.workspace.explain_page, set()
    for _ in user.each_tab(page):
        for chart in filter(Chart.isVisible, page.findChildren(Chart)):
            if type(chart) not in kinds:
                kinds.add(type(chart))
                check_chart(chart, tmp_path)
        assert user.window.size().toTuple() == (1366, 700)
    assert kinds >= {ImportanceChart, BeeswarmChart, DependenceChart, NetworkChart, WaterfallChart}
    assert (ProfileChart in kinds) == bool(user.document.formula.columns)


def check_chart(chart, folder):
    across, up = chart.plot.vb.viewRange()
    details = [chart.details_at(x, y) for x in np.linspace(*across, 4) for y in np.linspace(*up, 4)]
    said = " ".join([chart.sentence.text(), chart.caption.text(), *texts(chart), *details])
    assert chart.sentence.text()
    assert not {"nan", "inf", "+0", "−0"} & set(said.split())
    assert chart.x_axis.labelText or isinstance(chart, NetworkChart | ProfileChart)
    assert len({len(row) for row in chart.cells()}) == 1
    chart.save(folder / "chart.svg")
    assert chart.image().width() > chart.view.width()
    written = " ".join(ElementTree.parse(folder / "chart.svg").getroot().itertext())  # A long title wraps.
    assert " ".join(chart.title.text().split()) in " ".join(written.split())


def test_markup_in_a_name_stays_text(user, tmp_path):
    explain(user, *named())
    user.ask("How does a column act?")
    chart = user.find(DependenceChart)
    chart.save(tmp_path / "chart.svg")
    written = " ".join(ElementTree.parse(tmp_path / "chart.svg").getroot().itertext())
    assert chart.x_axis.label.toPlainText().strip() == MARKUP
    assert f"{MARKUP} go with higher <i>R&D</i>" in written


def test_a_chart_answers_hovering_zooming_copying_and_saving(user, tmp_path):
    chart = explain(user, SWITCHES, SWITCHES_FORMULA, plan=None).find(ImportanceChart)
    viewport, home = chart.view.viewport(), chart.plot.vb.viewRange()
    point = chart.view.mapFromScene(chart.canvas.mapToScene(chart.canvas.point(1, 0.5)))
    QApplication.sendEvent(viewport, QHelpEvent(QEvent.Type.ToolTip, point, viewport.mapToGlobal(point)))
    assert "Moves y by 1 on average" in QToolTip.text()
    QToolTip.hideText()
    keys = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(viewport, QWheelEvent(point, viewport.mapToGlobal(point), QPoint(), QPoint(0, 240), *keys))
    assert np.ptp(chart.plot.vb.viewRange()[0]) < np.ptp(home[0])
    user.click("Reset zoom")
    assert chart.plot.vb.viewRange() == home
    next(one for one in chart.findChildren(QAction) if one.text() == "Copy picture").trigger()
    assert QApplication.clipboard().image() == chart.image()
    chart.save(tmp_path / "chart.png")
    assert QImage(tmp_path / "chart.png").size() == chart.image().size()


def test_charts_follow_the_theme(user):
    chart = explain(user, flats(), FORMULA).find(ImportanceChart)
    try:
        apply_theme(Theme.DARK)
        user.settle()
        assert drawn(chart, Text)[0].color == DARK.text
        assert chart.image().pixelColor(2, 2).name().upper() == DARK.surface
    finally:
        apply_theme(Theme.LIGHT)
