"""What must hold of training in every style and method, on every scale."""

from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np
import pytest

from bann_desktop.data.fold_plans import FoldPlan, make_folds
from bann_desktop.model.dates import DAY
from bann_desktop.model.knowledge import Direction, Knowledge, allowed_sign, broken_limits
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.rules import Rule
from bann_desktop.model.scale import ADD, SCALES
from bann_desktop.model.table import Column, Table
from bann_desktop.model.target import Target
from bann_desktop.training.fitting.edits import refit, round_amounts
from bann_desktop.training.options import Method, Options, ScaleChoice, Style
from bann_desktop.training.suggest import suggest_rules
from bann_desktop.training.trainer import best_formula, grow
from tests.training.tables import FIRST_DAY, drawn, mixed, problem, unfitted

WAYS = {"search": Options(), "paper": Options(Method.PAPER), "plain": Options(style=Style.PLAIN)}
ORDER = ("west", "north", "web", "east", "south")


@pytest.fixture(params=[(way, scale) for way in WAYS for scale in SCALES], ids="-".join)
def options(request):
    way, scale = request.param
    return replace(WAYS[way], scale=ScaleChoice(scale), max_rules=5)


def wavy(table, options, seed=0):
    """A target that rises and falls along every column."""
    a, b, c, day = (np.nan_to_num(table[name].values) for name in ("a", "b", "c", "day"))
    shop = np.random.default_rng(seed).normal(0, 0.5, 6)[table["shop"].codes]
    score = np.sin(a / 15 + seed) + (b - 40) * (a - 30) / 3000 + np.cos(2 * c) / 2 + np.sin(day / DAY / 58) / 2 + shop
    return drawn(score, SCALES[options.scale], seed)


def mean(values, target):
    return np.average(values, weights=target.weights)


@pytest.mark.parametrize("weighted", [False, True])
def test_the_loss_falls_the_curve_has_the_mse_and_refit_changes_nothing(options, weighted):
    table = mixed(700)
    target = wavy(table, options)
    if weighted:
        target = target.weighted(np.random.default_rng(3).lognormal(size=700))
    steps = list(grow(table, target, options))
    printed = [parse_formula(str(step.formula)) for step in steps]
    assert [len(formula.rules) for formula in printed] == list(range(6))
    losses = [mean(formula.scale.loss(target.values, formula.score(table)), target) for formula in printed]
    assert all(later < earlier for earlier, later in pairwise(losses))
    for step, formula in zip(steps, printed, strict=True):
        assert formula.scale.name == options.scale
        assert step.fit_mse == pytest.approx(mean((formula.predict(table) - target.values) ** 2, target))
        assert refit(formula, table, target, picked=step.picked) == formula
        groups = [columns for columns, _ in groupby(frozenset(rule.columns) for rule in formula.rules)]
        assert len(groups) == len(set(groups))


def test_the_rows_that_weigh_most_decide_the_rules(options):
    table, is_heavy = mixed(3000), np.arange(3000) % 3 == 0
    score = 2.0 * np.where(is_heavy, table["a"].values > 40, table["b"].values > 60) - 1
    target, options = drawn(score, SCALES[options.scale]), replace(options, max_rules=1, max_columns=1)
    for weights, column in ((np.where(is_heavy, 1.0, 0.05), "a"), (np.ones(3000), "b")):
        assert list(grow(table, target.weighted(weights), options))[-1].formula.columns == (column,)


def test_carrying_on_keeps_the_scale_and_does_not_shrink_the_users_rules(options):
    table = mixed(400)
    target, scale = wavy(table, options), SCALES[options.scale]
    start = unfitted(parse_formula('y = 0 + 1 per 10 of b from 20 up + 1 if a between 5 and 45; name "hump"'), scale)
    first, *_, final = steps = list(grow(table, target, replace(options, scale=None), start=start))
    assert (first.formula, first.written) == (refit(start, table, target), (0, 1))
    assert (len(final.formula.rules), final.formula.scale) == (5, scale)
    assert all(refit(step.formula, table, target, picked=step.picked) == step.formula for step in steps)


