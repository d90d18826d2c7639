"""What the workbook's sheets share: their looks, how they show each scale, and the steps from cells to a prediction.

A cell holds an amount, a factor or points, as the formula prints. Predictions lays the steps out across, and
Calculator down.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from bann_desktop.export.book import HEADER, INK, RULED, Book, Look, Sheet, cells_of, number_look
from bann_desktop.model.decimals import decimal_places, round_significant
from bann_desktop.model.editing.parts import levels_of
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import SOUND_DIGITS, NumberStyle
from bann_desktop.model.rules import Rule
from bann_desktop.model.scale import ADD, ODDS, PERCENT
from bann_desktop.model.scale_words import POINTS_TO_DOUBLE
from bann_desktop.model.table import Column, Table
from bann_desktop.support.arrays import Bools, Floats

Result = Callable[[Table], Column]  # What a step comes to, given the rows with their calculated columns.

_LONGEST_HEADING, _WIDEST_NAME = 150, 50

# A hidden sheet. Its first line has what only the whole workbook can tell, and the others the yellow cells as exported.
WORKINGS = "Workings"
CHANGED_CELLS, LOWEST_RANKED, LAST_RANKED_ROW = (f"{WORKINGS}!${letter}$1" for letter in "BCD")
_STALE = "A yellow cell on Rules has changed, so the result, the card and the rules in words are out of date."

LEFT: Look = {"align": "left", "indent": 1}
RIGHT: Look = {"align": "right"}
BOLD: Look = {"bold": True}
MUTED: Look = {"font_color": "#595959"}
ALARM: Look = {"font_color": "#9C0006"}
WRAPPED: Look = {"text_wrap": True}
TEXT: Look = {"num_format": "@"}  # A code that is typed here keeps its leading zeros.
CHANCE: Look = {"num_format": "0.0%"}
EDITABLE: Look = {"font_color": "#0000FF", "bg_color": "#FFF9E5"}
SHADED: Look = {"bg_color": "#EEF6F1"}
RULED_ABOVE: Look = {"top": 1, "top_color": RULED}

LINE_HEIGHT, LINE_PADDING = 15, 5
_TALLEST_ROW = 400

_LARGEST_POWER = 1000  # A spreadsheet overflows at 2 to the power of 1024.
_NOISE, _MOST_TYPED_PLACES = 1e-6, 6


class StepRole(Enum):
    """In the order of the sheets."""

    ANSWER = auto()
    CHECK = auto()
    RULE = auto()
    WORKING = auto()


@dataclass(frozen=True)
class Slot:
    """A cell of each row, as formulas name it."""

    number: int

    def __str__(self) -> str:
        return f"{{{self.number}}}"

    @property
    def whole_column(self) -> str:
        return f"{{{self.number}.whole_column}}"

    @property
    def down_to_here(self) -> str:
        return f"{{{self.number}.down_to_here}}"


@dataclass(frozen=True)
class Place:
    """Where a slot is on one sheet."""

    cell: str
    whole_column: str = ""
    down_to_here: str = ""

    def __str__(self) -> str:
        return self.cell


@dataclass(frozen=True)
class SheetStep:
    slot: Slot
    role: StepRole
    heading: str
    formula: str
    result: Result
    look: Look
    label: str  # For the calculator, which has room for more than a heading.

    def placed(self, places: Mapping[Slot, Place]) -> str:
        """Its formula, with a real cell for each numbered slot."""
        return self.formula.format(*(places.get(Slot(number)) for number in range(self.slot.number + 1)))

    def results(self, table: Table) -> Iterable[object]:
        """These are saved beside the formulas, for viewers that do not calculate."""
        return ("" if cell is None else cell for cell in cells_of(self.result(table)))


@dataclass
class Steps:
    """Each step reads only the inputs and steps that came before it."""

    inputs: dict[str, Slot] = field(default_factory=dict)  # By the name of the column.
    steps: list[SheetStep] = field(default_factory=list)

    def input(self, column: str) -> Slot:
        return self.inputs.setdefault(column, self._next_slot())

    def add(
        self, role: StepRole, heading: str, formula: str, result: Result, look: Look | None = None, label: str = ""
    ) -> Slot:
        heading = heading if len(heading) <= _LONGEST_HEADING else heading[:_LONGEST_HEADING] + "…"
        self.steps.append(SheetStep(self._next_slot(), role, heading, formula, result, look or {}, label or heading))
        return self.steps[-1].slot

    def in_order(self) -> list[SheetStep]:
        return sorted(self.steps, key=lambda step: step.role.value)

    def _next_slot(self) -> Slot:
        return Slot(len(self.inputs) + len(self.steps))


def numbers(values: Callable[[Table], Floats | Bools]) -> Result:
    """The result of a step that comes to a number."""
    return lambda table: Column.of_numbers("", values(table) + 0.0)  # Adding zero turns -0 into 0.


def height_for(text: str, width: float) -> float:
    """The height that shows this text, wrapped at so many characters. Spreadsheets do not measure it on opening."""
    lines = math.ceil(len(text) / max(width - 3, 1)) or 1
    return min(LINE_HEIGHT * lines + LINE_PADDING, _TALLEST_ROW)


def width_for_names(formula: Formula, least: int) -> int:
    """For cells that hold its answers, or the categories that it names."""
    levels = (level for part in formula.parts for level in levels_of(part))
    return min(max([least, *(len(name) + 3 for name in (*formula.among, *levels))]), _WIDEST_NAME)


class Page:
    """A sheet for reading: a title, a few sentences, and then lines that are written from the top down."""

    def __init__(self, book: Book, sheet: Sheet, widths: Sequence[float], title: str, sentences: Iterable[str]) -> None:
        self.sheet, self.row = sheet, 0
        self._book, self._widths = book, widths
        self._line_look: Look = {}
        for column, width in enumerate(widths):
            sheet.set_column(column, column, width)
        sheet.hide_gridlines(2)  # On screen as well as on paper.
        sheet.fit_to_pages(1, 0)  # One page wide, and as long as it takes.
        sheet.set_row(0, 2 * LINE_HEIGHT)
        self.put(0, title, {"bold": True, "font_size": 16, "font_color": INK})
        self.next_line()
        # With an empty result, the sheet would look as if it had never been calculated.
        self.put_formula(0, f'IF({CHANGED_CELLS}>0,"{_STALE}"," ")', " ", BOLD, ALARM)
        sheet.freeze_panes(self.row + 1, 0)
        self.say(*sentences, look=MUTED)

    def say(self, *sentences: str, look: Look) -> None:
        for sentence in filter(None, sentences):
            self.next_line()
            self.sheet.set_row(self.row, height_for(sentence, sum(self._widths)) - LINE_PADDING / 2)
            self.sheet.merge_range(self.row, 0, self.row, len(self._widths) - 1, "", self._book.format(WRAPPED))
            self.put(0, sentence, look, WRAPPED)

    def head(self, headings: Sequence[tuple[str, Look]]) -> None:
        """A table's headings, after an empty line."""
        self.row += 1
        self.next_line(HEADER)
        self.sheet.set_row(self.row, max(map(height_for, (heading for heading, _ in headings), self._widths)))
        for column, (heading, side) in enumerate(headings):
            self.put(column, heading, side)

    def next_line(self, look: Look | None = None) -> None:
        """`look` runs across the page."""
        self.row += 1
        self._line_look = look or {}
        self.sheet.set_row(self.row, LINE_HEIGHT + LINE_PADDING)
        for column in range(len(self._widths) if look else 0):
            self.put(column, None)

    def put(self, column: int, cell: object, *looks: Look) -> None:
        self._book.put(self.sheet, self.row, column, cell, self._format(looks))

    def put_words(self, column: int, words: str, *looks: Look) -> None:
        """The line grows to hold them."""
        if (height := height_for(words, self._widths[column])) > LINE_HEIGHT + LINE_PADDING:
            self.sheet.set_row(self.row, height)
        self.put(column, words, LEFT, WRAPPED, *looks)

    def put_formula(self, column: int, formula: str, result: object, *looks: Look) -> None:
        self.sheet.write_formula(self.row, column, formula, self._format(looks), result)

    def _format(self, looks: Sequence[Look]) -> object:
        return self._book.format({"valign": "vcenter"}, self._line_look, *looks)


