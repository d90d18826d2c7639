"""A formula's one figure: the held-out rows, with what training predicted for each without having seen it.

Every headline, rival, range, chart and verdict reads an `Assessment`.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from bann_desktop.data.exclusions import places_in
from bann_desktop.explain.figures.misses import Misses
from bann_desktop.model.folds import Fold, Folds
from bann_desktop.model.formula import Formula
from bann_desktop.model.metrics import Errors, RankedRows
from bann_desktop.model.rules import Rule
from bann_desktop.model.scoring.horizons import ForecastMisses
from bann_desktop.model.scoring.ranges import ErrorRange, HeldOutMisses
from bann_desktop.model.series import Layout
from bann_desktop.model.table import Table
from bann_desktop.model.target import Target
from bann_desktop.project.setup import Setup
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.training.fitting.edits import refit
from bann_desktop.training.fitting.straight_line import straight_line

_MOST_RANGE_ROWS = 30_000  # Plenty to pin down a range.
# Every edit is set beside the same straight lines. They are kept by the folds that they were fitted on.
_FOLD_LINES: WeakKeyDictionary[Setup, dict[Folds, tuple[Formula, ...]]] = WeakKeyDictionary()

_AS_HELD_OUT = (
    "To be a fair test, a row that was held out is predicted by a formula made without it, "
    "so these predictions differ from the finished formula's."
)


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """A formula as it was made, and what the same method made of each fold's rows."""

    formula: Formula
    fold_formulas: tuple[Formula, ...]
    folds: Folds
    had_given_rules: bool = False  # Each fold was given the user's own rules, which may have seen its rows.

    def is_same_run(self, other: "CrossValidation | None") -> bool:
        return other is not None and self.fold_formulas == other.fold_formulas

    def carried(self, old: Setup, new: Setup) -> "CrossValidation | None":
        """As far as the new setup has the same rows; None if it lacks most of those that were held out."""
        folds = self.folds
        if new.loaded is not old.loaded:
            folds = folds.moved(places_in(new.loaded.table, old.loaded.table), np.ones(new.table.rows, dtype=bool))
        if not np.array_equal(folds.sealed, new.folds.sealed):  # Once a row is unsealed, an edit may learn from it.
            folds = replace(folds, sealed=np.intersect1d(folds.sealed, new.folds.sealed))
        left = _in_use(folds, new)
        if 2 * len(left.held_out) < len(self.folds.held_out) or not all(len(fold.fit) for fold in left.folds):
            return None
        return self if folds is self.folds else replace(self, folds=folds)


