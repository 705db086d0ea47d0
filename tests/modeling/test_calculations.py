import zipfile

import numpy as np
import pandas as pd
import pytest

import tkdash
from tkdash.historian.report import Data, Report
from tkdash.live.history import History
from tkdash.live.readings import NONE, Readings, now
from tkdash.live.scorer import Scorer
from tkdash.live.settings import FolderSource, MonitorSettings, Timing
from tkdash.live.setup import set_up
from tkdash.modeling.calculations import with_calculated
from tkdash.modeling.recipe import Recipe

CALCULATED = {
    "dP": "`t0` - T1",
    "Slow dP": "mean(dP, 1h) * delay(log(t2), 30min)",
    "Flow": "rate(Total)",
}


def plant(simulate, rows, seed):
    frame = simulate(rows, seed)
    return frame.assign(Total=(frame["t3"] / 6).groupby(frame.index.date).cumsum())


def test_each_function(simulate):
    frame = plant(simulate, 400, 0).assign(**{"Wind (°)": 350.0, "Vane": 10.0, "mean": 2.0})
    formulas = CALCULATED | {
        "Off": "wrap(Wind (°) - Vane)",
        "Odd": "max(mean^3, 1) + sin(Vane * 9)",
    }
    found, difference = with_calculated(frame, formulas), frame["t0"] - frame["t1"]
    slow = difference.rolling("1h").mean() * np.log(frame["t2"]).shift(3)
    np.testing.assert_allclose(found["Slow dP"], slow)
    np.testing.assert_allclose(
        found["Flow"][1:], frame["t3"].mask(np.arange(400) % 144 == 0).ffill()[1:]
    )
    assert found[["Off", "Odd"]].iloc[0].tolist() == [-20, 9]


def test_they_travel_with_the_model_and_see_what_their_sources_hide(simulate, tmp_path):
    model = tkdash.fit(plant(simulate, 1500, 0), calculated=CALCULATED)
    assert set(CALCULATED) <= set(model.tags)
    assert "Total" not in model.tags
    model.save(tmp_path / "model.tkm")
    model, later = tkdash.load(tmp_path / "model.tkm"), plant(simulate, 500, 1)
    later.iloc[300:330, -1] += np.arange(30)
    stream = model.stream()
    pieces = pd.concat([stream.score(later[at : at + 7]) for at in range(0, 500, 7)])
    pd.testing.assert_frame_equal(pieces, model.score(later), rtol=1e-6)
    assert model.events(later)["tag"].tolist() == ["Flow"]
    with pytest.raises(tkdash.InputError, match="no tag 'Total'"):
        model.score(later.drop(columns="Total"))


def test_they_work_live_across_a_restart(simulate, workspace, tmp_path):
    dataset = workspace.add_dataset("normal", Data(plant(simulate, 1500, 0), Report()))
    model = workspace.models.get(workspace.fit_model("", dataset, Recipe(calculated=CALCULATED)))
    timing = Timing(timezone="UTC", retention="100d", stale_after="1000d")
    setup = set_up(
        workspace, MonitorSettings("", model.details.family, FolderSource(str(tmp_path)), timing)
    )
    history = History(workspace.folder / "live" / "one.sqlite", workspace.database.damage)
    rows = plant(simulate, 300, 1).tz_localize("UTC")[setup.tags]
    rows = rows.set_axis(rows.index.as_unit("ms"))
    for piece in (rows[:100], rows[100:143], rows[143:]):
        scorer = Scorer(setup, history, id)
        scorer.take(
            Readings.of_table(piece.index.asi8, piece.to_numpy(), range(11)), now(), more=False
        )
        scorer.take(NONE, now() + 60_000, more=False)
    scores = history.load(setup.model, "UTC", 0, 2**60)[1]
    np.testing.assert_allclose(scores["health"], setup.model.score(rows)["health"], rtol=1e-6)


@pytest.mark.parametrize(
    "formula",
    [
        "__import__('pathlib').Path('ran').touch()",
        "`t0`.__class__",
        "[`t0` for _ in 'ab']",
        "(lambda: `t0`)()",
        "open('ran', 'w')",
        "`t0`[0]",
        "'a' * `t0`",
        "-" * 490 + "`t0`",
        "`t0` + " * 100_000 + "1",
    ],
    ids=lambda formula: formula[:20],
)
def test_nothing_but_arithmetic_is_run_even_from_a_model_file(
    simulate, tmp_path, monkeypatch, formula
):
    monkeypatch.chdir(tmp_path)
    frame = simulate(200)
    with pytest.raises(tkdash.InputError):
        tkdash.fit(frame, "pca", calculated={"x": formula})

    tkdash.fit(frame, "pca", calculated={"x": "`t0` * `t1`"}).save("plain.tkm")
    with zipfile.ZipFile("plain.tkm") as plain, zipfile.ZipFile("edited.tkm", "w") as edited:
        for name in plain.namelist():
            edited.writestr(name, plain.read(name).replace(b"`t0` * `t1`", formula.encode()))
    with pytest.raises(tkdash.InputError):
        tkdash.load("edited.tkm").score(frame)
    assert not (tmp_path / "ran").exists()


def test_a_name_that_is_taken_and_a_tower_of_powers(simulate):
    with pytest.raises(tkdash.InputError, match="a tag 'T1' already"):
        tkdash.fit(simulate(100), calculated={"T1": "t0 * 2"})
    assert with_calculated(simulate(100), {"x": "t0 + 9^9^9^9"})["x"].isna().all()
