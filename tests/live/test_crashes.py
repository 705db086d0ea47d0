"""The real server, killed or short of disk."""

import random
import sqlite3
import sys
import threading
import time
from contextlib import closing

import pandas as pd
import psutil
import pytest
import requests

from tkdash.diagnosis.events import find_events
from tkdash.diagnosis.record import Record
from tkdash.live.channels import Channels
from tkdash.live.history import History
from tkdash.live.runner import Runner
from tkdash.live.settings import FolderSource
from tkdash.workspace.store import Workspace

# The server, with imports and fits going on beside it as a page would start them.
BUSY_SERVER = """
import pathlib, sys, threading, tkdash, tkdash.cli
from tkdash.historian.blocks import from_frame
from tkdash.historian.choices import Choices
from tkdash.historian.exports import Export
from tkdash.workspace.contents import Contents
from tkdash.modeling.recipe import Recipe
from tkdash.resources import DATA
from tkdash.workspace.store import Workspace

def work():
    sys.stdin.readline()
    workspace = Workspace(pathlib.Path("workspace"))
    while True:
        data = tkdash.read(DATA / "numerical_fault1.csv")
        dataset = workspace.add_dataset("import", data)
        more = Export([from_frame(data.frame[:50])], data.report)
        Contents(workspace).add(dataset, "more", more, Choices())
        workspace.fit_model("fit", dataset, Recipe(method="pca"))

threading.Thread(target=work, daemon=True).start()
tkdash.cli.main(sys.argv[1:])
"""


@pytest.fixture
def monitor(plant, workspace, tmp_path):
    runner = Runner(workspace)
    runner.saved.put("mill", plant.settings(FolderSource(str(tmp_path / "mill.csv"))))
    return runner


def stored_rows(workspace):
    with closing(sqlite3.connect(workspace.folder / "live" / "mill.sqlite")) as database:
        return database.execute("SELECT count(*) FROM rows").fetchone()[0]


def test_repeated_kills_lose_and_double_nothing(
    plant, workspace, monitor, start_server, receiver, until, tmp_path
):
    monitor.notifier.configure(Channels(receiver.url, pause=0))
    rows = pd.concat([plant.rows] * 3)
    rows.index = pd.date_range(end=plant.rows.index[-1], periods=len(rows), freq="s", name="time")
    lines = iter(rows.tz_localize(None).to_csv().splitlines(keepends=True))
    running, chance = threading.Event(), random.Random(0)

    def export():
        with (tmp_path / "mill.csv").open("w", encoding="utf-8", newline="", buffering=1) as file:
            for line in lines:
                running.wait()
                file.write(line)
                time.sleep(0.005)

    (writer := threading.Thread(target=export, daemon=True)).start()
    server = start_server(command=(sys.executable, "-c", BUSY_SERVER))
    for _ in range(8):
        print(file=server.process.stdin, flush=True)
        running.set()
        time.sleep(chance.uniform(0.05, 1.0))
        server.stop()
        running.clear()
        server.start()
    running.set()
    writer.join()
    until(lambda: stored_rows(workspace) == len(rows) and not monitor.notifier.waiting("webhook"))
    server.stop()

    with closing(
        History(workspace.folder / "live" / "mill.sqlite", workspace.database.damage)
    ) as history:
        plant.assert_stored(history, rows)
        expected = find_events(Record(plant.model, rows, plant.model.score(rows), {}))
        assert [e.span[0] for e in history.events()] == [e.span[0] for e in expected]
    told = {notice["id"] for post in receiver.posts for notice in post["notices"]}
    assert told == {f"mill alarm {event.span[0]}" for event in expected}
    assert len(told) >= 3

    reopened = Workspace(workspace.folder)
    assert len(reopened.models.all()) > 1
    assert all(len(reopened.frame(item.id)) for item in reopened.datasets.all())
    assert all(reopened.model(item.id).tags for item in reopened.models.all())
    assert not list(workspace.folder.glob("*/*.draft"))


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="it needs Linux's size limit")
def test_a_full_disk_is_a_clear_state_and_is_recovered_from(
    plant, workspace, monitor, server, until, tmp_path
):
    def problems():
        return requests.get(f"{server.url}/health").json()["problems"]

    plant.local[:100].to_csv(tmp_path / "mill.csv")
    until(lambda: stored_rows(workspace) == 100 and not problems())
    process, written = psutil.Process(server.process.pid), workspace.folder / "live/mill.sqlite-wal"
    process.rlimit(psutil.RLIMIT_FSIZE, (written.stat().st_size, psutil.RLIM_INFINITY))
    plant.local.to_csv(tmp_path / "mill.csv")
    assert until(problems) == ["feeds"]
    assert "The disk may be full" in server.log.read_text()

    process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)
    until(lambda: not problems())
    with closing(
        History(workspace.folder / "live" / "mill.sqlite", workspace.database.damage)
    ) as history:
        plant.assert_stored(history, plant.rows)
