import re
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bann_desktop.model.conditions import AllOf, Blank, OneOf, Term, Threshold, WeightedSum
from bann_desktop.model.dates import Part, to_seconds
from bann_desktop.model.formula import Formula
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.rules import MOST_RULES, Rule
from bann_desktop.model.spelling import KEYWORDS, LONGEST_TEXT, FormulaTextError
from tests.model.strategies import formulas, homes

TABLE, _ = homes()
PIECES = [
    *'+-*/%=><(),;[]"#',
    *["per", "from", "to", "up", "between", "where", "points", "year", "LN"],
    *["<=", ">=", "name", "locked", "off", *sorted(KEYWORDS)],
    *["Age", "Heating", "Sold", "[Living area]", '"gas"', '""', "1", "0.5", "1e999", "2024-02-30", "2024-03-01", "\n"],
]


def read_or_refused(text, table=None):
    """Whatever the text, there is a formula that prints and reads back, or an error on one of the text's lines."""
    try:
        formula = parse_formula(text, table)
    except FormulaTextError as error:
        line, message = error.line, str(error)
    else:
        return parse_formula(str(formula)) == formula
    return 1 <= line <= len(re.split(r"\r\n?|\n", text)) and message.startswith(f"Line {line}: ")


@settings(max_examples=300)
@given(formulas)
def test_printing_then_parsing_gives_the_same_formula(formula):
    assert parse_formula(str(formula)) == formula


@settings(max_examples=200)
@given(st.text())
def test_any_text_is_read_or_cleanly_refused(text):
    assert read_or_refused(text)
    assert read_or_refused(f"y = 1 + 2 if {text}", TABLE)


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=10))
def test_any_run_of_tokens_is_read_or_cleanly_refused(pieces):
    assert read_or_refused("y = 1\n + 2 if " + " ".join(pieces), TABLE)


@settings(max_examples=150)
@given(formulas, st.floats(0, 1), st.integers(0, 6), st.sampled_from(["", *PIECES]))
def test_a_formula_with_a_slip_is_read_or_cleanly_refused(formula, where, removed, inserted):
    text = str(formula)
    at = int(where * len(text))
    assert read_or_refused(text[:at] + inserted + text[at + removed :])


@pytest.mark.parametrize(
    ("text", "condition"),
    [
        ("[Living area] > 1850", Threshold("Living area", True, 1850)),
        ("x <= -0.0000001", Threshold("x", False, -1e-7)),
        ("[if] is blank", Blank("if")),
        ("[a]]b] is not blank", Blank("a]b", negated=True)),
        ('Size is "12"" pipe"', OneOf("Size", ('12" pipe',))),
        ('h is not one of ("a", "b")', OneOf("h", ("a", "b"), negated=True)),
        ('weekday(d) is "Friday"', OneOf("d", ("Friday",), part=Part.WEEKDAY)),
        ("d > 2024-03-01 09:30", Threshold("d", True, to_seconds(datetime(2024, 3, 1, 9, 30)), is_date=True)),
        ("-0.6 * a + b <= 12.5", WeightedSum((Term("a", -0.6), Term("b", 1)), False, 12.5)),
        ('a - 12 * (s is "yes") > 40', WeightedSum((Term("a", 1), Term("s", -12, "yes")), True, 40)),
        ("a > 1 and a <= 5", AllOf((Threshold("a", True, 1), Threshold("a", False, 5)))),
    ],
)
def test_each_condition_has_one_spelling(text, condition):
    formula = Formula("y", 1.5, (Rule(condition, -2),))
    assert str(formula) == f"y = 1.5\n  - 2 if {text}"
    assert parse_formula(f"y = 1.5\n  - 2 if {text}") == formula


