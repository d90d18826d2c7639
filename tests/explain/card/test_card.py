import numpy as np
import pytest

from bann_desktop.explain.card.band_edits import Banding, whole_column, with_band_amount
from bann_desktop.explain.card.cells import (
    card_cells,
    closing_cells,
    effect_text,
    how_to_read,
    net_amount,
    start_amount,
    telling_bands,
)
from bann_desktop.explain.card.rate_card import rate_card
from bann_desktop.explain.card.typical_row import from_typical_row
from bann_desktop.model.dates import DAY, Part
from bann_desktop.model.editing.parts import Subject
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.table import Column, Table
from bann_desktop.model.target import Target
from bann_desktop.model.words import shape_words

ROWS = 400
RANDOM = np.random.default_rng(0)


def with_blanks(values):
    return np.where(RANDOM.random(ROWS) < 0.1, np.nan, values)


TABLE = Table.of(
    Column.of_numbers("area", with_blanks(RANDOM.integers(-20, 200, ROWS) / 2)),
    Column.of_numbers("rooms", RANDOM.integers(0, 7, ROWS)),
    Column.of_texts("town", RANDOM.choice(["Ash", "Bath", "Crewe", ""], ROWS, p=[0.5, 0.2, 0.2, 0.1])),
    Column.of_texts("street", [f"S{code}" for code in RANDOM.integers(0, 90, ROWS)]),
    Column.of_dates("sold", with_blanks(RANDOM.integers(18_000 * 24, 19_000 * 24, ROWS) * DAY / 24)),
)
TARGET = Target.of("y", RANDOM.random(ROWS) * 10).weighted(RANDOM.integers(1, 4, ROWS).astype(float))
FORMULAS = [
    "y = 5 + 1 if area > 10 + 2 if area >= 10 - 4 if area between 30 and 40 + 7 if area is blank + 3 if rooms < 2",
    "y = 5 + 2 per 10 of area from 20 to 60 - 1 per area from 40 down + 3 if area > 50 + 0.5 * rooms",
    "y = 5 + 0.9 * area + 1 if area <= 50 + 2 per area from 70 up if area < 90 + 1 per rooms from 0 to 3",
    'y = 5 * 1.1 if town is not "Ash" * 0.8 if town is one of ("Bath", "Ely")'
    ' * 1.3 if street is "S1" * 2 if town is blank',
    'y = 5 * 1.02 per year of sold from 2020-01-01 up * 1.2 if month(sold) is "May" * 0.9 if hour(sold) is not "07"'
    ' * 1.5 if weekday(sold) is "Sunday" * 1.1 if sold is not blank',
    'y = -20 points + 12 if area > 50 and town is "Ash" + 1 per rooms from 2 up if town is "Bath"'
    " + 3 if area + 2 * rooms > 9",
]


def card_of(text, target=TARGET):
    return rate_card(parse_formula(text), TABLE, target)


def score_from(card):
    score = np.full(ROWS, card.formula.scale.effect(card.formula.start) + card.based)
    for block in card.blocks:
        for band in block.bands:
            along = band.rate.effect * distance_in(band) if band.slope else 0
            score += band.condition.holds(TABLE) * (band.step.effect + along)
    return score


def distance_in(band):
    at_pivot = 0 if band.pivot is None else band.slope.distance_at(np.array([band.pivot]))
    return band.slope.distance(TABLE) - at_pivot


def lines(card):
    return [
        (band.label, effect_text(card.formula, block, band, PLAIN)) for block in card.blocks for band in block.bands
    ]


@pytest.mark.parametrize("text", FORMULAS)
def test_each_row_is_in_one_band_of_a_block_and_the_bands_add_up_to_its_score(text):
    card = card_of(text)
    np.testing.assert_allclose(score_from(card), card.formula.score(TABLE), atol=1e-9)
    effects = [rule.effect for rule in card.formula.rules]
    for block in card.blocks:
        assert block.subject is None or np.all(sum(band.condition.holds(TABLE) * 1 for band in block.bands) == 1)
        for band in block.bands:
            assert band.net.contrast @ effects == pytest.approx(band.net.effect)


