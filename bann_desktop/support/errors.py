"""The two ways in which work ends early without being a bug."""


class UserError(ValueError):
    """Bad input. The message is shown as it is, so it names the cause, and the remedy, in plain words."""


class CancelledError(Exception):
    """The user stopped work that has no partial result."""
