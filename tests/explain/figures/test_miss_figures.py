import numpy as np
import pytest

from bann_desktop.explain.figures.breakdown import breakdown
from bann_desktop.explain.figures.figure import Basis, by_band, by_level
from bann_desktop.explain.figures.misses import Misses, agreement, spread
from bann_desktop.explain.figures.over_time import Summing
from bann_desktop.model.dates import Part, PeriodLength, date_text, to_datetime
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import PLAIN, Wording
from bann_desktop.model.table import Column, Table
from bann_desktop.model.target import Target
from tests.explain.samples import EVERY_RULE, mixed_table


def misses_of(actual, *columns):
    """Of a formula that always predicts 100."""
    table = Table.of(Column.of_numbers("y", actual), *columns)
    return Misses.of(Formula("y", 100), table, Target.of("y", table["y"].values), np.arange(table.rows), "held-out row")


def test_agreement_and_spread_of_some_rows():
    table, rows = mixed_table(400), np.arange(1, 400, 2)
    actual = np.random.default_rng(1).normal(15, 5, 400)
    misses = Misses.of(EVERY_RULE, table, Target.of("y", actual), rows, "held-out row")
    errors = EVERY_RULE.predict(table) - actual
    dots, bars = agreement(misses, PLAIN), spread(misses, PLAIN)
    assert (dots.predicted - dots.actual).tolist() == errors[dots.rows].tolist() == errors[rows].tolist()
    assert bars.counts.tolist() == np.histogram(errors[rows], bars.edges)[0].tolist()
    assert 0 in bars.edges


def test_the_readings_use_every_row_when_the_dots_are_a_sample():
    misses = misses_of(100 + np.arange(1, 10_001))
    figure = agreement(misses, PLAIN)
    assert figure.sentence == "Half of the predictions are within 5,000 of the actual y, and 9 in 10 within 9,000."
    assert "sample" in figure.caption
    assert spread(misses, PLAIN).sentence == "Predictions run low, by 5,000 on average."


def by(misses, *names, style=PLAIN):
    return breakdown(misses, [*map(Basis, names)], Summing.AVERAGE, style)


@pytest.mark.parametrize(("summing", "figure"), [(Summing.AVERAGE, np.mean), (Summing.TOTAL, np.sum)])
@pytest.mark.parametrize(
    ("basis", "name_of"),
    [
        (Basis("kind"), lambda cell: cell),
        (Basis("c"), lambda cell: str(int(cell))),
        (Basis("day", PeriodLength.DAY), date_text),
        (Basis("day", part=Part.WEEKDAY), lambda cell: Part.WEEKDAY.levels[to_datetime(cell).weekday()]),
    ],
)
def test_the_groups_agree_with_a_loop(basis, name_of, summing, figure):
    table, actual = mixed_table(300), np.random.default_rng(1).normal(90, 20, 300)
    groups, counts, actuals, predicted, ratios, *_ = breakdown(misses_of(actual, *table), [basis], summing, PLAIN).table
    cells = [table[basis.column].cell(row) for row in range(table.rows)]
    names = np.array(["(blank)" if cell is None else name_of(cell) for cell in cells])
    for line in range(len(groups) - 1):
        theirs = actual[names == groups.cell(line)]
        expected = len(theirs), figure(theirs), figure(np.full(len(theirs), 100)), theirs.mean() / 100
        assert [one.cell(line) for one in (counts, actuals, predicted, ratios)] == pytest.approx(expected)
    assert counts.values[:-1].sum() == counts.values[-1] == 300


def test_two_columns_show_what_neither_does_alone():
    men, old = np.arange(800) % 2 == 1, np.arange(800) % 4 >= 2
    actual = np.where(men, np.where(old, 128, 72), np.where(old, 72, 128)) + np.random.default_rng(0).normal(0, 5, 800)
    misses = misses_of(actual, Column.of_texts("Sex", np.where(men, "M", "F")), Column.of_numbers("Age", 30 + 20 * old))
    assert "The formula's misses of these groups could be chance." in by(misses, "Sex").figure.sentence
    crossed = by(misses, "Sex", "Age")
    assert crossed.table["Actual ÷ predicted"].values == pytest.approx([1.28, 0.72, 0.72, 1.28, 1], abs=0.01)
    assert crossed.figure.sentence.startswith("The formula misses 4 groups by more than chance")


