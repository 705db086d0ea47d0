"""Months on one model: time in alarm, and whether a new fault is still seen.

python benchmarks/long_run.py FOLDER

FOLDER holds the public data that docs/benchmarks.md lists.
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from common import show
from sklearn.decomposition import PCA

import tkdash
from tkdash.analytics.policy import alarm_events

Watch = Callable[[pd.DataFrame], np.ndarray]
"""From the rows after training to an index that alarms above 1."""

# The file, its process columns, and its training rows.
PLANTS = {
    "Debutanizer": ("debutanizer.txt", 7, 800),
    "Sulfur recovery": ("sulfur_recovery.txt", 5, 3000),
    "Flotation": ("flotation_hourly.csv", 21, 1300),
    "Gas turbine": ("gas_turbine.csv", 9, 7411),
    "Bioreactor": ("bioreactor.csv", None, 576),
    "Coal unit": ("coal_unit.csv", None, 600),
    "Transformer": ("transformer.csv", None, 2208),
}
# In training deviations, row by row.
FAULTS = {"steps %": np.full(50, 3.0), "ramps %": np.linspace(0, 10, 200)}

_JUDGED_ROWS = 40
_MONTH_ROWS = 720


def plants(folder: Path) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
    for name, (file, columns, rows) in PLANTS.items():
        frame = tkdash.read(folder / "plants" / file).frame.select_dtypes("number").sort_index()
        frame = frame.iloc[:, :columns].astype(float)
        yield name, frame[:rows], frame[rows:]


def with_tkdash(training: pd.DataFrame) -> Watch:
    model = tkdash.fit(training)
    return lambda rows: model.score(rows)["health"].to_numpy()


def frozen_pca(training: pd.DataFrame) -> Watch:
    """Components for 90% of the variance, and T² and SPE against their training rows' 99%."""
    tags = training.columns[training.std() > 1e-9]
    mean, deviation = training[tags].mean(), training[tags].std()

    def scaled(rows: pd.DataFrame) -> np.ndarray:
        return ((rows[tags] - mean) / deviation).ffill().fillna(0).to_numpy()

    count = min(PCA(0.9).fit(scaled(training)).n_components_, len(tags) - 1)
    pca = PCA(count, whiten=True).fit(scaled(training))

    def statistics(rows: pd.DataFrame) -> np.ndarray:
        scores = pca.transform(values := scaled(rows))
        left = values - pca.inverse_transform(scores)
        return np.column_stack([(scores**2).sum(axis=1), (left**2).sum(axis=1)])

    limits = np.quantile(statistics(training), 0.99, axis=0)
    return lambda rows: (statistics(rows) / limits).max(axis=1)


def refitted_pca(training: pd.DataFrame) -> Watch:
    """Fitted again every 720 rows, a month of hourly data, on as many rows as training had."""
    fitted: dict[float, Watch] = {}

    def watch(rows: pd.DataFrame) -> np.ndarray:
        whole, parts = pd.concat([training, rows]), []
        for start in range(0, len(rows), _MONTH_ROWS):
            past = whole[start : start + len(training)]
            if (key := past.sum().sum()) not in fitted:
                fitted[key] = frozen_pca(past)
            parts.append(fitted[key](rows[start : start + _MONTH_ROWS]))
        return np.concatenate(parts)

    return watch


def measure(
    watch: Watch, training: pd.DataFrame, later: pd.DataFrame, trials: int
) -> dict[str, float]:
    """A fault is caught if most of its last rows alarm, and most of them did not without it."""
    health, random = watch(later), np.random.default_rng(1)
    alarm, events = health > 1, alarm_events(health, np.zeros(len(health)))
    figures = {"in alarm %": 100 * alarm.mean()}
    tags = training.columns[(training.std() > 0) & (later.notna().mean() > 0.9)]
    for name, shape in FAULTS.items():
        caught = 0
        for _ in range(trials):
            end, tag = random.integers(len(shape) + 50, len(later)), random.choice(tags)
            faulty = later[:end].copy()
            size = random.choice([-1, 1]) * training[tag].std()
            faulty[tag] += size * np.append(np.zeros(end - len(shape)), shape)
            seen = np.mean(watch(faulty)[-_JUDGED_ROWS:] > 1) > 0.5
            caught += seen and alarm[end - _JUDGED_ROWS : end].mean() < 0.5
        figures[name] = 100 * caught / trials
    # Rows without time stamps are counted as hours.
    stamped = isinstance(later.index, pd.DatetimeIndex)
    hours = later.index.diff().median() / pd.Timedelta("1h") if stamped else 1
    figures["events a week"] = len(events) / (len(later) * hours / 168)
    figures["longest alarm, days"] = max((e.stop - e.start for e in events), default=0) * hours / 24
    return figures


def main(folder: Path) -> None:
    tools = {"tkdash": with_tkdash, "frozen PCA": frozen_pca, "monthly PCA": refitted_pca}
    for tool, fit in tools.items():
        rows = {name: measure(fit(data[0]), *data, trials=60) for name, *data in plants(folder)}
        table = pd.DataFrame(rows).T
        table.loc["Mean"] = table.mean()
        show(tool, table.round(1).reset_index(names="plant").to_dict("records"))
    changed = {
        name: round(100 * (tkdash.fit(training).score(later)["verdict"] == "changed").mean())
        for name, training, later in plants(folder)
    }
    show("tkdash, % of rows with a standing change that nobody has accepted", [changed])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
