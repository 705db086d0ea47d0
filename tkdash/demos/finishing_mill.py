"""A simulated seven-stand hot strip finishing mill, sampled ten times a second.

Each stand obeys the gaugemeter equation, thickness = gap + force / modulus.
The force follows from the draft and the steel's flow stress, which rises as the
strip cools. Gauge control closes the gap against part of any extra force, and
work roll bending follows the force to hold the crown.
"""

import numpy as np
import pandas as pd

from tkdash.analytics.arrays import Array
from tkdash.demos.noise import wander

TARGETS = (3.95, 2.70)  # mm
QUALITY = "Exit thickness"
GRADE = "Thickness target"
UNITS = (
    {f"F{stand} gap": "mm" for stand in range(1, 8)}
    | {f"F{stand} force": "MN" for stand in range(1, 8)}
    | {f"F{stand} bending": "MN" for stand in range(2, 8)}
    | {QUALITY: "mm"}
)

_COIL_ROWS = 300
_FAULT = slice(100, 200)  # ten seconds of a run's second coil
_BAR = 35.0  # mm
_STRAIN_SHARES = np.array([0.22, 0.20, 0.17, 0.14, 0.12, 0.09, 0.06])
_MODULUS = 6.0  # MN/mm
_ROLL_RADIUS = 350.0  # mm
_WIDTH = 1250.0  # mm
_COOLING = 20.0  # °C between two stands
_GAUGE_CONTROL = 0.4


def simulate(coils: int, seed: int, fault: int = 0) -> pd.DataFrame:
    """Coils of alternating targets, with a pause between them.

    Fault 1 biases the F5 bending sensor, fault 2 offsets the F4 gap loop, and
    fault 3 sticks the cooling valve between F2 and F3 open.
    """
    random = np.random.default_rng(seed)
    frames = []
    for coil in range(coils):
        frame = _roll_coil(random, TARGETS[coil % 2], fault if coil == 1 else 0)
        start = pd.Timestamp("2026-01-05 08:00") + pd.Timedelta(seconds=32 * coil)
        frames.append(frame.set_axis(pd.date_range(start, periods=_COIL_ROWS, freq="100ms")))
    return pd.concat(frames).rename_axis("time")


def _force(entry: Array, leaving: Array, temperature: Array, hardness: Array) -> Array:
    """Rolling force in MN: flow stress, contact area and the friction hill."""
    contact = np.sqrt(_ROLL_RADIUS * (entry - leaving))
    strain = np.log(entry / leaving)
    stress = 190 * hardness * strain**0.2 * np.exp(0.003 * (1000 - temperature))  # MPa
    friction_hill = 0.8 + 0.2 * contact / (entry + leaving)
    return np.asarray(stress * _WIDTH * contact * friction_hill * 1e-6)


def _roll_coil(random: np.random.Generator, target: float, fault: int) -> pd.DataFrame:
    rows = _COIL_ROWS
    faulty = np.zeros(rows)
    faulty[_FAULT] = 1
    schedule = _BAR * (target / _BAR) ** np.append(0, _STRAIN_SHARES.cumsum())
    skid_marks = 4 * np.sin(np.arange(rows) / 12 + random.uniform(0, 2 * np.pi))
    temperature = 1020 + skid_marks + wander(random, rows, 3, 40)
    hardness = 1 + wander(random, rows, 0.006, 60)
    thickness = _BAR + wander(random, rows, 0.08, 30)

    columns = {}
    for stand in range(1, 8):
        planned_temperature = np.array(1020 - _COOLING * stand)
        planned_force = _force(
            schedule[stand - 1], schedule[stand], planned_temperature, np.ones(1)
        )
        temperature = temperature - _COOLING + wander(random, rows, 0.5, 20)
        if fault == 3 and stand == 3:
            temperature -= 45 * faulty
        setting = schedule[stand] - planned_force / _MODULUS + wander(random, rows, 0.002, 5)
        if fault == 2 and stand == 4:
            setting += 1.2 * faulty

        leaving = np.full(rows, schedule[stand])
        for _ in range(200):
            force = _force(thickness, leaving, temperature, hardness)
            gap = setting - _GAUGE_CONTROL * (force - planned_force) / _MODULUS
            leaving += 0.1 * (gap + force / _MODULUS - leaving)
        thickness = leaving

        columns[f"F{stand} gap"] = gap + random.normal(0, 0.002, rows)
        columns[f"F{stand} force"] = force + random.normal(0, 0.02, rows)
        columns[f"F{stand} bending"] = 0.3 + 0.04 * force + random.normal(0, 0.004, rows)
    if fault == 1:
        columns["F5 bending"] += 0.04 * faulty
    columns[QUALITY] = thickness + random.normal(0, 0.002, rows)
    return pd.DataFrame(columns)[list(UNITS)].assign(**{GRADE: f"{target:.2f} mm"})