@pytest.mark.parametrize("text", FORMULAS)
def test_editing_a_figure_moves_that_band_alone(text):
    card = card_of(text)
    formula = card.formula
    for block in card.blocks:
        for band in block.bands[:8]:
            edited = with_band_amount(formula, block, band, 1.25)
            change = formula.scale.effect(1.25) - band.net.effect
            if band.slope and block.subject:
                moved = band.slope.distance(TABLE)
            else:
                moved = band.condition.holds(TABLE) * (band.slope.distance(TABLE) if band.slope else 1)
            held = band.condition.holds(TABLE) if band.slope else slice(None)
            np.testing.assert_allclose(
                (edited.score(TABLE) - formula.score(TABLE))[held], (change * moved)[held], atol=1e-4
            )


def test_an_edit_uses_the_rules_that_are_there_where_it_can():
    card = card_of("y = 5 + 10 if rooms >= 2 + 0.1 if rooms >= 4")
    block = card.blocks[0]
    assert [rule.amount for rule in with_band_amount(card.formula, block, block.bands[1], 7).rules] == [7, 3.1]
    assert net_amount(card.formula, block.bands[2].net) == 10.1
    assert with_band_amount(card.formula, block, block.bands[2], 10.1) is card.formula


def test_bands_read_aloud():
    assert lines(card_of("y = 9 * 1.026 per 10 of area from 20 to 70 * 1.1 if rooms > 1 * 1.1 if rooms >= 4")) == [
        ("under 20", "0%"),
        ("20 to 70", "+2.6% for each 10 above 20"),
        ("over 70", "+13.7%"),
        ("blank", "0%"),
        ("up to 1", "0%"),
        ("2 to 3", "+10%"),
        ("4 or more", "+21%"),
        ("blank", "0%"),
    ]


FAR_STARTS = [
    "y = 2 * 9 per doubling of rooms from 0.01 to 5 * 1.01 per area from -900 to 50 * 1.5 if area > 70",
    "y = -900 + 1 per area from -1000 to -5 + 2 per area from 80 down + 3 * rooms + 4 if rooms > 1",
    "y = -900 + 1 per area from -1000 up + 2 per area from 10 to 20 + 3 per rooms from 9 to 5 + 1 if area is blank",
]
FAR_ROWS = TABLE.take(np.flatnonzero(~TABLE["area"].blank & (TABLE["rooms"].values > 0)))


@pytest.mark.parametrize("text", FAR_STARTS)
def test_a_card_whose_start_no_row_is_near_counts_from_a_typical_row(text):
    card = from_typical_row(card_of(text), FAR_ROWS)
    np.testing.assert_allclose(score_from(card), card.formula.score(TABLE), atol=1e-9)
    low, high = np.quantile(card.formula.predict(FAR_ROWS), [0.1, 0.9])
    assert low < start_amount(card) < high
    effects = [rule.effect for rule in card.formula.rules]
    for band in (band for block in card.blocks for band in block.bands):
        assert band.step.contrast @ effects == pytest.approx(band.step.effect)


def test_a_card_from_a_typical_row_reads_aloud():
    card = from_typical_row(card_of("y = 5 + 1 per rooms from -50 to 3 + 2 per 10 of area from -900 to 95"), TABLE)
    assert lines(card)[1:3] == [("−50 to 3", "−1 for each unit below 3"), ("over 3", "0")]
    assert "The card starts from a typical row, where rooms is 3 and area is 50." in how_to_read(card, PLAIN)


