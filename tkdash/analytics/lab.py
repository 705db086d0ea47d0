"""Matching sparse lab results to the process rows that made the sampled product."""

import numpy as np

from tkdash.analytics.arrays import Array, Codes

_HELD_ROWS = 4
_MOST_SAMPLES = 1000
_CANDIDATES = 60
# A delay has to cut the error of predicting the results by this share.
_WORTHWHILE = 0.15


def real_samples(quality: Array) -> Array:
    """Where a historian holds each result until the next, only the first copy of each."""
    samples = quality.copy()
    is_new = np.zeros(len(quality), dtype=bool)
    for column in samples.T:
        rows = np.flatnonzero(~np.isnan(column))
        changes = np.flatnonzero(np.diff(column[rows], prepend=np.nan) != 0)
        if len(changes) < 2 or np.median(np.diff(changes)) < _HELD_ROWS:
            return quality
        is_new[rows[changes]] = True
    samples[~is_new] = np.nan
    return samples


def rows_before(times: Array, moments: Array, tolerance: float) -> Codes:
    """The last row at or before each moment, or -1 where none is within `tolerance` of it."""
    rows = np.searchsorted(times, moments, "right") - 1
    return np.where((rows >= 0) & (moments - times[rows] <= tolerance), rows, -1)


def window_means(rows: Array, times: Array, ends: Codes, window: float) -> Array:
    """For each of `ends`, the mean of the rows in the `window` up to and including it."""
    starts = np.minimum(np.searchsorted(times, times[ends] - window, "right"), ends)
    sums = np.vstack([np.zeros(rows.shape[1]), rows.cumsum(axis=0)])
    return np.asarray((sums[ends + 1] - sums[starts]) / (ends + 1 - starts)[:, None])


def suggest_delay(
    readings: Array, times: Array, results: Array, result_times: Array, step: float
) -> float:
    """The delay at which a ridge regression best predicts the results; 0 unless clearly better."""
    interval = float(np.median(np.diff(result_times)))
    longest = min(max(2 * interval, _CANDIDATES * step), (times[-1] - times[0]) / 10)
    usable = np.flatnonzero(result_times >= times[0] + longest)
    usable = usable[:: 1 + len(usable) // _MOST_SAMPLES]
    if len(usable) < 20 or not results[usable].std(axis=0).all():
        return 0.0
    results, result_times = _standardised(results[usable]), result_times[usable]

    def error(steps: int) -> float:
        rows = np.maximum(np.searchsorted(times, result_times - steps * step, "right") - 1, 0)
        return _left_out_error(_standardised(readings[rows]), results)

    stride = 1 + int(longest / step) // _CANDIDATES
    best = min(range(0, int(longest / step) + 1, stride), key=error)
    while stride > 1:
        stride = (stride + 1) // 2
        best = min((max(best - stride, 0), best, best + stride), key=error)
    return best * step if error(best) < (1 - _WORTHWHILE) * min(error(0), 1) else 0.0


def _standardised(values: Array) -> Array:
    known = ~np.isnan(values)
    mean = np.nansum(values, axis=0) / np.maximum(known.sum(axis=0), 1)
    centred = np.where(known, values - mean, 0)
    return np.asarray(centred / (centred.std(axis=0) + 1e-300))


def _left_out_error(rows: Array, results: Array) -> float:
    """The mean squared error of predicting each result from all the others."""
    vectors, spreads, _ = np.linalg.svd(rows, full_matrices=False)
    kept = spreads**2 / (spreads**2 + rows.shape[1] / 2)
    leverage = vectors**2 @ kept + 1 / len(rows)
    errors = (results - vectors * kept @ (vectors.T @ results)) / (1 - leverage)[:, None]
    return float(np.mean(errors**2))
