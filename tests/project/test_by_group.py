"""The actual figures by group on which a report of a rate or of several answers opens."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from bann_desktop.data.loaded import Source
from bann_desktop.data.reader import read_table
from bann_desktop.data.weighting import likely_counts
from bann_desktop.explain.figures.breakdown import breakdown
from bann_desktop.explain.figures.figure import Basis
from bann_desktop.explain.figures.over_time import Summing
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.words import listed
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.by_group import by_group
from bann_desktop.project.explanation import Explanation
from bann_desktop.project.findings import card_of, findings_of
from bann_desktop.project.own_rows import identifying_columns, needed_columns
from bann_desktop.project.run import Run
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.review import review
from bann_desktop.training.options import Options, Style
from tests.project.analyses import finished
from tests.project.surveys import ANSWERS, TYPED, asked, survey, trained

LEVELS = ("Low", "Medium", "High")


def loaded(frame):
    return read_table(Source("table.csv", frame.to_csv(index=False).encode()))


def typed(frame, text):
    return State(Setup.of(loaded(frame))).with_formula(parse_formula(text))


def findings(state):
    return findings_of(
        Analysis.of(state.setup.loaded).then(state, "Typed"), review(state), None, state.setup.style(PLAIN)
    )


def tenants():
    rows = pd.DataFrame([*product(LEVELS, ["Flat", "House", "Tower"], ["N", "S"])], columns=["Mood", "Home", "Side"])
    is_content = (rows.Mood == "High") & (rows.Home == "House")
    return rows.assign(People=np.random.default_rng(0).integers(30, 40, len(rows)) + 90 * is_content)


def deaths():
    rows = pd.DataFrame([*product(["35-44", "45-54", "55-64", "65-74"], ["no", "yes"])], columns=["Age", "Smokes"])
    return rows.assign(Years=10_000, Deaths=[4, 13, 32, 38, 80, 100, 170, 150])


def test_the_groups_of_a_column_add_up_and_its_blanks_make_no_headline():
    frame = survey()
    frame["Town"] = np.random.default_rng(1).choice([f"T{code}" for code in range(25)], len(frame))
    frame.loc[(frame.View == ANSWERS[0]) & (frame.index % 2 == 0), "Country"] = None
    found = by_group(State(asked(frame)).with_formula(parse_formula(TYPED)), ["Country", "Town"], PLAIN)
    rows = found.tables[0].parts[0].rows
    assert (rows[-1][1], sum(int(row[-1]) for row in rows)) == ("13 others", 2 * len(frame))
    assert "where Country is" in found.sentences
    assert "blank" not in found.sentences


def test_a_table_of_counts_is_told_in_cases_and_its_answers_in_their_order():
    frame = tenants()
    setup = Setup.of(loaded(frame)).with_sure_orders().with_target("Mood")
    assert likely_counts(setup.table.select(setup.inputs), setup.table["Mood"]) == "People"
    state = finished(Run(State(setup.with_weighting("People", None)), Options(style=Style.PLAIN)))
    found = findings(state)
    assert found.lead.startswith(f"Over {frame.People.sum()} cases, Mood is “Low” in")
    assert (state.formula.among, "People" in needed_columns(state)) == (LEVELS, True)
    sums = frame.pivot_table("People", "Home", "Mood", aggfunc="sum")[[*LEVELS]]
    expected = {home: (*map(PLAIN.percent, own / own.sum()), str(own.sum())) for home, own in sums.iterrows()}
    assert {row[1]: row[2:] for row in found.tables[0].parts[0].rows} == expected


def test_a_measure_beside_answers_is_not_taken_for_their_counts():
    table = loaded(pd.concat([tenants()] * 3)).table
    assert likely_counts(table.select(["Home", "Side", "People"]), table["Mood"]) is None


def test_an_order_given_after_training_orders_the_answers_and_keeps_the_formula():
    state, order = trained().state, (ANSWERS[2], ANSWERS[0], ANSWERS[1])
    ordered = state.with_setup(state.setup.with_order("View", order))
    assert (ordered.formula.among, ordered.setup.target.among, ordered.is_edited) == (order, order, False)
    places, table = [*map(state.formula.among.index, order)], state.setup.table
    assert ordered.formula.outputs(table) == pytest.approx(state.formula.outputs(table)[places])
    assert ordered.assessment.errors.log_loss == pytest.approx(state.assessment.errors.log_loss)


def test_the_answer_that_pools_the_rest_stays_last_whatever_the_order():
    frame = pd.DataFrame({"Side": [*"NS"] * 47, "View": ["a", "b", "Other"] * 30 + ["x", "x", "y", "y"]})
    setup = Setup.of(loaded(frame)).with_order("View", ["Other", "b", "a"])
    assert setup.with_target("View").target.among == ("b", "a", "Other")


@pytest.mark.parametrize("name", ["SSN", "Email", "Employee", "Full name"])
def test_people_with_a_row_for_each_month_are_neither_listed_nor_exported(name):
    frame = pd.DataFrame([*product([f"p-{chr(97 + at)}" for at in range(20)], range(10))], columns=[name, "Month"])
    frame["Month"] = np.datetime64("2024-01") + frame.Month.to_numpy()
    frame["Side"] = np.random.default_rng(0).choice([*"NS"], 200)
    frame["Calls"] = np.random.default_rng(1).poisson(np.where(frame.Side == "N", 1, 2))
    state = typed(frame, 'Calls = 2 - 1 if Side is "N"')
    assert "p-" not in str([table.parts for table in findings(state).tables])
    assert name not in identifying_columns(state) or name == "Employee"


def test_one_heavy_row_is_no_group_and_rows_with_no_date_are_one():
    frame = pd.DataFrame({"Team": ["solo"] + [*"ab"] * 50, "Score": [7] + [1, 2] * 50, "Weight": [40.5] + [1] * 100})
    frame["Day"] = [None] * 21 + ["2023-05-01", "2024-05-01"] * 40
    state = typed(frame, 'Score = 1 + 1 if Team is "b"')
    found = by_group(state.with_setup(state.setup.with_weighting("Weight", None)), ["Team", "Day"], PLAIN)
    lines = [row[1:3] for row in found.tables[0].parts[0].rows]
    assert lines == [("b", "50"), ("a", "50"), ("2023", "40"), ("2024", "40"), ("(blank)", "21")]
    assert "weighted by Weight" in found.tables[0].caption


def test_a_rule_on_a_rare_answers_score_does_not_outrank_one_on_the_common_answers():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: random.choice(["p", "q"], 1000) for name in ("Rare", "Common")})
    frame["View"] = random.choice(["a", "b", "c"], 1000, p=[0.5, 0.47, 0.03])
    rules = '+ (0, 0, 40) if Rare is "p" + (10, -10, 0) if Common is "p"'
    state = typed(frame, f'View = ("a" = 0, "b" = 0, "c" = -100) points {rules}')
    assert [rank.name for rank in Explanation(state).overall_ranking(PLAIN).ranks] == ["Common", "Rare"]


def test_a_column_that_the_formula_does_without_is_named_and_has_its_rates_apart():
    found = findings(typed(deaths(), 'Deaths per Years = 0.004 * 4 if Age is "65-74"'))
    assert found.points[-1] == "The formula does without Smokes."
    assert [(row[1], row[5]) for row in found.tables[1].parts[0].rows] == [("yes", "7.53"), ("no", "7.15")]


def test_a_few_rows_of_totals_give_their_widest_contrast_believable_ranges_and_a_caution():
    rules = '* 0.1 if Age is "35-44" * 0.4 if Age is "45-54" * 1.8 if Age is "65-74" * 1.05 if Smokes is "yes"'
    frame = deaths().assign(Years=[2000, 18_000] * 4, Deaths=[1, 23, 6, 68, 16, 180, 42, 270])
    state = typed(frame, f"Deaths per Years = 0.009 {rules}")
    assert "18 times as high where Age is 65-74 as where it is 35-44" in findings(state).points[0]
    assert any("few rows to test" in caveat for caveat in review(state).caveats)
    card = card_of(state, PLAIN)
    (oldest,) = (card.ranges(band.net) for band in card.card.blocks[0].bands if band.label == "65-74")
    assert np.exp(oldest.high - oldest.low) < 5  # Of 312 deaths against 196. With HC3 as it stands, it is 57.


@pytest.mark.parametrize(
    ("text", "lead"),
    [
        ('(Left is "yes") = -20 points + 40 if Side is "N"', "The share is highest where Side is N (75%)"),
        ('Score = 2 + 2 if Side is "N"', "The average is highest where Side is N (4.25)"),
    ],
    ids=["yes/no", "a score"],
)
def test_a_question_with_two_answers_or_a_score_is_told_by_group_too(text, lead):
    frame = pd.DataFrame(
        {"Side": [*"NNNNSSSS"], "Left": ["yes"] * 3 + ["no"] * 4 + ["yes"], "Score": [5, 4, 4, 4, 1, 2, 3, 2]}
    )
    assert lead in findings(typed(pd.concat([frame] * 10), text)).lead


def test_the_columns_that_a_contrast_depends_on_are_named():
    state = typed(deaths(), 'Deaths per Years = 0.004 * 4 if Age is "65-74" and Smokes is "yes"')
    (of_age,) = (point for point in findings(state).points if "where Age is" in point)
    assert "The size of that depends on Smokes." in of_age


def test_a_category_that_stands_apart_is_set_against_all_the_others():
    frame = pd.concat([deaths()] * 5)
    (point, _) = findings(typed(frame, 'Deaths per Years = 0.009 * 0.6 if Age is "45-54"')).points
    assert point.endswith("is 40% lower where Age is 45-54 than where it is 35-44, 55-64 or 65-74.")


def test_every_answer_that_differs_clearly_gets_a_sentence():
    frame = pd.DataFrame(
        {"Party": [*"L" * 10, *"R" * 10, *"I" * 10], "Vote": [*"aaaaaaaabc", *"bbbbbbbbac", *"ccccccaabb"]}
    )
    state = typed(pd.concat([frame] * 20), 'Vote = ("a" = 0, "b" = 0, "c" = 0) points + (9, -9, 0) if Party is "L"')
    sentences = by_group(state, ["Party"], PLAIN).sentences
    assert sentences.count("The share of") == 3
    assert "“c” is 60% where Party is I, and 10% where it is" in sentences


def test_of_answers_in_an_order_only_the_two_ends_are_told():
    worry = ["not anxious at all", "a little anxious", "somewhat anxious", "very anxious"]
    picks = {"N": [0, 0, 0, 1, 1, 1, 1, 1, 2, 3], "S": [0, 2, 2, 2, 2, 2, 2, 3, 3, 3]}
    rows = [(side, worry[pick]) for side, own in picks.items() for pick in own] * 30
    setup = Setup.of(loaded(pd.DataFrame(rows, columns=["Side", "Worry"]))).with_sure_orders().with_target("Worry")
    state = finished(Run(State(setup), Options(style=Style.PLAIN)))
    assert state.formula.among == tuple(worry)
    sentences = by_group(state, ["Side"], setup.style(PLAIN)).sentences
    assert [answer in sentences for answer in worry] == [True, False, False, True]


def test_a_rare_answer_gets_neither_a_sentence_nor_a_caution():
    frame = survey()
    frame.loc[frame.index[frame.Country == "USA"][:15], "View"] = "Refused"
    found = findings(finished(Run(State(asked(frame)), Options(style=Style.PLAIN))))
    assert (found.lead.count("Refused"), found.cautions) == (1, ())


def test_a_small_group_is_shown_but_not_named_and_one_of_a_few_rows_is_not_shown():
    towns = ["Ash"] * 100 + ["Elm"] * 100 + ["Oak"] * 8 + ["Yew"] * 2
    frame = pd.DataFrame({"Town": towns, "Score": [2] * 100 + [3] * 100 + [5] * 10})
    found = by_group(typed(frame, 'Score = 2 + 1 if Town is not "Ash"'), ["Town"], PLAIN)
    assert found.figure.names == ("Oak", "Elm", "Ash")
    assert found.sentences.startswith("Small groups aside, the average is highest where Town is Elm (3.00)")


def test_with_no_rule_the_widest_difference_is_still_told_as_perhaps_chance():
    found = findings(typed(deaths(), "Deaths per Years = 0.007"))
    assert "highest where Age is 65-74 (16.00)" in found.lead
    assert "That may be chance" in found.lead


def test_an_amount_whose_range_includes_no_effect_says_so_where_it_is_told():
    frame = pd.concat([deaths()] * 2)
    points = findings(typed(frame, 'Deaths per Years = 0.004 * 4 if Age is "65-74" * 1.3 if Smokes is "yes"')).points
    assert [point.endswith("That may be chance.") for point in points] == [False, True]


def test_a_category_whose_plain_averages_go_the_other_way_says_so():
    frame = pd.DataFrame({"Grade": [*"AAAABBBB"] * 10, "Team": [*"xxxyyyyx"] * 10, "Pay": np.arange(80) + 100})
    _, of_team = findings(typed(frame, 'Pay = 100 + 50 if Grade is "A" + 9 if Team is "y"')).points
    assert "Plain averages go the other way" in of_team


def test_categories_with_commas_are_set_apart_by_semicolons():
    assert listed(["Engaged, not married", "Single"], "or") == "Engaged, not married; or Single"


def test_a_place_names_the_rows_of_a_workbook():
    frame = pd.concat([deaths()] * 5).assign(
        District=[f"Ward {chr(65 + at % 26)}{'x' * (at // 26)}" for at in range(40)]
    )
    assert identifying_columns(typed(frame, "Deaths per Years = 0.009")) == ["District"]


@pytest.mark.parametrize("oaks", [8, 25])
def test_explain_names_the_same_highest_and_lowest_group_as_the_report(oaks):
    frame = pd.DataFrame({"Town": ["Ash"] * 100 + ["Elm"] * 900 + ["Oak"] * oaks})
    state = typed(frame.assign(Score=frame.Town.map({"Ash": 2, "Elm": 3, "Oak": 5})), 'Score = 2 + 1 if Town is "Elm"')
    told = by_group(state, ["Town"], PLAIN).sentences
    assert ("Oak" in told) == (oaks == 25)
    assert told in breakdown(state.misses_of_all_rows(), [Basis("Town")], Summing.AVERAGE, PLAIN).figure.sentence


def test_a_tables_figures_keep_the_digits_that_they_do_not_show():
    found = findings(typed(deaths().assign(Years=30_000), 'Deaths per Years = 0.002 * 2 if Smokes is "yes"'))
    rate = found.tables[0].parts[0].rows[0][5]
    assert (rate, rate.number) == ("2.51", pytest.approx(301 / 120))


@pytest.mark.parametrize(
    ("blank", "oak", "opening"),
    [(3, 3, "The"), (1, 3, "Blanks aside, the"), (5, 1, "Blanks and small groups aside, the")],
)
def test_the_highest_group_is_not_called_so_where_the_blanks_pass_it(blank, oak, opening):
    towns = ["Ash"] * 100 + ["Elm"] * 100 + [None] * 100 + ["Oak"] * 8
    frame = pd.DataFrame({"Town": towns, "Score": [2] * 100 + [4] * 100 + [blank] * 100 + [oak] * 8})
    state = typed(frame, 'Score = 2 + 1 if Town is "Elm"')
    told = by_group(state, ["Town"], PLAIN).sentences
    assert told.startswith(f"{opening} average is highest where Town is Elm")
    assert told in breakdown(state.misses_of_all_rows(), [Basis("Town")], Summing.AVERAGE, PLAIN).figure.sentence


@pytest.mark.parametrize("summing", [Summing.AVERAGE, Summing.TOTAL])
def test_of_many_groups_with_as_many_rows_the_chart_has_the_highest(summing):
    frame = pd.DataFrame({"Shop": [f"S{code:02}" for code in range(30)] * 3, "Size": [*range(30)] * 3})
    state = typed(frame.assign(Sales=10 + 2 * frame.Size), "Sales = 10 + 2 * Size")
    drawn = breakdown(state.misses_of_all_rows(), [Basis("Shop")], summing, PLAIN).figure.names
    assert sorted(drawn) == [f"S{code:02}" for code in range(10, 30)]


def test_the_card_says_when_an_amount_lies_outside_its_range():
    frame = pd.DataFrame({"Town": ["Ash", "Elm"] * 50, "Score": [1.9, 2.9, 2.1, 3.1] * 25})
    for amount, is_outside in ((1, False), (2, True)):
        state = typed(frame, f'Score = 2 + {amount} if Town is "Elm"')
        assert ("can lie outside" in card_of(state, PLAIN).notes) == is_outside


@pytest.mark.parametrize(("holders", "is_shown"), [(1, False), (137, True)])
def test_among_rows_of_totals_one_of_a_few_people_has_no_figure(holders, is_shown):
    frame = pd.DataFrame({"Car": ["Petrol", "Diesel"] * 6 + ["Electric"], "Holders": [*range(200, 212), holders]})
    state = typed(frame.assign(Claims=[*range(30, 42), 2]), 'Claims per Holders = 0.1 * 1.5 if Car is "Diesel"')
    (band,) = (band for band in card_of(state, PLAIN).card.blocks[0].bands if "Electric" in band.label)
    assert ("Electric" in by_group(state, ["Car"], PLAIN).figure.names) == is_shown
    assert (band.tally.actual is not None) == is_shown
