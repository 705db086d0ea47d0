"""Tags that drift through the whole of training, and so have no normal level."""

import numpy as np

from tkdash.analytics.arrays import Array, Mask
from tkdash.analytics.moments import BLOCKS

_BETWEEN_BLOCKS = 0.6
_ON_THE_WAY = 0.1
_LEVELS, _AT_REST = 8, 0.95


def drifting_tags(rows: Array) -> Mask:
    """Most of the variance lies between blocks of time, and not because of a few steps."""
    rows = rows[:: 1 + len(rows) // 10_000]
    means = np.array([block.mean(axis=0) for block in np.array_split(rows, BLOCKS)])
    low, high = np.quantile(rows, [0.05, 0.95], axis=0)
    midway = np.abs(rows - (low + high) / 2) < (high - low) / 6
    slow = means.var(axis=0) > _BETWEEN_BLOCKS * rows.var(axis=0)
    drifting: Mask = slow & (midway.mean(axis=0) > _ON_THE_WAY)
    drifting[drifting] = [not _moves_in_steps(tag) for tag in rows.T[drifting]]
    return drifting


def _moves_in_steps(values: Array) -> bool:
    """As a set point does: it rests on a few levels. A coarse sensor flickers between its own."""
    commonest = np.sort(np.unique(values, return_counts=True)[1])[-_LEVELS:]
    return bool(min(commonest.sum() / len(values), np.mean(np.diff(values) == 0)) > _AT_REST)
