"""Standing changes, stops and upkeep in a live monitor."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from tkdash.analytics.settings import Limit
from tkdash.diagnosis.events import find_events
from tkdash.diagnosis.log import log_entries, with_accepted
from tkdash.diagnosis.record import Record
from tkdash.historian.report import Data, Report
from tkdash.live import upkeep
from tkdash.live.history import History
from tkdash.live.readings import NONE, Readings, now
from tkdash.live.scorer import Scorer
from tkdash.live.settings import FolderSource, MonitorSettings, Timing
from tkdash.live.setup import set_up
from tkdash.modeling.recipe import Recipe


@pytest.fixture
def settings(workspace, simulate, tmp_path):
    normal = simulate(1500).assign(speed=900.0, vent=0.0)
    dataset = workspace.add_dataset("normal", Data(normal, Report()))
    recipe = Recipe(running="speed > 100", start_up="1h", specification=[Limit("t9", None, 56)])
    family = workspace.models.get(workspace.fit_model("Unit", dataset, recipe)).details.family
    timing = Timing(timezone="UTC", retention="100d", stale_after="1000d")
    return MonitorSettings("Unit", family, FolderSource(str(tmp_path / "feed")), timing)


@pytest.fixture
def rows(simulate):
    rows = simulate(1600, seed=1).assign(speed=900.0, vent=0.0).tz_localize("UTC")
    rows.iloc[100:, [1, 3, 5]] += [4, -5, 6]
    rows.iloc[400:470] = 0
    rows.iloc[800:1200, 9] += 10
    rows.iloc[1000:1030, 7] += 5
    return rows.set_axis(rows.index.as_unit("ms"))


def feed(workspace, settings, rows, cuts, announce=id):
    """With a restart after every other piece."""
    setup = set_up(workspace, settings)
    history = History(workspace.folder / "live" / "unit.sqlite", workspace.database.damage)
    for number, (first, end) in enumerate(pairwise(cuts)):
        if number % 2 == 0:
            scorer = Scorer(setup, history, announce)
        piece = rows[setup.tags][first:end]
        readings = Readings.of_table(piece.index.asi8, piece.to_numpy(), range(piece.shape[1]))
        scorer.take(readings, now(), more=False)
        scorer.take(NONE, now() + 60_000, more=False)
    return setup.model, history


@pytest.mark.parametrize("seed", range(2))
def test_live_follows_as_batch_does_across_restarts(workspace, settings, rows, seed):
    told, cuts = [], sorted({0, *np.random.default_rng(seed).integers(1, 1600, 40), 1600})
    model, history = feed(workspace, settings, rows, cuts, told.append)
    record = Record.of(model, rows)
    stored = history.load(model, "UTC", 0, 2**60)[1]
    pd.testing.assert_frame_equal(
        stored, record.scores, check_freq=False, check_names=False, rtol=1e-6
    )
    assert set(stored["verdict"]) == {"normal", "process", "changed", "stopped"}

    def facts(events):
        return sorted((event.key, event.span, event.leaders[0], event.ongoing) for event in events)

    expected = find_events(record)
    assert facts(history.events()) == facts(expected)
    assert sorted(event.key for event in told) == sorted(event.key for event in expected)
    assert "t7" in [event.leaders[0] for event in expected if event.kind == "alarm"]
    history.close()


def test_accepting_is_logged_can_be_undone_and_lapses_when_the_change_grows(
    workspace, settings, rows
):
    model, logbook = set_up(workspace, settings).model, workspace.logbook
    record = Record.of(model, rows[:390])

    def entries(record=record):
        changes = [event for event in find_events(record) if event.parts]
        return log_entries(changes, logbook.notes("unit"), [])

    def say(action, until=None):
        for each in entries():
            logbook.add("unit", each.event, "erin", [(action, "")], until)
        return {each.state for each in entries()}, with_accepted(record, entries())["verdict"].iloc[
            -20:
        ].mode()[0]

    assert say("acknowledged") == ({"Acknowledged"}, "changed")
    assert say("shelved", datetime.now(UTC) + timedelta(hours=1)) == ({"Shelved"}, "changed")
    assert say("shelved", datetime.now(UTC)) == ({"Acknowledged"}, "changed")
    assert say("accepted") == ({"Accepted"}, "normal")
    assert say("undone") == ({"Acknowledged"}, "changed")
    say("accepted")
    grown = rows[:800].assign(t1=rows["t1"][:800] + np.clip(np.arange(800) - 400, 0, None) / 80)
    assert entries(Record.of(model, rows[:790]))[-1].state == "Accepted"
    assert entries(Record.of(model, grown))[-1].state == "New"


def test_accepted_changes_bring_a_refit_that_is_as_keen_as_before(
    workspace, settings, rows, runner, simulate
):
    feed(workspace, settings, rows, [0, 790])[1].close()
    runner.saved.put("unit", settings)
    runner.take_up_version(settings.family)
    worker = runner.worker("unit")
    assert upkeep.prepare_refit("unit", worker) is None
    for event in worker.history.events():
        if event.parts:
            workspace.logbook.add("unit", event, "erin", [("accepted", "")])
    candidate = workspace.models.get(upkeep.prepare_refit("unit", worker))
    assert (candidate.listed, candidate.details.version) == (False, 2)
    assert upkeep.prepare_refit("unit", worker) is None

    model, later = workspace.model(candidate.id), simulate(400, seed=2).assign(speed=900.0)
    later.iloc[:, [1, 3, 5]] += [4, -5, 6]
    later.iloc[300:, 1] += 1.5
    scores = model.score(later)
    assert (scores["verdict"][:300] != "normal").mean() < 0.04
    assert scores["alarm"][305:345].mean() > 0.9
