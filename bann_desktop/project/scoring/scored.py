"""Scoring a table: predictions, their ranges and reasons, the decision, and what has changed since training."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bann_desktop.data.loaded import LoadedTable, ReadSettings, Source
from bann_desktop.explain.figures.misses import Misses
from bann_desktop.explain.reasons import reasons_by_answer, top_reasons
from bann_desktop.explain.row_warnings import RowWarnings, RuleDrift, row_warnings, rule_drift
from bann_desktop.export.translation import chance_name
from bann_desktop.model.metrics import Errors, likeliest, measure, ranks
from bann_desktop.model.number_style import PLAIN, NumberStyle, Numerals
from bann_desktop.model.scale import ODDS
from bann_desktop.model.scoring.decisions import selected
from bann_desktop.model.scoring.model import ScoringModel
from bann_desktop.model.table import Column, Kind, Table, match_name, unused_name
from bann_desktop.model.target import Target
from bann_desktop.project.analysis import Analysis, ScoringRequest
from bann_desktop.project.scoring.matching import Matched, match_table, read_for_model
from bann_desktop.project.shaping.account import rows_by_use, use_column
from bann_desktop.project.state import State
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import SILENT, Progress

_POINTS_PLACES = 8  # Later ones are the noise of arithmetic.


@dataclass(frozen=True, eq=False)
class Scored:
    """Each figure is worked out when it is first asked for."""

    model: ScoringModel
    matched: Matched = field(repr=False)
    style: NumberStyle = PLAIN
    uses: Column | None = None  # What training did with each row, if this is the table that it learnt from.
    progress: Progress = SILENT  # For the reasons, which take seconds on a long table.

    @property
    def loaded(self) -> LoadedTable:
        return self.matched.loaded

    @property
    def rows(self) -> int:
        return self.loaded.table.rows

    @property
    def actual(self) -> Floats | None:
        """The target, if the file has it in the same terms as `predictions`."""
        if answers := self.matched.answers:
            return answers.values
        return None if self.lacks_exposure else self.matched.actual

    @property
    def compared(self) -> str | None:
        """The file's column that the user has set against the predictions, in the target's place."""
        target = self.model.formula.target
        found = self.matched.names.get(target)
        return None if found is None or match_name(target, [found]) else found

    @property
    def lacks_exposure(self) -> bool:
        return self.model.formula.exposure is not None and self.exposures is None

    @cached_property
    def exposures(self) -> Floats | None:
        """A negative number is no exposure, and counts as a blank."""
        given = self.matched.exposure
        return None if given is None or np.isnan(given).all() else np.where(given >= 0, given, np.nan)

    @cached_property
    def outputs(self) -> Floats:
        """What the formula gives. With an exposure these are rates, and with several answers, that in view's."""
        return self.model.formula.predict(self.matched.inputs)

    @cached_property
    def chances(self) -> Floats:
        """[answer, row], where there are several."""
        return self.model.formula.outputs(self.matched.inputs)

    @cached_property
    def likeliest(self) -> Column:
        return Column.of_codes("prediction", likeliest(self.chances), self.model.formula.among)

    @cached_property
    def predictions(self) -> Floats:
        """Totals where the file has the exposure, and then NaN for a row without one."""
        return (
            self.outputs if self.exposures is None else self.model.formula.totals(self.matched.inputs, self.exposures)
        )

    @cached_property
    def ranges(self) -> tuple[Floats, Floats] | None:
        error_range = self.model.error_range
        if error_range is None or self.lacks_exposure:
            return None
        ends = error_range.around(self.predictions, self.matched.range_group, self.matched.inputs)
        low, high = map(self.model.range_bounds.hold, ends)
        return low, high

    @property
    def has_range(self) -> Bools:
        return ~np.isnan(self.ranges[0]) if self.ranges else np.zeros(self.rows, dtype=bool)

    @cached_property
    def differences(self) -> Floats | None:
        """Actual less predicted, for a target of numbers."""
        if self.actual is None or not self.model.kind.has_units or np.isnan(self.actual).all():
            return None
        places, differences = self.model.formula.exact_places, self.actual - self.predictions
        return differences if places is None else differences.round(self.model.formula.sound_places) + 0.0

    @cached_property
    def relative_differences(self) -> Floats | None:
        """As shares of the predictions, if those are all above 0."""
        differences = self.differences
        return None if differences is None or np.any(self.predictions <= 0) else differences / self.predictions

    @cached_property
    def outside(self) -> Column | None:
        if self.differences is None or self.actual is None or self.ranges is None or not self.has_range.any():
            return None
        sides = np.select([self.actual > self.ranges[1], self.actual < self.ranges[0]], [0, 1], -1)
        return Column("Outside its range", Kind.CATEGORY, sides.astype(np.int32), ("above", "below"))

    @property
    def exact_places(self) -> int | None:
        """Where each prediction is a sum of printed amounts, which shows whole."""
        return self.model.formula.exact_places if self.model.formula.exposure is None else None

    @cached_property
    def numerals(self) -> Numerals:
        """For the predictions."""
        if not self.model.kind.has_units:
            return Numerals(self.style, 1, is_share=True)
        numerals = self.style.per_unit.for_target.aligned(self.predictions)
        return numerals if self.exact_places is None else replace(numerals, places=self.exact_places)

    @cached_property
    def points(self) -> Floats | None:
        formula = self.model.formula
        if formula.scale is not ODDS or formula.among:
            return None
        return np.asarray((formula.score(self.matched.inputs) * ODDS.amount(1)).round(_POINTS_PLACES) + 0.0)

    @cached_property
    def misses(self) -> Misses:
        """For adding up. A row whose actual value is not known has NaN, and one with no exposure weighs nothing."""
        formula, weights = self.model.formula, self._weights()
        actual = np.full(self.rows, np.nan) if self.actual is None else self.actual
        truth = Target(formula.target, actual, formula.positive, not self.model.kind.has_units)
        if self.exposures is not None and formula.exposure:
            rates = np.where(self.exposures > 0, truth.per(formula.exposure, self.exposures).values, 0)
            truth = replace(truth, values=rates, exposure=formula.exposure)
            weights = self.exposures * (1 if weights is None else weights)
        truth = replace(truth, weights=None if weights is None else np.nan_to_num(weights).clip(0))
        return Misses(formula, self.loaded.table, np.arange(self.rows), "scored row", truth, self.outputs)

    @cached_property
    def ranks(self) -> Ints:
        return ranks(self.predictions)

    @cached_property
    def selected(self) -> Bools | None:
        return None if self.model.decision is None else selected(self.model.decision, self.predictions)

    @cached_property
    def reasons(self) -> tuple[Column, ...]:
        model, inputs = self.model, self.matched.inputs
        if model.summary is None:
            return ()
        if model.formula.among and self.selected is None:  # A decision is about the answer in view.
            return reasons_by_answer(model, model.summary, inputs, likeliest(self.chances), self.style, self.progress)
        return top_reasons(
            model.formula,
            model.summary,
            inputs,
            self.style,
            selected=self.selected,
            seen=model.columns,
            progress=self.progress,
        )

    @cached_property
    def warnings(self) -> RowWarnings:
        lost = self.loaded.unreadable
        unreadable = {name: lost[found].rows for name, found in self.matched.names.items() if found in lost}
        return row_warnings(self.model, self.matched.inputs, unreadable, self.outputs, self.exposures, self.style)

    @cached_property
    def drift(self) -> tuple[RuleDrift, ...]:
        return rule_drift(self.model, self.matched.inputs, self.style)

    @cached_property
    def errors(self) -> Errors | None:
        """Measured as in training, so of the rates where there is an exposure."""
        formula = self.model.formula
        if self.actual is None:
            return None
        target = self.matched.answers or self.model.kind.target(formula.target, self.actual)
        if formula.exposure is not None and self.exposures is not None:
            target = target.per(formula.exposure, self.exposures)
        if (weights := self._weights()) is not None:
            target = target.weighted(weights)
        return measure(target, self.chances if target.among else self.outputs)

    @cached_property
    def covered(self) -> float | None:
        """The share of the known targets that are inside their range."""
        if self.actual is None or self.ranges is None:
            return None
        low, high = self.ranges
        known = np.count_nonzero(~np.isnan(self.actual) & self.has_range)
        return float(np.count_nonzero((low <= self.actual) & (self.actual <= high)) / known) if known else None

    @cached_property
    def added(self) -> Table:
        """The columns that a scored file gains."""
        columns = [Column.of_numbers("prediction", self.predictions)]
        if among := self.model.formula.among:
            columns = [self.likeliest, *map(Column.of_numbers, map(chance_name, among), self.chances)]
        if self.ranges is not None:
            columns += map(Column.of_numbers, ("prediction_low", "prediction_high"), self.ranges)
        if self.model.target and self.model.target.format.notation:
            columns.append(_on_a_clock(self.predictions, self.model.style(self.style)))
        if self.model.formula.exposure is not None:
            columns.append(Column.of_numbers("rate", self.outputs))
        if self.selected is not None:
            columns += [Column.of_numbers("rank", self.ranks), Column.of_numbers("selected", self.selected)]
        if not self.model.is_bare:
            columns += [*self.reasons, self.warnings.column]
        if self.uses is not None:
            columns.append(replace(self.uses, name="used_for"))
        if self.differences is not None:
            columns.append(Column.of_numbers("difference", self.differences))
        if self.points is not None:
            columns.append(Column.of_numbers("points", self.points))
            if self.style.score_sign:
                columns.append(Column.of_numbers("score", ODDS.shown_total(self.points, self.style)))
        taken = self.loaded.table.names
        return Table.of(*(replace(column, name=unused_name(column.name, taken)) for column in columns))

    def _weights(self) -> Floats | None:
        """The file's own column of weights, if training had one of that name."""
        table = self.loaded.table
        name = self.model.weight and match_name(self.model.weight, table.names)
        return table[name].values if name and table[name].kind is Kind.NUMBER else None


