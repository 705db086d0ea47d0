"""SM-KPCA beside one global KPCA, as in Table 4 of Wang, Huang and Zhang (2017).

python benchmarks/modes.py [FOLDER]

FOLDER holds the public data that docs/benchmarks.md lists. Without it, only the
simulated grinding circuit is run.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from common import show

import tkdash
from tkdash.demos import grinding


@dataclass(frozen=True)
class Case:
    """Every frame has a column `mode`. Faulty runs have `counted` for the rows to judge."""

    name: str
    training: pd.DataFrame
    normal: list[pd.DataFrame]
    faulty: list[pd.DataFrame]


def grinding_circuit() -> Case:
    def run(schedule: list[tuple[str, int]], seed: int, fault: int = 0) -> pd.DataFrame:
        return grinding.simulate(schedule, seed, fault).rename(columns={grinding.MODE: "mode"})

    faulty = [
        run([(mode, 400)], 200 + fault, fault).assign(
            counted=np.arange(400) >= grinding.FAULT_START
        )
        for mode in grinding.FEEDS
        for fault in grinding.FAULTS
    ]
    training = run([(mode, 500) for mode in [*grinding.FEEDS] * 2], 100)
    normal = [run([(mode, 3000)], 101 + n) for n, mode in enumerate(grinding.FEEDS)]
    return Case("Grinding (simulated)", training, normal, faulty)


def tennessee_eastman(folder: Path, name: str, columns: list[int]) -> Case:
    training, normal, faulty = [], [], []
    for mode in (1, 2, 3):
        runs = np.load(folder / "tep_multimode" / f"mode{mode}_3min.npz")
        frame = pd.DataFrame(runs["d00"][:, columns]).assign(mode=mode)
        training.append(frame[: len(frame) // 2])
        normal.append(frame[len(frame) // 2 :])
        for fault in range(1, 29):
            frame = pd.DataFrame(runs[f"d{fault:02d}"][:, columns]).assign(mode=mode)
            judged = fault in (2, 4, 10, 11, 14, 17, 19, 20)
            faulty.append(frame.assign(counted=judged & (frame.index >= len(frame) // 2)))
    return Case(name, pd.concat(training, ignore_index=True), normal, faulty)


def pronto(folder: Path) -> Case:
    """A mode is a pair of set points. Half of each normal stretch is for training."""
    days = [pd.read_csv(folder / "plants" / f"pronto_day{day}.csv") for day in (2, 4)]
    frame = pd.concat(days, keys=[2, 4]).iloc[:, 12:].reset_index(level=0).reset_index(drop=True)

    def set_point(tag: str, choices: list[float]) -> pd.Series:
        steady = frame[tag].rolling(61, center=True, min_periods=1).median().to_numpy()
        return pd.Series(np.take(choices, np.abs(steady[:, None] - choices).argmin(1))).astype(str)

    air = set_point("AirIn", [20, 50, 100, 120, 150, 200])
    frame["mode"] = air + "/" + set_point("WaterIn", [0.1, 0.5, 1, 2, 3.5])
    keys = frame[["level_0", "mode", "Fault"]]
    stretches = frame.drop(columns="level_0").groupby((keys != keys.shift()).any(axis=1).cumsum())
    training, normal, faulty = [], [], []
    for _, stretch in stretches:
        rows = stretch.drop(columns="Fault")
        if stretch["Fault"].iloc[0] != "Normal":
            faulty.append(rows.assign(counted=True))
        elif len(rows) >= 300:
            training.append(rows[: len(rows) // 2])
            normal.append(rows[len(rows) // 2 :])
    return Case("PRONTO rig", pd.concat(training), normal, faulty)


def judge(case: Case, method: str, limits: str) -> dict[str, object]:
    shared = method == "smkpca"
    training = case.training if shared else case.training.drop(columns="mode")
    model = tkdash.fit(training, method, mode="mode" if shared else None, limits=limits)
    normal, faulty = (
        pd.concat(
            [model.score(run).assign(truth=run["mode"], counted=run.get("counted")) for run in runs]
        )
        for runs in (case.normal, case.faulty)
    )

    def named(scores: pd.DataFrame) -> str:
        known = scores[scores["truth"].isin(model.modes)]
        return f"{(known['mode'].astype(object) == known['truth']).mean():.1%}" if shared else ""

    return {
        "data": case.name,
        "method": model.method.label,
        "limits": limits,
        "false alarms": f"{(normal['verdict'] != 'normal').mean():.1%}",
        "detected": f"{(faulty['verdict'] != 'normal')[faulty['counted']].mean():.1%}",
        "mode, normal": named(normal),
        "mode, faulty": named(faulty),
    }


def main() -> None:
    cases = [grinding_circuit()]
    if len(sys.argv) > 1:
        folder, without_analysers = Path(sys.argv[1]), [*range(22), *range(41, 53)]
        cases.append(tennessee_eastman(folder, "TEP, 53 tags", list(range(53))))
        cases.append(tennessee_eastman(folder, "TEP, 34 tags", without_analysers))
        cases.append(pronto(folder))
    settings = [
        (method, limits) for limits in ("calibrated", "formula") for method in ("smkpca", "kpca")
    ]
    show("Alarms and modes", [judge(case, *each) for case in cases for each in settings])
    found = [
        {
            "data": case.name,
            "modes": case.training["mode"].nunique(),
            "found": len(tkdash.fit(case.training.drop(columns="mode"), mode="auto").modes),
        }
        for case in cases
    ]
    show("Automatic modes", found)


if __name__ == "__main__":
    main()
