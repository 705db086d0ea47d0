"""Small things of one kind, kept as JSON under a key."""

from dataclasses import dataclass

import msgspec

from tkdash.workspace.database import Database


@dataclass(frozen=True)
class Records[Value]:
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

    def stored_keys(self) -> list[str]:
        """Those of damaged values too."""
        with self.database.transaction() as connection:
            rows = connection.execute("SELECT key FROM records WHERE kind = ?", (self.kind,))
            return [key for (key,) in rows]

    def delete(self, key: str) -> None:
        with self.database.transaction() as connection:
            connection.execute("DELETE FROM records WHERE kind = ? AND key = ?", (self.kind, key))

    def _select(self, clause: str, *values: str) -> dict[str, Value]:
        query = f"SELECT key, value FROM records WHERE kind = ? {clause}"
        with self.database.transaction() as connection:
            rows = connection.execute(query, (self.kind, *values)).fetchall()
        found = {}
        for key, value in rows:
            with self.database.damage.passed_over(f"{self.kind} “{key}”" if key else self.kind):
                found[key] = msgspec.json.decode(value, type=self.value_type)
        return found
