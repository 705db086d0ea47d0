"""The choices last made for each shape of export."""

from dataclasses import dataclass

import msgspec

from tkdash.historian.choices import Choices
from tkdash.workspace.database import Database


@dataclass(frozen=True)
class RememberedChoices:
    database: Database

    def remember(self, shape: str, choices: Choices) -> None:
        values = (shape, msgspec.json.encode(choices).decode())
        with self.database.transaction() as connection:
            connection.execute("INSERT OR REPLACE INTO choices VALUES (?, ?)", values)

    def recall(self, shape: str) -> Choices | None:
        with self.database.transaction() as connection:
            row = connection.execute(
                "SELECT choices FROM choices WHERE shape = ?", (shape,)
            ).fetchone()
        return msgspec.json.decode(row[0], type=Choices) if row else None
