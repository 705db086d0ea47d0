"""False alarms and detection by default, beside other open tools, and the paper's tables.

python benchmarks/alarms.py [FOLDER]

FOLDER holds the public data that docs/benchmarks.md lists. Without it, those parts are left out.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import paper
from common import show
from peers import TOOLS
from scipy.signal import lfilter

import tkdash
from tkdash.demos import numerical, tennessee_eastman
from tkdash.modeling.recipe import Recipe
from tkdash.modeling.report_card import report_card

_PLANTS = {
    "debutanizer.txt": ["y"],
    "sulfur_recovery.txt": ["y1", "y2"],
    "flotation_hourly.csv": ["% Silica Concentrate"],
    "gas_turbine.csv": ["Carbon monoxide", "Nitrogen oxides"],
    "bioreactor.csv": [],
}


def percent(flags: object) -> float:
    return round(100 * float(np.mean(flags)), 1)


def tennessee() -> None:
    quality = tennessee_eastman.QUALITY
    tags = [*tennessee_eastman.PROCESS_TAGS, quality]
    training, *runs = (tennessee_eastman.load(n).frame[tags] for n in (None, *range(22)))
    rows = []
    for name, tool in TOOLS.items():
        index = tool(training, [quality])
        normal = index(runs[0])
        faulty = np.array([index(runs[n])[160:] for n in range(1, 22) if n not in (3, 9, 15)])
        rows.append({
            "tool": name,
            "false alarms %": percent(normal > 1),
            "detected %": percent(faulty > 1),
            "detected %, limit moved to 1%": percent(faulty > np.quantile(normal, 0.99)),
        })  # fmt: skip
    show("Tennessee Eastman, 18 faults", rows)

    model = tkdash.fit(training, quality=[quality])
    warned = [model.score(run)["verdict"].isin(["quality", "unknown"]) for run in runs]
    means = [run[quality].rolling(21, center=True).mean() for run in (training, *runs)]
    off = [(mean - means[0].mean()).abs() > 4 * means[0].std() for mean in means[1:]]
    verdicts = {
        "quality off": percent(
            np.concatenate([warned[n][off[n]] for n in (1, 2, 5, 6, 8, 12, 13)])
        ),
        "unrelated runs": percent([warned[n][160:] for n in (0, 3, 4, 9, 11, 14, 15)]),
    }
    show("Tennessee Eastman, % of rows with the verdict quality or unknown", [verdicts])


def long_run(kind: str, seed: int, rows: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    draws = (
        random.standard_t(4, (rows, 20))
        if kind == "heavy-tailed"
        else random.normal(size=(rows, 20))
    )
    kept = 0.95 if kind == "autocorrelated" else 0
    causes = lfilter([np.sqrt(1 - kept**2)], [1, -kept], draws[:, :4], axis=0)
    return pd.DataFrame(causes @ random.normal(size=(4, 16)) + 0.3 * draws[:, 4:]).add_prefix("t")


def long_runs() -> None:
    rows = []
    for kind in ("independent", "autocorrelated", "heavy-tailed"):
        rates: dict[str, list[float]] = {}
        for seed in range(10):
            frame = long_run(kind, seed, 25_000)
            scores = tkdash.fit(frame[:5000], quality=["t0"]).score(frame[5000:])
            for name in ("Ty2", "To2", "Tr2", "Qr", "health"):
                rates.setdefault(name, []).append(
                    percent(scores[name] > scores.get(f"{name}_limit", 1))
                )
            for name, tool in list(TOOLS.items())[1:] if seed == 0 else ():
                rates[name] = [percent(tool(frame[:5000], ["t0"])(frame[5000:]) > 1)]
        spans = {name: "-".join(map(str, sorted({min(r), max(r)}))) for name, r in rates.items()}
        rows.append({"run": kind} | spans)
    show("Simulated runs, 5,000 training rows: % flagged over 10 seeds (peers: one)", rows)


def sensor_bias() -> None:
    training, new = numerical.simulate(1000, 1), numerical.simulate(2000, 2)
    runs = {
        "none": new,
        "0.5 on x4": new.assign(x4=new["x4"] + 0.5),
        "0.3 on x3": new.assign(x3=new["x3"] + 0.3),
    }
    indices = {name: tool(training, ["y"]) for name, tool in TOOLS.items()}
    rows = [
        {"tool": n} | {bias: percent(f(run) > 1) for bias, run in runs.items()}
        for n, f in indices.items()
    ]
    show("Numerical example, % flagged under a sensor bias", rows)


def petrobras() -> None:
    frame = tkdash.read(
        tennessee_eastman.bibmon_folder() / "real_process_data/real_process_data.csv"
    ).frame
    rows, tools = [], [(name, tool, frame) for name, tool in TOOLS.items()]
    tools.append(("tkdash without tag94", TOOLS["tkdash"], frame.drop(columns="tag94")))
    for name, tool, own in tools:
        index = tool(own["2017-12-24 12:00":"2018-01-01 00:00"], ["tag100"])(own)
        alarm = pd.Series((index > 1) & np.isfinite(index), frame.index)
        before, during = (
            alarm["2018-01-01":"2018-01-02 05:55"],
            alarm["2018-01-02 06:00":"2018-01-02 09:00"],
        )
        rows.append({"tool": name, "before": percent(before), "during": percent(during)})
    show("Petrobras export, % in alarm", rows)


def skab(folder: Path) -> None:
    runs = [tkdash.read(path).frame for path in sorted(folder.glob("skab/*.csv"))]
    faulty, rows = np.concatenate([run["anomaly"][400:] > 0 for run in runs]), []
    for name, tool in TOOLS.items():
        alarm = np.concatenate(
            [tool(run.iloc[:400, :8], [])(run.iloc[400:, :8]) > 1 for run in runs]
        )
        f1 = 2 * (alarm & faulty).sum() / (alarm.sum() + faulty.sum())
        rows.append({"tool": name, "F1": round(f1, 2), "false alarms %": percent(alarm[~faulty])})
    show("SKAB", rows)


def plants(folder: Path) -> None:
    rows = []
    for name, quality in _PLANTS.items():
        frame, recipe = tkdash.read(folder / "plants" / name).frame, Recipe(quality=quality)
        first, then = frame[: len(frame) // 2], frame[len(frame) // 2 :]
        model = recipe.fit(first)
        card, scores = report_card(model, recipe, first), model.score(then)
        soon = scores[: len(scores) // 5]
        later_q2 = [
            1
            - ((then[tag] - scores[f"{tag}_predicted"]) ** 2).mean()
            / ((then[tag] - first[tag].mean()) ** 2).mean()
            for tag in quality
        ]
        rows.append({
            "plant": name, "grade": card.grade, "card alarms %": percent(card.false_alarms),
            "card shift": round(card.typical_shift, 1),
            "next tenth %": percent(soon["alarm"]), "second half %": percent(scores["alarm"]),
            "card Q2": np.round(list(card.later_q2.values()) or list(model.q2.values()), 2),
            "second half Q2": np.round(later_q2, 2),
        })  # fmt: skip
    show(
        "The report card on the first half of real data, and what the second half then shows", rows
    )


def main() -> None:
    for part in (tennessee, long_runs, sensor_bias, petrobras):
        part()
    for folder in map(Path, sys.argv[1:2]):
        skab(folder)
        plants(folder)
    paper.main()


if __name__ == "__main__":
    main()
