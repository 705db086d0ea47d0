"""A simulated year of a compressor train, every hour, with all that ordinary life brings.

The load follows the week and the weather the season, and the train is stopped now and then.
In the second year its cooler fouls, a sensor is recalibrated, and three faults come on top.
"""

import numpy as np
import pandas as pd

from tkdash.analytics.arrays import Array
from tkdash.demos.noise import wander

UNITS = {
    "Ambient": "°C",
    "Load": "%",
    "Speed": "rpm",
    "Motor power": "kW",
    "Suction pressure": "bar",
    "Discharge pressure": "bar",
    "Discharge temperature": "°C",
    "Cooler outlet": "°C",
    "Cooling water flow": "m³/h",
    "Oil temperature": "°C",
    "Bearing temperature": "°C",
    "Vibration": "mm/s",
}
CONTEXT, RUNNING, START_UP = ["Ambient", "Load"], "Speed > 1000", "6h"

# Days of the second year.
FOULING, RECALIBRATED = 60, 150
FAULTS = {
    "Cooling water flow": (40, 42),
    "Vibration": (230, 233),
    "Bearing temperature": (310, 314),
}

_STOPS = ((25, 3), (110, 10), (200, 2), (280, 4))


def simulate(days: int, seed: int, *, aged: bool = False) -> pd.DataFrame:
    """From 1 January. The first year is as new, and the second is `aged`."""
    random, rows = np.random.default_rng(seed), 24 * days
    index = pd.date_range(f"{2025 + aged}-01-01", periods=rows, freq="h", name="Time")
    day = np.arange(rows) / 24

    def noise(spread: float, memory: float = 0.5) -> Array:
        return wander(random, rows, spread, memory)

    def rising(first: float, last: float) -> Array:
        return aged * np.clip((day - first) / (last - first), 0, 1)

    def fault(tag: str, hours_to_build: float) -> Array:
        first, last = FAULTS[tag]
        return rising(first, first + hours_to_build / 24) * (day < last)

    ambient = (
        11
        - 10 * np.cos(2 * np.pi * (day - 20) / 365)
        - 3 * np.cos(2 * np.pi * day)
        + noise(2.5, 60)
    )
    weekend = np.convolve(index.day_of_week >= 5, np.ones(4) / 4, "same")
    load = 85 - 15 * weekend + noise(5, 40)
    suction = 2.4 + noise(0.04, 20)
    water = 60 + 0.5 * ambient + 0.2 * load + noise(0.8, 10)
    hot = 70 + 0.6 * load + 0.8 * ambient - 20 * (suction - 2.4)
    oil = 42 + 0.3 * ambient + 0.08 * load + noise(0.3, 10)
    cooler = 14 + 0.6 * ambient + 0.15 * load + 7 * rising(FOULING, 365)
    tags = {
        "Ambient": ambient,
        "Load": load,
        "Speed": 6000 + 35 * load + noise(25),
        "Motor power": 300 + 14 * load + 3 * ambient + noise(12),
        "Suction pressure": suction,
        "Discharge pressure": suction * (2 + load / 80)
        + noise(0.03)
        + 0.4 * rising(RECALIBRATED, RECALIBRATED + 0.01),
        "Discharge temperature": hot + noise(0.8),
        "Cooler outlet": cooler + 4 * fault("Cooling water flow", 1) + noise(0.4),
        "Cooling water flow": water - 15 * fault("Cooling water flow", 1),
        "Oil temperature": oil,
        "Bearing temperature": oil
        + 12
        + 0.1 * load
        + 14 * fault("Bearing temperature", 96)
        + noise(0.3),
        "Vibration": 1.5 + load / 100 + 1.2 * fault("Vibration", 2) + noise(0.08),
    }

    frame = pd.DataFrame(tags, index)
    running, warm = np.ones(rows), np.ones(rows)
    for first, length in _STOPS:
        running[(day >= first) & (day < first + length)] = 0
    for row in range(1, rows):
        warm[row] = warm[row - 1] + 0.6 * (running[row] - warm[row - 1])
    for tag, unit in list(UNITS.items())[1:]:
        if unit == "°C":
            frame[tag] = ambient + (frame[tag] - ambient) * warm
        else:
            frame[tag] *= running
    return frame
