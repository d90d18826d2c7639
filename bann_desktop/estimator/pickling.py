"""What a fitted estimator remembers of its rows, and the form in which it is pickled with its formula.

A pickle holds only text, numbers and arrays, so it does not depend on how the package's classes are named or built.
That form is promised for good: a change to it takes a new version, and the older ones must still be read.
"""

import sys
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any

from bann_desktop.model.conditions import AllOf, Blank, OneOf, Term, Threshold, WeightedSum
from bann_desktop.model.dates import Part
from bann_desktop.model.formula import Formula
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.rules import Rule
from bann_desktop.model.table import Column, ColumnFormat, DateOrder, Kind, Table
from bann_desktop.support.arrays import Floats
from bann_desktop.support.errors import UserError

VERSION = 3  # Version 2 differs only in what its formula can say. Release 1 pickled its objects, and named no version.


class _Dropped:
    """Stands in for a part of release 1's explainer, which is built again from the background."""


# The classes that release 1's pickles name, by the module that held them then. These names are stored data.
_OLD_NAMES: dict[str, dict[str, type]] = {
    "model.formula": {"Formula": Formula, "Rule": Rule},
    "model.conditions": {
        "Threshold": Threshold,
        "OneOf": OneOf,
        "Blank": Blank,
        "Term": Term,
        "WeightedSum": WeightedSum,
        "AllOf": AllOf,
    },
    "model.dates": {"Part": Part},
    "model.column_format": {"ColumnFormat": ColumnFormat, "DateOrder": DateOrder},
    "model.table": {"Kind": Kind, "Column": Column, "Table": Table},
    "explain.shap": {"Explainer": _Dropped},
    "explain.games": {"PatternGame": _Dropped, "SumGame": _Dropped},
    "explain.ranks": {"Rows": _Dropped, "Ranks": _Dropped},
}


@dataclass(frozen=True, eq=False)
class FitRows:
    """`background` has the formula's columns, against which SHAP values are measured. `kinds` has every column."""

    kinds: dict[str, Kind]
    background: Table
    weights: Floats | None


def encode(formula: Formula, rows: FitRows) -> dict[str, Any]:
    """A column's `data` are its numbers, its dates in seconds, or its places in `levels` with -1 for a blank."""
    return {
        "version": VERSION,
        "formula": str(formula),
        "kinds": {name: kind.value for name, kind in rows.kinds.items()},
        "rows": rows.background.rows,
        "background": {column.name: {"data": column.data, "levels": column.levels} for column in rows.background},
        "weights": rows.weights,
    }


def decode(saved: dict[str, Any]) -> tuple[Formula, FitRows]:
    if saved["version"] > VERSION:
        raise UserError("This estimator was pickled by a newer release of BANN Desktop. Upgrade to load it.")
    kinds = {name: Kind(kind) for name, kind in saved["kinds"].items()}
    columns = (Column(name, kinds[name], held["data"], held["levels"]) for name, held in saved["background"].items())
    return parse_formula(saved["formula"]), FitRows(kinds, Table(tuple(columns), saved["rows"]), saved["weights"])


def upgraded(state: dict[str, Any]) -> dict[str, Any]:
    """Release 1's state of a regressor in today's form. Its objects are rebuilt, since they lack the newer fields."""
    private = {"formula_", "_formats", "_background", "_explainer"}
    current = {name: value for name, value in state.items() if name not in private}
    current |= {"style": "network", "scale": None, "monotonic_cst": None}
    if "formula_" in state:
        kinds = {name: written.kind for name, written in state["_formats"].items()}
        current["_saved"] = encode(state["formula_"], FitRows(kinds, state["_background"], None))
    return current


def _restore_old_names() -> None:
    """`pickle.load` imports the estimator's own class before any class within it, so this runs in time."""
    for place, classes in _OLD_NAMES.items():
        path = f"bann_desktop.{place}"
        try:
            module = import_module(path)
        except ModuleNotFoundError:
            module = sys.modules[path] = ModuleType(path)
        for name, current in classes.items():
            vars(module).setdefault(name, current)


_restore_old_names()
