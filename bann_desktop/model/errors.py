"""The two ways in which work ends early without being a bug."""

from collections.abc import Callable

CancelCheck = Callable[[], bool]


class UserError(ValueError):
    """Bad input. The message is shown as it is, so it names the cause, and the remedy, in plain words."""


class CancelledError(Exception):
    """The user stopped work that has no partial result."""


def never() -> bool:
    """The cancel check of work that nobody can stop."""
    return False


def unwatched(share_done: float) -> None:
    """The progress report of work that nobody watches."""
