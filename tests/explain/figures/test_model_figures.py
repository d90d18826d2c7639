from dataclasses import replace

import numpy as np
import pytest

from bann_desktop.explain.figures.column_effect import dependence
from bann_desktop.explain.figures.what_matters import column_ranking, hallmarks, network, rule_ranking, swarm
from bann_desktop.explain.games import players_of
from bann_desktop.explain.reading import Reading
from bann_desktop.explain.shap import Explainer, ShapTable, importances
from bann_desktop.model.dates import WEEKDAYS, Part
from bann_desktop.model.editing.parts import Subject
from bann_desktop.model.number_style import PLAIN, Wording
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.table import Column, Table
from tests.explain.samples import EVERY_RULE, SLOPED, WIDE, WIDE_FORMULA, mixed_table

MIXED = mixed_table(300)


def shap_of(formula, table):
    formula = parse_formula(formula) if isinstance(formula, str) else formula
    return ShapTable.of(Explainer(formula, table), table, np.arange(table.rows))


def test_columns_rank_by_mean_absolute_shap_with_the_rest_pooled():
    shap = shap_of(WIDE_FORMULA, WIDE)
    sizes = sorted(np.abs(shap.explainer.values(WIDE)).mean(axis=0), reverse=True)
    ranks = column_ranking(shap, PLAIN).ranks
    assert [rank.size for rank in ranks] == pytest.approx([*sizes[:9], sum(sizes[9:])])
    assert (ranks[0].name, ranks[-1].name) == ("x29", "21 other columns")


def test_weights_count_in_a_columns_size():
    table = Table.of(Column.of_numbers("a", [0, 1]))
    shap = ShapTable.of(Explainer(parse_formula("y = 0 + 8 if a > 0"), table, np.array([3.0, 1])), table, np.arange(2))
    assert column_ranking(shap, PLAIN).ranks[0].size == 3


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y = 5 * 4 if a > 0", "moves y by a factor of 2, up or down."),
        ("y = 5 points + 40 if a > 0", "moves the score by 20 points"),
    ],
)
def test_sizes_read_as_the_scale_does(formula, words):
    assert words in column_ranking(shap_of(formula, Table.of(Column.of_numbers("a", [0, 1]))), PLAIN).sentence


def test_a_rule_has_one_importance_and_keeps_its_number_when_another_is_off():
    first, *others = SLOPED["percent"].rules
    formula = replace(SLOPED["percent"], rules=(replace(first, enabled=False), *others[-9:]))  # No more than are shown.
    reading, found = Reading.of(formula), importances(formula, MIXED)
    ranking, drawn = rule_ranking(reading, found, PLAIN), network(reading, found, PLAIN)
    for rank, node, share in zip(ranking.ranks, drawn.rules, drawn.shares.sum(axis=0), strict=True):
        assert rank.size == pytest.approx(100 * found.rule_shares[rank.key - 1]) == 100 * share
        assert rank.name.startswith(f"{node.key + 1}. ")
    assert ranking.sentence.startswith(f"Rule {found.rule_shares.argmax() + 2} matters most")


def test_the_parts_of_a_date_are_ranked_and_plotted_apart():
    shap = shap_of('y = 0 + 1 per day of day from 2024-03-01 up + 3 if weekday(day) is "Sunday"', MIXED)
    assert [rank.name for rank in column_ranking(shap, PLAIN).ranks] == ["Trend of day", "Weekday of day"]
    figure = dependence(shap, Subject("day", Part.WEEKDAY), PLAIN)
    assert figure.placing.names == (*WEEKDAYS, "(blank)")
    assert "Sunday (+" in figure.sentence


def test_the_swarm_names_categories_and_colours_those_with_an_order():
    table = Table.of(Column.of_texts("k", ["low", "mid", "high", "top"] * 5))
    shap = shap_of('y = 0 + 1 if k is "mid" + 9 if k is one of ("high", "top")', table)
    (line,) = swarm(shap, PLAIN.about({"k": Wording(order=("low", "mid", "high", "top"))}, None)).lines
    assert [(label.text, label.side) for label in line.labels] == [("high, top", 1), ("low", -1), ("mid", 0)]
    assert line.tints[:4] == pytest.approx([0, 1 / 3, 2 / 3, 1])


def test_a_source_of_a_calculated_column_points_to_it():
    formula = parse_formula("y = 0 + 2 * r\n where r = a / c")
    shap = shap_of(formula, formula.completed(MIXED))
    assert shap.players == (Subject("r"),)
    assert "a acts only through r" in dependence(shap, Subject("a"), PLAIN).sentence


def test_a_rows_dots_in_the_swarm_add_up_to_its_prediction():
    shap = shap_of(WIDE_FORMULA, WIDE)
    figure = swarm(shap, PLAIN)
    assert shap.explainer.baseline + sum(line.effects for line in figure.lines) == pytest.approx(
        WIDE_FORMULA.predict(WIDE)
    )
    assert all(np.abs(line.offsets).max() < 0.5 for line in figure.lines)


