"""The workspace's SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from tkdash.errors import InputError

FORMAT_VERSION = 1

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS items (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    created TEXT NOT NULL,
    origin TEXT,
    file TEXT NOT NULL,
    details TEXT NOT NULL,
    listed INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS notes (source TEXT NOT NULL, action TEXT NOT NULL, note TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS notes_by_source ON notes (source);
CREATE TABLE IF NOT EXISTS choices (shape TEXT PRIMARY KEY, choices TEXT NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self.transaction() as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise InputError(f"{path.parent} was saved by a newer tkdash. Upgrade to open it.")
            if version == 0:
                connection.executescript(_SCHEMA)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """A connection of its own, so that any thread may call this."""
        try:
            with closing(sqlite3.connect(self._path, timeout=30)) as connection, connection:
                yield connection
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"The workspace's list, {self._path}, cannot be used: {error}. "
                "Check the disk, or restore the file from a backup."
            ) from error
