from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bann_desktop.model.decimals import exact_text, shortest_between
from bann_desktop.model.number_style import PLAIN, Caption, NumberStyle, Wording
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.scale import PERCENT
from bann_desktop.model.table import Notation, match_name, unused_name
from bann_desktop.model.words import condition_words, describe_change, overlap_words, rule_words, trade_off
from bann_desktop.support.errors import UserError
from tests.model.strategies import numbers, rules

GERMAN, FRENCH = NumberStyle(",", "."), NumberStyle(",", "\u202f")


def condition(text):
    return parse_formula(f"y = 0 + 1 if {text}").rules[0].condition


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[Living area] > 18500.5", "Living area is over 18,500.5"),
        ('Internet is "No internet"', "there is no Internet"),
        ('Backup is not "No internet"', "Backup is not “No internet”"),
        ("Built > 1987", "Built is over 1987"),
        ("Sold <= 2024-03-01", "Sold is on or before 2024-03-01"),
        ("Age > 1 and Age <= 5", "Age is over 1 and at most 5"),
        ('month(Sold) is not one of ("May", "June", "July")', "the month of Sold is not from May to July"),
        ('-Age + 12 * (Smoker is "yes") > -4', "−Age + 12 × (1 if Smoker is yes) is over −4"),
    ],
)
def test_conditions_in_words(text, words):
    assert condition_words(condition(text)) == words


def test_a_sum_gets_its_trade_off():
    assert trade_off(condition("0.6 * Age + Income > 1")) == "10 more of Age counts as much as 6 more of Income."
    assert trade_off(condition('bmi - 12 * (s is "y") > 1')) == "That s is y counts as much as 12 less of bmi."


@given(rules)
def test_every_rule_has_words_that_name_its_columns(rule):
    assert all(name in rule_words(rule) for name in rule.columns)


@given(numbers, st.sampled_from([PLAIN, GERMAN, FRENCH, NumberStyle(".", "")]))
def test_a_number_as_shown_can_be_typed_back(number, style):
    assert style.parse(style.exact(number)) == number
    assert float(exact_text(number)) == number


@pytest.mark.parametrize("text", ["", "1,5", "12,34.5", "nan", "inf", "1e400", "1_000", "--1", "٣"])
def test_doubtful_numbers_are_refused(text):
    with pytest.raises(UserError):
        PLAIN.parse(text)


def test_figures_are_short():
    assert [PLAIN.rounded(n) for n in (6.805000066, 1e-6, -21437.0, -0.0)] == ["6.81", "0.000001", "−21,400", "0"]
    assert [GERMAN.fixed(n, 3) for n in (0.9, -1e-5, -1234.5678, None)] == ["0,900", "0,000", "−1.234,568", "–"]
    assert PLAIN.fixed(1234.4, 0) == "1,234"
    assert [PLAIN.signed(n) for n in (0, 2.5, -2.5)] == ["0", "+2.5", "−2.5"]
    assert " ".join(map(GERMAN.percent, (0, 1e-5, 0.004, 0.34, 0.9999, 1))) == "0% <0,1% 0,4% 34% >99,9% 100%"


@given(st.integers(-3000, 3000), st.integers(1, 400))
def test_the_shortest_threshold_matches_a_plain_search(low, width):
    found = round(100 * shortest_between(low / 100, (low + width) / 100))
    step = next(step for step in (10_000, 1000, 100, 10, 1) if any(n % step == 0 for n in range(low, low + width)))
    assert low <= found < low + width
    assert found % step == 0


def test_names_match_by_the_closest_spelling_and_never_by_a_toss():
    assert match_name("living_AREA ", ["Living area", "Age"]) == "Living area"
    assert match_name("age", ["Age", "age"]) == "age"
    assert match_name("AGE", ["Age", "age"]) is None
    assert unused_name("prediction", ["Prediction", "prediction_2"]) == "prediction_3"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("* 1.073 per [Garage spaces] from 0 to 3", "+7.3% for each Garage space, up to 3"),
        ("+ 2 per Shelves from 0 to 5", "+2 for each unit of Shelves, up to 5"),
        ("+ 2 per Quizzes from 0 to 5", "+2 for each unit of Quizzes, up to 5"),
        ("+ 2 per children from 0 to 5", "+2 for each child, up to 5"),
        ("+ 2 per Bedrooms from 2 to 5", "+2 for each Bedroom above 2, up to 5"),
        ("+ 2 per 10 of [Months as customer] from 0 to 30", "+2 for each 10 Months as customer, up to 30"),
        ("+ 2 per [hours per week] from 40 up", "+2 for each hour per week above 40"),
        ("+ 2 per [Age in days] from 3 up", "+2 for each day that Age in days is above 3"),
        ("+ 2 per 6 of [Term (months)] from 0 to 60", "+2 for each 6 months of Term (months), up to 60"),
        ("+ 2 per [Year built] from 1945 to 2010", "+2 for each year that Year built is after 1945, up to 2010"),
        ("+ 2 per YearBuilt from 2010 to 1945", "+2 for each year that YearBuilt is before 2010, back to 1945"),
        ("+ 2 per year of Sold from 2020-01-01 up", "+2 for each year that Sold is after 2020-01-01"),
        ("+ 2 per day of Days from 1970-01-01 up", "+2 for each day that Days is after 1970-01-01"),
        ("+ 2 per 100 of Lot from 1500 to 15000", "+2 for each 100 that Lot is above 1,500, up to 15,000"),
        ("+ 2 per 100 of Lot from 0 to 900", "+2 for each 100 of Lot, up to 900"),
        ("+ 2 per 100 of Lot from 0 up", "+2 for each 100 that Lot is above 0"),
        ("+ 2 per age from 30 to 18", "+2 for each unit that age is below 30, down to 18"),
        ("+ 2 * age", "+2 for each unit of age"),
    ],
)
def test_a_slope_reads_aloud(text, words):
    assert rule_words(parse_formula(f"y = 1 {text}").rules[0]) == words


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("Assets", 0, 3700),
        ("Sales", 2, 15),
        ("Status", 0, 3),
        ("Spend in stores", 0, 9),
        ("Visits in 30 days", 1, 9),
        ("Spend last year", 100, 2000),
        ("Yearly spend", 1900, 2100),
        ("age", 18, 64),
    ],
)
def test_a_slope_names_no_unit_that_its_column_leaves_in_doubt(name, low, high):
    rule = parse_formula(f"y = 1 + 2 per [{name}] from {low} to {high}").rules[0]
    counting = f"unit that {name} is above {low}" if low else f"unit of {name}"
    assert rule_words(rule) == f"+2 for each {counting}, up to {high}"


