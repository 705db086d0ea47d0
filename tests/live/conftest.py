import pandas as pd
import pytest

from tkdash.demos import grinding
from tkdash.historian.report import Data, Report
from tkdash.live.readings import now
from tkdash.live.runner import Runner
from tkdash.live.settings import MonitorSettings, Timing
from tkdash.modeling.recipe import Recipe

TAGS = list(grinding.UNITS)
QUALITY = TAGS[8]


class Plant:
    """A model of the simulated grinding circuit at a row a second, and 400 rows with a fault."""

    def __init__(self, workspace):
        def simulated(rows, seed, fault, end):
            frame = grinding.simulate([("Low feed", rows)], seed, fault)[TAGS].round(4)
            return frame.set_axis(pd.date_range(end=end, periods=rows, freq="s", name="time"))

        dataset = workspace.add_dataset("normal", Data(simulated(800, 0, 0, "2026"), Report()))
        version = workspace.fit_model("Mill", dataset, Recipe(quality=[QUALITY]))
        self.model, self.family = (
            workspace.model(version),
            workspace.models.get(version).details.family,
        )
        self.rows = simulated(400, 1, 2, pd.Timestamp(now() // 1000, unit="s", tz="Asia/Kolkata"))
        self.local = self.rows.tz_localize(None)

    def settings(self, source, **timing):
        timing = {"timezone": "Asia/Kolkata", "wait": "0.3s", "stale_after": "1h"} | timing
        return MonitorSettings("Mill", self.family, source, Timing(**timing))

    def stored(self, history):
        return history.load(self.model, "Asia/Kolkata", 0, 2**60)

    def assert_stored(self, history, rows):
        frame, scores = self.stored(history)
        rows = rows.set_axis(rows.index.as_unit("ms"))
        same = {"check_freq": False, "check_like": True, "rtol": 1e-7}
        pd.testing.assert_frame_equal(frame, rows, **same)
        pd.testing.assert_frame_equal(scores, self.model.score(rows), **same)


@pytest.fixture
def plant(workspace):
    return Plant(workspace)


@pytest.fixture
def runner(workspace):
    runner = Runner(workspace)
    runner.start()
    yield runner
    runner.stop()


@pytest.fixture
def reaches(until):
    """Wait until a worker has stored a frame's last row."""
    return lambda worker, rows: until(
        lambda: worker.pulse.last_row == rows.index[-1].value // 10**6
    )
