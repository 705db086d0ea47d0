"""Each rule of the monitor switched off in turn: what it gains, and what it hides.

python benchmarks/ablation.py FOLDER

FOLDER holds the public data that docs/benchmarks.md lists.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from unittest.mock import patch

import long_run
import numpy as np
import pandas as pd
from common import show, simulated_plant

import tkdash
from tkdash.analytics.detector import Detector
from tkdash.analytics.evidence import Signal
from tkdash.demos import grinding, numerical, tennessee_eastman, year


def without_signal(*signals: Signal) -> AbstractContextManager[object]:
    examine = Detector.examine

    def silenced(detector: Detector, *arguments: object) -> object:
        found = examine(detector, *arguments)
        found.ratios[:, np.isin(detector.signals, signals)] = 0
        return found

    return patch.object(Detector, "examine", silenced)


def setting(name: str, value: object) -> AbstractContextManager[object]:
    return patch(f"tkdash.analytics.{name}", value)


RULES = {
    "(none)": nullcontext,
    **{
        signal.name.lower(): partial(without_signal, signal)
        for signal in Signal
        if Signal.NONE < signal < Signal.SPECIFICATION
    },
    "holding a step": partial(setting, "evidence.shifts.Shifts._held", lambda *_: 0),
    "following the level": partial(setting, "following._LEEWAY", 1e9),
    "limits for steady noise": partial(setting, "following._STEADY_MARGIN", 0),
    "limits for a restless plant": partial(setting, "following._WIDEST_MARGIN", 0),
    "changes after an alarm": partial(setting, "changes._LASTED", 2),
    "drifting tags": partial(setting, "normal._BETWEEN_BLOCKS", 2),
    "one-off states": partial(setting, "evidence.dynamics._ONE_OFF_RATIO", np.inf),
    "transitions": partial(setting, "modes.transitions._SLOWEST_PACE", 1e9),
}


def shown(scores: pd.DataFrame) -> pd.Series:
    return ~scores["verdict"].isin(["normal", "stopped"])


def real_plants(folder: Path) -> dict[str, float]:
    measured = [
        long_run.measure(long_run.with_tkdash(training), training, later[:6000], trials=20)
        for _, training, later in long_run.plants(folder)
    ]
    scores = [tkdash.fit(training).score(later) for _, training, later in long_run.plants(folder)]
    red = 100 * np.mean([(each["Q"] > each["Q_limit"]).mean() for each in scores])
    return pd.DataFrame(measured).mean().iloc[:3].add_prefix("plants ").to_dict() | {"Q red": red}


def tennessee() -> dict[str, float]:
    training, normal = (tennessee_eastman.load(run).frame for run in (None, 0))
    model = tkdash.fit(
        training, quality=[tennessee_eastman.QUALITY], tags=tennessee_eastman.PROCESS_TAGS
    )
    faulty = (tennessee_eastman.load(n).frame for n in range(1, 22) if n not in (3, 9, 15))
    return {
        "TEP false": 100 * shown(model.score(normal)).mean(),
        "TEP seen": 100 * np.mean([shown(model.score(run))[160:] for run in faulty]),
    }


def skab(folder: Path) -> dict[str, float]:
    runs = [tkdash.read(path).frame for path in sorted(folder.glob("skab/*.csv"))]
    faulty = np.concatenate([run["anomaly"][400:] > 0 for run in runs])
    flagged = np.concatenate(
        [shown(tkdash.fit(run.iloc[:400, :8]).score(run[400:])) for run in runs]
    )
    return {"SKAB false": 100 * flagged[~faulty].mean(), "SKAB seen": 100 * flagged[faulty].mean()}


def simulated() -> dict[str, float]:
    curved, biased = numerical.simulate(1000, 1), numerical.simulate(50, 2)
    biased["x3"] += 0.15
    schedule = [(feed, 300) for feed in [*grinding.FEEDS] * 2]
    circuit = tkdash.fit(grinding.simulate(schedule, 0), mode=grinding.MODE)
    first, second = year.simulate(365, 0).assign(Vent=0), year.simulate(30, 1).assign(Vent=1)
    train = tkdash.fit(first, running=year.RUNNING, start_up=year.START_UP)
    return {
        "curved bias seen": 100 * shown(tkdash.fit(curved, quality=["y"]).score(biased)).mean(),
        "feed changes false": 100 * shown(circuit.score(grinding.simulate(schedule, 1))).mean(),
        "open vent seen": 100 * shown(train.score(second[:500])).mean(),
    }


def special_faults() -> dict[str, float]:
    plant = simulated_plant(4000, 20).drop(columns=["quality", "mode"])
    training, later = plant[:3000], plant[3000:]

    spiked = later.copy()
    spiked.iloc[::50, 0] += 2.5
    upset = training.copy()
    upset.iloc[1000:1150, 5:9] += 3
    wide = pd.DataFrame(np.random.default_rng(0).uniform(size=(3300, 200)))
    wide.iloc[3000:, 0] += 1.5 * (np.arange(300) % 100 < 3)
    main = np.linalg.svd(training - training.mean(), full_matrices=False)[2][0]
    surge = np.outer(np.minimum(np.arange(50) / 20, 1), 5 * (training @ main).std() * main)

    def seen(training: pd.DataFrame, later: pd.DataFrame, rows: slice = slice(None)) -> float:
        return 100 * tkdash.fit(training).score(later)["alarm"][rows].mean()

    return {
        "spike seen": seen(training, spiked, slice(None, None, 50)),
        "bias seen after an upset": seen(upset, later[:300].assign(tag0=later["tag0"] + 1)),
        "one of 200 tags seen": seen(wide[:3000], wide[3000:], slice(2, None, 100)),
        "surge of all tags seen": seen(training, later[:50] + surge, slice(20, None)),
    }


def row(folder: Path, rule: str) -> dict[str, object]:
    with RULES[rule]():
        figures = real_plants(folder) | tennessee() | skab(folder) | simulated() | special_faults()
    return {"without": rule} | {name: round(value, 1) for name, value in figures.items()}


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        show("% of rows, or of faults", list(pool.map(partial(row, Path(sys.argv[1])), RULES)))
