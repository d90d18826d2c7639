"""Reading the columns of a table. A sample of each is looked at first, since one can settle how another is written."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bann_desktop.data.cells.clocks import read_clocks
from bann_desktop.data.cells.column_reader import ColumnReader, ReadColumn
from bann_desktop.data.cells.conventions import Conventions, Evidence
from bann_desktop.data.cells.dates import read_dates
from bann_desktop.data.cells.kinds import Attempt, read_share
from bann_desktop.data.cells.numbers import Numbers, read_numbers
from bann_desktop.data.grid import BATCH_ROWS, Strip
from bann_desktop.data.loaded import ReadSettings
from bann_desktop.data.threads import in_threads
from bann_desktop.model.column_format import ColumnFormat, DateOrder
from bann_desktop.model.table import Kind
from bann_desktop.support.progress import Progress

_SAMPLE_ROWS, _SAMPLE_STRETCHES = 2_000, 8
_WORTH_TRYING = 0.3  # A sample with less than this share of numbers, times or dates rules them out.


def read_columns(
    strips: Mapping[str, Strip], settings: ReadSettings, trained: Mapping[str, ColumnFormat], progress: Progress
) -> dict[str, ReadColumn]:
    """`settings.kinds` and `trained` use exactly the names of `strips`."""
    known = dict(trained)
    known |= {
        name: ColumnFormat(kind)
        for name, kind in settings.kinds.items()
        if name not in trained or trained[name].kind is not kind
    }
    samples = {}
    for name, strip in strips.items():
        progress.check()
        samples[name] = _examine_sample(name, strip, known.get(name))
    decimals = Evidence(
        settings.decimal,
        proven={name: seen.decimal for name, seen in samples.items() if seen.decimal},
        trained={name: written.decimal for name, written in trained.items() if written.decimal},
    )
    orders = Evidence(
        settings.date_order,
        proven={name: seen.date_order for name, seen in samples.items() if seen.date_order},
        trained={name: written.date_order for name, written in trained.items() if written.date_order},
    )
    conventions = Conventions(decimals, orders, settings.separator)
    readers = [
        ColumnReader(name, strip, known.get(name), sample.attempts, sample.numbers, conventions, progress.unreported())
        for (name, strip), sample in zip(strips.items(), samples.values(), strict=True)
    ]
    columns = {}
    is_long = any(len(strip) > BATCH_ROWS for strip in strips.values())
    with in_threads(ColumnReader.read, readers, is_long=is_long) as results:
        for name, result in zip(strips, results, strict=True):
            columns[name] = result
            progress(len(columns) / len(strips))
    return columns


@dataclass(frozen=True)
class _Sampled:
    """What a sample of one column shows."""

    attempts: set[Attempt]
    numbers: Numbers | None  # With a decimal point, if the sample is the whole column.
    decimal: str | None = None
    date_order: DateOrder | None = None


def _examine_sample(name: str, strip: Strip, known: ColumnFormat | None) -> _Sampled:
    sample = _sample(strip)
    numbers = read_numbers(sample, ".")
    may_hold_numbers = known is None or known.kind is Kind.NUMBER
    decimal = numbers.proven_mark if may_hold_numbers and read_share(numbers) > 0.5 else None
    whole = numbers if sample is strip and known is None else None
    if not numbers.unreadable.any() and not numbers.unit:
        attempts = {Attempt.NUMBERS} if known is None else _fixed_attempt(known, are_clocks=False)
        return _Sampled(attempts, whole, decimal)
    clocks, dates = read_clocks(sample, name), read_dates(sample, DateOrder.DAY_FIRST)
    date_order = dates.proven_order if read_share(numbers) <= 0.5 else None
    if known is not None:
        return _Sampled(
            _fixed_attempt(known, are_clocks=read_share(clocks) > read_share(numbers)), None, decimal, date_order
        )
    shares = read_share(numbers), read_share(clocks), read_share(dates)
    attempts = {attempt for attempt, share in zip(Attempt, shares, strict=True) if share >= _WORTH_TRYING}
    if dates.proofs or dates.year_spans:
        attempts.add(Attempt.DATES)
    if read_share(numbers) > 0 and read_share(dates) > 0:  # Some dates may have lost their format.
        attempts |= {Attempt.NUMBERS, Attempt.DATES}
    return _Sampled(attempts, whole, decimal, date_order)


def _fixed_attempt(known: ColumnFormat, *, are_clocks: bool) -> set[Attempt]:
    if known.kind is Kind.NUMBER:
        return {Attempt.CLOCKS if known.notation or are_clocks else Attempt.NUMBERS}
    return {Attempt.DATES} if known.kind is Kind.DATE else set()


def _sample(strip: Strip) -> Strip:
    """Stretches from all along a column; if it is mostly blank, from the cells that are not."""
    if len(strip) <= _SAMPLE_ROWS:
        return strip
    sample = _stretches(strip)
    return sample if sample.lacks_value().mean() < 0.9 else _stretches(strip.take(~strip.lacks_value()))


def _stretches(strip: Strip) -> Strip:
    if len(strip) <= _SAMPLE_ROWS:
        return strip
    length = _SAMPLE_ROWS // _SAMPLE_STRETCHES
    starts = np.linspace(0, len(strip) - length, _SAMPLE_STRETCHES).astype(np.intp)
    return strip.take((starts[:, None] + np.arange(length)).ravel())
