"""Arrays and DataFrames as typed tables. Their types are taken as they are: nothing is guessed from text.

Durations become numbers of seconds, as they do in a file.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from bann_desktop.model.column_format import ColumnFormat
from bann_desktop.model.decimals import exact_text
from bann_desktop.model.names import unused_name
from bann_desktop.model.table import Column, Kind, Table
from bann_desktop.support.errors import UserError

_NUMBERS = frozenset({"integer", "floating", "mixed-integer-float", "decimal", "empty"})
_DURATIONS = frozenset({"timedelta64", "timedelta"})
_DATES = frozenset({"datetime64", "datetime", "date"})


def table_from_frame(frame: Any, known: Mapping[str, ColumnFormat] | None = None) -> Table:
    """Columns with no name are called x0, x1... `known` gives the kinds that columns had in training."""
    if not isinstance(frame, pd.DataFrame):
        array = np.asarray(frame, dtype=object if isinstance(frame, list | tuple) else None)
        if array.ndim != 2:
            raise UserError(
                f"Expected a table with rows and columns (a 2D array), not {array.ndim}D. Reshape your data."
            )
        frame = pd.DataFrame(array)
    columns: dict[str, Column] = {}
    for index, (label, series) in enumerate(frame.items()):
        name = label if isinstance(label, str) and label.strip() else f"x{index}"
        name = unused_name(name, columns) if name in columns else name
        columns[name] = _column(name, series, known[name].kind if known and name in known else _kind(series))
    return Table(tuple(columns.values()), len(frame))


def _inferred_type(series: "pd.Series[Any]") -> str:
    return types.infer_dtype(series.dropna() if series.dtype == object else series)


def _kind(series: "pd.Series[Any]") -> Kind:
    inferred = _inferred_type(series)
    if inferred in _NUMBERS | _DURATIONS:
        return Kind.NUMBER
    return Kind.DATE if inferred in _DATES else Kind.CATEGORY


def _column(name: str, series: "pd.Series[Any]", kind: Kind) -> Column:
    if types.is_complex_dtype(series):
        raise UserError(f'Complex data not supported: "{name}" holds complex numbers.')
    if kind is Kind.CATEGORY:
        codes, values = pd.factorize(series)
        return Column.of_codes(name, codes, [_level(value) for value in values])
    try:
        if kind is Kind.DATE:
            moments = pd.to_datetime(series, format="ISO8601").dt.tz_localize(None).to_numpy("datetime64[s]")
            return Column.of_dates(name, np.where(np.isnat(moments), np.nan, moments.astype(np.int64)))
        if _inferred_type(series) in _DURATIONS:
            series = pd.to_timedelta(series).dt.total_seconds()
        numbers = np.array(series.to_numpy(np.float64, na_value=np.nan))
    except (TypeError, ValueError) as error:
        raise UserError(f'"{name}" should hold {kind}s: {error}') from None
    if np.isinf(numbers).any():
        raise UserError(f'"{name}" holds infinity. Replace it with a number, or with NaN for a blank.')
    return Column.of_numbers(name, numbers)


def _level(value: object) -> str:
    """A blank turns whole numbers into floats, which must still match their levels."""
    return exact_text(float(value)) if isinstance(value, float | np.floating) and np.isfinite(value) else str(value)
