"""A quick look at a single cell, for finding the layout."""

from functools import lru_cache

from bann_desktop.data.cells.clocks import clock_shape
from bann_desktop.data.cells.date_shapes import date_shape
from bann_desktop.data.cells.number_shapes import number_shape
from bann_desktop.data.cells.shapes import shape_of
from bann_desktop.data.texts import WIDEST
from bann_desktop.model.table import Kind


def value_kind(text: str) -> Kind | None:
    """Whether the text has the shape of a number or of a date."""
    return _shape_kind(shape_of(text)) if len(text) <= WIDEST else None


@lru_cache(maxsize=4096)
def _shape_kind(shape: str) -> Kind | None:
    if "9" not in shape:
        return None
    if number := number_shape(shape):
        could_be_a_name = not number.mark and (number.unit_is_unknown or (number.scale and not number.unit))
        return None if could_be_a_name else Kind.NUMBER
    if clock := clock_shape(shape):
        return None if clock.is_worded and len(clock.fields) == 1 else Kind.NUMBER
    return Kind.DATE if date_shape(shape) else None
