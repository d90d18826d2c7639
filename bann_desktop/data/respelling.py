"""Codes that passed through a spreadsheet, which turns 02 into 2, 2 into 2.0, and TRUE into 1 or WAHR."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

from bann_desktop.data.markers import truth_of
from bann_desktop.model.names import fold
from bann_desktop.model.table import Column, Kind

_NUMBER = re.compile(r"[-+]?[0-9]+([.,][0-9]+)?")


def code_value(level: str) -> float | None:
    """The number that a spreadsheet would make of a category."""
    key = _code_key(level)
    return None if key is None else float(key)


def respelt(column: Column, trained: Sequence[str]) -> tuple[Column, dict[str, str]]:
    """The column with its codes spelt as in `trained`, and the new spelling of each code that changed."""
    if column.kind is not Kind.CATEGORY:
        return column, {}
    known = set(map(fold, trained))
    strangers = [level for level in column.levels if fold(level) not in known]
    if not strangers:
        return column, {}
    keys = {level: _code_key(level) for level in trained}
    uses = Counter(keys.values())
    # With both 1.1 and 1.10 in training, there is no telling which one 1.100 was.
    by_key = {key: level for level, key in keys.items() if key is not None and uses[key] == 1}
    changes = {level: by_key[key] for level in strangers if (key := _code_key(level)) in by_key}
    if not changes:
        return column, {}
    return Column.of_codes(column.name, column.codes, [changes.get(level, level) for level in column.levels]), changes


def _code_key(level: str) -> Decimal | None:
    """A decimal, since a float cannot tell long codes apart."""
    if (truth := truth_of(level)) is not None:
        return Decimal(truth)
    return Decimal(level.replace(",", ".")) if _NUMBER.fullmatch(level) else None
