"""Putting the workbook together, with the sheets that are only for reading: `Card`, `Accuracy` and `Lists`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import starmap, zip_longest
from pathlib import Path

import numpy as np
from xlsxwriter.utility import xl_range_abs

from bann_desktop.explain.card.cells import (
    CardHeading,
    Heading,
    Ranges,
    band_cells,
    closing_cells,
    headings,
    how_to_read,
    is_wordy,
    start_cells,
    telling_bands,
)
from bann_desktop.explain.card.rate_card import Card, Tally
from bann_desktop.export.book import MOST_ROWS, Book, Look, Sheet, new_book, number_look
from bann_desktop.export.translation import sources_with_exposure, spellings_of
from bann_desktop.export.workbook import looks, rules_sheet, scoring_sheets
from bann_desktop.export.workbook.answers import CALCULATOR, PREDICTIONS, Answers
from bann_desktop.export.workbook.forecast_sheet import FORECAST, ForecastFindings, write_forecast_sheets
from bann_desktop.export.workbook.looks import WORKINGS, Page, SheetScale, Steps
from bann_desktop.export.workbook.result_sheet import CHARTED, FINDINGS, RESULT, Result, write_result
from bann_desktop.export.workbook.rules_sheet import RuleWriter
from bann_desktop.export.workbook.several_answers import SeveralAnswers
from bann_desktop.export.workbook.tidying import Tidied
from bann_desktop.model.formula import Formula
from bann_desktop.model.metrics import Errors
from bann_desktop.model.number_style import PLAIN, NumberStyle, places_for
from bann_desktop.model.scale import ODDS
from bann_desktop.model.scoring.decisions import Top
from bann_desktop.model.scoring.model import ScoringModel
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.target import Measure
from bann_desktop.support.arrays import Floats
from bann_desktop.support.errors import UserError
from bann_desktop.support.progress import SILENT, Progress

CARD, ACCURACY, LISTS = "Card", "Accuracy", "Lists"
_WIDTHS: dict[Heading, int] = {CardHeading.BAND: 36, CardHeading.EFFECT: 44, CardHeading.RANGE: 24}
_FIGURE_WIDTH, _ANSWER_WIDTH = 13, 24

MOST_FORMULAS = 2_000_000  # Past this, a workbook is too slow to open and recalculate.


@dataclass(frozen=True)
class WorkbookFindings:
    """What is known of the formula from its training. None of it follows a change to a cell."""

    card: Card
    ranges: Ranges | None = None
    card_note: str = ""
    headline: str = ""
    scores: Sequence[tuple[str, Errors]] = ()  # Each with the name of what it judges.
    style: NumberStyle = PLAIN
    rows_note: str = ""  # Which rows the workbook holds, if it is not all of them.
    forecast: ForecastFindings | None = None  # If its rows are those of a forecast.
    result: Result | None = None
    card_caution: str = ""


def write_card(book: Book, sheet: Sheet, findings: WorkbookFindings) -> None:
    card, style = findings.card, findings.style
    shown = headings(card, with_ranges=findings.ranges is not None)
    if not card.overall.rows:
        shown = shown[: shown.index(CardHeading.ROWS)]
    sentences = (how_to_read(card, style), findings.card_note)
    wordy = {
        heading: _WIDTHS.get(heading, _ANSWER_WIDTH) for heading in shown if is_wordy(heading) or heading in _WIDTHS
    }
    widths = [wordy.get(heading, _FIGURE_WIDTH) for heading in shown]
    page = Page(book, sheet, widths, f"{card.formula.outcome.said(style).whole_title}: the card", sentences)
    page.say(findings.card_caution, look=looks.BOLD)
    sheet.set_landscape()
    page.head([(str(heading), looks.LEFT if heading in wordy else looks.RIGHT) for heading in shown])
    if not card.chances:
        sheet.repeat_rows(page.row)

    def write_band(words: Mapping[Heading, str], figures: Mapping[Heading, tuple[float | None, Look]]) -> None:
        page.next_line(looks.RULED_ABOVE)
        for column, heading in enumerate(shown):
            if heading in wordy:
                page.put_words(column, words.get(heading, ""))
            elif heading in figures:
                page.put(column, *figures[heading])

    write_band(start_cells(card, style), _tally_figures(card, card.overall, style))
    for block in card.blocks:
        page.next_line({**looks.SHADED, **looks.RULED_ABOVE})
        page.put(0, block.heading, looks.BOLD)
        for band in telling_bands(card, block):
            figures = _tally_figures(card, band.tally, style)
            look = number_look(3, end='" each"' if band.rate else "")
            figures[CardHeading.RELATIVITY] = card.formula.scale.relativity(band.net.effect), look
            write_band(band_cells(card, block, band, style, findings.ranges), figures)
    for cells in closing_cells(card, style):
        write_band(cells, {})
    if card.chances:
        page.head([(ODDS.total_name(style), looks.LEFT), ("Chance", looks.LEFT)])
        for points, chance in card.chances:
            page.next_line(looks.RULED_ABOVE)
            page.put(0, points, looks.LEFT)
            page.put(1, chance, looks.CHANCE, looks.LEFT)


def _tally_figures(card: Card, tally: Tally, style: NumberStyle) -> dict[Heading, tuple[float | None, Look]]:
    if card.formula.exposure:
        places, ratio = places_for(total := abs(card.overall.actual_total), 3), tally.actual_over_expected
        return {
            CardHeading.ROWS: (tally.rows, number_look(0)),
            CardHeading.EXPOSURE: (tally.weight, number_look(places_for(card.overall.weight))),
            CardHeading.ACTUAL: (
                tally.actual and tally.actual_total,
                number_look(places if round(total, 6) % 1 else 0),
            ),
            CardHeading.PREDICTED: (None if ratio is None else tally.expected_total, number_look(places)),
            CardHeading.RATIO: (ratio, number_look(2)),
        }
    look = SheetScale.of(card.formula, style).prediction_look(places_for(abs(card.overall.actual or 0)))
    return {
        CardHeading.ROWS: (tally.rows, number_look(0)),
        CardHeading.ACTUAL: (tally.actual, look),
        CardHeading.PREDICTED: (tally.predicted, look),
    }


def write_accuracy(book: Book, sheet: Sheet, findings: WorkbookFindings, live: tuple[str, Floats] | None) -> None:
    """`live` is the reference to the differences on the Predictions sheet, if it has any, and their values."""
    page = Page(book, sheet, (46, *[_FIGURE_WIDTH + 2] * 4), "How accurate the formula is", [])
    sheet.set_landscape()
    page.say(findings.headline, look=looks.BOLD)
    if findings.scores:
        figures = [_error_figures(errors, findings.style) for _, errors in findings.scores]
        page.head([("When it was exported", looks.LEFT), *((name, looks.RIGHT) for name in figures[0])])
        for (name, _), own in zip(findings.scores, figures, strict=True):
            page.next_line(looks.RULED_ABOVE)
            page.put_words(0, name)
            for column, (heading, (figure, _)) in enumerate(own.items(), 1):
                page.put(column, figure, figures[0][heading][1])
    page.say(findings.rows_note, look=looks.MUTED)
    if live is not None and not findings.rows_note:  # The first rows of a sorted file would feign a bias.
        _write_live_misses(page, *live)
        if exposure := findings.card.formula.exposure:
            note = (
                f"These misses are of each row's total. Those above are of the rate per {findings.style.per(exposure)}."
            )
            page.say(note, look=looks.MUTED)


def _error_figures(errors: Errors, style: NumberStyle) -> dict[str, tuple[float | None, Look]]:
    rows, ratio = (errors.rows, number_look(0)), number_look(3)
    if errors.share_right is not None:
        return {"Rows": rows, "Right": (errors.share_right, looks.CHANCE), "Log loss": (errors.log_loss, ratio)}
    if errors.measure is Measure.LOG_LOSS:
        ranking = {"AUC": (errors.auc, ratio), "Top tenth holds": (errors.top_tenth, looks.CHANCE)}
        return {"Rows": rows, **ranking, "Log loss": (errors.log_loss, ratio)}
    typical, rmse = style.per_base(errors.typical_miss), style.per_base(errors.rmse)
    size = number_look(places_for(typical))
    return {"Rows": rows, "Typical miss": (typical, size), "RMSE": (rmse, size), "R²": (errors.r2, ratio)}


def _write_live_misses(page: Page, cells: str, misses: Floats) -> None:
    misses = misses[~np.isnan(misses)]
    typical, lean = (float(np.abs(misses).mean()), float(misses.mean())) if len(misses) else ("", "")
    places = places_for(float(typical or 0))
    size = f'IFERROR((SUMIF({cells},">0")-SUMIF({cells},"<0"))/COUNT({cells}),"")'
    lines = (
        ("Rows with an actual value", f"COUNT({cells})", len(misses), number_look(0)),
        ("Typical miss", size, typical, number_look(places)),
        (
            "Average difference (+ is predicted too low)",
            f'IFERROR(AVERAGE({cells}),"")',
            lean,
            number_look(places, signed=True),
        ),
    )
    page.head([("Now, on the Predictions sheet", looks.LEFT)])
    for name, formula, result, look in lines:
        page.next_line(looks.RULED_ABOVE)
        page.put_words(0, name)
        page.put_formula(1, formula, result, look, looks.RIGHT)
    note = (
        "A difference is the actual value less the prediction. These three follow the workbook, and count each row "
        "once. Rows that the formula was fitted on flatter it."
    )
    page.say(note, look=looks.MUTED)


def write_lists(book: Book, sheet: Sheet, choices: Mapping[str, Sequence[object]]) -> dict[str, str]:
    """Each column's choices, down the sheet. Returns the references to them."""
    book.put_row(sheet, 0, list(choices))
    for row, values in enumerate(zip_longest(*choices.values()), 1):
        for column, value in enumerate(values):
            book.put(sheet, row, column, value, book.format(looks.TEXT if isinstance(value, str) else {}))
    return {
        name: f"{LISTS}!{xl_range_abs(1, column, len(values), column)}"
        for column, (name, values) in enumerate(choices.items())
    }


