"""The workspace's SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from tkdash.errors import InputError

FORMAT_VERSION = 1

_SCHEMA = """
CREATE TABLE items (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    created TEXT NOT NULL,
    origin TEXT,
    file TEXT NOT NULL,
    details TEXT NOT NULL,
    listed INTEGER NOT NULL
);
CREATE TABLE records (kind TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (kind, key));
CREATE TABLE notes (source TEXT NOT NULL, action TEXT NOT NULL, note TEXT NOT NULL);
CREATE INDEX notes_by_source ON notes (source);
CREATE TABLE outbox (channel TEXT, id TEXT, notice TEXT NOT NULL, sent REAL, UNIQUE (channel, id));
"""


def prepare(connection: sqlite3.Connection, schema: str, path: Path) -> None:
    """Give a new file its tables, all of them or none."""
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > FORMAT_VERSION:
        raise InputError(f"{path.parent} was saved by a newer tkdash. Upgrade to open it.")
    if version == 0:
        connection.executescript(
            f"BEGIN IMMEDIATE; {schema} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
        )


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self.transaction() as connection:
            prepare(connection, _SCHEMA, path)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """A connection of its own, so that any thread may call this."""
        try:
            with closing(sqlite3.connect(self._path, timeout=30)) as connection, connection:
                connection.execute("PRAGMA secure_delete = ON")  # it holds passwords
                yield connection
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"The workspace's list, {self._path}, cannot be used: {error}. "
                "Check the disk, or restore the file from a backup."
            ) from error
