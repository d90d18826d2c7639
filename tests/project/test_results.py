"""What the report and the workbook open on."""

from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from bann_desktop.data.loaded import Source, open_source
from bann_desktop.data.reader import read_table
from bann_desktop.model.number_style import PLAIN, Caption
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.scoring.decisions import CutOff, Top
from bann_desktop.model.words import stand_ins_sentence
from bann_desktop.project.analysis import Analysis, ScoringRequest
from bann_desktop.project.explanation import naming_columns
from bann_desktop.project.exports import export_model
from bann_desktop.project.findings import findings_of
from bann_desktop.project.own_rows import rows_still_no
from bann_desktop.project.report import ReportSection
from bann_desktop.project.scoring.scored import score_request, scored_file
from bann_desktop.project.scoring.scored_view import ScoredView, listing
from bann_desktop.project.scoring.selection import first_cut_off
from bann_desktop.project.verdicts.review import review


def source_of(frame, name="staff.csv"):
    return Source(name, frame.to_csv(index=False).encode())


def staff(rows=600, seed=0):
    random = np.random.default_rng(seed)
    sex = random.choice(["Female", "Male"], rows)
    years = random.integers(0, 20, rows) + 5 * (sex == "Male")
    return pd.DataFrame(
        {
            "Staff ID": np.arange(rows) + 40_001,
            "Sex": sex,
            "Years": years,
            "Pay": (30_000 + 1000 * years - 2000 * (sex == "Female") + random.normal(0, 900, rows)).round(),
            "Left": np.where(random.random(rows) < np.where(years < 5, 0.6, 0.1), "yes", "no"),
        }
    )


def analysis_of(text):
    analysis = Analysis.of(read_table(source_of(staff())))
    return analysis.then(analysis.state.with_formula(parse_formula(text)), "Typed")


def findings(analysis):
    style = analysis.state.setup.style(PLAIN)
    return findings_of(analysis, review(analysis.state), scored_file(analysis, style), style)


@pytest.fixture
def pay():
    analysis = analysis_of('Pay = 30000 + 1000 per Years from 0 to 30 - 2000 if Sex is "Female"')
    captions = {"Pay": Caption("Salary", "£"), "Years": Caption("Service", "years")}
    return analysis.then(analysis.state.with_captions(captions), "Labelled")


@pytest.fixture
def calls():
    analysis = analysis_of('(Left is "yes") = -63 points + 75 if Years < 5')
    request = ScoringRequest(source_of(staff(200, 1).drop(columns="Left"), "next.csv"))
    return replace(analysis.then(replace(analysis.state, decision=Top(20)), "Selected"), scoring=request)


def test_a_pay_study_opens_on_the_gap_and_gives_it_once(pay):
    found = findings(pay)
    assert found.lead.startswith("With Service and Left held equal, Salary is £")
    assert [move.size for move in found.figure.moves] == pytest.approx([-2000, -5000], rel=0.15)
    (point,) = found.points
    assert "higher where Service is" in point


def test_without_the_gap_it_says_what_each_column_is_worth(pay):
    found = findings(replace(pay, report=pay.report.including({ReportSection.GAP}, False)))
    assert found.lead.endswith("Service matters most, followed by Sex.")
    assert "Salary is £2,000 higher where Sex is Male than where it is Female." in found.points


