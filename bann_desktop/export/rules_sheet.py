"""The workbook's `Rules` sheet: the formula in words, with every number and category in a cell of its own."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from xlsxwriter.utility import xl_range_abs

from bann_desktop.export.sheets import DATE, DATE_AND_TIME, HEADER, INK, MOST_COLUMNS, RULED, Book, Look, day_number
from bann_desktop.export.spellings import spellings_of
from bann_desktop.model.conditions import Blank, OneOf, Term, Test, Threshold, WeightedSum
from bann_desktop.model.dates import DAY
from bann_desktop.model.decimals import decimal_places
from bann_desktop.model.language.numbers import PLAIN
from bann_desktop.model.language.words import condition_words, target_words
from bann_desktop.model.lines import Rule
from bann_desktop.model.scoring_model import ScoringModel
from bann_desktop.support.errors import UserError

NAME = "Rules"
_HEADINGS = ("Rule", "Amount", "Added when (as exported)", "Weight", "Column", "Test", "Value")
_WIDTHS = (8, 14, 56, 9, 26, 15, 19)
_NUMBER, _AMOUNT, _WORDS, _WEIGHT, _COLUMN, _TEST, _VALUE = range(len(_HEADINGS))
_HEADING_ROW = 5
_LINE_HEIGHT, _LINE_PADDING = 15, 5
_LONGEST_WORDS = 1000

_LINE: Look = {"valign": "vcenter"}
_INDENTED: Look = {"align": "left", "indent": 1}
_EDITABLE: Look = {"font_color": "#0000FF", "bg_color": "#FFF9E5"}
_MUTED: Look = {"font_color": "#595959"}


@dataclass(frozen=True)
class PieceCells:
    """References to what one test or term needs; empty where it needs nothing."""

    weight: str
    values: str


@dataclass(frozen=True)
class RuleCells:
    amount: str
    pieces: tuple[PieceCells, ...]
    bar: str  # What a weighted sum is compared with.


def number_look(places: int, signed: bool = False) -> Look:
    digits = "#,##0" + ("." + "0" * min(places, 15) if places else "")
    return {"num_format": f"+{digits};-{digits};0" if signed else digits}


class RulesSheet:
    """Writes the sheet, and keeps the references to its cells. `seen` has the spellings in each category column."""

    def __init__(self, book: Book, model: ScoringModel, seen: Mapping[str, Sequence[str]]) -> None:
        self._book, self._seen, self._sheet = book, seen, book.sheet(NAME)
        self._row, self._look = _HEADING_ROW + 1, _LINE
        self._set_page()
        self._introduce(model)
        formula = model.formula
        self._places = formula.places
        self._put(_NUMBER, "Start", {"bold": True})
        self.start = self._editable(_AMOUNT, [formula.start], number_look(self._places))
        self._put(_WORDS, "Every row starts here.", _MUTED, _INDENTED)
        self.rules = tuple(self._write_rule(number, rule) for number, rule in formula.numbered_rules)

    def _set_page(self) -> None:
        for column, width in enumerate(_WIDTHS):
            self._sheet.set_column(column, column, width)
        self._sheet.set_column(len(_WIDTHS), MOST_COLUMNS - 1, 14)
        self._sheet.set_default_row(_LINE_HEIGHT + _LINE_PADDING)
        self._sheet.set_row(0, 2 * _LINE_HEIGHT)
        self._sheet.hide_gridlines(2)
        self._sheet.set_landscape()
        self._sheet.fit_to_pages(1, 0)

    def _introduce(self, model: ScoringModel) -> None:
        book, sheet = self._book, self._sheet
        title = book.format({"bold": True, "font_size": 16, "font_color": INK})
        book.put(sheet, 0, 0, f"The formula for {target_words(model.formula)}", title)
        for row, line in enumerate(_introduction(model), 1):
            book.put(sheet, row, 0, line, book.format(_MUTED))
        for column, heading in enumerate(_HEADINGS):
            side = {"align": "right"} if column in (_AMOUNT, _WEIGHT) else {"indent": int(column in (_WORDS, _COLUMN))}
            book.put(sheet, _HEADING_ROW, column, heading, book.format(HEADER, side))

    def _write_rule(self, number: int, rule: Rule) -> RuleCells:
        condition = rule.condition
        words = (f"{rule.name}: " if rule.name else "") + condition_words(condition)
        words = words if len(words) <= _LONGEST_WORDS else words[:_LONGEST_WORDS] + "…"
        self._next_line(ruled=True)
        self._sheet.set_row(self._row, _LINE_HEIGHT * (len(words) // (_WIDTHS[_WORDS] - 2) + 1) + _LINE_PADDING)
        self._put(_NUMBER, number, {"bold": True, "align": "left"})
        amount = self._editable(_AMOUNT, [rule.amount], number_look(self._places, signed=True))
        self._put(_WORDS, words, _INDENTED, {"text_wrap": True})
        pieces, bar = [], ""
        for position, piece in enumerate(condition.parts):
            if position:
                self._next_line()
            pieces.append(self._write_term(piece) if isinstance(piece, Term) else self._write_test(piece, position))
        if isinstance(condition, WeightedSum):
            self._next_line()
            self._put(_COLUMN, "their weighted sum", _MUTED, _INDENTED)
            self._put(_TEST, "is over" if condition.above else "is at most")
            bar = self._threshold(condition.value)
        return RuleCells(amount, tuple(pieces), bar)

    def _write_term(self, term: Term) -> PieceCells:
        weight = self._editable(_WEIGHT, [term.weight])
        if term.test is not None:
            return PieceCells(weight, self._write_test(term.test).values)
        self._put(_COLUMN, term.column, _INDENTED)
        return PieceCells(weight, "")

    def _write_test(self, test: Test, position: int = 0) -> PieceCells:
        if position:
            self._put(_WEIGHT, "and", _MUTED, {"align": "right"})
        part = test.part if isinstance(test, OneOf) else None
        self._put(_COLUMN, f"the {part} of {test.column}" if part else test.column, _INDENTED)
        self._put(_TEST, _verb(test))
        if isinstance(test, Blank):
            return PieceCells("", "")
        if isinstance(test, Threshold):
            return PieceCells("", self._threshold(test.value, test.is_date))
        spellings = spellings_of(test.levels, self._seen.get(test.column, ()))
        return PieceCells("", self._editable(_VALUE, spellings, {"num_format": "@"}))

    def _threshold(self, value: float, is_date: bool = False) -> str:
        look = (DATE_AND_TIME if value % DAY else DATE) if is_date else number_look(decimal_places(value))
        return self._editable(_VALUE, [day_number(value) if is_date else value], look, {"align": "left"})

    def _editable(self, first: int, values: Sequence[object], *looks: Look) -> str:
        last = first + len(values) - 1
        if last >= MOST_COLUMNS:
            raise UserError("A rule lists more categories than a sheet has columns. Export it as SQL instead.")
        for column, value in enumerate(values, first):
            self._put(column, value, _EDITABLE, *looks)
        return f"{NAME}!{xl_range_abs(self._row, first, self._row, last)}"

    def _next_line(self, ruled: bool = False) -> None:
        self._row += 1
        self._look = {**_LINE, "top": 1, "top_color": RULED} if ruled else _LINE
        self._book.put_row(self._sheet, self._row, [None] * len(_HEADINGS), self._book.format(self._look))

    def _put(self, column: int, cell: object, *looks: Look) -> None:
        self._book.put(self._sheet, self._row, column, cell, self._book.format(self._look, *looks))


def _introduction(model: ScoringModel) -> Iterator[str]:
    miss = (
        f" On held-out rows, the typical miss was {PLAIN.rounded(model.promised.typical_miss)}."
        if model.promised
        else ""
    )
    yield f"A row's prediction is the start, plus the amount of every rule that holds for it.{miss}"
    yield "To score new rows, type or paste them on the Predictions sheet, and fill its shaded columns down."
    yield 'Change a blue cell here and the predictions follow. A blank cell fails every test except "is blank".'


def _verb(test: Test) -> str:
    if isinstance(test, Threshold):
        at_most, over = ("is on or before", "is after") if test.is_date else ("is at most", "is over")
        return over if test.above else at_most
    verb = "is not" if test.negated else "is"
    return f"{verb} blank" if isinstance(test, Blank) else f"{verb} one of" if len(test.levels) > 1 else verb
