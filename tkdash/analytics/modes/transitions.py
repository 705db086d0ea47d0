"""Telling a change between known modes from a fault."""

from typing import NamedTuple

import numpy as np

from tkdash.analytics.arrays import Array, Codes, Mask, latest
from tkdash.analytics.modes.locator import NO_MODE, Locator

SHORTEST_PATIENCE = 100
"""For how many rows a change may last, where the training data shows none that is slower."""

_CALM_ROWS = 10
_DIFFERENT_SPREADS = 4
_NOISE_SPREADS = 8


class Departure(NamedTuple):
    """The mode that the plant last rested in, and how many rows ago things happened."""

    origin: int = NO_MODE
    since_rest: int = 0
    since_alarm: int = _CALM_ROWS


def find_transitions(
    locator: Locator,
    patience: int,
    readings: Array,
    mode: Codes,
    alarm: Mask,
    before: Departure,
) -> tuple[Codes, Departure]:
    """For alarmed rows on the way from the mode last rested in to another, that other mode."""
    rows = np.arange(len(mode))
    since_alarm = rows - latest(rows, alarm, -1 - before.since_alarm)
    resting = since_alarm >= _CALM_ROWS
    origin = latest(mode, resting, before.origin)
    since_rest = rows - latest(rows, resting, -1 - before.since_rest)

    heading = np.full(len(mode), NO_MODE)
    candidates = np.flatnonzero(alarm & (origin != NO_MODE) & (since_rest <= patience))
    start = locator.centres[origin[candidates]]
    nearest = np.full(len(candidates), np.inf)
    for code, target in enumerate(locator.centres if candidates.size else ()):
        way, moved = (
            (target - start) / locator.scale,
            (readings[candidates] - start) / locator.scale,
        )
        left = np.where(_on_the_way(moved, way), np.nansum((way - moved) ** 2, axis=1), np.inf)
        heading[candidates[left < nearest]] = code
        nearest = np.minimum(left, nearest)
    return heading, Departure(int(origin[-1]), int(since_rest[-1]), int(since_alarm[-1]))


def _on_the_way(moved: Array, way: Array) -> Mask:
    """Nearly all tags that must move have set off, and few have strayed; on arrival, none."""
    length, covered = np.abs(way), moved * np.sign(way)
    must_move = (length > _DIFFERENT_SPREADS) & ~np.isnan(moved)

    def share(tags: Mask) -> Array:
        return np.asarray((tags & must_move).sum(axis=1) / np.maximum(must_move.sum(axis=1), 1))

    set_off = share(covered > np.clip(length / 2, 0, np.maximum(0.1 * length, 3.5)))
    arrived = share(np.abs(moved - way) < _DIFFERENT_SPREADS)
    strayed = np.mean(np.abs(moved - way / 2) > length + _NOISE_SPREADS, axis=1)
    return np.asarray((set_off > 0.9) & (strayed <= np.where(arrived > 0.8, 0, 0.25)))
