"""A scored file for reading: its rows arranged for the screen and the workbook, and its summary."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from bann_desktop.data.loaded import left_out_listing
from bann_desktop.data.targets import answers_of
from bann_desktop.model.cell_texts import cell_text
from bann_desktop.model.metrics import highest_first
from bann_desktop.model.number_style import NumberStyle, Numerals, Wording, typical_size
from bann_desktop.model.scale import ODDS
from bann_desktop.model.scoring.decisions import Top, decision_words, least_selected, selected_heading, tied_with_last
from bann_desktop.model.scoring.ranges import Counts, range_headings
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.target import MOST_ANSWERS, either, has_answer
from bann_desktop.model.words import listed
from bann_desktop.project.explanation import mostly_differs, naming_columns
from bann_desktop.project.report import MOST_EXHIBIT_ROWS, Cells, Exhibit
from bann_desktop.project.scoring.scored import Scored
from bann_desktop.project.setup import Setup
from bann_desktop.project.shaping.account import left_out_counts
from bann_desktop.project.verdicts.headline import figure_clause, figure_words
from bann_desktop.support.arrays import Bools, Floats, Ints

ALL_ROWS, SELECTED_ROWS = "All rows", "Selected rows"
_DIGITS_OF_A_SUM, _DIGITS_OF_AN_ESTIMATE = 12, 4

_COMPARABLE = 3  # Values that are this many times the predictions measure something else.
_MOST_DESCRIBING = 2  # Where nothing names a row, the formula's first columns say what it is.
_LISTED_COLUMNS = 8  # Of figures, across a page.

_MUCH_WORSE = 1.5  # An error of this many times that on the held-out rows draws a warning.
_FEWEST_JUDGED_ROWS = 30

_STEADY, _SHIFTED = 0.1, 0.25  # The usual marks for a population stability index.
_FEWEST_FOR_AN_INDEX = 200  # Chance alone gives fewer rows an index past the first mark.
NOT_AMOUNTS = "Reasons compare a row with the average row, so their figures are not the rules' amounts."
_REASON = "The columns that move this row furthest from the average, the strongest first."
_DECIDING_REASON = "What raises a selected row most, or lowers any other, the strongest first."


class Order(StrEnum):
    FILE = "In the file's order"
    HIGHEST = "Highest prediction first"
    LOWEST = "Lowest prediction first"
    ABOVE = "Furthest above its prediction first"
    BELOW = "Furthest below its prediction first"
    ABOVE_IN_PERCENT = "Furthest above, in percent, first"
    BELOW_IN_PERCENT = "Furthest below, in percent, first"


@dataclass(frozen=True, eq=False)
class Listed:
    """A column that scoring adds, under the heading that a reader sees."""

    column: Column
    tip: str = ""
    numerals: Numerals | None = None

    def text(self, row: int) -> str:
        cell = self.column.cell(row)
        return self.numerals(cell) if self.numerals and isinstance(cell, float) else str(cell or "")


@dataclass(frozen=True, eq=False)
class ScoredView:
    """Holds whatever takes a pass over the rows, so that it is worked out away from the window."""

    scored: Scored
    is_own_table: bool  # The formula learnt from these rows, so they cannot test it.
    subsets: Mapping[str, Bools]  # Rows worth listing alone, by name.
    keys: Mapping[Order, Floats]  # What each order on offer sorts by, the highest first.
    answers: tuple[Listed, ...]
    reasons: tuple[Listed, ...]
    remarks: tuple[str, ...]  # On what the predictions and their ranges mean.
    selection: str  # What the decision did to these rows, in words.
    cautions: tuple[str, ...]
    left_out: Table

    @classmethod
    def of(cls, scored: Scored) -> "ScoredView":
        is_own_table = scored.uses is not None
        keys = {Order.FILE: np.zeros(scored.rows), Order.HIGHEST: scored.predictions, Order.LOWEST: -scored.predictions}
        if scored.errors and scored.actual is not None:
            keys |= {Order.ABOVE: scored.actual - scored.predictions, Order.BELOW: scored.predictions - scored.actual}
        if (shares := scored.relative_differences) is not None:
            keys |= {Order.ABOVE_IN_PERCENT: shares, Order.BELOW_IN_PERCENT: -shares}
        tip = f"{_REASON if scored.selected is None else _DECIDING_REASON} {NOT_AMOUNTS}"
        reasons = (one for one in scored.reasons if not one.blank.all())
        warned = cautions(scored)  # This also measures the errors and the drift, which the window then only reads.
        return cls(
            scored,
            is_own_table,
            subsets=_subsets(scored),
            keys=keys,
            answers=tuple(_answers(scored)),
            reasons=tuple(Listed(replace(one, name=f"Reason {at}"), tip) for at, one in enumerate(reasons, 1)),
            remarks=tuple(filter(None, (meaning_words(scored), coverage_words(scored, is_fresh=not is_own_table)))),
            selection=selection_words(scored),
            cautions=scored.warnings.messages if is_own_table else tuple(warned),
            left_out=left_out_listing(scored.loaded),
        )

    @property
    def warnings(self) -> Column:
        return replace(self.scored.warnings.column, name="Warnings")

    @property
    def file_style(self) -> NumberStyle:
        """For the file's own columns, which may have other names than the model's."""
        scored = self.scored
        wordings = {name: Wording(notation=one.notation) for name, one in scored.loaded.formats.items()}
        labels = {name: scored.style.wording(name).caption for name in scored.loaded.table.names}
        labels |= {found: scored.style.wording(name).caption for name, found in scored.matched.names.items()}
        if compared := scored.compared:
            labels[compared] = replace(labels[compared], label="")
        captioned = {name: replace(wordings.get(name, Wording()), caption=one) for name, one in labels.items()}
        return scored.style.about(captioned, None)

    def own_columns(self, setup: Setup | None) -> tuple[list[str], list[str]]:
        """The file's columns in two lots: those that name a row and the target, which go first, and the others."""
        table, names, formula = self.scored.loaded.table, self.scored.matched.names, self.scored.model.formula
        # With no ID or date, a first column of many values that is not read mostly says which row this is.
        first = [one.name for one in table.columns[:1] if mostly_differs(one)]
        naming = naming_columns(setup, table) or [name for name in first if name not in names.values()]
        groups = [names[name] for name in formula.source_columns if name in names][:_MOST_DESCRIBING]
        figures = names.get(formula.exposure or ""), names.get(formula.target)
        firsts = list(dict.fromkeys(filter(None, (*(naming or groups), *figures))))
        return firsts, [name for name in table.names if name not in firsts]

    @property
    def usual_order(self) -> Order:
        """A decision turns the rows into a list to work down."""
        return Order.FILE if self.scored.selected is None else Order.HIGHEST

    @property
    def sent_order(self) -> Order:
        """New rows that have actual values are there to be told dear or cheap."""
        is_compared = Order.ABOVE_IN_PERCENT in self.keys and not self.is_own_table and self.scored.selected is None
        return Order.ABOVE_IN_PERCENT if is_compared else self.usual_order

    def counts(self) -> dict[str, int]:
        return {name: int(np.count_nonzero(members)) for name, members in self.subsets.items()}

    @property
    def comparable(self) -> list[str]:
        """In a file that lacks the target, the columns that could be set against the predictions: an asking price."""
        scored = self.scored
        if not scored.model.kind.has_units or scored.lacks_exposure or not (scored.actual is None or scored.compared):
            return []
        taken, usual = set(scored.matched.names.values()) - {scored.compared}, typical_size(scored.predictions)
        numbers = (one for one in scored.loaded.table if one.kind is Kind.NUMBER and one.name not in taken)
        return [one.name for one in numbers if 1 / _COMPARABLE < typical_size(one.values) / usual < _COMPARABLE]

    def outside_words(self) -> str:
        scored, style, shown = self.scored, self.scored.style, self.subsets[ALL_ROWS]
        if scored.outside is None or scored.model.error_range is None or not scored.has_range[shown].any():
            return "These rows are set against the formula's own predictions."
        above, below = scored.outside.take(np.flatnonzero(shown)).level_counts().tolist()
        name, share = scored.compared or style.name(scored.model.formula.target), scored.model.error_range.share
        return (
            f"{name} is above its {style.percent(share)} range in {style.count(above, 'row')}, and below it in "
            f"{style.exact(below)}. Even a good formula leaves about {style.percent(1 - share)} of rows outside."
        )

    def rows(self, subset: str, order: Order) -> Ints:
        members = np.flatnonzero(self.subsets[subset])
        return members if order is Order.FILE else members[highest_first(self.keys[order][members])]

    def prediction_words(self, prediction: float) -> str:
        """A sum of printed amounts shows whole. Any other prediction has endless digits, of which few mean anything."""
        formula = self.scored.model.formula
        if np.isnan(prediction):
            return "no total"
        digits = _DIGITS_OF_AN_ESTIMATE if self.scored.exact_places is None else _DIGITS_OF_A_SUM
        return formula.scale.prediction_words(prediction, self.scored.style.per_unit, digits)

    def row_words(self, row: int) -> list[str]:
        """All that was found for one row, which its cells may be too narrow for: the answer, then any warnings."""
        scored = self.scored
        ends = [self.prediction_words(end[row]) for end in scored.ranges or () if not np.isnan(end[row])]
        low_high = f" (likely {' to '.join(ends)})" if ends else ""
        text = f"Row {scored.style.exact(row + 1)} gets {self.prediction_words(scored.predictions[row])}{low_high}."
        if scored.model.formula.among:
            chance = self.prediction_words(scored.chances[:, row].max())
            text = f"Row {scored.style.exact(row + 1)} is likeliest to be “{scored.likeliest.cell(row)}”, at {chance}."
        if reasons := [str(reason) for one in self.reasons if (reason := one.column.cell(row))]:
            text += f" Main reasons: {'; '.join(reasons)}."
        warning = self.warnings.cell(row)
        return [text, f"Warnings: {warning}."] if warning else [text]


