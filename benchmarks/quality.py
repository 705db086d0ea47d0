"""Predicted quality against the last lab result, on the later half of real plants' data.

python benchmarks/quality.py FOLDER

FOLDER holds the public data that docs/benchmarks.md lists. Quality is known for every row there.
A tool is shown only a result every few rows, some rows after its sample, and judged on all rows.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import show
from sklearn.base import RegressorMixin
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict

import tkdash


class Plant(NamedTuple):
    file: str
    process_tags: int
    quality_column: int
    every: int
    delay: int


PLANTS = {
    "Butane": Plant("debutanizer.txt", 7, 7, 10, 4),
    "H₂S": Plant("sulfur_recovery.txt", 5, 5, 10, 4),
    "SO₂": Plant("sulfur_recovery.txt", 5, 6, 10, 4),
    "Silica": Plant("flotation_hourly.csv", 21, 22, 2, 1),
    "CO": Plant("gas_turbine.csv", 9, 9, 10, 4),
    "NOx": Plant("gas_turbine.csv", 9, 10, 10, 4),
}
_LAGS = (0, 1, 2, 4, 8, 16, 32)
_BIAS_GAINS = (0.05, 0.1, 0.2, 0.4, 0.7, 1)

Peer = Callable[[], RegressorMixin]


def lagged_pls() -> RegressorMixin:
    return GridSearchCV(PLSRegression(), {"n_components": [1, 2, 4, 8, 12, 20]}, cv=KFold(5))


def boosting() -> RegressorMixin:
    return HistGradientBoostingRegressor(min_samples_leaf=10, random_state=0)


def with_bias_update(peer: Peer, process: pd.DataFrame, lab: pd.Series, delay: int) -> pd.Series:
    """On lagged copies of the tags. The bias's gain is the best one on held-out training time."""
    inputs = pd.concat([process.shift(lag).bfill() for lag in _LAGS], axis=1).to_numpy()
    results = lab[: len(lab) // 2].shift(-delay).dropna()
    held_out = results - cross_val_predict(peer(), inputs[results.index], results, cv=KFold(5))
    gain = min(
        _BIAS_GAINS,
        key=lambda gain: (held_out - held_out.ewm(alpha=gain, adjust=False).mean().shift()).std(),
    )
    predicted = pd.Series(peer().fit(inputs[results.index], results).predict(inputs))
    bias = (lab - predicted.shift(delay)).dropna().ewm(alpha=gain, adjust=False).mean()
    return predicted + bias.reindex(lab.index).ffill().shift()


def measure(folder: Path, plant: Plant) -> dict[str, float]:
    table = tkdash.read(folder / "plants" / plant.file).frame.reset_index(drop=True)
    process, truth = table.iloc[:, : plant.process_tags], table.iloc[:, plant.quality_column]
    lab, half = truth[:: plant.every].reindex(truth.index).shift(plant.delay), len(truth) // 2

    def over_last_result(predicted: pd.Series) -> float:
        errors = pd.DataFrame({"own": predicted, "last": lab.ffill().shift()}).sub(truth, axis=0)
        own, last = (errors[half:] ** 2).mean()
        return float(np.sqrt(own / last))

    frame = process.assign(lab=lab)
    scores = tkdash.fit(frame[:half], quality=["lab"], lab_delay=plant.delay).score(frame)
    peers = {"lagged PLS": lagged_pls, "gradient boosting": boosting}
    return {
        "tkdash": over_last_result(scores["lab_predicted"]),
        **{
            name: over_last_result(with_bias_update(peer, process, lab, plant.delay))
            for name, peer in peers.items()
        },
        "% in tkdash's interval": 100
        * truth.between(scores["lab_low"], scores["lab_high"])[half:].mean(),
    }


if __name__ == "__main__":
    figures = pd.DataFrame(
        {name: measure(Path(sys.argv[1]), plant) for name, plant in PLANTS.items()}
    )
    figures["Geometric mean"] = np.exp(np.log(figures).mean(axis=1))
    show("Error over the last result's", figures.round(2).reset_index(names="").to_dict("records"))
