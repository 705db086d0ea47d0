"""The workspace's SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from tkdash.errors import InputError
from tkdash.workspace.damage import Damage, lenient_text
from tkdash.workspace.migrations import WORKSPACE, back_up_if_older, migrate


class Database:
    def __init__(self, path: Path) -> None:
        self._path, self.damage = path, Damage()
        with self.transaction() as connection:
            back_up_if_older(path)
            migrate(connection, WORKSPACE, path)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """A connection of its own, so that any thread may call this."""
        try:
            with closing(sqlite3.connect(self._path, timeout=30)) as connection, connection:
                connection.text_factory = lenient_text
                connection.execute("PRAGMA secure_delete = ON")  # it holds passwords
                yield connection
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"The workspace's list, {self._path}, cannot be used: {error}. "
                "Check the disk, or restore the file from a backup."
            ) from error
