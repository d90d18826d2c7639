import numpy as np
import pytest

from bann_desktop.explain.figures.bridges import BridgeEnd, bridge, differences
from bann_desktop.explain.figures.waterfalls import receipt, waterfall
from bann_desktop.explain.probes import row_of
from bann_desktop.explain.reasons import top_reasons
from bann_desktop.explain.shap import Explainer, summarise
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.table import Column, Table
from tests.explain.samples import EVERY_RULE, SLOPED, WIDE, WIDE_FORMULA, mixed_table

MIXED = mixed_table(300)
PAIR = Table.of(Column.of_numbers("a", [0, 25]), Column.of_numbers("b", [0, 1]))


def first_number(text):
    return PLAIN.parse(text.split()[0])


@pytest.mark.parametrize(
    ("formula", "table"), [(EVERY_RULE, MIXED), (WIDE_FORMULA, WIDE), (SLOPED["add"], MIXED), (SLOPED["odds"], MIXED)]
)
def test_the_waterfall_and_the_receipt_add_up_as_printed(formula, table):
    explainer = Explainer(formula, table)
    for index, prediction in enumerate(formula.predict(table)[:30]):
        figure = waterfall(explainer, row_of(table, index), PLAIN)
        printed = [figure.start.text, *(move.text for move in figure.moves)]
        assert sum(map(first_number, printed)) == pytest.approx(first_number(figure.end.text))
        assert figure.end.value == prediction == pytest.approx(figure.moves[0].reached)
        bill = receipt(explainer.reading, row_of(table, index), PLAIN)
        printed = [bill.start, *(line.amount for line in bill.lines if line.applies)]
        assert sum(map(first_number, printed)) == pytest.approx(first_number(bill.total))
        assert len(bill.lines) == len(formula.active_rules)


@pytest.mark.parametrize("scale", SLOPED)
def test_a_rows_reasons_are_the_top_of_its_waterfall(scale):
    explainer = Explainer(SLOPED[scale], MIXED)
    reasons = top_reasons(explainer.formula, summarise(explainer), MIXED)
    for index in range(20):
        moves = waterfall(explainer, row_of(MIXED, index), PLAIN).moves
        said = [f"{move.name.removeprefix('Trend of ')} is {move.cell}: {move.text}" for move in moves[:3]]
        assert [column.cell(index) for column in reasons] == said


def test_percentages_come_with_the_running_prediction():
    explainer, row = (
        Explainer(parse_formula("y = 100 * 1.21 per 12.5 of a from 0 up * 0.25 if b > 0"), PAIR),
        row_of(PAIR, 1),
    )
    figure = waterfall(explainer, row, PLAIN)
    assert (figure.start.name, figure.start.text) == ("Typical prediction", "60.5")
    assert [(move.text, move.running) for move in figure.moves[::-1]] == [("+21%", "73.2"), ("−50%", "36.6")]
    lines = receipt(explainer.reading, row, PLAIN).lines
    assert [(line.amount, line.running) for line in lines] == [("+46.4%", "146.4"), ("−75%", "36.6")]
    assert lines[0].words.endswith(" (at 25, 2 times)")


def test_a_slope_that_counts_the_value_itself_says_it_once():
    explainer = Explainer(parse_formula("y = 1 + 2 per a from 0 to 30"), PAIR)
    assert receipt(explainer.reading, row_of(PAIR, 1), PLAIN).lines[0].words.endswith("up to 30 (25 times)")


def test_points_come_with_their_chance():
    explainer, row = Explainer(parse_formula("y = -20 points + 40 if b > 0"), PAIR), row_of(PAIR, 1)
    figure = waterfall(explainer, row, PLAIN)
    assert (figure.start.text, figure.moves[0].text, figure.end.text) == (
        "0 points (50%)",
        "+20 points",
        "20 points (67%)",
    )
    assert receipt(explainer.reading, row, PLAIN).total == figure.end.text


