"""How sure each amount is, and how often each rule and column is found again in retrainings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice
from weakref import WeakKeyDictionary

import numpy as np

from bann_desktop.explain.card.cells import range_notes
from bann_desktop.explain.figures.column_effect import EffectBand, effect_band
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.table import Table
from bann_desktop.model.words import listed, shape_words
from bann_desktop.project.run import problem_of
from bann_desktop.project.state import State
from bann_desktop.support.arrays import Floats
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import SILENT, Progress
from bann_desktop.support.workers import side_by_side
from bann_desktop.training.blanks import with_typical_blanks
from bann_desktop.training.certainty.intervals import (
    RETRAININGS,
    Estimates,
    column_found_again,
    estimate,
    estimate_points,
    near_best,
    resamples,
    rules_found_again,
)
from bann_desktop.training.certainty.noise import Range
from bann_desktop.training.fitting.rows import Rows
from bann_desktop.training.growth import Growth
from bann_desktop.training.options import Options
from bann_desktop.training.problem import Problem

SELDOM = 0.5  # A rule or column that is found again less often than this depends on the luck of the rows.
_MOST_COMPARED_ROWS = 5000
_MOST_NAMED_RULES = 6
_LOTS = 4  # The retrainings are dealt into so many, which can run side by side.

# The card, the report and How sure all ask about the same state.
_estimates_by_state: WeakKeyDictionary[State, Estimates] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Certainty:
    """Ranges are of effects on the score. Positions count all the formula's rules, switched-off ones too."""

    state: State
    estimates: Estimates
    found_again: tuple[float | None, ...]  # None until stability has been checked, and for a rule that is off.

    def range_of(self, contrast: Floats) -> Range | None:
        return self.estimates.range_of(contrast)

    def of_rule(self, index: int) -> Range | None:
        return self.range_of(np.eye(len(self.found_again))[index])

    @property
    def rule_notes(self) -> list[str]:
        """For a list of the rules with their ranges."""
        rules = self.state.require_formula().numbered_rules
        return range_notes((rule.effect, self.of_rule(number - 1)) for number, rule in rules)

    @property
    def note(self) -> str:
        """What the ranges do and do not allow for."""
        state = self.state
        if state.series:
            return "A forecast's amounts have no ranges, since its rows depend on each other. The forecast has its own."
        sentences = ["Each 95% range is where the amount could really lie, taking the rules as given."]
        if any(rule.shape in state.picked for rule in state.require_formula().active_rules):
            sentences.append("It does not allow for training having picked them from many, so it may be too narrow.")
        if any(rule.lookup for rule in state.require_formula().active_rules):
            sentences.append(
                "Amounts that depend on a category have no range: each is held back as far as it is unsure."
            )
        return " ".join([*sentences, state.setup.folds.evidence_note]).strip()

    def sentence(self, style: NumberStyle) -> str:
        if self.state.series:
            return self.note
        formula = self.state.require_formula()
        rules = formula.numbered_rules
        ranges = {number: self.of_rule(number - 1) for number, rule in rules if not rule.lookup}
        if not ranges:
            return "The formula has no single amount to be sure or unsure of."
        doubtful = [number for number, found in ranges.items() if found and found.includes_no_effect]
        unknown = [number for number, found in ranges.items() if found is None]
        clear = len(ranges) - len(doubtful) - len(unknown)
        sentences = [f'This is for the answer "{formula.positive}".'] if formula.among else []
        which = "" if len(ranges) == len(rules) else " with a single amount"
        if clear == len(ranges):
            sentences.append(f"Every rule{which} has a clear effect: none of the 95% ranges includes no effect.")
        elif clear:
            have = "have" if clear > 1 else "has"
            sentences.append(f"{clear} of the {len(ranges)} rules{which} {have} a clear effect.")
        if doubtful:
            named = _rule_numbers(doubtful, style)
            if len(doubtful) == 1:  # It is also put in words, for a reader who has no list of numbers at hand.
                rule = formula.rules[doubtful[0] - 1]
                named += f" ({rule.name or shape_words(rule.shape, style)})"
            sentences.append(f"The effect of {named} could be zero, by the 95% range.")
        if unknown:
            sentences.append(f"The rows cannot give a range for {_rule_numbers(unknown, style)}.")
        if count := len(self.state.retrainings):
            seldom = [number for number in ranges if (self.found_again[number - 1] or 0) < SELDOM]
            again = f"In {count} retrainings on resampled rows,"
            if seldom:
                sentences.append(f"{again} {_rule_numbers(seldom, style)} came up less than half the time.")
            else:
                sentences.append(f"{again} every rule came up at least half the time.")
        return " ".join(sentences)