def test_swarm_colours_are_clipped_and_blanks_and_categories_have_none():
    values = np.append(np.arange(100.0), [1e6, np.nan])
    table = Table.of(Column.of_numbers("a", values), Column.of_texts("k", ["x", "y"] * 51))
    numbers, levels = swarm(shap_of('y = 0\n + 9 if a > 50\n + 1 if k is "x"', table), PLAIN).lines
    assert numbers.tints[[0, 5, 50, 95, 100]].tolist() == [0, 0, 0.5, 1, 1]
    assert np.isnan([numbers.tints[-1], *levels.tints]).all()


def test_a_sample_of_dots_says_so_and_keeps_the_extremes():
    table = Table.of(Column.of_numbers("a", np.arange(50_000)))
    shap = shap_of("y = 0\n + 500 if a > 49998", table)
    for figure in (swarm(shap, PLAIN), dependence(shap, Subject("a"), PLAIN)):
        assert f"a sample of {len(figure.rows):,} of 50,000 rows" in figure.caption
        assert 49_999 in figure.rows
    assert figure.placing.counts.sum() == 50_000


def test_dependence_has_thresholds_a_partner_and_blanks_at_the_edge():
    shap = shap_of(EVERY_RULE, MIXED)
    figure, blank = dependence(shap, Subject("a"), PLAIN), MIXED["a"].blank
    assert figure.effects == pytest.approx(shap.explainer.values(MIXED)[:, 0])
    assert figure.placing.places[~blank].tolist() == MIXED["a"].values[~blank].tolist()
    assert figure.placing.places[blank].max() < figure.placing.edges[0]
    assert figure.placing.counts.tolist() == np.unique(MIXED["a"].values[~blank], return_counts=True)[1].tolist()
    assert figure.thresholds == (0.1, 0.4, 0.5, 0.7)
    assert figure.partner.title == "b"


def test_a_category_is_placed_by_its_effect_and_partners_by_its_test():
    shap = shap_of('y = 0\n + 4 if kind is "green" and c > 1\n - 1 if kind is blank', MIXED)
    figure = dependence(shap, Subject("kind"), PLAIN)
    names = [figure.placing.names[round(place)] for place in figure.placing.places]
    assert names == [MIXED["kind"].cell(row) or "(blank)" for row in range(MIXED.rows)]
    assert (figure.placing.names[0], figure.placing.names[-1]) == ("green", "(blank)")
    partner = dependence(shap, Subject("c"), PLAIN).partner
    assert (partner.title, partner.values.tolist()) == ("kind is green", MIXED["kind"].is_one_of(["green"]).tolist())


@pytest.mark.parametrize(
    ("rule", "name", "words"),
    [
        ("+ 2 if a > 0.4", "a", "Higher values of a go with higher y"),
        ("- 2 if day > 2024-04-01", "day", "Later values of day go with lower y"),
        ("+ 2 if a > 0.1 and a <= 0.5", "a", "rises and then falls"),
        ("+ 2 if a is blank", "a", "a blank a makes a difference: it moves y by +2"),
        ("+ 2 if c > 99", "c", "does not move y"),
        ("+ 2 if a > 0.4", "kind", "does not read kind"),
    ],
)
def test_dependence_is_read_from_the_data(rule, name, words):
    assert words in dependence(shap_of(f"y = 0\n{rule}", MIXED), Subject(name), PLAIN).sentence


def test_the_network_has_the_share_of_every_connection_and_names_categories():
    found = importances(EVERY_RULE, MIXED)
    figure = network(Reading.of(EVERY_RULE), found, PLAIN)
    for i, column in enumerate(figure.columns):
        for j, rule in enumerate(figure.rules):
            connection = found.connections[found.players.index(column.key), rule.key]
            assert figure.shares[i, j] == pytest.approx(connection / found.total)
            assert figure.connected[i, j] == (column.key in players_of(EVERY_RULE.rules[rule.key].shape))
    assert "14. +2.2 if kind is red or GREEN" in [rule.name for rule in figure.rules]


def test_a_large_network_pools_its_smallest_parts():
    figure = network(Reading.of(WIDE_FORMULA), importances(WIDE_FORMULA, WIDE), PLAIN)
    assert (figure.columns[-1].name, figure.rules[-1].name) == ("11 other columns", "11 other rules")
    assert figure.shares.sum() == pytest.approx(1)


def test_an_amount_for_every_level_is_no_slope():
    formula = parse_formula('y = 1\n + depending on a ("x" = 1)\n + depending on a ("x" = 1) per b from 0 up')
    assert (
        hallmarks(Reading.of(formula), ("a", "b"), PLAIN)["Simple manipulations"] == "1 slope and 1 list of categories."
    )


def test_the_four_marks_are_counts():
    formula = parse_formula("y = 1\n + 1 if a > 1\n + 1 if a + b > 1\n + 1 if a > 2 and b > 2\n + 1 if c > 1; off")
    assert list(hallmarks(Reading.of(formula), ("a", "b", "c", "d"), PLAIN).values()) == [
        "A start and 3 rules. The rules' amounts add up.",
        "1 rule reads one column and 2 rules read two columns.",
        '1 plain threshold, 1 rule with "and" and 1 weighted sum.',
        "The formula reads 2 of 4 input columns.",
    ]