def write_workings(
    book: Book, sheet: Sheet, exported: Mapping[str, Sequence[object]], last_ranked: Sequence[tuple[str, object]]
) -> None:
    for column, (formula, result) in enumerate([("SUM(A:A)", 0), *last_ranked], 1):
        sheet.write_formula(0, column, formula, None, result)
    for row, (cells, values) in enumerate(exported.items(), 1):
        copies = xl_range_abs(row, 1, row, len(values))
        # A cell that was deleted has changed too.
        sheet.write_formula(row, 0, f"IFERROR(SUMPRODUCT(1-EXACT({cells},{copies})),1)", None, 0)
        for column, value in enumerate(values, 1):
            book.put(sheet, row, column, value)


def most_rows(formula: Formula) -> int:
    in_a_row = len(formula.active_rules) + 2 * len(formula.among) + 2  # The start and the prediction count too.
    return min(MOST_FORMULAS // in_a_row, MOST_ROWS)


def blank_row(model: ScoringModel) -> Table:
    """One empty row of the columns that the formula needs, for a colleague to fill in."""
    kinds = {
        name: model.columns[name].kind if name in model.columns else needed or Kind.CATEGORY
        for name, needed in sources_with_exposure(model.formula).items()
    }
    return Table(tuple(starmap(Column.of_a_blank, kinds.items())), 1)


def write_workbook(
    model: ScoringModel,
    sources: Table,
    findings: WorkbookFindings,
    path: Path,
    *,
    rows_first: bool = False,
    progress: Progress = SILENT,
) -> None:
    """`sources` has the formula's source columns, and any others. `rows_first` is for a program that reads them."""
    formula, decision = model.formula, model.decision
    if sources.rows > (limit := most_rows(formula)):
        raise UserError(
            f"A live workbook of this formula holds at most {limit:,} rows, and these data have {sources.rows:,}. "
            "Use fewer rows, or score them all with Predict or with SQL."
        )
    tidied = Tidied(Steps(), model, sources)
    for name in sorted(formula.source_columns, key=sources.names.index):
        tidied.of(name)  # This puts the tidied columns in the order of the data.
    choices, has_miss = _choices(tidied, findings), _has_actuals(formula, sources, tidied.table)
    result = findings.result
    order = {
        RESULT: result,
        FINDINGS: result and (result.points or result.tables),
        FORECAST: findings.forecast,
        **dict.fromkeys((CARD, CALCULATOR, rules_sheet.NAME), True),
        ACCURACY: findings.scores or has_miss,
        PREDICTIONS: True,
        LISTS: choices,
        CHARTED: findings.forecast or (result and result.figure),
    }
    names = [name for name, applies in order.items() if applies]
    names.sort(key=lambda name: not (name == FINDINGS and result and result.opens_on_findings))
    with new_book(path) as book:
        sheets = {name: book.sheet(name) for name in dict.fromkeys([PREDICTIONS] * rows_first + [*names, WORKINGS])}
        sheets[names[0]].activate()
        for name in sheets.keys() & {LISTS, CHARTED, WORKINGS}:
            sheets[name].hide()
        if result:
            write_result(book, sheets, result, progress.unreported())
        lists = write_lists(book, sheets[LISTS], choices) if choices else {}
        rules = rules_sheet.RulesSheet(book, sheets[rules_sheet.NAME], formula, findings.style)
        writer = RuleWriter(rules, tidied, findings.style)
        answers = SeveralAnswers(writer) if formula.among else Answers(writer)
        if decision is not None and not isinstance(decision, Top):
            answers.add_cut_off(decision)
        answers.add_range()
        answers.add_check(lists)
        scoring_sheets.write_calculator(book, sheets[CALCULATOR], tidied, lists, findings.style)

        # One case has no rank and no actual value, so the calculator goes without these steps.
        if isinstance(decision, Top):
            answers.add_top(decision)
        miss = answers.add_difference() if has_miss else None
        places = scoring_sheets.write_predictions(book, sheets[PREDICTIONS], sources, tidied, progress)
        write_card(book, sheets[CARD], findings)
        if findings.forecast:
            letter = places[answers.prediction].whole_column.split(":")[0]
            write_forecast_sheets(book, sheets, findings.forecast, letter)
        write_workings(book, sheets[WORKINGS], rules.exported, answers.last_ranked(places))
        if ACCURACY in sheets:
            live = (f"{PREDICTIONS}!{places[miss].whole_column}", answers.differences(tidied.table)) if miss else None
            write_accuracy(book, sheets[ACCURACY], findings, live)


def _choices(tidied: Tidied, findings: WorkbookFindings) -> dict[str, Sequence[object]]:
    """For the drop-down lists: the categories of training, or failing those, any that are known."""
    choices: dict[str, Sequence[object]] = {}
    for name in tidied.steps.inputs:
        seen, wording = tidied.seen(name), findings.style.wording(name)
        if wording.is_flag:
            choices[name] = (0, 1)
        elif tidied.table[name].kind is Kind.CATEGORY:
            levels = seen.levels if seen and seen.levels else (*tidied.named_levels(name), *tidied.table[name].levels)
            if levels:
                choices[name] = spellings_of((*wording.order, *levels), tidied.spellings(name))[:MOST_ROWS]
    return choices


def _has_actuals(formula: Formula, sources: Table, completed: Table) -> bool:
    """Whether the rows have a target to take misses from. A rate cannot be set against a total."""
    if formula.among or formula.target not in sources or (formula.exposure and formula.exposure not in completed):
        return False
    return formula.outcome.is_told_by(sources[formula.target])
