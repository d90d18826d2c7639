from datetime import datetime

import numpy as np
import pytest

from bann_desktop.explain.figures.profiles import Profiler, profile
from bann_desktop.explain.probes import changed_row, nearest_steps, row_of, step_candidates, with_each_level
from bann_desktop.explain.shap import Explainer, importances
from bann_desktop.model.dates import DAY, Part, to_seconds
from bann_desktop.model.editing.parts import Subject
from bann_desktop.model.number_style import PLAIN, Wording
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.table import Column, Notation, Table
from tests.explain.samples import EVERY_RULE, SLOPED, mixed_table

MIXED = mixed_table(300)
NEW_YEAR = to_seconds(datetime(2015, 1, 1))
HOMES = Table.of(
    Column.of_numbers("Area", [1800, 300, 4000, 900]),
    Column.of_numbers("Year", [1990, 1980, 2010, 2000]),
    Column.of_numbers("Rooms", [1, 2, np.nan, 6]),
    Column.of_numbers("Share", [0.3, 0.05, 0.9, 0.5]),
    Column.of_numbers("Pool", [0, 1, 0, 0]),
    Column.of_texts("Town", ["Ash", "Elm", "Oak", "Yew"]),
    Column.of_dates("Sold", NEW_YEAR + DAY * np.array([1205, 0, 3650, 40])),
)


def profiler_of(formula, table):
    formula = parse_formula(formula) if isinstance(formula, str) else formula
    completed = formula.completed(table)
    reading = Explainer(formula, completed).reading
    return Profiler.of(reading, importances(formula, completed), table.select(formula.source_columns))


def card(text, name, part=None, style=PLAIN, **changes):
    profiler = profiler_of(text, HOMES)
    return profile(profiler, profiler.trial(row_of(HOMES, 0), changes, style), Subject(name, part), style)


def trial(text, **changes):
    return profiler_of(text, HOMES).trial(row_of(HOMES, 0), changes, PLAIN)


@pytest.mark.parametrize("formula", [EVERY_RULE, *SLOPED.values()], ids=["steps", *SLOPED])
def test_a_profile_is_what_the_formula_would_predict(formula):
    profiler, random = profiler_of(formula, MIXED), np.random.default_rng(0)
    for index in range(4):
        own = profiler.trial(row_of(MIXED, index), {}, PLAIN)
        for subject in profiler.inputs:
            found = profile(profiler, own, subject, PLAIN)
            places, predictions = found.curve.places, found.curve.predictions
            cells = found.cells or random.uniform(places[0], places[-1], 8)
            expected = [formula.predict(changed_row(own.row, subject.column, cell))[0] for cell in cells]
            drawn = predictions if found.cells else np.interp(cells, places, predictions)
            assert drawn == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("name", ["a", "b"])
def test_the_nearest_step_changes_the_prediction_and_nothing_nearer_does(name):
    def predicted(row, value):
        return EVERY_RULE.predict(changed_row(row, name, value))[0]

    for row in (row_of(MIXED, index) for index in np.flatnonzero(~MIXED[name].blank)[:12]):
        now, value = EVERY_RULE.predict(row)[0], row[name].cell(0)
        steps = nearest_steps(EVERY_RULE, row, name, *step_candidates(EVERY_RULE, row, name, -0.5, 1.5, 0))
        assert steps
        for step in steps:
            assert predicted(row, step.value) == pytest.approx(now + step.move) != now
            between = np.arange(value, step.boundary, 0.0173 if step.rising else -0.0173)
            assert all(predicted(row, nearer) == now for nearer in between)


@pytest.mark.parametrize(
    ("text", "name", "sentence"),
    [
        ("y = 0 + 1 if Area > 1850 + 2 if Area <= 400", "Area", "+1 if over 1850; +2 if at most 400"),
        ("y = 0 + 1 if Area >= 1850 + 2 if Area < 400", "Area", "+1 if at least 1850; +2 if under 400"),
        ("y = 5 + 20 if Rooms + 0.095 * Year > 190.6", "Year", "+20 if at least 1996"),
        ("y = 5 + 20 if Rooms + 0.095 * Year > 190.6 + 7 if Rooms is blank", "Rooms", "+20 if at least 2; +7 if blank"),
        ("y = 5 + 20 if 3 * Share + Rooms > 2", "Share", "+20 if at least 0.33334"),
        ("y = 0 + 9 if Area + 2 * Year > 2946", "Area", "No value seen in training changes this prediction."),
        ("y = 9 * 1.026 per 100 of Area from 720 to 2940", "Area", "+2.6% for each 100, from 720 to 2940"),
        ("y = 0 + 5 per Area from 0 to 1000", "Area", "The slope stops at 1000"),
        ("y = 0 + 5 per Area from 0 to 1800", "Area", "+5 for each unit, from 0 to 1800"),
        (
            "y = 0 + 5 per Area from 2000 down + 10 per 10 of Area from 900 up",
            "Area",
            "−4 for each unit, from 900 to 2000",
        ),
        ("y = 0 + 3 per year of Sold from 2015-01-01 up", "Sold", "+3 for each year, from 2015-01-01 on"),
        ("y = 0 + 3 if Sold > 2020-06-30", "Sold", "+3 if on or after 2020-07-01"),
        (
            'y = 0 points + 8 if Town is one of ("Elm", "Oak") - 1 if Town is "Yew"',
            "Town",
            "+8 points if Elm or Oak; −1 point if Yew",
        ),
        ("y = 0 + 7 if Size > 450\n where Size = Area / Rooms", "Rooms", "Part of Size. −7 if at least 4; −7 if blank"),
        ("y = 0 + 7 if Size > 700\n where Size = Area * Share", "Share", "Part of Size. +7 if at least 0.38889"),
    ],
)
def test_a_card_says_what_would_change_the_prediction(text, name, sentence):
    assert card(text, name).sentence == sentence


