"""Checking JSON that a file claims to have saved. Anything out of shape raises one of `DAMAGE`."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

Json = dict[str, Any]

DAMAGE = (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)

_T = TypeVar("_T")


def checked(kind: type[_T], value: object) -> _T:
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}")
    return value


def checked_texts(saved: object) -> tuple[str, ...]:
    texts = tuple(checked(list, saved))
    # Joining fails on anything but text, and encoding on a lone surrogate, which JSON can spell but no file can hold.
    "".join(texts).encode()
    return texts


def checked_number(saved: object) -> float:
    """JSON's `true` is not a number, and nor are the `NaN` and `Infinity` that Python reads."""
    if isinstance(saved, bool) or not isinstance(saved, int | float) or not math.isfinite(saved):
        raise TypeError("expected a finite number")
    return float(saved)


def maybe(convert: Callable[[Any], _T], value: object) -> _T | None:
    """`value` converted, unless it is null."""
    return None if value is None else convert(value)


def require(sound: bool) -> None:
    if not sound:
        raise ValueError("the parts do not fit together")
