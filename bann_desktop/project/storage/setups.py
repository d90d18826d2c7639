"""Setups, their tables and the file last scored as JSON values, and back. The keys are part of the file format.

A project file keeps its arrays beside its JSON.
"""

from collections.abc import Callable
from dataclasses import asdict, replace
from itertools import chain

import msgspec
import numpy as np
from numpy.typing import NDArray

from bann_desktop.data.category_orders import checked_knowledge
from bann_desktop.data.checks import Code, Finding
from bann_desktop.data.exclusions import Exclusion, Filter, PickedRows
from bann_desktop.data.fold_plans import FoldPlan
from bann_desktop.data.formats.workbook import content_to_keep
from bann_desktop.data.loaded import LeftOut, LoadedTable, ReadSettings, Source, Unreadable
from bann_desktop.model.calculated import with_calculated
from bann_desktop.model.folds import Fold, Folds, FoldsBy
from bann_desktop.model.formula import Formula
from bann_desktop.model.knowledge import Knowledge
from bann_desktop.model.number_style import Caption
from bann_desktop.model.parsing import parse_condition, parse_definition
from bann_desktop.model.series import decode_series
from bann_desktop.model.spelling import condition_text
from bann_desktop.model.table import Column, Kind, Table, decode_format
from bann_desktop.model.target import Target
from bann_desktop.project.analysis import ScoringRequest
from bann_desktop.project.setup import Setup
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.support.saved import Json, checked, checked_texts, decoded, maybe, require, require_standard

Store = Callable[[bytes], str]  # Keeps bulk data, and gives it a name.
Fetch = Callable[[str], bytes]

NUMBERS, INTEGERS = "<f8", "<i4"  # The file is little-endian on every machine.

_ROW_LIMIT = 2**31 - 1
# Version 1 saved a finding's message, but not its reason alone.
_VERSION_1_REASONS = {
    Code.CONSTANT: "it is the same in every row",
    Code.IDENTIFIER: "it looks like an ID, so it says nothing about new rows",
    Code.FREE_TEXT: "it is free text, which seldom repeats",
    Code.GIVES_AWAY: "it gives the answer away",
}


def store_array(values: NDArray[np.generic], layout: str, store: Store) -> str:
    return store(values.astype(layout, copy=False).tobytes())


def read_numbers(content: bytes, count: int) -> Floats:
    values = np.frombuffer(content, NUMBERS).astype(np.float64, copy=False)
    require(len(values) == count and not np.isinf(values).any())
    return values


def read_integers(content: bytes, lowest: int, limit: int) -> Ints:
    """Each must be at least `lowest`, and under `limit`."""
    values = np.frombuffer(content, INTEGERS).astype(np.int32, copy=False)
    require(bool(np.all((lowest <= values) & (values < limit))))
    return values


def encode_table(loaded: LoadedTable, store: Store) -> Json:
    content = content_to_keep(loaded.source, loaded.used.sheet, ())
    return {
        "source": {"name": loaded.source.name, "content": store(content)},
        "asked": loaded.asked,
        "used": loaded.used,
        "sheets": [title for title in loaded.sheets if title == loaded.used.sheet],
        "notices": loaded.notices,
        "doubts": loaded.doubts,
        "left_out": loaded.left_out,
        "rows": loaded.table.rows,
        "columns": [_encode_column(column, loaded, store) for column in loaded.table],
    }


def _encode_column(column: Column, loaded: LoadedTable, store: Store) -> Json:
    written, unreadable = loaded.formats[column.name], loaded.unreadable.get(column.name)
    return {
        "name": column.name,
        **asdict(written),
        "data": store_array(column.data, INTEGERS if column.kind is Kind.CATEGORY else NUMBERS, store),
        "levels": column.levels,
        "spellings": column.spellings,
        "unreadable": unreadable and {"rows": store_array(unreadable.rows, INTEGERS, store), "texts": unreadable.texts},
    }


