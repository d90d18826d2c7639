"""One result of the checks, and the rows that the checks look at."""

from dataclasses import dataclass

import numpy as np

from bann_desktop.support.arrays import Ints

_SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Finding:
    column: str | None  # None for the table as a whole.
    message: str  # Whole sentences that name the column, so that they can stand alone.
    sets_aside: bool
    code: str  # The kind of finding; docs/tables.md lists them.

    @property
    def reason(self) -> str:
        """Why the column is set aside, as a clause."""
        return self.message.removeprefix(f'"{self.column}" is set aside: ').removesuffix(".")


def set_aside(column: str, reason: str, code: str) -> Finding:
    return Finding(column, f'"{column}" is set aside: {reason}.', True, code)


def sample_of(rows: Ints) -> Ints:
    """Enough rows to judge a pattern by, the same each time."""
    if len(rows) <= _SAMPLE_ROWS:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), _SAMPLE_ROWS, replace=False))]
