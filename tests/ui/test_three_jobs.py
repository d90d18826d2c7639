"""Three analyses from start to end, through the real window, on tables as untidy as real ones."""

import csv
import html
from datetime import date, timedelta

import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPlainTextEdit

from bann_desktop.model.conditions import OneOf, Threshold
from bann_desktop.model.dates import CALENDAR_PARTS
from bann_desktop.model.table import Kind
from bann_desktop.model.words import shape_words
from bann_desktop.ui.charts.accuracy_charts import OverTimeChart
from bann_desktop.ui.widgets.grid import Grid
from tests.export.libreoffice import columns_of, recalculate
from tests.project.analyses import own_errors


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def read_csv(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def notes(listing):
    return " ".join(note.text for note in listing.notes)


def click_rule(user, index):
    rules = user.find(Grid, "Rules")
    rules.scrollToItem(cell := rules.item(index + 1, 2))
    QTest.mouseClick(rules.viewport(), Qt.MouseButton.LeftButton, pos=rules.visualItemRect(cell).center())
    assert user.document.selected_rule == index


def write_flats(path, rows=1500):
    random = np.random.default_rng(1)
    popularity = 1 / np.arange(1, 141)
    districts = random.choice(140, rows, p=popularity / popularity.sum())
    areas, floors = random.uniform(25, 140, rows).round(1), random.integers(0, 9, rows)
    houses = random.random(rows) < 0.25
    prices = 60_000 + 2_200 * areas + 45_000 * houses + random.normal(0, 25_000, 140)[districts]
    prices = (prices + random.normal(0, 12_000, rows)).round(-2)
    unsold = set(random.choice(rows, 40, replace=False))

    def euros(amount):
        return f"{amount:,.2f} €".replace(",", " ").replace(".", ",")

    book = openpyxl.Workbook()
    book.active.title = "Notes"
    book.active.append(["Prices include fees. Ask the land registry about anything before 2020."])
    sheet = book.create_sheet("Sales")
    for line in (["Flats sold"], ["Exported in March"], []):
        sheet.append(line)
    sheet.append(["Deed number", "Postcode", "District", "Area", "Floor", "Commission", "Price"])
    for row, district in enumerate(districts):
        money = [None, None] if row in unsold else [round(0.03 * prices[row], 2), euros(prices[row])]
        floor = None if houses[row] else floors[row]
        sheet.append([70_001 + row, f"0{1000 + district % 12 * 10}", f"District {district}", areas[row], floor, *money])
    sheet.append(["TOTAL", None, None, areas.sum(), None, 0.03 * prices.sum(), euros(prices.sum())])
    book.save(path)
    return path


def test_valuing_flats(user, tmp_path):
    document, page = user.document, user.workspace.model_page
    user.open(write_flats(tmp_path / "flats.xlsx"))
    user.choose("Column to predict", "Price")
    setup = document.setup
    assert (setup.loaded.used.sheet, setup.loaded.used.header_row, setup.table.rows) == ("Sales", 4, 1500)
    assert "total" in [rows.reason for rows in setup.loaded.left_out]
    assert setup.table["Postcode"].kind is Kind.CATEGORY
    assert len(setup.target.known_rows()) == 1460
    assert set(setup.inputs) == {"Postcode", "District", "Area", "Floor"}
    assert all(f'"{name}"' in notes(user.workspace.data_page.notes) for name in ("Deed number", "Commission"))

    user.pick_beside_train("Binary network (BANN)")
    user.click("Train")
    assert min(min(facts.rows, len(setup.folds.learnt) - facts.rows) for facts in document.review.rules) >= 15
    user.click_chart(page.curve.chart, 8, own_errors(document.state).mse)
    assert len(document.formula.rules) == 8

    click_rule(user, next(i for i, rule in enumerate(document.formula.rules) if rule.columns == ("Area",)))
    user.enter("Threshold", "71.4")
    user.click("Round…")
    user.choose("Which rules", f"rule {document.selected_rule + 1} only")
    user.click("Round")
    assert document.rule.condition.parts[0].value == 70

    click_rule(user, 7)
    user.click("Delete")
    user.click("Add rule…")
    user.choose("Column", "Floor")
    user.enter("Threshold", "5")
    user.enter("Amount", "4,000")
    user.click("Add")
    user.click("Locked")
    user.click("Refit amounts")
    refitted = document.formula
    assert (refitted.rules[-1].condition, refitted.rules[-1].amount) == (Threshold("Floor", True, 5), 4000)
    user.enter("Amount", "9,000")
    user.menu("Undo")
    assert document.formula == refitted

    user.menu("Save")
    user.pick_file(tmp_path / "flats.bann")
    (tmp_path / "flats.xlsx").unlink()
    user.open(tmp_path / "flats.bann")
    assert document.formula == refitted

    user.save_report(tmp_path / "report.html", "Appendix for a reviewer")
    user.menu("Excel workbook")
    user.choose("Rows with live formulas", "All 1,500 rows")
    user.click("Choose a file…")
    user.pick_file(tmp_path / "prices.xlsx")
    report = html.unescape((tmp_path / "report.html").read_text(encoding="utf-8"))
    for rule in refitted.rules:
        assert rule.scale.amount_words(rule.amount, document.style) in report
        assert shape_words(rule.shape, document.style) in report
    assert f"±{document.style.for_target.rounded(document.state.assessment.errors.typical_miss)}" in report
    prices = columns_of(recalculate(tmp_path / "prices.xlsx")["prices"])["prediction"]
    assert prices == pytest.approx(list(document.review.predictions))


def shop_weeks(weeks, shops, random):
    for week in weeks:
        for shop, area in shops.items():
            day = date(2023, 1, 2) + timedelta(weeks=week, days=int(random.integers(0, 7)))
            season = 1 + 0.5 * (day.month == 12) + 0.3 * (day.weekday() == 5)
            promotion = random.random() < 0.2
            sales = (4_000 + 3_000 * (area > 300) + 900 * promotion) * season * 1.08 ** (week / 52)
            yield shop, f"{day:%d/%m/%Y}", area, "yes" if promotion else "no", round(random.normal(sales, 250))


def test_planning_shop_sales(user, tmp_path):
    random, document = np.random.default_rng(2), user.document
    shops = {f"Shop {number}": int(area) for number, area in enumerate(random.uniform(80, 400, 60), 1)}
    history = [("Shop", "Date", "Area", "Promotion", "Sales"), *shop_weeks(range(156), shops, random)]
    user.open(write_csv(tmp_path / "sales.csv", history))
    user.choose("Column to predict", "Sales")
    user.choose("How to test", "By time")
    user.click("Train")
    pieces = [piece for rule in document.formula.rules for piece in rule.condition.parts]
    assert {piece.part for piece in pieces if isinstance(piece, OneOf)} >= set(CALENDAR_PARTS)
    user.ask("What about each group?")
    figure = user.find(OverTimeChart).figure
    assert figure.predicted[-6:].mean() == pytest.approx(figure.actual[-6:].mean(), rel=0.03)
    (trend,) = (rule for rule in document.formula.rules if rule.slope and rule.slope.is_date)
    assert (trend.amount, trend.slope.is_closed) == (pytest.approx(1.08, abs=0.005), False)

    user.menu("Edit as text")  # So that the formula reads the shop, whatever training chose.
    user.find(QPlainTextEdit).appendPlainText('* 1.01 if Shop is "Shop 7"')
    user.click("Apply")
    in_feet = {shop: round(area * 10.764) for shop, area in (shops | {"Shop 61": 150, "Shop 62": 320}).items()}
    coming = [
        (promotion, area, day, shop) for shop, day, area, promotion, _ in shop_weeks(range(156, 160), in_feet, random)
    ]
    user.page("Predict")
    user.click("Choose a file…")
    user.pick_file(write_csv(tmp_path / "next.csv", [("Campaign", "Area", "Date", "Shop"), *coming]))
    user.choose("New name of Promotion", "Campaign")
    user.click("Score the rows")
    scored = user.workspace.predict_page.scorer.result.scored
    big = next(drift for drift in scored.drift if drift.rule.columns == ("Area",) and drift.now in (0, 1))
    assert document.style.percent(big.then) in big.warning
    assert "Area" in notes(user.workspace.predict_page.results.notes)

    user.click("Save predictions…")
    user.pick_file(tmp_path / "planned.csv")
    planned = read_csv(tmp_path / "planned.csv")
    assert [(row["Campaign"], int(row["Area"]), row["Date"], row["Shop"]) for row in planned] == coming
    assert {row["Shop"] for row in planned if "new" in row["warnings"].lower()} == {"Shop 61", "Shop 62"}


def customer_months(rows=40_000):
    random = np.random.default_rng(3)
    customers = random.integers(100_000, 108_000, rows)
    months, complaints, monthly = random.integers(1, 72, rows), random.poisson(0.5, rows), customers % 3 == 0
    leaves = random.random(rows) < 0.012 + 0.16 * (complaints > 1) + 0.2 * (monthly & (months < 14))
    answers = np.where(leaves, random.choice(["Yes", "yes "], rows), "No")
    answers = np.where(random.random(rows) < 0.01, "", answers)
    reasons = np.where(leaves, random.choice(["Price", "Moved", "Service"], rows), "")
    yield "Customer ID", "Months", "Complaints", "Contract", "Cancellation reason", "Left"
    yield from zip(customers, months, complaints, np.where(monthly, "Monthly", "Yearly"), reasons, answers, strict=True)


def test_choosing_customers_to_call(user, tmp_path):
    document = user.document
    user.open(write_csv(tmp_path / "customers.csv", customer_months()))
    user.choose("Column to predict", "Left")
    assert np.nanmean(document.setup.target.values) == pytest.approx(0.04, abs=0.005)
    assert "Cancellation reason" not in document.setup.inputs
    assert '"Cancellation reason"' in notes(user.workspace.data_page.notes)

    customers = document.setup.table["Customer ID"].data
    assert all(set(customers[fit]).isdisjoint(customers[held_out]) for fit, held_out in document.setup.folds.folds)
    user.click("Train")
    assert {"Complaints", "Months", "Contract"} <= set(document.formula.columns)
    user.page("Predict")
    user.click("Score the open table")
    user.click("Save predictions…")
    user.pick_file(tmp_path / "calls.csv")
    calls = read_csv(tmp_path / "calls.csv")
    assert len(calls) == 40_000
    first = max(calls, key=lambda row: float(row["prediction"]))
    reasons = " ".join(first[f"reason_{place}"] for place in (1, 2, 3))
    assert f"Complaints is {first['Complaints']}: +" in reasons
    assert f"Months is {first['Months']}: +" in reasons
    assert int(first["Complaints"]) > 1
    assert all(0 < float(row["prediction"]) < 1 for row in calls)
