"""Checking JSON that a file claims to have saved. Anything out of shape raises one of `DAMAGE`."""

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
    "".join(checked(list, saved)).encode()  # Fails on anything but text that can be written to a file.
    return tuple(checked(list, saved))


def maybe(convert: Callable[[Any], _T], value: object) -> _T | None:
    return None if value is None else convert(value)


def require(sound: bool) -> None:
    if not sound:
        raise ValueError("the parts do not fit together")
