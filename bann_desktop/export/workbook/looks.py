"""What the workbook's sheets share in appearance."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from bann_desktop.export.sheets import HEADER, INK, RULED, Book, Look, Sheet
from bann_desktop.support.arrays import Floats

LEFT: Look = {"align": "left", "indent": 1}
RIGHT: Look = {"align": "right"}
BOLD: Look = {"bold": True}
MUTED: Look = {"font_color": "#595959"}
WRAPPED: Look = {"text_wrap": True}
TEXT: Look = {"num_format": "@"}  # A code that is typed here keeps its leading zeros.
CLOCK: Look = {"num_format": "[h]:mm:ss"}
CHANCE: Look = {"num_format": "0.0%"}
EDITABLE: Look = {"font_color": "#0000FF", "bg_color": "#FFF9E5"}
SHADED: Look = {"bg_color": "#EEF6F1"}
RULED_ABOVE: Look = {"top": 1, "top_color": RULED}

LINE_HEIGHT, LINE_PADDING = 15, 5
_TALLEST_ROW = 400
_SHOWN_DIGITS = 4


def number_look(places: int, *, signed: bool = False, zero: str = "0") -> Look:
    digits = "#,##0" + ("." + "0" * min(places, 15) if places else "")
    return {"num_format": f"+{digits};-{digits};{zero}" if signed else digits}


def places_for(size: float) -> int:
    """The decimal places that show a measured number of this size to a few digits."""
    return max(_SHOWN_DIGITS - 1 - math.floor(math.log10(size)), 0) if size > 0 else 0


def typical_size(values: Floats) -> float:
    """The median size of the values that are neither blank nor zero."""
    sizes = np.abs(values)
    return float(np.median(sizes[sizes > 0])) if np.any(sizes > 0) else 1.0


def height_for(text: str, width: float) -> float:
    """The height that shows this text, wrapped at so many characters. Spreadsheets do not measure it on opening."""
    lines = math.ceil(len(text) / max(width - 3, 1)) or 1
    return min(LINE_HEIGHT * lines + LINE_PADDING, _TALLEST_ROW)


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
