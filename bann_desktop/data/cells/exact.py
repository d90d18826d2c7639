"""Digits to floats with correct rounding, so that a value in a file equals the same value in a formula."""

import numpy as np

from bann_desktop.data.cells.shapes import Alike
from bann_desktop.support.arrays import Bools, Floats

EXACT_DIGITS = 15
_POWERS = np.array([float(10**power) for power in range(23)])  # All that a float holds exactly.
_LOW_DIGITS = 9


def to_floats(cells: Alike, count: int, exponents: Floats) -> Floats:
    """The first `count` digits times ten to the `exponents` (one for all, or one each), as `float` would give."""
    sizes = np.abs(exponents)
    powers, sure = _POWERS.take(sizes.astype(np.intp), mode="clip"), sizes < len(_POWERS)
    values: Floats
    if count <= EXACT_DIGITS:  # Both operands are exact, so there is only one rounding.
        whole = cells.number(range(count))
        values = whole / powers if (exponents <= 0).all() else np.where(exponents > 0, whole * powers, whole / powers)
    else:
        values, settled = _long_quotients(cells, count, powers)
        sure = sure & settled & (exponents <= 0)
    if not sure.all():
        sure = np.broadcast_to(sure, values.shape)
        texts = np.ascontiguousarray(cells.digits[~sure, :count] + np.uint8(ord("0"))).view(f"S{count}").ravel()
        rest = np.broadcast_to(exponents, sure.shape)[~sure]
        values[~sure] = [float(b"%se%d" % pair) for pair in zip(texts.tolist(), rest.tolist(), strict=True)]
    return values


def _long_quotients(cells: Alike, count: int, powers: Floats) -> tuple[Floats, Bools]:
    """Up to 19 digits over a power of ten, in twice a float's precision; and where that settles the rounding."""
    high = cells.number(range(count - _LOW_DIGITS))
    fits = high < 1e10
    whole = np.where(fits, high, 0).astype(np.uint64) * np.uint64(10**_LOW_DIGITS)
    whole += cells.number(range(count - _LOW_DIGITS, count)).astype(np.uint64)
    head = whole.astype(np.float64)
    tail = (whole - head.astype(np.uint64)).view(np.int64)
    quotient = head / powers
    product = quotient * powers
    (a, b), (c, d) = _halves(quotient), _halves(powers)
    lost = ((a * c - product) + a * d + b * c) + b * d  # Dekker's exact error of the product.
    correction = ((head - product) - lost + tail) / powers
    values = quotient + correction * (1 - 1e-9)
    return values, fits & (values == quotient + correction * (1 + 1e-9))


def _halves(values: Floats) -> tuple[Floats, Floats]:
    scaled = values * (2.0**27 + 1)
    high = scaled - (scaled - values)
    return high, values - high
