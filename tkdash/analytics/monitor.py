"""The one path from consecutive rows to their verdicts."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from tkdash.analytics.arrays import Array, Codes, Mask
from tkdash.analytics.changes import Part
from tkdash.analytics.detector import Detector
from tkdash.analytics.evidence import Signal
from tkdash.analytics.frozen import Freezing
from tkdash.analytics.memory import Memories, held
from tkdash.analytics.methods import METHODS
from tkdash.analytics.modes.locator import Locator
from tkdash.analytics.modes.transitions import NO_MODE, Transitions
from tkdash.analytics.policy import Hold, Verdict, decide
from tkdash.analytics.quality.lab import Timing

State = defaultdict[str, Memories]
"""Of the monitor as a whole, and of each mode."""


class ModeState(IntEnum):
    KNOWN = 0
    TRANSITION = 1
    UNFAMILIAR = 2


class Scored(NamedTuple):
    health: Array
    verdict: Codes
    raised_by: Codes
    held_by: Codes
    followed: Mask
    statistics: Array
    predicted: Array
    margins: Array
    wild: Mask
    offsets: Array
    """What was taken out of each row, in the tags' units, if that was asked for."""
    missing: Codes
    scored_by: Codes
    mode: Codes
    """NO_MODE where no mode can be named."""
    mode_state: Codes


class Monitor(Struct, frozen=True, dict=True):
    method: str
    detectors: list[Detector]
    freezing: Freezing | None
    """None under the papers' limits."""
    transitions: Transitions | None
    """None for a model without modes."""

    @cached_property
    def locator(self) -> Locator | None:
        return Locator(self.detectors, self.transitions) if self.transitions else None

    def advance(
        self,
        inputs: Array,
        times: Array,
        follows: Mask,
        holds: Codes,
        timing: Timing,
        state: State,
        *,
        traced: bool,
    ) -> tuple[Scored, list[Part]]:
        """`follows` marks the rows that come a step after the one before, and `holds` any stop."""
        memories, tags = state["monitor"], len(self.detectors[0].normal.low)
        if self.freezing is not None:
            frozen = self.freezing.frozen(inputs[:, :tags], memories["frozen"])
            if frozen.any():
                (inputs := inputs.copy("F"))[:, :tags][frozen] = np.nan
        stopped = holds != Hold.NONE
        missing = np.isnan(inputs[:, :tags]).sum(axis=1) * ~stopped
        blank = stopped | too_many_missing(missing, tags)

        scored_by = named = kind = np.zeros(len(inputs), dtype=np.intp)
        restart, counted = np.zeros(len(inputs), dtype=bool), ~blank
        if self.locator is not None:
            placed = self.locator.place(inputs[:, :tags], follows, blank, memories["modes"])
            scored_by, restart = placed.mode, placed.switched
            holds = np.where(placed.course.excused & ~blank, Hold.TRANSITION, holds)
            counted &= ~placed.course.on_the_way
            entered = held(memories["modes"], "entered", timing.clock, restart, -np.inf)
            timing = timing._replace(entered=entered)
        timing = timing._replace(blank=blank)

        pieces, changes, chart = [], [], METHODS[self.method].column("quality")
        for code, rows in _by_mode(scored_by):
            detector, own = self.detectors[code], state[f"mode {code}"]
            found = detector.examine(
                inputs[rows],
                (follows & ~restart)[rows],
                counted[rows],
                restart[rows],
                Timing._make(each[rows] for each in timing),
                own,
            )
            decision, changed = decide(detector, found, holds[rows], times[rows], code, chart, own)
            predicted, margins, wild = found.prediction
            novelty = np.maximum(found.raw[:, -1] / detector.limits[-1], 1)
            margins = np.sqrt(novelty)[:, None] * margins
            offsets = np.zeros((len(decision.health), tags * traced))
            if traced and found.offsets is not None:
                offsets = found.offsets * detector.normal.scaling.scale
            pieces.append((*decision, predicted, margins, wild, offsets))
            changes += changed
        scored = Scored._make([*_in_order(pieces, scored_by), missing, scored_by, named, kind])

        if self.locator is not None:
            changing = (holds == Hold.TRANSITION) & (~placed.resting | (scored.raised_by > 0))
            unfamiliar = (scored.health > 1) & ~placed.familiar & ~blank
            scored.verdict[unfamiliar] = Verdict.UNKNOWN
            unnamed = blank | unfamiliar & (placed.held == NO_MODE)
            named = np.where(
                changing, placed.course.named, np.where(unnamed, placed.held, scored_by)
            )
            kind = np.where(changing, ModeState.TRANSITION, ModeState.UNFAMILIAR * unfamiliar)
            scored = scored._replace(mode=named, mode_state=kind)
        if blank.any():
            scored.verdict[blank] = np.where(stopped, Verdict.STOPPED, Verdict.NO_DATA)[blank]
            scored.raised_by[blank], scored.held_by[blank] = Signal.NONE, holds[blank]
            for values in (scored.health, scored.statistics, scored.predicted, scored.margins):
                values[blank] = np.nan
        return scored, changes

    def by_mode(self, scored_by: Codes, work: Callable[[Detector, Codes | slice], Array]) -> Array:
        """`work` on each mode's detector and the positions of its rows, back in row order."""
        parts = [(work(self.detectors[code], rows),) for code, rows in _by_mode(scored_by)]
        return _in_order(parts, scored_by)[0]


def too_many_missing(missing: Codes, tags: int) -> Mask:
    return 2 * missing > tags


def _by_mode(codes: Codes) -> list[tuple[int, Codes | slice]]:
    if (codes == codes[0]).all():
        return [(int(codes[0]), slice(None))]
    return [(code, np.flatnonzero(codes == code)) for code in np.unique(codes).tolist()]


def _in_order(pieces: list[tuple[Any, ...]], codes: Codes) -> Sequence[Any]:
    if len(pieces) == 1:
        return pieces[0]
    order = np.argsort(np.argsort(codes, kind="stable"))
    return [np.concatenate(parts)[order] for parts in zip(*pieces, strict=True)]
