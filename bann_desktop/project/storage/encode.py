"""An analysis as JSON values. The keys written here are the file format, which docs/project-file.md describes."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from bann_desktop.data.loaded import LoadedTable, ReadSettings
from bann_desktop.model.formula import Formula
from bann_desktop.model.table import Column, Kind
from bann_desktop.project.analysis import Analysis, Entry
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import Curve
from bann_desktop.support.saved import Json

Store = Callable[[bytes], str]  # Keeps bulk data beside the JSON, and gives it a name.

NUMBERS, INTEGERS = "<f8", "<i4"

_T = TypeVar("_T", bound=Hashable)


def encode(analysis: Analysis, store: Store) -> Json:
    tables = _Shared[LoadedTable](lambda loaded: _table(loaded, store))
    setups = _Shared[Setup](lambda setup: _setup(setup, tables.index(setup.loaded), store))
    curves = _Shared[Curve](_curve)
    options = analysis.options
    return {
        "history": [_entry(entry, setups, curves) for entry in analysis.entries],
        "position": analysis.position,
        "options": {
            "method": options.method,
            "max_columns": options.max_columns,
            "kinds": sorted(options.kinds),
            "max_rules": options.max_rules,
            "max_formula_columns": options.max_formula_columns,
            "seed": options.seed,
        },
        "curves": curves.encoded,
        "setups": setups.encoded,
        "tables": tables.encoded,
    }


class _Shared(Generic[_T]):
    """Values that many steps refer to, each written once."""

    def __init__(self, encode_one: Callable[[_T], Json]) -> None:
        self.encoded: list[Json] = []
        self._encode_one = encode_one
        self._indices: dict[_T, int] = {}

    def index(self, value: _T) -> int:
        if value not in self._indices:
            self._indices[value] = len(self.encoded)
            self.encoded.append(self._encode_one(value))
        return self._indices[value]


def _entry(entry: Entry, setups: _Shared[Setup], curves: _Shared[Curve]) -> Json:
    state, effect = entry.state, entry.effect
    return {
        "description": entry.description,
        "note": entry.note,
        "effect": effect
        and {"typical_miss": effect.typical_miss, "mse": effect.mse, "rows_affected": effect.rows_affected},
        "setup": setups.index(state.setup),
        "curve": state.curve and curves.index(state.curve),
        "formula": _formula(state.formula),
        "trained": _formula(state.trained),
        "before_refit": _formula(state.before_refit),
        "on_all_rows": state.on_all_rows,
        "resplit": state.resplit,
    }


def _formula(formula: Formula | None) -> str | None:
    return None if formula is None else str(formula)


def _curve(curve: Curve) -> Json:
    steps = [
        {
            "formula": str(step.formula),
            "fit_mse": step.fit_mse,
            "validation_mse": step.validation_mse,
            "folds_mse": step.folds_mse,
        }
        for step in curve.steps
    ]
    return {"steps": steps, "recommended": curve.recommended}


def _setup(setup: Setup, table: int, store: Store) -> Json:
    target, plan, split = setup.target, setup.plan, setup.split
    return {
        "table": table,
        "target": target
        and {"name": target.name, "positive": target.positive, "values": _array(target.values, NUMBERS, store)},
        "findings": [
            {"column": found.column, "message": found.message, "sets_aside": found.sets_aside, "code": found.code}
            for found in setup.findings
        ],
        "overrides": dict(setup.overrides),
        "plan": plan and {"by": plan.by, "column": plan.column, "seed": plan.seed},
        "split": {
            "fit": _array(split.fit, INTEGERS, store),
            "validation": _array(split.validation, INTEGERS, store),
            "test": _array(split.test, INTEGERS, store),
        },
    }


def _table(loaded: LoadedTable, store: Store) -> Json:
    return {
        "source": {"name": loaded.source.name, "content": store(loaded.source.content)},
        "asked": _settings(loaded.asked),
        "used": _settings(loaded.used),
        "sheets": loaded.sheets,
        "notices": loaded.notices,
        "doubts": loaded.doubts,
        "left_out": [
            {"row": rows.row, "count": rows.count, "reason": rows.reason, "text": rows.text} for rows in loaded.left_out
        ],
        "rows": loaded.table.rows,
        "columns": [_column(column, loaded, store) for column in loaded.table],
    }


def _column(column: Column, loaded: LoadedTable, store: Store) -> Json:
    written, unreadable = loaded.formats[column.name], loaded.unreadable.get(column.name)
    return {
        "name": column.name,
        "kind": column.kind,
        "data": _array(column.data, INTEGERS if column.kind is Kind.CATEGORY else NUMBERS, store),
        "levels": column.levels,
        "spellings": column.spellings,
        "decimal": written.decimal,
        "date_order": written.date_order,
        "unreadable": unreadable and {"rows": _array(unreadable.rows, INTEGERS, store), "texts": unreadable.texts},
    }


def _settings(settings: ReadSettings) -> Json:
    return {
        "sheet": settings.sheet,
        "header_row": settings.header_row,
        "header_rows": settings.header_rows,
        "encoding": settings.encoding,
        "separator": settings.separator,
        "decimal": settings.decimal,
        "date_order": settings.date_order,
        "kinds": dict(settings.kinds),
    }


def _array(values: NDArray[np.generic], layout: str, store: Store) -> str:
    return store(values.astype(layout, copy=False).tobytes())
