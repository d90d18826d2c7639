"""Reading a table's columns: each as numbers, as times, as dates, or else as categories, with notices of each guess.

A sample of each is looked at first, since one column can settle how another is read.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bann_desktop.data.cells import guesses
from bann_desktop.data.cells.clocks import Clocks, read_clocks
from bann_desktop.data.cells.shapes import Cells, unguarded
from bann_desktop.data.cells.written_dates import Dates, read_dates
from bann_desktop.data.cells.written_numbers import Numbers, is_measure, read_numbers, unit_key
from bann_desktop.data.grid import BATCH_ROWS, TAGS, Strip
from bann_desktop.data.loaded import ReadSettings, Unreadable
from bann_desktop.data.markers import blank_values, is_error, is_marker
from bann_desktop.model.codes import truth_of
from bann_desktop.model.dates import date_text
from bann_desktop.model.decimals import exact_text
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.table import PERCENT_POINTS, Column, ColumnFormat, DateOrder, Kind, Side
from bann_desktop.model.words import listed
from bann_desktop.support.progress import Progress, in_threads

_SAMPLE_ROWS, _SAMPLE_STRETCHES = 2_000, 8
_WORTH_TRYING = 0.3  # A sample with less than this share of numbers, times or dates rules them out.
_SHOWN_CHARACTERS = 30


@dataclass(frozen=True, eq=False)
class ReadColumn:
    column: Column
    format: ColumnFormat
    notices: tuple[str, ...]
    unreadable: Unreadable | None = None


class _Sample:
    """Which readings some cells of a column leave open, and what those cells prove."""

    def __init__(self, name: str, strip: Strip, known: ColumnFormat | None) -> None:
        sample = _sample(strip)
        self.numbers = numbers = read_numbers(sample, ".")
        is_plain = not numbers.unreadable.any() and not numbers.unit
        nothing = sample.take(slice(0))
        clocks = Clocks(nothing) if is_plain else read_clocks(sample, name)
        dates = Dates(nothing) if is_plain else read_dates(sample, DateOrder.DAY_FIRST)
        # 9 PM and 2024 March are no numbers with a unit.
        is_worded = numbers.unit_is_unknown and max(clocks.share, dates.share) >= numbers.share
        number_share = 0 if is_worded else numbers.share
        shows_marks = number_share > 0.5 and (known is None or known.kind is Kind.NUMBER)
        self.decimal = numbers.proven if shows_marks else None
        self.hinted_decimal = guesses.hinted_decimal(numbers) if shows_marks else None
        self.date_order = dates.proven if number_share <= 0.5 else None
        if known is not None:
            self.tries_clocks = known.kind is Kind.NUMBER and (bool(known.notation) or clocks.share > number_share)
            self.tries_numbers = known.kind is Kind.NUMBER and not self.tries_clocks
            self.tries_dates = known.kind is Kind.DATE
        else:
            is_mixed = number_share > 0 and dates.share > 0  # Some dates may have lost their format.
            self.tries_numbers = is_plain or is_mixed or (_is_worth_trying(numbers) and not is_worded)
            self.tries_clocks = _is_worth_trying(clocks)
            self.tries_dates = is_mixed or _is_worth_trying(dates) or bool(dates.proofs or dates.year_spans)


class _Conventions:
    """What the user, the samples of all the columns and training say of how the file is written."""

    def __init__(self, settings: ReadSettings, samples: dict[str, _Sample], trained: dict[str, ColumnFormat]) -> None:
        self.separator, self.trained = settings.separator, trained
        self.hints = {name: seen.hinted_decimal for name, seen in samples.items() if seen.hinted_decimal}
        self.decimals = guesses.Evidence(
            settings.decimal,
            proven={name: seen.decimal for name, seen in samples.items() if seen.decimal},
            trained={name: written.decimal for name, written in trained.items() if written.decimal},
        )
        self.orders = guesses.Evidence(
            settings.date_order,
            proven={name: seen.date_order for name, seen in samples.items() if seen.date_order},
            trained={name: written.date_order for name, written in trained.items() if written.date_order},
        )


def _is_worth_trying(cells: Cells[Any]) -> bool:
    return cells.share >= _WORTH_TRYING or guesses.are_values(cells)


@dataclass(eq=False)
class _ColumnReader:
    name: str
    strip: Strip
    known: ColumnFormat | None  # From training, or with just the kind that the user set. It fixes the kind.
    sample: _Sample
    conventions: _Conventions
    progress: Progress
    near_miss: tuple[str, ...] = ()  # Why the column is not what it nearly was, if it ends as categories.

    def read(self) -> ReadColumn:
        return (
            (self.sample.tries_numbers and self._as_numbers())
            or (self.sample.tries_clocks and self._as_clocks())
            or (self.sample.tries_dates and self._as_dates(from_numbers=self.known is not None))
            or self._as_categories()
        )

    def _as_numbers(self) -> ReadColumn | None:
        numbers, decimal, is_doubtful = self._settled_numbers()
        if self.known is None:
            has_some_dates = self.sample.tries_dates and numbers.unreadable.any()
            may_be_dates = has_some_dates or guesses.could_be_dates(self.name, numbers)
            if may_be_dates and (result := self._as_dates(from_numbers=True)):
                return result
            if not guesses.are_numbers(numbers):
                if numbers.share >= 0.5:
                    self._note_near_miss(self._why_not_numbers(numbers), "amounts", Kind.NUMBER)
                return None
        elif numbers.unreadable.any() and not numbers.share and (result := self._as_truths()):
            return result
        notices = [*self._number_notices(numbers, is_doubtful=is_doubtful), *self._other_unit_notices(numbers)]
        written = ColumnFormat(
            Kind.NUMBER,
            decimal,
            unit=numbers.unit,
            scaled=numbers.scaled_row is not None,
            negative_side=numbers.negative_side,
        )
        return self._result(numbers, written, notices)

    def _settled_numbers(self) -> tuple[Numbers, str | None, bool]:
        """Also the decimal mark, if anything shows it, and whether that is in doubt."""
        evidence, name = self.conventions.decimals, self.name
        first_mark = evidence.settle(name, evidence.proven.get(name)) or "."
        numbers = self._numbers(first_mark)
        decimal, is_doubtful = evidence.settle(name, numbers.proven), False
        if not numbers.ambiguous or evidence.asked:
            return numbers, decimal, False
        if decimal is None:
            decimal, is_doubtful = guesses.guess_decimal(numbers, self.conventions.hints, self.conventions.separator)
        elif not numbers.proofs and evidence.trained.get(name) != decimal:
            # Other columns settled it. Say so if this one, taken alone, points the other way.
            if decimal in numbers.ambiguous:
                is_doubtful = guesses.looks_grouped(numbers)
            else:
                is_doubtful = decimal == "," and not numbers.under_a_thousand
        return numbers if decimal == first_mark else self._numbers(decimal), decimal, is_doubtful

    def _numbers(self, decimal: str) -> Numbers:
        strict = self.conventions.decimals.asked is not None
        if self.sample.numbers.strip is self.strip and decimal == "." and not strict and self.known is None:
            return self.sample.numbers
        return read_numbers(self.strip, decimal, strict=strict, known=self.known, progress=self.progress)

    def _as_truths(self) -> ReadColumn | None:
        """A spreadsheet turns a column of 1 and 0 into TRUE and FALSE as easily as the other way round."""
        codes, texts = self.strip.distinct(self.progress)
        truths = [np.nan if is_marker(text) else truth_of(text) for text in texts]
        if None in truths:
            return None
        column = Column.of_numbers(self.name, np.array(truths, dtype=np.float64)[codes])
        notice = f'"{self.name}" holds yes and no in words, which were read as 1 and 0.'
        return ReadColumn(column, ColumnFormat(Kind.NUMBER), (notice,))

    def _as_clocks(self) -> ReadColumn | None:
        clocks = read_clocks(self.strip, self.name, self.known, self.progress)
        if self.known is None and not (guesses.are_values(clocks) and clocks.real.any()):
            return None
        notices = []
        if (row := clocks.ambiguous_row) is not None:
            units = "minutes and seconds" if clocks.minutes_first else "hours and minutes"
            notices.append(f'"{self.name}" was read as lengths of time, with "{self._text(row)}" as {units}.')
        if self.known is not None and self.known.notation is None:
            notices.append(f'"{self.name}" is written as a {clocks.notation}, and was read as a number of seconds.')
        written = ColumnFormat(Kind.NUMBER, notation=clocks.notation, minutes_first=clocks.minutes_first)
        return self._result(clocks, written, notices)

    def _as_dates(self, *, from_numbers: bool) -> ReadColumn | None:
        """`from_numbers` also reads 20240325, and dates that have lost their format and show Excel's count of days."""
        dates, order, is_doubtful = self._settled_dates(from_numbers=from_numbers)
        if self.known is None:
            if guesses.are_year_spans(self.name, dates):
                example = self._text(int(np.argmax(~self.strip.lacks_value())))
                self._note_near_miss(f'"{example}" looks like a financial year', "months", Kind.DATE)
                return None
            if dates.yearless_row is not None and guesses.are_days_with_no_year(dates):
                example = self._text(dates.yearless_row)
                self._note_near_miss(f'"{example}" looks like a day with no year', "months and years", Kind.DATE)
                return None
            if not guesses.are_dates(dates):
                return None
        notices = list(self._date_notices(dates, order if is_doubtful else None, from_numbers=from_numbers))
        return self._result(dates, ColumnFormat(Kind.DATE, date_order=order, first_year=dates.first_year), notices)

    def _settled_dates(self, *, from_numbers: bool) -> tuple[Dates, DateOrder | None, bool]:
        """Also the order, if anything shows it, and whether that is in doubt."""

        def read(order: DateOrder) -> Dates:
            first_year = self.known.first_year if self.known else None
            return read_dates(
                self.strip, order, name=name, first_year=first_year, from_numbers=from_numbers, progress=self.progress
            )

        evidence, name = self.conventions.orders, self.name
        first_order = evidence.settle(name, evidence.proven.get(name)) or DateOrder.DAY_FIRST
        dates = read(first_order)
        order, is_doubtful = evidence.settle(name, dates.proven), False
        if order is None and dates.ambiguous_row is not None:
            sample = self.strip.take(slice(_SAMPLE_ROWS))
            order, is_doubtful = guesses.guess_order(sample, self._text(dates.ambiguous_row)), True
        return dates if order is None or order is first_order else read(order), order, is_doubtful

    def _as_categories(self) -> ReadColumn:
        codes, texts = self.strip.distinct(self.progress)
        # Looking at the first character spares a million IDs the search for errors and guards.
        levels = [_level(text) if text.startswith(("#", "E", "=", "'")) else text for text in texts]
        return ReadColumn(Column.of_codes(self.name, codes, levels), ColumnFormat(Kind.CATEGORY), self.near_miss)

    def _result(self, cells: Cells[Any], written: ColumnFormat, notices: list[str]) -> ReadColumn:
        trained = self.conventions.trained.get(self.name)
        if (blanks := trained.blank_values if trained else None) is None:
            blanks = blank_values(cells.values, written.kind)
        if blanks and len(rows := np.flatnonzero(np.isin(cells.values, blanks))):
            cells.values[rows] = np.nan
            notices.append(
                f'"{self.name}" has a stand-in for a blank in {PLAIN.count(len(rows), "cell")}, such as '
                f"{self._cell(int(rows[0]))}. Such cells are taken as blank."
            )
        lost, wanted = None, written.notation or written.kind
        if len(rows := np.flatnonzero(cells.unreadable)):
            codes, texts = self.strip.take(rows).distinct(self.progress)
            lost = Unreadable(rows, tuple(texts[code] for code in codes.tolist()))
            notices.append(
                f'"{self.name}" has {PLAIN.count(len(rows), "cell")} that could not be read as a {wanted}, such as '
                f"{self._cell(int(rows[0]))}. Such cells are taken as blank."
            )
        column = Column(self.name, written.kind, cells.values)
        return ReadColumn(column, replace(written, blank_values=blanks), tuple(notices), lost)

    def _number_notices(self, numbers: Numbers, *, is_doubtful: bool) -> Iterator[str]:
        name = self.name
        if is_doubtful:
            row = numbers.ambiguous_row
            yield (
                f'The numbers in "{name}" are ambiguous: the mark in "{self._text(row)}" could be a decimal mark or a '
                f"thousands mark. It was read as {exact_text(numbers.values[row])}. If that is wrong, set the decimal "
                "mark."
            )
        if len(numbers.proofs) > 1 and self.conventions.decimals.asked is None:
            yield f'"{name}" mixes decimal points and decimal commas. Each cell was read as it is written.'
        units = sorted(filter(None, numbers.units))
        if units == [PERCENT_POINTS] or ("%" in units and len(numbers.units) > 1):
            yield f'"{name}" mixes percentages with plain numbers, and 12% was read as {0.12 if "%" in units else 12}.'
        elif len(set(map(unit_key, units))) > 1:
            yield f'"{name}" mixes {listed(units)}. They were taken for the same unit.'
        elif units and (is_measure(units[0]) or numbers.unit_is_unknown):
            yield f'"{name}" was read as numbers, without the unit "{units[0]}".'
        if numbers.scaled_row is not None:
            amount = PLAIN.exact(numbers.values[numbers.scaled_row])
            yield f'"{name}" has amounts in short form: "{self._text(numbers.scaled_row)}" was read as {amount}.'
        if (flagged := numbers.flagged_row) is not None:
            yield f'"{name}" has marks after some figures, as in "{self._text(flagged)}". They were ignored.'
        if numbers.negative_side is not None:
            side = "credits (CR)" if numbers.negative_side is Side.CREDIT else "debits (DR)"
            yield f'In "{name}", {side} were read as negative, and all other amounts as they stand.'

    def _other_unit_notices(self, numbers: Numbers) -> Iterator[str]:
        name, now, trained = self.name, numbers.unit, self.known.unit if self.known else None
        if numbers.other_units and (usual := trained or now):
            others = listed(sorted(numbers.other_units))
            own = f"was in {usual} in training" if trained else f"is in {usual}"
            yield f'"{name}" {own}, so its amounts in {others} are taken as blank. Convert them to {usual} in the file.'
        elif trained and now and unit_key(trained) != unit_key(now):
            yield f'"{name}" is in {now} here, but was in {trained} in training. They were taken for the same unit.'

    def _date_notices(self, dates: Dates, guessed: DateOrder | None, *, from_numbers: bool) -> Iterator[str]:
        name = self.name
        if from_numbers and self.known is None:
            example = int(np.nanargmin(dates.values)) if dates.day_count_row is None else dates.day_count_row
            yield (
                f'"{name}" was read as dates, so "{self._text(example)}" is {date_text(dates.values[example])}. '
                "If it holds amounts, set it to numbers."
            )
        if guessed and (row := dates.ambiguous_row) is not None:
            yield (
                f'The dates in "{name}" are ambiguous: "{self._text(row)}" could have the day or the month first. They '
                f"were read {guessed}, so that one is {date_text(dates.values[row])}. If that is wrong, set the date "
                "order."
            )
        if len(dates.proofs) > 1:
            yield f'"{name}" mixes day-first and month-first dates, so any of them may be misread.'
        if (row := dates.short_year_row) is not None and dates.first_year is not None:
            other_reading = " If they are days with no year, add the year." if dates.yearless_row is not None else ""
            yield (
                f'"{name}" has two-digit years, as in "{self._text(row)}". They were read as {dates.first_year} to '
                f"{dates.first_year + 99}.{other_reading}"
            )
        if (row := dates.period_row) is not None:
            period = self._text(row)
            yield f'"{name}" holds periods, such as "{period}". Each was read as its first day in the calendar.'

    def _why_not_numbers(self, numbers: Numbers) -> str:
        if guesses.are_codes(numbers):
            return "its digits are codes, with leading zeros or too long for a number"
        return f"it mixes numbers with text or other units, such as {self._cell(int(numbers.unreadable.argmax()))}"

    def _note_near_miss(self, why: str, contents: str, kind: Kind) -> None:
        notice = f'"{self.name}" was read as categories, because {why}. If it holds {contents}, set it to {kind}s.'
        self.near_miss = (notice,)

    def _text(self, row: int) -> str:
        (typed,) = self.strip.take(slice(row, row + 1)).decoded()
        return " ".join(typed.lstrip(TAGS).split())[:_SHOWN_CHARACTERS]

    def _cell(self, row: int) -> str:
        return f'"{self._text(row)}" in row {self.strip.rows[row] + 1}'