def _on_a_clock(seconds: Floats, style: NumberStyle) -> Column:
    """The predictions as text such as 1:05:00. The other columns stay numbers, so that they can be added up."""
    different, codes = np.unique(np.rint(seconds), return_inverse=True)
    texts = tuple(style.for_target.exact(value) for value in different[~np.isnan(different)].tolist())
    return Column("prediction_as_time", Kind.CATEGORY, np.where(np.isnan(seconds), -1, codes).astype(np.int32), texts)


def score_source(
    model: ScoringModel,
    source: Source,
    settings: ReadSettings = ReadSettings(),  # noqa: B008
    *,
    renames: Mapping[str, str] | None = None,
    style: NumberStyle = PLAIN,
    progress: Progress = SILENT,
) -> Scored:
    """`renames` gives the file's name for any of the model's columns that cannot be found by their own."""
    matched = read_for_model(model, source, settings, renames or {}, progress)
    return Scored(model, matched, style, progress=progress.unreported())


def score_request(request: ScoringRequest, state: State, style: NumberStyle, progress: Progress = SILENT) -> Scored:
    """The table that the formula learnt from gets its `uses`, also when it is chosen as a file."""
    model, own = state.scoring_model(), state.setup.loaded
    uses = use_column(rows_by_use(state.setup), own.table.rows)
    if request.source is None:
        return Scored(model, match_table(model, own, {}), style, uses, progress.unreported())
    matched = read_for_model(model, request.source, request.settings, request.renames, progress)
    is_own = (request.source.identity, matched.loaded.used.sheet) == (own.source.identity, own.used.sheet)
    is_own = is_own and matched.inputs.rows == len(uses)  # Other reading settings can give the same file other rows.
    return Scored(model, matched, style, uses if is_own else None, progress.unreported())


def scored_file(analysis: Analysis, style: NumberStyle, progress: Progress = SILENT) -> Scored | None:
    """The file that Predict last scored, unless it lacks a column that the formula has come to read."""
    if analysis.scoring is None or analysis.scoring.source is None:
        return None
    try:
        return score_request(analysis.scoring, analysis.state, style, progress)
    except UserError:
        return None
