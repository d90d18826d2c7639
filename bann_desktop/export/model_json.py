"""The exported `.json` model. The keys written here are the file format, which docs/model-file.md describes."""

import json
from itertools import pairwise
from pathlib import Path
from typing import Any

from bann_desktop import __version__
from bann_desktop.model.column_format import ColumnFormat, DateOrder
from bann_desktop.model.dates import EARLIEST, LATEST
from bann_desktop.model.metrics import Errors
from bann_desktop.model.scoring_model import ErrorRange, ScoringModel, SeenColumn
from bann_desktop.model.table import Kind
from bann_desktop.model.text.parsing import parse_formula
from bann_desktop.support.errors import UserError
from bann_desktop.support.files import open_for_reading, write_text
from bann_desktop.support.saved import DAMAGE, Json, checked, checked_texts, maybe, require

FORMAT, VERSION = "bann-model", 1
LARGEST_FILE = 64 << 20
_LARGEST = 1e300  # Leaves room to add two numbers.


def write_model(model: ScoringModel, path: Path) -> None:
    saved = {"format": FORMAT, "version": VERSION, "written_by": __version__, **_encode(model)}
    text = json.dumps(saved, indent=2, ensure_ascii=False) + "\n"
    _check_size(len(text.encode("utf-8")), path)  # Never write what could not be opened again.
    write_text(path, text)


def read_model(path: Path) -> ScoringModel:
    with open_for_reading(path) as file:
        content = file.read(LARGEST_FILE + 1)
    _check_size(len(content), path)
    try:
        saved = json.loads(content)
        require(saved["format"] == FORMAT and checked(int, saved["version"]) >= 1)
        if saved["version"] <= VERSION:
            return _decode(saved)
    except DAMAGE:
        raise UserError(f'"{path.name}" is damaged, or is not a BANN model. Export the model again.') from None
    raise UserError(f'"{path.name}" was saved by a newer version of BANN Desktop. Update the app to open it.')


def _check_size(size: int, path: Path) -> None:
    if size > LARGEST_FILE:
        raise UserError(f'"{path.name}" is too large: a model file can hold {LARGEST_FILE >> 20} MB.')


def _encode(model: ScoringModel) -> Json:
    return {
        "formula": str(model.formula).split("\n"),
        "columns": {name: _encode_column(column) for name, column in model.columns.items()},
        "target": maybe(_encode_column, model.target),
        "rows": model.rows,
        "shares": model.shares,
        "fitted_errors": maybe(_encode_errors, model.fitted),
        "held_out_errors": maybe(_encode_errors, model.promised),
        "range": maybe(_encode_range, model.error_range),
    }


def _encode_column(column: SeenColumn) -> Json:
    return {
        "kind": column.kind,
        "decimal": column.format.decimal,
        "date_order": column.format.date_order,
        "low": column.low,
        "high": column.high,
        "levels": column.levels,
        "spellings": column.spellings,
        "has_blanks": column.has_blanks,
    }


def _encode_errors(errors: Errors) -> Json:
    return {
        "rows": errors.rows,
        "typical_miss": errors.typical_miss,
        "mse": errors.mse,
        "r2": errors.r2,
        "bias": errors.bias,
    }


def _encode_range(error_range: ErrorRange) -> Json:
    return {
        "share": error_range.share,
        "edges": error_range.edges,
        "lows": error_range.lows,
        "highs": error_range.highs,
        "never_negative": error_range.never_negative,
    }


def _decode(saved: Json) -> ScoringModel:
    model = ScoringModel(
        formula=parse_formula("\n".join(checked_texts(saved["formula"]))),
        columns={name: _decode_column(column) for name, column in saved["columns"].items()},
        target=maybe(_decode_column, saved["target"]),
        rows=_count(saved["rows"]),
        shares=maybe(_numbers, saved["shares"]),
        fitted=maybe(_decode_errors, saved["fitted_errors"]),
        promised=maybe(_decode_errors, saved["held_out_errors"]),
        error_range=maybe(_decode_range, saved["range"]),
    )
    require(all(model.columns[name].kind is kind for name, kind in model.formula.kinds().items()))
    require(set(model.columns) <= set(model.formula.columns))
    if model.shares is not None:
        require(len(model.shares) == len(model.formula.active_rules) and all(0 <= share <= 1 for share in model.shares))
        require(len(model.columns) == len(model.formula.columns))
    return model


def _decode_column(saved: Json) -> SeenColumn:
    kind, low, high = Kind(saved["kind"]), maybe(_number, saved["low"]), maybe(_number, saved["high"])
    require(saved["decimal"] in (None, ".", ",") and (low is None) == (high is None))
    if low is not None and high is not None:
        require(kind is not Kind.CATEGORY and low <= high)
        require(kind is not Kind.DATE or EARLIEST <= low <= high <= LATEST)
    written = ColumnFormat(kind, saved["decimal"], maybe(DateOrder, saved["date_order"]))
    levels, spellings = checked_texts(saved["levels"]), checked_texts(saved["spellings"])
    return SeenColumn(written, low, high, levels, spellings, checked(bool, saved["has_blanks"]))


def _decode_errors(saved: Json) -> Errors:
    rows, typical_miss, mse = _count(saved["rows"]), _number(saved["typical_miss"]), _number(saved["mse"])
    require(rows > 0 and typical_miss >= 0 and mse >= 0)
    return Errors(rows, typical_miss, mse, maybe(_number, saved["r2"]), _number(saved["bias"]))


def _decode_range(saved: Json) -> ErrorRange:
    share, (edges, lows, highs) = _number(saved["share"]), (_numbers(saved[key]) for key in ("edges", "lows", "highs"))
    require(0 < share < 1 and len(lows) == len(edges) + 1 and all(low < high for low, high in pairwise(edges)))
    require(all(low <= high for low, high in zip(lows, highs, strict=True)))
    return ErrorRange(share, edges, lows, highs, checked(bool, saved["never_negative"]))


def _number(saved: Any) -> float:
    require(type(saved) in (int, float) and abs(saved) < _LARGEST)
    return float(saved)


def _count(saved: object) -> int:
    count = checked(int, saved)
    require(0 <= count < 2**63)
    return count


def _numbers(saved: object) -> tuple[float, ...]:
    return tuple(map(_number, checked(list, saved)))
