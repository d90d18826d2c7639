"""A table in figures, as `bann inspect --json` prints it."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from bann_desktop.data.checks import Finding
from bann_desktop.data.loaded import LoadedTable
from bann_desktop.model.dates import date_text
from bann_desktop.model.table import Column, Kind


def describe(loaded: LoadedTable, findings: Sequence[Finding], inputs: Collection[str]) -> dict[str, Any]:
    return {
        "rows": loaded.table.rows,
        "notices": [*loaded.notices, *(finding.message for finding in findings)],
        "columns": [_column(column, column.name in inputs) for column in loaded.table],
    }


def _column(column: Column, used: bool) -> dict[str, Any]:
    blank = column.blank
    facts = {"name": column.name, "kind": column.kind.value, "use": used, "missing": int(np.count_nonzero(blank))}
    if column.kind is Kind.CATEGORY:
        return facts | {"levels": len(column.levels)}
    values = column.values[~blank]
    keys = ("min", "max") if column.kind is Kind.DATE else ("min", "max", "mean")
    if not len(values):
        return facts | dict.fromkeys(keys)
    lowest, highest = float(values.min()), float(values.max())
    if column.kind is Kind.DATE:
        return facts | {"min": date_text(lowest), "max": date_text(highest)}
    with np.errstate(over="ignore", invalid="ignore"):
        mean = values.mean()
    return facts | {
        "min": lowest,
        "max": highest,
        "mean": float(mean if np.isfinite(mean) else (values / len(values)).sum()),
    }
