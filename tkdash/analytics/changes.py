"""The account of what has been followed: each tag against training, given the other tags."""

from typing import NamedTuple

import numpy as np

from tkdash.analytics.arrays import Array, Codes, Mask, stretches
from tkdash.analytics.detector import Detector
from tkdash.analytics.evidence import Signal
from tkdash.analytics.following import PERIODS_A_SHIFT, SILENT
from tkdash.analytics.memory import Memory, held, latched, with_past

# In spreads about what the others imply: the least shift of a tag that counts at all.
_WITH_ALARM = 2
# In standard deviations: how far beyond their range all tags may creep together.
_FAR_BEYOND_RANGE = 7
_MOST_TAGS = 8
_LOUDER = 1.5
_RELEASE = 0.6
# An alarm has lasted if it was on in this share of a shift.
_LASTED = 0.3


class Change(NamedTuple):
    """Times are on the rows' clock."""

    column: int
    """A process tag's place. One more than the last is noise, and then come the constant tags."""
    mode: int
    began: float
    since: float
    """When it began to stand."""
    until: float
    """Infinite while it stands."""
    size: float
    """The largest so far: in the tag's units, or as a multiple of the evidence's limit."""
    step: float
    """How much of such a size matters."""
    rate: float


def account(
    levels: Array,
    allowances: Array,
    passed: Mask,
    alarmed: Array,
    times: Array,
    detector: Detector,
    mode: int,
    memory: Memory,
) -> tuple[Mask, list[Change]]:
    """Whether a change stands after each period, and those that these periods touch.

    `alarmed` is the share of each period's rows that were in alarm.
    """
    normal, following = detector.normal, detector.following
    assert following is not None
    tags, shift, scale = levels.shape[1], PERIODS_A_SHIFT, normal.scaling.scale
    totals = with_past(memory, "alarmed", alarmed, np.zeros(shift))
    lasted = np.convolve(totals, np.ones(shift), "valid")[1:, None] > _LASTED * shift
    moves = levels - with_past(memory, "levels", levels, np.zeros((2 * shift, tags)))[: len(levels)]
    moved = np.maximum(np.abs(moves @ normal.to_residuals) / normal.spread, np.abs(moves))

    # A column for each tag reading high, each tag reading low, and each signal being noisy.
    # The fewest tags that explain the level are blamed. Where all move together, one stands for
    # them, and only after an alarm or when it is far out: a season is no change.
    shifts = normal.fewest_shifts(levels, _MOST_TAGS, _WITH_ALARM**2)[0]
    blamed, rest = shifts != 0, following.unusual(levels - shifts, normal) * ~normal.context
    shifts = np.where(blamed, shifts, rest)
    beyond = np.abs(normal.beyond_range(levels)) * (shifts != 0)
    far = blamed | _is_largest(beyond) & (beyond > _FAR_BEYOND_RANGE)
    moved = blamed & (moved > _WITH_ALARM) | _is_largest(moved * (shifts != 0))
    noise = _noise(allowances, passed, detector.signals)
    louder = (
        noise
        > _LOUDER
        * with_past(memory, "noise", noise, np.zeros((2 * shift, noise.shape[1])))[: len(noise)]
    )
    sizes = np.hstack([shifts.clip(0), (-shifts).clip(0), noise])
    limits = np.concatenate([following.creep, following.creep, np.full(noise.shape[1], SILENT)])
    units = np.concatenate([scale, -scale, np.ones(noise.shape[1])])
    unasked = np.hstack([far, far, np.ones_like(louder)])
    moved = np.hstack([moved, moved, louder])

    past = with_past(memory, "sizes", sizes, np.zeros((2, len(limits))))
    lately = np.maximum.reduce([past[:-2], past[1:-1], sizes])
    standing = latched(memory, "crept", unasked & (sizes > limits), lately < _RELEASE * limits)
    standing |= latched(memory, "jumped", lasted & moved & (sizes > 0), lately == 0)

    first_time = float(memory.setdefault("first time", times[:1].copy())[0])
    # A level shows a change a shift after it has happened.
    then = with_past(memory, "times", times, np.full(shift, times[0]))[: len(times)]
    onset = (sizes > 0) & (past[1:-1] == 0)
    onset_times = held(memory, "onset times", np.broadcast_to(then[:, None], sizes.shape), onset)
    onset_sizes = held(memory, "onset sizes", sizes, onset)

    changes, notes = [], memory.setdefault("open", np.full((len(limits), 5), np.nan))
    for column in np.flatnonzero(standing.any(axis=0) | ~np.isnan(notes[:, 0])).tolist():
        # The first place stands for the periods before these.
        stood = np.append(not np.isnan(notes[column, 0]), standing[:, column])
        for first, end in (stretches(stood) - 1).tolist():
            if first >= 0:
                notes[column] = (
                    times[first],
                    onset_times[first, column],
                    onset_sizes[first, column],
                    0,
                    0,
                )
            own = sizes[max(first, 0) : end, column]
            if own.max(initial=0) > notes[column, 3]:
                notes[column, 3:] = own.max(), then[max(first, 0) + own.argmax()]
            since, began, start, size, reached = notes[column].tolist()
            rate = (size - start) / (reached - began) if size > 2 * start and reached > began else 0
            changes.append(
                Change(
                    column=column - tags * (column >= tags),
                    mode=mode,
                    began=max(began - (start / rate if rate else 0), first_time),
                    since=since,
                    until=float(times[end]) if end < len(times) else np.inf,
                    size=float(size * units[column]),
                    step=float(limits[column] * abs(units[column])),
                    rate=float(rate * units[column]),
                )
            )
        if not stood[-1]:
            notes[column] = np.nan
    return standing.any(axis=1), changes


def _is_largest(values: Array) -> Mask:
    return values == values.max(axis=1, keepdims=True)


def _noise(allowances: Array, passed: Mask, signals: Codes) -> Array:
    """One column for all the noise, and one for each constant tag, which may not move silently."""
    sizes, is_constant = allowances * passed, signals == Signal.CONSTANT
    sizes *= np.where(is_constant | (signals == Signal.RANGE), SILENT, 1)
    return np.column_stack([sizes[:, ~is_constant].max(axis=1), sizes[:, is_constant]])
