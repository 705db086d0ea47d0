"""Which rows of a long history the costly steps of a fit look at.

Their estimates stop improving long before a plant's rows run out. Scales, ranges and
dynamics are cheap, and always come from every row.
"""

import numpy as np

from tkdash.analytics.arrays import Codes, Mask

_FEWEST_ROWS = 10_000
_ONE_IN = 10
_STRETCH_ROWS = 200


def spread_out(rows: Mask) -> Mask:
    """An even sample of the marked rows."""
    positions, sample = np.flatnonzero(rows), np.zeros_like(rows)
    count = _sample_size(len(positions))
    sample[positions[np.linspace(0, len(positions) - 1, count).round().astype(int)]] = True
    return sample


def in_stretches(rows: int) -> Codes:
    """An even sample in unbroken stretches, for whatever has a memory."""
    if (count := _sample_size(rows)) == rows:
        return np.arange(rows)
    starts = np.linspace(0, rows - _STRETCH_ROWS, count // _STRETCH_ROWS).astype(np.intp)
    return (starts[:, None] + np.arange(_STRETCH_ROWS)).ravel()


def _sample_size(rows: int) -> int:
    return rows if rows <= 2 * _FEWEST_ROWS else max(_FEWEST_ROWS, rows // _ONE_IN)
