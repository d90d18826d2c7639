"""The exported `.json` model. The keys written here are the file format, which docs/model-file.md describes."""

import json
import math
from dataclasses import asdict, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import msgspec

from bann_desktop import __version__
from bann_desktop.explain.shap import summary_from_json, summary_from_shares, summary_to_json
from bann_desktop.model.conditions import LARGEST_NUMBER
from bann_desktop.model.dates import EARLIEST, LATEST
from bann_desktop.model.formula import Formula
from bann_desktop.model.metrics import Errors
from bann_desktop.model.number_style import Caption
from bann_desktop.model.parsing import parse_condition, parse_formula
from bann_desktop.model.scoring.decisions import decision_from_json, decision_to_json
from bann_desktop.model.scoring.model import PredictionBands, ScoringModel, SeenColumn
from bann_desktop.model.scoring.ranges import Bands, Counts, ErrorRange, Group, Spread
from bann_desktop.model.spelling import condition_text
from bann_desktop.model.table import Kind, decode_format
from bann_desktop.model.target import NUMBER, SEVERAL, YES_NO
from bann_desktop.support.errors import UserError
from bann_desktop.support.files import open_for_reading, write_text
from bann_desktop.support.saved import (
    DAMAGE,
    Json,
    as_json,
    checked,
    checked_number,
    checked_texts,
    decoded,
    maybe,
    require,
    require_standard,
)

FORMAT, VERSION = "bann-model", 3
LARGEST_FILE = 64 << 20
_LARGEST_MISS = 1e300  # This leaves room to add a prediction without overflow.
_MOST_ROWS = 2**63 - 1


def write_model(model: ScoringModel, path: Path) -> None:
    saved = {"format": FORMAT, "version": VERSION, "written_by": __version__, **_encode(model)}
    text = json.dumps(saved, indent=2, ensure_ascii=False, default=as_json) + "\n"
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
            require_standard(saved)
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
        "is_yes_no": model.kind is YES_NO,
        "exposure": maybe(_encode_column, model.exposure),
        "weight": model.weight,
        "encoding": model.encoding,
        "captions": dict(model.captions),
        "bands": model.bands,
        "rows": model.rows,
        "shares": model.shares,
        "fitted_errors": maybe(_if_finite, model.fitted),
        "held_out_errors": maybe(_if_finite, model.promised),
        "range": maybe(_encode_range, model.error_range),
        "range_columns": dict(model.range_formats),
        "decision": maybe(decision_to_json, model.decision),
        "background": maybe(summary_to_json, model.summary),
    }


def _encode_column(column: SeenColumn) -> Json:
    """The keys of its format stand beside its own."""
    own = asdict(column)
    return {**own.pop("format"), **own}


def _if_finite(errors: Errors) -> Errors | None:
    return errors if math.isfinite(errors.mse) else None  # JSON has no infinity.


def _encode_range(error_range: ErrorRange) -> Json:
    return {
        "share": error_range.share,
        **asdict(error_range.spread),
        "groups": [{"condition": condition_text(group), **asdict(spread)} for group, spread in error_range.groups],
        "never_negative": error_range.never_negative,
        "is_whole": error_range.is_whole,
        "is_promised": error_range.is_promised,
        "widths": error_range.widths and str(error_range.widths).split("\n"),
        "until": error_range.until,
    }


