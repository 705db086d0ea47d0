"""The tables of the workspace's SQLite files, as the steps that lead to today's version.

A released step never changes. A new format version adds a step to each list.
"""

import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from filelock import FileLock, Timeout

from tkdash.errors import InputError

WORKSPACE = [
    """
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
    CREATE TABLE outbox (
        channel TEXT, id TEXT, notice TEXT NOT NULL, sent REAL, UNIQUE (channel, id)
    );
    """,
    # Version 2 only adds fields to the JSON documents, which version 1 must not be let near.
    "",
]

HISTORY = [
    """
    CREATE TABLE layouts (id INTEGER PRIMARY KEY, names TEXT UNIQUE NOT NULL);
    CREATE TABLE rows (time INTEGER PRIMARY KEY, layout INTEGER NOT NULL, numbers BLOB NOT NULL);
    CREATE TABLE results (tag TEXT, time INTEGER, value REAL NOT NULL, PRIMARY KEY (time, tag))
        WITHOUT ROWID;
    CREATE TABLE events (kind TEXT, first REAL, event TEXT NOT NULL, PRIMARY KEY (kind, first));
    CREATE TABLE checkpoint (one INTEGER PRIMARY KEY, state TEXT NOT NULL);
    """,
    """
    CREATE TABLE stream (one INTEGER PRIMARY KEY, model TEXT, until INTEGER, state BLOB);
    ALTER TABLE results ADD COLUMN known INTEGER;
    UPDATE results SET known = time;
    CREATE INDEX results_by_arrival ON results (known);
    """,
]

_NOT_COPIED = shutil.ignore_patterns("backups", "swept", "uploads", "*.lock", "*.draft")


def migrate(connection: sqlite3.Connection, steps: Sequence[str], path: Path) -> None:
    """Take all the steps that a file has not had, or none of them."""
    version = _version(connection)
    if version > len(steps):
        raise InputError(f"{path.parent} was saved by a newer tkdash. Upgrade to open it.")
    if version < len(steps):
        script = "".join(steps[version:])
        connection.executescript(
            f"BEGIN IMMEDIATE; {script} PRAGMA user_version = {len(steps)}; COMMIT;"
        )


def back_up_if_older(database: Path) -> None:
    """Copy the whole workspace into its folder `backups`, before anything in it is migrated."""
    with closing(sqlite3.connect(database)) as connection:
        version, folder = _version(connection), database.parent
    if not 0 < version < len(WORKSPACE):
        return
    backup = folder / "backups" / f"version-{version}"
    draft = backup.with_suffix(".draft")
    try:
        with FileLock(folder / "server.lock", timeout=0):
            shutil.rmtree(draft, ignore_errors=True)
            shutil.copytree(folder, draft, ignore=_NOT_COPIED)
            # A copy from an attempt that was killed may lack what has been stored since.
            shutil.rmtree(backup, ignore_errors=True)
            draft.rename(backup)
    except Timeout:
        raise InputError(f"Another tkdash is running on {folder}. Stop it first.") from None
    except OSError as error:
        shutil.rmtree(draft, ignore_errors=True)
        raise InputError(
            f"{folder} has to be copied before it is upgraded, and that failed. Nothing was "
            f"changed. Check that the disk has room. ({str(error)[:200]})"
        ) from error


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])