@dataclass(frozen=True)
class SheetScale:
    """As it stands, it is for amounts. `places` are those that suit a number in the target's own units."""

    formula: Formula
    style: NumberStyle

    @staticmethod
    def of(formula: Formula, style: NumberStyle) -> "SheetScale":
        return {ADD: SheetScale, PERCENT: _Factors, ODDS: _Points}[formula.scale](formula, style)

    @property
    def start(self) -> float:
        """As its cell holds it."""
        return self.per_base(self.formula.start)

    def per_base(self, rate: float) -> float:
        """The cells of a small rate are per 1,000 units or more, as the card is."""
        return rate if self.style.rate_base == 1 else round_significant(self.style.per_base(rate), SOUND_DIGITS)

    @property
    def reading(self) -> str:
        return self.formula.words.reading_cells

    def held(self, amount: float) -> float:
        """An amount as its cell holds it."""
        return self.per_base(amount) * self.formula.scale.shown_sign(self.style) + 0.0

    def cut_off(self, least: float, cell: Callable[[str, float], str]) -> str:
        """The least prediction that is selected. `cell` writes it, or a named total, and gives the reference."""
        return cell("", least)

    def along_slope(self, amount: str, distance: str) -> str:
        return f"{amount}*{distance}"

    def picked(self, matches: str, amounts: str) -> str:
        """The one of `amounts` at which the array `matches` is true, or else the neutral amount."""
        return f"SUMPRODUCT({matches}*{amounts})"

    def output(self, parts: str, steps: Steps, if_readable: Callable[[str], str]) -> str:
        """What the formula gives, from the range of cells that runs from the start to the last rule."""
        if self.formula.exact_places is None:
            return f"SUM({parts})"
        # Not rounded to its exact places: an amount may be edited to have more.
        return f"ROUND(SUM({parts}),{self.formula.sound_places})"

    def given_by(self, rule: Rule, table: Table) -> Floats:
        return rule.adds(table) * self.held(rule.scale.amount(1.0))

    def amount_look(self, amount: float) -> Look:
        return number_look(decimal_places(self.held(amount)), signed=True)

    def rule_look(self, rule: Rule, places: int) -> Look:
        return number_look(places, signed=True, zero='"·"')

    def prediction_look(self, places: int) -> Look:
        return number_look(places, unit=self.style.for_target.brief.unit)

    def difference_look(self, places: int) -> Look:
        return number_look(places, signed=True, unit=self.style.for_target.brief.unit)


