"""Choosing the scale. Where both amounts and percentages could fit, a short race on held-out rows decides."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bann_desktop.model.formula import Formula
from bann_desktop.model.rules import Rule, Shape
from bann_desktop.model.scale import ADD, ODDS, PERCENT, SCALES, Scale
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.support.errors import UserError
from bann_desktop.training.certainty.noise import standard_errors, tamed, totals
from bann_desktop.training.fitting.fitter import Fitter
from bann_desktop.training.fitting.level_amounts import expected_gain, possible_lookups
from bann_desktop.training.fitting.rows import Rows
from bann_desktop.training.options import Options, ScaleChoice, Style
from bann_desktop.training.plain.plain_source import sketches
from bann_desktop.training.problem import Problem

_FEWEST_ROWS = 20
_MOST_ROWS = 12_000
_ENOUGH_JUDGED = 2500  # With fewer held-out rows than this, the two halves change places for a second heat.
_DECIDED = 3  # Unless one scale leads by so many standard errors already.
_USUAL, _WILD = 0.995, 2  # For the race, the target is capped at this many times that quantile.
_LEAST_PREDICTION = 0.05  # As a share of the average.
_SLIGHT = 0.01  # A smaller share of the error is no win.
_CLEAR = 0.5  # Standard errors by which percentages must win, since amounts are the simpler to follow.


class ChosenScale(NamedTuple):
    scale: Scale
    reason: str  # A sentence for the user; empty if the user chose.


def choose_scale(problem: Problem) -> ChosenScale:
    target, choice = problem.target, problem.options.scale_choice
    if target.among and problem.options.scale in (None, ScaleChoice.AUTO):
        return ChosenScale(ODDS, f'Each of the {len(target.among)} answers to "{target.name}" has points of its own.')
    if choice is not ScaleChoice.AUTO:
        if refusal := SCALES[choice].refusal(target):
            raise UserError(refusal)
        return ChosenScale(SCALES[choice], "")
    if target.is_yes_no:
        return ChosenScale(ODDS, f'Points were chosen, because "{target.name}" is taken as yes or no.')
    if PERCENT.refusal(target):
        return ChosenScale(ADD, f'Amounts were chosen, because "{target.name}" has negative values.')
    if target.exposure is not None:
        return ChosenScale(PERCENT, f'Percentages were chosen, because this is a rate per "{target.exposure}".')
    if len(problem.fit) < _FEWEST_ROWS or not np.ptp(target.values[problem.fit]):
        return ChosenScale(ADD, "Amounts were chosen, because there is too little here to try percentages on.")
    return _race(problem)


def _race(problem: Problem) -> ChosenScale:
    values = problem.target.values
    fitted = values[problem.fit]
    ceiling = _WILD * np.quantile(fitted[fitted > 0], _USUAL, method="lower")
    problem = replace(problem, target=replace(problem.target, values=np.minimum(values, ceiling)))
    halves = np.array_split(np.random.default_rng(problem.options.seed).permutation(problem.fit)[:_MOST_ROWS], 2)
    predictions = _held_out_predictions(problem, *halves)
    lead, noise = _lead(problem, halves[1], predictions)
    if len(halves[1]) < _ENOUGH_JUDGED and abs(lead) < _DECIDED * noise:
        predictions = np.hstack([predictions, _held_out_predictions(problem, *halves[::-1])])
        lead, noise = _lead(problem, np.concatenate(halves[::-1]), predictions)
    if abs(lead) <= max(_SLIGHT, _CLEAR * noise):
        return ChosenScale(ADD, "Amounts were chosen: in a short trial, percentages did no better on held-out rows.")
    if lead < 0:
        return ChosenScale(
            ADD, "Amounts were chosen: in a short trial they missed held-out rows by less than percentages."
        )
    return ChosenScale(
        PERCENT, "Percentages were chosen: in a short trial they missed held-out rows by less than amounts."
    )


def _lead(problem: Problem, judged: Ints, predictions: Floats) -> tuple[float, float]:
    """How much better percentages do, as a share of the error, and its standard error.

    Each scale's own loss would favour it, so both losses judge, with an equal say.
    """
    target = problem.target.take(judged)
    # Amounts can predict zero or less, for which the percent scale's loss has no bound.
    floor = _LEAST_PREDICTION * problem.target.mean(problem.fit)
    floored = np.maximum(predictions, np.minimum(floor, predictions[1]))  # The percentages stay as they are.
    lead = np.zeros(len(judged))
    for judge, seen in ((ADD, predictions), (PERCENT, floored)):
        losses = tamed(totals(judge.loss(target.values, judge.score(seen)), target.weights, None))
        worst = losses.max(axis=0)  # A rough formula misses a few odd rows wildly, where a finished one would not.
        losses /= np.maximum(worst, np.quantile(worst, _USUAL) or 1)
        lead += (losses[0] - losses[1]) / (losses.sum() or 1)
    return float(lead.sum()), float(standard_errors(lead))


def _held_out_predictions(problem: Problem, fit: Ints, judged: Ints) -> Floats:
    """[scale, row]: what a few rules predict as amounts and as percentages."""
    options = Options(style=Style.PLAIN, max_columns=min(2, problem.options.max_columns), seed=problem.options.seed)
    problem = replace(problem, fit=fit, options=options, later=None)
    formulas = (_with_lookup(one, problem) for one in sketches(problem, (ADD, PERCENT)))
    return np.array([one.predict(problem.table.select(one.columns).take(judged)) for one in formulas])


def _with_lookup(sketch: Formula, problem: Problem) -> Formula:
    """What hundreds of products differ by would otherwise drown the difference between the scales."""
    rows = Rows.of(problem)
    if not (lookups := list(possible_lookups(problem, rows, sketch.scale))):
        return sketch
    score = rows.score(sketch)
    gains = {one: expected_gain(one, score, rows) for one in lookups}
    if not any(gains.values()):
        return sketch
    lookup = max(gains, key=gains.__getitem__)
    others = (rule for rule in sketch.rules if lookup.column not in rule.columns)
    rules = (*others, Rule.neutral(Shape(lookup=lookup), sketch.scale))
    return next(Fitter(rows).candidates(replace(sketch, rules=rules), ()))[0]
