"""The ways to write a category that an engine must be told of, because it folds text less well than the app."""

import string
import unicodedata
from collections.abc import Iterable

from bann_desktop.model.names import fold

PADDING = " \t\n\r\xa0"  # What the exports trim from a cell.
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def spellings_of(levels: Iterable[str], seen: Iterable[str]) -> list[str]:
    """`levels`, then those of the spellings `seen` that differ from them by more than padding and ASCII case."""
    levels = list(levels)
    wanted = set(map(fold, levels))
    distinct: dict[str, str] = {}
    for text in (*levels, *seen):
        if fold(text) in wanted:
            distinct.setdefault(text.strip(PADDING).translate(_ASCII_LOWER), text.strip(PADDING))
    return list(distinct.values())


def likely_spellings(levels: Iterable[str]) -> list[str]:
    """Each level in the usual letter cases, and with its accents as separate characters."""
    cases = (str.lower, str.upper, str.title, str.capitalize, lambda level: unicodedata.normalize("NFD", level))
    return [case(level) for level in levels for case in cases]