def swept(table, column):
    """Ten rows, each repeated along the column from far below its values to far above."""
    if column == "shop":
        along = Column.of_texts(column, ORDER * 10)
    else:
        values = {"c": np.arange(-500, 500) / 100, "day": (FIRST_DAY + np.arange(-50, 800)) * DAY}
        along = replace(table[column], data=np.tile(values.get(column, np.arange(-40, 240) / 2) * 1.0, 10))
    others = table.take(np.arange(10).repeat(len(along) // 10))
    return Table.of(*(along if one.name == column else one for one in others))


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_no_limited_column_ever_moves_the_prediction_the_wrong_way(options, seed):
    table, random = mixed(400, seed), np.random.default_rng(seed)
    limited = random.permutation(table.names)[: 3 + seed].tolist()
    knowledge = Knowledge({name: Direction(random.choice([1, -1])) for name in limited}, {"shop": ORDER})
    target, options = wavy(table, options, seed), replace(options, max_columns=2 + seed % 2, seed=seed)
    formulas = [step.formula for step in grow(table, target, options, knowledge=knowledge)]
    trained, scale = formulas[-1], formulas[-1].scale
    assert len(trained.rules) >= 2
    assert all(allowed_sign(rule.shape, knowledge) is not None for rule in trained.rules)
    suggested = suggest_rules(problem(table, target, options=options, knowledge=knowledge), formulas[1], 3)
    typed = (
        'y = 0 + 1 if a between 20 and 50 + 1 * b + 1 per b from 50 up if c > 0 + 1 if shop is "web" + 1 if a - b > 0'
    )
    added = (Rule.of(rule.shape, scale.amount(0.5), scale) for rule in parse_formula(typed).rules)
    refitted = refit(replace(trained, rules=(*trained.rules, *added)), table, target, knowledge=knowledge)
    rounded = [round_amounts(one, table, target, 1, knowledge=knowledge) for one in (trained, refitted)]
    formulas += [*map(formulas[1].plus_rule, suggested), refitted, *rounded]
    for column, direction in knowledge.directions.items():
        rows = swept(table, column)
        for formula in formulas:
            assert (direction * np.diff(formula.score(rows).reshape(10, -1))).min() > -1e-12, f"{column}: {formula}"
    assert not any(broken_limits(formula, knowledge) for formula in formulas)


def test_suggestions_are_on_the_formulas_scale(options):
    table, truth = mixed(2000), parse_formula('y = -1 + 1.5 if a > 40 + 1.2 if shop is "web"')
    target = drawn(truth.score(table), SCALES[options.scale])
    formula = refit(unfitted(truth.without_rule(1), SCALES[options.scale]), table, target)
    best = suggest_rules(problem(table, target, options=options), formula, 2)[0]
    assert (best.shape, best.scale) == (truth.rules[1].shape, formula.scale)
    assert best.effect == pytest.approx(1.2, abs=0.3)


@pytest.mark.parametrize("way", WAYS)
def test_five_levels_need_four_rules(way):
    levels = np.random.default_rng(0).integers(0, 5, 150)
    table, options = Table.of(Column.of_texts("rating", map(str, levels))), replace(WAYS[way], scale=ScaleChoice.ADD)
    assert len(list(grow(table, drawn(2.0 * levels, ADD), options))[-1].formula.rules) == 4


@pytest.mark.parametrize("seed", range(3))
def test_a_rule_whose_rows_are_all_yeses_does_not_end_the_search(seed):
    random = np.random.default_rng(seed)
    a, b, c = random.normal(size=(3, 3000)).round(2)
    plan, calls, minutes = random.random(3000) < 0.1, random.integers(0, 10, 3000), random.integers(0, 20, 3000)
    left = (random.logistic(size=3000) < -3.5 + 1.2 * a + 0.8 * b + 0.6 * c) | plan & ((calls < 2) | (minutes > 15))
    table = Table.of(
        *map(Column.of_numbers, ("a", "b", "c", "plan", "calls", "minutes"), (a, b, c, plan, calls, minutes))
    )
    target, options = Target("left", left * 1.0, "yes", True), Options(style=Style.PLAIN)
    formula = best_formula(table, target, options, make_folds(table, target, table.names, FoldPlan()))
    found = {" ".join(sorted(rule.columns)) for rule in formula.rules}
    assert found >= {"a", "b", "c", "calls plan", "minutes plan"}


@pytest.mark.parametrize("way", WAYS)
def test_a_rare_level_that_decides_a_long_tables_answer_is_found(way):
    random = np.random.default_rng(0)
    hit = random.random(200_000) < 0.001
    table = Table.of(
        Column.of_numbers("x", random.integers(0, 99, len(hit))), Column.of_codes("flag", hit * 1, ["n", "h"])
    )
    target = Target.of("y", (random.random(len(hit)) < np.where(hit, 0.9, 0.0001)) * 1.0)
    (rule,) = list(grow(table, target, replace(WAYS[way], max_rules=1)))[-1].formula.rules
    assert np.array_equal(rule.holds(table), hit)
