"""A table's cells in words: whole columns at once, quickly enough for the million rows of a scored file."""

import numpy as np

from bann_desktop.model.dates import date_text
from bann_desktop.model.number_style import LEAST_GROUPED, MINUS, SOUND_DIGITS, NumberStyle
from bann_desktop.model.table import Column, Kind
from bann_desktop.support.arrays import Floats, Ints

_CELL_DIGITS = 6
_PLAIN_SIZES = 1e-4, 1e15  # Python writes a number outside these with an exponent.


def cell_texts(column: Column, style: NumberStyle) -> tuple[Ints, list[str]]:
    """Each row's place in a list of the column's different values in words. Long decimals are cut short."""
    if column.kind is Kind.CATEGORY:
        codes, places = np.unique(column.codes, return_inverse=True)
        return places, [column.levels[code] if code >= 0 else "blank" for code in codes.tolist()]
    values, places = np.unique(shortened_numbers(column.values, _CELL_DIGITS), return_inverse=True)
    known = values[~np.isnan(values)]
    if column.kind is Kind.DATE:
        texts = list(map(date_text, known.tolist()))
    else:
        numbers = style.for_column(column.name)
        texts = exact_texts(known, numbers, grouped_from=0 if numbers.unit else LEAST_GROUPED)
        if style.wording(column.name).is_flag:
            texts = [{0: "no", 1: "yes"}.get(value, text) for value, text in zip(known.tolist(), texts, strict=True)]
    return places, [*texts, "blank"]


def cell_text(column: Column, row: int, style: NumberStyle) -> str:
    return cell_texts(column.take(np.array([row])), style)[1][0]


def quantity_text(name: str, kind: Kind, value: float, style: NumberStyle) -> str:
    """A number or a date that this column could hold."""
    return cell_text(Column(name, kind, np.array([value], dtype=np.float64)), 0, style)


def shortened_numbers(values: Floats, digits: int) -> Floats:
    """To this many significant digits, but never short of the whole part."""
    sizes = np.abs(values)
    places = digits - 1 - np.floor(np.log10(np.where(sizes > 0, sizes, 1)))
    steps = 10.0 ** places.clip(0, 22)  # Larger powers of ten are not exact.
    return np.asarray(np.rint(values * steps) / steps + 0.0)


def exact_texts(numbers: Floats, style: NumberStyle, grouped_from: float) -> list[str]:
    """As `style.exact` writes them, which is too slow for so many."""
    if style.notation or style.times != 1:
        return list(map(style.exact, numbers.tolist()))
    if not len(numbers):
        return []
    texts = [f"{number:,.15g}" if abs(number) >= grouped_from else f"{number:.15g}" for number in numbers.tolist()]
    # The marks change in two steps, because a locale may swap them.
    joined = "\n".join(texts).replace(",", "_").replace(".", style.decimal).replace("_", style.group)
    texts = joined.replace("-", MINUS).split("\n")
    if style.unit:
        if style.brief.unit:  # Money has cents.
            texts = [text + "0" * (text[-2:-1] == style.decimal) for text in texts]
        texts = [MINUS * text.startswith(MINUS) + style.with_unit(text.removeprefix(MINUS)) for text in texts]
    sizes = np.abs(numbers)
    for place in np.flatnonzero((sizes > 0) & (sizes < _PLAIN_SIZES[0]) | (sizes >= _PLAIN_SIZES[1])).tolist():
        texts[place] = style.rounded(float(numbers[place]), SOUND_DIGITS)
    return texts
