"""The one workbook: which rows and columns it holds, and what it says of the result and of the formula."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bann_desktop.data.checks.lone_columns import is_whole
from bann_desktop.data.protection import protect_source
from bann_desktop.explain.card.rate_card import rate_card
from bann_desktop.export.book import CLOCK, SheetColumn, cells_of, look_for, measured
from bann_desktop.export.rows import CsvMarks, has_workbook_suffix, write_rows
from bann_desktop.export.workbook.forecast_sheet import MOST_PLACES, ForecastFindings
from bann_desktop.export.workbook.looks import LEFT, RIGHT, SHADED
from bann_desktop.export.workbook.result_sheet import ANSWER_HEADER, Result, WordedTable
from bann_desktop.export.workbook.writing import WorkbookFindings, blank_row, most_rows, write_workbook
from bann_desktop.model.dates import DAY
from bann_desktop.model.number_style import PLAIN, NumberStyle, Numerals
from bann_desktop.model.scoring.decisions import Top
from bann_desktop.model.scoring.model import ScoringModel
from bann_desktop.model.table import Kind, Table
from bann_desktop.model.target import Target
from bann_desktop.model.words import listed, quoted
from bann_desktop.project.analysis import Analysis, ScoringRequest
from bann_desktop.project.explanation import naming_columns
from bann_desktop.project.findings import MISSES_CANCEL, Findings, card_of, findings_of
from bann_desktop.project.forecast import Forecast
from bann_desktop.project.own_rows import identifying_columns, needed_columns
from bann_desktop.project.report import Cells
from bann_desktop.project.scoring.scored import Scored, score_request, scored_file
from bann_desktop.project.scoring.scored_files import protect_inputs, typed_columns, with_few_digits
from bann_desktop.project.scoring.scored_view import ALL_ROWS, NOT_AMOUNTS, Listed, ScoredView, summary
from bann_desktop.project.setup import Setup
from bann_desktop.project.verdicts.review import Review, review
from bann_desktop.support.arrays import Ints
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import SILENT, Progress

USUAL_LIVE_ROWS = 1000  # More make a workbook slow to open, so the window asks first.
_WIDEST, _NARROWEST_FIGURE = 48, 13  # Letters.


def export_workbook(
    model: ScoringModel,
    analysis: Analysis | None,
    path: Path,
    scored: Scored | None = None,
    rows: Ints | None = None,
    live: int | None = None,
    extras: Sequence[str] | None = None,
    progress: Progress = SILENT,
) -> tuple[str, ...]:
    """Returns what the user should know about the file.

    It lists these `rows` of what is `scored`. By default that is the project's scored file, its forecast or its own
    rows. So many of them are `live`: by default, as many as it can hold. Of the project's own columns it takes those
    that it needs, and `extras`: by default, one that identifies the rows.
    """
    protect_inputs(path, model, analysis)
    style = analysis.state.setup.style(PLAIN) if analysis else model.style(PLAIN)
    if scored is None and analysis is not None:
        scored = scored_file(analysis, style, progress.unreported())
        if scored is None and (forecast := Forecast.of(analysis.state)):
            _write_forecast(forecast, path, progress)
            return ("The workbook holds the forecast, and the recent totals that its chart shows.",)
        scored = replace(scored or score_request(ScoringRequest(), analysis.state, style, progress), model=model)
    if scored is None:
        write_workbook(model, sources := blank_row(model), model_findings(model, sources), path, progress=progress)
        return ("The workbook has one empty row to fill in, because the model holds no rows.",)
    protect_source(path, scored.loaded)
    # A workbook's sentences have the marks of its formulas, whatever the window shows.
    shown = ScoredView.of(scored if scored.style == style else replace(scored, style=style))
    names, remarks = list(scored.loaded.table.names), list(scored.loaded.doubts)
    if rows is None:
        rows = shown.rows(ALL_ROWS, shown.sent_order)
        rows = rows[~analysis.state.setup.is_left_out[rows]] if analysis and shown.is_own_table else rows
    if analysis and shown.is_own_table:
        state = analysis.state
        wanted = {*needed_columns(state), *(identifying_columns(state) if extras is None else extras)}
        names = [name for name in names if name in wanted]
        named = listed(quoted(names))
        remarks = [f"The workbook holds {named} for {PLAIN.count(len(rows), 'row')}."]
    kept, note = _live_rows(scored, rows, live)
    sources = _sources(scored, names).take(kept)
    if analysis is None:
        columns = [*_result_columns(shown, None, names, rows)]
        title = model.formula.outcome.said(style).whole_title
        result = Result(title, " ".join(summary(scored)), None, columns, len(rows))
        findings = model_findings(model, sources)
    else:
        reviewed = review(analysis.state)
        found = findings_of(analysis, reviewed, shown.scored, style, progress.unreported())
        columns = [*_result_columns(shown, analysis.state.setup, names, rows)]
        result = _result(analysis, found, shown.scored, columns, len(rows))
        findings = _project_findings(reviewed, style, progress.unreported())
        findings = replace(findings, card_caution=found.gap.beside(model.formula, style) if found.gap else "")
    write_workbook(model, sources, replace(findings, result=result, rows_note=note), path, progress=progress)
    return (*remarks, note) if note else tuple(remarks)


def write_forecast(
    analysis: Analysis, path: Path, marks: CsvMarks, progress: Progress = SILENT, *, for_a_program: bool = False
) -> None:
    if (forecast := Forecast.of(analysis.state)) is None:
        raise UserError("The formula is no longer a forecast. Train again.")
    analysis.state.setup.protect_source(path)
    if has_workbook_suffix(path):
        _write_forecast(forecast, path, progress, rows_first=for_a_program)
    else:
        rows = forecast.scored if for_a_program else with_few_digits(forecast.scored, forecast.formula)
        write_rows(rows.names, [*map(cells_of, rows)], rows.rows, path, progress, marks)


def _write_forecast(forecast: Forecast, path: Path, progress: Progress, rows_first: bool = False) -> None:
    state, count = forecast.state, len(forecast.places)
    style = state.setup.style(PLAIN)
    columns = forecast.by_period() + (forecast.each_place() if count <= MOST_PLACES else [])
    remarks = " ".join([MISSES_CANCEL, forecast.record_words(None, style), *forecast.remarks(style)])
    totals = ForecastFindings(forecast.figure(None, style), columns, count, forecast.averages, remarks)
    findings = replace(_project_findings(review(state), style, progress.unreported()), ranges=None, forecast=totals)
    write_workbook(state.scoring_model(), forecast.rows, findings, path, rows_first=rows_first, progress=progress)


def _project_findings(reviewed: Review, style: NumberStyle, progress: Progress) -> WorkbookFindings:
    card, scorecard = card_of(reviewed.state, style, progress), reviewed.scorecard
    headline = " ".join([str(scorecard.headline(style)), *reviewed.caveats])
    return WorkbookFindings(card.card, card.ranges, card.notes, headline, scorecard.scores, style)


def model_findings(model: ScoringModel, sources: Table) -> WorkbookFindings:
    """A model file has no rows to count. `sources` only shows what kind each column is."""
    formula, style = model.formula, model.style(PLAIN)
    card = rate_card(formula, formula.completed(sources.emptied()), Target.of(formula.target, np.empty(0)), style)
    errors, rows = model.promised or model.fitted, "held-out rows" if model.promised else "the rows learnt from"
    return WorkbookFindings(card, scores=[(f"This formula, on {rows}", errors)] if errors else [], style=style)


def _result(analysis: Analysis, found: Findings, scored: Scored, columns: Sequence[SheetColumn], rows: int) -> Result:
    state, style = analysis.state, scored.style
    is_study = bool(found.tables) and scored.uses is not None and state.decision is None
    lead = " ".join([found.lead, *found.cautions])
    note = NOT_AMOUNTS if any(not one.blank.all() for one in scored.reasons) else ""
    if note and state.require_formula().among and state.decision is None:
        note += " They are for its likeliest answer."
    tables = [
        WordedTable(one.title, part.headings, part.rows, part.numeric, f"{one.sentence} {one.caption}".strip())
        for one in found.tables
        for part in one.parts
        if isinstance(part, Cells)
    ]
    title = found.title(state, analysis.report, style)
    return Result(title, lead, found.figure, columns, rows, found.points, tables, is_study, note)


def _result_columns(shown: ScoredView, setup: Setup | None, names: Sequence[str], rows: Ints) -> Iterator[SheetColumn]:
    """As on the Predict page. Where nothing else tells which row a line is, its number does."""
    scored, style, table = shown.scored, shown.file_style, shown.scored.loaded.table
    typed = dict(zip(table.names, typed_columns(scored.loaded, rows, for_workbook=True)[1], strict=False))
    firsts, others = ([name for name in lot if name in names] for lot in shown.own_columns(setup))

    def own(name: str) -> SheetColumn:
        column, look = table[name], LEFT if table[name].kind is Kind.CATEGORY else RIGHT
        is_target = name == scored.matched.names.get(scored.model.formula.target)
        if is_target and column.kind is Kind.NUMBER and scored.differences is not None:
            sizes = (places for places in range(3) if np.array_equal(column.values, column.values.round(places), True))
            numerals = replace(scored.numerals, places=next(sizes, scored.numerals.places))
            look = look if numerals.style.notation else {**look, **look_for(numerals)}
        elif name == scored.matched.names.get(scored.model.formula.exposure or "") and is_whole(column):
            look = look if style.wording(name).notation else {**look, **look_for(Numerals(PLAIN, 0))}
        return measured(style.headed(name), typed[name], look, _WIDEST)

    def added(one: Listed, is_answer: bool = False) -> SheetColumn:
        column, look = one.column.take(rows), LEFT
        if one.numerals and one.numerals.style.notation:
            column, look = replace(column, data=column.values / DAY), {**RIGHT, **CLOCK}
        elif one.numerals:
            look = {**RIGHT, **look_for(one.numerals)}
        made = measured(column.name, cells_of(column), {**look, **SHADED} if is_answer else look, _WIDEST)
        if one.numerals:
            widest = max(map(len, map(one.numerals, one.column.values[:100].tolist())), default=0) + 4
            made = replace(made, width=max(widest, _NARROWEST_FIGURE))
        return replace(made, header=ANSWER_HEADER) if is_answer else made

    if not set(naming_columns(setup, table)) & set(names):
        yield measured("Row", (rows + 1.0).tolist(), {**RIGHT, **look_for(Numerals(PLAIN, 0))})
    yield from map(own, firsts)
    yield from (added(one, True) for one in shown.answers)
    yield from map(added, shown.reasons)
    if scored.warnings.flagged:
        yield added(Listed(shown.warnings))
    yield from map(own, others)


def _sources(scored: Scored, names: Sequence[str]) -> Table:
    """Those of the file's columns, with the model's names and codes for the ones that it reads."""
    matched, read = scored.matched, scored.model.formula.source_columns
    known = {found: name for name, found in matched.names.items() if found != scored.compared}
    renamed = (replace(one, name=known.get(one.name, one.name)) for one in scored.loaded.table.select(names))
    return Table(tuple(matched.inputs[one.name] if one.name in read else one for one in renamed), scored.rows)


def _live_rows(scored: Scored, rows: Ints, wanted: int | None) -> tuple[Ints, str]:
    """In the file's order, so that ties fall as they do in the app."""
    most = most_rows(scored.model.formula)
    if len(rows) <= (count := min(most, wanted or most)):
        return np.sort(rows), ""
    reason = ": more would make it too slow to use" if count == most else ""
    which = f"the first {count:,}"
    if isinstance(scored.model.decision, Top):  # Among the highest, each row has the rank that it has among all.
        rows, which = rows[np.argsort(scored.ranks[rows])], f"the {count:,} that are predicted highest"
    return np.sort(rows[:count]), f"Of the {len(rows):,} rows on Result, {which} also have live formulas{reason}."
