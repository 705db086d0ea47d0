"""Fitting and scoring beside scikit-learn, on simulated data, with the same threads.

python benchmarks/models.py
"""

from common import seconds, show, simulated_plant
from sklearn.decomposition import PCA, KernelPCA
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import tkdash

TAGS, WIDTH, COMPONENTS = 33, 264, 20


def compare(work: str, peer: str, ours: float, theirs: float) -> dict[str, object]:
    times = {"tkdash s": f"{ours:.3g}", "peer s": f"{theirs:.3g}"}
    return {"work": work, "peer": peer, **times, "times faster": round(theirs / ours, 1)}


def main() -> None:
    frame = simulated_plant(200_000, TAGS).drop(columns=["quality", "mode"])
    small, large = frame[:5000], frame[:100_000]
    kernel = {"kernel": "rbf", "gamma": 1 / WIDTH}
    exact = make_pipeline(StandardScaler(), KernelPCA(COMPONENTS, eigen_solver="arpack", **kernel))
    landmarks = make_pipeline(
        StandardScaler(), Nystroem(n_components=300 + TAGS, **kernel), PCA(COMPONENTS)
    )

    def fit(rows: object) -> tkdash.Model:
        return tkdash.fit(rows, "kpca", width=WIDTH, components=COMPONENTS)

    model = fit(small)
    scoring = seconds(lambda: model.score(frame))
    results = [
        compare(
            "fit 5,000 rows",
            "KernelPCA",
            seconds(lambda: fit(small)),
            seconds(lambda: exact.fit(small)),
        ),
        compare(
            "fit 100,000 rows",
            "Nystroem + PCA",
            seconds(lambda: fit(large)),
            seconds(lambda: landmarks.fit(large)),
        ),
        compare(
            "score 200,000 rows",
            "KernelPCA",
            scoring,
            seconds(
                lambda: [
                    exact.transform(frame[at : at + 2000]) for at in range(0, len(frame), 2000)
                ],
                1,
            ),
        ),
        compare(
            "score 200,000 rows",
            "Nystroem + PCA",
            scoring,
            seconds(lambda: landmarks.transform(frame)),
        ),
    ]
    show("tkdash also cross-validates, calibrates, and scores the health index", results)


if __name__ == "__main__":
    main()
