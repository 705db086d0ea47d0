"""Which tags and readings a fit can learn from."""

import hashlib
from collections.abc import Sequence

import numpy as np

from tkdash.analytics.arrays import Array

# How far beyond the middle 98% of a tag's readings, in widths of that range, a spike lies.
_SPIKE_SPANS = 20


def blank_spikes(values: Array) -> int:
    """Set readings that would swamp their tag's scale to NaN, in place, and count them."""
    count = 0
    for column in values.T:
        known = column[~np.isnan(column)]
        if known.size:
            low, high = np.quantile(known, [0.01, 0.99], method="nearest")
            margin = _SPIKE_SPANS * (high - low) or np.inf
            spikes = (column < low - margin) | (column > high + margin)
            column[spikes] = np.nan
            count += int(spikes.sum())
    return count


def unusable_tags(
    values: Array, tags: Sequence[str], quality_tags: int, *, chosen: bool
) -> dict[str, str]:
    """The reason for each tag that must stay out. The quality tags come first, and may be sparse.

    A counter stays in only where the user has `chosen` the tags.
    """
    reasons, seen = {}, dict[bytes, str]()
    for position, (tag, column) in enumerate(zip(tags, values.T, strict=True)):
        known = column[~np.isnan(column)]
        is_process = position >= quality_tags
        first = seen.setdefault(hashlib.sha256(column + 0.0).digest(), tag)
        if not known.size:
            reasons[tag] = "no numeric readings"
        elif is_process and 2 * known.size < column.size:
            reasons[tag] = f"{1 - known.size / column.size:.0%} of readings missing"
        elif is_constant(known):
            reasons[tag] = f"constant at {known[0] + 0.0:g}"
        elif first != tag:
            reasons[tag] = f"a duplicate of {first}"
        elif is_process and not chosen and _is_counter(known):
            reasons[tag] = "a counter or clock, which only rises"
    return reasons


def is_constant(known: Array) -> bool:
    return bool(np.ptp(known) <= 1e-12 * np.abs(known).max())


def _is_counter(known: Array) -> bool:
    steps = np.diff(known)
    return bool(np.ptp(steps) < np.median(steps) * 0.01 or np.mean(steps == 1) > 0.95)
