import numpy as np
import pandas as pd
import pytest

import tkdash
from tkdash.demos.noise import wander


@pytest.fixture(scope="module")
def plant():
    """Minute data, and the quality that it makes."""
    random = np.random.default_rng(0)
    causes = np.column_stack([wander(random, 6000, 1, 20) for _ in range(3)])
    values = causes @ random.normal(size=(3, 8)) + 0.1 * random.normal(size=(6000, 8))
    frame = pd.DataFrame(values, pd.date_range("2026-03-01", periods=6000, freq="min"))
    return frame.add_prefix("t"), pd.Series(causes[:, 0] - causes[:, 1], frame.index)


@pytest.mark.parametrize("form", ["on the grid", "held", "on rows of their own"])
def test_the_delay_is_found_and_only_real_samples_are_learned(plant, form):
    frame, quality = plant
    results = quality.shift(45)[60::60].rename("lab")
    if form == "on rows of their own":
        table = frame.join(results.shift(20, "s"), how="outer")
    else:
        table = frame.join(results).ffill() if form == "held" else frame.join(results)
    model = tkdash.fit(table, "tpls", ["lab"])
    assert "from 99 results" in model.notes[0]
    assert "45min earlier, as the data suggests" in model.notes[0]
    assert model.rows == 6000
    assert np.corrcoef(model.score(frame)["lab_predicted"], quality)[0, 1] > 0.99


def test_with_its_window_a_composite_sample_teaches_the_present_quality(plant):
    frame, quality = plant
    table = frame.assign(lab=quality.rolling(60).mean().shift(10)[90::60])
    averaged = tkdash.fit(table, "tpls", ["lab"], lab_delay="10min", lab_window="1h")
    single = tkdash.fit(table, "tpls", ["lab"], lab_delay="10min")
    sharp, blurred = (
        quality.corr(model.score(table)["lab_predicted"]) for model in (averaged, single)
    )
    assert sharp > 0.98 > 0.8 > blurred


def test_unrelated_results_suggest_no_delay_and_a_bare_number_is_refused(plant):
    table = plant[0].assign(
        lab=pd.Series(np.random.default_rng(1).normal(size=100), plant[0].index[::60])
    )
    assert "at its time" in tkdash.fit(table, "pls", ["lab"]).notes[0]
    with pytest.raises(tkdash.InputError, match="length of time"):
        tkdash.fit(table, "pls", ["lab"], lab_delay=30)
    numbered = tkdash.fit(table.reset_index(drop=True), "pls", ["lab"], lab_delay=30)
    assert "30 rows earlier" in numbered.notes[0]
