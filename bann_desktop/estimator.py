"""`BANNRegressor`: the trainer behind scikit-learn's interface. It fits, predicts and explains without it too."""

import warnings
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from bann_desktop.data.frames import table_from_frame
from bann_desktop.data.targets import make_target
from bann_desktop.explain.shap import Explainer
from bann_desktop.model.column_format import ColumnFormat
from bann_desktop.model.names import unused_name
from bann_desktop.model.table import Table
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Floats
from bann_desktop.support.errors import UserError
from bann_desktop.training.options import LARGEST_SEED, Method, Options
from bann_desktop.training.trainer import best_formula, grow

__all__ = ["BANNRegressor"]

try:
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.exceptions import DataConversionWarning, NotFittedError

    class _Base(RegressorMixin, BaseEstimator):  # type: ignore[misc]
        def __sklearn_tags__(self) -> Any:
            tags = super().__sklearn_tags__()
            tags.input_tags.allow_nan = tags.input_tags.string = True
            return tags

except ImportError:
    if not TYPE_CHECKING:
        DataConversionWarning, NotFittedError = UserWarning, UserError

        class _Base:
            def _needs_scikit_learn(self, *_: object, **__: object) -> None:
                raise ImportError('This method needs scikit-learn: pip install "bann-desktop[sklearn]"')

            score = get_params = set_params = _needs_scikit_learn


class BANNRegressor(_Base):
    """A short additive formula of threshold rules.

    `X` is an array or a DataFrame, which may hold text, dates and blanks. `y` holds numbers, or yes and no.

    Parameters
    ----------
    n_rules : The most rules. None chooses a size of up to 20 on held-out rows. Either way, all the rows are fitted.
    method : "search", or "paper" for the Binary Greedy Network of Leblanc and Germain.
    max_columns : The most columns in one rule: 1, 2 or 3.
    random_state : A seed, a `numpy.random.RandomState`, or None for a new seed at each fit.

    Attributes
    ----------
    formula_ : The model. `str(formula_)` is its text, and `formula_.rules` its rules.
    expected_value_ : The mean prediction over the rows given to `fit`.
    n_features_in_, feature_names_in_ : As in scikit-learn.
    """

    def __init__(
        self,
        n_rules: int | None = None,
        method: str = "search",
        max_columns: int = 2,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_rules = n_rules
        self.method = method
        self.max_columns = max_columns
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        options = self._options()
        X = _two_dimensional(X)
        inputs = table_from_frame(X)
        target = _target(y, unused_name("y", inputs.names))
        if len(target.values) != inputs.rows:
            raise UserError(f"X has {inputs.rows} rows and y has {len(target.values)}. They must have as many.")
        if self.n_rules is None:
            formula = best_formula(inputs, target, options)
        else:
            formula = list(grow(inputs, target, options))[-1].formula

        for stale in ("feature_names_in_", "_explainer"):
            self.__dict__.pop(stale, None)
        self.formula_ = formula
        self.expected_value_ = float(formula.predict(inputs).mean())
        self.n_features_in_ = len(inputs.columns)
        if (names := _feature_names(X)) is not None:
            self.feature_names_in_ = np.array(names, dtype=object)
        self._formats = {column.name: ColumnFormat(column.kind) for column in inputs}
        self._background = inputs.select(formula.columns)
        return self

    def predict(self, X: Any) -> Floats:
        table = self._like_training(X)
        return self.formula_.predict(table)

    def shap_values(self, X: Any) -> Floats:
        """Exact Shapley values, one column per column of X. A row's plus `expected_value_` make its prediction."""
        table = self._like_training(X)
        values = np.zeros((table.rows, self.n_features_in_))
        values[:, [table.names.index(name) for name in self._explainer.columns]] = self._explainer.values(table)
        return values

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self.formula_, self._background)

    def _options(self) -> Options:
        if self.method not in list(Method):
            raise UserError(f'method must be "search" or "paper", not {self.method!r}.')
        seed = self.random_state
        if seed is None or isinstance(seed, np.random.RandomState):
            seed = int((seed or np.random.RandomState()).randint(LARGEST_SEED, dtype=np.int64))
        return Options(
            method=Method(self.method),
            max_columns=_whole("max_columns", self.max_columns),
            max_rules=Options.max_rules if self.n_rules is None else _whole("n_rules", self.n_rules),
            seed=_whole("random_state", seed),
        )

    def _like_training(self, X: Any) -> Table:
        """X's columns, with the names and kinds that they had in `fit`."""
        if not hasattr(self, "formula_"):
            raise NotFittedError("This BANNRegressor is not fitted yet. Call fit first.")
        X = _two_dimensional(X)
        if hasattr(self, "feature_names_in_") and (names := _feature_names(X)) is not None:
            _require_same_names(list(self.feature_names_in_), names)
        if X.shape[1] != self.n_features_in_:
            raise UserError(
                f"X has {X.shape[1]} features, but BANNRegressor is expecting {self.n_features_in_} features as input."
            )
        return table_from_frame(pd.DataFrame(X, copy=False).set_axis(list(self._formats), axis=1), self._formats)


# Some of the messages below are worded as scikit-learn's estimator checks expect.


def _whole(name: str, value: object) -> int:
    if not isinstance(value, Integral):
        raise UserError(f"{name} must be a whole number, not {value!r}.")
    return int(value)


def _two_dimensional(X: Any) -> Any:
    if hasattr(X, "toarray"):
        raise UserError("X is sparse, which is not supported. Pass X.toarray().")
    if not isinstance(X, pd.DataFrame):
        # Left to itself, numpy would turn a list's numbers into text as soon as one cell is text.
        X = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
    if X.ndim != 2:
        raise UserError(f"X must have 2 dimensions, not {X.ndim}. Reshape your data into rows and columns.")
    for count, unit in zip(X.shape, ("sample", "feature"), strict=True):
        if not count:
            raise UserError(f"X has 0 {unit}(s) (shape={X.shape}) while a minimum of 1 is required.")
    return X


def _feature_names(X: Any) -> list[str] | None:
    named = isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)
    return list(X.columns) if named else None


def _require_same_names(fitted: list[str], given: list[str]) -> None:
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


def _target(y: Any, default_name: str) -> Target:
    if y is None:
        raise UserError("BANNRegressor requires y to be passed, but the target y is None.")
    name = y.name if isinstance(y, pd.Series) and isinstance(y.name, str) and y.name.strip() else default_name
    values = np.asarray(y)
    if values.ndim == 2 and values.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected. Its one column is used."
        warnings.warn(message, DataConversionWarning, stacklevel=3)
        values = values[:, 0]
    if values.ndim != 1 or values.dtype.kind == "c":
        raise UserError("y must be one column of real numbers, or of yes and no.")
    if values.dtype.kind in "biuf":
        target = Target.of(name, values.astype(np.float64))
    else:
        target = make_target(table_from_frame(pd.DataFrame({name: values})), name)
    if not np.isfinite(target.values).all():
        raise UserError("y contains NaN or infinity. Leave those rows out.")
    return target