def test_typing_may_be_loose():
    loose = "\ufeff# Mine\r\nPrice=1e3 − 2 IF living_AREA ≤ 50 # small\r\n"
    loose += "+.5 if heating IS “Gas”;LOCKED +1 if 2×age+floor>3"
    assert str(parse_formula(loose, TABLE)).splitlines() == [
        "Price = 1000",
        "  - 2 if [Living area] <= 50",
        '  + 0.5 if Heating is "Gas"; locked',
        "  + 1 if 2 * Age + Floor > 3",
    ]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("+ 1 if Aeg > 3", 'Did you mean "Age"?'),
        ("+ 1 if [Livng area] > 3", 'Did you mean "Living area"?'),
        ("+ 1 if Living area > 3", "like [Living area]"),
        ("+ 1 if Age = 3", "between 3 and 3"),
        ("+ 1 if Age between 5 and 3", "lower end first"),
        ("* 1.1 if Age > 3", "all in amounts"),
        ("+ 1 per Age from 3", '"to", "up" or "down"'),
        ("+ 1 per Age from 3 to 3", "must differ"),
        ("+ 1 per Age from 15 down to 30", "lies the other way"),
        ("+ 1 per Age from 15 up to 3", "lies the other way"),
        ("+ 1 per 0 of Age", "more than 0"),
        ("+ 1 per Heating", "holds categories"),
        ("+ 1 per Sold from 2024-01-01 up", "needs its period"),
        ("+ 1 per year of Sold", "starts from a date"),
        ("+ 1 per Age if Age + Floor > 3", "not a weighted sum"),
        ("+ 1 if Age > 3 or Floor > 1", 'cannot use "or"'),
        ("+ 1,500 if Age > 3", "no thousands marks"),
        ("+ 1 if Age >", "Expected a number, but the line ends"),
        ("+ 1 Age > 3", 'Expected "if" or "per"'),
        ("1 if Age > 3", "starting with +, - or *"),
        ("+ 1 if Heating > 3", "holds categories"),
        ('+ 1 if Age is "old"', "holds numbers"),
        ("+ 1 if Heating is gas", "in quotation marks"),
        ('+ 1 if Heating is "gas', "no closing quotation mark"),
        ('+ 1 if Heating is " "', "is blank"),
        ("+ 1 if Sold > 2024-02-30", "not a real date"),
        ("+ 1 if Sold > 45000", "holds dates"),
        ('+ 1 if month(Sold) is "Mai"', "is not a month"),
        ("+ 1 if month(Sold) is blank", "Sold is blank"),
        ("+ 1e999 if Age > 3", "too large"),
        ("+ 1 if 2 * Age > 3", "no weight"),
        ("+ 1 if Age + Floor > 3 and Age > 1", "cannot be joined"),
        ("+ 1 if Age + Age + Age + Age > 3", "two or three terms"),
        ("+ 1 if Age > 3; hidden", '"name", "locked" or "off"'),
        ("+ 1 if Age > $3", "does not belong"),
        ("+ 1 if __import__('os') > 3", "does not belong"),
    ],
)
def test_a_mistake_is_pointed_at_by_line(rule, message):
    with pytest.raises(FormulaTextError, match=re.escape(message)) as caught:
        parse_formula(f"Price = 5\n\n  + 2 if Age > 1\n  {rule}\n  + 3 if Age > 2", TABLE)
    assert caught.value.line == 4


@pytest.mark.parametrize(("unclosed", "message"), [('Heating is "gas', "quotation mark"), ("[Living area > 3", "]")])
def test_an_unclosed_mark_is_blamed_on_its_own_line(unclosed, message):
    text = f'Price = 5\n + 1 if {unclosed}\n + 2 if Age > 1\n + 2 if [Living area] > 9\n + 3 if Heating is "oil"'
    with pytest.raises(FormulaTextError, match=f"Line 2: .*{re.escape(message)}"):
        parse_formula(text, TABLE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" # nothing", "empty"),
        ("y = 1" + " + 1 if x > 1" * (MOST_RULES + 1), f"at most {MOST_RULES} rules"),
        ("y = 1" + " " * LONGEST_TEXT, "too long"),
        ("y = 1 + 1 if " + "(" * 50_000, "Expected"),
    ],
    ids=["empty", "many rules", "long", "deep"],
)
def test_limits(text, message):
    with pytest.raises(FormulaTextError, match=message):
        parse_formula(text)


def test_the_manuals_formulas_are_as_the_app_prints_them():
    manual = (Path(__file__).parents[2] / "docs" / "formula-text.md").read_text(encoding="utf-8")
    examples = re.findall(r"```text\n(.*?)\n```", manual, re.DOTALL)
    assert examples
    assert [str(parse_formula(example)) for example in examples] == examples
