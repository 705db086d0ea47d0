"""When the plant runs: a condition on its tags, and the start-up that follows each stop."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct

from tkdash.analytics.arrays import Array, Codes
from tkdash.analytics.memory import Memory, held, rows_since
from tkdash.analytics.policy import Hold
from tkdash.errors import InputError
from tkdash.modeling.expressions import UnreadableError, evaluate, quoted, tags_in

# Once its tags have been missing for this long, the plant is watched rather than taken to be off.
_BLIND_ROWS = 30


class Running(Struct, frozen=True, dict=True):
    condition: str
    """With each tag's name in backticks."""
    start_up: float

    @cached_property
    def tags(self) -> list[str]:
        return tags_in(self.condition)

    def holds(self, readings: Array, times: Array, memory: Memory) -> Codes:
        """For each row of the readings of `tags`, whether the plant is stopped or starting up."""
        try:
            stopped = evaluate(self.condition, readings, {}) == 0
        except UnreadableError:
            raise InputError(
                f"The running condition “{self.condition[:200]}” cannot be read. Compare tags with "
                "numbers, as in speed > 1000 and feed > 2.5. A tag's name may go in `backticks`."
            ) from None
        known = ~np.isnan(readings).any(axis=1)
        stopped = held(memory, "stopped", stopped, known, False)
        stopped &= rows_since(memory, "known", known) <= _BLIND_ROWS
        since = times - held(memory, "last stop", times, stopped)
        return np.where(stopped, Hold.STOPPED, Hold.START_UP * (since <= self.start_up))


def parse_running(text: str, columns: Sequence[str], start_up: float) -> Running:
    running = Running(quoted(text, columns), start_up)
    running.holds(np.zeros((1, len(running.tags))), np.zeros(1), {})
    if not running.tags:
        raise InputError(f"The running condition “{text}” names no tag.")
    return running
