"""scikit-learn's base classes where it is installed, and stand-ins that fit and predict without it."""

from typing import TYPE_CHECKING, Any

from bann_desktop.support.errors import UserError

__all__ = ["ClassifierMixin", "DataConversionWarning", "Estimator", "NotFittedError", "RegressorMixin"]

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.exceptions import DataConversionWarning, NotFittedError

    class Estimator(BaseEstimator):  # type: ignore[misc]
        def __sklearn_tags__(self) -> Any:
            tags = super().__sklearn_tags__()
            tags.input_tags.allow_nan = tags.input_tags.string = True
            return tags

except ImportError:
    if not TYPE_CHECKING:
        DataConversionWarning, NotFittedError = UserWarning, UserError

        def _needs_scikit_learn(*_: object, **__: object) -> None:
            raise ImportError('This method needs scikit-learn: pip install "bann-desktop[sklearn]"')

        class Estimator:
            get_params = set_params = _needs_scikit_learn

        class RegressorMixin:
            score = _needs_scikit_learn

        ClassifierMixin = RegressorMixin
