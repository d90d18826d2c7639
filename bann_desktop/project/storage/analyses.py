"""An analysis as JSON values, and back. The keys are the file format, which docs/project-file.md describes.

Anything out of shape raises one of `DAMAGE`, here and not later in the window.
"""

from collections.abc import Callable, Hashable
from functools import cache
from typing import Generic, TypeVar

from bann_desktop.data.loaded import LoadedTable
from bann_desktop.model.conditions import RuleKind
from bann_desktop.model.formula import Formula
from bann_desktop.model.text.parsing import parse_formula
from bann_desktop.project.analysis import Analysis, Entry
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import Curve, State, can_read
from bann_desktop.project.storage.bulk import Fetch, Store
from bann_desktop.project.storage.setups import decode_setup, encode_setup
from bann_desktop.project.storage.tables import decode_table, encode_table
from bann_desktop.project.verdicts.review import Effect
from bann_desktop.support.saved import Json, checked, maybe, require
from bann_desktop.training.options import Method, Options
from bann_desktop.training.step import Step

_T = TypeVar("_T", bound=Hashable)


def encode(analysis: Analysis, store: Store) -> Json:
    tables = _Shared[LoadedTable](lambda loaded: encode_table(loaded, store))
    setups = _Shared[Setup](lambda setup: encode_setup(setup, tables.index(setup.loaded), store))
    curves = _Shared[Curve](_encode_curve)
    options = analysis.options
    return {
        "history": [_encode_entry(entry, setups, curves) for entry in analysis.entries],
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


def _encode_entry(entry: Entry, setups: _Shared[Setup], curves: _Shared[Curve]) -> Json:
    state, effect = entry.state, entry.effect
    return {
        "description": entry.description,
        "note": entry.note,
        "effect": effect
        and {"typical_miss": effect.typical_miss, "mse": effect.mse, "rows_affected": effect.rows_affected},
        "setup": setups.index(state.setup),
        "curve": state.curve and curves.index(state.curve),
        "formula": _encode_formula(state.formula),
        "trained": _encode_formula(state.trained),
        "before_refit": _encode_formula(state.before_refit),
        "on_all_rows": state.on_all_rows,
        "resplit": state.resplit,
    }


def _encode_formula(formula: Formula | None) -> str | None:
    return None if formula is None else str(formula)


def _encode_curve(curve: Curve) -> Json:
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


def decode(saved: Json, fetch: Fetch) -> Analysis:
    tables = [decode_table(table, fetch) for table in saved["tables"]]
    setups = [decode_setup(setup, tables[setup["table"]], fetch) for setup in saved["setups"]]
    curves = [_decode_curve(curve) for curve in saved["curves"]]
    parse = cache(parse_formula)  # Most steps repeat the trained formula.
    entries = tuple(_decode_entry(entry, setups, curves, parse) for entry in saved["history"])
    for setup, curve in {(entry.state.setup, entry.state.curve) for entry in entries}:
        require(curve is None or can_read(setup.table, *curve.formulas))
    require(0 <= checked(int, saved["position"]) < len(entries))
    return Analysis(entries, saved["position"], _decode_options(saved["options"]))


def _decode_options(saved: Json) -> Options:
    return Options(
        method=Method(saved["method"]),
        max_columns=checked(int, saved["max_columns"]),
        kinds=frozenset(map(RuleKind, saved["kinds"])),
        max_rules=checked(int, saved["max_rules"]),
        max_formula_columns=maybe(int, saved["max_formula_columns"]),
        seed=checked(int, saved["seed"]),
    )


def _decode_entry(saved: Json, setups: list[Setup], curves: list[Curve], parse: Callable[[str], Formula]) -> Entry:
    setup = setups[saved["setup"]]
    curve = None if saved["curve"] is None else curves[saved["curve"]]
    formula, trained, before_refit = (maybe(parse, saved[key]) for key in ("formula", "trained", "before_refit"))
    require(can_read(setup.table, formula, trained, before_refit))
    require(formula is None or formula.target == setup.require_target().name)
    state = State(setup, formula, curve, trained, bool(saved["on_all_rows"]), before_refit, bool(saved["resplit"]))
    return Entry(
        state, checked(str, saved["description"]), checked(str, saved["note"]), maybe(_decode_effect, saved["effect"])
    )


def _decode_effect(saved: Json) -> Effect:
    return Effect(float(saved["typical_miss"]), float(saved["mse"]), maybe(int, saved["rows_affected"]))


def _decode_curve(saved: Json) -> Curve:
    steps = tuple(
        Step(
            parse_formula(step["formula"]),
            float(step["fit_mse"]),
            maybe(float, step["validation_mse"]),
            maybe(float, step["folds_mse"]),
        )
        for step in saved["steps"]
    )
    require(0 <= checked(int, saved["recommended"]) < len(steps))
    return Curve(steps, saved["recommended"])
