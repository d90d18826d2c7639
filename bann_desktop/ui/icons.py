"""The window's icons. They are drawings, because a font may lack a symbol, and they stay sharp at any scaling."""

from enum import StrEnum

from PySide6.QtGui import QIcon

from bann_desktop.bundled import resource


class Icon(StrEnum):
    """Each is a file in `resources/icons`, in a colour that shows on both the light and the dark theme."""

    MORE = "more"
    CLOSE = "close"
    PREVIOUS = "previous"
    NEXT = "next"
    TICK = "tick"
    CURRENT = "current"
    WARNING = "warning"


def icon(which: Icon) -> QIcon:
    return QIcon(str(resource(f"icons/{which}.svg")))