def test_a_list_opens_on_its_yield_in_the_scored_file(calls):
    assert findings(calls).lead.startswith("The list holds 20 of the 200 rows of next.csv: those predicted highest.")
    chance = 1 / (1 + 2 ** (-(-63 + 75) / 20))
    assert f"Expect Left to be “yes” in about {round(20 * chance)} of them" in findings(calls).lead


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_the_rows_that_are_still_no_are_scored_as_in_the_table_without_their_other_columns(tmp_path, suffix):
    table = staff().assign(Years=lambda frame: frame.Years + 0.125, Began=pd.date_range("2020-01-01", periods=600))
    path = tmp_path / f"staff{suffix}"
    if suffix == ".csv":
        table.to_csv(path, index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
    else:
        table.to_excel(path, index=False)
    formula = parse_formula('(Left is "yes") = 9 points - 8 per Years from 0 to 30 + 5 if Began > 2020-09-03')
    state = Analysis.of(read_table(open_source(path))).state.with_formula(formula)
    scored, current = score_request(rows_still_no(state), state, PLAIN), (table.Left == "no").to_numpy()
    assert scored.loaded.table.names == ("Staff ID", "Years", "Began")
    assert scored.loaded.table["Staff ID"].values.tolist() == table["Staff ID"][current].tolist()
    assert scored.predictions.tolist() == formula.predict(state.setup.table)[current].tolist()


def test_the_workbook_opens_on_the_list_ready_to_read(calls, tmp_path):
    export_model(calls.state.scoring_model(), calls, tmp_path / "calls.xlsx")
    book = openpyxl.load_workbook(tmp_path / "calls.xlsx")
    sheet, (_, _, (lead, *_), headings, *rows) = book.active, book.active.values
    assert book.sheetnames[:5] == ["Result", "Findings", "Card", "Calculator", "Rules"]
    assert lead.startswith(findings(calls).lead)
    assert headings[:5] == ("Staff ID", "Chance of yes", "Total points", "Rank", "Top 20")
    assert [row[3] for row in rows] == list(range(1, 201))
    assert rows[0][0] == staff(200, 1).query("Years < 5")["Staff ID"].iloc[0]
    assert (sheet.freeze_panes, sheet.auto_filter.ref[:2], sheet["B5"].number_format) == ("A5", "A4", "#,##0.0%")
    assert (len(sheet._charts), sheet.sheet_properties.pageSetUpPr.fitToPage) == (1, True)


def test_a_cut_off_flags_rows_as_the_answer_that_they_risk(tmp_path):
    loans = staff().assign(Left=lambda frame: frame.Left.map({"yes": "Default", "no": "Repaid"}))
    analysis = Analysis.of(read_table(source_of(loans)))
    state = analysis.state.with_formula(parse_formula('(Left is "Default") = -63 points + 75 if Years < 5'))
    analysis = analysis.then(replace(state, decision=CutOff(0.3)), "Selected")
    export_model(analysis.state.scoring_model(), analysis, tmp_path / "loans.xlsx")
    rows = pd.read_excel(tmp_path / "loans.xlsx", "Result", header=3, engine="calamine")
    assert (rows["Flagged as Default"] == "yes").equals(rows["Years"] < 5)


def test_a_warning_that_many_scored_rows_have_stands_in_the_findings(pay):
    def cautions(blanks):
        coming = staff(40, 1).drop(columns="Pay").assign(Years=lambda frame: frame.Years.mask(frame.index < blanks))
        scoring = replace(pay, scoring=ScoringRequest(source_of(coming, "next.csv")))
        return findings(replace(scoring, report=pay.report.including({ReportSection.GAP}, False))).cautions

    assert cautions(2) == cautions(0)
    assert cautions(30)[-1].startswith('"Years" is blank in 30 rows')


def test_the_projects_own_rows_come_with_ranges_and_only_the_columns_needed(pay, tmp_path):
    export_model(pay.state.scoring_model(), pay, tmp_path / "pay.xlsx")
    rows = pd.read_excel(tmp_path / "pay.xlsx", "Result", header=3, engine="calamine")
    assert "Left" not in rows
    assert (rows["Difference"] == rows["Salary (£)"] - rows["Prediction"]).all()
    is_above = rows["Salary (£)"] > rows["High (90% range)"]
    assert is_above.any()
    assert is_above.equals(rows["Outside its range"] == "above")


def test_a_pay_studys_workbook_opens_on_the_gaps_table(pay, tmp_path):
    export_model(pay.state.scoring_model(), pay, tmp_path / "pay.xlsx")
    book, ((cells,),) = openpyxl.load_workbook(tmp_path / "pay.xlsx"), (one.parts for one in findings(pay).tables)
    assert cells.rows[0] in book.active.values
    assert len(book.active._charts) == 1
    assert [name for name, _ in book["Chart data"].values][1:] == ["Like for like", "From the other columns"]


@pytest.mark.parametrize("rule", [' - 2000 if Sex is "Female"', ""])
def test_a_pay_studys_card_says_which_figure_to_quote_if_it_has_one_of_its_own(rule, tmp_path):
    pay = analysis_of("Pay = 30000 + 1000 per Years from 0 to 30" + rule)
    export_model(pay.state.scoring_model(), pay, tmp_path / "pay.xlsx")
    lines = [str(first) for first, *_ in openpyxl.load_workbook(tmp_path / "pay.xlsx")["Card"].values]
    assert any(line.startswith("The formula's own amount for Sex differs") for line in lines) == bool(rule)


def test_a_column_that_counts_only_by_its_blanks_is_told_so():
    table = staff().assign(Hours=lambda rows: rows.Years.where(rows.Years % 3 > 0)).drop(columns="Sex")
    analysis = Analysis.of(read_table(source_of(table)))
    analysis = analysis.then(analysis.state.with_formula(parse_formula("Pay = 40000 - 500 if Hours is blank")), "Typed")
    assert findings(analysis).points == (
        "Pay is 500 lower where Hours is blank than where it is filled in. What it holds makes no difference. "
        "That may be chance.",
        "The formula does without Years and Left.",
    )


def test_many_blanks_that_count_as_a_value_are_named_with_it():
    table = staff().assign(Union=lambda rows: (rows.Years % 2).where(rows.Years % 3 > 0)).drop(columns="Sex")
    analysis = Analysis.of(read_table(source_of(table)))
    formula = parse_formula("Pay = 40000; blanks count as (Union = 0)\n + 500 if Union >= 1")
    point, _ = findings(analysis.then(analysis.state.with_formula(formula), "Typed")).points
    assert point == "Pay is 500 higher where Union is yes than where it is no or blank. That may be chance."
    assert stand_ins_sentence(formula, analysis.state.setup.style(PLAIN)) == "A blank counts as no for Union."


def test_a_list_is_not_named_by_a_code_that_many_rows_share():
    state = analysis_of('(Left is "yes") = 0 points - 10 per Years from 0 to 9').state
    new = staff(60, 1).drop(columns="Staff ID").assign(**{"Area code": ["North", "South"] * 30})
    scored = score_request(ScoringRequest(source_of(new, "new.csv")), state, PLAIN)
    (cells,) = listing(ScoredView.of(scored), state.setup).parts
    assert (cells.headings[0], cells.rows[0][0]) == ("Row", "1")
    assert "Area code" not in cells.headings


def test_the_figures_of_a_workbooks_tables_are_numbers_that_look_as_in_the_report(calls, tmp_path):
    export_model(calls.state.scoring_model(), calls, tmp_path / "calls.xlsx")
    ((cells,),) = (one.parts for one in findings(calls).tables)
    lines = [*openpyxl.load_workbook(tmp_path / "calls.xlsx")["Findings"].iter_rows()]
    first = next(at for at, line in enumerate(lines) if line[0].value == cells.headings[0]) + 1
    for texts, line in zip(cells.rows, lines[first:], strict=False):
        assert [f"{cell.value:.1%}" for cell in line[2:7]] == [*texts[2:7]]
        assert line[2].number_format.endswith("0.0%")
        assert texts[1] == "–" or line[1].value == PLAIN.parse(texts[1])


def test_a_workbook_lists_answers_in_words_that_have_an_exposure(tmp_path):
    table = staff().assign(Months=lambda rows: 6 + rows.index % 7)
    analysis = Analysis.of(read_table(source_of(table)))
    formula = parse_formula('(Left is "yes") per Months = 0.01 * 6 if Years < 5')
    analysis = analysis.then(analysis.state.with_formula(formula), "Typed")
    export_model(analysis.state.scoring_model(), analysis, tmp_path / "left.xlsx")
    lines = openpyxl.load_workbook(tmp_path / "left.xlsx")["Result"].values
    assert [cell for line in lines for cell in line if cell in ("yes", "no")] == [*table.Left]


def test_of_many_equally_common_groups_the_highest_and_the_lowest_are_named():
    table = pd.DataFrame({"State": np.repeat([f"S{code:02}" for code in range(60)], 10), "Miles": 1000})
    rates = {state: 0.02 + (code * 7 + 3) % 60 / 1000 for code, state in enumerate(table.State.unique())}
    table["Claims"] = (table.State.map(rates) * table.Miles).round()
    factors = ", ".join(f'"{state}" = {rate / 0.05:.2f}' for state, rate in rates.items())
    analysis = Analysis.of(read_table(source_of(table)))
    state = analysis.state.with_formula(parse_formula(f"Claims per Miles = 0.05 * depending on State ({factors})"))
    found, (low, *_, high) = findings(analysis.then(state, "Typed")), sorted(rates, key=rates.get)
    assert f"The rate is highest where State is {high} (79.0)" in found.lead
    assert found.points[0].endswith(f"where State is {high} as where it is {low}.")
    ranked, ((cells,),) = sorted(rates, key=rates.get, reverse=True), (one.parts for one in found.tables)
    assert tuple(row[1] for row in cells.rows) == found.figure.names == (*ranked[:6], *ranked[-6:], "48 others")
    assert sum(PLAIN.parse(row[4]) for row in cells.rows) == table.Claims.sum()


@pytest.mark.parametrize(("amount", "is_reversed"), [(-300, True), (300, False)])
def test_an_effect_that_plain_averages_would_contradict_says_so(amount, is_reversed):
    table = staff().drop(columns="Sex").assign(Age=lambda rows: 20 + rows.Years + rows.index % 10)
    analysis = Analysis.of(read_table(source_of(table)))
    formula = parse_formula(f"Pay = 30000 + 1000 * Years {amount:+} * Age")
    _, of_age, _ = findings(analysis.then(analysis.state.with_formula(formula), "Typed")).points
    assert ("Plain averages go the other way" in of_age) == is_reversed


def test_a_place_and_a_year_name_a_row_that_has_no_id():
    table = pd.DataFrame({"Deaths": np.arange(90) % 7, "State": [*"ABCDEFGHIJKLMNOPQRSTUVWXYZ1234"] * 3})
    table = table.assign(State="State " + table.State, Year=np.repeat([2001, 2002, 2003], 30))
    setup = Analysis.of(read_table(source_of(table))).state.setup.with_target("Deaths")
    assert naming_columns(setup) == ["State", "Year"]


def test_the_groups_of_a_count_match_a_pivot_table_although_not_every_row_was_held_out():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"Plan": random.choice(["A", "B", "C"], 6000)})
    table["Visits"] = random.poisson(table.Plan.map({"A": 0.5, "B": 1, "C": 2}))
    analysis = Analysis.of(read_table(source_of(table)))
    state = analysis.state.with_formula(parse_formula('Visits = 0.75 * 2.7 if Plan is "C"'))
    assert len(state.assessment.rows) < len(table)
    figure, means = findings(analysis.then(state, "Typed")).figure, table.groupby("Plan").Visits.mean()
    assert (figure.names, figure.means[0].tolist()) == (("C", "B", "A"), pytest.approx(means[::-1].tolist()))