def test_noise_is_seldom_called_a_miss():
    towns, random = Column.of_texts("town", [f"T{row % 10}" for row in range(400)]), np.random.default_rng(0)
    flagged = ["Note" in by(misses_of(random.normal(100, 20, 400), towns), "town").table for _ in range(100)]
    assert sum(flagged) <= 5


def test_a_group_that_is_one_cluster_can_be_singled_out():
    shops = np.arange(200) % 5
    actual = np.random.default_rng(0).normal(100, 5, 200) + 30 * (shops == 2)
    misses = misses_of(actual, Column.of_texts("shop", [f"S{shop}" for shop in shops]))
    found = breakdown(misses, [Basis("shop")], Summing.AVERAGE, PLAIN, clusters=shops)
    assert found.figure.sentence.startswith(
        "The formula misses 1 group by more than chance would explain. Where shop is S2"
    )


def test_a_group_that_comes_close_to_a_clear_miss_is_named():
    towns = Column.of_texts("town", [*["Ash"] * 100, *["Elm"] * 100])
    found = by(misses_of([92.5, 112.5] * 50 + [90, 110] * 50, towns), "town")
    assert "Note" not in found.table
    assert found.figure.sentence.endswith(
        "These are the likeliest to be real. Where town is Ash, actual is 1.02 of predicted."
    )


def test_a_handful_of_rows_is_not_singled_out():
    towns = Column.of_texts("town", [*["Ash"] * 3, *["Elm"] * 200])
    assert "In groups of 10" in by(misses_of([0] * 3 + [99, 101] * 100, towns), "town").figure.sentence


def test_categories_with_an_order_are_listed_in_it():
    style = PLAIN.about({"grade": Wording(order=("Low", "Mid", "High"))}, None)
    misses = misses_of([90, 50, 70, 99], Column.of_texts("grade", ["Low", "Mid", "High", None]))
    figure = by(misses, "grade", style=style).figure
    assert (figure.names, figure.actual.tolist()) == (("Low", "Mid", "High", "(blank)"), [90, 50, 70, 99])


@pytest.mark.parametrize("values", [np.random.default_rng(0).lognormal(size=500), np.minimum(np.arange(500), 40)])
def test_bands_hold_the_rows_that_their_names_say(values):
    groups = by_band(Column.of_numbers("a", values), PLAIN)
    assert len(groups.names) > 1
    for value, code in zip(values, groups.codes, strict=True):
        words = groups.names[code].replace(",", "").split()
        assert "over" not in words or value > float(words[1])
        assert words[0] in ("up", "over") or value >= float(words[0])
        assert (len(words) == 2 and words[0] == "over") or value <= float(words[-1])


def test_bands_of_whole_numbers_name_the_values_that_they_hold():
    values = np.repeat([1, 2, 3, 4, 5, 6, 7, 8, 9], [5, 5, 20, 25, 10, 10, 10, 10, 5])
    assert by_band(Column.of_numbers("a", values), PLAIN, 4).names == ("up to 3", "4", "5 to 6", "7 or more")
    assert by_band(Column.of_numbers("a", np.maximum(values - 3, 0)), PLAIN, 4).names[0] == "0"


def test_many_levels_are_pooled():
    groups = by_level(Column.of_texts("shop", [f"S{i}" for i in range(60)]), np.arange(60.0), PLAIN)
    assert (groups.names[0], groups.names[-1], groups.counts[-1]) == ("S59", "45 others", 45)


def test_many_small_misses_one_way_that_a_few_large_ones_balance_are_no_lean():
    sentence = spread(misses_of([101, 101, 98] * 100), PLAIN).sentence
    assert sentence == "On average, predictions do not clearly run high or low."