def test_a_duration_is_counted_as_on_a_clock_whatever_its_name():
    rule = parse_formula("y = 1 + 2 per 60 of [Hours worked] from 3600 up").rules[0]
    style = PLAIN.about({"Hours worked": Wording(notation=Notation.DURATION)}, None)
    assert rule_words(rule, style) == "+2 for each 0:01:00 that Hours worked is above 1:00:00"


def test_a_step_partway_along_a_slope_says_that_it_adds_to_it():
    formula = parse_formula("y = 1 + 2 per x from 10 to 50 + 3 if x > 30 + 4 if x < 5 + 5 if z > 30 + 6 if x is blank")
    assert [overlap_words(formula, rule) for rule in formula.rules] == ["", "(on top of rule 1)", "", "", ""]


FORMULA = parse_formula("""
Price = 912.345
  + 387.12 if [Living area] > 71.4
  - 141.7 if Heating is "oil"
  - 63.21 if Age + 0.0137 * [Living area] > 47.318
  + 12.34 if Sold > 2023-12-29 and Floor <= 4.5
""")


def changed(index, **changes):
    return FORMULA.with_rule(index, replace(FORMULA.rules[index], **changes))


@pytest.mark.parametrize(
    ("edited", "words"),
    [
        (changed(1, amount=-1500), "Changed the amount of “Heating is oil” from −141.7 to −1,500"),
        (changed(1, locked=True), "Locked “Heating is oil”"),
        (changed(1, enabled=False), "Switched off “Heating is oil”"),
        (changed(1, name="Oil"), "Named “Heating is oil” as “Oil”"),
        (changed(1, condition=FORMULA.rules[0].condition), "Changed “Heating is oil” to “Living area is over 71.4”"),
        (FORMULA.without_rule(1), "Deleted −141.7 if Heating is oil"),
        (FORMULA.plus_rule(FORMULA.rules[1]), "Added −141.7 if Heating is oil"),
        (replace(FORMULA, start=900), "Changed the start from 912.345 to 900"),
        (replace(FORMULA, rules=FORMULA.rules[::-1]), "Put the rules in another order"),
        (replace(FORMULA, rules=FORMULA.rules[:1]), "Rewrote the formula: 3 rules out, 0 rules in"),
    ],
)
def test_an_edit_describes_itself(edited, words):
    assert describe_change(FORMULA, edited) == words


def test_a_changed_stand_in_is_said_with_its_columns_label():
    formula = parse_formula("y = 1 + 2 if sqft > 1")
    style = PLAIN.about({"sqft": Wording(caption=Caption("Area"))}, "y")
    edited = formula.with_stand_ins({"sqft": 3})
    assert describe_change(formula, edited, style) == "Changed what a blank counts as in Area"


def test_deleting_one_of_two_equal_rules_names_that_rule():
    doubled = replace(FORMULA, rules=(FORMULA.rules[1], *FORMULA.rules))
    assert describe_change(doubled, FORMULA) == "Deleted −141.7 if Heating is oil"


@pytest.mark.parametrize("unit", ["$", "kg", "%", "m2", "$k", "£m", "€bn"])
def test_a_number_is_read_back_as_it_is_shown_with_its_unit(unit):
    style = NumberStyle(unit=unit)
    assert [style.parse(style.exact(number)) for number in (12.5, -1000)] == [12.5, -1000]
    assert style.parse("12.5") == 12.5


@pytest.mark.parametrize(
    ("unit", "number", "text"),
    [("visits", 1, "1 visit"), ("member-years", 1, "1 member-year"), ("$1,000", 6, "6 × $1,000")],
)
def test_a_unit_suits_its_number_and_can_be_typed_back(unit, number, text):
    style = replace(PLAIN, unit=unit)
    assert (style.exact(number), style.parse(text)) == (text, number)


def test_a_change_of_scale_alone_is_not_called_a_change_of_the_start():
    flat = parse_formula("Price = 1")
    assert describe_change(flat, replace(flat, scale=PERCENT)) == "Rewrote the formula"