def certainty_of(state: State, progress: Progress = SILENT) -> Certainty:
    """The first call for a state is slow: it passes a few times over the rows that the amounts were fitted on."""
    if state not in _estimates_by_state:
        _estimates_by_state[state] = _estimates(state, progress)
    return Certainty(state, _estimates_by_state[state], _found_again(state))


def some_fitted_rows(state: State) -> Table:
    """An even spread of the rows that the amounts were fitted on, enough to compare formulas."""
    rows = state.background
    return state.setup.table.take(rows[:: len(rows) // _MOST_COMPARED_ROWS + 1])


def _estimates(state: State, progress: Progress) -> Estimates:
    formula, (table, target) = state.require_formula(), state.fit_cases()
    if state.series:
        none = np.zeros((len(formula.rules),) * 2)
        return Estimates(none.diagonal(), none, none, none.diagonal() == 0, 0)
    clusters = state.setup.folds.clusters_of(state.background)
    if formula.among:
        return estimate_points(formula, Rows(table, target, progress=progress), clusters)
    return estimate(near_best(formula, table, target, progress), table, target, clusters, progress)


def _found_again(state: State) -> tuple[float | None, ...]:
    rules = state.require_formula().rules
    if not state.retrainings:
        return (None,) * len(rules)
    shares = rules_found_again(rules, state.retrainings, some_fitted_rows(state))
    return tuple(share if rule.enabled else None for rule, share in zip(rules, shares, strict=True))


def _rule_numbers(numbers: list[int], style: NumberStyle) -> str:
    if len(numbers) > _MOST_NAMED_RULES:
        return style.count(len(numbers), "rule")
    return f"{'rules' if len(numbers) > 1 else 'rule'} {listed([*map(str, numbers)])}"


def with_stability_checked(state: State, options: Options, progress: Progress = SILENT) -> State:
    """Each retraining starts afresh, and grows as many rules as the formula has, on the same scale.

    It takes the options that trained the formula, or another style would never find its rules. `options` stand in
    where those are not known.
    """
    if state.series:
        raise UserError("The rows of a series cannot be resampled. Predict shows how earlier stretches were forecast.")
    options = state.trained_with or options
    formula = state.require_formula()
    problem = problem_of(state, replace(options, max_rules=len(formula.active_rules)), progress.unreported())
    empty = with_typical_blanks(replace(formula, start=formula.scale.neutral, rules=(), definitions=()), problem)
    makers, retrainings = [partial(_retrained, problem, empty, lot) for lot in range(_LOTS)], list[Formula]()
    with side_by_side(makers, problem.cells, progress) as streams:
        for stream in islice(cycle(streams), RETRAININGS):
            retrainings.append(next(stream))
            progress(len(retrainings) / RETRAININGS)
    return state if tuple(retrainings) == state.retrainings else replace(state, retrainings=tuple(retrainings))


def _retrained(problem: Problem, empty: Formula, lot: int) -> Iterator[Formula]:
    draws = resamples(problem.fit, problem.clusters_of(problem.fit), problem.options.seed)
    for drawn in islice(draws, lot, None, _LOTS):
        *_, largest = Growth(replace(problem, fit=drawn), empty).sizes()
        yield largest.formula


def columns_found_again(state: State) -> dict[str, float]:
    """The formula's columns, and then any others that most retrainings read. Nothing until stability is checked."""
    if not state.retrainings:
        return {}
    own = state.require_formula().columns
    names = dict.fromkeys((*own, *(name for formula in state.retrainings for name in formula.columns)))
    shares = {name: column_found_again(name, state.retrainings) for name in names}
    return {name: share for name, share in shares.items() if name in own or share >= SELDOM}


def band_of(state: State, name: str, style: NumberStyle) -> EffectBand:
    return effect_band(state.require_formula(), state.retrainings, some_fitted_rows(state), name, style)
