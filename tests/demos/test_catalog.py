import pandas as pd
import pytest

from tkdash.demos import year
from tkdash.demos.catalog import DEMOS, SimulatedFile, install
from tkdash.progress import silent
from tkdash.resources import DATA
from tkdash.workspace.store import Workspace

RUNS = [run for demo in DEMOS.values() for run in (demo.normal, *demo.runs)]
FILES = {run.load.name: run.load for run in RUNS if isinstance(run.load, SimulatedFile)}


@pytest.fixture(scope="module")
def scores(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("workspace"))

    def scores(key, number):
        model, dataset = install(workspace, key, number, silent)
        assert install(workspace, key, number, silent) == (model, dataset)
        return workspace.model(model).score(workspace.frame(dataset))

    return scores


@pytest.mark.parametrize("name", sorted(path.name for path in DATA.glob("*.csv")))
def test_each_file_is_what_its_simulator_makes(name):
    data, simulated = FILES[name](), FILES[name].simulate()
    lenient = {"check_dtype": False, "check_categorical": False, "check_freq": False}
    pd.testing.assert_frame_equal(data.frame, simulated, rtol=1e-5, **lenient)
    assert data.report.units == FILES[name].units


@pytest.mark.parametrize(
    ("key", "number", "start", "stop"),
    [
        *(("mill", number, 400, 500) for number in range(3)),
        *(("numerical", number, 200, 400) for number in range(4)),
        *(("grinding", number, 290, 400) for number in range(5)),
        ("tep", 0, 160, 960),
    ],
)
def test_each_demo_is_quiet_until_its_fault(scores, key, number, start, stop):
    shown = (scores(key, number)["verdict"] != "normal").to_numpy()
    assert shown[:start].mean() < 0.04
    assert shown[(start + stop) // 2 : stop].mean() > 0.9


def test_in_the_simulated_year_the_faults_alarm_and_the_ageing_stands():
    demo = DEMOS["year"]
    model, frame = demo.recipe.fit(demo.normal.load().frame), demo.runs[0].load().frame
    events = model.events(frame)
    days = events.assign(day=events["start"].dt.day_of_year - 1)
    alarms, changes = (days[(days["verdict"] == "changed") == flag] for flag in (False, True))
    for tag, (first, last) in year.FAULTS.items():
        assert list(alarms["tag"][alarms["day"].between(first, last)])[:1] == [tag]
    assert len(alarms) <= 7
    lasting = changes[changes["end"] == frame.index[-1]]
    assert set(lasting["tag"]) == {"Cooler outlet", "Discharge pressure"}


def test_the_mill_tells_a_quality_fault_from_a_sensor_fault(scores):
    assert (scores("mill", 0)["verdict"][400:500] == "quality").mean() > 0.8
    assert (scores("mill", 2)["verdict"][400:500] == "process").mean() > 0.95