def _level(text: str) -> str:
    return "" if is_error(text) else unguarded(text)


def read_columns(
    strips: Mapping[str, Strip], settings: ReadSettings, trained: Mapping[str, ColumnFormat], progress: Progress
) -> dict[str, ReadColumn]:
    """`settings.kinds` and `trained` use exactly the names of `strips`."""
    trained = {name: written for name, written in trained.items() if settings.kinds.get(name) in (None, written.kind)}
    known = {name: ColumnFormat(kind) for name, kind in settings.kinds.items()} | trained
    samples = {}
    for name, strip in strips.items():
        progress.check()
        samples[name] = _Sample(name, strip, known.get(name))
    conventions = _Conventions(settings, samples, trained)
    readers = [
        _ColumnReader(name, strip, known.get(name), samples[name], conventions, progress.unreported())
        for name, strip in strips.items()
    ]
    columns = {}
    is_long = any(len(strip) > BATCH_ROWS for strip in strips.values())
    with in_threads(_ColumnReader.read, readers, is_long=is_long) as results:
        for name, result in zip(strips, results, strict=True):
            columns[name] = result
            progress(len(columns) / len(strips))
    return columns


def _sample(strip: Strip) -> Strip:
    """Stretches from all along a column; if it is mostly blank, from the cells that are not."""
    sample = _stretches(strip)
    is_enough = sample is strip or sample.lacks_value().mean() < 0.9
    return sample if is_enough else _stretches(strip.take(~strip.lacks_value()))


def _stretches(strip: Strip) -> Strip:
    if len(strip) <= _SAMPLE_ROWS:
        return strip
    length = _SAMPLE_ROWS // _SAMPLE_STRETCHES
    starts = np.linspace(0, len(strip) - length, _SAMPLE_STRETCHES).astype(np.intp)
    return strip.take((starts[:, None] + np.arange(length)).ravel())
