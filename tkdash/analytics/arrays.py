"""Array types and row chunking."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
Codes = NDArray[np.intp]

TINY = 1e-12

CHUNK_ROWS = 1024
"""Keeps a chunk's kernel values in the processor's cache."""

_MANY, _BLOCK = 100_000, 16


def chunks(stop: int, start: int = 0, size: int = CHUNK_ROWS) -> Iterator[slice]:
    for first in range(start, stop, size):
        yield slice(first, min(first + size, stop))


def ewma(values: Array, smoothing: Array | float, restart: Mask, memory: Array | float) -> Array:
    """Exponentially weighted moving averages, from `memory` on, and from 0 at each restart."""
    if values.size > _MANY and isinstance(smoothing, float) and smoothing < 1 and not restart.any():
        return _ewma_in_blocks(values, smoothing, memory)
    # m[t] - kept[t] m[t-1] = smoothing x[t] is a bidiagonal system.
    kept = np.where(restart, 0.0, 1 - smoothing)
    bands = np.ones((2, len(kept)), order="F")
    bands[1, :-1] = -kept[1:]
    weighted = np.multiply(smoothing, values.T, order="C").T
    weighted[0] += kept[0] * memory
    means: Array = lapack.dtbtrs(bands, weighted, uplo="L", diag="U", overwrite_b=True)[0]
    return means


def _ewma_in_blocks(values: Array, smoothing: float, memory: Array | float) -> Array:
    """As matrix products, which are several times faster than a recursion."""
    (rows, columns), kept, ages = values.shape, 1 - smoothing, np.arange(_BLOCK)
    blocks = np.zeros((columns, -(-rows // _BLOCK), _BLOCK))
    blocks.reshape(columns, -1)[:, :rows] = values.T
    weights = np.triu(smoothing * kept ** np.abs(ages - ages[:, None]))
    # The averages at the blocks' ends are themselves an EWMA, and each feeds the next block.
    share, never = 1 - kept**_BLOCK, np.zeros(blocks.shape[1], dtype=bool)
    ends = ewma((blocks @ weights[:, -1]).T / share, share, never, memory).T
    blocks[:, 0, 0] += kept / smoothing * memory
    blocks[:, 1:, 0] += kept / smoothing * ends[:, :-1]
    return (blocks.reshape(-1, _BLOCK) @ weights).reshape(columns, -1)[:, :rows].T


def stretches(marked: Mask) -> Codes:
    """The first row and the end of each unbroken run of marked rows."""
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)


def after_skips(rows: Codes) -> Mask:
    """Which of some rows do not come straight after the one before them."""
    return np.diff(rows, prepend=-2) > 1


def row_dot(left: Array, right: Array) -> Array:
    # The first is faster for one row, and the second for rows that lie tag by tag in memory.
    return np.vecdot(left, right) if left.size < CHUNK_ROWS else np.einsum("...j,...j", left, right)


def product(rows: Array, matrix: Array) -> Array:
    """Column by column in memory, which makes later work across each short row much faster."""
    return (matrix.T @ rows.T).T


def matrix_power(symmetric: Array, power: float) -> Array:
    """The symmetric root keeps each column tied to its tag."""
    values, vectors = np.linalg.eigh(symmetric)
    return vectors * values**power @ vectors.T


def known_values(values: Array) -> Array:
    gaps = np.isnan(values)
    return values.compress(~gaps) if gaps.any() else values
