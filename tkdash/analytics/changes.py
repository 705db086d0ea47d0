"""The account of what has been followed: each tag against training, given the other tags.

It has a column for each tag reading high, for each reading low, for noise, and for each constant
tag. A column stands once it has crept past its limit, or has moved with an alarm that lasted.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tkdash.analytics.arrays import Array, Codes, Mask, stretches
from tkdash.analytics.evidence import Signal
from tkdash.analytics.following import PERIODS_A_SHIFT, SILENT, Allowances, Following
from tkdash.analytics.memory import Memory, held, latched, rows_since, with_past
from tkdash.analytics.normal import Normal

# In spreads about what the others imply: the least shift of a tag that counts at all.
_LEAST_SHIFT = 2
# In standard deviations: how far beyond their range all tags may creep together.
_FAR_BEYOND_RANGE = 7
_MOST_TAGS, _CREEP_SHIFTS = 8, 4
_LOUDER, _RELEASE = 1.5, 0.6
# An alarm has lasted if it was on in this share of a shift.
_LASTED = 0.3
# Columns that begin to stand within this many periods are parts of one change.
_TOGETHER = 3 * PERIODS_A_SHIFT


class Part(NamedTuple):
    """One column's part in a standing change. Times are on the rows' clock."""

    mode: int
    since: float
    """When the change began to stand."""
    column: int
    """A process tag's place. One more than the last is noise, and then come the constant tags."""
    began: float
    until: float
    """Infinite while it stands."""
    size: float
    """The largest so far: in the tag's units, or as a multiple of the evidence's limit."""
    step: float
    """How much of such a size matters."""
    rate: float


class Columns(NamedTuple):
    """Periods x columns, but for the limits and units."""

    sizes: Array
    """0 where nothing has changed."""
    moved: Mask
    """Clearly, within the last two shifts."""
    suspect: Mask
    """What else may be behind an alarm that has lasted a shift."""
    urgency: Array
    """What a size counts for without an alarm."""
    limits: Array
    units: Array


def tag_columns(levels: Array, normal: Normal, following: Following, memory: Memory) -> Columns:
    """The fewest tags that explain the level are blamed.

    Where all move together, one stands for them, and only after an alarm or when it is far out.
    So a season is no change.
    """
    moves = levels - _two_shifts_ago(memory, "levels", levels)
    moves = np.maximum(np.abs(moves @ normal.to_residuals) / normal.spread, np.abs(moves))
    shifts = normal.fewest_shifts(levels, _MOST_TAGS, _LEAST_SHIFT**2)[0]
    blamed = shifts != 0
    shifts = np.where(blamed, shifts, following.unusual(levels - shifts, normal) * ~normal.context)
    beyond = np.abs(normal.beyond_range(levels)) * (shifts != 0)
    moved, suspect = (
        blamed & (moves > _LEAST_SHIFT),
        _is_largest(moves * (shifts != 0)) & (moves > 1),
    )
    # A tag that has left its own normal band as well counts double.
    doubled = 1.0 + (~normal.drifting & (np.abs(levels) > following.band))
    urgency = np.where(blamed, doubled, _is_largest(beyond) & (beyond > _FAR_BEYOND_RANGE))
    sizes, scale = np.hstack([shifts, -shifts]).clip(0), normal.scaling.scale
    limits, units = np.tile(following.creep, 2), np.append(scale, -scale)
    return Columns(
        sizes, np.tile(moved, 2), np.tile(suspect, 2), np.tile(urgency, 2), limits, units
    )


def noise_columns(raised: Allowances, signals: Codes, memory: Memory) -> Columns:
    """From how far limits have been raised. That of a range or a constant is never so silently."""
    is_constant = signals == Signal.CONSTANT

    def gathered(each: Array) -> Array:
        return np.column_stack([each[:, ~is_constant].max(axis=1), each[:, is_constant]])

    weights = np.where(is_constant | (signals == Signal.RANGE), SILENT, 1)
    sizes, loud = (
        gathered(raised.factors * raised.needed * weights),
        gathered(1.0 * raised.loud) > 0,
    )
    louder, ones = (
        sizes > _LOUDER * _two_shifts_ago(memory, "noise", sizes),
        np.ones(sizes.shape[1]),
    )
    return Columns(sizes, np.zeros_like(loud), louder & loud, 1.0 * loud, SILENT * ones, ones)