def decode_table(saved: Json, fetch: Fetch) -> LoadedTable:
    rows, columns = checked(int, saved["rows"]), saved["columns"]
    table = Table(tuple(_decode_column(column, rows, fetch) for column in columns), rows)
    require(rows > 0 and 0 < len(table.names) == len(columns))
    return LoadedTable(
        source=Source(checked(str, saved["source"]["name"]), fetch(saved["source"]["content"])),
        table=table,
        asked=_decode_settings(saved["asked"]),
        used=_decode_settings(saved["used"]),
        formats={column["name"]: decode_format(column) for column in columns},
        sheets=checked_texts(saved["sheets"]),
        notices=checked_texts(saved["notices"]),
        doubts=checked_texts(saved.get("doubts", [])),
        left_out=tuple(decoded(LeftOut, rows) for rows in saved["left_out"]),
        unreadable={
            column["name"]: Unreadable(read_integers(fetch(cells["rows"]), 0, rows), checked_texts(cells["texts"]))
            for column in columns
            if (cells := column["unreadable"])
        },
    )


def _decode_column(saved: Json, rows: int, fetch: Fetch) -> Column:
    kind, levels, content = Kind(saved["kind"]), checked_texts(saved["levels"]), fetch(saved["data"])
    data = read_integers(content, -1, len(levels)) if kind is Kind.CATEGORY else read_numbers(content, rows)
    require(len(data) == rows)
    column = Column(checked(str, saved["name"]), kind, data, levels, checked_texts(saved["spellings"]))
    # Releases 1 and 2 kept two levels apart that differ only by a no-break space.
    has_twins = "\xa0" in "".join(levels) and len(column.level_codes) < len(levels)
    return Column.of_codes(column.name, column.codes, levels) if has_twins else column


def _decode_settings(saved: Json) -> ReadSettings:
    return decoded(ReadSettings, saved, "dropped_rows", "kept_rows", "turns_columns", "joins_dates", "summary")


def encode_scoring(request: ScoringRequest, formula: Formula | None, store: Store) -> Json:
    def encode_source(source: Source) -> Json:
        names = [request.renames.get(name, name) for name in formula.source_columns] if formula else []
        return {"name": source.name, "content": store(content_to_keep(source, request.settings.sheet, names))}

    source = maybe(encode_source, request.source)
    return {"source": source, "settings": request.settings, "renames": dict(request.renames)}


def decode_scoring(saved: Json, fetch: Fetch) -> ScoringRequest:
    return ScoringRequest(
        maybe(lambda source: Source(checked(str, source["name"]), fetch(source["content"])), saved["source"]),
        _decode_settings(saved["settings"]),
        {name: checked(str, new_name) for name, new_name in saved["renames"].items()},
    )


def encode_setup(setup: Setup, table: int, folds: int, store: Store) -> Json:
    answers = setup.answers
    return {
        "table": table,
        "target": answers and _encode_answers(answers, store),
        "weight": setup.weight,
        "exposure": setup.exposure,
        "findings": setup.findings,
        "overrides": dict(setup.overrides),
        "directions": dict(setup.knowledge.directions),
        "orders": dict(setup.knowledge.orders),
        "calculated": [str(definition) for definition in setup.definitions],
        "left_out": [_encode_exclusion(exclusion, store) for exclusion in setup.exclusions],
        "captions": dict(setup.captions),
        "plan": setup.plan,
        "folds": folds,
    }


def decode_setup(saved: Json, loaded: LoadedTable, folds: Folds, fetch: Fetch) -> Setup:
    """Version 1 has none of the keys that are read with `get`."""
    definitions = tuple(map(parse_definition, checked_texts(saved.get("calculated", []))))
    table = with_calculated(loaded.table, definitions)
    setup = Setup(
        loaded=loaded,
        table=table,
        findings=tuple(map(_decode_finding, saved["findings"])),
        answers=maybe(lambda target: _decode_answers(target, table, fetch), saved["target"]),
        weight=maybe(lambda name: table[name].name, saved.get("weight")),
        exposure=maybe(lambda name: table[name].name, saved.get("exposure")),
        overrides={name: bool(used) for name, used in saved["overrides"].items()},
        plan=maybe(lambda plan: decoded(FoldPlan, plan, "forecasts"), saved["plan"]),
        folds=folds,
        knowledge=checked_knowledge(msgspec.convert(saved, Knowledge), table),
        definitions=definitions,
        exclusions=tuple(_decode_exclusion(exclusion, table, fetch) for exclusion in saved.get("left_out", [])),
        captions={name: decoded(Caption, one) for name, one in saved.get("captions", {}).items()},
    )
    target = setup.learnt_target()
    require_standard([saved["plan"], saved.get("captions")])
    require_folds_fit(folds, table)
    if target is not None:
        require(len(folds.learnt) > 0 and not np.isnan(target.values[np.append(folds.learnt, folds.held_out)]).any())
    return replace(setup, target=target)


