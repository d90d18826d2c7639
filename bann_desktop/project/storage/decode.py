"""JSON values back to an analysis. Anything out of shape raises one of `DAMAGE`, here and not later in the window."""

from collections.abc import Callable
from functools import cache

import numpy as np

from bann_desktop.data.checks import Finding
from bann_desktop.data.loaded import LeftOut, LoadedTable, ReadSettings, Source, Unreadable
from bann_desktop.data.splits import SplitBy, SplitPlan
from bann_desktop.model.column_format import ColumnFormat, DateOrder
from bann_desktop.model.formula import Formula
from bann_desktop.model.split import Split
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.model.target import Target
from bann_desktop.model.text.parsing import parse_formula
from bann_desktop.project.analysis import Analysis, Entry
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import Curve, State, can_read
from bann_desktop.project.storage.encode import INTEGERS, NUMBERS
from bann_desktop.project.verdicts.review import Effect
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.support.saved import Json, checked, checked_texts, maybe, require
from bann_desktop.training.options import Method, Options, RuleKind
from bann_desktop.training.step import Step

Fetch = Callable[[str], bytes]


def decode(saved: Json, fetch: Fetch) -> Analysis:
    tables = [_table(table, fetch) for table in saved["tables"]]
    setups = [_setup(setup, tables[setup["table"]], fetch) for setup in saved["setups"]]
    curves = [_curve(curve) for curve in saved["curves"]]
    parse = cache(parse_formula)  # Most steps repeat the trained formula.
    entries = tuple(_entry(entry, setups, curves, parse) for entry in saved["history"])
    for setup, curve in {(entry.state.setup, entry.state.curve) for entry in entries}:
        require(curve is None or can_read(setup.table, *curve.formulas))
    require(0 <= checked(int, saved["position"]) < len(entries))
    return Analysis(entries, saved["position"], _options(saved["options"]))


def _options(saved: Json) -> Options:
    return Options(
        method=Method(saved["method"]),
        max_columns=checked(int, saved["max_columns"]),
        kinds=frozenset(map(RuleKind, saved["kinds"])),
        max_rules=checked(int, saved["max_rules"]),
        max_formula_columns=maybe(int, saved["max_formula_columns"]),
        seed=checked(int, saved["seed"]),
    )


def _entry(saved: Json, setups: list[Setup], curves: list[Curve], parse: Callable[[str], Formula]) -> Entry:
    setup = setups[saved["setup"]]
    curve = None if saved["curve"] is None else curves[saved["curve"]]
    formula, trained, before_refit = (maybe(parse, saved[key]) for key in ("formula", "trained", "before_refit"))
    require(can_read(setup.table, formula, trained, before_refit))
    require(formula is None or formula.target == setup.require_target().name)
    state = State(setup, formula, curve, trained, bool(saved["on_all_rows"]), before_refit, bool(saved["resplit"]))
    return Entry(
        state, checked(str, saved["description"]), checked(str, saved["note"]), maybe(_effect, saved["effect"])
    )


def _effect(saved: Json) -> Effect:
    return Effect(float(saved["typical_miss"]), float(saved["mse"]), maybe(int, saved["rows_affected"]))


def _curve(saved: Json) -> Curve:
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


def _setup(saved: Json, loaded: LoadedTable, fetch: Fetch) -> Setup:
    rows = loaded.table.rows
    split = Split(*(_integers(fetch(saved["split"][part]), 0, rows) for part in ("fit", "validation", "test")))
    target, plan = saved["target"], saved["plan"]
    if target is not None:
        values = _numbers(fetch(target["values"]), rows)
        require(len(split.fit) > 0 and not np.isnan(values[np.concatenate([split.fit, split.validation])]).any())
        target = Target(loaded.table[target["name"]].name, values, maybe(str, target["positive"]))
    return Setup(
        loaded=loaded,
        findings=tuple(
            Finding(maybe(str, found["column"]), str(found["message"]), bool(found["sets_aside"]), str(found["code"]))
            for found in saved["findings"]
        ),
        target=target,
        overrides={name: bool(used) for name, used in saved["overrides"].items()},
        plan=plan and SplitPlan(SplitBy(plan["by"]), maybe(str, plan["column"]), checked(int, plan["seed"])),
        split=split,
    )


def _table(saved: Json, fetch: Fetch) -> LoadedTable:
    rows, columns = checked(int, saved["rows"]), saved["columns"]
    table = Table(tuple(_column(column, rows, fetch) for column in columns), rows)
    require(rows > 0 and 0 < len(table.names) == len(columns))
    return LoadedTable(
        source=Source(checked(str, saved["source"]["name"]), fetch(saved["source"]["content"])),
        table=table,
        asked=_settings(saved["asked"]),
        used=_settings(saved["used"]),
        formats={
            column["name"]: ColumnFormat(
                Kind(column["kind"]), maybe(str, column["decimal"]), maybe(DateOrder, column["date_order"])
            )
            for column in columns
        },
        sheets=checked_texts(saved["sheets"]),
        notices=checked_texts(saved["notices"]),
        doubts=checked_texts(saved.get("doubts", [])),
        left_out=tuple(
            LeftOut(int(left["row"]), int(left["count"]), str(left["reason"]), str(left["text"]))
            for left in saved["left_out"]
        ),
        unreadable={
            column["name"]: Unreadable(_integers(fetch(cells["rows"]), 0, rows), checked_texts(cells["texts"]))
            for column in columns
            if (cells := column["unreadable"])
        },
    )


def _column(saved: Json, rows: int, fetch: Fetch) -> Column:
    kind, levels, content = Kind(saved["kind"]), checked_texts(saved["levels"]), fetch(saved["data"])
    data = _integers(content, -1, len(levels)) if kind is Kind.CATEGORY else _numbers(content, rows)
    require(len(data) == rows)
    return Column(checked(str, saved["name"]), kind, data, levels, checked_texts(saved["spellings"]))


def _settings(saved: Json) -> ReadSettings:
    return ReadSettings(
        sheet=maybe(str, saved["sheet"]),
        header_row=maybe(int, saved["header_row"]),
        header_rows=maybe(int, saved["header_rows"]),
        encoding=maybe(str, saved["encoding"]),
        separator=maybe(str, saved["separator"]),
        decimal=maybe(str, saved["decimal"]),
        date_order=maybe(DateOrder, saved["date_order"]),
        kinds={name: Kind(kind) for name, kind in saved["kinds"].items()},
    )


def _numbers(content: bytes, count: int) -> Floats:
    values = np.frombuffer(content, NUMBERS).astype(np.float64, copy=False)
    require(len(values) == count and not np.isinf(values).any())
    return values


def _integers(content: bytes, lowest: int, limit: int) -> Ints:
    values = np.frombuffer(content, INTEGERS).astype(np.int32, copy=False)
    require(bool(np.all((lowest <= values) & (values < limit))))
    return values
