"""The smallest shift in each tag that a detector sees."""

import numpy as np

from tkdash.analytics.arrays import Array, Codes, Mask, chunks, stretches
from tkdash.analytics.detector import Detector
from tkdash.progress import Progress

# In standard deviations; four halvings choose among them.
_SIZES = np.append(2 ** (np.arange(15) / 1.5 - 4), np.inf)
_ROWS = 24
_SEEN = 0.75
_TAGS_AT_ONCE = 100


def smallest_shifts(
    detector: Detector, readings: Array, calm: Mask, tried: Codes, progress: Progress
) -> Array:
    """Shift one tag up in one calm stretch and down in another, and see which sizes alarm.

    A shift is seen when the second half of both stretches is mostly in alarm.
    """
    tags, normal = readings.shape[1], readings[_calm_rows(calm)]
    normal = np.where(np.isnan(normal), detector.scaling.mean, normal)
    signs, restart = np.repeat([1, -1], _ROWS), np.arange(2 * _ROWS) % _ROWS == 0
    sizes = np.empty(len(tried))
    for group in chunks(len(tried), size=_TAGS_AT_ONCE):
        progress(group.start / len(tried), "Finding the smallest shifts that are seen")
        steps = np.eye(tags)[tried[group]] * detector.scaling.scale
        low, high = np.zeros(len(steps), dtype=int), np.full(len(steps), len(_SIZES) - 1)
        while (low < high).any():
            middle = (low + high) // 2
            shifted = normal + signs[:, None] * (steps * _SIZES[middle, None])[:, None, :]
            restarts = np.tile(restart, len(steps))
            health = detector.score(shifted.reshape(-1, tags), restarts, detector.fresh_memory())[
                0
            ].health
            late = (health > 1).reshape(len(steps), 2, _ROWS)[:, :, _ROWS // 2 :]
            seen = late.mean(axis=(1, 2)) >= _SEEN
            low, high = np.where(seen, low, middle + 1), np.where(seen, middle, high)
        sizes[group] = _SIZES[high]
    return sizes


def _calm_rows(calm: Mask) -> Codes:
    """The start of the first long calm stretch, and the end of the last."""
    runs = stretches(calm)
    runs = runs[runs[:, 1] - runs[:, 0] >= _ROWS]
    if not runs.size:
        return np.resize(np.argsort(~calm, kind="stable"), 2 * _ROWS)
    return np.append(runs[0, 0] + np.arange(_ROWS), runs[-1, 1] - _ROWS + np.arange(_ROWS))
