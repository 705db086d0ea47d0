"""Which tags and readings a fit leaves out, and why."""

from collections.abc import Sequence

import numpy as np

from tkdash.analytics import screening
from tkdash.analytics.arrays import Array, Mask, known_values

# Stricter than what is called absurd, as a smaller spike already dulls a tag's chart.
_SPIKE_SPANS = 5


def blank_bad_readings(values: Array, quality_tags: int, trusted: Mask) -> dict[str, int]:
    """Set outages, frozen stretches and spikes to NaN, in place, and count them."""
    outage = screening.outage_rows(list(values.T), len(values)) & ~trusted
    values[outage] = np.nan
    frozen = spikes = 0
    for position, column in enumerate(values.T):
        # A lab result is held until the next, which is no fault of an instrument.
        if position >= quality_tags:
            column[stuck := screening.frozen_rows(column) & ~trusted] = np.nan
            frozen += int(stuck.sum())
        column[absurd := screening.spikes(column, _SPIKE_SPANS) & ~trusted] = np.nan
        spikes += int(absurd.sum())
    return {
        "Rows in which the tags read 0 at once, treated as an outage": int(outage.sum()),
        "Frozen readings, treated as missing": frozen,
        "Readings far outside their tag's range, treated as missing": spikes,
    }


def unusable_tags(
    values: Array, tags: Sequence[str], quality_tags: int, *, chosen: bool
) -> dict[str, str]:
    """The reason for each tag that must stay out. The quality tags come first, and may be sparse.

    A counter stays in only where the user has `chosen` the tags.
    """
    reasons, originals = {}, screening.duplicates(dict(zip(tags, values.T, strict=True)))
    # Rows that hold only a lab result do not count against the process tags.
    fullest = max((known_values(column).size for column in values.T[quality_tags:]), default=0)
    for position, (tag, column) in enumerate(zip(tags, values.T, strict=True)):
        known = known_values(column)
        is_process = position >= quality_tags
        if not known.size:
            reasons[tag] = "no numeric readings"
        elif is_process and 2 * known.size < fullest:
            reasons[tag] = f"{1 - known.size / fullest:.0%} of readings missing or frozen"
        elif screening.is_constant(known):
            reasons[tag] = f"constant at {known[0] + 0.0:g}"
        elif tag in originals:
            reasons[tag] = f"a duplicate of {originals[tag]}"
        elif is_process and not chosen and screening.is_counter(known):
            reasons[tag] = "a counter, total or clock, which only rises"
    return reasons
