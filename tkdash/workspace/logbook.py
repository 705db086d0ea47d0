"""What people have said about events."""

from dataclasses import dataclass
from datetime import UTC, datetime

import msgspec

from tkdash.diagnosis.events import Event
from tkdash.diagnosis.log import Action, Note, overlap
from tkdash.errors import InputError
from tkdash.workspace.database import Database

LONGEST_NOTE = 10_000


@dataclass(frozen=True)
class Logbook:
    """A source is the id of a data set or of a live monitor."""

    database: Database

    def add(
        self,
        source: str,
        about: Event,
        who: str,
        said: list[tuple[Action, str]],
        until: datetime | None = None,
    ) -> None:
        if any(len(text) > LONGEST_NOTE for _, text in said):
            raise InputError(f"A note can have {LONGEST_NOTE:,} characters. Split it in two.")
        notes = [
            Note(about, action, text.strip(), who, datetime.now(UTC), until)
            for action, text in said
        ]
        rows = [(source, note.action, msgspec.json.encode(note).decode()) for note in notes]
        with self.database.transaction() as connection:
            connection.executemany("INSERT INTO notes VALUES (?, ?, ?)", rows)

    def notes(self, source: str) -> list[Note]:
        return [note for _, note in self._select("source = ?", source)]

    def count(self) -> int:
        with self.database.transaction() as connection:
            return int(connection.execute("SELECT max(rowid) FROM notes").fetchone()[0] or 0)

    def named(self) -> list[Note]:
        """The present name of each named event, from all sources."""
        current: dict[str, list[Note]] = {}
        for source, note in self._select("action = ?", "named"):
            kept = [old for old in current.get(source, []) if not overlap(old.about, note.about)]
            current[source] = [*kept, note]
        return [note for notes in current.values() for note in notes if note.text]

    def _select(self, condition: str, value: str) -> list[tuple[str, Note]]:
        query = f"SELECT rowid, source, note FROM notes WHERE {condition} ORDER BY rowid"
        with self.database.transaction() as connection:
            rows = connection.execute(query, (value,)).fetchall()
        found = []
        for number, source, note in rows:
            with self.database.damage.passed_over(f"note number {number}"):
                found.append((source, msgspec.json.decode(note, type=Note)))
        return found
