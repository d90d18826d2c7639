"""Scoring a new file: predictions, their ranges and reasons, and what has changed since training."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from bann_desktop.data.loaded import LoadedTable, ReadSettings, Source
from bann_desktop.data.markers import is_marker
from bann_desktop.data.reader import read_cells
from bann_desktop.explain.drift import RuleDrift, rule_drift
from bann_desktop.explain.reasons import top_reasons
from bann_desktop.explain.row_warnings import RowWarnings, row_warnings
from bann_desktop.export.rows import check_destination, is_workbook, write_rows
from bann_desktop.export.typed import cells_of, with_numbers
from bann_desktop.model.language.numbers import PLAIN, NumberStyle
from bann_desktop.model.metrics import Errors, measure
from bann_desktop.model.names import unused_name
from bann_desktop.model.scoring_model import ScoringModel
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.target import Target
from bann_desktop.project.scoring.matching import Matched, MissingColumnsError, match_columns, read_for_model
from bann_desktop.support.arrays import Floats
from bann_desktop.support.files import refuse_to_overwrite
from bann_desktop.support.progress import SILENT, Progress

__all__ = ["MissingColumnsError", "Scored", "score_loaded", "score_source", "write_scored"]

_MUCH_WORSE = 1.5  # Times the typical miss that was promised.
_FEWEST_JUDGED_ROWS = 30


@dataclass(frozen=True, eq=False)
class Scored:
    model: ScoringModel
    loaded: LoadedTable
    matched: Mapping[str, str]  # The file's name for each of the model's columns.
    inputs: Table  # The formula's columns, under the model's names.
    predictions: Floats = field(repr=False)
    actual: Floats | None = field(repr=False)  # The target, if the file has it.
    reasons: tuple[Column, ...]
    warnings: RowWarnings
    drift: tuple[RuleDrift, ...]
    style: NumberStyle

    @property
    def rows(self) -> int:
        return len(self.predictions)

    @cached_property
    def ranges(self) -> tuple[Floats, Floats] | None:
        return self.model.error_range.around(self.predictions) if self.model.error_range else None

    @property
    def range_share(self) -> float | None:
        return self.model.error_range.share if self.model.error_range else None

    @cached_property
    def errors(self) -> Errors | None:
        return (
            None
            if self.actual is None
            else measure(Target.of(self.model.formula.target, self.actual), self.predictions)
        )

    @property
    def promised(self) -> Errors | None:
        return self.model.promised

    @cached_property
    def covered(self) -> float | None:
        """The share of the known targets that are inside their range."""
        if self.actual is None or self.errors is None or self.ranges is None:
            return None
        low, high = self.ranges
        return float(np.count_nonzero((low <= self.actual) & (self.actual <= high)) / self.errors.rows)

    @cached_property
    def added(self) -> Table:
        """The columns that a scored file gains."""
        columns = [Column.of_numbers("prediction", self.predictions)]
        if self.ranges is not None:
            columns += map(Column.of_numbers, ("prediction_low", "prediction_high"), self.ranges)
        if not self.model.is_bare:
            columns += [*self.reasons, self.warnings.column]
        taken = self.loaded.table.names
        return Table.of(*(replace(column, name=unused_name(column.name, taken)) for column in columns))

    @property
    def summary(self) -> tuple[str, ...]:
        return tuple(_summary(self, self.style))

    @property
    def cautions(self) -> tuple[str, ...]:
        drifted = (drift.warning for drift in self.drift if drift.warning)
        return (*_error_cautions(self, self.style), *drifted, *self.warnings.messages)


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
    return _score(model, read_for_model(model, source, settings, renames or {}, progress), style)


def score_loaded(model: ScoringModel, loaded: LoadedTable, style: NumberStyle = PLAIN) -> Scored:
    """For the table that the formula was made from, which needs no second reading."""
    return _score(model, match_columns(model.formula, loaded, {}), style)


def _score(model: ScoringModel, matched: Matched, style: NumberStyle) -> Scored:
    formula, inputs, lost = model.formula, matched.inputs, matched.loaded.unreadable
    unreadable = {name: lost[found].rows for name, found in matched.names.items() if found in lost}
    held = [rule.holds(inputs) for rule in formula.active_rules]
    return Scored(
        model=model,
        loaded=matched.loaded,
        matched=matched.names,
        inputs=inputs,
        predictions=formula.predict(inputs),
        actual=_actual(model, matched),
        reasons=() if model.shares is None else top_reasons(formula, model.shares, held, inputs, style),
        warnings=row_warnings(model, inputs, unreadable, style),
        drift=rule_drift(model, held, style),
        style=style,
    )


def write_scored(scored: Scored, path: Path, *, progress: Progress = SILENT) -> None:
    """The file's data rows as they were typed, with the added columns, as CSV or as a workbook."""
    loaded, added = scored.loaded, scored.added
    refuse_to_overwrite(path, loaded.source.path)
    check_destination(path, scored.rows, len(loaded.table.names) + len(added.names))
    cells = read_cells(loaded)
    typed = map(with_numbers, cells.columns, loaded.table) if is_workbook(path) else cells.columns
    write_rows([*cells.names, *added.names], [*typed, *map(cells_of, added)], scored.rows, path, progress)


def _actual(model: ScoringModel, matched: Matched) -> Floats | None:
    formula = model.formula
    if formula.target not in matched.names:
        return None
    column = matched.loaded.table[matched.names[formula.target]]
    if formula.positive is None:
        return column.values if column.kind is Kind.NUMBER else None
    if column.kind is not Kind.CATEGORY:
        return None
    levels = model.target.levels if model.target else column.levels
    answers = levels if len(levels) <= 2 else [level for level in levels if not is_marker(level)]
    return np.where(column.is_one_of(answers), column.is_one_of([formula.positive]), np.nan)


def _summary(scored: Scored, style: NumberStyle) -> Iterator[str]:
    yield f'Scored {style.count(scored.rows, "row")} of "{scored.loaded.source.name}".'
    if left_out := scored.loaded.left_out:
        reasons = ", ".join(dict.fromkeys(rows.reason for rows in left_out))
        yield f"Left out, as not data: {style.count(sum(rows.count for rows in left_out), 'row')} ({reasons})."
    if scored.model.formula.positive is not None:
        yield "Each prediction is an estimated rate, and can stray below 0 or above 1."
    if scored.range_share is not None:
        here = "" if scored.covered is None else f" In this file, {style.percent(scored.covered)} do."
        yield f"On rows like those in training, about {style.percent(scored.range_share)} fall in their range.{here}"
    elif scored.promised is None and not scored.model.is_bare:
        yield "The predictions have no ranges, because no rows were held out in training."
    if now := scored.errors:
        then = scored.promised
        promise = f"; on held-out rows in training it was {style.rounded(then.typical_miss)}" if then else ""
        yield f"The typical miss is {style.rounded(now.typical_miss)} over {style.count(now.rows, 'row')}{promise}."


def _error_cautions(scored: Scored, style: NumberStyle) -> Iterator[str]:
    now, then = scored.errors, scored.promised
    if now and then and now.rows >= _FEWEST_JUDGED_ROWS and now.typical_miss > _MUCH_WORSE * then.typical_miss:
        lean = f", and predictions run {'high' if now.bias > 0 else 'low'}" * (abs(now.bias) > now.typical_miss / 2)
        yield (
            f"The typical miss has grown from {style.rounded(then.typical_miss)} to "
            f"{style.rounded(now.typical_miss)}{lean}. Consider training again on newer rows."
        )
