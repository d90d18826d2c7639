import threading

import numpy as np
import pandas as pd
from PySide6.QtWidgets import QComboBox, QTableView

from bann_desktop.project.scoring.scored import scored_file
from bann_desktop.ui.charts.accuracy_charts import CalibrationChart, OverTimeChart, PairsChart
from bann_desktop.ui.explain_page import accuracy_views
from bann_desktop.ui.explain_page.accuracy_views import ScoreTable
from tests.project.scoring.tables import LEAVERS, leavers
from tests.ui.explained import explain


def test_yes_no_is_judged_by_ranking_and_calibration(user):
    explain(user, leavers(1500, 0), LEAVERS).ask("How good is it?")
    errors, cells = user.document.state.assessment.errors, user.find(ScoreTable).cells
    assert f"{10 * errors.top_tenth:.1f} times their average" in user.find(PairsChart).sentence.text()
    figures = dict(zip(cells.headings, cells.rows[0], strict=True))
    assert [figures[name] for name in ("AUC", "Gini", "KS")] == [
        f"{one:.3f}" for one in (errors.auc, errors.gini, errors.ks)
    ]
    assert sum(line[-1] for line in user.find(CalibrationChart).cells()[1:]) == errors.rows


def test_dated_rows_are_shown_over_time_and_named_by_their_date(user):
    days = pd.date_range("2020-01-01", periods=1400)
    sales = 100 + np.arange(1400) // 10 + 500 * (np.arange(1400) == 1100)
    explain(user, pd.DataFrame({"Day": days, "Sales": sales}), "Sales = 100 + 0.1 per day of Day from 2020-01-01 up")
    user.ask("What about each group?")
    user.choose("Averages or totals", "Totals")
    user.choose("Group by", "Years of Day")
    chart = user.find(OverTimeChart)
    assert (chart.figure.later[0], chart.figure.actual.sum()) == (days[700].timestamp(), sales.sum())
    assert "Same as a year before" in chart.sentence.text()
    assert not chart.grab().isNull()
    user.ask("Which rows stand out?")
    assert user.find(QTableView, "Scored rows").model().index(0, 0).data() == str(days[1100].date())


def test_a_scored_file_is_read_in_the_background_and_added_up_by_group(user, tmp_path, monkeypatch):
    threads = []

    def watched(*arguments):
        threads.append(threading.current_thread())
        return scored_file(*arguments)

    monkeypatch.setattr(accuracy_views, "scored_file", watched)
    frame = pd.DataFrame({"Town": ["Ash", "Elm"] * 30, "Area": np.arange(60), "Rent": 100 + np.arange(60) % 7})
    explain(user, frame, "Rent = 100 + 50 if Area > 10")
    frame[8:14].drop(columns="Rent").to_csv(tmp_path / "new.csv", index=False)
    user.page("Predict")
    user.click("Choose a file…")
    user.pick_file(tmp_path / "new.csv")
    user.ask("What about each group?")
    user.choose("Rows to add up", "new.csv")
    user.choose("Averages or totals", "Totals")
    towns, rows, predicted = (shown.column for shown in user.find(QTableView, "Groups").columns)
    assert (towns.cell(0), rows.values.tolist(), predicted.values.tolist()) == ("Ash", [3, 3, 6], [350, 400, 750])
    assert [thread is threading.main_thread() for thread in threads] == [False]
    user.document.edit(lambda formula: formula.with_starts([200]))
    user.settle()
    assert user.find(QTableView, "Groups").columns[-1].column.values.tolist() == [650, 700, 1350]


def test_the_tables_own_rows_never_show_under_the_name_of_a_file_that_cannot_be_scored(user, tmp_path):
    frame = pd.DataFrame({"Town": ["Ash", "Elm"] * 30, "Area": np.arange(60), "Rent": 100 + np.arange(60) % 7})
    explain(user, frame, "Rent = 100 + 50 if Area > 10")
    frame[8:14].drop(columns="Area").to_csv(tmp_path / "new.csv", index=False)
    user.page("Predict")
    user.click("Choose a file…")
    user.pick_file(tmp_path / "new.csv")
    user.ask("What about each group?")
    rows = user.find(QComboBox, "Rows to add up")
    user.choose("Rows to add up", "new.csv")
    assert (rows.currentText(), rows.isVisible()) == ("This table", False)
    assert '"new.csv" cannot be scored' in user.window.notice.text
