"""Whether an event has been seen before."""

from collections.abc import Iterable
from math import hypot, prod
from typing import NamedTuple

import numpy as np

from tkdash.analytics.contributions import shares
from tkdash.diagnosis.record import Record

Pattern = dict[str, tuple[float, float]]
"""For the most telling tags, their mean share of the evidence: without its sign, and with it."""
Signature = list[Pattern]
"""The pattern of an event's first rows and, once it is long enough, of its longer course."""

_STAGE_ROWS = (20, 120)
_KEPT_TAGS = 20
# Many faults push either way, so the direction counts for less than which tags are involved.
_DIRECTION_WEIGHT = 0.1
_ALIKE = 0.88


class Match(NamedTuple):
    name: str
    likeness: float

    @property
    def is_alike(self) -> bool:
        return self.likeness >= _ALIKE


def signature(record: Record, rows: slice) -> Signature:
    first = np.arange(rows.start, min(rows.stop, rows.start + _STAGE_ROWS[-1]))
    parts, patterns = shares(record.departures(first, record.baseline(rows.start)).evidence), []
    for length in _STAGE_ROWS[: 1 + (len(first) >= _STAGE_ROWS[-1] / 2)]:
        sizes, net = np.abs(parts[:length]).mean(axis=0), parts[:length].mean(axis=0)
        patterns.append({
            record.model.tags[at]: (round(float(sizes[at]), 4), round(float(net[at]), 4))
            for at in np.argsort(-sizes)[:_KEPT_TAGS]
        })  # fmt: skip
    return patterns


def best_match(new: Signature, named: Iterable[tuple[str, Signature]]) -> Match | None:
    """The nearest of the named events that share any tag, compared at the same age."""
    matches = [
        Match(name, _likeness(new[stage], old[stage]))
        for name, old in named
        if (stage := min(len(new), len(old)) - 1) >= 0 and new[stage].keys() & old[stage].keys()
    ]
    return max(matches, key=lambda match: match.likeness, default=None)


def _likeness(one: Pattern, other: Pattern) -> float:
    pairs = [(one[tag], other[tag]) for tag in one.keys() & other.keys()]
    shared = sum(left[0] * right[0] for left, right in pairs)
    # A tag that is high in one and low in the other takes away from their likeness.
    opposed = sum(max(-left[1] * right[1], 0) for left, right in pairs)
    lengths = prod(hypot(*(size for size, _ in each.values())) for each in (one, other))
    return (shared - 2 * _DIRECTION_WEIGHT * opposed) / (lengths + 1e-300)
