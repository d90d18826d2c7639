"""Edits that consult the data. Each is a pure function of a formula, a table and its target.

The table has the formula's columns, and rows with no target are passed over. `picked` are the shapes that training
chose, whose amounts are shrunk as they were in training.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from bann_desktop.model.formula import Formula
from bann_desktop.model.knowledge import NOTHING_KNOWN, Knowledge
from bann_desktop.model.rules import Rule, Shape
from bann_desktop.model.scale import Scale
from bann_desktop.model.table import Table
from bann_desktop.model.target import Target
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import SILENT, Progress
from bann_desktop.training.fitting.answers import AnswersFitter
from bann_desktop.training.fitting.fitter import SHRINKINGS, UNSHRUNK, Fitted, Fitter
from bann_desktop.training.fitting.rows import Rows
from bann_desktop.training.options import Method

AnyFitter = Fitter | AnswersFitter


def refit(
    formula: Formula,
    table: Table,
    target: Target,
    *,
    picked: Collection[Shape] = (),
    method: Method = Method.SEARCH,
    knowledge: Knowledge = NOTHING_KNOWN,
    progress: Progress = SILENT,
) -> Formula:
    """The start and the free amounts at their best, in short decimals. The loss rises only to restore a limit."""
    return refitted(_fitter(formula, table, target, knowledge, progress), formula, picked, method).formula


def fitter_for(rows: Rows, knowledge: Knowledge) -> AnyFitter:
    return AnswersFitter(rows) if rows.among else Fitter(rows, knowledge)


def shrinkings_of(method: Method) -> Sequence[float]:
    """The paper's amounts are plain least squares."""
    return UNSHRUNK if method is Method.PAPER else SHRINKINGS


def refitted(fitter: AnyFitter, formula: Formula, picked: Collection[Shape], method: Method) -> Fitted:
    given, candidates = fitter.measured(formula), list(fitter.candidates(formula, picked, shrinkings_of(method)))
    if any(candidate == formula for candidate, _ in candidates):
        return given  # Training, or an earlier refit, may have had to take any one of them.
    if not fitter.obeys(formula):
        return fitter.measured(*candidates[0])
    return next((one for one in (fitter.measured(*found) for found in candidates) if one.loss <= given.loss), given)


def round_amounts(
    formula: Formula,
    table: Table,
    target: Target,
    digits: int,
    *,
    only: Collection[int] | None = None,
    knowledge: Knowledge = NOTHING_KNOWN,
) -> Formula:
    """The nearest amounts that read in so many digits, for the free rules at the places `only`.

    By default that is all of them, and then the start makes up for the drift.
    """
    fitter = _fitter(formula, table, target, knowledge)
    if only is not None:
        return _with_amounts_of(fitter.to_digits(_locked_but(formula, only), digits), formula)
    rounded = fitter.to_digits(formula, digits)
    starts = next(fitter.candidates(_locked_but(rounded, ()), ()))[0].starts
    places = formula.scale.places_of_prediction(rounded.places)  # The start needs no more than a prediction has.
    return rounded.with_starts([start if places is None else round(start, places) + 0.0 for start in starts])


def fitted_rule(
    formula: Formula, shape: Shape, table: Table, target: Target, *, knowledge: Knowledge = NOTHING_KNOWN
) -> Rule:
    """A new rule with its best amount, when the start may move with it and the other amounts may not."""
    return with_best_amount(_fitter(formula, table, target, knowledge), formula, shape).formula.rules[-1]


def with_best_amount(fitter: AnyFitter, formula: Formula, shape: Shape) -> Fitted:
    """The formula's rules locked, and then this one."""
    longer = _locked_but(formula, ()).plus_rule(Rule.neutral(shape, formula.scale))
    return fitter.measured(*next(fitter.candidates(longer, {shape}, UNSHRUNK)))


def recentre(formula: Formula, table: Table, target: Target) -> Formula:
    """Move the start so that predictions are right on average."""
    return formula.with_starts(refit(_locked_but(formula, ()), table, target).starts)


def on_scale(
    formula: Formula, scale: Scale, table: Table, target: Target, *, knowledge: Knowledge = NOTHING_KNOWN
) -> Formula:
    """The same rules on another scale. No amount means the same there, so even locked ones are fitted afresh."""
    if scale is formula.scale:
        return formula
    if refusal := scale.refusal(target):
        raise UserError(refusal)
    rules = tuple(
        replace(rule, amount=scale.neutral, scale=scale, lookup=rule.shape.unfitted(scale).lookup)
        for rule in formula.rules
    )
    blank = replace(formula, start=scale.neutral, rules=rules, scale=scale)
    fitter = _fitter(blank, table, target, knowledge)
    unlocked = replace(blank, rules=tuple(replace(rule, locked=False) for rule in rules))
    fitted = _with_amounts_of(next(fitter.candidates(unlocked, ()))[0], blank)
    active = replace(fitted, rules=fitted.active_rules)
    for place, rule in enumerate(rules):
        if not rule.enabled:
            best = with_best_amount(fitter, active, rule.shape).formula.rules[-1]
            fitted = fitted.with_rule(place, replace(rule, amount=best.amount, lookup=best.lookup))
    return fitted


def _fitter(
    formula: Formula, table: Table, target: Target, knowledge: Knowledge, progress: Progress = SILENT
) -> AnyFitter:
    if refusal := formula.scale.refusal(target):
        raise UserError(refusal)
    if not len(target.known_rows()):
        raise UserError(f'There are no rows with a value of "{target.name}" to fit the amounts on.')
    return fitter_for(Rows(table, target, progress=progress), knowledge.through(formula.definitions))


def _locked_but(formula: Formula, places: Collection[int]) -> Formula:
    rules = (rule if place in places else replace(rule, locked=True) for place, rule in enumerate(formula.rules))
    return replace(formula, rules=tuple(rules))


def _with_amounts_of(fitted: Formula, formula: Formula) -> Formula:
    rules = (
        replace(rule, amount=new.amount, lookup=new.lookup, others=new.others)
        for rule, new in zip(formula.rules, fitted.rules, strict=True)
    )
    return replace(formula, rules=tuple(rules)).with_starts(fitted.starts)
