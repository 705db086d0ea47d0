"""Scoring rows by the detector of the mode that they are in."""

from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from tkdash.analytics.arrays import Array, Codes, Mask
from tkdash.analytics.detector import Detector, Memory, Scored, Verdict
from tkdash.analytics.modes.locator import NO_MODE, Locator
from tkdash.analytics.modes.transitions import Departure, find_transitions


class ModeState(IntEnum):
    KNOWN = 0
    TRANSITION = 1
    UNFAMILIAR = 2


class Placed(NamedTuple):
    scored_by: Codes
    mode: Codes
    """NO_MODE where no mode can be named."""
    state: Codes


class State(NamedTuple):
    """What one piece of a stream hands to the next."""

    memory: Memory
    scored_by: int = 0
    held: int = NO_MODE
    departure: Departure = Departure()


class Monitor(Struct, frozen=True):
    detectors: list[Detector]
    locator: Locator | None
    """None for a model without modes."""
    patience: int

    def fresh_state(self) -> State:
        return State(self.detectors[0].fresh_memory())

    def score(self, readings: Array, restart: Mask, state: State) -> tuple[Scored, Placed, State]:
        """Score consecutive rows. `restart` marks those that follow a gap."""
        if self.locator is None:
            scored, memory = self.detectors[0].score(readings, restart, state.memory)
            return scored, Placed(*np.zeros((3, len(readings)), dtype=np.intp)), State(memory)

        mode, held, familiar = self.locator.locate(readings, restart, state.held)
        restart = restart | (np.diff(mode, prepend=state.scored_by) != 0)
        pieces, memories = [], {}
        for code, rows in _by_mode(mode):
            piece, memories[code] = self.detectors[code].score(
                readings[rows], restart[rows], state.memory
            )
            pieces.append(piece)
        order = np.argsort(np.argsort(mode, kind="stable"))
        scored = Scored(*(np.concatenate(parts)[order] for parts in zip(*pieces, strict=True)))

        alarm, no_data = scored.health > 1, scored.verdict == Verdict.NO_DATA
        heading, departure = find_transitions(
            self.locator, self.patience, readings, mode, alarm, state.departure
        )
        for code, rows in _by_mode(mode):
            # Once the plant is there, product outside its specification is no passing matter.
            failing = self.detectors[code].quality.off_specification(scored.predicted[rows]) > 0
            heading[rows[failing & (heading[rows] == code)]] = NO_MODE
        changing = heading != NO_MODE
        unfamiliar = alarm & ~familiar & ~changing
        scored.health[changing], scored.verdict[changing] = 1, Verdict.NORMAL
        scored.verdict[unfamiliar] = Verdict.UNKNOWN
        named = np.where(no_data, held, np.where(unfamiliar & (held == NO_MODE), NO_MODE, mode))
        named[changing] = heading[changing]
        kind = ModeState.TRANSITION * changing + ModeState.UNFAMILIAR * unfamiliar
        last = int(mode[-1])
        return scored, Placed(mode, named, kind), State(memories[last], last, held[-1], departure)

    def by_mode(self, scored_by: Codes, work: Callable[[Detector, Codes], Array]) -> Array:
        """`work` on each mode's detector and the positions of its rows, back in row order."""
        if len(self.detectors) == 1:
            return work(self.detectors[0], np.arange(len(scored_by)))
        parts = [work(self.detectors[code], rows) for code, rows in _by_mode(scored_by)]
        return np.concatenate(parts)[np.argsort(np.argsort(scored_by, kind="stable"))]


def _by_mode(codes: Codes) -> Iterator[tuple[int, Codes]]:
    for code in np.unique(codes).tolist():
        yield code, np.flatnonzero(codes == code)
