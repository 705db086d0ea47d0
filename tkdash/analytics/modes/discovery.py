"""Finding operating modes in unlabelled rows."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from tkdash.analytics.arrays import Array, Codes, Mask

MOST_FOUND = 8

_SMALLEST_SHARE = 0.02
_FEWEST_ROWS = 60
_AXES = 3
_BINS = 80
# Between two modes, rows are at most this dense compared with the lower peak.
_VALLEY = 0.06
_APART = 4


def find_modes(readings: Array) -> Codes:
    """Split the rows wherever a principal axis or a tag shows an almost empty stretch.

    A plant that only drifts, or whose tags are skewed, has no such stretch and
    stays one mode. Modes are numbered in order of first appearance.
    """
    readings = np.where(np.isnan(readings), np.nanmedian(readings, axis=0), readings)
    fewest = max(_FEWEST_ROWS, int(_SMALLEST_SHARE * len(readings)))
    waiting, modes = [np.arange(len(readings))], list[Codes]()
    while waiting:
        group = waiting.pop(0)
        has_room = len(waiting) + len(modes) + 1 < MOST_FOUND and len(group) >= 2 * fewest
        upper = _split(readings[group], fewest) if has_room else None
        if upper is None:
            modes.append(group)
        else:
            waiting += [group[upper], group[~upper]]
    codes = np.empty(len(readings), dtype=np.intp)
    for code, group in enumerate(sorted(modes, key=lambda group: group[0])):
        codes[group] = code
    return codes


def _split(readings: Array, fewest: int) -> Mask | None:
    rows = (readings - readings.mean(axis=0)) / np.maximum(readings.std(axis=0), 1e-12)
    # A tag with two levels has the lowest kurtosis, and its step may be small beside the rest.
    kurtosis = np.where(
        rows.any(axis=0), (rows[:: 1 + len(rows) // 5000] ** 4).mean(axis=0), np.inf
    )
    tags = np.eye(rows.shape[1])[np.argsort(kurtosis)[:_AXES]]
    principal = np.linalg.eigh(rows.T @ rows)[1].T[::-1][:_AXES]
    for number, axis in enumerate([*principal, *tags]):
        upper = _across_valley(rows @ axis, fewest)
        if upper is None:
            continue
        # Equipment that cycles on and off has two levels too, but stays at neither.
        if number >= len(principal) and np.count_nonzero(np.diff(upper)) > len(rows) / _FEWEST_ROWS:
            continue
        low, high = rows[~upper], rows[upper]
        spread = np.minimum(low.std(axis=0), high.std(axis=0)) + 1e-3
        # One tag alone that jumps is a coarse instrument or a switch, not a mode.
        if np.sum(np.abs(high.mean(axis=0) - low.mean(axis=0)) > _APART * spread) >= 2:
            return upper
    return None


def _across_valley(positions: Array, fewest: int) -> Mask | None:
    counts, edges = np.histogram(positions, _BINS, np.quantile(positions, [0.005, 0.995]).tolist())
    density = gaussian_filter1d(counts.astype(float), 2, mode="constant")
    peaks = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    below = counts.cumsum()
    # A little is added, so that a few empty bins in a thin tail are no valley.
    depth = (density + 0.2) / (peaks + 0.2)
    depth[np.minimum(below, below[-1] - below) < fewest] = np.inf
    if depth.min() > _VALLEY:
        return None
    floor = np.flatnonzero(depth <= 1.01 * depth.min())
    return np.asarray(positions > edges[floor[len(floor) // 2] + 1])