def test_the_places_to_draw_the_line_can_be_reached_and_include_the_chosen_one(calls):
    found = findings(calls.then(replace(calls.state, decision=CutOff(0.3)), "Selected"))
    ((cells,),) = (one.parts for one in found.tables)
    assert found.question == "Scorecard: Chance that Left is yes"
    assert [row[0] for row in cells.rows if row[0].startswith("Chosen")] == ["Chosen: 30.0%"]
    assert max(PLAIN.parse(row[1]) for row in cells.rows) <= -63 + 75


def test_a_choice_that_goes_by_sex_says_so(calls):
    by_sex = calls.state.with_formula(
        parse_formula('(Left is "yes") = -63 points + 75 if Years < 5 + 1 if Sex is "Male"')
    )
    cautions = (" ".join(findings(one).cautions) for one in (calls, calls.then(by_sex, "Typed")))
    assert ["goes in part by Sex" in one for one in cautions] == [False, True]


def test_where_most_rows_are_yeses_the_figure_is_of_the_noes():
    state, table = analysis_of('(Left is "no") = 63 points - 75 if Years < 5').state, staff()
    is_left, is_new = table.Left == "yes", table.Years < 5
    share = is_left[is_new].mean() * 0.1 / is_left.mean()  # The new staff fill the bottom tenth.
    assert state.assessment.errors.bottom_tenth == pytest.approx(share, abs=0.02)
    assert review(state).scorecard.headline(PLAIN).figure.endswith('% of the rows that are not "no"')
    assert np.mean(state.formula.predict(state.setup.table) >= first_cut_off(state, None).least) > 0.8


