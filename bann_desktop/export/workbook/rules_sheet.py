"""The `Rules` sheet, with every number and category in a cell of its own, and each rule's formula that reads them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import assert_never

from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell

from bann_desktop.export.book import DATE, DATE_AND_TIME, MOST_COLUMNS, Book, Look, Sheet, day_number, number_look
from bann_desktop.export.translation import spellings_of
from bann_desktop.export.workbook import looks
from bann_desktop.export.workbook.looks import Page, SheetScale, Slot, StepRole, numbers
from bann_desktop.export.workbook.tidying import Tidied
from bann_desktop.model import conditions
from bann_desktop.model.dates import DAY
from bann_desktop.model.decimals import decimal_places
from bann_desktop.model.formula import Formula
from bann_desktop.model.lookups import Lookup
from bann_desktop.model.number_style import NumberStyle, typical_size
from bann_desktop.model.rules import Rule
from bann_desktop.model.slopes import Slope
from bann_desktop.model.table import fold
from bann_desktop.model.words import condition_words, rule_words, sign_words, terms_words
from bann_desktop.support.errors import UserError

NAME = "Rules"
_WIDTHS = (10, 14, 58, 9, 26, 17, 19)
_NUMBER, _AMOUNT, _WORDS, _WEIGHT, _COLUMN, _TEST, _VALUE = range(len(_WIDTHS))
_LONGEST_WORDS = 1000
_BLANKS_FAIL = 'A blank cell fails every test except "is blank".'
_SOME_BLANKS_COUNT = 'A blank that is not listed under Blanks fails every test except "is blank".'


class RulesSheet:
    """Written a line at a time. Each method that writes a yellow cell returns the reference to it."""

    def __init__(self, book: Book, sheet: Sheet, formula: Formula, style: NumberStyle) -> None:
        self.turn_to(formula, style)
        sentences = (
            self.scale.reading,
            "To score new rows, type or paste them on the Predictions sheet, and fill its shaded columns down.",
            "Change a yellow cell here and the predictions follow. "
            + (_SOME_BLANKS_COUNT if formula.active_stand_ins else _BLANKS_FAIL),
        )
        title = f"{formula.outcome.said(style).whole_title}: the formula"
        widths = [
            looks.width_for_names(formula, one) if at in (_COLUMN, _VALUE) else one for at, one in enumerate(_WIDTHS)
        ]
        self._page = page = Page(book, sheet, widths, title, sentences)
        self._is_line_used = False
        self.exported: dict[str, Sequence[object]] = {}  # The values of the yellow cells, by their reference.
        sheet.set_landscape()
        sheet.set_column(len(_WIDTHS), MOST_COLUMNS - 1, widths[_VALUE])
        if not any(rule.shape.kind is conditions.RuleKind.SUM for rule in formula.active_rules):
            sheet.set_column(_WEIGHT, _WEIGHT, _WIDTHS[_WEIGHT], None, {"hidden": True})
        names = ("Rule", formula.scale.words.amount, "In words (as exported)", "Weight", "Column", "Test", "Value")
        page.head([(name, looks.RIGHT if at in (_AMOUNT, _WEIGHT) else looks.LEFT) for at, name in enumerate(names)])

    def turn_to(self, formula: Formula, style: NumberStyle) -> None:
        """The rules from here on are of this formula."""
        self._formula, self.scale = formula, SheetScale.of(formula, style)

    def start(self, label: str = "Start", words: str = "Every row starts here.") -> str:
        self.begin(label, words)
        return self._editable(_AMOUNT, [self.scale.start], number_look(decimal_places(self.scale.start)))

    def begin(self, label: int | str, words: str) -> None:
        """Start the lines of a rule, or of anything else that has cells to edit."""
        self._page.next_line(looks.RULED_ABOVE)
        self._page.put(_NUMBER, label, looks.BOLD, looks.LEFT)
        self._page.put_words(_WORDS, words if len(words) <= _LONGEST_WORDS else words[:_LONGEST_WORDS] + "…")
        self._is_line_used = False

    def line(self, subject: str, verb: str = "") -> None:
        """The next part of the rule."""
        if self._is_line_used:
            self._page.next_line()
        self._is_line_used = True
        self._page.put(_COLUMN, subject, looks.LEFT)
        self._page.put(_TEST, verb, looks.LEFT, looks.MUTED)

    def weight(self, weight: float) -> str:
        return self._editable(_WEIGHT, [weight])

    def value(self, value: float, is_date: bool = False) -> str:
        if is_date:
            return self._editable(_VALUE, [day_number(value)], DATE_AND_TIME if value % DAY else DATE, looks.LEFT)
        may_be_year = abs(value) < 10_000  # Thousands marks would spoil one.
        return self._editable(_VALUE, [value], {} if may_be_year else number_look(decimal_places(value)), looks.LEFT)

    def levels(self, levels: Sequence[str]) -> str:
        if _VALUE + len(levels) > MOST_COLUMNS:
            raise UserError("A rule lists more categories than a sheet has columns. Export it as SQL instead.")
        return self._editable(_VALUE, levels, looks.TEXT, looks.LEFT)

    def entries(self, subject: str, amounts: Mapping[str, float]) -> tuple[str, str]:
        """A line for each category. The references are to all the categories, and to all their amounts."""
        rows = []
        for level, amount in amounts.items():
            self.line(subject, "is")
            self.levels([level])
            self.amount(amount)
            rows.append(self._page.row)
        levels, cells = (f"{NAME}!{xl_range_abs(rows[0], column, rows[-1], column)}" for column in (_VALUE, _AMOUNT))
        return levels, cells

    def points(self, amounts: Sequence[float]) -> list[str]:
        """A line for each of several answers."""
        cells = []
        for answer, amount in zip(self._formula.among, amounts, strict=True):
            self.line(answer, "gets these points")
            cells.append(self.amount(amount))
        return cells

    def amount(self, amount: float) -> str:
        return self._editable(_AMOUNT, [self.scale.held(amount)], self.scale.amount_look(amount))

    def _editable(self, first: int, values: Sequence[object], *others: Look) -> str:
        for column, value in enumerate(values, first):
            self._page.put(column, value, looks.EDITABLE, *others)
        ends = dict.fromkeys((first, first + len(values) - 1))
        cells = f"{NAME}!" + ":".join(xl_rowcol_to_cell(self._page.row, end, row_abs=True) for end in ends)
        self.exported[cells] = values
        return cells


@dataclass(frozen=True)
class RuleWriter:
    sheet: RulesSheet
    tidied: Tidied
    style: NumberStyle
    _filled: dict[str, Slot] = field(default_factory=dict)

    def add_stand_ins(self) -> None:
        """Before any rule is written."""
        stand_ins = self.tidied.model.formula.active_stand_ins
        if stand_ins:
            self.sheet.begin("Blanks", "The rules read a blank in these columns as this value.")
        for column, value in stand_ins.items():
            self.sheet.line(self._subject(column), "counts as")
            cell, result = self.tidied.of(column), numbers(conditions.Term(column, 1, stand_in=value).inputs)
            formula = f'IF({cell}="",{self.sheet.value(value)},{cell})'
            self._filled[column] = self.tidied.steps.add(StepRole.WORKING, f"{column}, filled in", formula, result)

    def _read(self, column: str) -> Slot:
        return self._filled.get(column) or self.tidied.of(column)

    def formula(self, number: int | str, rule: Rule) -> str:
        """What the rule adds to a row, or on the percent scale, what it multiplies it by."""
        words = rule_words(rule, self.sheet.scale.style)
        self.sheet.begin(number, f"{rule.name}: {words}" if rule.name else words)
        return self.times(self._looked_up(rule.lookup) if rule.lookup else self.sheet.amount(rule.amount), rule)

    def times(self, value: str, rule: Rule) -> str:
        """`value` for each time that the rule counts."""
        clauses = [f'{self.tidied.of(rule.lookup.column)}<>""'] if rule.lookup else []
        if rule.slope:
            clauses.append(f'{self._read(rule.slope.column)}<>""')
            value = self.sheet.scale.along_slope(value, self._distance(rule.slope))
        clauses += self._clauses(rule.condition, is_alone=len(rule.shape.parts) == 1)
        return f"IF({_all(clauses)},{value},{rule.scale.neutral:g})"

    def holds(self, condition: conditions.Condition) -> str:
        return _all(self._clauses(condition))

    def _clauses(self, condition: conditions.Condition, *, is_alone: bool = False) -> list[str]:
        """The tests that must all be true. `is_alone` says that the rule has no other part."""
        match condition:
            case conditions.Threshold(column, value=value, is_date=is_date):
                cell = self._read(column)
                self.sheet.line(self._subject(column), f"is {sign_words(condition.sign, is_date)}")
                threshold = self.sheet.value(value, is_date)
                if is_date and value % DAY:  # A time of day is a fraction, whose last digit cannot be trusted.
                    return [f'{cell}<>""', f"ROUND((N({cell})-{threshold})*{DAY},0){condition.sign}0"]
                return [f'{cell}<>""', f"{cell}{condition.sign}{threshold}"]
            case conditions.Between():
                return [clause for bound in condition.bounds for clause in self._clauses(bound)]
            case conditions.OneOf():
                clauses = self._category(condition)
                if is_alone:
                    return clauses
                # Beside other parts it would make a long formula, so it gets a column of its own.
                words, passes = condition_words(condition, self.style), numbers(condition.holds)
                return [f"{self.tidied.steps.add(StepRole.WORKING, words, f'IF({_all(clauses)},1,0)', passes)}=1"]
            case conditions.Blank(column, negated):
                self.sheet.line(column, "is not blank" if negated else "is blank")
                return [f'{self.tidied.of(column)}{"<>" if negated else "="}""']
            case conditions.WeightedSum(value=value):
                total = self._add_sum(condition)
                self.sheet.line("their weighted sum", f"is {sign_words(condition.sign)}")
                return [f'{total}<>""', f"{total}{condition.sign}{self.sheet.value(value)}"]
            case conditions.AllOf() | conditions.Always():
                return [clause for test in condition.tests for clause in self._clauses(test)]
            case _:
                assert_never(condition)

    def _category(self, test: conditions.OneOf) -> list[str]:
        cell = self.tidied.of(test.column, test.part)
        spellings = spellings_of(test.levels, () if test.part else self.tidied.spellings(test.column))
        verb = ("is not" if test.negated else "is") + (" one of" if len(test.levels) > 1 else "")
        self.sheet.line(f"the {test.part} of {test.column}" if test.part else test.column, verb)
        found = is_listed(cell, self.sheet.levels(spellings), is_one_cell=len(spellings) == 1)
        return [f'{cell}<>""', f"NOT({found})" if test.negated else found]

    def _looked_up(self, lookup: Lookup) -> str:
        spellings = spellings_of(lookup.levels, self.tidied.spellings(lookup.column))
        entries = {level: lookup.amounts[lookup.places[fold(level)]] for level in spellings}
        levels, amounts = self.sheet.entries(lookup.column, entries)
        return self.sheet.scale.picked(f"EXACT({self.tidied.of(lookup.column)},LOWER({levels}))", amounts)

    def _distance(self, slope: Slope) -> str:
        cell, sheet, subject = self._read(slope.column), self.sheet, self._subject(slope.column)
        if slope.doubles:
            sheet.line(subject, "in doublings from")
            origin = sheet.value(slope.span[0])
            if not slope.is_closed:
                return f"LOG(MAX({cell},{origin})/{origin},2)"
            sheet.line(subject, "as far as")
            return f"LOG(MEDIAN({cell},{origin},{sheet.value(slope.end)})/{origin},2)"
        sheet.line(subject, "in steps of (days)" if slope.is_date else "in steps of")
        unit = sheet.value(slope.period.days if slope.period else slope.unit)
        if slope.origin is None:
            return f"{cell}/{unit}"
        sheet.line(subject, "counted up from" if slope.rises else "counted down from")
        origin = sheet.value(slope.origin, slope.is_date)
        if not slope.is_closed:
            return f"MAX({cell}-{origin},0)/{unit}" if slope.rises else f"MAX({origin}-{cell},0)/{unit}"
        sheet.line(subject, "as far as")
        # The median of a value and two ends is that value held between them.
        held = f"MEDIAN({cell},{origin},{sheet.value(slope.end, slope.is_date)})"
        return f"({held}-{origin})/{unit}" if slope.rises else f"({origin}-{held})/{unit}"

    def _add_sum(self, condition: conditions.WeightedSum) -> Slot:
        """It is rounded, so that a sum which equals its threshold on paper does so here, as in the app."""

        sizes = (typical_size(term.weight * term.inputs(self.tidied.table)) for term in condition.terms)
        size = abs(condition.value) + sum(sizes)
        places = -math.ceil(math.log10(conditions.TIE_MARGIN * size))
        formula = f"ROUND({'+'.join(map(self._term, condition.terms))},{places})"
        if read := [str(self._read(term.column)) for term in condition.terms if term.test is None]:
            formula = f'IF(COUNT({",".join(read)})<{len(read)},"",{formula})'
        heading, totals = terms_words(condition.terms, self.style), partial(conditions.sum_of_terms, condition.terms)
        return self.tidied.steps.add(StepRole.WORKING, heading, formula, numbers(totals))

    def _term(self, term: conditions.Term) -> str:
        if term.test is None:
            self.sheet.line(self._subject(term.column))
            value = str(self._read(term.column))
        else:
            value = _all(self._category(term.test))
        return f"{self.sheet.weight(term.weight)}*{value}"

    def _subject(self, column: str) -> str:
        return f"{column}, in seconds" if self.tidied.is_clock(column) else column


def is_listed(cell: Slot, levels: str, *, is_one_cell: bool = False) -> str:
    """Whether `cell` is among the cells `levels`.

    `=`, MATCH and COUNTIF would not do: they have wildcards, or ignore more than case.
    """
    same = f"EXACT({cell},LOWER({levels}))"
    return same if is_one_cell else f"SUMPRODUCT(--{same})>0"


def _all(clauses: list[str]) -> str:
    clauses = list(dict.fromkeys(clauses))
    return clauses[0] if len(clauses) == 1 else f"AND({','.join(clauses)})"
