import numpy as np
import pandas as pd
import pytest
from scipy.stats import zscore
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA, KernelPCA

import tkdash
from tkdash.analytics.arrays import ewma
from tkdash.analytics.methods.kernels import gaussian_basis
from tkdash.analytics.methods.pls import pls, total_pls
from tkdash.analytics.methods.projection import principal_components
from tkdash.analytics.moments import sum_in_blocks


@pytest.fixture(params=[1, 2], ids=["one quality tag", "two quality tags"])
def plant(request):
    random = np.random.default_rng(request.param)
    X = random.normal(size=(150, 9)) @ random.normal(size=(9, 9))
    Y = np.tanh(X[:, : request.param] / 3) + 0.1 * random.normal(size=(150, request.param))
    quality = [f"y{n}" for n in range(request.param)]
    frame = pd.DataFrame(np.hstack([X, Y]), columns=[*"abcdefghi", *quality])
    return frame, quality, zscore(X, ddof=1), zscore(Y, ddof=1)


def scores_of(frame, method, quality=None, **settings):
    return tkdash.fit(frame, method, quality, limits="formula", **settings).score(frame)


def t2(scores):
    return (scores**2 / scores.var(axis=0, ddof=1)).sum(axis=1)


@pytest.mark.parametrize(("plain", "total"), [("pls", "tpls"), ("kpls", "tkpls")])
def test_t2_is_ty2_plus_to2_and_predictions_agree(plant, plain, total):
    frame, quality, _, _ = plant
    whole, split = (scores_of(frame, method, quality, components=4) for method in (plain, total))
    np.testing.assert_allclose(whole["T2"], split["Ty2"] + split["To2"])
    np.testing.assert_allclose(whole["y0_predicted"], split["y0_predicted"], atol=1e-9)


def test_scores_are_orthogonal_and_to_is_orthogonal_to_quality(plant):
    frame, quality, X, Y = plant
    model = tkdash.fit(frame, quality=quality, width=50, components=5, residual_components=3)
    F = gaussian_basis(X, 50).features(X)
    F -= F.mean(axis=0)
    subspaces = total_pls(F.T @ F, pls(F.T @ F, F.T @ Y, 5), 3)
    T = F @ subspaces.weights
    assert subspaces.sizes == (len(quality), 5 - len(quality), 3)
    np.testing.assert_allclose(T.T @ T, np.eye(8), atol=1e-8)
    np.testing.assert_allclose(T[:, len(quality) : 5].T @ Y, 0, atol=1e-8)

    # Training rows score as they did in the fit.
    scores = model.score(frame)
    np.testing.assert_allclose(scores["Tr2"], t2(T[:, 5:]), rtol=1e-6)
    np.testing.assert_allclose(
        scores["Qr"], ((F - T @ subspaces.loadings.T) ** 2).sum(1), rtol=1e-6
    )


def test_a_very_wide_kernel_gives_tpls(plant):
    frame, quality, _, _ = plant
    settings = {"components": 3, "residual_components": 2}
    linear = scores_of(frame, "tpls", quality, **settings)
    kernel = scores_of(frame, "tkpls", quality, width=9e5, **settings)
    for name, factor in {"Ty2": 1, "To2": 1, "Tr2": 1, "Qr": 9e5 / 2}.items():
        np.testing.assert_allclose(factor * kernel[name], linear[name], rtol=5e-3, atol=5e-3)


def test_pca_agrees_with_scikit_learn(plant):
    frame, quality, X, _ = plant
    ours, theirs = scores_of(frame, "pca", quality, components=3), PCA(3).fit(X)
    residual = X - theirs.inverse_transform(theirs.transform(X))
    np.testing.assert_allclose(ours["T2"], t2(theirs.transform(X)))
    np.testing.assert_allclose(ours["Q"], (residual**2).sum(axis=1))


def test_pls_agrees_with_scikit_learn(plant):
    frame, quality, X, _ = plant
    ours = scores_of(frame, "pls", quality, components=3)
    theirs = PLSRegression(3, tol=1e-22, max_iter=10_000).fit(X, frame[quality])
    residual = X - theirs.x_scores_ @ theirs.x_loadings_.T
    np.testing.assert_allclose(ours["T2"], t2(theirs.x_scores_), rtol=1e-6)
    np.testing.assert_allclose(ours["Q"], (residual**2).sum(axis=1), rtol=1e-6)
    np.testing.assert_allclose(ours["y0_predicted"], theirs.predict(X)[:, 0], atol=1e-7)


def test_kpca_agrees_with_scikit_learn(plant):
    frame, quality, X, _ = plant
    theirs = KernelPCA(4, kernel="rbf", gamma=1 / 30).fit_transform(X)
    ours = scores_of(frame, "kpca", quality, width=30, components=4)
    np.testing.assert_allclose(ours["T2"], t2(theirs), rtol=1e-6)


def test_landmarks_keep_the_leading_eigenvalues():
    random = np.random.default_rng(0)
    X = zscore(random.normal(size=(1500, 6)) @ random.normal(size=(6, 12)), ddof=1)
    basis = gaussian_basis(X, 96)
    F = basis.features(X)
    ours = (principal_components(np.cov(F.T) * 1499, 6).loadings ** 2).sum(axis=0)
    assert basis.size < 400
    exact = KernelPCA(6, kernel="rbf", gamma=1 / 96, random_state=0).fit(X)
    np.testing.assert_allclose(ours, exact.eigenvalues_, rtol=1e-3)


def test_folds_hold_out_a_block_and_keep_a_gap_around_it():
    rows = np.arange(500.0)[:, None]
    folds = sum_in_blocks(rows.__getitem__, np.ones(500, dtype=bool))
    assert [(fold.rows.start, fold.rows.stop) for fold in folds.folds][:2] == [(0, 100), (100, 200)]
    assert folds.folds[1].training.total == rows[:90].sum() + rows[210:].sum()
    assert folds.folds[4].training.count == 390


def test_cross_validation_finds_the_planted_components():
    random = np.random.default_rng(0)
    causes = random.normal(size=(600, 3))
    frame = pd.DataFrame(
        causes @ random.normal(size=(3, 20)) + 0.05 * random.normal(size=(600, 20))
    )
    assert tkdash.fit(frame, "pca").components == 3
    frame["y"] = causes.sum(axis=1) + 0.05 * random.normal(size=600)
    assert tkdash.fit(frame, "pls", ["y"]).components in (3, 4)


def test_a_long_ewma_equals_the_recursion():
    values = np.random.default_rng(0).normal(size=(9001, 20))
    expected = pd.DataFrame(values).ewm(alpha=0.15, adjust=False).mean()[1:]
    np.testing.assert_allclose(
        ewma(values[1:], 0.15, np.zeros(9000, bool), values[0]), expected, atol=1e-12
    )
