"""Each input is tidied once, so that the rules' formulas can be short. A tidied blank is the empty text.

A spreadsheet takes an empty cell for 0, and ranks any text above any number. Its calendar is sound only from March
1900. A day is a number here, as in a cell; an early day is one before that March, and may be negative.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bann_desktop.export.book import DATE, DATE_AND_TIME, FIRST_SOUND_DAY, Look, day_number
from bann_desktop.export.translation import CalculationWriter, definitions_with_exposure, sources_with_exposure
from bann_desktop.export.workbook.looks import LEFT, Result, Slot, StepRole, Steps, numbers
from bann_desktop.model import calculated
from bann_desktop.model.codes import TRUTHS, levels_by_code
from bann_desktop.model.conditions import LARGEST_NUMBER
from bann_desktop.model.dates import DAY, Part, to_seconds
from bann_desktop.model.decimals import PLAIN_NUMBER
from bann_desktop.model.editing.parts import levels_named
from bann_desktop.model.scoring.model import ScoringModel, SeenColumn
from bann_desktop.model.table import Column, Kind, Table, fold

# Spaces in a row and control characters, which TRIM and CLEAN would also take from inside a category.
_CHANGED_BY_TRIMMING = re.compile(r"  |[\x00-\x1f\x7f-\xa0]")

FIRST_SOUND_SECOND = to_seconds(FIRST_SOUND_DAY)
_FIRST_SOUND_NUMBER = round(day_number(FIRST_SOUND_SECOND))
# A number below the first is a year, and one from the second on is a day written as 20240325. Neither counts days.
_LARGEST_YEAR, _END_OF_CALENDAR = 2500, 2_958_466
_MARK = "\ue000"  # It has no meaning in any text. Excel for the web cannot make a control character.
_CYCLE_YEARS, _CYCLE_DAYS = 2000, 730_485  # After so long, the calendar repeats, weekdays and all.


class Tidied:
    """Adds a step for a column when it is first asked for. `table` has the rows, with their calculated columns."""

    def __init__(self, steps: Steps, model: ScoringModel, sources: Table) -> None:
        formula = model.formula
        has_exposure = all(name in sources for name in sources_with_exposure(formula))
        definitions = definitions_with_exposure(formula) if has_exposure else formula.active_definitions
        self.steps, self.model, self.table = steps, model, calculated.with_calculated(sources, definitions)
        self._definitions = {one.name: one for one in definitions}
        self._slots: dict[tuple[str, Part | None], Slot] = {}
        self._before_blanking: dict[str, Slot] = {}

    def of(self, column: str, part: Part | None = None) -> Slot:
        """Where the tidied value of a column is, or that of its month, weekday or hour."""
        if (column, part) not in self._slots:
            self._slots[column, part] = self._add_part(column, part) if part else self._add(column)
        return self._slots[column, part]

    def as_read(self, column: str) -> Slot:
        """Before a value that stands for a blank, such as -999, is made one."""
        tidied = self.of(column)
        return self._before_blanking.get(column, tidied)

    def seen(self, column: str) -> SeenColumn | None:
        if column == self.model.formula.target:
            return self.model.target
        return self.model.exposure if column == self.model.formula.exposure else self.model.columns.get(column)

    def is_clock(self, column: str) -> bool:
        """Its cells are times, which a spreadsheet counts in days, and the rules count in seconds."""
        seen = self.seen(column)
        return seen is not None and seen.format.notation is not None and column not in self._definitions

    def spellings(self, column: str) -> list[str]:
        """Every way in which its categories are known to be written."""
        seen, own = self.seen(column), self.table[column]
        return [*own.levels, *own.spellings, *((*seen.levels, *seen.spellings) if seen else ())]

    def named_levels(self, column: str) -> list[str]:
        """The categories that the formula names."""
        formula = self.model.formula
        return list(formula.outcome.answers) if column == formula.target else levels_named(formula, column)

    @cached_property
    def _calculates_early_dates(self) -> bool:
        parts = (part for definition in self._definitions.values() for part in calculated.walk(definition.expression))
        dates = [part for part in parts if part.kind is Kind.DATE]
        early_column = any(self._is_early(one.column) for one in dates if isinstance(one, calculated.Reference))
        early_constant = any(one.value < FIRST_SOUND_SECOND for one in dates if isinstance(one, calculated.Constant))
        return early_column or early_constant

    def _add(self, column: str) -> Slot:
        if column in self._definitions:
            return self._add_calculated(self._definitions[column])
        adders = {Kind.NUMBER: self._add_number, Kind.DATE: self._add_date, Kind.CATEGORY: self._add_category}
        slot, seen = adders[self.table[column].kind](column, self.steps.input(column)), self.seen(column)
        return self._add_blanked(column, slot, seen.format.blank_values) if seen and seen.format.blank_values else slot

    def _add_blanked(self, column: str, read: Slot, blank_values: tuple[float, ...]) -> Slot:
        self._before_blanking[column] = read
        is_date = self.table[column].kind is Kind.DATE
        unit = day_number if is_date else np.asarray
        tests = ",".join(f"ABS(N({read})-{unit(value):.7f})<1E-6" for value in blank_values)
        result = numbers(lambda table: unit(table[column].values))
        look = date_look(self.table[column]) if is_date else None
        return self._working(f"{column}, with blanks", f'IF(OR({tests}),"",{read})', result, look)

    def _add_number(self, column: str, cell: Slot) -> Slot:
        result = numbers(lambda table: table[column].values)
        if self.is_clock(column):
            return self._working(f"{column}, in seconds", f'IF(ISNUMBER({cell}),ROUND({cell}*{DAY},6),"")', result)
        return self._working(f"{column}, tidied", f'IF(OR(ISNUMBER({cell}),ISLOGICAL({cell})),{cell}*1,"")', result)

    def _add_date(self, column: str, cell: Slot) -> Slot:
        day, if_text = str(cell), '""'
        if self._is_early(column):
            day, if_text = early_day_from_number(str(cell)), early_day_from_text(str(cell))
        day = f"ROUND({day}*{DAY},0)/{DAY}"
        if day_number(self._lowest(column)) >= _LARGEST_YEAR:
            day = f'IF({cell}<{_LARGEST_YEAR},"",{day})'
        formula = f"IF(ISNUMBER({cell}),IF({cell}<{_END_OF_CALENDAR},{day},{_packed_day(cell)}),{if_text})"
        result = numbers(lambda table: day_number(table[column].values))
        return self._working(f"{column}, tidied", formula, result, date_look(self.table[column]))

    def _add_category(self, column: str, cell: Slot) -> Slot:
        def lowered(table: Table) -> Column:
            levels = (level.lower().replace("\xa0", " ") for level in table[column].levels)
            return replace(table[column], levels=tuple(levels))

        levels = {fold(level) for level in (*self.named_levels(column), *self.spellings(column))}
        spaced = f'SUBSTITUTE({cell},"\xa0"," ")'
        text = f"TRIM(CLEAN({spaced}))"
        if any(map(_CHANGED_BY_TRIMMING.search, levels)):
            squeezed = self._working(f"{column}, squeezed", f'IF(ISERROR({cell}),"",LOWER({text}))', lowered, LEFT)
            text = _between_ends(f"LOWER({spaced})", squeezed)
        elif any(" " in level for level in levels):  # With two spaces inside, it is another category.
            text = f"IF(ISNUMBER(FIND({text},{spaced})),{text},{cell})"
        text = f"LOWER({text})"
        # A real number or truth value is spelt in the language of whoever opens the workbook.
        if any(map(PLAIN_NUMBER.fullmatch, levels)):
            text = f'IF(ISNUMBER({cell}),SUBSTITUTE({cell},",","."),{text})'
        for code, level in levels_by_code(sorted(levels)).items():
            if code in (0, 1) and not PLAIN_NUMBER.fullmatch(level):
                words = [str(code), *(word for word, truth in TRUTHS.items() if truth == code)]
                is_truth = f"IF(OR(ISLOGICAL({cell}),ISNUMBER({cell})),{cell}*1={code},{is_among(cell, words)})"
                text = f'IF({is_truth},"{level}",{text})'
        width = max(map(len, levels), default=0)
        if all(level.isdigit() and len(level) == width for level in levels) and min(levels, default="1") < "1":
            # A spreadsheet takes the zeros off the front of a code.
            text = f'IF({text}="","",REPT("0",MAX({width}-LEN({text}),0))&{text})'
        # Only the cell's own error is a blank. One in this formula must show.
        return self._working(f"{column}, tidied", f'IF(ISERROR({cell}),"",{text})', lowered, LEFT)

    def _add_part(self, column: str, part: Part) -> Slot:
        def lowered(table: Table) -> Column:
            return replace(table[column].part(part), levels=tuple(map(str.lower, part.levels)))

        day = str(self.of(column))
        if part is Part.HOUR:
            name = f'TEXT({hour(day)},"00")'
        else:
            day_in_reach = within_reach(day) if self._is_early(column) else day
            position = f"MONTH({day_in_reach})" if part is Part.MONTH else f"WEEKDAY({day_in_reach},2)"
            name = "CHOOSE({},{})".format(position, ",".join(f'"{level.lower()}"' for level in part.levels))
        return self._working(f"the {part} of {column}", f'IFERROR(IF({day}="","",{name}),"")', lowered, LEFT)

    def _add_calculated(self, definition: calculated.Definition) -> Slot:
        """In two steps: the calculation, and its rounding, which leaves no doubt about a value on a threshold."""
        name = definition.name
        read = [str(self.of(column)) for column in definition.reads]
        value = SheetCalculations(self.of, self._calculates_early_dates).write(definition.expression).replace(" ", "")
        if read:
            value = f'IF(COUNT({",".join(read)})<{len(read)},"",{value})'
        result = numbers(lambda table: table[name].values)
        raw = self._working(str(definition), f'IFERROR({value},"")', result)
        formula = f'IF(ABS(N({raw}))>{LARGEST_NUMBER:.0E},"",{significant(raw)})'
        return self._working(f"{name}, to {calculated.SIGNIFICANT_DIGITS} digits", formula, result)

    def _working(self, heading: str, formula: str, result: Result, look: Look | None = None) -> Slot:
        return self.steps.add(StepRole.WORKING, heading, formula, result, look)

    def _is_early(self, column: str) -> bool:
        """Whether it has dates that a spreadsheet's calendar does not reach."""
        return self._lowest(column) < FIRST_SOUND_SECOND

    def _lowest(self, column: str) -> float:
        seen = self.seen(column)
        lowest_in_training = seen.low if seen and seen.low is not None else np.inf
        return float(np.nanmin(self.table[column].values, initial=lowest_in_training))


