"""A quick look at a single cell, for finding the layout."""

from bann_desktop.data.cells.dates import date_shape
from bann_desktop.data.cells.numbers import number_shape
from bann_desktop.data.cells.shapes import shape_of
from bann_desktop.data.grid import WIDEST
from bann_desktop.model.table import Kind


def value_kind(text: str) -> Kind | None:
    """Whether the text has the shape of a number or of a date."""
    if len(text) > WIDEST or "9" not in (shape := shape_of(text)):
        return None
    return Kind.NUMBER if number_shape(shape) else Kind.DATE if date_shape(shape) else None
