import numpy as np
import pandas as pd
import pytest

import tkdash
from tkdash.analytics.methods.smkpca import common_subspace, match, separate, spectrum
from tkdash.analytics.modes.study import WEIGHTS, best_trial
from tkdash.analytics.moments import Moments
from tkdash.demos import grinding
from tkdash.modeling.modes import ModeRule
from tkdash.modeling.recipe import Recipe
from tkdash.modeling.weights import standardised_by_mode, study_weights

LOW, HIGH = grinding.FEEDS


def spectrum_of(rows, components=None):
    return spectrum(Moments(len(rows), rows.sum(axis=0), rows.T @ rows), components)


@pytest.mark.parametrize("weight", [0, 0.3, 1])
def test_identical_modes_have_a_similarity_of_one(weight):
    rows = np.random.default_rng(0).normal(size=(200, 8)) * np.arange(1, 9)
    matching = match([spectrum_of(rows)] * 3, weight)
    np.testing.assert_allclose(matching.similarity, 1)
    assert (matching.members == matching.members[:, :1]).all()


@pytest.mark.parametrize("modes", [2, 3])
def test_planted_common_and_specific_directions_are_recovered(modes):
    random = np.random.default_rng(modes)
    axes = np.linalg.qr(random.normal(size=(12, 12)))[0]
    common, own = axes[:, :2], np.split(axes[:, 2 : 2 + 2 * modes], modes, axis=1)
    spectra = [
        spectrum_of(
            random.normal(size=(3000 + 500 * n, 4))
            * [6, 3.2, 4.5, 2.4]
            @ np.hstack([common, each]).T
            + 0.05 * random.normal(size=(3000 + 500 * n, 12))
        )
        for n, each in enumerate(own)
    ]
    matching = match(spectra, 0.5)
    assert matching.common_count(None) == matching.common_count(0.9) == 2

    def overlap(planted, found):
        return np.linalg.svd(planted.T @ np.linalg.qr(found)[0], compute_uv=False).min()

    assert overlap(common, common_subspace(spectra, matching, 2)[0]) > 0.99
    for planted, model in zip(own, separate(spectra, matching, 2), strict=True):
        assert model.sizes == (2, 2)
        assert overlap(planted, model.loadings[:, 2:]) > 0.99


@pytest.mark.parametrize("rows", [200, 700], ids=["exact", "on landmarks"])
def test_shuffling_the_training_rows_changes_nothing_under_formula_limits(rows):
    training = grinding.simulate([(LOW, rows), (HIGH, rows + 50)], seed=0)
    new = grinding.simulate([(LOW, 400)], seed=1, fault=2)
    ordered, shuffled = (
        tkdash.fit(frame, mode=grinding.MODE, limits="formula").score(new)
        for frame in (training, training.sample(frac=1, random_state=0))
    )
    pd.testing.assert_frame_equal(ordered, shuffled, rtol=1e-6)


@pytest.fixture(scope="module")
def frame():
    return grinding.simulate([(HIGH, 280), (LOW, 300)], seed=0)


@pytest.mark.parametrize(("weight", "threshold"), [(0.1, None), (0.9, None), (0.5, 0.6)])
def test_a_trial_equals_a_fit_with_its_weights(frame, weight, threshold):
    modes = ModeRule("tag", grinding.MODE)
    recipe = Recipe(modes=modes, limits="formula")
    study = study_weights(recipe.fit(frame), recipe, frame)
    trial = study.trial(weight, threshold)
    settings = {"distance_weight": weight, "similarity_threshold": threshold}
    model = Recipe(modes=modes, limits="formula", **settings).fit(frame)

    scores = model.score(frame[:100])
    rows, (mode, *_) = standardised_by_mode(model, frame[:100])
    pooled = sum((s.rows - 1) * s.covariance for s in study.whole.spectra) / (len(frame) - 2)
    common = study.whole.coordinates(rows, mode) @ trial.axes
    t2 = (common**2 / np.diag(trial.axes.T @ pooled @ trial.axes)).sum(axis=1)
    np.testing.assert_allclose(scores["Tc2"], t2, rtol=1e-6)
    assert scores["Tc2_limit"].iloc[0] == pytest.approx(trial.formula_limits[mode])


def test_sensitivity_comes_from_marked_faults_where_there_are_any():
    frame = grinding.simulate([(HIGH, 130), (LOW, 270)], seed=0, fault=2)
    fault = (str(frame.index[300]), str(frame.index[-1]))
    normal = (str(frame.index[0]), str(frame.index[289]))
    recipe = Recipe(normal=[normal], faults=[fault], modes=ModeRule("tag", grinding.MODE))
    model = recipe.fit(frame)
    study = study_weights(model, recipe, frame)
    scores = model.score(frame[300:])
    flagged = (scores["Tc2"] > study.trial(0.5, None).limits[model.modes.index(LOW)]).mean()
    assert study.trial(0.5, None).sensitivity.share == pytest.approx(flagged)

    trials = [study.trial(weight, None) for weight in WEIGHTS]
    keenest = max((trial.sensitivity for trial in trials), key=lambda rate: rate.share)
    assert best_trial(trials).sensitivity.share >= keenest.share - keenest.margin