def account(
    tags: Columns, noise: Columns, alarmed: Array, times: Array, mode: int, memory: Memory
) -> tuple[Mask, list[Part]]:
    """Whether a change stands after each period, and the parts that these periods touch.

    `alarmed` is the share of each period's rows that were in alarm, and plainly so.
    """
    sizes, moved, suspect, urgency, limits, units = (
        np.concatenate(each, axis=-1) for each in zip(tags, noise, strict=True)
    )
    shares = with_past(memory, "alarmed", alarmed, np.zeros((PERIODS_A_SHIFT + 1, 2)))
    lasted = sliding_window_view(shares, PERIODS_A_SHIFT, axis=0).mean(axis=-1) > _LASTED
    faintly, plainly = (
        own[2:, None] & (sizes > 0) & (moved | suspect & own[:-2, None]) for own in lasted.T
    )
    past = with_past(memory, "sizes", sizes, np.zeros((2, len(limits))))
    lately = np.maximum.reduce([past[:-2], past[1:-1], sizes])
    standing = latched(
        memory, "crept", urgency * sizes > limits, urgency.clip(1) * lately < _RELEASE * limits
    )
    standing |= latched(memory, "jumped", plainly, lately == 0)
    # A faint alarm may be no more than slow wander, so its change stands only for a shift.
    is_over = rows_since(memory, "lasted", lasted[2:, 0])[:, None] > PERIODS_A_SHIFT
    standing |= latched(memory, "faint", faintly, is_over | (lately == 0))

    count = len(tags.limits) // 2
    parts = [
        Part(
            mode=mode,
            since=since,
            column=column - count * (column >= count),
            began=began,
            until=until,
            size=float(size * units[column]),
            step=float(limits[column] * abs(units[column])),
            rate=float(rate * units[column]),
        )
        for column, since, began, until, size, rate in _courses(
            sizes, past[1:-1], standing, times, memory
        )
    ]
    return standing.any(axis=1), parts


def _courses(
    sizes: Array, previous: Array, standing: Mask, times: Array, memory: Memory
) -> Iterator[tuple[int, float, float, float, float, float]]:
    """Each stretch in which a column stands: its column, since, began, until, size and rate."""
    earliest = float(memory.setdefault("earliest", times[:1].copy())[0])
    # A level shows a change a shift after it has happened.
    then = with_past(memory, "times", times, np.full(PERIODS_A_SHIFT, times[0]))[: len(times)]
    onset = (sizes > 0) & (previous == 0)
    onset_times = held(memory, "onset times", np.broadcast_to(then[:, None], sizes.shape), onset)
    onset_sizes = held(memory, "onset sizes", sizes, onset)
    stood = with_past(memory, "standing", standing, np.zeros_like(standing[:1]))
    sinces = _sinces((standing & ~stood[:-1]).any(axis=1), times, memory)

    notes = memory.setdefault("notes", np.zeros((sizes.shape[1], 5)))
    for column in np.flatnonzero(stood.any(axis=0)).tolist():
        for first, end in (stretches(stood[:, column]) - 1).tolist():
            if first >= 0:
                onset_time, onset_size = onset_times[first, column], onset_sizes[first, column]
                notes[column] = sinces[first], onset_time, onset_size, 0, 0
            since, began, start, size, rate = notes[column].tolist()
            if (own := sizes[max(first, 0) : end, column]).max(initial=0) > size:
                size, peak = own.max(), max(first, 0) + own.argmax()
                # What goes on growing for some shifts is a creep, and began before it was seen.
                grown = then[peak] - began
                is_creep = size > 2 * start and grown > _CREEP_SHIFTS * (times[peak] - then[peak])
                notes[column, 3:] = size, (rate := (size - start) / grown if is_creep else 0)
            began = max(began - start / rate, earliest) if rate else began
            yield (
                column,
                since,
                began,
                float(times[end]) if end < len(times) else np.inf,
                size,
                rate,
            )


def _sinces(opens: Mask, times: Array, memory: Memory) -> dict[int, float]:
    """For each period in which a column begins to stand, when its change did."""
    since, first = memory.get("change", (np.nan, -np.inf))
    sinces = {}
    for period in np.flatnonzero(opens).tolist():
        if period - first > _TOGETHER:
            since, first = times[period], period
        sinces[period] = float(since)
    memory["change"] = np.array([since, first - len(times)])
    return sinces


def _two_shifts_ago(memory: Memory, key: str, values: Array) -> Array:
    nothing = np.zeros((2 * PERIODS_A_SHIFT, values.shape[1]))
    return with_past(memory, key, values, nothing)[: len(values)]


def _is_largest(values: Array) -> Mask:
    return values == values.max(axis=1, keepdims=True)
