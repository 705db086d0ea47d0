"""Readings and tags that are not measurements of the process."""

from collections.abc import Mapping, Sequence

import numpy as np

from tkdash.analytics.arrays import Array, Mask, known_values, stretches

# How far beyond the middle 98% of a tag's readings, in widths of that range, a spike lies.
_SPIKE_SPANS = 20
ERROR_VALUES = [999, 9999, 99_999, 999_999, 32_767, 32_768, 65_535]
_SAMPLE = 5000
# The same beyond the middle 90%, for a value that recurs exactly and for an upset.
_CODE_SPANS, _UPSET_SPANS = 1, 2
_FEWEST_CODES, _SHORTEST_UPSET, _MOST_UPSETS = 5, 5, 2
_MOST_UPSET = 1 / 6
_FEWEST_RISES = 8


def is_constant(known: Array) -> bool:
    low, high = known.min(), known.max()
    return bool(high - low <= 1e-12 * max(abs(low), abs(high)))


def is_counter(known: Array) -> bool:
    """A clock, a totaliser or a batch number, which may be reset now and then."""
    steps = np.diff(known)
    rises = np.count_nonzero(steps > 0)
    return bool(rises >= _FEWEST_RISES and np.count_nonzero(steps < 0) <= rises / 100)


def spikes(values: Array, spans: float = _SPIKE_SPANS) -> Mask:
    """Readings that would swamp their tag's scale, and error values however many they are."""
    sample = values[:: 1 + len(values) // _SAMPLE]
    sample = np.sort(sample[~np.isnan(sample) & ~np.isin(np.abs(sample), ERROR_VALUES)])
    if not sample.size:
        return np.zeros(len(values), dtype=bool)
    trimmed = round(0.01 * (len(sample) - 1) + 0.25)
    low, high = sample[trimmed], sample[-1 - trimmed]
    margin = spans * (high - low) or np.inf
    size = np.abs(sample[[len(sample) // 10, -1 - len(sample) // 10]]).max() or np.inf
    return np.asarray(
        (values < max(low - margin, -1e6 * size)) | (values > min(high + margin, 1e6 * size))
    )


def codes(values: Array) -> Mask:
    """Readings of one far value, as an error code or a dropout gives them."""
    found = _beyond_the_usual(values, _CODE_SPANS)
    if found.any():
        distinct, counts = np.unique(values[found], return_counts=True)
        found &= np.isin(values, distinct[counts >= max(_FEWEST_CODES, counts.sum() / 4)])
    return found


def outage_rows(columns: Sequence[Array], rows: int) -> Mask:
    """The rows in which nearly all tags that are seldom 0 read exactly 0 together."""
    zeros, known = np.zeros((2, rows), dtype=np.int16)
    for values in columns:
        is_zero, is_known = values == 0, ~np.isnan(values)
        if np.count_nonzero(is_zero) < 0.2 * np.count_nonzero(is_known):
            zeros += is_zero
            known += is_known
    # Two tags that pass through 0 meet there by chance, but seldom in most of their zeros.
    outage = (zeros >= 2) & (zeros >= 0.8 * known)
    return np.asarray(outage & ((known > 3) | (2 * zeros[outage].sum() > zeros.sum())))


def upset_rows(readings: Array) -> Mask:
    """Stretches in which many tags lie far from their usual values, as in a shutdown.

    What takes up more than a sixth of the rows is a way of operating, and is not marked.
    """
    counts = np.zeros((2, len(readings)), dtype=np.int16)
    for column in readings.T:
        sample = column[:: 1 + len(column) // _SAMPLE]
        if (sample := sample[~np.isnan(sample)]).size:
            low, middle, high = np.quantile(sample, [0.2, 0.5, 0.8])
            counts += np.abs(column - middle) > np.array([[2], [5]]) * ((high - low) or np.inf)
    off, far_off = counts >= max(readings.shape[1] / 4, 2)
    upset = np.zeros(len(readings), dtype=bool)
    # The way down and the way back up go with it.
    for first, end in stretches(off):
        upset[first:end] = far_off[first:end].any()
    return upset if upset.mean() <= _MOST_UPSET else np.zeros_like(upset)


def lone_upsets(readings: Array) -> Mask:
    """One or two stretches in which a tag lies far out. More of them are how the tag behaves."""
    upset = np.zeros(len(readings), dtype=bool)
    for values in readings.T:
        if (far := _beyond_the_usual(values, _UPSET_SPANS)).any():
            off = stretches(_beyond_the_usual(values, _UPSET_SPANS / 4)).tolist()
            spans = [slice(*span) for span in off if far[slice(*span)].any()]
            spans = [span for span in spans if span.stop - span.start >= _SHORTEST_UPSET]
            for span in spans if len(spans) <= _MOST_UPSETS else ():
                upset[span] = True
    return upset if upset.mean() <= _MOST_UPSET else np.zeros_like(upset)


def _beyond_the_usual(values: Array, spans: float) -> Mask:
    sample = np.sort(known_values(values[:: 1 + len(values) // _SAMPLE]))
    if not sample.size:
        return np.zeros(len(values), dtype=bool)
    low, high = sample[len(sample) // 20], sample[-1 - len(sample) // 20]
    margin = spans * (high - low) or np.inf
    return (values < low - margin) | (values > high + margin)


def duplicates(columns: Mapping[str, Array]) -> dict[str, str]:
    """For each tag that repeats an earlier one, that earlier one."""
    originals: dict[str, str] = {}
    alike: dict[bytes, list[str]] = {}
    for tag, values in columns.items():
        group = alike.setdefault((values[:: 1 + len(values) // 500] + 0.0).tobytes(), [])
        same = (other for other in group if np.array_equal(columns[other], values, equal_nan=True))
        if (original := next(same, None)) is None:
            group.append(tag)
        else:
            originals[tag] = original
    return originals
