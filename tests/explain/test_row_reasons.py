import json
from dataclasses import replace

import numpy as np
import pytest

import bann_desktop.explain.reasons
from bann_desktop.explain.games import SortedRows, player_name
from bann_desktop.explain.reasons import top_reasons
from bann_desktop.explain.shap import (
    STEPS,
    Explainer,
    game_from,
    summarise,
    summary_from_json,
    summary_from_shares,
    summary_to_json,
)
from bann_desktop.model.cell_texts import cell_text
from bann_desktop.model.number_style import PLAIN, NumberStyle, Wording
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.scoring.model import SeenColumn
from bann_desktop.model.table import Column, Notation, Table
from bann_desktop.support.saved import DAMAGE
from tests.explain.samples import EVERY_RULE, SLOPED, mixed_table

PEOPLE = Table.of(
    Column.of_numbers("Income", [np.nan, 52345.5, 1200, 1200]),
    Column.of_numbers("Age", [19, 45, 60, 1 / 15]),
    Column.of_texts("Town", ["Ash", "Elm", None, "Elm"]),
)


def reasons_of(formula, table, summary=None, style=PLAIN, selected=None):
    formula = parse_formula(formula) if isinstance(formula, str) else formula
    reasons = top_reasons(formula, summary or summarise(Explainer(formula, table)), table, style, selected=selected)
    return [[text for column in reasons if (text := column.cell(row))] for row in range(table.rows)]


@pytest.mark.parametrize("towns", [["Ash", "Elm"], ["Ash", "Elm", None]])
def test_a_blank_category_is_a_reason_only_if_training_had_one(towns):
    formula, known = parse_formula('y = 0 - 20 if Town is "Ash"'), Table.of(Column.of_texts("Town", towns))
    seen, new = {"Town": SeenColumn.of(known["Town"])}, Table.of(Column.of_texts("Town", [None]))
    first, *_ = top_reasons(formula, summarise(Explainer(formula, known)), new, seen=seen)
    assert (first.cell(0) is not None) == (None in towns)


@pytest.mark.parametrize("formula", [EVERY_RULE, *SLOPED.values()], ids=["steps", *SLOPED])
def test_reasons_from_a_saved_summary_are_the_largest_shap_values(formula, monkeypatch):
    monkeypatch.setattr(bann_desktop.explain.reasons, "_BLOCK", 16)
    explainer, table = Explainer(formula, mixed_table(200), np.arange(200.0)), mixed_table(60, seed=1)
    summary = summary_from_json(json.loads(json.dumps(summary_to_json(summarise(explainer)))), formula)
    assert summary == summarise(explainer)
    for row, (moves, reasons) in enumerate(
        zip(explainer.player_values(table), reasons_of(formula, table, summary), strict=True)
    ):
        largest = [(explainer.players[place], moves[place]) for place in np.argsort(-np.abs(moves))[:3]]
        assert reasons == [
            f"{player_name(player, (), PLAIN)} is {cell_text(player.values(table), row, PLAIN)}: "
            f"{explainer.reading.move(move, PLAIN)}"
            for player, move in largest
        ]


def test_a_reason_gives_the_rows_own_value_once_for_each_column():
    formula = "y = 0 points + 24 if Income is blank + 4 if Age > 40 + 4 if Age > 50"
    assert reasons_of(formula, PEOPLE) == [
        ["Income is blank: +18 points", "Age is 19: −3 points"],
        ["Income is 52,345.5: −6 points", "Age is 45: +1 point"],
        ["Income is 1200: −6 points", "Age is 60: +5 points"],
        ["Income is 1200: −6 points", "Age is 0.0666667: −3 points"],
    ]


def test_a_named_rule_lends_its_name_where_it_holds():
    formula = parse_formula('y = 0\n + 8 if Age < 25; name "Young driver"\n + 1 if Age < 50')
    assert [first for first, *_ in reasons_of(formula, PEOPLE)][:2] == [
        "Young driver (Age is 19): +4.25",
        "Age is 45: −3.75",
    ]


def test_with_a_decision_only_reasons_for_it_are_given():
    formula = "y = 0 points + 24 if Income is blank + 4 if Age > 40 + 4 if Age > 50"
    reasons = reasons_of(formula, PEOPLE, selected=np.array([True, False, True, True]))
    assert reasons == [["Income is blank: +18 points"], ["Income is 52,345.5: −6 points"], ["Age is 60: +5 points"], []]


