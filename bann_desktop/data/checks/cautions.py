"""Warnings that set nothing aside."""

import re
import unicodedata
from collections.abc import Collection, Iterator

import numpy as np

from bann_desktop.data.checks.finding import Code, Finding, sample_of
from bann_desktop.model.decimals import exact_text
from bann_desktop.model.language.numbers import PLAIN
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Floats

_FEW_ROWS = 50
_FEW_ANSWERS = 20
_WILD_SPREADS = 8
_MOST_LEVELS = 5_000
_BLANK_CODE = re.compile(r"-1|-9|-?99+(\.9+)?|-?999+[78]|-?8888+")
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def target_cautions(target: Target) -> Iterator[Finding]:
    name, actual = target.name, target.values[target.known_rows()]

    def caution(message: str, code: Code) -> Finding:
        return Finding(name, code, message)

    if blanks := len(target.values) - len(actual):
        rows = PLAIN.count(blanks, "row")
        yield caution(
            f'"{name}" is blank in {rows}: left out of training, and still given a prediction.', Code.BLANK_TARGET
        )
    if is_rate := bool(np.isin(actual, (0, 1)).all()):
        taken = "holds only 1 and 0" if target.positive is None else f'is taken as 1 for "{target.positive}", else 0'
        yield caution(
            f'"{name}" {taken}. The output is an estimated rate, which can stray outside 0–100%.', Code.YES_NO
        )
    if len(actual) < _FEW_ROWS:
        yield caution(
            f"There are very few rows to learn from ({len(actual)}). Expect a short formula, and trust its figures "
            "only roughly.",
            Code.FEW_ROWS,
        )
    elif is_rate and (rarer := int(min(actual.sum(), len(actual) - actual.sum()))) < _FEW_ANSWERS:
        yield caution(
            f'Very few rows ({rarer}) have the rarer answer in "{name}", so its rate is uncertain.', Code.FEW_ROWS
        )
    if not is_rate and len(wild := _wild_values(actual)):
        middle = float(np.median(actual))
        furthest = float(wild[np.abs(wild - middle).argmax()])
        yield caution(
            f'"{name}" has {PLAIN.count(len(wild), "wild outlier")}, as far out as {PLAIN.rounded(furthest, 9)} where '
            f"{PLAIN.rounded(middle)} is typical. Such rows pull the formula towards them; check for typing mistakes.",
            Code.OUTLIERS,
        )


def _wild_values(actual: Floats) -> Floats:
    """Values far beyond the bulk that also make up most of the squared error."""
    low, high = np.quantile(actual, 0.1, method="higher"), np.quantile(actual, 0.9, method="lower")
    if low == high:  # An amount that is nearly always 0: judge by the others.
        others = actual[actual != low]
        return _wild_values(others) if len(others) >= _FEW_ANSWERS and np.ptp(others) else actual[:0]
    distances = np.abs(actual - np.median(actual))
    wild = distances > _WILD_SPREADS * (high - low)
    if wild.sum() > max(3, 0.05 * len(actual)):  # A long tail, or a second kind of row, and no stray.
        return actual[:0]
    squares = np.square(distances / distances.max())
    return actual[wild] if squares[wild].sum() > 0.25 * squares.sum() else actual[:0]


def blank_code(column: Column) -> Finding | None:
    if column.kind is not Kind.NUMBER:
        return None
    values = column.values
    for code in (float(np.fmax.reduce(values)), float(np.fmin.reduce(values))):
        if np.isfinite(code) and _BLANK_CODE.fullmatch(exact_text(code)) and _stands_apart(code, values):
            rows = PLAIN.count(int(np.count_nonzero(values == code)), "row")
            message = (
                f'"{column.name}" is {exact_text(code)} in {rows}, far from its other values. If that is a code for '
                "blank, empty those cells: it is read as a real number."
            )
            return Finding(column.name, Code.BLANK_CODE, message)
    return None


def _stands_apart(code: float, values: Floats) -> bool:
    others, counts = np.unique(values[np.abs(values - code) > 1], return_counts=True)
    if len(others) < 2:
        return False
    repeats = np.count_nonzero(values == code)
    if -10 < code < 0:  # Small codes are common as real values, so they must be the only negative, and pile up.
        return bool(
            others[0] >= 0 and len(others) >= 10 and repeats >= 5 and repeats > 3 * np.sum(values == 0) + counts[0]
        )
    gap, span = np.abs(others - code).min(), others[-1] - others[0]
    return bool(code < 0 <= others[0] or gap > span or (repeats >= 3 and gap > span / 4))


def near_spellings(column: Column) -> Finding | None:
    """Categories are merged only across case and outer spaces, which Excel and SQL can match too."""
    seen: dict[str, str] = {}
    for level in column.levels if len(column.levels) <= _MOST_LEVELS else ():
        key = " ".join(unicodedata.normalize("NFKC", level).casefold().split()).removesuffix(".")
        if (other := seen.setdefault(key, level)) != level:
            message = (
                f'"{column.name}" has both "{other}" and "{level}", which count as different categories. '
                "If they are one, spell them alike."
            )
            return Finding(column.name, Code.SPELLINGS, message)
    return None


def duplicate_rows(table: Table, labels: Collection[str | None]) -> Finding | None:
    """`labels` name the ID columns, in which a row entered twice may differ."""
    columns = [column for column in table if column.name not in labels]
    keys = np.zeros(table.rows, dtype=np.uint64)
    for column in columns:
        keys ^= column.data.view(np.uint32 if column.kind is Kind.CATEGORY else np.uint64)
        keys ^= keys >> np.uint64(32)
        keys *= _MIXER
    keys.sort()
    repeats = int(np.count_nonzero(keys[1:] == keys[:-1]))
    if not repeats or _expected_repeats(columns, table.rows) > (0.001 if labels else 0.1) * repeats:
        return None
    message = (
        f"The table has {PLAIN.count(repeats, 'duplicate row')}, the same as an earlier row in every column"
        f"{' but the ID' if labels else ''}. Rows entered twice make the test look better than it is."
    )
    return Finding(None, Code.DUPLICATES, message)


def _expected_repeats(columns: list[Column], rows: int) -> float:
    """How many pairs of rows would be alike by chance, as they often are when columns have few values."""
    sample = sample_of(np.arange(rows))
    pairs = rows * (rows - 1) / 2
    for column in columns:
        counts = np.unique(column.data[sample], return_counts=True)[1]
        pairs *= float(counts @ (counts - 1)) / (len(sample) * (len(sample) - 1))
    return pairs
