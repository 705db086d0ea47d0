"""Changes of mode: on the way, and in the training rows.

A change excuses only the tags that differ between the two modes, and only between their levels.
"""

from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from tkdash.analytics.arrays import TINY, Array, Codes, Mask, row_dot, stretches
from tkdash.analytics.memory import Memory, held, rows_since, with_past
from tkdash.analytics.normal import Normal

NO_MODE = -1

SHORTEST_PATIENCE = 120
"""For how many rows a change may last, where the training data shows none that is slower."""

# In spreads within a mode.
_DIFFERENT, _OVERSHOOT, _SETTLED_SPREADS = 2, 6, 3.5
_SWING_MARGIN = 1.5
# Shares of the way: to be covered within the patience, and from which there is no more hurry.
_SLOWEST_PACE, _WELL_ALONG = 0.8, 0.6
_STEADY_ROWS = 5


class Transitions(Struct, frozen=True):
    """What the changes of mode in training were like."""

    patience: int
    """For how many rows a change may last."""
    swings: Array
    """How far each tag went beyond the modes' own levels on the way, in its units."""


def fit_transitions(readings: Array, unsettled: Mask, normals: list[Normal]) -> Transitions:
    means = [normal.scaling.mean for normal in normals]
    beyond = np.abs(
        readings[unsettled] - readings[unsettled].clip(np.min(means, 0), np.max(means, 0))
    )
    longest = int(np.diff(stretches(unsettled)).max(initial=0))
    return Transitions(max(SHORTEST_PATIENCE, 2 * longest), np.fmax.reduce(beyond, initial=0))


class Course(NamedTuple):
    on_the_way: Mask
    """From one mode to another, or still settling there."""
    excused: Mask
    """Where the plant also keeps up the pace, and nothing else is wrong."""
    named: Codes
    """The mode that it is leaving and, once it is well on its way, the one that it heads for."""


@dataclass(frozen=True)
class Ways:
    normals: list[Normal]
    edges: Array
    scale: Array
    trained: Transitions

    def course(self, readings: Array, mode: Codes, resting: Mask, memory: Memory) -> Course:
        visited = held(memory, "visited", mode, resting, NO_MODE)
        before = with_past(memory, "visited before", visited, np.full(1, NO_MODE))[:-1]
        away = rows_since(memory, "away", resting)
        travelled = with_past(memory, "away before", away, np.full(1, np.inf))[:-1]
        arrives = visited != before
        came_from = held(memory, "came from", before, arrives, NO_MODE)
        travelled = held(memory, "travelled", travelled, arrives)
        # After arriving, the slowest tags go on settling for half as long again.
        settling = rows_since(memory, "arrived", arrives) < 2 * _STEADY_ROWS + travelled / 2
        settling &= travelled <= self.trained.patience
        leaving = (away > 0) & (away <= self.trained.patience)

        course = Course(
            np.zeros(len(mode), dtype=bool), np.zeros(len(mode), dtype=bool), mode.copy()
        )
        furthest = np.zeros(len(mode))
        for origin, target in (
            permutations(range(len(self.normals)), 2) if (leaving | settling).any() else ()
        ):
            arriving = settling & (came_from == origin) & (visited == target)
            if not (rows := np.flatnonzero(arriving | leaving & (visited == origin))).size:
                continue
            progress, sound = self._progress(readings[rows], origin, target)
            due = np.where(arriving[rows], 0, away[rows] / self.trained.patience)
            better = progress > np.maximum(furthest[rows], _SLOWEST_PACE * due)
            rows, progress, due = rows[better], progress[better], due[better]
            furthest[rows], course.on_the_way[rows] = progress, True
            course.excused[rows] = sound[better] & (
                progress > np.minimum(2 * _SLOWEST_PACE * due, _WELL_ALONG)
            )
            course.named[rows] = np.where(progress > _WELL_ALONG / 2, target, origin)
        return course

    def _progress(self, readings: Array, origin: int, target: int) -> tuple[Array, Mask]:
        """The share of this way that each row has come, and whether the other tags are sound."""
        start, end = (self.normals[code] for code in (origin, target))
        way = (end.scaling.mean - start.scaling.mean) / self.scale
        moved, swings = (
            (readings - start.scaling.mean) / self.scale,
            self.trained.swings / self.scale,
        )
        differs = np.abs(way) > _DIFFERENT
        free = differs | (swings > _SETTLED_SPREADS)
        room = np.abs(way) / 2 + np.maximum(_OVERSHOOT, _SWING_MARGIN * swings)
        between = ~(np.abs(moved - way / 2) > room)[:, free].any(axis=1)
        others = np.where(free | start.drifting | end.drifting, np.nan, readings)
        fit = [each.distance(each.rows_of(others)) for each in (start, end)]

        way = np.where(np.isnan(moved), 0, way)[:, differs]
        moved = np.nan_to_num(moved[:, differs])
        set_off = (moved * np.sign(way) > _DIFFERENT / 2).sum(axis=1) >= np.clip(
            differs.sum(), 1, 2
        )
        # The further a row strays from the straight way, the less its progress counts.
        along, length = row_dot(moved, way), row_dot(way, way) + TINY
        directness = along**2 / (length * row_dot(moved, moved) + TINY)
        share = np.minimum(along / length, length / np.maximum(along, TINY))
        progress = share * directness**2 * (set_off & between)
        return progress, (fit[0] < self.edges[origin]) | (fit[1] < self.edges[target])


def unsettled_rows(readings: Array, codes: Codes, restart: Mask) -> Mask:
    """The training rows before and after each change, as far as they lie off their own mode."""
    changes = np.flatnonzero(np.diff(codes, prepend=codes[0]).astype(bool) & ~restart)
    unsettled = np.zeros(len(codes), dtype=bool)
    if not changes.size:
        return unsettled

    off = np.zeros(len(codes), dtype=bool)
    for code in np.unique(codes):
        rows = readings[codes == code]
        low, middle, high = np.nanquantile(rows, [0.16, 0.5, 0.84], axis=0)
        off[codes == code] = (np.abs(rows - middle) > _SETTLED_SPREADS * (high - low) / 2).any(
            axis=1
        )

    starts = np.flatnonzero(np.diff(codes, prepend=-1).astype(bool) | restart)
    ends = np.append(starts, len(codes))
    for position in np.searchsorted(starts, changes):
        before, change, after = ends[position - 1 : position + 2]
        unsettled[change : change + _until_steady(off[change:after])] = True
        unsettled[change - _until_steady(off[before:change][::-1]) : change] = True
    return unsettled


def _until_steady(off: Mask) -> int:
    """The rows up to the first few in a row that are not off, and at most a third of them all."""
    off_nearby = np.convolve(off, np.ones(_STEADY_ROWS))[_STEADY_ROWS - 1 :]
    return min(int(np.append(off_nearby, 0).argmin()), len(off) // 3)
