"""The trainer behind scikit-learn's interface. The estimators fit, predict and explain without scikit-learn too."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bann_desktop.data.fold_plans import FoldPlan, make_folds
from bann_desktop.estimator import inputs as given
from bann_desktop.estimator import pickling
from bann_desktop.estimator.scikit import ClassifierMixin, Estimator, NotFittedError, RegressorMixin
from bann_desktop.explain.shap import Explainer
from bann_desktop.model.codes import respelt
from bann_desktop.model.scale import softmax
from bann_desktop.model.table import Table, unused_name
from bann_desktop.model.target import Target
from bann_desktop.support.arrays import Floats
from bann_desktop.support.errors import UserError
from bann_desktop.training.options import Method, Options, ScaleChoice, Style
from bann_desktop.training.trainer import best_formula, last_formula

__all__ = ["BANNClassifier", "BANNRegressor"]


class FormulaEstimator(Estimator, ABC):
    n_rules: int | None
    method: str
    max_columns: int
    random_state: int | np.random.RandomState | None
    style: str
    monotonic_cst: Any

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the formula on these rows, in place of any earlier one."""
        options, X = self._options(), given.two_dimensional(X)
        inputs, values = given.table_from_frame(X), given.one_column(y)
        if len(values) != inputs.rows:
            raise UserError(f"X has {inputs.rows} rows and y has {len(values)}. They must have as many.")
        name = getattr(y, "name", None)
        is_named = isinstance(name, str) and name.strip()
        target = self._target(values, str(name) if is_named else unused_name("y", inputs.names))
        if sample_weight is not None:
            target = target.weighted(given.row_weights(sample_weight, inputs.rows))
        knowledge = given.knowledge_of(X, inputs, self.monotonic_cst, options.style)
        if target.among and knowledge.directions:
            raise UserError("monotonic_cst is for two classes: with more, no one chance is the prediction.")
        if self.n_rules is None:
            folds = make_folds(inputs, target, inputs.names, FoldPlan(seed=options.seed), insisted=inputs.names)
            formula = best_formula(inputs, target, options, folds, knowledge)
        else:
            formula = last_formula(inputs, target, options, knowledge)

        for stale in ("feature_names_in_", "_explainers"):
            self.__dict__.pop(stale, None)
        self.formula_ = formula
        expected = np.average(formula.scores(inputs), axis=-1, weights=target.weights)
        self.expected_value_ = expected if formula.among else float(expected)
        self.n_features_in_ = len(inputs.columns)
        if names := given.feature_names(X):
            self.feature_names_in_ = np.array(names, dtype=object)
        kinds = {column.name: column.kind for column in inputs}
        self._rows = pickling.FitRows(kinds, inputs.select(formula.columns), target.weights)
        self._learn_labels(values)
        return self

    def shap_values(self, X: Any) -> Floats:
        """Exact Shapley values, one column per column of X. A row's plus `expected_value_` make its score.

        The score is the prediction on the add scale, its natural logarithm on percent, and the log odds on odds.
        With three or more classes, a last axis has the values of each one's score.
        """
        table = self._like_training(X)
        values = np.zeros((table.rows, self.n_features_in_, len(self._explainers)))
        for place, explainer in enumerate(self._explainers):
            values[:, [table.names.index(name) for name in explainer.columns], place] = explainer.values(table)
        return values if self.formula_.among else values[..., 0]

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name not in ("formula_", "_rows", "_explainers")}
        if hasattr(self, "formula_"):
            state["_saved"] = pickling.encode(self.formula_, self._rows)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        is_from_release_1 = "style" not in state
        self.__dict__.update(pickling.upgraded(state) if is_from_release_1 else state)
        if saved := self.__dict__.pop("_saved", None):
            self.formula_, self._rows = pickling.decode(saved)

    def _learn_labels(self, values: NDArray[Any]) -> None:
        """Called once a fit has succeeded, so that a failed one leaves the estimator as it was."""

    @abstractmethod
    def _target(self, values: NDArray[Any], name: str) -> Target: ...

    @abstractmethod
    def _scale(self) -> ScaleChoice | None: ...

    @cached_property
    def _explainers(self) -> list[Explainer]:
        return [Explainer(formula, self._rows.background, self._rows.weights) for formula in self.formula_.by_answer]

    def _options(self) -> Options:
        return Options(
            method=given.one_of(Method, "method", self.method),
            max_columns=given.whole("max_columns", self.max_columns),
            max_rules=Options.max_rules if self.n_rules is None else given.whole("n_rules", self.n_rules),
            seed=given.seed_from(self.random_state),
            style=given.one_of(Style, "style", self.style),
            scale=self._scale(),
        )

    def _like_training(self, X: Any) -> Table:
        """X's columns, with the names, kinds and codes that they had in `fit`: True may arrive as 1."""
        estimator = type(self).__name__
        if not hasattr(self, "formula_"):
            raise NotFittedError(f"This {estimator} is not fitted yet. Call fit first.")
        X = given.two_dimensional(X)
        if hasattr(self, "feature_names_in_") and (names := given.feature_names(X)):
            given.require_same_names(list(self.feature_names_in_), names)
        if X.shape[1] != self.n_features_in_:
            raise UserError(
                f"X has {X.shape[1]} features, but {estimator} is expecting {self.n_features_in_} features as input."
            )
        kinds = self._rows.kinds
        table = given.table_from_frame(pd.DataFrame(X, copy=False).set_axis(list(kinds), axis=1), kinds)
        levels = {column.name: column.levels for column in self._rows.background if column.levels}
        columns = (respelt(column, levels[column.name])[0] if column.name in levels else column for column in table)
        return Table(tuple(columns), table.rows)


