import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
import sqlalchemy as sql

from tkdash import InputError
from tkdash.live.feeds import sql as sql_feed
from tkdash.live.settings import SqlSource
from tkdash.live.trial import try_feed

PASSWORD = "p@ss/w0rd 42"


class Postgres:
    def __init__(self, programs, folder):
        self.programs, self.folder = programs, folder
        # It refuses to run as root.
        self.user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        (folder / "password").write_text(PASSWORD)
        if self.user:
            shutil.chown(folder, self.user)
        self.run(
            "initdb", "-U", "reader", "--pwfile=password", "-A", "scram-sha-256", "-N", "-E", "UTF8"
        )
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
        self.url = f"postgresql://reader@127.0.0.1:{self.port}/postgres"
        self.start()

    def run(self, program, *options):
        command = [self.programs / program, "-D", "data", *options]
        subprocess.run(
            command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL
        )

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -c unix_socket_directories= -c fsync=off"
        self.run("pg_ctl", "start", "-l", "log", "-o", options)

    def stop(self):
        self.run("pg_ctl", "stop", "-m", "fast")


@pytest.fixture(scope="module")
def postgres():
    found = [
        *filter(None, [shutil.which("initdb")]),
        *Path("/usr/lib/postgresql").glob("*/bin/initdb"),
    ]
    if not (found or os.environ.get("TKDASH_REQUIRE_POSTGRES")):
        pytest.skip("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(Path(found[0]).parent, Path(folder))
        yield server
        server.stop()


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'plant data.db'}"
    return request.getfixturevalue("postgres").url


def write(url, table, frame, mode="append"):
    address = sql.make_url(url)
    engine = sql.create_engine(address.set(password=PASSWORD) if address.host else address)
    frame.to_sql(table, engine, if_exists=mode)
    engine.dispose()


@pytest.mark.parametrize("stamps", ["local", "zoned", "text", "seconds", "milliseconds"])
def test_a_wide_table(plant, runner, reaches, url, stamps):
    index = plant.rows.index
    table = plant.rows.set_axis(
        {
            "local": plant.local.index,
            "zoned": index
            if "postgres" in url
            else index.tz_convert("UTC").strftime("%Y-%m-%dT%H:%M:%SZ"),
            "text": index.strftime("%Y-%m-%d %H:%M:%S"),
            "seconds": index.as_unit("s").asi8,
            "milliseconds": index.as_unit("ms").asi8,
        }[stamps]
    ).rename_axis("Time Stamp")
    write(url, 'mill"; --', table[:200], "replace")
    source = SqlSource(url, 'mill"; --', "time stamp")
    worker = runner.worker(runner.save("", plant.settings(source), PASSWORD))
    reaches(worker, plant.rows[:200])
    write(url, 'mill"; --', table[200:])
    reaches(worker, plant.rows)
    plant.assert_stored(worker.history, plant.rows)


def test_a_long_table_in_pages_with_bad_status_and_a_late_lab_result(
    plant, runner, reaches, until, url, monkeypatch
):
    monkeypatch.setattr(sql_feed, "_MOST_READINGS", 256)
    monkeypatch.setattr(sql_feed, "_RECHECK_SECONDS", 0.5)
    (lab,), rows = plant.model.quality, plant.rows[:300].copy()
    long = plant.local[:300].melt(var_name="tag", ignore_index=False).assign(status=192.0)
    long.iloc[100, -1], rows.iloc[100, 0] = 0, np.nan
    write(url, "history", long[long["tag"] != lab], "replace")
    source = SqlSource(url, "history", "time", "tag", "value", "status", "192, 216")
    worker = runner.worker(runner.save("", plant.settings(source), PASSWORD))
    reaches(worker, rows)

    write(url, "history", long[long["tag"] == lab].iloc[[20]])
    until(lambda: plant.stored(worker.history)[0][lab].count())
    frame, scores = plant.stored(worker.history)
    assert frame[lab].dropna().to_dict() == rows[lab].iloc[[20]].to_dict()
    unaware = plant.model.score(rows.drop(columns=lab))
    np.testing.assert_allclose(scores[f"{lab}_predicted"], unaware[f"{lab}_predicted"])


def test_it_catches_up_after_the_database_was_down(plant, runner, reaches, until, postgres, caplog):
    write(postgres.url, "wide", plant.rows[:100], "replace")
    source = SqlSource(postgres.url, "public.wide", "time")
    worker = runner.worker(runner.save("", plant.settings(source), PASSWORD))
    reaches(worker, plant.rows[:100])
    postgres.stop()
    assert "The feed failed" in until(lambda: worker.pulse.problem)
    postgres.start()
    write(postgres.url, "wide", plant.rows[100:])
    reaches(worker, plant.rows)
    plant.assert_stored(worker.history, plant.rows)
    assert "w0rd" not in caplog.text


def test_mistakes_are_named(plant, workspace, tmp_path, monkeypatch):
    def refusal(*source, **more):
        with pytest.raises(InputError) as raised:
            try_feed(workspace, plant.settings(SqlSource(*source, **more)), PASSWORD)
        return str(raised.value)

    url = f"sqlite:///{tmp_path / 'a.db'}"
    assert "unable to open" in refusal(url, "t", "time")
    assert not (tmp_path / "a.db").exists()
    write(url, "t", plant.local)
    assert "no such table" in refusal(url, "other", "time")
    assert "no column “when”. It has: time, DIT2001" in refusal(url, "t", "when")
    assert "which status codes" in refusal(url, "t", "time", status_column="time")
    assert "own field" in refusal("postgresql://me:secret@127.0.0.1/db", "t", "time")
    assert "own workspace" in refusal(f"sqlite:///{workspace.folder}/workspace.sqlite", "t", "key")
    monkeypatch.setitem(sys.modules, "pymssql", None)
    assert "pip install pymssql" in refusal("mssql+pymssql://me@127.0.0.1/db", "t", "time")


def test_a_stray_header_row_and_a_replaced_file(plant, runner, reaches, tmp_path, monkeypatch):
    monkeypatch.setattr(sql_feed, "_SQLITE_SECONDS", 0.2)
    table = plant.rows.set_axis(plant.local.index.astype(str))
    write(url := f"sqlite:///{tmp_path / 'a.db'}", "t", table[:50].rename({table.index[0]: "time"}))
    worker = runner.worker(runner.save("", plant.settings(SqlSource(url, "t", "time"))))
    reaches(worker, plant.rows[:50])
    if os.name != "nt":  # where an open file cannot be replaced
        write(f"sqlite:///{tmp_path / 'b.db'}", "t", table)
        (tmp_path / "b.db").replace(tmp_path / "a.db")
        reaches(worker, plant.rows)
    assert plant.stored(worker.history)[0].index[0] == plant.rows.index[1]