def is_among(cell: Slot, words: Iterable[str]) -> str:
    """For the app's own words, in small letters. A user's text belongs in a cell."""
    return f'ISNUMBER(FIND("|"&LOWER(TRIM({cell}))&"|","|{"|".join(words)}|"))'


def date_look(column: Column) -> Look:
    return DATE_AND_TIME if Part.HOUR in column.useful_parts else DATE


def _packed_day(cell: Slot) -> str:
    """DATE would carry 30 February over into March, so the month is checked."""
    month = f"MOD(INT({cell}/100),100)"
    day = f"DATE(INT({cell}/10000),{month},MOD({cell},100))"
    return f'IFERROR(IF(AND({cell}>={FIRST_SOUND_DAY:%Y%m%d},MONTH({day})={month}),{day},""),"")'


def _between_ends(text: str, squeezed: Slot) -> str:
    """`text` from the first character of its squeezed form to the last: TRIM alone would also change its inside."""
    last = f"RIGHT({squeezed})"
    count = f'LEN({text})-LEN(SUBSTITUTE({text},{last},""))'
    # The last time that this character occurs is marked, so that FIND can see it.
    end = f'FIND("{_MARK}",SUBSTITUTE({text},{last},"{_MARK}",({count})/LEN({last})))'
    return f'IF({squeezed}="","",MID(LEFT({text},{end}),FIND(LEFT({squeezed}),{text}),LEN({text})))'