class _Factors(SheetScale):
    def held(self, amount: float) -> float:
        return amount

    def along_slope(self, amount: str, distance: str) -> str:
        return f"{amount}^({distance})"

    def picked(self, matches: str, amounts: str) -> str:
        return f"EXP(SUMPRODUCT({matches}*LN({amounts})))"

    def output(self, parts: str, steps: Steps, if_readable: Callable[[str], str]) -> str:
        return f"PRODUCT({parts})"

    def given_by(self, rule: Rule, table: Table) -> Floats:
        return rule.scale.prediction(rule.adds(table))

    def amount_look(self, amount: float) -> Look:
        return number_look(decimal_places(amount))

    def rule_look(self, rule: Rule, places: int) -> Look:
        return {"num_format": '[=1]"·";"× "0.000'}


class _Points(SheetScale):
    """Where the card shows a score, so do the cells."""

    @property
    def start(self) -> float:
        return round(ODDS.shown_total(self.formula.start, self.style), self.formula.places)

    @property
    def reading(self) -> str:
        if not self.style.score_sign:
            return super().reading
        change = "double" if self.style.score_sign > 0 else "halve"
        return (
            f"A row's score is the start, plus what each rule adds. {ODDS.shown_total(0.0, self.style):g} is an even "
            f"chance, and every {POINTS_TO_DOUBLE} more {change} the odds."
        )

    def cut_off(self, least: float, cell: Callable[[str, float], str]) -> str:
        """In points, if that is how it was typed."""
        total = float(ODDS.total_at(np.array(least), self.style))
        is_in_points = abs(total - round(total, 1)) < _NOISE and decimal_places(least) > _MOST_TYPED_PLACES
        if self.formula.among or not is_in_points:
            return super().cut_off(least, cell)
        return self._chance(cell(ODDS.total_name(self.style).lower(), round(total, 1)))

    def output(self, parts: str, steps: Steps, if_readable: Callable[[str], str]) -> str:
        look = number_look(1 if any(rule.slope for rule in self.formula.active_rules) else self.formula.places)
        heading, total = "score" if self.style.score_sign else "points", if_readable(f"SUM({parts})")
        slot = steps.add(StepRole.ANSWER, heading, total, numbers(self._total), look, ODDS.total_name(self.style))
        return self._chance(f"N({slot})")

    def _chance(self, total: str) -> str:
        if sign := self.style.score_sign:
            total = f"({total}-{ODDS.shown_total(0.0, self.style):g})*{sign}"
        return f"1/(1+2^MIN(-{total}/{POINTS_TO_DOUBLE},{_LARGEST_POWER}))"

    def rule_look(self, rule: Rule, places: int) -> Look:
        return super().rule_look(rule, 1 if rule.slope else self.formula.places)

    def prediction_look(self, places: int) -> Look:
        return CHANCE

    def difference_look(self, places: int) -> Look:
        return super().difference_look(2)

    def _total(self, table: Table) -> Floats:
        start = np.full(table.rows, self.start)
        return sum((self.given_by(rule, table) for rule in self.formula.active_rules), start)