def test_the_share_between_two_values_counts_ties():
    visits = pd.DataFrame({"Age": np.arange(200) % 50, "Visits": [0] * 80 + [1, 2, 3] * 38 + [20] * 6})
    analysis = Analysis.of(read_table(source_of(visits)))
    found = findings(analysis.then(analysis.state.with_formula(parse_formula("Visits = 1 + 1 if Age > 25")), "Typed"))
    assert "97% lie from 0 to 3. It is 0 in 40% of them." in found.lead
    assert [table.title for table in found.tables] == ["Visits, by group"]


def test_several_answers_are_given_by_group():
    table = staff().assign(Grade=lambda rows: np.array(["a", "b", "c"])[rows.Years // 9])
    analysis = Analysis.of(read_table(source_of(table)))
    formula = parse_formula('Grade = ("a" = 0, "b" = 0, "c" = 0) points + (-9, 0, 9) if Sex is "Male"')
    found = findings(analysis.then(analysis.state.with_formula(formula), "Typed"))
    (cells,) = found.tables[0].parts
    shares = pd.crosstab(table.Sex, table.Grade, normalize="index")[[*cells.headings[2:5]]]
    shares = shares.sort_values(shares.diff().iloc[1].abs().idxmax(), ascending=False)
    assert (found.figure.title, found.figure.names) == ("Grade, by Sex", tuple(shares.index))
    assert pytest.approx(shares.to_numpy()) == found.figure.means.T
    assert [row[1:5] for row in cells.rows] == [(sex, *map(PLAIN.percent, own)) for sex, own in shares.iterrows()]


def test_a_rate_is_per_its_exposures_unit_and_is_checked_by_group():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"Cylinders": random.choice([4, 6, 8], 900), "Cover": random.integers(100, 365, 900)})
    table["Claims"] = random.poisson(table.Cover * table.Cylinders / 1000)
    analysis = Analysis.of(read_table(source_of(table)))
    state = analysis.state.with_formula(parse_formula("Claims per Cover = 0.002 * 1.19 per Cylinders from 0 to 10"))
    found = findings(analysis.then(state.with_captions({"Cover": Caption(unit="days")}), "Typed"))
    ((cells,),) = (one.parts for one in found.tables)
    assert "Claims per 1,000 days averages" in found.lead
    assert f"({table.Claims.sum():,.0f} over {table.Cover.sum():,.0f} days)." in found.lead
    assert found.points[0].endswith("where Cylinders is 8 as where it is 4.")
    sums = table.groupby("Cylinders").sum()
    rates = (1000 * sums.Claims / sums.Cover).round(2).tolist()
    expected = zip(sums.Cover, sums.Claims, rates, strict=True)
    assert [tuple(map(PLAIN.parse, row[3:6])) for row in cells.rows] == [*expected]
    assert f"highest where Cylinders is 8 ({rates[2]}), and lowest where it is 4 ({rates[0]})." in found.lead
    assert found.figure.means[0] == pytest.approx(rates, abs=0.01)


def test_listings_are_told_dear_or_cheap_and_listed_so(pay, tmp_path):
    listings = staff(20, 1)
    shares = listings.Pay / (30_000 + 1000 * listings.Years - 2000 * (listings.Sex == "Female")) - 1
    left_out = pay.report.including({ReportSection.GAP}, False)
    analysis = replace(pay, report=left_out, scoring=ScoringRequest(source_of(listings, "new.csv")))
    assert f"runs from {shares.min():.0%} to {shares.max():+.0%}.".replace("-", "−") in findings(analysis).lead
    export_model(analysis.state.scoring_model(), analysis, tmp_path / "new.xlsx")
    assert pd.read_excel(tmp_path / "new.xlsx", header=3, engine="calamine")["In percent"].tolist() == pytest.approx(
        sorted(shares)[::-1]
    )
