"""The demos, and what one click on a demo does."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle

import pandas as pd

from tkdash.analytics.settings import Limit
from tkdash.demos import dryer, finishing_mill, grinding, numerical, tennessee_eastman, year
from tkdash.historian.reader import read
from tkdash.historian.report import Data, Report
from tkdash.modeling.modes import ModeRule
from tkdash.modeling.recipe import Recipe
from tkdash.modeling.timeline import periods_of
from tkdash.progress import Progress
from tkdash.resources import DATA
from tkdash.workspace.store import Workspace


@dataclass(frozen=True)
class Scenario:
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
    normal: Scenario
    runs: list[Scenario]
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


def _year(seed: int, *, aged: bool) -> Data:
    return Data(year.simulate(365, seed, aged=aged).round(3), Report(units=dict(year.UNITS)))


def _dryer(rows: int, seed: int, *, wet_feed: bool) -> Data:
    frame = dryer.simulate(rows, seed, wet_feed=wet_feed)
    return Data(frame.round(3), Report(units=dict(dryer.UNITS)))


PLANT_LOGIN = ("demo", "open-sesame")
PLANT_PORT = 4840

DEMOS = {
    "mill": Demo(
        "Finishing mill",
        "Seven stands roll strip to two targets. Does a fault put the thickness at risk?",
        "Simulated, with the tags and faults of Peng, Zhang and Li (2013).",
        Recipe(quality=[finishing_mill.QUALITY], modes=ModeRule("tag", finishing_mill.GRADE)),
        Scenario("Normal operation", _mill("normal", coils=8, seed=0)),
        [
            Scenario(label, _mill(f"fault{fault}", 3, fault, fault), (400, 500))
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
        Scenario("Normal operation", _grinding("normal", [600, 500, 400, 500], seed=0)),
        [
            *(
                Scenario(
                    label,
                    _grinding(f"fault{fault}", [400], fault, fault),
                    (grinding.FAULT_START, 400),
                )
                for fault, label in grinding.FAULTS.items()
            ),
            Scenario(
                "Two changes of feed, no fault", _grinding("changes", [150, 200, 150], seed=9)
            ),
        ],
    ),
    "year": Demo(
        "A year of a compressor",
        "Seasons, weekends, stops, fouling and a recalibrated sensor. Do three faults stand out?",
        "Simulated. The faults begin on 10 February, 19 August and 7 November.",
        Recipe(context=year.CONTEXT, running=year.RUNNING, start_up=year.START_UP),
        Scenario("The first year", partial(_year, 0, aged=False)),
        [Scenario("The second year", partial(_year, 1, aged=True))],
    ),
    "dryer": Demo(
        "Rotary dryer",
        "Moisture is measured once an hour. What is it now, and what would bring it back?",
        "Simulated, with known gains and dead times.",
        Recipe(quality=[dryer.QUALITY], specification=[Limit(dryer.QUALITY, *dryer.SPECIFICATION)]),
        Scenario("Three weeks of drying", partial(_dryer, 6048, 0, wet_feed=False)),
        [Scenario("Wet feed", partial(_dryer, 720, 1, wet_feed=True), (dryer.FAULT_START, 720))],
    ),
    "tep": Demo(
        "Tennessee Eastman",
        "The field's benchmark: a reactor, separator and stripper with 52 tags and 21 faults.",
        tennessee_eastman.CREDIT,
        Recipe(quality=[tennessee_eastman.QUALITY], tags=tennessee_eastman.PROCESS_TAGS),
        Scenario("Normal operation", partial(tennessee_eastman.load, None)),
        [
            *(
                Scenario(
                    f"IDV {fault}: {text}",
                    partial(tennessee_eastman.load, fault),
                    (tennessee_eastman.FAULT_START, 960),
                )
                for fault, text in tennessee_eastman.FAULTS.items()
            ),
            Scenario("No fault", partial(tennessee_eastman.load, 0)),
        ],
        lambda: "" if tennessee_eastman.bibmon_folder() else tennessee_eastman.INSTALL,
    ),
    "numerical": Demo(
        "Numerical example",
        "Five tags with nonlinear relations. Quality depends on x1, and not on x2.",
        "Simulated, from equation (14) of Peng, Zhang and Li (2013).",
        Recipe(quality=["y"]),
        Scenario("Normal operation", _numerical("normal", rows=1000, seed=0)),
        [
            Scenario(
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

    def dataset(run: Scenario) -> str:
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
