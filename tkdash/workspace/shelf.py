"""Named things of one kind, each a file and a row in the database."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import msgspec

from tkdash.errors import InputError
from tkdash.workspace.database import Database

LONGEST_NAME = 200


@dataclass(frozen=True)
class Item[Details]:
    id: str
    name: str
    created: datetime
    details: Details
    path: Path
    listed: bool
    """False for what is kept only as part of a model's history."""


@dataclass(frozen=True)
class Shelf[Details]:
    database: Database
    kind: str
    folder: Path
    suffix: str
    details_type: type[Details]

    def add(
        self,
        name: str,
        details: Details,
        write: Callable[[Path], None],
        origin: str | None = None,
        *,
        listed: bool = True,
    ) -> str:
        """Write the file, then list it, so that a crash never leaves a row without its file."""
        name = _checked(name[:LONGEST_NAME])
        item_id, file = uuid.uuid4().hex[:12], self._write(write)
        taken = {item.name for item in self.all() if listed}
        numbered = (name if number == 1 else f"{name} ({number})" for number in count(1))
        name = next(candidate for candidate in numbered if candidate not in taken)
        created, encoded = datetime.now(UTC).isoformat(), msgspec.json.encode(details).decode()
        with self.database.transaction() as connection:
            connection.execute(
                "INSERT INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (item_id, self.kind, name, created, origin, file, encoded, listed),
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

    def all(self, *, unlisted_too: bool = False) -> list[Item[Details]]:
        """Newest first."""
        return self._select(f"{'' if unlisted_too else 'AND listed'} ORDER BY rowid DESC")

    def set_listed(self, listed: dict[str, bool]) -> None:
        """For several items at once, or for none of them."""
        values = [(flag, item_id) for item_id, flag in listed.items()]
        with self.database.transaction() as connection:
            connection.executemany("UPDATE items SET listed = ? WHERE id = ?", values)

    def get(self, item_id: str) -> Item[Details]:
        if found := self._select("AND id = ?", item_id):
            return found[0]
        raise InputError(f"That {self.kind} is not in the workspace. It may have been deleted.")

    def from_origin(self, origin: str) -> str | None:
        return next((item.id for item in self._select("AND listed AND origin = ?", origin)), None)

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

    def files(self) -> set[str]:
        """The names of all items' files, those of damaged items too."""
        with self.database.transaction() as connection:
            rows = connection.execute("SELECT file FROM items WHERE kind = ?", (self.kind,))
            return {file for (file,) in rows}

    def _write(self, write: Callable[[Path], None]) -> str:
        self.folder.mkdir(exist_ok=True)
        path = self.folder / f"{uuid.uuid4().hex[:12]}{self.suffix}"
        write(path)
        return path.name

    def _select(self, clause: str, *values: str) -> list[Item[Details]]:
        columns = "id, name, created, details, file, listed"
        query = f"SELECT {columns} FROM items WHERE kind = ? {clause}"
        with self.database.transaction() as connection:
            rows = connection.execute(query, (self.kind, *values)).fetchall()
        decode, items = msgspec.json.Decoder(self.details_type).decode, []
        for item_id, name, created, details, file, listed in rows:
            with self.database.damage.passed_over(f"{self.kind} “{name}”"):
                made, path = datetime.fromisoformat(created), self.folder / file
                items.append(Item(item_id, name, made, decode(details), path, bool(listed)))
        return items


def _checked(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(f"A name needs 1 to {LONGEST_NAME} characters.")
    return name
