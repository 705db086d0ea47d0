"""Array types and row chunking."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
Codes = NDArray[np.intp]

CHUNK_ROWS = 1024
"""Keeps a chunk's kernel values in the processor's cache."""


def chunks(stop: int, start: int = 0, size: int = CHUNK_ROWS) -> Iterator[slice]:
    for first in range(start, stop, size):
        yield slice(first, min(first + size, stop))


def latest(values: Codes, where: Mask, before: int) -> Codes:
    """For each row, the value at the last row so far that `where` marks; else `before`."""
    marked = np.maximum.accumulate(np.where(where, np.arange(len(where)), -1))
    return np.where(marked < 0, before, values[marked])


def stretches(marked: Mask) -> Codes:
    """The first row and the end of each unbroken run of marked rows."""
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)


def row_dot(left: Array, right: Array) -> Array:
    products: Array = np.einsum("...j,...j", left, right)
    return products


def product(rows: Array, matrix: Array) -> Array:
    """Column by column in memory, which makes later work across each short row much faster."""
    return (matrix.T @ rows.T).T


def known_values(values: Array) -> Array:
    gaps = np.isnan(values)
    return values.compress(~gaps) if gaps.any() else values
