"""Targets with three or more answers, and sets of answers that count as yes, from the table to a scored file."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from bann_desktop.data.checks import Code
from bann_desktop.data.targets import TooManyAnswersError, answers_keeping
from bann_desktop.explain.figures.bridges import BridgeEnd, differences
from bann_desktop.explain.figures.likeliest import confusion
from bann_desktop.explain.figures.waterfalls import waterfall
from bann_desktop.export.model_json import read_model, write_model
from bann_desktop.model.conditions import RuleKind
from bann_desktop.model.knowledge import Direction
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.scale import ODDS
from bann_desktop.model.scoring.decisions import CutOff
from bann_desktop.project.run import Run
from bann_desktop.project.scoring.scored import score_source
from bann_desktop.project.scoring.scored_view import cautions
from bann_desktop.project.series import for_forecasting
from bann_desktop.project.shaping.carrying_over import new_data_words, with_new_data
from bann_desktop.project.state import State
from bann_desktop.project.storage.archive import open_project, save_project
from bann_desktop.project.verdicts.certainty import certainty_of
from bann_desktop.project.verdicts.effects import change_between
from bann_desktop.project.verdicts.headline import Scorecard
from bann_desktop.support.errors import UserError
from bann_desktop.training.certainty.noise import Standing
from bann_desktop.training.options import Method, Options
from tests.project.analyses import finished
from tests.project.surveys import ANSWERS, OPTIONS, TYPED, asked, source_of, survey, trained


def typed(frame=None):
    return State(asked(survey() if frame is None else frame)).with_formula(parse_formula(TYPED))


def answering(*counts):
    answers = [f"A{place}" for place, count in enumerate(counts) for _ in range(count)]
    return survey(len(answers)).assign(View=answers)


def test_the_chances_are_the_softmax_of_the_points():
    frame, state = survey(), typed()
    is_usa, decades = (frame.Country == "USA").to_numpy(), (frame.Age.clip(20, 80).to_numpy() - 20) / 10
    points = np.array([[10], [0], [-30]]) + np.outer([-10, -5, 45], is_usa) + np.outer([-4, 0.5, 6], decades)
    chances = 2 ** (points / 20) / (2 ** (points / 20)).sum(axis=0)
    for answer, expected in zip(ANSWERS, chances, strict=True):
        view = state.for_answer(answer).formula
        assert view.predict(state.setup.table) == pytest.approx(expected)
        assert parse_formula(str(view)) == view
    assert str(state.formula) == TYPED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('View = ("a" = 0, "b" = 0) points', "three or more"),
        ('View = ("a" = 0, "b" = 0, "A" = 1) points', "three or more"),
        ('View = ("a" = 0, "b" = 0, "c" = 0) points + (1, 2) if Age > 3', "3 amounts"),
        ('View = ("a" = 0, "b" = 0, "c" = 0) points + 5 if Age > 3', "points of each answer"),
        ('View = ("a" = 0, "b" = 0, "c" = 0) points never below 0.1', "no exposure or bounds"),
        ('View = ("Too little" = 0, "Rows" = 0, "Too mutch" = 0) points', "also has the answer"),
        ("View = 5 points + 3 if Age > 30", "begin with the points of each"),
    ],
)
def test_a_mistake_in_the_text_is_named(text, message):
    with pytest.raises(UserError, match=message):
        typed().with_formula(parse_formula(text))


@pytest.mark.parametrize("is_weighted", [False, True])
def test_typed_rules_get_the_fit_of_an_independent_multinomial_regression(is_weighted):
    frame = survey(4000)
    state = typed(frame)
    state = state.with_setup(state.setup.with_weighting("Shoe" if is_weighted else None, None)).refitted()
    design = np.column_stack([rule.activity(state.setup.table) for rule in state.formula.rules])
    peer = LogisticRegression(C=np.inf, tol=1e-9, max_iter=1000)
    peer.fit(design, state.setup.target.codes, frame.Shoe if is_weighted else None)
    shares = np.average(state.setup.target.truths, axis=1, weights=state.setup.target.weights)
    for rule, effects in zip(state.formula.rules, peer.coef_.T, strict=True):
        assert rule.by_answer == pytest.approx(ODDS.amount(1) * (effects - shares @ effects), abs=0.51)
    assert pytest.approx(peer.predict_proba(design), abs=0.015) == state.formula.outputs(state.setup.table).T


def test_a_locked_rule_keeps_the_points_of_every_answer():
    state = typed()
    state = state.with_formula(state.formula.with_rule(0, replace(state.formula.rules[0], locked=True))).refitted()
    assert state.formula.rules[0].by_answer == (-10, -5, 45)
    assert state.formula.rules[1].by_answer != (-4, 0.5, 6)


def test_rules_that_repeat_each_other_share_their_points_alike_however_heavy_the_rows():
    rules = " ".join(f'+ (1, 0, 0) if Country is "{country}"' for country in ("USA", "Sweden", "Norway"))
    formula = parse_formula(f"{TYPED.splitlines()[0]} {rules}")
    setups = (asked(survey().assign(Weight=weight)).with_weighting("Weight", None) for weight in (1.5, 1.5e9))
    light, heavy = (State(setup).with_formula(formula).refitted().formula.rules for setup in setups)
    assert np.array([rule.by_answer for rule in heavy]) == pytest.approx(np.array([r.by_answer for r in light]), abs=2)


@pytest.mark.parametrize("options", [OPTIONS, Options(max_rules=4), Options(Method.PAPER, max_rules=4)])
def test_training_finds_the_columns_in_each_style_and_refit_changes_nothing(options):
    state = trained(options).state
    assert set(state.formula.columns) == {"Country", "Age"}
    assert state.refitted() is state
    assert Scorecard.of(state).beside_average is Standing.BETTER


def test_noise_gets_no_rule():
    sizes = []
    for seed in range(6):
        frame = survey(300, seed).assign(View=np.random.default_rng(seed + 99).choice(list("abcd"), 300))
        sizes.append(len(finished(Run(State(asked(frame)), OPTIONS)).formula.rules))
    assert np.count_nonzero(sizes) <= 1


def test_a_smooth_swing_of_opinion_is_told_by_slopes_and_not_by_steps_on_top_of_them():
    def kinds(seed):
        random = np.random.default_rng(seed)
        mood = random.normal(size=2500).round(4)
        swing = 3 * np.tanh(1.5 * mood)
        scores = np.array([swing, -swing, 1.2 * np.exp(-2 * mood**2)])
        view = np.array(ANSWERS)[(scores + random.gumbel(size=scores.shape)).argmax(axis=0)]
        run = Run(State(asked(pd.DataFrame({"Mood": mood, "View": view}))), replace(OPTIONS, max_rules=7))
        return {rule.shape.kind for rule in list(run.steps())[-1].formula.rules}

    assert [kinds(seed) for seed in range(4)] == [{RuleKind.SLOPE}] * 4


def test_the_figure_is_the_same_whichever_answer_is_in_view():
    state = trained().state
    first, last = (Scorecard.of(one).headline(PLAIN) for one in (state, state.for_answer(ANSWERS[2])))
    assert first == last
    right = np.mean(state.assessment.outputs.argmax(axis=0) == state.assessment.truth.codes)
    assert first.figure == f"Right {PLAIN.percent(right)} of the time"
    table = confusion(state.assessment, PLAIN)
    assert sum(int(line[place + 1]) for place, line in enumerate(table.lines)) == round(900 * right)


def test_an_edit_to_an_answer_out_of_view_is_judged():
    state = trained().state
    view = state.formula.for_answer(ANSWERS[2])
    edited = state.with_formula(replace(view, start=view.start + 60))
    assert edited.formula.positive == state.formula.positive
    assert change_between(edited, state).standing is Standing.WORSE
    assert edited.assessment.errors.log_loss > state.assessment.errors.log_loss


def test_ranges_of_points_hold_the_truth():
    held = []
    for seed in range(40):
        state = typed(survey(400, seed)).for_answer(ANSWERS[2])
        found, share = certainty_of(state).of_rule(0), state.setup.target.values.mean()
        held.append(found.low < 2.2 * (1 - share) < found.high)
        assert found.high - found.low < 2
    assert np.mean(held) >= 0.85


def test_a_waterfall_and_a_bridge_end_at_the_true_chances():
    state = typed().for_answer(ANSWERS[2])
    formula, table = state.formula, state.setup.table
    one, other = (table.take(np.flatnonzero(table["Country"].is_one_of([name]))[:1]) for name in ("USA", "Norway"))
    figure = waterfall(state.explainer(), one, PLAIN)
    assert figure.moves[0].name == "The other answers"
    assert figure.moves[0].running == PLAIN.percent(formula.predict(one)[0])
    parts = differences(formula, BridgeEnd("", one, None, None), BridgeEnd("", other, None, None))
    assert parts.sum() == pytest.approx(formula.predict(other)[0] - formula.predict(one)[0])


def test_a_project_and_a_model_file_keep_every_answer_and_the_one_in_view(tmp_path):
    analysis = trained()
    analysis = analysis.then(analysis.state.for_answer(ANSWERS[1]), "Turned").measured()
    save_project(analysis, tmp_path / "survey.bann")
    for before, after in zip(analysis.entries[1:], open_project(tmp_path / "survey.bann").entries[1:], strict=True):
        assert (after.state.formula, after.state.curve) == (before.state.formula, before.state.curve)
        assert after.state.assessment.errors == before.state.assessment.errors
    write_model(model := analysis.state.scoring_model(), tmp_path / "survey.json")
    assert read_model(tmp_path / "survey.json") == model


def test_scoring_gives_the_likeliest_answer_each_chance_and_reasons_for_the_likeliest():
    frame = survey(200, seed=5)
    scored = score_source(typed().scoring_model(), source_of(frame))
    added = scored.added
    assert added.names[:4] == ("prediction", *(f"chance_{answer}" for answer in ANSWERS))
    chances = np.array([added[name].values for name in added.names[1:4]])
    assert chances.sum(axis=0) == pytest.approx(1)
    answers = [added["prediction"].cell(row) for row in range(200)]
    assert answers == [ANSWERS[code] for code in chances.argmax(axis=0)]
    assert scored.errors.share_right == np.mean(frame.View == answers)
    for row, answer in enumerate(answers[:20]):
        state = typed().for_answer(answer)
        moves = waterfall(state.explainer(), scored.matched.inputs.take(np.array([row])), PLAIN).moves
        largest = next(move for move in moves if move.is_column)
        assert added["reason_1"].cell(row).startswith(largest.name)
        assert added["reason_1"].cell(row).endswith(largest.text)


def test_an_answer_that_training_never_saw_is_named():
    frame = survey(50).assign(View=lambda rows: rows.View.mask(rows.index < 3, "Unsure"))
    scored = score_source(typed().scoring_model(), source_of(frame))
    assert scored.errors.rows == 47
    assert any('no chance to "Unsure"' in caution for caution in cautions(scored))


def test_a_decision_is_about_the_answer_in_view():
    state = replace(typed().for_answer(ANSWERS[2]), decision=CutOff(0.5))
    scored = score_source(state.scoring_model(), source_of(survey(200, seed=5)))
    assert scored.selected.tolist() == (scored.chances[2] >= 0.5).tolist()
    assert state.for_answer(ANSWERS[0]).decision is None


@pytest.mark.parametrize(
    ("counts", "among"),
    [
        ((50, 40, 30, 2, 1), ("A0", "A1", "A2", "Other")),
        ((50, 40, 2), ("A0", "A1", "A2")),
        ((30,) * 3 + (1,) * 20, ("A0", "A1", "A2", "Other")),
    ],
)
def test_rare_answers_are_pooled_with_a_notice(counts, among):
    setup = asked(answering(*counts))
    assert setup.target.among == among
    assert len(setup.target.known_rows()) == sum(counts)
    assert any(found.code is Code.POOLED_ANSWERS for found in setup.findings) == ("Other" in among)


def test_of_more_than_twelve_answers_the_user_says_which_to_keep():
    frame = answering(*[10] * 13)
    with pytest.raises(TooManyAnswersError):
        asked(frame)
    column = asked(frame, "A0").table["View"]
    assert asked(frame, among=answers_keeping(column, ["a3", "A1"])).target.among == ("A1", "A3", "Other")
    assert asked(frame, among=answers_keeping(column, ["A3"])).target.positive == "A3"


def test_a_score_is_a_number_unless_the_user_says_otherwise():
    frame = survey().assign(View=np.random.default_rng(0).integers(1, 6, 900))
    assert asked(frame).target.kind.has_units
    assert asked(frame, among=tuple("12345")).target.codes.tolist() == (frame.View - 1).tolist()
    state = State(asked(frame, ("4", "5"))).with_formula(parse_formula("View = 3 points + 5 if Age > 40"))
    assert state.setup.target.values.tolist() == (frame.View >= 4).tolist()
    assert str(state.formula).startswith('(View is one of ("4", "5")) = 3 points')
    assert score_source(state.scoring_model(), source_of(frame)).actual.tolist() == (frame.View >= 4).tolist()


def test_new_data_keeps_the_formula_unless_it_has_a_new_answer():
    state, frame = typed(), survey(seed=1)
    assert with_new_data(state, source_of(frame)).formula == state.formula
    later = with_new_data(state, source_of(pd.concat([frame, frame[:50].assign(View="Unsure")])))
    assert (later.formula, len(later.setup.target.among)) == (None, 4)


def test_new_rows_are_judged_by_the_chance_of_every_answer():
    state, added = typed(), survey(400, seed=1).assign(Shoe=50)
    later = with_new_data(state, source_of(pd.concat([survey(), added])))
    chances = state.formula.outputs(later.setup.table)[:, -400:]
    log_loss = -np.log(chances[[*map(ANSWERS.index, added.View)], np.arange(400)]).mean()
    assert f"On the new rows the formula's log loss is {PLAIN.rounded(log_loss)} " in new_data_words(
        state, later, PLAIN
    )


def test_a_direction_and_an_exposure_are_refused():
    setup = typed().setup
    with pytest.raises(UserError, match="no one prediction"):
        setup.with_direction(["Age"], Direction.UP)
    with pytest.raises(UserError, match="cannot be a rate"):
        setup.with_weighting(None, "Age")


def test_answers_that_drift_with_time_share_a_trend():
    random = np.random.default_rng(0)
    scores = np.outer([-2, 0, 2], np.linspace(-0.5, 0.5, 900)) + random.gumbel(size=(3, 900))
    frame = survey().assign(Day=pd.date_range("2020-01-01", periods=900), View=np.array(ANSWERS)[scores.argmax(axis=0)])
    state = finished(Run(State(asked(frame)), OPTIONS))
    assert (state.setup.folds.time_column, state.formula.columns) == ("Day", ("Day",))
    assert not state.formula.rules[0].slope.is_closed


def test_the_folds_of_a_forecast_do_not_outlast_a_turn_to_answers():
    frame = survey(60).assign(Month=pd.date_range("2020-01-01", periods=60, freq="MS"))
    setup = for_forecasting(asked(frame).with_target("Age"))
    assert setup.folds.series
    state = State(setup).with_formula(parse_formula(TYPED))
    assert state.setup.folds.series is None
    assert Scorecard.of(state).line.share_right