@pytest.mark.parametrize("text", FAR_STARTS)
def test_an_edit_to_a_card_from_a_typical_row_moves_that_band_alone(text):
    card = from_typical_row(card_of(text), FAR_ROWS)
    formula = card.formula
    for block in card.blocks:
        for band in block.bands:
            moved = with_band_amount(formula, block, band, 1.25).score(TABLE) - formula.score(TABLE)
            change, held = formula.scale.effect(1.25) - band.net.effect, band.condition.holds(TABLE)
            if band.slope:
                np.testing.assert_allclose(moved[held], change * distance_in(band)[held], atol=1e-3)
            else:
                np.testing.assert_allclose(moved, change * held, atol=1e-3)


def test_a_long_climb_is_counted_from_a_typical_value_although_another_rule_offsets_it():
    card = card_of('y = 5 * 1.2 per rooms from -9 to 3 * 0.1 if town is not "Ely"')
    assert from_typical_row(card, TABLE.take(np.flatnonzero(~TABLE["town"].blank))).blocks[0].base.value == 3


def test_a_believable_start_is_kept():
    card = card_of("y = 5 + 1 per rooms from 0 to 3")
    assert from_typical_row(card, TABLE) is card


def test_a_blank_with_a_rule_of_its_own_is_told_once_by_its_band():
    rules = "+ 1 per area from 0 to 90 - 30 if area is blank + 2 per rooms from 0 to 9"
    card = card_of(f"y = 5; blanks count as (area = 40, rooms = 3)\n {rules}")
    assert telling_bands(card, card.blocks[0])[-1].step.effect == 10
    assert [[*cells.values()] for cells in closing_cells(card, PLAIN)] == [["Blanks", "count as 3 for rooms"]]


def test_a_card_that_is_sent_leaves_out_the_bands_that_its_notes_speak_for():
    card = card_of("y = 5; blanks count as (area = 40)\n + 1 per area from -50 to 500")
    assert [band.label for band in card.blocks[0].listed_bands] == ["−50 to 500", "over 500", "blank"]
    assert [band.label for band in telling_bands(card, card.blocks[0])] == ["−50 to 500"]


def test_tallies_are_weighted_and_an_exposure_gives_totals():
    counts, years = RANDOM.poisson(2, ROWS).astype(float), RANDOM.random(ROWS) + 0.5
    card = card_of('y per years = 2 * 1.5 if town is "Bath"', Target.of("y", counts).per("years", years))
    tally, held = card.blocks[0].bands[1].tally, TABLE["town"].is_one_of(["Bath"])
    assert (tally.rows, tally.actual_total) == (held.sum(), pytest.approx(counts[held].sum()))
    assert tally.expected_total == pytest.approx(3 * years[held].sum())
    header, *rows = card_cells(card, PLAIN, lambda _: None)
    assert dict(zip(header, rows[2], strict=True))["Relativity"] == "1.500"


def test_twenty_points_double_the_odds():
    chances = dict(card_of("y = -20 points + 40 if area > 50").chances)
    assert [chances[points] for points in (-20, 0, 20)] == pytest.approx([1 / 3, 1 / 2, 2 / 3])


@pytest.mark.parametrize("subject", [Subject("town"), Subject("area"), Subject("rooms"), Subject("sold", Part.MONTH)])
def test_a_whole_column_leaves_one_base_and_no_overlap(subject):
    covered = sum(shape.activity(TABLE) for shape in whole_column(subject, TABLE).shapes)
    assert set(covered) == {0, 1}
    assert not subject.values(TABLE).blank[covered == 0].any()


def test_a_whole_column_of_very_many_categories_is_one_rule():
    (shape,) = whole_column(Subject("street"), TABLE).shapes
    assert set(shape.lookup.levels) == set(TABLE["street"].levels)


def test_a_whole_column_takes_the_users_own_bands_and_base():
    first = whole_column(Subject("rooms"), TABLE, banding=Banding((2, 5)))
    chosen = whole_column(Subject("rooms"), TABLE, banding=Banding((2, 5), first.bases[0]))
    assert [*map(shape_words, chosen.shapes)] == ["rooms is from 2 to 4", "rooms is at least 5"]