@pytest.mark.parametrize("scale", SLOPED)
@pytest.mark.parametrize("rows", [1, 150])
def test_differences_add_up_to_the_gap_in_the_targets_units(scale, rows):
    explainer, weights = Explainer(SLOPED[scale], MIXED), np.arange(1.0, rows + 1)
    tables = mixed_table(rows, 1), mixed_table(rows, 2)
    before, after = (np.average(explainer.formula.predict(table), weights=weights) for table in tables)
    first, second = (BridgeEnd("", table, weights, None) for table in tables)
    parts = differences(explainer.formula, first, second)
    assert parts.sum() == pytest.approx(after - before, abs=1e-9)
    assert differences(explainer.formula, second, first) == pytest.approx(-parts)


@pytest.mark.parametrize("text", ["y = 9 * 5 if a > 0 * 1.1 if b > 0", "y = -30 points + 70 if a > 0 + 9 if b > 0"])
def test_a_column_that_is_alike_on_both_sides_explains_nothing(text):
    formula = parse_formula(text)
    tables = [Table.of(Column.of_numbers("a", [0, 0, 1]), Column.of_numbers("b", [b] * 3)) for b in (0, 1)]
    gap = formula.predict(tables[1]).mean() - formula.predict(tables[0]).mean()
    sides = (BridgeEnd("", table, None, None) for table in tables)
    assert differences(formula, *sides) == pytest.approx([0, gap])


@pytest.mark.parametrize(
    "text", ["y = 9 + 8 if a > 0 and b > 0", "y = 9 * 2 per a from 0 up if b > 0", "y = 0 points + 40 if a + 9 * b > 9"]
)
@pytest.mark.parametrize("rows", [1, 3])
def test_a_rule_on_two_columns_gives_nothing_to_the_one_that_stays_the_same(text, rows):
    explainer = Explainer(parse_formula(text), PAIR)
    first, second = (
        BridgeEnd(name, Table.of(Column.of_numbers("a", a[:rows]), Column.of_numbers("b", [1] * rows)), None, None)
        for name, a in (("May", [0, 0, 1]), ("June", [2, 0, 3]))
    )
    figure = bridge(explainer, first, second, PLAIN)
    gap = figure.end.value - figure.start.value
    assert gap > 0
    assert {move.name: move.size for move in figure.moves} == pytest.approx({"a": gap, "b": 0})


def test_a_bridge_joins_two_averages_and_shows_the_rest():
    explainer = Explainer(parse_formula("y = 100 + 2 * a - 10 if b > 0"), PAIR)
    first, second = BridgeEnd("May", row_of(PAIR, 0), None, 101.0), BridgeEnd("June", row_of(PAIR, 1), None, 145.5)
    figure = bridge(explainer, first, second, PLAIN)
    assert [(move.name, move.cell, move.text) for move in figure.moves] == [
        ("a", "0 to 25", "+50"), ("b", "0 to 1", "−10"), ("The formula's misses", None, "+4.5"),
    ]  # fmt: skip
    assert figure.sentence == (
        "y is 44.5 higher for June than for May. Of the columns, a counts most: +50. The formula's misses make up +4.5."
    )
    to_come = bridge(explainer, first, BridgeEnd("July", row_of(PAIR, 1), None, None), PLAIN)
    assert (to_come.start.text, [move.name for move in to_come.moves], to_come.end.text) == ("100", ["a", "b"], "140")


def test_a_sentence_on_groups_is_rounded_though_its_chart_adds_up():
    explainer = Explainer(parse_formula("y = 100 + 2 * a"), PAIR)
    figure = bridge(explainer, BridgeEnd("May", PAIR, None, 75_174.0), BridgeEnd("June", PAIR, None, 122_628.0), PLAIN)
    assert figure.sentence.startswith("On average, y is 47,500 higher for June than for May.")
    assert sum(move.size for move in figure.moves) == 47_454
