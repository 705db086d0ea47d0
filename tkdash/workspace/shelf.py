"""Named things of one kind, each a file and a row in the database."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from tkdash.errors import InputError
from tkdash.workspace.database import Database

Details = TypeVar("Details")

LONGEST_NAME = 200


@dataclass(frozen=True)
class Item(Generic[Details]):
    id: str
    name: str
    created: datetime
    details: Details
    path: Path


@dataclass(frozen=True)
class Shelf(Generic[Details]):
    database: Database
    kind: str
    folder: Path
    suffix: str
    details_type: type[Details]

    def add(
        self, name: str, details: Details, write: Callable[[Path], None], origin: str | None
    ) -> str:
        """Write the file, then list it, so that a crash never leaves a row without its file."""
        name = _checked(name[:LONGEST_NAME])
        item_id, file = uuid.uuid4().hex[:12], self._write(write)
        taken = {item.name for item in self.all()}
        numbered = (name if number == 1 else f"{name} ({number})" for number in count(1))
        name = next(candidate for candidate in numbered if candidate not in taken)
        created, encoded = datetime.now(UTC).isoformat(), msgspec.json.encode(details).decode()
        with self.database.transaction() as connection:
            connection.execute(
                "INSERT INTO items VALUES (?, ?, ?, ?, ?, ?, ?)",
                (item_id, self.kind, name, created, origin, file, encoded),
            )
        return item_id

    def update(
        self, item_id: str, details: Details, write: Callable[[Path], None] | None = None
    ) -> None:
        """New content goes to a new file, so that the item is either all old or all new."""
        old = self.path(item_id)
        file = self._write(write) if write else old.name
        values = (file, msgspec.json.encode(details).decode(), item_id)
        with self.database.transaction() as connection:
            connection.execute("UPDATE items SET file = ?, details = ? WHERE id = ?", values)
        if write:
            old.unlink(missing_ok=True)

    def all(self) -> list[Item[Details]]:
        """Newest first."""
        return self._select("ORDER BY rowid DESC")

    def get(self, item_id: str) -> Item[Details]:
        if found := self._select("AND id = ?", item_id):
            return found[0]
        raise InputError(f"That {self.kind} is not in the workspace. It may have been deleted.")

    def from_origin(self, origin: str) -> str | None:
        return next((item.id for item in self._select("AND origin = ?", origin)), None)

    def path(self, item_id: str) -> Path:
        return self.get(item_id).path

    def rename(self, item_id: str, name: str) -> None:
        values = (_checked(name), self.get(item_id).id)
        with self.database.transaction() as connection:
            connection.execute("UPDATE items SET name = ? WHERE id = ?", values)

    def delete(self, item_id: str) -> None:
        path = self.path(item_id)
        with self.database.transaction() as connection:
            connection.execute("DELETE FROM items WHERE id = ?", (item_id,))
        path.unlink(missing_ok=True)

    def _write(self, write: Callable[[Path], None]) -> str:
        self.folder.mkdir(exist_ok=True)
        path = self.folder / f"{uuid.uuid4().hex[:12]}{self.suffix}"
        write(path)
        return path.name

    def _select(self, clause: str, *values: str) -> list[Item[Details]]:
        query = f"SELECT id, name, created, details, file FROM items WHERE kind = ? {clause}"
        with self.database.transaction() as connection:
            rows = connection.execute(query, (self.kind, *values)).fetchall()
        decoder = msgspec.json.Decoder(self.details_type)
        return [
            Item(
                item_id,
                name,
                datetime.fromisoformat(created),
                decoder.decode(details),
                self.folder / file,
            )
            for item_id, name, created, details, file in rows
        ]


def _checked(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(f"A name needs 1 to {LONGEST_NAME} characters.")
    return name
