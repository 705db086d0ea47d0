"""The demos, and what one click on a demo does."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle

import pandas as pd

from tkdash.demos import finishing_mill, grinding, numerical, tennessee_eastman
from tkdash.historian.reader import read
from tkdash.historian.report import Data
from tkdash.modeling.mode_rule import ModeRule
from tkdash.modeling.recipe import Recipe
from tkdash.modeling.timeline import periods_of
from tkdash.progress import Progress
from tkdash.resources import DATA
from tkdash.workspace.store import Workspace


@dataclass(frozen=True)
class Run:
    label: str
    load: Callable[[], Data]
    fault: tuple[int, int] | None = None
    """Its first row and its end."""


@dataclass(frozen=True)
class SimulatedFile:
    """A file in data/, and the seeded call that makes it."""

    name: str
    simulate: Callable[[], pd.DataFrame]
    units: dict[str, str] = field(default_factory=dict)

    def __call__(self) -> Data:
        return read(DATA / self.name)


@dataclass(frozen=True)
class Demo:
    title: str
    summary: str
    credit: str
    recipe: Recipe
    normal: Run
    runs: list[Run]
    missing: Callable[[], str] = str
    """What to install first, if anything."""


def _numerical(name: str, rows: int, seed: int, fault: int = 0, size: float = 0) -> SimulatedFile:
    simulate = partial(numerical.simulate, rows, seed, fault, size)
    return SimulatedFile(f"numerical_{name}.csv", simulate)


def _mill(name: str, coils: int, seed: int, fault: int = 0) -> SimulatedFile:
    simulate = partial(finishing_mill.simulate, coils, seed, fault)
    return SimulatedFile(f"finishing_mill_{name}.csv", simulate, finishing_mill.UNITS)


def _grinding(name: str, lengths: list[int], seed: int, fault: int = 0) -> SimulatedFile:
    simulate = partial(grinding.simulate, list(zip(cycle(grinding.FEEDS), lengths)), seed, fault)
    return SimulatedFile(f"grinding_{name}.csv", simulate, grinding.UNITS)


PLANT_LOGIN = ("demo", "open-sesame")
PLANT_PORT = 4840

DEMOS = {
    "mill": Demo(
        "Finishing mill",
        "Seven stands roll strip to two targets. Does a fault put the thickness at risk?",
        "Simulated, with the tags and faults of Peng, Zhang and Li (2013).",
        Recipe(quality=[finishing_mill.QUALITY], modes=ModeRule("tag", finishing_mill.GRADE)),
        Run("Normal operation", _mill("normal", coils=8, seed=0)),
        [
            Run(label, _mill(f"fault{fault}", 3, fault, fault), (400, 500))
            for fault, label in {
                3: "F2-F3 cooling valve sticks open",
                2: "F4 gap control loop fails",
                1: "F5 bending force sensor reads high",
            }.items()
        ],
    ),
    "grinding": Demo(
        "Grinding circuit",
        "A ball mill and hydrocyclone at two feed rates. Which mode is it in, and is it well?",
        "Simulated, with the tags and faults of Wang, Huang and Zhang (2017).",
        Recipe(modes=ModeRule("tag", grinding.MODE)),
        Run("Normal operation", _grinding("normal", [600, 500, 400, 500], seed=0)),
        [
            *(
                Run(
                    label,
                    _grinding(f"fault{fault}", [400], fault, fault),
                    (grinding.FAULT_START, 400),
                )
                for fault, label in grinding.FAULTS.items()
            ),
            Run("Two changes of feed, no fault", _grinding("changes", [150, 200, 150], seed=9)),
        ],
    ),
    "tep": Demo(
        "Tennessee Eastman",
        "The field's benchmark: a reactor, separator and stripper with 52 tags and 21 faults.",
        tennessee_eastman.CREDIT,
        Recipe(quality=[tennessee_eastman.QUALITY], tags=tennessee_eastman.PROCESS_TAGS),
        Run("Normal operation", partial(tennessee_eastman.load, None)),
        [
            *(
                Run(
                    f"IDV {fault}: {text}",
                    partial(tennessee_eastman.load, fault),
                    (tennessee_eastman.FAULT_START, 960),
                )
                for fault, text in tennessee_eastman.FAULTS.items()
            ),
            Run("No fault", partial(tennessee_eastman.load, 0)),
        ],
        lambda: "" if tennessee_eastman.bibmon_folder() else tennessee_eastman.INSTALL,
    ),
    "numerical": Demo(
        "Numerical example",
        "Five tags with nonlinear relations. Quality depends on x1, and not on x2.",
        "Simulated, from equation (14) of Peng, Zhang and Li (2013).",
        Recipe(quality=["y"]),
        Run("Normal operation", _numerical("normal", rows=1000, seed=0)),
        [
            Run(
                label,
                _numerical(f"fault{fault}", 400, fault, fault, size),
                (numerical.FAULT_START, 400),
            )
            for fault, size, label in [
                (3, -2.5, "Step of -2.5 in x1"),
                (4, -0.02, "Ramp of -0.02 a row in x1"),
                (1, 3, "Step of 3 in x2"),
                (2, 0.025, "Ramp of 0.025 a row in x2"),
            ]
        ],
    ),
}


def install(workspace: Workspace, key: str, number: int, progress: Progress) -> tuple[str, str]:
    """The ids of a demo's model and of one of its runs. Each is added on first use."""
    demo = DEMOS[key]

    def dataset(run: Run) -> str:
        name = f"{run.label} ({demo.title}, simulated)"
        if existing := workspace.datasets.from_origin(name):
            return existing
        data = run.load()
        faults = periods_of(data.frame.index, [run.fault] if run.fault else [])
        story = "".join(f"The fault is on from {first} to {last}. " for first, last in faults)
        return workspace.add_dataset(name, data, story + demo.credit, name, faults)

    model = workspace.models.from_origin(key) or workspace.fit_model(
        f"{demo.title} (simulated)", dataset(demo.normal), demo.recipe, progress, origin=key
    )
    return model, dataset(demo.runs[number])
