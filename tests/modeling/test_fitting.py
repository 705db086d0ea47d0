import tracemalloc

import numpy as np
import pandas as pd
import pytest

import tkdash
from tkdash.demos import numerical
from tkdash.modeling.recipe import Recipe

METHODS = ["tkpls", "kpls", "tpls", "pls", "kpca", "pca"]


def test_the_default_method_follows_the_quality_tag(normal):
    assert tkdash.fit(normal, quality=["y"]).settings.method == "tkpls"
    assert tkdash.fit(normal).settings.method == "kpca"


def test_useless_tags_are_left_out_with_reasons_and_change_nothing(normal):
    cluttered = normal.assign(
        flat=3.0, copy=normal["x1"], leak=normal["y"], dead=np.nan, state="on", count=range(200)
    )
    model = tkdash.fit(cluttered, quality=["y"])
    assert model.left_out == {
        "flat": "constant at 3",
        "copy": "a duplicate of x1",
        "leak": "a duplicate of y",
        "dead": "no numeric readings",
        "state": "no numeric readings",
        "count": "a counter, total or clock, which only rises",
    }
    expected = tkdash.fit(normal, quality=["y"]).score(normal)
    pd.testing.assert_frame_equal(model.score(normal), expected)


@pytest.mark.parametrize(
    ("change", "arguments", "cause"),
    [
        (lambda f: f[:10], {}, "at least 30 rows"),
        (lambda f: f[:0], {}, "at least 30 rows"),
        (lambda f: f.assign(y=f["y"][:5]), {"quality": ["y"]}, "30 rows with a value for 'y'"),
        (lambda f: f.assign(y=1.0), {"quality": ["y"]}, "constant at 1"),
        (lambda f: f * 0, {}, "at least 2 process tags"),
        (lambda f: f.rename(columns={"x2": "x1"}), {}, "More than one column is named 'x1'"),
        (None, {"quality": ["thickness"]}, "no tag 'thickness'"),
        (None, {"tags": ["x1", "x22"]}, "nearest name is 'x2'"),
        (None, {"method": "pls"}, "needs a quality tag"),
        (None, {"method": "magic"}, "no method 'magic'"),
        (None, {"method": "pca", "components": 7}, "A = 7 is more"),
        (None, {"quality": ["y"], "components": 10**9}, "A = 1000000000 is more"),
        (None, {"method": "tpls", "quality": ["y"], "residual_components": 5}, "Ar = 5 is more"),
        (None, {"components": 0}, "whole number"),
        (None, {"components": 2.5}, "whole number"),
        (None, {"residual_components": 2}, "no residual components"),
        (None, {"width": -1}, "above 0"),
        (None, {"width": np.nan}, "above 0"),
        (None, {"width": 1e-9}, "cannot tell near rows from far"),
        (None, {"width": 1e30}, "cannot tell near rows from far"),
        (None, {"confidence": 99}, "below 100%"),
        (None, {"confidence": "0.99"}, "must be numbers"),
        (None, {"mode": ["x1"]}, "name of one column"),
        (pd.DataFrame.to_numpy, {}, "Give a pandas DataFrame"),
        (None, {"limits": "none"}, "'calibrated' or 'formula'"),
    ],
)
def test_bad_input_names_its_cause(normal, change, arguments, cause):
    with pytest.raises(tkdash.InputError, match=cause):
        tkdash.fit(change(normal) if change else normal, **arguments)


@pytest.mark.parametrize("seed", range(60))
def test_awkward_tables_give_finite_limits_or_a_message(seed):
    random = np.random.default_rng(seed)
    rows, tags = random.choice([30, 45, 120]), random.choice([3, 4, 8, 60])
    rank = random.integers(1, tags + 1)
    values = random.normal(size=(rows, rank)) @ random.normal(size=(rank, tags))
    values = [values, values.round(), np.sign(values), 1e9 + values, values.cumsum(0)][seed % 5]
    values[random.random(values.shape) < random.choice([0, 0.1])] = np.nan
    frame = pd.DataFrame(values)
    settings = {
        "limits": random.choice(["calibrated", "formula"]),
        "components": random.choice([None, None, 1, 2]),
    }
    try:
        model = tkdash.fit(frame, METHODS[seed % 6], ["0"], **settings)
    except tkdash.InputError:
        assert rows == 30 or tags < 8 or rank == 1
        return
    scores = model.score(frame)
    scored = scores[scores["verdict"] != "no_data"].select_dtypes("number")
    assert np.isfinite(scored).all(axis=None)
    assert (scores.filter(like="_limit") > 0).all(axis=None)
    assert scores["alarm"].mean() < 0.3


def test_sparse_quality_still_gives_a_model():
    frame = numerical.simulate(900, seed=0)
    model = tkdash.fit(frame.assign(y=frame["y"][::5]), quality=["y"])
    assert model.rows == 900
    assert model.q2["y"] > 0.9


def test_one_absurd_reading_does_not_blind_a_tag(normal):
    spoiled = normal.copy()
    spoiled.loc[50, "x3"] = 1e12
    scores = tkdash.fit(spoiled).score(normal.assign(x3=normal["x3"] + 3))
    assert (scores["verdict"] != "normal").mean() > 0.9
    assert spoiled.loc[50, "x3"] == 1e12


def test_a_large_fit_builds_no_square_matrix():
    frame = numerical.simulate(30_000, seed=0)
    tracemalloc.start()
    tkdash.fit(frame, quality=["y"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30_000**2 * 8 / 50


def test_a_recipe_learns_from_its_periods_only(normal):
    stamped = normal.set_axis(pd.date_range("2026-03-01", periods=200, freq="h", tz="Asia/Tokyo"))
    recipe = Recipe(
        normal=[("2026-03-01 00:00", "2026-03-04 23:00")],
        excluded=[("2026-03-02 00:00", "2026-03-02 09:00")],
    )
    assert recipe.fit(stamped).rows == 96 - 10
    with pytest.raises(tkdash.InputError, match="ends before it starts"):
        Recipe(normal=[("90", "10")]).fit(normal)
    with pytest.raises(tkdash.InputError, match="a time such as"):
        Recipe(normal=[("01/02/2026", "soon")]).fit(stamped)