@dataclass(eq=False, repr=False)
class BANNRegressor(RegressorMixin, FormulaEstimator):  # type: ignore[misc]
    """A short formula that predicts a number.

    `X` is an array or a data frame, which may hold text, dates, durations and blanks. `y` holds numbers, or yes and no.
    `sample_weight` says how much each row counts; the least number of rows that a rule needs still counts rows.

    Parameters
    ----------
    n_rules : The most rules. None chooses a size of up to 20 by cross-validation. Either way, all the rows are fitted.
    method : Of the network style: "search", or "paper" for the Binary Greedy Network of Leblanc and Germain.
    max_columns : The most columns in one rule: 1, 2 or 3.
    random_state : A seed, a `numpy.random.RandomState`, or None to draw one from numpy's global generator.
    style : "network" for threshold rules and weighted sums, or "plain" for steps and slopes.
    scale : "add", "percent", "odds" or "auto". None is "add" for the network style and "auto" for the plain one.
    monotonic_cst : 1 for a column that may only raise the prediction and -1 for one that may only lower it, as a
        dictionary by name or one value for each column. A category needs to be an ordered pandas category.

    Attributes
    ----------
    formula_ : The model. `str(formula_)` is its text and `formula_.rules` its rules, each with `str(rule)` and
        `rule.amount`. Nothing else of it is public.
    expected_value_ : The mean score over the rows given to `fit`. See `shap_values`.
    n_features_in_, feature_names_in_ : As in scikit-learn.
    """

    n_rules: int | None = None
    method: str = "search"
    max_columns: int = 2
    random_state: int | np.random.RandomState | None = 0
    style: str = "network"
    scale: str | None = None
    monotonic_cst: Any = None

    def predict(self, X: Any) -> Floats:
        """In the target's own units, on every scale. For yes and no it is the chance of a yes."""
        table = self._like_training(X)
        return self.formula_.predict(table)

    def _target(self, values: NDArray[Any], name: str) -> Target:
        return given.number_target(values, name)

    def _scale(self) -> ScaleChoice | None:
        return None if self.scale is None else given.one_of(ScaleChoice, "scale", self.scale)


@dataclass(eq=False, repr=False)
class BANNClassifier(ClassifierMixin, FormulaEstimator):  # type: ignore[misc]
    """A short card of whole points that gives the chance of each class.

    Its parameters and attributes are those of `BANNRegressor`, but for `scale`, which is always "odds".
    """

    n_rules: int | None = None
    style: str = "plain"
    method: str = "search"
    max_columns: int = 2
    random_state: int | np.random.RandomState | None = 0
    monotonic_cst: Any = None

    def decision_function(self, X: Any) -> Floats:
        """The natural logarithm of the odds of `classes_[1]`; with more classes, a column with the score of each."""
        table = self._like_training(X)
        return self.formula_.scores(table).T

    def predict_proba(self, X: Any) -> Floats:
        """Each row's chance of each of `classes_`."""
        return softmax(self._scores(X)).T

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's likeliest class."""
        likeliest = self._scores(X).argmax(axis=0)
        return np.asarray(self.classes_[likeliest])

    def _scores(self, X: Any) -> Floats:
        scores = self.decision_function(X).T
        return scores if self.formula_.among else np.array([np.zeros(len(scores)), scores])

    def _target(self, values: NDArray[Any], name: str) -> Target:
        classes = given.classes_of(values)
        if len(classes) > 2:
            return Target.several(name, classes.searchsorted(values), given.class_names(classes))
        positive = None if classes.tolist() == [0, 1] else str(classes[1])
        return Target.of(name, (values == classes[1]).astype(np.float64), positive)

    def _learn_labels(self, values: NDArray[Any]) -> None:
        self.classes_ = given.classes_of(values)

    def _scale(self) -> ScaleChoice:
        return ScaleChoice.ODDS
