"""A typed table: named columns of numbers, categories or dates, with blanks, and how their cells were written.

A model keeps each column's format, so that next month's file is read the same way. This also settles when two
spellings mean the same category, or the same column.
"""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bann_desktop.model.dates import CALENDAR_PARTS, DAY, Part
from bann_desktop.support.arrays import Bools, Floats, Ints
from bann_desktop.support.errors import UserError
from bann_desktop.support.saved import Json, decoded, require


def commonest(counts: Ints, fewest: int = 1) -> Ints:
    """The places of the counts that are at least `fewest`, the largest first."""
    return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= fewest)]


def fold(level: str) -> str:
    """Categories match after trimming and case folding. A no-break space looks like any other, and is taken for one."""
    folded = level.strip().casefold()
    return folded if folded.isascii() else unicodedata.normalize("NFC", folded.replace("\xa0", " "))


def _fold_all(levels: Sequence[str]) -> list[str]:
    """A million IDs are spared a call of `fold` each."""
    folded = list(map(str.casefold, map(str.strip, levels)))
    return folded if all(map(str.isascii, folded)) else list(map(fold, levels))


def place_in(order: Sequence[str]) -> Callable[[str], int]:
    """A key for sorting categories into their own order. Any that is not in it goes last."""
    places = {fold(level): place for place, level in enumerate(order)}
    return lambda level: places.get(fold(level), len(order))


def name_key(name: str) -> str:
    """Columns match whatever their case or spacing."""
    return re.sub(r"[\s_]+", "", fold(name))


def match_name(wanted: str, names: Collection[str]) -> str | None:
    """The one name that means `wanted`; the closer spelling wins, and a tie matches nothing."""
    for key in (str, fold, name_key):
        if matches := [name for name in names if key(name) == key(wanted)]:
            return matches[0] if len(matches) == 1 else None
    return None


def closest_name(wanted: str, names: Collection[str]) -> str | None:
    """The name that `wanted` is probably a misspelling of."""
    by_key = {name_key(name): name for name in names}
    close = difflib.get_close_matches(name_key(wanted), by_key, n=1)
    return by_key[close[0]] if close else None


def no_such_column(wanted: str, names: Collection[str]) -> str:
    """The message for an unknown column, with a suggestion where there is one."""
    closest = closest_name(wanted, names)
    return f'There is no column called "{wanted}".' + (f' Did you mean "{closest}"?' if closest else "")


def unused_name(wanted: str, taken: Collection[str]) -> str:
    """`wanted`, or `wanted_2`, `wanted_3`... if a column has that name already."""
    keys = {fold(name) for name in taken}
    name, number = wanted, 1
    while fold(name) in keys:
        number += 1
        name = f"{wanted}_{number}"
    return name


