"""Small things of one kind, kept as JSON under a key."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import msgspec

from tkdash.workspace.database import Database

Value = TypeVar("Value")


@dataclass(frozen=True)
class Records(Generic[Value]):
    database: Database
    kind: str
    value_type: type[Value]

    def put(self, key: str, value: Value) -> None:
        row = (self.kind, key, msgspec.json.encode(value).decode())
        upsert = (
            "INSERT INTO records VALUES (?, ?, ?) ON CONFLICT (kind, key) DO UPDATE SET value = ?"
        )
        with self.database.transaction() as connection:
            connection.execute(upsert, (*row, row[-1]))

    def get(self, key: str) -> Value | None:
        return self._select("AND key = ?", key).get(key)

    def all(self) -> dict[str, Value]:
        """Oldest first."""
        return self._select("ORDER BY rowid")

    def delete(self, key: str) -> None:
        with self.database.transaction() as connection:
            connection.execute("DELETE FROM records WHERE kind = ? AND key = ?", (self.kind, key))

    def _select(self, clause: str, *values: str) -> dict[str, Value]:
        query = f"SELECT key, value FROM records WHERE kind = ? {clause}"
        with self.database.transaction() as connection:
            rows = connection.execute(query, (self.kind, *values)).fetchall()
        return {key: msgspec.json.decode(value, type=self.value_type) for key, value in rows}
