"""The `Rules` sheet: the formula in words, with every number and category in a cell of its own."""

from collections.abc import Sequence

from xlsxwriter.utility import xl_rowcol_to_cell

from bann_desktop.export.sheets import DATE, DATE_AND_TIME, MOST_COLUMNS, Book, Look, Sheet, day_number
from bann_desktop.export.workbook.looks import BOLD, EDITABLE, LEFT, MUTED, RIGHT, RULED_ABOVE, TEXT, Page, number_look
from bann_desktop.model.conditions import RuleKind
from bann_desktop.model.dates import DAY
from bann_desktop.model.decimals import decimal_places
from bann_desktop.model.formula import Formula
from bann_desktop.model.language.words import target_words
from bann_desktop.model.scale import ADD, ODDS, PERCENT, POINTS_TO_DOUBLE
from bann_desktop.support.errors import UserError

NAME = "Rules"
_WIDTHS = (10, 14, 58, 9, 26, 17, 19)
_NUMBER, _AMOUNT, _WORDS, _WEIGHT, _COLUMN, _TEST, _VALUE = range(len(_WIDTHS))
_LONGEST_WORDS = 1000

_AMOUNT_NAMES = {ADD: "Amount", PERCENT: "Factor", ODDS: "Points"}
_HOW_RULES_COMBINE = {
    ADD: "A row's prediction is the start, plus what each rule adds to it.",
    PERCENT: "A row's prediction is the start, times the factor that each rule gives it. A factor of 1.15 is +15%.",
    ODDS: f"A row's points are the start, plus what each rule adds. No points is an even chance, and every "
    f"{POINTS_TO_DOUBLE} more double the odds.",
}


class RulesSheet:
    """Written a line at a time. Each method that writes a yellow cell returns the reference to it."""

    def __init__(self, book: Book, sheet: Sheet, formula: Formula) -> None:
        sentences = (
            _HOW_RULES_COMBINE[formula.scale],
            "To score new rows, type or paste them on the Predictions sheet, and fill its shaded columns down.",
            'Change a yellow cell here and the predictions follow. A blank cell fails every test except "is blank".',
        )
        self._page = page = Page(book, sheet, _WIDTHS, f"The formula for {target_words(formula)}", sentences)
        self._formula = formula
        self._is_line_used = False
        sheet.set_landscape()
        sheet.set_column(len(_WIDTHS), MOST_COLUMNS - 1, _WIDTHS[_VALUE])
        if not any(rule.shape.kind is RuleKind.SUM for rule in formula.active_rules):
            sheet.set_column(_WEIGHT, _WEIGHT, _WIDTHS[_WEIGHT], None, {"hidden": True})
        names = ("Rule", _AMOUNT_NAMES[formula.scale], "In words (as exported)", "Weight", "Column", "Test", "Value")
        page.head([(name, RIGHT if column in (_AMOUNT, _WEIGHT) else LEFT) for column, name in enumerate(names)])

    def start(self) -> str:
        self.begin("Start", "Every row starts here.")
        return self._editable(_AMOUNT, [self._formula.start], number_look(decimal_places(self._formula.start)))

    def rule(self, number: int, amount: float, words: str) -> str:
        self.begin(number, words)
        places = decimal_places(amount)
        look = number_look(places, signed=self._formula.scale is not PERCENT)
        return self._editable(_AMOUNT, [amount], look)

    def begin(self, label: int | str, words: str) -> None:
        """Start the lines of a rule, or of anything else that has cells to edit."""
        self._page.next_line(RULED_ABOVE)
        self._page.put(_NUMBER, label, BOLD, LEFT)
        self._page.put_words(_WORDS, words if len(words) <= _LONGEST_WORDS else words[:_LONGEST_WORDS] + "…")
        self._is_line_used = False

    def line(self, subject: str, verb: str = "") -> None:
        """The next part of the rule."""
        if self._is_line_used:
            self._page.next_line()
        self._is_line_used = True
        self._page.put(_COLUMN, subject, LEFT)
        self._page.put(_TEST, verb, LEFT, MUTED)

    def weight(self, weight: float) -> str:
        return self._editable(_WEIGHT, [weight])

    def value(self, value: float, is_date: bool = False) -> str:
        if is_date:
            return self._editable(_VALUE, [day_number(value)], DATE_AND_TIME if value % DAY else DATE, LEFT)
        may_be_year = abs(value) < 10_000  # Thousands marks would spoil one.
        return self._editable(_VALUE, [value], {} if may_be_year else number_look(decimal_places(value)), LEFT)

    def levels(self, levels: Sequence[str]) -> str:
        if _VALUE + len(levels) > MOST_COLUMNS:
            raise UserError("A rule lists more categories than a sheet has columns. Export it as SQL instead.")
        return self._editable(_VALUE, levels, TEXT, LEFT)

    def _editable(self, first: int, values: Sequence[object], *looks: Look) -> str:
        for column, value in enumerate(values, first):
            self._page.put(column, value, EDITABLE, *looks)
        ends = dict.fromkeys((first, first + len(values) - 1))
        return f"{NAME}!" + ":".join(xl_rowcol_to_cell(self._page.row, end, row_abs=True) for end in ends)