def test_a_card_needs_no_rows():
    formula = parse_formula("y = 5 + 1 if area > 1 + 2 if area >= 2")
    card = rate_card(formula, TABLE.emptied(), TARGET.take(np.arange(0)))
    assert lines(card) == [("up to 1", "0"), ("over 1 to under 2", "+1"), ("2 or more", "+3"), ("blank", "0")]


def test_the_base_of_a_whole_column_has_the_most_weight_and_whole_numbers_read_as_such():
    weights = np.where(TABLE["rooms"].values == 0, 9.0, 1.0)
    words = [shape_words(shape) for shape in whole_column(Subject("rooms"), TABLE, weights).shapes]
    assert words == [*(f"rooms is {count}" for count in range(1, 6)), "rooms is at least 6"]


@pytest.mark.parametrize("seed", range(40))
def test_any_mix_of_rules_on_one_column_is_added_up_right(seed):
    random = np.random.default_rng(seed)
    name, cuts = (("area", [-5, 0, 10, 10.5, 40]), ("rooms", [0, 1, 2, 2.5, 6]))[seed % 2]

    def rule():
        a, b = random.choice(cuts, 2, replace=False)
        test = f"if {name} " + random.choice([f"> {a}", f">= {a}", f"< {b}", f"<= {b}", f"between {a} and 50"])
        slope = f"per 2 of {name} " + random.choice(["", f"from {a} to {b}", f"from {a} up", f"from {a} down"])
        return f" + {random.integers(1, 9)} " + random.choice([test, slope, f"{slope} {test}"])

    card = card_of("y = 0" + "".join(rule() for _ in range(4)))
    np.testing.assert_allclose(score_from(card), card.formula.score(TABLE), atol=1e-9)
    assert sum(band.tally.rows for band in card.blocks[0].bands) == ROWS


def test_a_band_on_a_lone_slope_says_just_the_slope_and_a_shared_column_says_so():
    card = card_of('y = 0 + 2 per 10 of area from 20 up + 5 if area <= 30 + 1 if area > 9 and town is "Ash"')
    assert lines(card)[1:3] == [
        ("20 to 30", "+5, and +2 for each 10 above 20"),
        ("over 30", "+2 for each 10 above 20"),
    ]
    assert [block.heading for block in card.blocks] == ["area (see also Columns together, below)", "Columns together"]


def test_a_band_with_neither_rows_nor_an_effect_is_not_listed():
    (block,) = card_of("y = 0 + 2 per rooms from -5 to 3 + 1 if rooms > 50").blocks
    assert [band.label for band in block.bands] == ["under −5", "−5 to 3", "4 to 50", "over 50", "blank"]
    assert [band.label for band in block.listed_bands] == ["−5 to 3", "4 to 50", "over 50"]


def test_a_card_of_several_answers_names_the_slope_of_a_rule_on_two_columns():
    formula = parse_formula('y = ("a" = 0, "b" = 0, "c" = 0) points + (1, 2, -3) per area from 20 to 60 if rooms > 2')
    card = rate_card(formula, TABLE, Target.several("y", np.arange(ROWS) % 3, "abc"))
    line = card_cells(card, PLAIN, lambda _: None)[2]
    assert line[1].startswith("for each unit that area is above 20, up to 60, if rooms")
    assert line[2:5] == ["+1 per unit", "+2 per unit", "−3 per unit"]


def test_a_band_of_one_whole_number_has_its_own_amount_and_no_slope():
    table = Table.of(Column.of_numbers("Children", np.arange(60) % 6))
    formula = parse_formula("y = 0 + 9 per Children from 0 to 5 + 4 if Children >= 1")
    (block,) = rate_card(formula, table, Target.of("y", formula.predict(table)), PLAIN).blocks
    first = block.bands[0]
    assert (first.label, first.rate, first.step.effect) == ("0", None, 0)
