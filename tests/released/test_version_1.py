"""What commit 63c9622 stored opens whole."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import tkdash
from tkdash.live.history import History
from tkdash.live.runner import Runner
from tkdash.workspace.damage import Damage
from tkdash.workspace.store import Workspace
from tkdash.workspace.versions import Versions

METHODS = ["tkpls", "kpls", "kpca", "tpls", "pls", "pca", "formula", "smkpca", "modes", "lab"]


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("version_1.zip"), tmp_path)
    return tmp_path


@pytest.fixture
def old(stored):
    workspace = Workspace(stored / "workspace")
    workspace.sweep()
    yield workspace
    assert workspace.database.damage.items == []


@pytest.fixture
def later(old):
    return old.frame(named(old.datasets, "later").id)


def named(shelf, name):
    return next(item for item in shelf.all() if item.name == name)


def test_every_model_gives_the_charts_and_limits_that_it_gave(stored, old, later):
    assert {item.name for item in old.models.all()} == set(METHODS)
    for item in old.models.all(unlisted_too=True):
        expected = pd.read_csv(stored / "expected" / f"{item.id}.csv", index_col=0)
        model = old.model(item.id)
        model.save(stored / "again.tkm")
        for each in (model, tkdash.load(stored / "again.tkm")):
            scores = each.score(later[model.tags][::5])[expected.columns]
            pd.testing.assert_frame_equal(scores.set_axis(expected.index), expected, rtol=1e-6)


@pytest.mark.parametrize("name", METHODS)
def test_every_model_is_quiet_when_normal_and_alarms_on_a_fault(old, later, name):
    alarm = old.model(named(old.models, name).id).score(later)["alarm"]
    assert alarm[:100].mean() < (0.3 if name == "formula" else 0.1)
    assert alarm[103:160].mean() > 0.95


def test_settings_versions_notes_and_logins(stored, old):
    lab, refitted = named(old.models, "lab").details, named(old.models, "pca").details
    assert (lab.recipe.lab_delay, lab.recipe.lab_window) == ("3min", "2min")
    assert lab.units == {"Feed": "t/h"}
    assert named(old.models, "modes").details.recipe.specification[0].high == 99
    assert [(v.details.version, v.details.story) for v in Versions(old).of(refitted.family)] == [
        (2, "Erin added"),
        (1, ""),
    ]
    notes = old.logbook.notes(named(old.datasets, "later").id)
    assert [(note.who, note.action, note.text) for note in notes] == [
        ("erin", "named", "Steam trap"),
        ("erin", "real", "Trap replaced."),
    ]
    assert old.accounts.admits("Erin", "a long enough password")
    assert not old.accounts.admits("Erin", "another password")
    assert old.accounts.get("viewer").role == "viewer"
    assert old.remembered.get("shape").date_order == "dmy"

    imported = old.models.get(Versions(old).bring_in("a.tkm", stored / "exported.tkm")).details
    assert (imported.recipe, imported.card) == (refitted.recipe, refitted.card)
    assert len(old.frame(imported.dataset)) == 360


def test_a_live_monitor_keeps_its_rows_events_and_waiting_notices(stored, old):
    told, runner = json.loads((stored / "expected" / "live.json").read_text()), Runner(old)
    assert [notice.text for notice in runner.notifier.waiting("webhook")] == told["notices"]
    runner.take_up_version(runner.saved.get("column").family)
    worker = runner.worker("column")
    assert sorted(event.headline for event in worker.history.events()) == sorted(told["events"])
    assert [note.text for note in old.logbook.notes("column")] == ["On it."]
    expected = pd.read_csv(stored / "expected" / "live.csv", index_col=0)
    rows = pd.concat(worker.history.load(worker.setup.model, "UTC", 0, 2**60), axis=1)
    runner.stop()
    rows = rows[expected.columns].astype({"verdict": "str"}).set_axis(expected.index)
    pd.testing.assert_frame_equal(rows, expected)


def test_the_workspace_is_copied_before_it_is_migrated(stored):
    folder = stored / "workspace"
    before = {
        path.relative_to(folder): path.read_bytes()
        for path in folder.rglob("*.*")
        if path.suffix != ".lock"
    }
    Workspace(folder)
    backup = folder / "backups" / "version-1"
    assert {name: (backup / name).read_bytes() for name in before} == before


def test_a_migration_that_is_killed_halfway_loses_nothing(stored):
    path = stored / "workspace" / "live" / "column.sqlite"
    code = """
import os, sqlite3, sys
from tkdash.workspace.migrations import HISTORY, migrate
connection = sqlite3.connect(sys.argv[1])
connection.set_trace_callback(lambda statement: "CREATE TABLE stream" in statement and os._exit(9))
migrate(connection, HISTORY, sys.argv[1])
"""
    assert subprocess.call([sys.executable, "-c", code, path]) == 9
    history, told = (
        History(path, Damage()),
        json.loads((stored / "expected" / "live.json").read_text()),
    )
    assert sorted(event.headline for event in history.events()) == sorted(told["events"])
    history.close()


def test_an_old_model_follows_the_plant_as_a_new_one_does(old, later):
    model = old.model(named(old.models, "kpca").id)
    rows = pd.concat([later[:100]] * 12, ignore_index=True)[model.tags]
    rows.iloc[100:, 1] += 8 * rows.iloc[:, 1].std()
    assert model.events(rows)[["verdict", "tag"]].to_numpy().tolist()[:2] == [
        ["process", model.tags[1]],
        ["changed", model.tags[1]],
    ]