def test_no_impossible_value_is_offered():
    assert card("y = 0 + 1 if Share > 0.5", "Share").curve.places[0] > 0


def test_flags_and_durations_are_worded_as_such():
    style = PLAIN.about({"Pool": Wording(is_flag=True), "Area": Wording(notation=Notation.DURATION)}, None)
    flag = card("y = 0 + 4 if Pool >= 1", "Pool", style=style)
    assert (flag.levels, flag.cells, flag.sentence) == (("no", "yes"), (0, 1), "+4 if yes")
    assert card("y = 0 + 4 if Area > 3600", "Area", style=style).sentence == "+4 if over 1:00:00"


def test_a_dates_trend_and_its_parts_have_cards_of_their_own():
    text = """y = 0 + 30 per year of Sold from 2015-01-01 up + 8 if month(Sold) is "May"
        - 60 if weekday(Sold) is one of ("Saturday", "Sunday")"""
    trend = card(text, "Sold")
    assert (trend.name, trend.curve.turns, trend.caption) == ("Trend of Sold", 0, "On the row's own weekday and month.")
    assert card(text, "Sold", Part.MONTH).sentence == "+8 if May"
    assert card(text, "Sold", Part.WEEKDAY).sentence == "−60 if Saturday or Sunday"


def test_a_date_that_zigzags_is_shown_over_a_shorter_time():
    found = card("y = 0 + 5 if Day > 15\n where Day = day(Sold)", "Sold")
    assert 2 < found.curve.turns <= 40
    assert found.curve.places[0] < found.place < found.curve.places[-1]


@pytest.mark.parametrize("part", Part)
def test_moving_one_part_of_a_date_keeps_the_others(part):
    for date in NEW_YEAR + 3600.0 * np.random.default_rng(0).integers(-500_000, 50_000, 60):
        moved = with_each_level(date, part)
        assert part.codes(moved).tolist() == list(range(len(part.levels)))
        assert date in moved
        for other in set(Part) - {part}:
            assert set(other.codes(moved)) == set(other.codes(np.array([date])))


def test_a_trial_names_the_rules_that_changed():
    text = "y = 5 + 20 if Rooms + 0.095 * Year > 190.6 - 3 if Year <= 2000 + 2 per Year from 2000 to 2005"
    assert trial(text, Year=2008.0, Gone=1.0).sentence == (
        "+33 from the row's own 2. Rule 1 (+20) now holds. Rule 2 (−3) no longer holds. Rule 3 moves it by +10."
    )
    assert trial(text, Year=1991.0).sentence == "No rule changes, so the prediction is the row's own."
    assert "never blank" in trial(text, Year=None).warnings[0]


def test_a_calculated_column_follows_its_inputs():
    tried = trial("y = 100 * 2 if Size > 1000\n where Size = Area / Rooms", Rooms=2.0)
    assert tried.sentence == "−50% from the row's own 200. Size goes from 1800 to 900. Rule 1 (+100%) no longer holds."


@pytest.mark.parametrize(
    ("rule", "value", "words"),
    [
        ("+ 1 per Area from 500 to 3000", 9000, "The formula does not follow it beyond that."),
        ("+ 1 per Area from 500 to 5000", 9000, "The formula stops following it at 5000."),
        ("+ 1 if Area > 6000", 9000, "The formula stops following it at 6000."),
        ("+ 1 if Area >= 6000", 9000, "The formula stops following it at 6000."),
        ("+ 1 per Area from 200 to 5000", 50, "The formula stops following it at 200."),
        ("+ 1 per Area from 500 up", 9000, "The formula goes on following it, with no rows to go by."),
        ("+ 1 per Area from 500 down", 50, "The formula goes on following it, with no rows to go by."),
    ],
)
def test_a_value_out_of_range_says_where_the_formula_stops(rule, value, words):
    warnings = trial(f"y = 0 {rule}", Area=float(value)).warnings
    assert warnings == ("Area is outside its range in training (300 to 4000).", words)


def test_a_blank_that_counts_as_a_number_is_not_said_to_fail_its_tests():
    tried = trial("y = 5; blanks count as (Area = 1500) + 20 if Area > 1000", Area=None)
    assert tried.prediction == 25
    assert tried.warnings == ("Area was never blank in training. A blank counts as 1500.",)


def test_a_category_in_the_formulas_own_spelling_is_not_taken_for_a_new_one():
    text = 'y = 5 + 20 if Town is "ELM" + 1 if Town is "ELM" and Area > 1000'
    assert [trial(text, Town=town).warnings for town in card(text, "Town").cells] == [()] * 4
    assert 'never "Fir"' in trial(text, Town="Fir").warnings[0]
