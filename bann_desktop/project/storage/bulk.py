"""Arrays, which a project file keeps beside its JSON."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.support.saved import require

Store = Callable[[bytes], str]  # Keeps bulk data, and gives it a name.
Fetch = Callable[[str], bytes]

NUMBERS, INTEGERS = "<f8", "<i4"  # The file is little-endian on every machine.


def store_array(values: NDArray[np.generic], layout: str, store: Store) -> str:
    return store(values.astype(layout, copy=False).tobytes())


def read_numbers(content: bytes, count: int) -> Floats:
    values = np.frombuffer(content, NUMBERS).astype(np.float64, copy=False)
    require(len(values) == count and not np.isinf(values).any())
    return values


def read_integers(content: bytes, lowest: int, limit: int) -> Ints:
    """Each must be at least `lowest`, and under `limit`."""
    values = np.frombuffer(content, INTEGERS).astype(np.int32, copy=False)
    require(bool(np.all((lowest <= values) & (values < limit))))
    return values
