from dataclasses import replace

import numpy as np
import pytest

from bann_desktop.explain.figures.dependence import dependence
from bann_desktop.explain.figures.marks import marks
from bann_desktop.explain.figures.network import network
from bann_desktop.explain.figures.profiler import Profiler
from bann_desktop.explain.figures.ranking import column_ranking, rule_ranking
from bann_desktop.explain.figures.shap_table import ShapTable
from bann_desktop.explain.figures.swarm import swarm
from bann_desktop.explain.figures.waterfall import waterfall
from bann_desktop.explain.importance import importances
from bann_desktop.explain.shap import Explainer
from bann_desktop.explain.what_if import changed_row, row_of
from bann_desktop.model.language.numbers import PLAIN
from bann_desktop.model.table import Column, Table
from bann_desktop.model.text.parsing import parse_formula
from tests.explain.samples import EVERY_RULE, mixed_table

MIXED = mixed_table(300)
WIDE = Table.of(*(Column.of_numbers(f"x{i}", np.random.default_rng(i).random(200)) for i in range(30)))
WIDE_FORMULA = parse_formula("y = 1" + "".join(f"\n + {i + 1}.37 if x{i} > 0.5" for i in range(30)))


def shap_of(formula, table):
    formula = parse_formula(formula) if isinstance(formula, str) else formula
    return ShapTable.of(Explainer(formula, table), table, np.arange(table.rows))


def test_columns_rank_by_mean_absolute_shap_with_the_rest_pooled():
    shap = shap_of(WIDE_FORMULA, WIDE)
    sizes = sorted(np.abs(shap.explainer.values(WIDE)).mean(axis=0), reverse=True)
    ranks = column_ranking(shap, PLAIN).ranks
    assert [rank.size for rank in ranks] == pytest.approx([*sizes[:9], sum(sizes[9:])])
    assert (ranks[0].name, ranks[-1].name) == ("x29", "21 other columns")


def test_rules_keep_their_numbers_when_one_is_off():
    formula = EVERY_RULE.with_rule(0, replace(EVERY_RULE.rules[0], enabled=False))
    explainer = Explainer(formula, MIXED)
    sizes = np.abs(explainer.rule_values(MIXED)).mean(axis=0)
    figure = rule_ranking(explainer, PLAIN)
    for rank in figure.ranks[:-1]:
        assert rank.size == pytest.approx(sizes[rank.key - 1])
        assert rank.name.startswith(f"{rank.key + 1}. ")
    assert figure.sentence.startswith(f"Rule {sizes.argmax() + 2} matters most")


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
    for figure in (swarm(shap, PLAIN), dependence(shap, "a", PLAIN)):
        assert f"a sample of {len(figure.rows):,} of 50,000 fit rows" in figure.caption
        assert 49_999 in figure.rows
    assert figure.placing.counts.sum() == 50_000


def test_dependence_has_thresholds_a_partner_and_blanks_at_the_edge():
    shap = shap_of(EVERY_RULE, MIXED)
    figure, blank = dependence(shap, "a", PLAIN), MIXED["a"].blank
    assert figure.effects == pytest.approx(shap.explainer.values(MIXED)[:, 0])
    assert figure.placing.places[~blank].tolist() == MIXED["a"].values[~blank].tolist()
    assert figure.placing.places[blank].max() < figure.placing.edges[0]
    assert figure.placing.counts.tolist() == np.unique(MIXED["a"].values[~blank], return_counts=True)[1].tolist()
    assert figure.thresholds == (0.1, 0.4, 0.5, 0.7)
    assert figure.partner.title == "b"


def test_a_category_is_placed_by_its_effect_and_partners_by_its_test():
    shap = shap_of('y = 0\n + 4 if kind is "green" and c > 1\n - 1 if kind is blank', MIXED)
    figure = dependence(shap, "kind", PLAIN)
    names = [figure.placing.names[round(place)] for place in figure.placing.places]
    assert names == [MIXED["kind"].cell(row) or "(blank)" for row in range(MIXED.rows)]
    assert (figure.placing.names[0], figure.placing.names[-1]) == ("green", "(blank)")
    partner = dependence(shap, "c", PLAIN).partner
    assert (partner.title, partner.values.tolist()) == ("kind is green", MIXED["kind"].is_one_of(["green"]).tolist())