@dataclass(frozen=True)
class SheetCalculations(CalculationWriter):
    slot_of: Callable[[str], Slot]  # Where a column's tidied value is.
    has_early_dates: bool  # Dates before March 1900 take longer formulas, so others go without them.

    def constant(self, constant: calculated.Constant) -> str:
        value = day_number(constant.value) if constant.kind is Kind.DATE else constant.value
        return repr(value).upper().removesuffix(".0")

    def reference(self, reference: calculated.Reference) -> str:
        return str(self.slot_of(reference.column))

    def function(self, operation: calculated.Operation, arguments: list[str]) -> str:
        if operation is calculated.Operation.DAYS:
            return "(INT({})-INT({}))".format(*arguments)
        if operation.takes is Kind.NUMBER:
            return f"{operation}({','.join(arguments)})"
        (day,) = arguments
        if operation is calculated.Operation.HOUR:
            return hour(day)
        if self.has_early_dates:
            if operation is calculated.Operation.YEAR:
                return early_year(day)
            day = within_reach(day)
        return f"ROUNDUP(MONTH({day})/3,0)" if operation is calculated.Operation.QUARTER else f"{operation}({day})"


def significant(number: Slot) -> str:
    """Rounded as a calculated column is. Zero and a blank stay as they are."""
    return f"IF(N({number})=0,{number},ROUND({number},{calculated.SIGNIFICANT_DIGITS - 1}-INT(LOG10(ABS({number})))))"


def within_reach(day: str) -> str:
    """An early day moved on by a whole cycle, so that MONTH, DAY and WEEKDAY are right. Any other stays."""
    return f"{day}+{_CYCLE_DAYS}*({day}<{_FIRST_SOUND_NUMBER})"


def early_year(day: str) -> str:
    """YEAR, for a day that may be early."""
    return f"(YEAR({within_reach(day)})-{_CYCLE_YEARS}*({day}<{_FIRST_SOUND_NUMBER}))"


def hour(day: str) -> str:
    return f"HOUR(MOD({day},1)+0.1/{DAY})"  # Programs differ in whether a hair before the hour is that hour.


def early_day_from_number(cell: str) -> str:
    """Excel counts a 29 February 1900, so its earlier days are one off. `DAY(1)=1` is true only in such a program."""
    return f"({cell}+({cell}>0)*({cell}<{_FIRST_SOUND_NUMBER})*(DAY(1)=1))"


def early_day_from_text(cell: str) -> str:
    """Reads `1850-12-01` or `1850-12-01 14:30:00`. Any other text is a blank."""
    date = f"DATE(LEFT({cell},4)+{_CYCLE_YEARS},MID({cell},6,2),MID({cell},9,2))-{_CYCLE_DAYS}"
    time = f"IF(LEN({cell})>10,TIMEVALUE(MID({cell},12,8)),0)"
    return f'IFERROR(IF(MID({cell},5,1)="-",{date}+{time},""),"")'
