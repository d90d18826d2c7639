"""What callers pass to an estimator, checked and turned into the trainer's own types.

Arrays and DataFrames keep their types, and the only text that is not a category is an ISO date. As in a file, durations
become seconds, and a period its first day. Some of the messages are worded as scikit-learn's estimator checks expect.
"""

import warnings
from collections.abc import Mapping
from enum import StrEnum
from numbers import Integral
from typing import Any, Literal, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from bann_desktop.data.targets import make_target
from bann_desktop.estimator.scikit import DataConversionWarning
from bann_desktop.model.decimals import exact_text
from bann_desktop.model.knowledge import Direction, Knowledge
from bann_desktop.model.table import Column, Kind, Table, fold, unused_name
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Floats
from bann_desktop.support.errors import UserError
from bann_desktop.training.options import LARGEST_SEED, Style

_NUMBERS = frozenset({"integer", "floating", "mixed-integer-float", "decimal", "empty"})
_DURATIONS = frozenset({"timedelta64", "timedelta"})
_DATES = frozenset({"datetime64", "datetime", "date", "period"})
_ISO_DATE = r"(1[89]|2\d)\d\d-\d\d|\d{4}-\d\d-\d\d([T ]\d\d:.*)?"
_OFFSET = r"(:\d\d(?:\.\d+)?) ?(?:Z|[-+]\d\d(?::?\d\d)?)$"

_Choice = TypeVar("_Choice", bound=StrEnum)


def table_from_frame(frame: Any, known: Mapping[str, Kind] | None = None) -> Table:
    """Of a frame or a 2D array. Columns with no name are called x0, x1... `known` are their kinds in training."""
    columns: dict[str, Column] = {}
    for index, (label, series) in enumerate(pd.DataFrame(frame, copy=False).items()):
        name = label if isinstance(label, str) and label.strip() else f"x{index}"
        name = unused_name(name, columns) if name in columns else name
        columns[name] = _column(name, series, known[name] if known else _kind(series))
    return Table(tuple(columns.values()), len(frame))


def _inferred_type(series: "pd.Series[Any]") -> str:
    return types.infer_dtype(series.dropna() if series.dtype == object else series)


def _kind(series: "pd.Series[Any]") -> Kind:
    inferred = _inferred_type(series)
    if inferred in _NUMBERS | _DURATIONS:
        return Kind.NUMBER
    if inferred == "string":
        if any(isinstance(text, str) and text[:1].isalpha() for text in series.iloc[:1]):  # No date begins so.
            return Kind.CATEGORY
        texts = _without_blanks(series.drop_duplicates()).dropna()
        are_dates = len(texts) and texts.str.fullmatch(_ISO_DATE).all() and _moments(texts, "coerce").notna().all()
        return Kind.DATE if are_dates else Kind.CATEGORY
    return Kind.DATE if inferred in _DATES else Kind.CATEGORY


def _without_blanks(texts: "pd.Series[Any]") -> "pd.Series[Any]":
    return texts.str.strip().replace("", None)


def _moments(series: "pd.Series[Any]", errors: Literal["raise", "coerce"] = "raise") -> "pd.Series[Any]":
    """The clock time counts, whatever its zone."""
    inferred = _inferred_type(series)
    if inferred == "period":
        series = pd.Series(pd.PeriodIndex(series).to_timestamp())
    elif inferred == "string":
        series = _without_blanks(series).str.replace(_OFFSET, r"\1", regex=True)
    return pd.to_datetime(series, format="ISO8601", errors=errors).dt.tz_localize(None)


def _column(name: str, series: "pd.Series[Any]", kind: Kind) -> Column:
    if types.is_complex_dtype(series):
        raise UserError(f'Complex data not supported: "{name}" holds complex numbers.')
    if kind is Kind.CATEGORY:
        codes, values = pd.factorize(series)
        return Column.of_codes(name, codes, [_level(value) for value in values])
    try:
        if kind is Kind.DATE:
            moments = _moments(series).to_numpy("datetime64[s]")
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


def whole(name: str, value: object) -> int:
    if not isinstance(value, Integral):
        raise UserError(f"{name} must be a whole number, not {value!r}.")
    return int(value)


def one_of(choices: type[_Choice], name: str, value: object) -> _Choice:
    if not isinstance(value, str) or value not in list(choices):
        allowed = " or ".join(f'"{choice}"' for choice in choices)
        raise UserError(f"{name} must be {allowed}, not {value!r}.")
    return choices(value)


def seed_from(random_state: object) -> int:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(LARGEST_SEED, dtype=np.int64))
    if random_state is None:
        return int(np.random.randint(LARGEST_SEED, dtype=np.int64))
    return whole("random_state", random_state)


def two_dimensional(X: Any) -> Any:
    """An array or a pandas frame. Another library's frame keeps its columns' names and types."""
    if hasattr(X, "toarray"):
        raise UserError("X is sparse, which is not supported. Pass X.toarray().")
    if not isinstance(X, pd.DataFrame):
        if names := feature_names(X):
            X = pd.DataFrame({name: np.asarray(X[name]) for name in names})
        else:
            # Left to itself, numpy would turn a list's numbers into text as soon as one cell is text.
            X = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
    if X.ndim != 2:
        raise UserError(f"X must have 2 dimensions, not {X.ndim}. Reshape your data into rows and columns.")
    for count, unit in zip(X.shape, ("sample", "feature"), strict=True):
        if not count:
            raise UserError(f"X has 0 {unit}(s) (shape={X.shape}) while a minimum of 1 is required.")
    return X


