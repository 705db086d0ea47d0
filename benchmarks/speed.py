"""Fitting and scoring beside their peers, on simulated data, in one run with the same threads.

python benchmarks/speed.py
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import bibmon
import browser
import numpy as np
import pandas as pd
from common import peak_memory, seconds, show, simulated_plant
from sklearn import config_context
from sklearn.decomposition import PCA, KernelPCA
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import tkdash
from tkdash.analytics.methods import kernels
from tkdash.demos import numerical

TAGS, WIDTH, COMPONENTS = 33, 5000, 20  # the width is the T-KPLS paper's
KERNEL = {"kernel": "rbf", "gamma": 1 / WIDTH}

Work = Callable[[], object]

_AUTOMATIC_FIT = """
import sys, time, numpy, pandas, tkdash
values = numpy.load(sys.argv[1])
index = pandas.date_range("2025-01-01", periods=len(values), freq="min")
frame, start = pandas.DataFrame(values, index, copy=False).rename(columns=str), time.perf_counter()
tkdash.fit(frame, quality=[frame.columns[-1]])
print(time.perf_counter() - start)
"""


def fit(rows: pd.DataFrame) -> tkdash.Model:
    return tkdash.fit(rows, "kpca", width=WIDTH, components=COMPONENTS)


def compare(
    work: str, peer: str, ours: Work, theirs: Work, repeats: int, each: int = 1
) -> dict[str, object]:
    """The best of some runs, taken in turn, so that a busy spell of the machine slows both."""
    own, other = np.min([(seconds(ours, 1), seconds(theirs, 1)) for _ in range(repeats)], axis=0)
    times = {"tkdash s": f"{own / each:.3g}", "peer s": f"{other / each:.3g}"}
    return {"work": work, "peer": peer, **times, "times faster": round(other / own, 1)}


def fastest_transform(peer: Pipeline, frame: pd.DataFrame) -> Work:
    """On an array, and in the batches that suit the peer best on a tenth of the rows."""
    values = frame.to_numpy()

    def transform(rows: np.ndarray, size: int) -> Work:
        return lambda: [peer.transform(rows[at : at + size]) for at in range(0, len(rows), size)]

    sizes = (250, 1000, 4000, 20_000)
    best = min(sizes, key=lambda size: seconds(transform(values[: len(values) // 10], size), 1))
    return transform(values, best)


def eigenvalue_error(model: tkdash.Model, exact: np.ndarray) -> float:
    variances = model.monitor.detectors[0].projection.variances
    return float(np.abs(variances / exact - 1).max())


def against_peers() -> None:
    frame = simulated_plant(200_000, TAGS).drop(columns=["quality", "mode"])
    small, large = frame[:5000], frame[:100_000]
    exact = make_pipeline(StandardScaler(), KernelPCA(COMPONENTS, eigen_solver="arpack", **KERNEL))
    landmarks = make_pipeline(
        StandardScaler(),
        Nystroem(n_components=300 + TAGS, random_state=0, **KERNEL),
        PCA(COMPONENTS, svd_solver="covariance_eigh", copy=False),
    )
    results = [
        compare(
            f"fit {len(rows):,} rows",
            name,
            lambda rows=rows: fit(rows),
            lambda rows=rows, peer=peer: peer.fit(rows.to_numpy()),
            repeats=7,
        )
        for rows, name, peer in ((small, "KernelPCA", exact), (large, "Nystroem + PCA", landmarks))
    ]
    model, linear = fit(small), bibmon.PCA()
    for name, peer, repeats in (("KernelPCA", exact, 2), ("Nystroem + PCA", landmarks, 9)):
        theirs = fastest_transform(peer, frame)
        results.append(
            compare("score 200,000 rows", name, lambda: model.score(frame), theirs, repeats)
        )

    linear.fit(small)
    rows, stream = [frame[at : at + 1] for at in range(5000, 5500)], model.stream()
    both = (lambda: [*map(stream.score, rows)], lambda: [*map(linear.predict, rows)])
    results.append(compare("score one row", "bibmon's PCA", *both, repeats=7, each=len(rows)))
    show("tkdash also calibrates its limits, and scores the health index", results)

    errors = {
        "5,000 rows, against exact": eigenvalue_error(
            model, exact[-1].eigenvalues_ / (len(small) - 1)
        ),
        "100,000 rows, against Nystroem on all": eigenvalue_error(
            fit(large), landmarks[-1].explained_variance_
        ),
    }
    narrow = KernelPCA(COMPONENTS, eigen_solver="arpack", kernel="rbf", gamma=1 / 264)
    narrow.fit(exact[0].transform(small.to_numpy()))
    errors["5,000 rows at c = 264"] = eigenvalue_error(
        tkdash.fit(small, "kpca", width=264, components=COMPONENTS),
        narrow.eigenvalues_ / (len(small) - 1),
    )
    show("Worst error of the 20 leading eigenvalues", [{k: f"{v:.3%}" for k, v in errors.items()}])


def at_scale() -> None:
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for rows in (100_000, 1_000_000):
            np.save(
                path := Path(folder, "rows.npy"), simulated_plant(rows, 50).drop(columns="mode")
            )
            command = [sys.executable, "-c", _AUTOMATIC_FIT, str(path)]
            with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
                memory, elapsed = peak_memory(process), float(process.stdout.read())
            results.append({"rows": rows, "s": round(elapsed, 2), "peak MB": memory // 10**6})
    show("Automatic T-KPLS on 50 tags; the memory includes the table itself", results)


def cost_of_landmarks() -> None:
    """On each tag in turn, a bias near the edge of what is seen."""
    plant = simulated_plant(23_000, TAGS, seed=1).drop(columns="mode")
    cases = {"33 tags": (plant, 0.9), "nonlinear": (numerical.simulate(23_000, 1), 0.1)}
    results, usual = [], kernels.EXACT_ROWS
    for name, (frame, bias) in cases.items():
        training, normal, tags = frame[:3000], frame[3000:], frame.shape[1] - 1
        turn = np.arange(len(normal)) * tags // len(normal)
        faulty = normal + bias * np.eye(tags + 1)[turn]
        for basis, kernels.EXACT_ROWS in (("every row", len(training)), ("landmarks", usual)):
            model = tkdash.fit(training, quality=[frame.columns[-1]])
            verdicts = (model.score(rows)["verdict"] for rows in (normal, faulty))
            rates = [f"{(each != 'normal').mean():.2%}" for each in verdicts]
            results.append({"data": name, "basis": basis, "false": rates[0], "detected": rates[1]})
    show("Landmarks against the exact model", results)


if __name__ == "__main__":
    with config_context(assume_finite=True, skip_parameter_validation=True):
        against_peers()
    at_scale()
    cost_of_landmarks()
    browser.main()