@dataclass(frozen=True, eq=False)
class Assessment(Misses):
    """Where nothing is held out, it has the rows learnt from, with the formula's own predictions."""

    folds: Folds
    is_estimate: bool = False  # The formula is not quite the one that the folds tested.

    @cached_property
    def errors(self) -> Errors:
        errors = replace(super().errors, is_estimate=self.is_estimate)
        return errors if errors.auc is None and errors.lifts is None else errors.ranking(self.ranked)

    @cached_property
    def ranked(self) -> RankedRows:
        """With no rule the rows all tie, although each fold has an average of its own."""
        predicted = self.predicted if self.formula.active_rules else np.full(len(self.rows), self.predicted.mean())
        return RankedRows.of(self.actual, predicted, self.weights)

    def with_predictions(self, formula: Formula, outputs: Floats) -> "Assessment":
        """Another formula's, on the same folds."""
        return replace(self, formula=formula, outputs=outputs, is_estimate=False)

    def over(self, rows: Ints, target: Target) -> Misses:
        """On all these rows, ascending: as held out where a row was, and otherwise by the formula itself."""
        own = Misses.of(self.formula, self.table, target, rows, "row")
        outputs = np.full((*self.outputs.shape[:-1], self.table.rows), np.nan)
        outputs[..., rows], outputs[..., self.rows] = own.outputs, self.outputs
        return replace(own, outputs=outputs[..., rows], note=_AS_HELD_OUT if self.folds.holds_out else "")

    def later_rows(self, column: str) -> Ints | None:
        """Those that were predicted from earlier ones by this column's dates, if any were."""
        return self.rows if column == self.folds.time_column else None

    def predicted_in(self, layout: Layout) -> Floats:
        """[period, place], with NaN where no row was held out."""
        predicted = np.full(self.table.rows + 1, np.nan)
        predicted[self.rows] = self.predicted
        return predicted[layout.rows]

    def forecast_misses(self, setup: Setup) -> ForecastMisses:
        layout, spans = _stretches(self.folds, setup)
        series, predicted = layout.series, self.predicted_in(layout)
        years = series.times(layout.steps) / series.slope().stride
        arrays = np.full((3, len(spans), max(span.stop - span.start for span in spans), len(layout.places)), np.nan)
        for stretch, span in enumerate(spans):
            parts = years[span, None] - years[span.start - 1], layout.values[span], predicted[span]
            arrays[:, stretch, : span.stop - span.start] = np.broadcast_arrays(*parts)
        furthest = float(series.times(layout.ahead(series.most_ahead))[-1])
        if (now := setup.folds.series) and now.date == series.date:  # Its last rows may have been left out since.
            series = replace(series, last=min(series.last, now.last))
        return ForecastMisses(series, layout.places, furthest, self.formula.scale.miss_power, *arrays)

    def error_range(self, setup: Setup) -> ErrorRange | None:
        """With an exposure, it is of the total."""
        target = setup.require_target()
        if self.folds.by is None or not target.kind.has_units:
            return None
        if self.folds.series:
            lowest = min(target.values[setup.unsealed_rows].min(), self.formula.prediction_at(np.array(-np.inf)))
            return self.forecast_misses(setup).error_range(self.formula, bool(lowest >= 0))
        places = np.arange(0, len(self.rows), len(self.rows) // _MOST_RANGE_ROWS + 1)
        rows, known = self.rows[places], setup.unsealed_rows
        sizes = np.ones(self.table.rows) if target.exposure is None else self.table[target.exposure].values
        clusters = self.folds.clusters_of(rows)
        misses = HeldOutMisses(
            self.actual[places] * sizes[rows],
            self.predicted[places] * sizes[rows],
            self.weights[places] / sizes[rows],
            1.0 if clusters is None else float(np.bincount(clusters)[clusters].mean()),
            self.formula.scale.miss_power / (1 if target.exposure is None else 2),  # A total spreads as a count does.
        )
        groupers = self.table.select(name for name in setup.inputs if name in setup.loaded.table).take(rows)
        totals = target.values[known] * sizes[known]
        return ErrorRange.of(misses, groupers, totals, is_promised=self.folds.time_column is None)


def assess(setup: Setup, formula: Formula, validation: CrossValidation | None) -> Assessment:
    """An edited formula has seen every row. So each row keeps the optimism that the folds measured for it."""
    folds = _in_use(validation.folds, setup) if validation else setup.folds
    target = folds.by_case(setup.require_target())
    rows = folds.held_out if folds.by else folds.learnt
    if folds.by is None:
        predicted, is_estimate = formula.outputs(setup.table.select(formula.columns).take(rows)), False
    elif validation and _predicts_alike(formula, validation.formula):
        predicted, is_estimate = _predicted(validation.fold_formulas, folds, setup.table), validation.had_given_rules
    else:
        score = _scores(formula, setup.table, rows) + _optimism(setup, formula, validation, folds)
        predicted, is_estimate = formula.outputs_at(score), True
    return Assessment(formula, setup.table, rows, folds.noun, target.take(rows), predicted, folds, is_estimate)


def average_on(assessment: Assessment, setup: Setup) -> Assessment:
    """Guessing the average, on the same folds."""
    target, folds = assessment.folds.by_case(setup.require_target()), assessment.folds
    parts = folds.folds or (Fold(folds.learnt, folds.learnt),)
    guesses = np.hstack([target.guesses(fold.fit, len(fold.held_out)) for fold in parts])
    return assessment.with_predictions(replace(assessment.formula, rules=()), guesses)


def repeated_on(assessment: Assessment, setup: Setup) -> Assessment:
    """A forecast's rival, on the same folds: the same as a year before, or as the latest year that was known."""
    layout, spans = _stretches(assessment.folds, setup)
    predicted = np.zeros(setup.table.rows + 1)
    for span in spans:
        before, latest = (layout.repeated(layout.values, layout.steps[span], span.start, lag) for lag in (0, 1))
        predicted[layout.rows[span]] = np.nan_to_num(np.where(np.isnan(before), latest, before))
    # With no rules and in amounts, so that it is judged by squared error, which suits any prediction.
    return assessment.with_predictions(Formula(assessment.formula.target, 0.0), predicted[assessment.rows])


def line_on(assessment: Assessment, setup: Setup, validation: CrossValidation | None) -> Assessment:
    """The straight line, on the same folds."""
    if assessment.folds.by is None:
        return assess(setup, setup.straight_line, None)
    lines = _fold_lines(setup, validation.folds if validation else setup.folds)
    return assessment.with_predictions(lines[0], _predicted(lines, assessment.folds, setup.table))


def line_validation(setup: Setup, validation: CrossValidation | None) -> CrossValidation | None:
    """The straight line as a formula of its own, tested on the folds of `validation`."""
    folds = validation.folds if validation else setup.folds
    return CrossValidation(setup.straight_line, _fold_lines(setup, folds), folds) if folds.by else None


def _stretches(folds: Folds, setup: Setup) -> tuple[Layout, list[slice]]:
    """A series' rows, and the periods that each fold holds out."""
    assert folds.series is not None
    rows = np.union1d(folds.learnt, folds.held_out)
    layout = Layout.of(folds.series, setup.table, setup.require_target().values, rows)
    return layout, [layout.span_of(fold.held_out) for fold in folds.folds if len(fold.held_out)]


def _fold_lines(setup: Setup, folds: Folds) -> tuple[Formula, ...]:
    known = _FOLD_LINES.setdefault(setup, {})
    if folds not in known:
        inputs, target = setup.table.select(setup.inputs), folds.by_case(setup.require_target())
        known[folds] = tuple(straight_line(inputs, target, fold.fit) for fold in _in_use(folds, setup).folds)
    return known[folds]


def _in_use(folds: Folds, setup: Setup) -> Folds:
    """Without the rows that have since been left out or sealed."""
    if folds is setup.folds:
        return folds
    kept = np.zeros(setup.table.rows, dtype=bool)
    kept[setup.unsealed_rows] = True
    return folds.moved(np.arange(len(kept)), kept)


def _predicts_alike(one: Formula, other: Formula) -> bool:
    amounts = [Counter((rule.shape, rule.by_answer) for rule in formula.active_rules) for formula in (one, other)]
    rest = [(formula.starts, formula.scale, formula.bounds, formula.active_stand_ins) for formula in (one, other)]
    return amounts[0] == amounts[1] and rest[0] == rest[1]


def _optimism(setup: Setup, formula: Formula, validation: CrossValidation | None, folds: Folds) -> Floats:
    """How each held-out row's score would move, had it not been learnt from.

    The trained rules that are left, reshaped or not, keep their share of what training showed. The amounts of any
    other rules are fitted again in each fold.
    """
    if validation is None or validation.formula.scale is not formula.scale:
        refits = _refits(setup, formula, formula.active_rules, folds)
        return np.hstack([move[..., fold.held_out] for fold, move in refits])
    trained = validation.formula
    unmatched, added = Counter(rule.columns for rule in trained.active_rules), []
    shapes = {rule.shape for rule in trained.active_rules}
    for rule in sorted(formula.active_rules, key=lambda rule: rule.shape not in shapes):
        if unmatched[rule.columns]:
            unmatched[rule.columns] -= 1
        else:
            added.append(rule)
    if np.isin(np.setdiff1d(folds.held_out, folds.learnt), setup.folds.learnt).any():
        added = list(formula.active_rules)  # Training never saw these rows, but the amounts may have since.
    own = _scores(trained, setup.table, folds.held_out)
    by_folds = _fold_scores(validation.fold_formulas, folds, setup.table)
    kept_share = 1 - unmatched.total() / (len(trained.active_rules) + 1)  # The start is always left.
    if folds.time_column:  # Later rows are missed for being later, however few the rules.
        kept_share = 1
    optimism = kept_share * (by_folds - own)
    if not added:
        return optimism
    # Training has already shown how far the start moves.
    refits = _refits(setup, formula, added, folds)
    moves = [move[..., fold.held_out] - move[..., fold.fit].mean(axis=-1, keepdims=True) for fold, move in refits]
    return np.asarray(optimism + np.hstack(moves))


def _refits(setup: Setup, formula: Formula, fitted: Sequence[Rule], folds: Folds) -> Iterator[tuple[Fold, Floats]]:
    """For each fold, how every row's score moves when the start and these rules' amounts learn from it alone."""
    neutral, table, target = formula.scale.neutral, setup.table.select(formula.columns), setup.require_target()
    rules = (
        replace(rule, amount=neutral, others=(), locked=False) if rule in fitted else replace(rule, locked=True)
        for rule in formula.active_rules
    )
    unfitted = replace(formula, rules=tuple(rules))
    cases, target = folds.cases(setup.folds.learnt), folds.by_case(target)
    on_all = refit(unfitted, table.take(cases), target.take(cases)).scores(table)
    for fold in folds.folds:
        yield fold, refit(unfitted, table.take(fold.fit), target.take(fold.fit)).scores(table) - on_all


def _scores(formula: Formula, table: Table, rows: Ints) -> Floats:
    return formula.scores(table.select(formula.columns).take(rows))


def _fold_scores(formulas: Sequence[Formula], folds: Folds, table: Table) -> Floats:
    return np.hstack([_scores(one, table, fold.held_out) for one, fold in zip(formulas, folds.folds, strict=True)])


def _predicted(formulas: Sequence[Formula], folds: Folds, table: Table) -> Floats:
    """The folds' formulas share their scale and bounds."""
    return formulas[0].outputs_at(_fold_scores(formulas, folds, table))
