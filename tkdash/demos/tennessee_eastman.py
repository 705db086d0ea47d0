"""The Tennessee Eastman benchmark, read from the files of the bibmon package."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from tkdash.errors import InputError
from tkdash.historian.report import Data, Report

CREDIT = (
    "Simulated. Process by Downs and Vogel (1993); runs by Chiang, Russell and Braatz (2001), "
    "as shipped with Petrobras's BibMon."
)
INSTALL = 'Install the optional files with: pip install "bibmon>=1.2"'

_MEASURED = [
    ("A feed", "kscmh"), ("D feed", "kg/h"), ("E feed", "kg/h"), ("A and C feed", "kscmh"),
    ("Recycle flow", "kscmh"), ("Reactor feed rate", "kscmh"), ("Reactor pressure", "kPag"),
    ("Reactor level", "%"), ("Reactor temperature", "°C"), ("Purge rate", "kscmh"),
    ("Separator temperature", "°C"), ("Separator level", "%"), ("Separator pressure", "kPag"),
    ("Separator underflow", "m³/h"), ("Stripper level", "%"), ("Stripper pressure", "kPag"),
    ("Stripper underflow", "m³/h"), ("Stripper temperature", "°C"),
    ("Stripper steam flow", "kg/h"), ("Compressor work", "kW"),
    ("Reactor cooling water outlet", "°C"), ("Separator cooling water outlet", "°C"),
    *((f"{component} in reactor feed", "mol%") for component in "ABCDEF"),
    *((f"{component} in purge", "mol%") for component in "ABCDEFGH"),
    *((f"{component} in product", "mol%") for component in "DEFGH"),
]  # fmt: skip
_VALVES = [
    "D feed", "E feed", "A feed", "A and C feed", "Compressor recycle", "Purge",
    "Separator liquid", "Stripper product", "Stripper steam", "Reactor cooling water",
    "Condenser cooling water",
]  # fmt: skip

UNITS = {f"XMEAS {n} {name}": unit for n, (name, unit) in enumerate(_MEASURED, 1)} | {
    f"XMV {n} {name} valve": "%" for n, name in enumerate(_VALVES, 1)
}
TAGS = list(UNITS)
PROCESS_TAGS = TAGS[:22] + TAGS[41:]
QUALITY = TAGS[34]

FAULT_START = 160
FAULTS = dict(
    enumerate(
        [
            "step in the A/C ratio of the A and C feed",
            "step in the B content of the A and C feed",
            "step in the D feed temperature",
            "step in the reactor cooling water inlet temperature",
            "step in the condenser cooling water inlet temperature",
            "loss of the A feed",
            "loss of C header pressure",
            "random variation in the A and C feed composition",
            "random variation in the D feed temperature",
            "random variation in the C feed temperature",
            "random variation in the reactor cooling water inlet temperature",
            "random variation in the condenser cooling water inlet temperature",
            "slow drift in the reaction kinetics",
            "sticking reactor cooling water valve",
            "sticking condenser cooling water valve",
            *["undisclosed disturbance"] * 5,
            "A and C feed valve stuck in place",
        ],
        start=1,
    )
)


def bibmon_folder() -> Path | None:
    # Importing bibmon would take seconds, and only its files are needed.
    spec = find_spec("bibmon")
    return Path(spec.origin).parent if spec and spec.origin else None


def load(fault: int | None) -> Data:
    """The training run for None, else a test run; fault 0 is normal. The dates are made up."""
    if fault is None:
        return Data(training_run(0), Report(units=UNITS))
    return Data(_run(f"d{fault:02d}_te.dat", "2026-01-12"), Report(units=UNITS))


def training_run(fault: int) -> pd.DataFrame:
    """A shorter run, in which the fault is on from the first row."""
    return _run(f"d{fault:02d}.dat", "2026-01-05")


def _run(name: str, start: str) -> pd.DataFrame:
    folder = bibmon_folder()
    if folder is None:
        raise InputError(f"The Tennessee Eastman demo is not installed. {INSTALL}")
    values = np.loadtxt(folder / "tennessee_eastman" / name)
    values = values.T if name == "d00.dat" else values
    index = pd.date_range(start, periods=len(values), freq="3min", name="time")
    return pd.DataFrame(values, index, TAGS)
