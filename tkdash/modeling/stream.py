"""Scoring rows that arrive piece by piece."""

import io
from collections import defaultdict
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tkdash.analytics.arrays import Array, chunks
from tkdash.analytics.changes import Part
from tkdash.analytics.memory import held
from tkdash.analytics.monitor import Scored, State
from tkdash.analytics.parallel import single_threaded_blas
from tkdash.analytics.quality.lab import Timing
from tkdash.modeling.score_table import as_table, score_columns
from tkdash.modeling.tags import readings
from tkdash.modeling.timeline import record_clock

if TYPE_CHECKING:
    from tkdash.modeling.model import Model

_PIECE_CELLS = 2**19
_FEWEST_ROWS = 2048
_MOST_CHANGES = 10_000


class Stream:
    """Scores consecutive pieces exactly as `Model.score` scores the whole."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.state: State = defaultdict(lambda: defaultdict(dict))
        self.changes: dict[tuple[int, float, int], Part] = {}
        """The parts of the latest standing changes, each as it was last seen."""
        self._columns: pd.Index | None = None
        self._positions: list[int] = []

    def saved(self) -> bytes:
        """All that the stream remembers, for `restore`."""
        arrays: dict[str, Any] = {
            f"{owner}/{part}/{name}": array
            for owner, memories in self.state.items()
            for part, memory in memories.items()
            for name, array in memory.items()
        }
        np.savez(file := io.BytesIO(), **arrays)
        return file.getvalue()

    def restore(self, saved: bytes) -> None:
        with np.load(io.BytesIO(saved), allow_pickle=False) as arrays:
            for key, array in arrays.items():
                owner, part, name = key.split("/")
                self.state[owner][part][name] = array

    def score(self, frame: pd.DataFrame) -> pd.DataFrame:
        scored = self.advance(self.readings(frame), frame.index)
        return as_table(self._model, score_columns(self._model, scored), frame.index)

    def readings(self, frame: pd.DataFrame) -> Array:
        """The values of the model's `inputs` in the next rows."""
        frame = self._model.completed(frame, self.state["calculations"])
        # A live feed gives the same columns row after row.
        if not frame.columns.equals(self._columns):
            self._positions, self._columns = self._model.positions_in(frame), frame.columns
        return readings(frame, self._positions)

    def advance(
        self, values: Array, index: pd.Index, *, ages: Array | None = None, traced: bool = False
    ) -> Scored:
        """`score` on the values of the model's `inputs`.

        A live feed puts each lab result in the row in which it arrived, and gives its age there.
        """
        model, memory = self._model, self.state["stream"]["clock"]
        if not len(values):
            # A blank row gives the columns their types.
            blank = np.full((1, len(model.inputs)), np.nan)
            return Scored._make(
                a[:0] for a in Stream(model).advance(blank, pd.RangeIndex(1), traced=traced)
            )

        last, seen = memory.get("last", (np.nan, 0))
        times, holds = model.pace.times(index), np.zeros(len(values), dtype=np.intp)
        follows = ~model.pace.breaks(times, last)
        memory["last"] = np.array([times[-1], seen + len(values)])
        elapsed = model.pace.own_clock(index, seen)
        values, timing = self._with_results(values, model.lab.clock(elapsed, memory), ages)
        if model.running is not None:
            own = values[:, [model.inputs.index(tag) for tag in model.running.tags]]
            holds = model.running.holds(own, elapsed, self.state["stream"]["running"])
        if np.isnan(times[0]):
            times = record_clock(index, seen)

        pieces = []
        with single_threaded_blas() if len(values) > 1 else nullcontext():
            # In pieces, which stay in the processor's cache.
            for at in chunks(len(values), size=max(_PIECE_CELLS // values.shape[1], _FEWEST_ROWS)):
                piece, changes = model.monitor.advance(
                    values[at],
                    times[at],
                    follows[at],
                    holds[at],
                    Timing._make(each[at] for each in timing),
                    self.state,
                    traced=traced,
                )
                pieces.append(piece)
                self.changes |= {each[:3]: each for each in changes}
        for key in list(self.changes)[:-_MOST_CHANGES] if len(self.changes) > _MOST_CHANGES else ():
            del self.changes[key]
        return Scored(*map(np.concatenate, zip(*pieces, strict=True))) if pieces[1:] else piece

    def _with_results(
        self, values: Array, clock: Array, ages: Array | None
    ) -> tuple[Array, Timing]:
        """The values with each quality tag's last known result, and the rows' timing."""
        model, memory = self._model, self.state["stream"]["lab"]
        first = values.shape[1] - len(model.quality)
        results = sampled = values[:, first:]
        if model.quality:
            results = model.lab.new_results(results, memory)
            if ages is None:
                results, stamps = model.lab.arrivals(results, clock, memory)
            else:
                stamps = clock[:, None] - ages / model.lab.step
            is_new = ~np.isnan(results)
            sampled = held(memory, "sampled", stamps - model.lab.delays, is_new)
            values = values.copy("F")
            values[:, first:] = held(memory, "standing", results, is_new)
        never = np.zeros(len(clock), dtype=bool)
        return values, Timing(clock, never, np.full(len(clock), -np.inf), results, sampled)
