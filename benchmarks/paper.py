"""Tables 3 to 6 and 9 of Peng, Zhang and Li (2013), under its settings and formula limits."""

import numpy as np
import pandas as pd
from common import show

import tkdash
from tkdash.demos import finishing_mill, numerical, tennessee_eastman

_REPEATS = 100
_SIZES = {1: [0.2, 0.4, 0.6, 0.8], 2: [0.002, 0.003, 0.004, 0.005]}


def models(frame: pd.DataFrame, quality: str, c: float, a: int, ar: int) -> dict[str, tkdash.Model]:
    def fit(method: str, **more: float) -> tkdash.Model:
        return tkdash.fit(frame, method, [quality], components=a, limits="formula", **more)

    return {
        "PLS": fit("pls"),
        "KPLS": fit("kpls", width=c),
        "T-PLS": fit("tpls", residual_components=ar),
        "T-KPLS": fit("tkpls", width=c, residual_components=ar),
    }


def over(model: tkdash.Model, rows: pd.DataFrame, *names: str) -> float:
    """The percentage of rows over any of the named limits; by default the paper's choice."""
    scores = model.score(rows)
    names = names or (("Ty2", "Qr") if "Ty2" in scores else ("T2",))
    return 100 * np.any([scores[name] > scores[f"{name}_limit"] for name in names], axis=0).mean()


def numerical_example() -> None:
    rates = []
    for seed in range(_REPEATS):
        fitted = models(numerical.simulate(200, seed), "y", c=100, a=2, ar=1)
        for fault in (1, 2, 3, 4):
            for size in _SIZES[2 - fault % 2]:
                rows, total = (
                    numerical.simulate(400, 1000 + seed, fault, size)[200:],
                    fitted["T-KPLS"],
                )
                rates.append({
                    "fault": fault, "f": size, "KPLS T2": over(fitted["KPLS"], rows),
                    "Ty2": over(total, rows, "Ty2"), "Qr": over(total, rows, "Qr"),
                    "Ty2 or Qr": over(total, rows),
                })  # fmt: skip
    means = pd.DataFrame(rates).groupby(["fault", "f"]).mean().round(1).reset_index()
    show("Tables 3 and 4: % of rows over the limit", means.to_dict("records"))


def tennessee() -> None:
    tags = [*tennessee_eastman.PROCESS_TAGS, tennessee_eastman.QUALITY]
    fitted = models(tennessee_eastman.load(None).frame[tags][:480], tags[-1], c=5000, a=8, ar=6)
    rows = []
    for fault in (1, 2, 5, 6, 8, 12, 13, 0, 3, 4, 9, 11, 14, 15):
        run = tennessee_eastman.load(fault).frame[160 if fault else 0 :]
        rows.append({"IDV": fault} | {name: round(over(m, run), 1) for name, m in fitted.items()})
    show("Tables 5 and 6: % of rows over the limit of T2, or of Ty2 or Qr", rows)


def mill() -> None:
    training = finishing_mill.simulate(8, 0).drop(columns=finishing_mill.GRADE)
    fitted = models(training, finishing_mill.QUALITY, c=7500, a=8, ar=10)
    rows = [
        {"fault": fault} | {name: round(over(model, run), 1) for name, model in fitted.items()}
        for fault in (1, 2, 3)
        for run in [finishing_mill.simulate(3, fault, fault)[400:500]]
    ]
    show("Table 9, on the simulated mill: % of rows over the limit", rows)


def main() -> None:
    numerical_example()
    tennessee()
    mill()
