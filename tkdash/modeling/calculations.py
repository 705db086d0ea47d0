"""Tags that are calculated from others, the same in a fit, a file and a live feed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tkdash.analytics.arrays import Array
from tkdash.analytics.memory import Memories, Memory, held, recent, steady_clock, with_past
from tkdash.analytics.quality.lab import rows_before, window_means
from tkdash.errors import InputError
from tkdash.modeling.expressions import UnreadableError, evaluate, quoted, tags_in
from tkdash.modeling.tags import locate, loosely, readings
from tkdash.modeling.timeline import Pace, pace_of

MOST_CALCULATIONS = 200
_LONGEST_NAME = 200


def parsed(calculated: Mapping[str, str], columns: Iterable[object]) -> dict[str, str]:
    """With each tag in backticks. One may use those before it."""
    _require_few(calculated)
    names, expressions = [str(name) for name in columns if name not in calculated], {}
    for name, text in calculated.items():
        if not 0 < len(name.strip()) <= _LONGEST_NAME or "`" in name:
            raise InputError(
                f"A calculated tag needs a name of 1 to {_LONGEST_NAME} characters, without `."
            )
        expressions[name] = quoted(text, names)
        names.append(name)
    return expressions


def require_new(names: Iterable[str], columns: Iterable[object]) -> None:
    taken = {loosely(str(column)) for column in columns}
    if twice := next((name for name in names if loosely(name) in taken), None):
        raise InputError(f"There is a tag {twice!r} already. Give the calculation another name.")


def with_calculated(frame: pd.DataFrame, calculated: Mapping[str, str]) -> pd.DataFrame:
    """For a whole table, and calculations as they were typed."""
    if all(name in frame.columns for name in calculated):
        return frame
    new = {name: text for name, text in calculated.items() if name not in frame.columns}
    expressions = parsed(new, frame.columns)
    return completed(frame, expressions, pace_of(frame.index), defaultdict(dict))


def completed(
    frame: pd.DataFrame, expressions: Mapping[str, str], pace: Pace, memories: Memories
) -> pd.DataFrame:
    """With each calculated tag that it lacks. `memories` carry a stream from piece to piece."""
    if not (lacking := [name for name in expressions if name not in frame.columns]):
        return frame
    _require_few(lacking)
    if frame.empty:
        return frame.assign(**dict.fromkeys(lacking, np.nan))
    memory = memories["calculated"]
    seen, memory["rows"] = (rows := memory.get("rows", np.zeros(1)))[0], rows + len(frame)
    clock = steady_clock(pace.own_clock(frame.index, seen), pace.usual, memory)
    frame = frame.copy(deep=False)
    for number, name in enumerate(expressions):
        if name in lacking:
            past = _Past(clock, pace, memories[f"calculated {number}"])
            frame[name] = _values(name, expressions[name], frame, past)
    return frame


def needed(expressions: Mapping[str, str], tags: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """The calculations behind some tags, and the other tags that those are made from."""
    wanted = dict.fromkeys(tags)
    for name in reversed(list(expressions)):
        if name in wanted:
            wanted |= dict.fromkeys(tags_in(expressions[name]))
    used = {name: text for name, text in expressions.items() if name in wanted}
    sources = dict.fromkeys(tag for text in used.values() for tag in tags_in(text))
    return used, [tag for tag in sources if tag not in used]


@dataclass(frozen=True)
class _Past:
    """The functions that look back. The clock is in usual steps."""

    clock: Array
    pace: Pace
    memory: Memory

    def delay(self, values: Array, length: str, key: str) -> Array:
        steps = self._steps(length)
        clock, past = recent(self.memory, key, self.clock, values, steps + 10)
        rows = rows_before(clock, self.clock - steps)
        return np.where(rows < 0, np.nan, past[rows])

    def mean(self, values: Array, length: str, key: str) -> Array:
        steps = self._steps(length)
        clock, past = recent(self.memory, key, self.clock, values, steps + 1)
        known = np.isfinite(past)
        both, ends = np.array([np.where(known, past, 0), known]).T, np.arange(len(clock))
        sums, counts = window_means(both, clock, ends[-len(values) :], steps).T
        return np.asarray(sums / counts)

    def rate(self, total: Array, length: str, key: str) -> Array:
        """An hour, or a row without time stamps. Where the total is reset, the last rate stands."""
        both, known = np.array([total, self.clock]).T, np.isfinite(total)
        last = held(self.memory, f"{key} last", both, known[:, None])
        before, then = with_past(self.memory, key, last, np.full((1, 2), np.nan))[:-1].T
        unit = self._steps(length) if length else 3600 / self.pace.usual if self.pace.stamped else 1
        rates = (total - before) / (self.clock - then) * unit
        is_reset = total < before / 2
        return np.where(is_reset, held(self.memory, f"{key} rate", rates, known & ~is_reset), rates)

    def _steps(self, length: str) -> float:
        return self.pace.length(length, "The length of a delay or a mean") / self.pace.usual


def _values(name: str, expression: str, frame: pd.DataFrame, past: _Past) -> Array:
    sources = readings(frame, locate(frame.columns.tolist(), tags_in(expression)))
    try:
        values = evaluate(
            expression, sources, {"delay": past.delay, "mean": past.mean, "rate": past.rate}
        )
    except UnreadableError:
        raise InputError(
            f"The calculation of {name[:_LONGEST_NAME]!r} cannot be read. Use tags, numbers, "
            "+ - * / ^, and functions such as log(x), delay(x, 10min), mean(x, 1h) and rate(total)."
        ) from None
    if not sources.size:
        raise InputError(f"The calculation of {name!r} names no tag.")
    return np.where(np.isfinite(values), values, np.nan)


def _require_few(names: Mapping[str, str] | Sequence[str]) -> None:
    if len(names) > MOST_CALCULATIONS:
        raise InputError(f"There can be {MOST_CALCULATIONS} calculated tags.")