def _answers(scored: Scored) -> Iterator[Listed]:
    formula, style, numerals = scored.model.formula, scored.style, scored.numerals

    def figures(name: str, values: Floats, tip: str, written: Numerals = numerals) -> Listed:
        return Listed(Column.of_numbers(name, values), tip, written)

    def in_units(name: str) -> str:
        return style.for_target.heading(name) if scored.model.kind.has_units else name

    if formula.among:
        yield Listed(replace(scored.likeliest, name="Likeliest answer"))
        for answer, chances in zip(formula.among, scored.chances, strict=True):
            yield figures(f"Chance of {answer}", chances, "")
    else:
        name = "Prediction" if scored.model.kind.has_units else f"Chance of {either(formula.outcome.answers) or 'yes'}"
        yield figures(in_units(name), scored.predictions, "What the formula gives for this row.")
    if scored.points is not None:
        totals = ODDS.shown_total(scored.points, style)
        written = Numerals(style, int((totals % 1).any()))
        yield figures(ODDS.total_name(style), totals, "What the card adds up to.", written)
    if scored.ranges and scored.has_range.any() and (error_range := scored.model.error_range):
        for name, ends in zip(range_headings(error_range.share), scored.ranges, strict=True):
            written = replace(numerals, places=0) if error_range.is_whole else numerals
            yield figures(name, ends, "The range in which the truth is likely to be.", written)
    if scored.exposures is not None:
        rates, per = style.per_base(scored.outputs), style.per(formula.exposure or "")
        written = style.per_unit.for_target.aligned(rates)
        yield figures(f"Predicted per {per}", rates, "", written)
        if scored.differences is not None:
            actual = np.where(scored.exposures > 0, style.per_base(scored.misses.actual), np.nan)
            yield figures(f"Actual per {per}", actual, "", written)
    if scored.differences is not None:
        tip = "The actual value less the prediction."
        yield figures(in_units("Difference"), scored.differences, tip, replace(numerals, is_signed=True))
    if scored.relative_differences is not None:
        tip, written = "The difference as a share of the prediction.", Numerals(style, 0, is_share=True, is_signed=True)
        yield figures("In percent", scored.relative_differences, tip, written)
    if (outside := scored.outside) is not None:
        yield Listed(outside, "Whether the actual value is above or below its range.")
    if scored.selected is not None and (decision := scored.model.decision):
        yield figures("Rank", scored.ranks.astype(np.float64), "", Numerals(style, 0))
        heading = selected_heading(decision, formula, style)
        yield Listed(Column(heading, Kind.CATEGORY, scored.selected.astype(np.int32), ("no", "yes")))


