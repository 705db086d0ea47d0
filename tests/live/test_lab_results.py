"""Lab results in a live monitor."""

import numpy as np
import pandas as pd

from tkdash.demos import dryer
from tkdash.historian.report import Data, Report
from tkdash.live.history import History
from tkdash.live.readings import Readings
from tkdash.live.scorer import Scorer
from tkdash.live.settings import FolderSource, MonitorSettings, Timing
from tkdash.live.setup import set_up
from tkdash.modeling.recipe import Recipe

LATE_ROWS = 30


def test_a_late_result_acts_once_it_arrives_across_restarts_and_only_once(workspace, tmp_path):
    dataset = workspace.add_dataset("normal", Data(dryer.simulate(2000, 0), Report()))
    recipe = Recipe(quality=[dryer.QUALITY], lab_turnaround="150min")
    family = workspace.models.get(workspace.fit_model("Dryer", dataset, recipe)).details.family
    timing = Timing(timezone="UTC", retention="100d", stale_after="1000d")
    setup = set_up(workspace, MonitorSettings("Dryer", family, FolderSource(str(tmp_path)), timing))
    history = History(workspace.folder / "live" / "dryer.sqlite", workspace.database.damage)

    rows = dryer.simulate(200, 1).tz_localize("UTC")
    rows = rows.set_axis(rows.index.as_unit("ms"))[setup.tags]
    times, values = rows.index.asi8, rows.to_numpy()
    for row, time in enumerate(times.tolist()):
        if row % 45 == 0:
            scorer = Scorer(setup, history, id)
        # Each poll also gives again the results that have been read before.
        stamps = np.flatnonzero(~np.isnan(values[: max(row - LATE_ROWS + 1, 0), -1]))
        tags = np.append(np.arange(values.shape[1] - 1), np.full(len(stamps), values.shape[1] - 1))
        at = np.append(np.full(values.shape[1] - 1, row), stamps)
        scorer.take(Readings(times=times[at], tags=tags, values=values[at, tags]), time, more=False)

    scores = history.load(setup.model, "UTC", 0, 2**60)[1]
    assert len(scores) >= 199
    pd.testing.assert_frame_equal(scores, setup.model.score(rows)[: len(scores)], check_freq=False)