def feature_names(X: Any) -> list[str]:
    """Empty unless every column is named by text."""
    names = list(getattr(X, "columns", ()))
    return names if all(isinstance(name, str) for name in names) else []


def require_same_names(fitted: list[str], given: list[str]) -> None:
    if given == fitted:
        return
    differences = {
        "unseen at fit time": {*given} - {*fitted},
        "seen at fit time, yet now missing": {*fitted} - {*given},
    }
    details = "".join(
        f"Feature names {how}:\n" + "".join(f"- {name}\n" for name in sorted(names))
        for how, names in differences.items()
        if names
    )
    raise UserError(
        "The feature names should match those that were passed during fit.\n"
        + (details or "Feature names must be in the same order as they were in fit.\n")
    )


def one_column(y: Any) -> NDArray[Any]:
    if y is None:
        raise UserError("This estimator requires y to be passed, but the target y is None.")
    values = np.asarray(y)
    if values.ndim == 2 and values.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected. Its one column is used."
        warnings.warn(message, DataConversionWarning, stacklevel=4)
        values = values[:, 0]
    if values.ndim != 1 or values.dtype.kind == "c":
        raise UserError("y must be one column of real numbers, or of yes and no.")
    if pd.isna(values).any() or (values.dtype.kind == "f" and np.isinf(values).any()):
        raise UserError("y contains NaN or infinity. Leave those rows out.")
    return values


def number_target(values: NDArray[Any], name: str) -> Target:
    if values.dtype.kind in "biuf":
        return Target.of(name, values.astype(np.float64))
    target = make_target(table_from_frame(pd.DataFrame({name: values})), name, keep_numbers=True)
    if np.isnan(target.values).any():
        raise UserError("y contains blanks. Leave those rows out.")
    return target


def classes_of(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype.kind == "f" and np.any(values != np.round(values)):
        raise UserError("Unknown label type: y is continuous. Use BANNRegressor to predict a number.")
    if values.dtype == object and not all(isinstance(value, str | bool | np.bool_) for value in values):
        raise UserError("Unknown label type: y holds objects that are not all text. Give it a type first.")
    classes = np.unique(values)
    if len(classes) < 2:
        raise UserError("y has only one class, so there is nothing to tell apart.")
    return classes


def class_names(classes: NDArray[Any]) -> list[str]:
    """For the formula's text, which cannot tell `a` from `A`, nor hold an empty name."""
    names = [str(one).strip() for one in classes.tolist()]
    are_distinct = len({*map(fold, names)} - {""}) == len(names)
    return names if are_distinct else [f"{place}: {name}" for place, name in enumerate(names)]


def row_weights(sample_weight: Any, rows: int) -> Floats:
    weights = np.array(sample_weight, dtype=np.float64)
    weights = np.full(rows, weights) if weights.ndim == 0 else weights
    if weights.shape != (rows,):
        raise UserError(
            f"sample_weight has shape {weights.shape}. It must have one weight for each of the {rows} rows."
        )
    if len(wrong := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        raise UserError(f"sample_weight is blank, negative or infinite in {len(wrong)} row(s), first at {wrong[0]}.")
    if not weights.any():
        raise UserError("sample_weight is zero for every row, so there is nothing to learn from.")
    return weights


def knowledge_of(X: Any, inputs: Table, monotonic_cst: Any, style: Style) -> Knowledge:
    """An ordered pandas category gives an order. The network heeds that only for a direction, as it was released."""
    directions = _directions(inputs, monotonic_cst)
    dtypes = X.dtypes if isinstance(X, pd.DataFrame) else [X.dtype] * len(inputs.columns)
    orders = {
        name: _levels_in_order(dtype)
        for name, dtype in zip(inputs.names, dtypes, strict=True)
        if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered and (style is Style.PLAIN or name in directions)
        if inputs[name].kind is Kind.CATEGORY
    }
    for name in directions:
        if inputs[name].kind is Kind.CATEGORY and name not in orders:
            raise UserError(f'monotonic_cst names "{name}", which has no order. Make it an ordered pandas category.')
    return Knowledge(directions, orders)


def _directions(inputs: Table, monotonic_cst: Any) -> dict[str, Direction]:
    if monotonic_cst is None:
        return {}
    if not isinstance(monotonic_cst, Mapping):
        if np.shape(monotonic_cst) != (len(inputs.columns),):
            raise UserError(
                f"monotonic_cst must be a dictionary, or have one value for each of the {len(inputs.columns)} columns."
            )
        monotonic_cst = dict(zip(inputs.names, monotonic_cst, strict=True))
    for name, value in monotonic_cst.items():
        if name not in inputs:
            raise UserError(f"monotonic_cst names {name!r}, which is not a column of X.")
        if value not in (-1, 0, 1):
            raise UserError(f"monotonic_cst gives {value!r} for {name!r}. It must be 1, -1 or 0.")
    return {name: Direction(value) for name, value in monotonic_cst.items() if value}


def _levels_in_order(dtype: pd.CategoricalDtype) -> tuple[str, ...]:
    """Spelt as a table made from the frame spells them."""
    (column,) = table_from_frame(pd.DataFrame({"levels": pd.Series(dtype.categories, dtype=dtype)}))
    return tuple(dict.fromkeys(column.levels[code] for code in column.codes.tolist() if code >= 0))