def _subsets(scored: Scored) -> dict[str, Bools]:
    subsets = {ALL_ROWS: np.ones(scored.rows, dtype=bool)}
    if scored.selected is not None:
        subsets |= {SELECTED_ROWS: scored.selected, "Rows not selected": ~scored.selected}
    if scored.actual is not None and (unknown := np.isnan(scored.actual)).any():
        subsets["Rows with a blank target"] = unknown
    if scored.outside is not None:
        subsets |= {f"Rows {side} their range": scored.outside.is_one_of([side]) for side in scored.outside.levels}
    if uses := scored.uses:
        subsets |= {f"{uses.name}: {use.lower()}": uses.codes == code for code, use in enumerate(uses.levels)}
    if flagged := scored.warnings.flagged:
        subsets["Rows with warnings"] = ~scored.warnings.column.blank
    if len(flagged) > 1:
        subsets |= {words[0].upper() + words[1:]: rows for words, rows in flagged.items()}
    return subsets


def listing(shown: ScoredView, setup: Setup) -> Exhibit:
    """For a report: the selected rows or else all, with as many columns as suit a page."""
    scored, style, table = shown.scored, shown.file_style, shown.scored.loaded.table
    every = shown.rows(ALL_ROWS if scored.selected is None else SELECTED_ROWS, shown.sent_order)
    rows, firsts = every[:MOST_EXHIBIT_ROWS], shown.own_columns(setup)[0]
    columns: list[tuple[str, list[str], bool]] = []  # Each one's heading and cells, and whether those are figures.
    if set(firsts) <= set(scored.matched.names.values()):
        columns.append(("Row", [style.exact(row + 1) for row in rows.tolist()], False))
    for name in firsts:
        is_figure = name in scored.matched.names.values()
        written = style if is_figure else replace(style, group="")  # An account number is no amount.
        columns.append((style.name(name), [cell_text(table[name], row, written) for row in rows], is_figure))
    answers = shown.answers if scored.selected is None else shown.answers[:-1]  # Every listed row is selected.
    reasons = shown.reasons[: max(0, _LISTED_COLUMNS - len(columns) - len(answers)) // 3]  # Each is as wide as 3.
    columns += ((one.column.name, [*map(one.text, rows)], bool(one.numerals)) for one in (*answers, *reasons))
    headings, texts, are_figures = zip(*columns, strict=True)
    cells = Cells(headings, tuple(zip(*texts, strict=True)), tuple(np.flatnonzero(are_figures).tolist()))
    cut = f"These are the first {len(rows)} of {style.count(len(every), 'row')}." if len(rows) < len(every) else ""
    caption = f"{cut} {NOT_AMOUNTS if reasons else ''}".strip()
    return Exhibit("The rows" if scored.selected is None else "The list", (cells,), f"{shown.sent_order}.", caption)


def summary(scored: Scored) -> list[str]:
    style, loaded = scored.style, scored.loaded
    lines = [f'Scored {style.count(scored.rows, "row")} of "{loaded.source.name}".']
    if not_data := left_out_counts(loaded):
        lines.append(f"Left out, as not data: {style.count(not_data.total(), 'row')} ({', '.join(not_data)}).")
    lines += [meaning_words(scored), selection_words(scored), coverage_words(scored), error_words(scored)]
    lines.append(stability_words(scored))
    return [line for line in lines if line]


def cautions(scored: Scored) -> list[str]:
    drifted = (drift.warning for drift in scored.drift if drift.warning)
    return [*_error_cautions(scored), *_new_answers(scored), *drifted, *scored.warnings.messages]


def meaning_words(scored: Scored) -> str:
    """What a prediction is, where it is not simply the target."""
    formula = scored.model.formula
    if scored.lacks_exposure:
        title = formula.outcome.said(scored.style.per_unit).title
        return f'The file has no values of "{formula.exposure}", so each prediction is a rate: {title}.'
    if formula.exposure is not None:
        return f'Each prediction is the rate times "{formula.exposure}".'
    if formula.among:
        return f"Each prediction is the likeliest answer. Ranks and totals are of the chance of “{formula.positive}”."
    return scored.model.kind.meaning(formula.scale.words)


def selection_words(scored: Scored) -> str:
    decision, formula, style = scored.model.decision, scored.model.formula, scored.style
    if decision is None or scored.selected is None:
        return ""
    count = f"Selected {style.exact(int(scored.selected.sum()))} of {style.count(scored.rows, 'row')}"
    if not isinstance(decision, Top):
        return f"{count}: {decision_words(decision, formula, style)}."
    least = formula.scale.prediction_words(least_selected(decision, scored.predictions), style.per_unit)
    words = f"{count}: those predicted highest, down to {least}."
    if tied := tied_with_last(decision, scored.predictions):
        words += f" It is a tie there with {style.count(tied, 'more row')}: those earlier in the file were taken."
    return words


def coverage_words(scored: Scored, *, is_fresh: bool = True) -> str:
    """How far to trust the ranges. Rows that the formula learnt from are not fresh, and cannot check the ranges."""
    model, style = scored.model, scored.style
    if model.is_bare or scored.lacks_exposure:
        return ""
    if model.error_range is None:
        return model.kind.no_ranges.format(how_many="too few" if model.promised else "no")
    if model.error_range.is_promised:
        share = style.percent(model.error_range.share)
        words = f"On rows like those in training, about {share} fall in their range."
        if model.error_range.widths:
            words = f"Later dates have ranges, which widen with time so as to hold about {share} of the values to come."
        elif isinstance(model.error_range.spread, Counts):
            words = f"On rows like those in training, at least {share} fall in their range, whose ends are whole."
    else:
        words = (
            "The ranges show how far the held-out rows were missed. They promise no share of later rows: "
            "misses grow with distance in time."
        )
    if is_fresh and scored.covered is not None:
        words += f" In this file, {style.percent(scored.covered)} are inside."
    return words


def stability_words(scored: Scored) -> str:
    if scored.model.bands is None or scored.rows < _FEWEST_FOR_AN_INDEX or scored.model.formula.active_rules == ():
        return ""
    index = scored.model.bands.stability_index(scored.outputs)
    otherwise = "a little otherwise than" if index < _SHIFTED else "quite otherwise than"
    verdict = "much as" if index < _STEADY else otherwise
    return (
        f"The predictions are spread {verdict} in training: their population stability index (PSI) is "
        f"{scored.style.fixed(index, 3)}, where up to {scored.style.exact(_STEADY)} is steady."
    )


def error_words(scored: Scored, *, is_fresh: bool = True) -> str:
    """Each figure says which rows it is of. Rows that the formula learnt from are not fresh, and test nothing."""
    now, style, formula = scored.errors if is_fresh else None, scored.style, scored.model.formula
    then, sentences = scored.model.promised, []
    if now and then and (now.measure, now.auc is None) != (then.measure, then.auc is None):
        then = None  # It does not hold the same figure as this file's. A model of version 1 has no AUC.
    is_forecast = bool(scored.model.error_range and scored.model.error_range.widths)
    if now:
        auc = "" if now.auc is None or now.share_right is not None else f" (AUC {style.fixed(now.auc, 3)})"
        clause = figure_clause(now, formula, style, is_forecast=is_forecast)
        sentences.append(f"{clause} over {style.count(now.rows, 'row')} of this file{auc}.")
    if then:
        clause = figure_clause(then, formula, style, is_forecast=is_forecast)
        sentences.append(f"{clause} on {style.count(then.rows, 'held-out row')} in training.")
    return " ".join(sentences)


def _new_answers(scored: Scored) -> Iterator[str]:
    if (answers := scored.matched.answers) is None:
        return
    column = scored.loaded.table[scored.matched.names[answers.name]]
    if new := [f'"{one}"' for one in answers_of(column) if np.isnan(answers.values[has_answer(column, [one])]).all()]:
        yield f"The formula gives no chance to {listed(new[:MOST_ANSWERS], 'or')}, so the figures leave those rows out."


def _error_cautions(scored: Scored) -> Iterator[str]:
    now, then, style = scored.errors, scored.model.promised, scored.style
    if now is None or then is None or now.rows < _FEWEST_JUDGED_ROWS or now.measure is not then.measure:
        return
    if now.figure > _MUCH_WORSE * then.figure:
        before, after = (figure_words(errors.measure, errors.figure, style) for errors in (then, now))
        lean = f", and predictions run {now.lean}" if now.lean else ""
        yield f"The {now.measure} has grown from {before} to {after}{lean}. Consider training again on newer rows."