@pytest.mark.parametrize(
    ("rule", "name", "words"),
    [
        ("+ 2 if a > 0.4", "a", "Higher values of a go with higher y"),
        ("- 2 if day > 2024-04-01", "day", "Later values of day go with lower y"),
        ("+ 2 if a > 0.1 and a <= 0.5", "a", "no one direction"),
        ("+ 2 if a is blank", "a", "a blank a makes a difference: it goes with +2 of y"),
        ("+ 2 if c > 99", "c", "does not move y"),
        ("+ 2 if a > 0.4", "kind", "does not read kind"),
    ],
)
def test_dependence_is_read_from_the_data(rule, name, words):
    assert words in dependence(shap_of(f"y = 0\n{rule}", MIXED), name, PLAIN).sentence


def test_the_network_has_the_share_of_every_connection():
    explainer = Explainer(replace(EVERY_RULE, rules=EVERY_RULE.rules[:11]), MIXED)
    figure, found = network(explainer, PLAIN), importances(explainer.formula, MIXED)
    for i, column in enumerate(figure.columns):
        for j, rule in enumerate(figure.rules):
            assert figure.shares[i, j] == pytest.approx(
                found.connections[explainer.columns.index(column.key), rule.key] / found.total
            )
            assert figure.connected[i, j] == (column.key in EVERY_RULE.rules[rule.key].columns)


def test_a_large_network_pools_its_smallest_parts():
    figure = network(Explainer(WIDE_FORMULA, WIDE), PLAIN)
    assert (figure.columns[-1].name, figure.rules[-1].name) == ("11 other columns", "11 other rules")
    assert figure.shares.sum() == pytest.approx(1)


def test_the_four_marks_are_counts():
    formula = parse_formula("y = 1\n + 1 if a > 1\n + 1 if a + b > 1\n + 1 if a > 2 and b > 2\n + 1 if c > 1; off")
    assert [mark.finding for mark in marks(formula, ("a", "b", "c", "d"), PLAIN)] == [
        "A start and 3 rules. The amounts of the rules that hold add up.",
        "1 rule reads one column and 2 rules read two columns.",
        '1 plain threshold, 1 rule with "and" and 1 weighted sum.',
        "The formula reads 2 of 4 input columns.",
    ]


@pytest.mark.parametrize(("formula", "table", "step"), [(EVERY_RULE, MIXED, 0.01), (WIDE_FORMULA, WIDE, 0.01)])
def test_the_waterfalls_rounded_parts_add_up(formula, table, step):
    explainer = Explainer(formula, table)
    values, predictions = explainer.values(table), formula.predict(table)
    for index in range(40):
        figure = waterfall(explainer, row_of(table, index), PLAIN)
        printed = [figure.baseline, *(move.size for move in figure.moves)]
        assert [round(one, 2) for one in printed] == printed
        assert round(sum(printed), 2) == figure.prediction == predictions[index]
        largest = sorted(values[index], key=lambda value: -abs(value))[:9]
        assert printed[1:10] == pytest.approx(largest, abs=step * 1.001)


@pytest.mark.parametrize("name", MIXED.names)
def test_a_profile_is_what_the_formula_would_predict(name):
    profiler = Profiler.of(Explainer(EVERY_RULE, MIXED))
    for index in range(3):
        trial = profiler.trial(row_of(MIXED, index), {}, PLAIN)
        profile = profiler.profile(trial, name, PLAIN)
        cells = profile.levels or (profile.edges[:-1] + profile.edges[1:]) / 2
        assert profile.predictions.tolist() == [
            EVERY_RULE.predict(changed_row(trial.row, name, cell))[0] for cell in cells
        ]


def test_a_trial_names_flips_nearest_values_and_what_training_never_saw():
    table = Table.of(Column.of_numbers("Year", [1990, 1980, 2010]), Column.of_numbers("Rooms", [1, 2, np.nan]))
    formula = parse_formula(
        "y = 5\n + 20 if Rooms + 0.095 * Year > 190.6\n - 3 if Year <= 2000\n + 7 if Rooms is blank"
    )
    profiler, row = Profiler.of(Explainer(formula, table)), row_of(table, 0)
    own = profiler.trial(row, {}, PLAIN)
    assert profiler.profile(own, "Year", PLAIN).sentence == "+20 if at least 1996"
    assert profiler.profile(own, "Rooms", PLAIN).sentence == "+20 if at least 2; +7 if blank"
    trial = profiler.trial(row, {"Year": 2020.0, "Gone": 1.0}, PLAIN)
    assert trial.sentence == "+23 from the row's own 2. Rule 1 (+20) now holds. Rule 2 (−3) no longer holds."
    assert "outside its range in training (1980 to 2010)" in trial.warnings[0]
    assert "never blank" in profiler.trial(row, {"Year": None}, PLAIN).warnings[0]
