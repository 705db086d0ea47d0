"""A live monitor's own SQLite file: its rows, lab results and events."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from tkdash.analytics.arrays import Array, Mask
from tkdash.diagnosis.events import Event
from tkdash.errors import InputError
from tkdash.live.readings import NEVER, Readings, Times, as_index
from tkdash.modeling.model import Model
from tkdash.modeling.score_table import Columns, as_table, blank_columns
from tkdash.workspace.damage import Damage, lenient_text
from tkdash.workspace.migrations import HISTORY, migrate

MOST_ROWS = 200_000
"""The most that are loaded at once."""


class History:
    def __init__(self, path: Path, damage: Damage) -> None:
        path.parent.mkdir(exist_ok=True)
        self._lock, self._damage = threading.RLock(), damage
        self._database = sqlite3.connect(path, check_same_thread=False)
        self._database.text_factory = lenient_text
        self._events: dict[tuple[str, float], Event] | None = None
        with self.transaction():
            # A killed process loses nothing; a power cut, the last moments, which are read again.
            self._database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
            migrate(self._database, HISTORY, path)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Every write belongs in one, so that rows, events and checkpoint always agree."""
        with self._lock:
            try:
                with self._database:
                    yield
            except BaseException as error:
                self._events = None
                if isinstance(error, sqlite3.DatabaseError):
                    raise InputError(
                        f"Readings cannot be stored ({error}). The disk may be full; "
                        "monitoring carries on once there is room."
                    ) from error
                raise

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def add_rows(self, model: Model, times: Times, readings: Array, scores: Columns) -> None:
        names = msgspec.json.encode([model.inputs, list(scores)]).decode()
        self._database.execute("INSERT OR IGNORE INTO layouts (names) VALUES (?)", (names,))
        ((layout,),) = self._ask("SELECT id FROM layouts WHERE names = ?", names)
        numbers = np.column_stack([readings, *scores.values()]).astype("<f8", order="C")
        rows = (
            (time, layout, row.tobytes()) for time, row in zip(times.tolist(), numbers, strict=True)
        )
        self._database.executemany("INSERT INTO rows VALUES (?, ?, ?)", rows)

    def add_results(self, tags: list[str], results: Readings, known: Times) -> None:
        """One that is read again stays known from when it first was, unless it has been revised."""
        columns = (results.tags.tolist(), results.times.tolist(), results.values.tolist())
        rows = zip(*columns, known.tolist(), strict=True)
        self._database.executemany(
            "INSERT INTO results VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE "
            "SET value = excluded.value, known = excluded.known WHERE value != excluded.value",
            (
                (tags[at], time, value, when)
                for at, time, value, when in rows
                if not np.isnan(value)
            ),
        )

    def put_event(self, event: Event) -> None:
        self.events()
        row = (*event.key, msgspec.json.encode(event).decode())
        self._database.execute("INSERT OR REPLACE INTO events VALUES (?, ?, ?)", row)
        self._events = {**(self._events or {}), event.key: event}

    def put_checkpoint(self, state: str) -> None:
        self._database.execute("INSERT OR REPLACE INTO checkpoint VALUES (1, ?)", (state,))

    def put_stream(self, model: str, until: int, state: bytes) -> None:
        self._database.execute(
            "INSERT OR REPLACE INTO stream VALUES (1, ?, ?, ?)", (model, until, state)
        )

    def stream(self, model: str) -> tuple[int, bytes] | None:
        """What the scoring stream remembered after the row at some time, if it was that model's."""
        return next(iter(self._ask("SELECT until, state FROM stream WHERE model = ?", model)), None)

    def arrivals(self, tags: list[str], times: Times) -> tuple[Array, Array]:
        """Rows x tags: each result in the row in which it became known, and its age there."""
        values, ages = np.full((2, len(times), len(tags)), np.nan)
        if tags and times.size:
            ((before,),) = self._ask("SELECT max(time) FROM rows WHERE time < ?", int(times[0]))
            query = "SELECT * FROM results WHERE known > ? AND known <= ? ORDER BY time"
            for tag, time, value, known in self._ask(query, before or NEVER, int(times[-1])):
                if tag in tags:
                    at = times.searchsorted(known), tags.index(tag)
                    values[at], ages[at] = value, (times[at[0]] - time) / 1000
        return values, ages

    def drop_before(self, time: int) -> None:
        for table in ("rows", "results"):
            self._database.execute(f"DELETE FROM {table} WHERE time < ?", (time,))

    def checkpoint(self) -> str | None:
        return next((state for (state,) in self._ask("SELECT state FROM checkpoint")), None)

    def events(self) -> list[Event]:
        with self._lock:
            if self._events is None:
                stored = self._ask("SELECT kind, first, event FROM events ORDER BY first")
                decode, self._events = msgspec.json.Decoder(Event).decode, {}
                for kind, first, event in stored:
                    with self._damage.passed_over(f"live event at {first} s"):
                        self._events[kind, first] = decode(event)
            return list(self._events.values())

    def in_gaps(self, times: Times, step: int) -> Mask:
        """Which of the times have no stored row within most of a step."""
        reach = 2 * step // 3
        query = "SELECT time FROM rows WHERE time BETWEEN ? AND ?"
        found = self._ask(query, int(times.min()) - reach, int(times.max()) + reach)
        stored = np.array(found, dtype=np.int64).ravel()
        return np.equal(stored.searchsorted(times - reach), stored.searchsorted(times + reach + 1))

    def latest(self, count: int, until: int = -NEVER) -> tuple[int, int]:
        """The first and last time of that many rows."""
        newest = "SELECT time FROM rows WHERE time <= ? ORDER BY time DESC LIMIT ?"
        ((first, last),) = self._ask(f"SELECT min(time), max(time) FROM ({newest})", until, count)
        return (until, until) if first is None else (first, last)

    def load(
        self, model: Model, zone: str, first: int, last: int
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Readings and scores, in the columns of `model`, whichever version scored them."""
        times, readings, scores = self.arrays(model, first, last)
        index = as_index(times, zone)
        columns = dict(zip(model.inputs, readings.T, strict=True))
        columns |= {
            tag: self._results(tag, times) for tag in model.quality if tag not in model.calculated
        }
        return pd.DataFrame(columns, index), as_table(model, scores, index)

    def arrays(self, model: Model, first: int, last: int) -> tuple[Times, Array, Columns]:
        query = "SELECT * FROM rows WHERE time BETWEEN ? AND ? ORDER BY time LIMIT ?"
        rows = self._ask(query, first, last, MOST_ROWS)
        times, layouts = (np.array([row[at] for row in rows], dtype=np.int64) for at in (0, 1))
        readings = np.full((len(rows), len(model.inputs)), np.nan)
        scores = blank_columns(model, len(rows))
        for layout in np.unique(layouts).tolist():
            ((names,),) = self._ask("SELECT names FROM layouts WHERE id = ?", layout)
            (tags, columns), own = msgspec.json.decode(names), np.flatnonzero(layouts == layout)
            packed = b"".join(rows[at][2] for at in own.tolist())
            numbers = np.frombuffer(packed, "<f8").reshape(len(own), -1)
            places = pd.Index(tags).get_indexer(pd.Index(model.inputs))
            readings[own] = np.where(places < 0, np.nan, numbers[:, places])
            for at, name in enumerate(columns, len(tags)):
                if name in scores:
                    scores[name][own] = numbers[:, at]
        return times, readings, scores

    def _results(self, tag: str, times: Times) -> Array:
        """Each result in the first row at or after it."""
        column = np.full(len(times), np.nan)
        query = "SELECT time, value FROM results WHERE time BETWEEN ? AND ? AND tag = ?"
        if times.size and (found := self._ask(query, int(times[0]), int(times[-1]), tag)):
            at, values = zip(*found, strict=True)
            column[times.searchsorted(at)] = values
        return column

    def _ask(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            return self._database.execute(query, values).fetchall()
