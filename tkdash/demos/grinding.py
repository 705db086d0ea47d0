"""A simulated ball mill, sump and hydrocyclone in closed circuit, sampled every 30 seconds.

Coarse solids, fines and water are balanced over the mill and the sump. The mill
breaks coarse ore into fines. The cyclone returns most coarse ore to the mill,
and cuts finer at higher pressure and lower density. The pump follows the sump level.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tkdash.demos.noise import wander

MODE = "Ore feed"
FEEDS = {"Low feed": 100.0, "High feed": 130.0}  # t/h
FAULT_START = 290
FAULTS = {
    1: "Cyclone inlet partly blocked",
    2: "Feed density rises: mill water lost",
    3: "Sump level rises: pump worn",
    4: "Sump water valve sticks open",
    5: "Overflow coarsens: harder ore",
}

# Each tag's unit, and the noise of its instrument.
_TAGS = {
    "DIT2001 Cyclone feed density": ("% solids", 0.12),
    "PIT2001 Cyclone feed pressure": ("kPa", 0.5),
    "LIT2006 Sump level A": ("%", 0.25),
    "LIT2007 Sump level B": ("%", 0.25),
    "FIT2001 Mill water": ("m³/h", 0.15),
    "FIT2003 Cyclone feed flow": ("m³/h", 1.2),
    "FIT2004 Sump water": ("m³/h", 0.5),
    "FIT2005 Overflow": ("m³/h", 0.9),
    "AT2001 Overflow size": ("% <75 µm", 0.15),
    "ZJB DL Pump current": ("A", 0.6),
}
UNITS = {tag: unit for tag, (unit, _) in _TAGS.items()}

# Every stream and holdup is a volume of coarse solids, fines and water.
_ORE, _WATER, _GRINDING = np.array([[0.92, 0.08, 0], [0, 0, 1], [-1, 1, 0]])
_ORE_DENSITY = 3.2  # t/m³
_SUMP_VOLUME = 16.0  # m³
_MILL_HOURS = 0.04
_STEPS_A_SAMPLE = 3
_STEP_HOURS = 30 / 3600 / _STEPS_A_SAMPLE
_WARM_UP = 300


def simulate(schedule: Sequence[tuple[str, int]], seed: int, fault: int = 0) -> pd.DataFrame:
    """Run each mode of the schedule for its number of samples. A fault starts at sample 290."""
    random = np.random.default_rng(seed)
    modes = [schedule[0][0]] * _WARM_UP + [mode for mode, rows in schedule for _ in range(rows)]
    rows = len(modes)
    target = np.array([FEEDS[mode] for mode in modes])
    fault_now = np.where(np.arange(rows) >= _WARM_UP + FAULT_START, fault, 0)

    ore = target * (1 + wander(random, rows, 0.012, 8))
    mill_water = 0.3 * target * (1 + wander(random, rows, 0.015, 5) - 0.35 * (fault_now == 2))
    sump_water = 1.3 * target * (1 + wander(random, rows, 0.012, 5) + 0.15 * (fault_now == 4))
    breakage = 9 * (1 + wander(random, rows, 0.02, 20) - 0.3 * (fault_now == 5))  # 1/h
    pump = 1 + wander(random, rows, 0.004, 10) - 0.12 * (fault_now == 3)
    resistance = 1 + wander(random, rows, 0.004, 15) + 0.2 * (fault_now == 1)

    mill, sump, readings = np.array([3.0, 1.5, 3.5]), np.array([1.3, 0.8, 5.0]), []
    for row in range(rows):
        for _ in range(_STEPS_A_SAMPLE):
            level, solids = sump.sum() / _SUMP_VOLUME, sump[:2].sum() / sump.sum()
            density = 1 + (_ORE_DENSITY - 1) * solids
            speed = 0.35 + 1.3 * level
            flow = 340 * speed * pump[row] / resistance[row] ** 0.25
            pressure = 90 * resistance[row] * density / 1.6 * (flow / 340) ** 2
            cut = (90 / pressure) ** 0.25 * np.exp(5 * (solids - 0.28))
            pumped = flow * sump / sump.sum()
            underflow = pumped * [1 / (1 + 0.14 * cut), 0.22, 0.22]
            feed = _ORE * ore[row] / _ORE_DENSITY + _WATER * mill_water[row]
            discharge, ground = mill / _MILL_HOURS, breakage[row] * mill[0]
            mill = mill + _STEP_HOURS * (feed + underflow - discharge + _GRINDING * ground)
            sump = sump + _STEP_HOURS * (discharge + _WATER * sump_water[row] - pumped)
        overflow = pumped - underflow
        readings.append([
            100 * solids * _ORE_DENSITY / density, pressure, 100 * level, 100 * level,
            mill_water[row], flow, sump_water[row], overflow.sum(),
            100 * overflow[1] / overflow[:2].sum(), 30 + 60 * density * speed**2,
        ])  # fmt: skip

    noise = random.normal(0, [spread for _, spread in _TAGS.values()], (rows, len(_TAGS)))
    frame = pd.DataFrame(readings + noise, columns=list(_TAGS)).assign(**{MODE: modes})[_WARM_UP:]
    return frame.set_axis(pd.date_range("2026-01-05", periods=len(frame), freq="30s", name="time"))