def test_values_are_worded_as_their_columns_are():
    table = Table.of(Column.of_numbers("Lap", [3900, 60]), Column.of_numbers("Wet", [1, 0]))
    wordings = {"Lap": Wording(notation=Notation.DURATION), "Wet": Wording(is_flag=True)}
    reasons = reasons_of("y = 1 * 4 if Lap > 100 * 1.1 if Wet >= 1", table, style=NumberStyle(",", ".", wordings))
    assert reasons[0] == ["Lap is 1:05:00: +100%", "Wet is yes: +4,9%"]


def test_a_rule_that_always_holds_is_no_reason():
    assert reasons_of("y = 0 + 2 if Age > 0", PEOPLE) == [[]] * 4
    assert reasons_of("y = 7", PEOPLE) == [[]] * 4
    assert reasons_of(EVERY_RULE, mixed_table(0), summarise(Explainer(EVERY_RULE, mixed_table(9)))) == []


def test_shares_alone_keep_the_columns_of_one_rule_together_and_name_none_twice():
    formula = parse_formula(
        'y = 0 + 8 if Age > 40 and Town is "Elm" + 4 if Income is blank + 2 if Income > 2000 + 1 if Age > 9'
    )
    summary = summary_from_shares(formula, [0.25, 0.25, 0.25, 0.25])
    assert summary_from_json(summary_to_json(summary), formula) == summary
    assert reasons_of(formula, PEOPLE, summary)[1] == ["Age is 45 and Town is Elm: +6", "Income is 52,345.5: +0.5"]


def test_a_summary_of_a_long_table_is_short_and_close():
    table = Table.of(
        *(Column.of_numbers(name, np.random.default_rng(i).normal(size=9000)) for i, name in enumerate("ab"))
    )
    formula = parse_formula("y = 0 + 100000 if a - 0.5 * b > 0.3")
    explainer = Explainer(formula, table)
    summary = summarise(explainer)
    assert max(len(one.values) for one in summary.rules[0].percentiles) <= STEPS + 1
    exact = np.abs(explainer.values(table)).max(axis=1)
    stated = [float(first.rpartition(" ")[2][1:].replace(",", "")) for first, *_ in reasons_of(formula, table, summary)]
    assert stated == pytest.approx(exact, abs=100_000 / (2 * STEPS) + 500)


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: saved["rules"].pop(),
        lambda saved: saved["rules"][0]["means"].append(0.5),
        lambda saved: saved["rules"][0].update(means=["half"]),
        lambda saved: saved["rules"][0].update(means=[1e308]),
        lambda saved: saved["percentiles"][0]["below"].pop(),
        lambda saved: saved["percentiles"][0]["values"].reverse(),
        lambda saved: saved.update(places=10**6),
    ],
)
def test_a_damaged_summary_is_refused(damage):
    formula = replace(EVERY_RULE, rules=EVERY_RULE.rules[:5])
    saved = summary_to_json(summarise(Explainer(formula, mixed_table(50))))
    damage(saved)
    with pytest.raises(DAMAGE):
        summary_from_json(saved, formula)


@pytest.mark.parametrize(
    ("rows", "unpaid", "months"), [(3, 0, 1), (30, 0, 1), (200, 0, 1), (200, 170, 1), (2000, 0, 1), (60, 0, 12)]
)
def test_a_summary_gives_away_no_rows_value_and_is_still_close(rows, unpaid, months):
    random = np.random.default_rng(rows)
    pay = np.append(np.zeros(unpaid), random.integers(30_000, 99_999, rows - unpaid) + 0.37)
    table = Table.of(Column.of_numbers("pay", pay), Column.of_numbers("age", random.integers(20, 65, rows)))
    table = table.take(np.arange(rows).repeat(months))
    explainer = Explainer(parse_formula("y = 0 + 1 if pay + 1500 * age > 100000"), table)
    (kept,) = summarise(explainer).rules
    assert not {value for one in kept.percentiles for value in one.values} & set(pay[unpaid:])
    values = game_from(explainer.formula.rules[0], kept).values(SortedRows(table), 1)
    assert pytest.approx(explainer.values(table), abs=max(4 / rows, 0.003)) == np.array([*values]).T
