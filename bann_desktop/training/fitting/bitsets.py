"""Sets of rows, 64 to a word, so that the overlap of two rules costs one popcount."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bann_desktop.support.arrays import Bools, Floats

Bits = NDArray[np.uint64]  # The last axis holds one set's words.

_BLOCK_WORDS = 32_768  # Temporaries of this size stay in the processor's cache.
_BYTE_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float64)


def words_for(rows: int) -> int:
    return -(-rows // 64)


def pack(held: Bools) -> Bits:
    return np.frombuffer(np.packbits(held).tobytes().ljust(8 * words_for(len(held)), b"\0"), dtype=np.uint64)


def unpack(bits: Bits, rows: int) -> Bools:
    return np.unpackbits(bits.view(np.uint8), axis=-1, count=rows).view(np.bool_)


def stack(sets: Sequence[Bits], rows: int) -> Bits:
    return np.array(sets, dtype=np.uint64).reshape(len(sets), words_for(rows))


def sizes(sets: Bits) -> Floats:
    # A product with ones is the quickest sum of short rows, and single precision counts exactly up to 2**24.
    exact = np.float32 if sets.shape[-1] <= 2**24 // 64 else np.float64
    words = np.bitwise_count(sets).reshape(-1, sets.shape[-1]).astype(exact)
    counts: Floats = (words @ np.ones(sets.shape[-1], exact)).astype(np.float64)
    return counts.reshape(sets.shape[:-1])


def overlaps(few: Bits, many: Bits) -> Floats:
    """[few, many]: how many rows each pair of sets shares."""
    shared = np.empty((len(few), len(many)))
    block = max(1, _BLOCK_WORDS // max(1, few.size))
    for first in range(0, len(many), block):
        shared[:, first : first + block] = sizes(few[:, None] & many[first : first + block])
    return shared


class SetTotals:
    """Sums one column over many sets of rows, eight rows at a time, from a table of every byte's sum."""

    def __init__(self, values: Floats) -> None:
        padded = np.zeros(64 * words_for(len(values)))
        padded[: len(values)] = values
        self._by_byte = (padded.reshape(-1, 8) @ _BYTE_BITS.T).ravel()
        self._offsets = np.arange(0, len(self._by_byte), 256)

    def over(self, sets: Bits) -> Floats:
        totals = np.empty(len(sets))
        block = max(1, _BLOCK_WORDS // len(self._offsets))
        for first in range(0, len(sets), block):
            positions = sets[first : first + block].view(np.uint8) + self._offsets
            totals[first : first + block] = self._by_byte.take(positions).sum(axis=1)
        return totals
