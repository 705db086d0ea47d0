"""The training rows around a change of mode, which belong to neither mode."""

import numpy as np

from tkdash.analytics.arrays import Array, Codes, Mask

_SETTLED_SPREADS = 3.5
_STEADY_ROWS = 5


def unsettled_rows(readings: Array, codes: Codes, restart: Mask) -> Mask:
    """The rows before and after each change, as far as they lie off their own mode."""
    changes = np.flatnonzero(np.diff(codes, prepend=codes[0]).astype(bool) & ~restart)
    unsettled = np.zeros(len(codes), dtype=bool)
    if not changes.size:
        return unsettled

    off = np.zeros(len(codes), dtype=bool)
    for code in np.unique(codes):
        rows = readings[codes == code]
        low, middle, high = np.nanquantile(rows, [0.16, 0.5, 0.84], axis=0)
        off[codes == code] = (np.abs(rows - middle) > _SETTLED_SPREADS * (high - low) / 2).any(
            axis=1
        )

    starts = np.flatnonzero(np.diff(codes, prepend=-1).astype(bool) | restart)
    ends = np.append(starts, len(codes))
    for position in np.searchsorted(starts, changes):
        before, change, after = ends[position - 1 : position + 2]
        unsettled[change : change + _until_steady(off[change:after])] = True
        unsettled[change - _until_steady(off[before:change][::-1]) : change] = True
    return unsettled


def _until_steady(off: Mask) -> int:
    """The rows up to the first few in a row that are not off, and at most a third of them all."""
    off_nearby = np.convolve(off, np.ones(_STEADY_ROWS))[_STEADY_ROWS - 1 :]
    return min(int(np.append(off_nearby, 0).argmin()), len(off) // 3)
