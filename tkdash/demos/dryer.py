"""A simulated rotary dryer, read every five minutes, with an hourly lab result for its product.

Product moisture answers to four tags, each with a known gain, dead time and lag.
"""

import numpy as np
import pandas as pd

from tkdash.demos.noise import wander

QUALITY = "Product moisture"
SPECIFICATION = (3.5, 6.5)
ROWS_A_SAMPLE = 12
FAULT_START = 600

PATHS = {
    "Feed rate": (0.25, "60min", "15min"),
    "Feed moisture": (0.4, "45min", "20min"),
    "Inlet air temperature": (-0.05, "20min", "30min"),
    "Air flow": (-0.2, "10min", "10min"),
}
"""Each tag's gain, dead time and lag."""

# The unit, usual level, spread and memory in rows of what nothing else explains.
_CAUSES = {
    "Feed rate": ("t/h", 40, 1.2, 10),
    "Feed moisture": ("%", 18, 0.7, 25),
    "Inlet air temperature": ("°C", 420, 9, 15),
    "Air flow": ("t/h", 30, 1.2, 8),
    "Drum speed": ("rpm", 4, 0.05, 20),
}
UNITS = {tag: unit for tag, (unit, *_) in _CAUSES.items()}
UNITS |= {"Fuel flow": "Nm³/h", "Fan current": "A", "Drum current": "A", QUALITY: "%"}

_STEP = pd.Timedelta("5min")


def simulate(rows: int, seed: int, *, wet_feed: bool = False) -> pd.DataFrame:
    """Wet feed arrives at row 600."""
    random = np.random.default_rng(seed)
    times = pd.date_range("2026-02-02", periods=rows, freq=_STEP, name="time")
    causes = {tag: level + wander(random, rows, *how) for tag, (_, level, *how) in _CAUSES.items()}
    frame = pd.DataFrame(causes, times)
    frame["Feed moisture"] += 6 * wet_feed * (np.arange(rows) >= FAULT_START)
    heat = frame["Air flow"] * (frame["Inlet air temperature"] - 20)
    frame["Fuel flow"] = heat / 35 + random.normal(0, 4, rows)
    frame["Fan current"] = 4 * frame["Air flow"] + random.normal(0, 1.2, rows)
    frame["Drum current"] = 2 * frame["Feed rate"] + 10 * frame["Drum speed"]
    frame["Drum current"] += random.normal(0, 0.7, rows)
    measured = moisture(frame) + wander(random, rows, 0.08, 300) + random.normal(0, 0.05, rows)
    return frame.assign(**{QUALITY: measured[::ROWS_A_SAMPLE]})


def moisture(tags: pd.DataFrame) -> pd.Series:
    """What the tags make of the product, without the lab's errors."""
    total = pd.Series(5.0, tags.index)
    for tag, (gain, dead_time, lag) in PATHS.items():
        weight = 1 - np.exp(-(_STEP / pd.Timedelta(lag)))
        lagged = (tags[tag] - _CAUSES[tag][1]).ewm(alpha=weight, adjust=False).mean()
        total += gain * lagged.shift(pd.Timedelta(dead_time) // _STEP).bfill()
    return total