class Kind(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    DATE = "date"


@dataclass(frozen=True, eq=False)
class Column:
    """One column. Nothing writes to its array, so columns are shared freely between tables and threads."""

    name: str
    kind: Kind
    # Numbers, and dates in seconds: finite float64, NaN for a blank. Categories: int32 into `levels`, -1 for a blank.
    data: NDArray[np.generic] = field(repr=False)
    levels: tuple[str, ...] = ()
    # Other spellings of the levels that were seen, for exports to engines that fold case less well than we do.
    spellings: tuple[str, ...] = ()

    @classmethod
    def of_numbers(cls, name: str, values: ArrayLike) -> "Column":
        return cls(name, Kind.NUMBER, np.ascontiguousarray(values, dtype=np.float64))

    @classmethod
    def of_dates(cls, name: str, seconds: ArrayLike) -> "Column":
        return cls(name, Kind.DATE, np.ascontiguousarray(seconds, dtype=np.float64))

    @classmethod
    def of_a_blank(cls, name: str, kind: Kind) -> "Column":
        return cls.of_texts(name, [None]) if kind is Kind.CATEGORY else cls(name, kind, np.array([np.nan]))

    @classmethod
    def of_texts(cls, name: str, texts: Iterable[str | None]) -> "Column":
        positions: dict[str, int] = {}
        codes = [positions.setdefault(text or "", len(positions)) for text in texts]
        return cls.of_codes(name, np.array(codes, dtype=np.int32), list(positions))

    @classmethod
    def of_codes(cls, name: str, codes: Ints, texts: Sequence[str]) -> "Column":
        """A category column from positions in `texts` (-1 or empty text is blank).

        Spellings of one level are merged under the commonest, and levels are sorted.
        """
        counts = np.bincount(codes + 1, minlength=len(texts) + 1)[1:]
        keys = np.fromiter(_fold_all(texts), dtype=object, count=len(texts))
        order = np.flatnonzero((counts > 0) & keys.astype(bool))  # Blank and unused texts get no level.
        order = order[keys[order].argsort(kind="stable")]
        ranked, spelt = keys[order], np.fromiter(texts, dtype=object, count=len(texts))[order]
        starts = np.ones(len(order), dtype=bool)  # Where in that order a new level starts.
        starts[1:] = ranked[1:] != ranked[:-1]
        recode = np.full(len(texts) + 1, -1, dtype=np.int32)
        recode[order] = np.cumsum(starts) - 1
        levels = list(map(str.strip, spelt[starts].tolist()))
        bounds = np.append(np.flatnonzero(starts), len(order))
        # Only levels with several spellings are handled one by one: a column of IDs has a million levels.
        for level in np.flatnonzero(np.diff(bounds) > 1).tolist():
            trimmed: Counter[str] = Counter()
            for index in order[bounds[level] : bounds[level + 1]].tolist():
                trimmed[texts[index].strip()] += int(counts[index])
            levels[level] = trimmed.most_common(1)[0][0]
        spellings = sorted(set(spelt[spelt != np.fromiter(levels, dtype=object, count=len(levels))[recode[order]]]))
        return cls(name, Kind.CATEGORY, recode[codes], tuple(levels), tuple(spellings))

    @classmethod
    def verbatim(cls, name: str, texts: Collection[str]) -> "Column":
        """For showing each text as it is, with no merging of spellings."""
        return cls(name, Kind.CATEGORY, np.arange(len(texts), dtype=np.int32), tuple(texts))

    def __len__(self) -> int:
        return len(self.data)

    @property
    def values(self) -> Floats:
        """The numbers, or the dates in seconds."""
        if self.kind is Kind.CATEGORY:
            raise UserError(f'"{self.name}" holds categories, so it cannot be compared with a number or a date.')
        return self.data.view(np.float64)

    @property
    def codes(self) -> Ints:
        """Each row's position in `levels`."""
        if self.kind is not Kind.CATEGORY:
            raise UserError(f'"{self.name}" holds {self.kind}s, not categories. Compare it with > or <=.')
        return self.data.view(np.int32)

    @property
    def blank(self) -> Bools:
        return self.codes < 0 if self.kind is Kind.CATEGORY else np.isnan(self.values)

    @cached_property
    def level_codes(self) -> dict[str, int]:
        """Each level's code, by its folded spelling."""
        return {fold(level): code for code, level in enumerate(self.levels)}

    def is_one_of(self, levels: Iterable[str]) -> Bools:
        chosen = np.zeros(len(self.levels) + 1, dtype=bool)  # The extra entry is where a blank's -1 lands.
        chosen[[self.level_codes[key] for key in map(fold, levels) if key in self.level_codes]] = True
        return chosen[self.codes]

    def level_counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    def distinct_values(self) -> Floats:
        """In order, without blanks."""
        return np.unique(self.values[~self.blank])

    def part(self, part: Part | None) -> "Column":
        """A part of a date as a category column of the same name; with no part, the column itself."""
        if part is None:
            return self
        if self.kind is not Kind.DATE:
            raise UserError(f'"{self.name}" does not hold dates, so it has no {part}.')
        if part not in self._parts:
            self._parts[part] = Column(self.name, Kind.CATEGORY, part.codes(self.values), part.levels)
        return self._parts[part]

    @cached_property
    def _parts(self) -> dict[Part, "Column"]:
        """Those that have been asked for so far."""
        return {}

    @cached_property
    def useful_parts(self) -> tuple[Part, ...]:
        """The hour is one only where the dates have times."""
        if self.kind is not Kind.DATE:
            return ()
        return tuple(Part) if np.any(self.values % DAY > 0) else CALENDAR_PARTS

    @cached_property
    def is_flag(self) -> bool:
        """Whether its numbers are 0 and 1, and nothing else."""
        if self.kind is not Kind.NUMBER or np.any(np.abs(self.values[:100] - 0.5) > 0.5):
            return False
        zeros, ones = (np.count_nonzero(self.values == value) for value in (0, 1))
        return bool(zeros and ones and zeros + ones + np.count_nonzero(self.blank) == len(self))

    def cell(self, row: int) -> float | str | None:
        """A number, a date in seconds, a level, or None for a blank."""
        if self.kind is Kind.CATEGORY:
            code = self.codes[row]
            return None if code < 0 else self.levels[int(code)]
        value = float(self.values[row])
        return None if np.isnan(value) else value

    def take(self, rows: Ints | Bools) -> "Column":
        return replace(self, data=self.data[rows])


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of one length with different names. `rows` is explicit so that a table of no columns has a length."""

    columns: tuple[Column, ...]
    rows: int

    @classmethod
    def of(cls, *columns: Column) -> "Table":
        return cls(columns, len(columns[0]))

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._by_name)

    def __iter__(self) -> Iterator[Column]:
        return iter(self.columns)

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> Column:
        if name not in self:
            raise UserError(no_such_column(name, self.names))
        return self._by_name[name]

    def select(self, names: Iterable[str]) -> "Table":
        return Table(tuple(self[name] for name in names), self.rows)

    def take(self, rows: Ints) -> "Table":
        return Table(tuple(column.take(rows) for column in self.columns), len(rows))

    def emptied(self) -> "Table":
        """With no rows, for checking names and kinds."""
        return self.take(np.arange(0))


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class Notation(StrEnum):
    """Numbers of seconds that people write as on a clock."""

    DURATION = "duration"
    TIME_OF_DAY = "time of day"


class Side(StrEnum):
    """The side of an account on which an amount stands."""

    CREDIT = "credit"
    DEBIT = "debit"


PERCENT_POINTS = "% points"  # The unit of a column in which 12% is 12, as its bare numbers show.


@dataclass(frozen=True)
class ColumnFormat:
    kind: Kind
    decimal: str | None = None  # "." or ",", where the file showed which.
    date_order: DateOrder | None = None
    notation: Notation | None = None
    unit: str | None = None  # The currency or unit written with the numbers: "$", "kg", "%".
    # What a whole column settled, and a file of one row could not.
    scaled: bool = False  # 1.2m is millions, not metres.
    negative_side: Side | None = None  # Whether 12.50 CR or 12.50 DR is below zero.
    minutes_first: bool = False  # 12:30 is minutes and seconds.
    first_year: int | None = None  # Of the hundred that two-digit years stand for.
    # Numbers or dates that stand for a blank, such as -999 or 9999-12-31. With None, each file shows its own.
    blank_values: tuple[float, ...] | None = ()


def decode_format(saved: Json) -> ColumnFormat:
    """From a project file or a model file. Version 1 has only the first three keys. Other keys are ignored."""
    newer = ("notation", "unit", "scaled", "negative_side", "minutes_first", "first_year", "blank_values")
    written = decoded(ColumnFormat, saved, *newer)
    require(written.decimal in (None, ".", ",") and (written.notation is None or written.kind is Kind.NUMBER))
    require(written.first_year is None or 1000 <= written.first_year <= 9900)
    return written