def _encode_answers(answers: Target, store: Store) -> Json:
    values = answers.values if answers.codes is None else answers.codes.astype(np.float64)
    stored = store_array(values, NUMBERS, store)
    return {"name": answers.name, "positive": answers.positive, "values": stored, "among": answers.among}


def _decode_answers(saved: Json, table: Table, fetch: Fetch) -> Target:
    name, values = table[saved["name"]].name, read_numbers(fetch(saved["values"]), table.rows)
    positive = checked_texts(saved["positive"]) if isinstance(saved["positive"], list) else saved["positive"]
    if among := checked_texts(saved.get("among", [])):
        require(bool(np.isin(values, range(-1, len(among))).all()))
        return Target.several(name, values.astype(np.intp), among).for_answer(checked(str, positive))
    return Target.of(name, values, positive if isinstance(positive, tuple) else maybe(str, positive))


def _decode_finding(saved: Json) -> Finding:
    finding = decoded(Finding, saved, "reason", "same_as")
    return replace(finding, reason=_VERSION_1_REASONS[finding.code]) if saved.get("sets_aside") else finding


def encode_folds(folds: Folds, store: Store) -> Json:
    def stored(rows: Ints) -> str:
        return store_array(rows, INTEGERS, store)

    return {
        "by": folds.by,
        "column": folds.column,
        "learnt": stored(folds.learnt),
        "folds": [{"fit": stored(fold.fit), "held_out": stored(fold.held_out)} for fold in folds.folds],
        "sealed": stored(folds.sealed),
        "clusters": maybe(stored, folds.clusters),
        "series": folds.series,
    }


def decode_folds(saved: Json, fetch: Fetch) -> Folds:
    def rows(name: str) -> Ints:
        return read_integers(fetch(name), 0, _ROW_LIMIT)

    folds = tuple(Fold(rows(fold["fit"]), rows(fold["held_out"])) for fold in saved["folds"])
    by, column = maybe(FoldsBy, saved["by"]), maybe(str, saved["column"])
    require((by is None) == (not folds) and (column is None) == (by in (None, FoldsBy.RANDOM)))
    clusters = maybe(lambda name: read_integers(fetch(name), -_ROW_LIMIT, _ROW_LIMIT), saved["clusters"])
    series = maybe(decode_series, saved.get("series"))
    return Folds(rows(saved["learnt"]), folds, by, column, rows(saved["sealed"]), clusters, series)


def require_folds_fit(folds: Folds, table: Table) -> None:
    every = (folds.learnt, folds.sealed, *chain.from_iterable(folds.folds))
    require(all(rows.max(initial=-1) < table.rows for rows in every) and all(len(fold.fit) for fold in folds.folds))
    require(folds.clusters is None or len(folds.clusters) == table.rows)
    require(folds.series is None or folds.series.suits(table))


def _encode_exclusion(exclusion: Exclusion, store: Store) -> Json:
    rows = store_array(exclusion.rows, INTEGERS, store)
    if isinstance(exclusion, Filter):
        return {"condition": condition_text(exclusion.condition), "except": rows}
    return {"reason": exclusion.reason, "rows": rows, "are_slips": exclusion.are_slips}


def _decode_exclusion(saved: Json, table: Table, fetch: Fetch) -> Exclusion:
    if "condition" in saved:
        condition = parse_condition(checked(str, saved["condition"]), table)
        return Filter(condition, read_integers(fetch(saved["except"]), 0, table.rows))
    rows = read_integers(fetch(saved["rows"]), 0, table.rows)
    return PickedRows(checked(str, saved["reason"]), rows, checked(bool, saved.get("are_slips", False)))
