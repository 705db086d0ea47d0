"""The engine against the paper's own n x n kernel formulas, written out independently."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

import tkdash
from tkdash.demos.tennessee_eastman import QUALITY

STATISTICS = {"tkpls": ["Ty2", "To2", "Tr2", "Qr"], "kpls": ["T2", "Q"]}


def paper_statistics(X, Y, new, c, A, Ar):
    """Algorithms 2 and 3 and Appendix C of Peng, Zhang and Li (2013)."""
    n = len(X)
    mean, deviation = X.mean(0), X.std(0, ddof=1)
    X, new, Y = (X - mean) / deviation, (new - mean) / deviation, stats.zscore(Y, ddof=1)
    raw, raw_new = (np.exp(-cdist(rows, X, "sqeuclidean") / c) for rows in (X, new))
    H = np.eye(n) - 1 / n
    K, K_new = H @ raw @ H, (raw_new - raw.mean(0)) @ H

    T, U, Ki, Yi = np.empty((n, A)), np.empty((n, A)), K, Y
    for a in range(A):
        u = Yi[:, 0]
        for _ in range(300):
            t = Ki @ u / np.linalg.norm(Ki @ u)
            u = Yi @ (Yi.T @ t)
        deflate = np.eye(n) - np.outer(t, t)
        T[:, a], U[:, a], Ki, Yi = t, u, deflate @ Ki @ deflate, deflate @ Yi
    t_new = K_new @ U @ np.linalg.inv(T.T @ K @ U)
    norm = 1 - 2 * raw_new.mean(1) + raw.mean()
    Q = norm - 2 * np.sum(t_new * (K_new @ T), 1) + np.sum(t_new @ (T.T @ K @ T) * t_new, 1)

    def t2(training, scores):
        return np.sum(scores @ np.linalg.inv(training.T @ training / (n - 1)) * scores, 1)

    Ty, ty = T @ T.T @ Y, t_new @ T.T @ Y
    Zy = np.eye(n) - Ty @ np.linalg.solve(Ty.T @ Ty, Ty.T)
    Ko = Zy @ T @ T.T @ K @ T @ T.T @ Zy
    Wo = np.linalg.eigh(Ko)[1][:, Y.shape[1] - A :]
    to = (t_new - ty @ np.linalg.solve(Ty.T @ Ty, Ty.T @ T)) @ T.T @ K @ T @ T.T @ Zy @ Wo
    rest = np.eye(n) - T @ T.T
    values, Wr = (part[..., -Ar:] for part in np.linalg.eigh(rest @ K @ rest))
    Wr = Wr / np.sqrt(values)
    tr = (K_new - t_new @ T.T @ K) @ rest @ Wr
    return {
        "T2": t2(T, t_new),
        "Q": Q,
        "Ty2": t2(Ty, ty),
        "To2": t2(Ko @ Wo, to),
        "Tr2": t2(rest @ K @ rest @ Wr, tr),
        "Qr": Q - np.sum(tr**2, 1),
    }


def fit_as_the_paper(frame, method, quality):
    Ar = 6 if method == "tkpls" else None
    settings = {"width": 5000, "components": 8, "residual_components": Ar, "limits": "formula"}
    return tkdash.fit(frame, method, quality, **settings)


@pytest.mark.parametrize("method", STATISTICS)
@pytest.mark.parametrize("quality", [[QUALITY], [QUALITY, "XMEAS 7 Reactor pressure"]])
def test_statistics_and_limits_follow_the_kernel_formulas(tep, method, quality):
    training, faulty = tep(None)[:200], tep(1)[140:200]
    X, Y = training.drop(columns=quality).to_numpy(), training[quality].to_numpy()
    expected = paper_statistics(X, Y, faulty.drop(columns=quality).to_numpy(), 5000, 8, 6)
    scores = fit_as_the_paper(training, method, quality).score(faulty)
    for name in STATISTICS[method]:
        np.testing.assert_allclose(scores[name], expected[name], rtol=1e-6)

    first, *_, residual = STATISTICS[method]
    A = len(quality) if method == "tkpls" else 8
    f_limit = A * (200**2 - 1) / (200 * (200 - A)) * stats.f.ppf(0.99, A, 200 - A)
    Q = paper_statistics(X, Y, X, 5000, 8, 6)[residual]
    g, h = Q.var(ddof=1) / (2 * Q.mean()), 2 * Q.mean() ** 2 / Q.var(ddof=1)
    assert scores[f"{first}_limit"].iloc[0] == pytest.approx(f_limit)
    assert scores[f"{residual}_limit"].iloc[0] == pytest.approx(g * stats.chi2.ppf(0.99, h))


@pytest.mark.parametrize("method", STATISTICS)
def test_reference_values(tep, public_data, method):
    reference = pd.read_csv(public_data / "reference" / "tkpls_tep_fault1.csv", index_col="row")
    rows = reference.drop("limit")
    scores = fit_as_the_paper(tep(None)[:480], method, [QUALITY]).score(tep(1))
    for name in STATISTICS[method]:
        np.testing.assert_allclose(scores[name].iloc[rows.index.astype(int)], rows[name], rtol=1e-6)
        np.testing.assert_allclose(scores[f"{name}_limit"], reference.at["limit", name], rtol=1e-6)
