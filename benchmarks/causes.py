"""Contributions, events and recognition, on Tennessee Eastman with default settings.

python benchmarks/causes.py
"""

import numpy as np
import pandas as pd
from common import show

import tkdash
from tkdash.demos import tennessee_eastman as tep
from tkdash.diagnosis.events import Event, find_events
from tkdash.diagnosis.likeness import best_match
from tkdash.diagnosis.record import Record

DETECTABLE = [fault for fault in range(1, 22) if fault not in (3, 9, 15)]


def events(model: tkdash.Model, frame: pd.DataFrame) -> list[Event]:
    return find_events(Record.of(model, frame))


def longest(found: list[Event]) -> Event | None:
    alarms = [event for event in found if event.kind == "alarm"]
    return max(alarms, key=lambda event: event.span[1] - event.span[0], default=None)


def leads(model: tkdash.Model, size: float) -> str:
    training, normal = tep.load(None).frame, tep.load(0).frame
    shares = [
        (model.contributions(biased).idxmax(axis=1) == tag).mean()
        for tag in model.tags
        for biased in [normal.assign(**{tag: normal[tag] + size * training[tag].std()})]
    ]
    return f"{np.mean(shares):.1%} (worst tag {min(shares):.1%})"


def measure(model: tkdash.Model) -> dict[str, object]:
    found = {fault: events(model, tep.load(fault).frame) for fault in [0, *DETECTABLE]}
    earlier = {fault: longest(events(model, tep.training_run(fault))) for fault in range(1, 22)}
    named = [(str(fault), event.signature) for fault, event in earlier.items() if event]
    right = new = 0
    for fault in DETECTABLE:
        signature = longest(found[fault]).signature
        match = best_match(signature, named)
        right += match.is_alike and match.name == str(fault)
        new += not best_match(signature, [each for each in named if each[0] != str(fault)]).is_alike
    alarms = {fault: sum(event.kind == "alarm" for event in each) for fault, each in found.items()}
    return {
        "tags": len(model.tags),
        "leads at 4σ": leads(model, 4),
        "leads at 100σ": leads(model, 100),
        "events, normal": len(found[0]),
        "alarm events a fault": round(np.mean([alarms[fault] for fault in DETECTABLE]), 1),
        "right name": right,
        "called new without its name": new,
    }


if __name__ == "__main__":
    frame = tep.load(None).frame
    models = [tkdash.fit(frame, quality=[tep.QUALITY], tags=tep.PROCESS_TAGS), tkdash.fit(frame)]
    show("Of 18 detectable faults", [measure(model) for model in models])