def _decode(saved: Json) -> ScoringModel:
    """The keys that version 1 lacks are read with `get`."""
    model = ScoringModel(
        formula=_decode_formula(saved["formula"]),
        columns={name: _decode_column(column) for name, column in saved["columns"].items()},
        target=maybe(_decode_column, saved["target"]),
        rows=checked(int, saved["rows"]),
        shares=msgspec.convert(saved["shares"], tuple[float, ...] | None),
        fitted=maybe(_decode_errors, saved["fitted_errors"]),
        promised=maybe(_decode_errors, saved["held_out_errors"]),
        error_range=maybe(_decode_range, saved["range"]),
        range_formats={name: decode_format(written) for name, written in saved.get("range_columns", {}).items()},
        decision=maybe(decision_from_json, saved.get("decision")),
        exposure=maybe(_decode_column, saved.get("exposure")),
        weight=maybe(partial(checked, str), saved.get("weight")),
        encoding=maybe(_encoding, saved.get("encoding")),
        bands=msgspec.convert(saved.get("bands"), PredictionBands | None),
        captions=msgspec.convert(saved.get("captions", {}), dict[str, Caption]),
    )
    read = {*model.formula.columns, *model.formula.source_columns}
    # Calculated columns that only lead to others have no entry.
    kinds = {name: kind for name, kind in model.formula.kinds().items() if name in read}
    require(all(model.columns[name].kind is kind for name, kind in kinds.items()))
    groups = model.error_range.groups if model.error_range else ()
    require(all(model.range_formats[group.column].kind is group.needs for group, _ in groups))
    require(len(model.range_formats) <= 1 and 0 <= model.rows <= _MOST_ROWS)
    if bands := model.bands:
        require(len(bands.shares) == len(bands.edges) + 1 and min(bands.shares) > 0)
    if model.error_range and (widths := model.error_range.widths):
        require(widths.kinds().items() <= kinds.items() and isinstance(model.error_range.spread, Bands))
        require(EARLIEST <= (model.error_range.until or 0) <= LATEST)
    require(model.exposure is None or model.exposure.kind is Kind.NUMBER)
    if model.shares is not None:
        require(len(model.shares) == len(model.formula.active_rules) and all(0 <= share <= 1 for share in model.shares))
        require(set(model.columns) == read)
    if saved["version"] == 1:
        summary, is_yes_no = maybe(partial(summary_from_shares, model.formula), model.shares), _was_yes_no(model)
    else:
        summary = maybe(lambda kept: summary_from_json(kept, model.formula), saved["background"])
        is_yes_no = checked(bool, saved["is_yes_no"])
    return replace(model, kind=SEVERAL if model.formula.among else YES_NO if is_yes_no else NUMBER, summary=summary)


def _decode_formula(lines: object) -> Formula:
    return parse_formula("\n".join(checked_texts(lines)))


def _was_yes_no(model: ScoringModel) -> bool:
    """Version 1 does not say. It gave no range to a target of zeros and ones."""
    spans_one = model.target is not None and (model.target.low, model.target.high) == (0, 1)
    return model.formula.positive is not None or (spans_one and model.error_range is None)


def _encoding(saved: object) -> str:
    name = checked(str, saved)
    "any text".encode(name)  # This fails unless it names a text encoding.
    return name


def _decode_column(saved: Json) -> SeenColumn:
    column = decoded(SeenColumn, saved | {"format": decode_format(saved)}, "is_flag")
    require((column.low is None) == (column.high is None))
    if column.low is not None and column.high is not None:
        require(column.kind is not Kind.CATEGORY and column.low <= column.high)
        require(column.kind is not Kind.DATE or EARLIEST <= column.low <= column.high <= LATEST)
    return column


def _decode_errors(saved: Json) -> Errors:
    errors = msgspec.convert(saved, Errors)  # An older file lacks some of the fields that have defaults.
    require(0 < errors.rows <= _MOST_ROWS and errors.typical_miss >= 0 and errors.mse >= 0)
    shares = errors.auc, errors.top_tenth, errors.bottom_tenth, errors.share_right
    require(all(0 <= (share or 0) <= 1 + 1e-9 for share in shares))
    return errors


def _decode_range(saved: Json) -> ErrorRange:
    share = checked_number(saved["share"])
    require(0 < share < 1)
    return ErrorRange(
        share,
        _decode_spread(saved),
        tuple(map(_decode_group, saved.get("groups", ()))),
        never_negative=checked(bool, saved["never_negative"]),
        is_whole=checked(bool, saved.get("is_whole", False)),
        is_promised=checked(bool, saved.get("is_promised", True)),
        widths=maybe(_decode_formula, saved.get("widths")),
        until=maybe(checked_number, saved.get("until")),
    )


def _decode_group(saved: Json) -> tuple[Group, Spread]:
    group = parse_condition(checked(str, saved["condition"]))
    if not isinstance(group, Group):
        raise TypeError("expected a group of rows")
    return group, _decode_spread(saved)


def _decode_spread(saved: Json) -> Spread:
    if "overdispersion" in saved:
        counts = decoded(Counts, saved)
        require(0 <= counts.overdispersion <= LARGEST_NUMBER)
        return counts
    bands = decoded(Bands, saved, "power")
    require(len(bands.lows) == len(bands.edges) + 1 and all(low < high for low, high in pairwise(bands.edges)))
    ends = zip(bands.lows, bands.highs, strict=True)
    require(0 <= bands.power <= 1 and all(-_LARGEST_MISS < low <= high < _LARGEST_MISS for low, high in ends))
    return bands
