"""Events: alarms that last, changes that stand, and readings that stay lost."""

from collections.abc import Iterable
from itertools import groupby
from typing import Literal

import numpy as np
import pandas as pd
from msgspec import Struct

from tkdash.analytics.arrays import Array
from tkdash.analytics.changes import Part
from tkdash.analytics.evidence.constants import Constants
from tkdash.analytics.parallel import single_threaded_blas
from tkdash.analytics.policy import LOST_READINGS, Verdict, bursts
from tkdash.diagnosis.instruments import instrument_fault, lost_tags
from tkdash.diagnosis.likeness import Signature, signature
from tkdash.diagnosis.ranking import leaders, rank_tags
from tkdash.diagnosis.record import Record, Span
from tkdash.diagnosis.rules import broken_rules
from tkdash.modeling.model import Model
from tkdash.modeling.tags import described
from tkdash.modeling.timeline import Period

Kind = Literal["alarm", "change", "lost"]

VERDICTS = {
    "normal": "Normal operation",
    "brief": "Brief alarms",
    "process": "Process fault",
    "quality": "Quality at risk",
    "unknown": "Far from normal",
    "changed": "Standing change",
    "stopped": "Stopped",
    "no_data": "Readings lost",
}

_GRAVEST_FIRST = (
    Verdict.QUALITY,
    Verdict.UNKNOWN,
    Verdict.PROCESS,
    Verdict.CHANGED,
    Verdict.NORMAL,
)
_DAY, _MOST_PARTS = 86_400, 4


class Shifted(Struct, frozen=True):
    """One tag's part in a standing change."""

    size: float
    step: float
    """By how much it has to grow to be news again."""
    summary: str
    course: str
    """When it began, and how fast it creeps."""
    until: float | None


class Event(Struct, frozen=True):
    kind: Kind
    span: Span
    period: Period
    length: str
    peak: float
    mode: str
    verdict: str
    leaders: list[str]
    instrument: str
    """Why an instrument is the likely cause, if it is."""
    signature: Signature
    ongoing: bool = False
    finding: str = ""
    """What has changed, which rule is broken, or which subspace is affected."""
    parts: dict[str, Shifted] = {}
    """Of a standing change, by tag and the most telling first. Noise is under no name."""
    descriptions: dict[str, str] = {}
    """Of those of its leaders that have one."""

    @property
    def named(self) -> list[str]:
        return [described(tag, self.descriptions) for tag in self.leaders]

    @property
    def key(self) -> tuple[str, float]:
        return self.kind, self.span[0]

    @property
    def summary(self) -> str:
        first, *others = self.parts.values()
        return first.summary + f", and {len(others)} more" * bool(others)

    @property
    def peak_text(self) -> str:
        return np.format_float_positional(self.peak, 3, fractional=False, trim="-")

    @property
    def headline(self) -> str:
        return f"{VERDICTS[self.verdict]} {self.when_and_what}"

    @property
    def when_and_what(self) -> str:
        first, last = self.period
        rows = "" if "-" in first[1:] else "row "
        if last[:10] == first[:10] and not rows:
            last = last[11:]
        when = f"from {rows}{first} to {last}"
        if self.ongoing or self.span[0] == self.span[1]:
            when = f"{'since' if self.ongoing else 'at'} {rows}{first}"
        if self.parts:
            return f"{when}: {self.summary}"
        lead = {"normal": "", "stopped": "", "no_data": ": {}"}.get(self.verdict, ", led by {}")
        return when + (lead.format(*self.named) if self.leaders else "")


def lost_weights(missing: Array) -> Array:
    return np.minimum(missing, 1.0)


@single_threaded_blas()
def find_events(record: Record, *, ongoing: bool = True) -> list[Event]:
    """In order of time. With `ongoing`, an event that reaches the last row is taken to go on."""
    lost = filter(
        LOST_READINGS.is_event, bursts(lost_weights(record.column("missing")), LOST_READINGS)
    )
    found: list[tuple[Kind, slice]] = [
        ("alarm", slice(*rows)) for rows in record.alarm_events.tolist()
    ]
    found += [("lost", slice(burst.start, burst.stop)) for burst in lost]
    events = [
        describe(record, kind, rows, ongoing=ongoing and rows.stop == record.rows)
        for kind, rows in found
    ]
    events += describe_changes(record, record.changes)
    return sorted(events, key=lambda event: event.span[0])


def event_table(model: Model, frame: pd.DataFrame) -> pd.DataFrame:
    record = Record.of(model, frame)
    events = find_events(record)
    rows = [record.rows_in(event.span) for event in events]
    return pd.DataFrame({
        "start": frame.index[[each.start for each in rows]],
        "end": frame.index[[each.stop - 1 for each in rows]],
        "verdict": pd.array([event.verdict for event in events], "str"),
        "tag": pd.array([next(iter(event.leaders), "") for event in events], "str"),
        "peak": np.array([event.peak for event in events]),
    })  # fmt: skip


def describe(record: Record, kind: Kind, rows: slice, *, ongoing: bool = False) -> Event:
    """Any stretch of rows can be described, whether or not it is an event."""
    verdict, instrument, finding, pattern = "no_data", "", "", []
    if kind != "lost" and (tags := leaders(rank_tags(record, rows))):
        verdict, pattern = verdict_of(record, rows), signature(record, rows)
        if broken := broken_rules(record, rows):
            tags = list(dict.fromkeys([*broken, *tags]))[: max(len(broken), 1)]
            finding = " ".join(f"{tag} {how}." for tag, how in list(broken.items())[:3])
        elif verdict not in ("brief", "changed"):
            instrument, finding = instrument_fault(record, rows, tags[0]), _subspace(record, rows)
    elif (record.codes("verdict")[rows] == Verdict.STOPPED).all():
        verdict, tags = "stopped", []
    else:
        tags, instrument = lost_tags(record, rows)
    span, modes = record.span(rows), record.model.modes
    return Event(
        kind=kind,
        span=span,
        period=record.period(rows),
        length=record.length(span[1] - span[0] + record.step),
        peak=float(np.fmax.reduce(record.column("health")[rows], initial=0)),
        mode=str(modes[record.scored_by(np.array([rows.start]))[0]]) if len(modes) > 1 else "",
        verdict=verdict,
        leaders=tags,
        instrument=instrument,
        signature=pattern,
        ongoing=ongoing,
        finding=finding,
        descriptions=_descriptions(record, tags),
    )


def describe_changes(
    record: Record, parts: Iterable[Part], known: Iterable[Event] = ()
) -> list[Event]:
    """The record has to reach the present. A stream gives only some parts of `known` changes."""
    events, earlier = [], {event.span[0]: event for event in known if event.parts}
    for (mode, since), group in groupby(sorted(parts), key=lambda part: part[:2]):
        own, old = list(group), earlier.get(since)
        shifted = (old.parts if old else {}) | dict(_shifted(record, part) for part in own)
        # A tag's name tells more than noise does, unless that tag has hardly moved.
        weights = {tag: abs(each.size) / each.step if tag else 1 for tag, each in shifted.items()}
        tags = sorted(shifted, key=lambda tag: -weights[tag])
        first, ends = shifted[tags[0]], [each.until for each in shifted.values()]
        span = (since, max(float(record.times[-1]) if end is None else end for end in ends))
        named = [tag for tag in tags if tag][:3]
        if not tags[0]:
            noise = next((part for part in own if part.column == len(record.model.tags)), own[0])
            named = _noisy_tags(record, noise) or (old.leaders if old else named)
        others = "; ".join(shifted[tag].summary for tag in tags[1:_MOST_PARTS])
        more = f", and {len(tags) - _MOST_PARTS} more" * (len(tags) > _MOST_PARTS)
        events.append(
            Event(
                kind="change",
                span=span,
                period=(record.moment(span[0]), record.moment(span[1])),
                length=record.length(span[1] - span[0] + record.step),
                peak=abs(first.size) / first.step,
                mode=str(record.model.modes[mode]) if len(record.model.modes) > 1 else "",
                verdict="changed",
                leaders=named,
                instrument="",
                signature=[],
                ongoing=None in ends,
                finding=f"{first.summary}, {first.course}."
                + f" Also: {others}{more}." * bool(others),
                parts={tag: shifted[tag] for tag in tags},
                descriptions=_descriptions(record, named),
            )
        )
    return events


def _descriptions(record: Record, tags: list[str]) -> dict[str, str]:
    return {tag: record.descriptions[tag] for tag in tags if tag in record.descriptions}


def _shifted(record: Record, part: Part) -> tuple[str, Shifted]:
    model, beyond_tags = record.model, part.column - len(record.model.tags)
    constants = model.monitor.detectors[part.mode].evidence_of(Constants)
    stamped = isinstance(record.frame.index, pd.DatetimeIndex)
    began = record.moment(round(part.began / record.step) * record.step)
    course = f"from about {began if stamped else f'row {began}'}"
    if beyond_tags < 0:
        tag = model.tags[part.column]
        unit = f" {record.units.get(tag, '')}".rstrip()
        side = "high" if part.size > 0 else "low"
        summary = f"{record.named(tag)} reads {_amount(part.size)}{unit} {side}"
        if part.rate:
            per, length = ("a day", _DAY) if stamped else ("in 1,000 rows", 1000)
            course = f"creeping by {_amount(part.rate * length)}{unit} {per} {course}"
    elif beyond_tags and constants:
        tag = model.inputs[constants.columns[beyond_tags - 1]]
        summary = f"{record.named(tag)} is no longer {model.left_out[tag]}"
    else:
        tag, summary = "", "Noise is above that of training"
    return tag, Shifted(
        part.size, part.step, summary, course, part.until if part.until < np.inf else None
    )


def _noisy_tags(record: Record, part: Part) -> list[str]:
    rows = record.rows_in((part.began, part.since))
    return leaders(rank_tags(record, rows)) if rows.stop > rows.start else []


def verdict_of(record: Record, rows: slice) -> str:
    """The gravest of its rows' verdicts, so that a list of events agrees with the status line."""
    codes, (starts, stops) = record.codes("verdict")[rows], record.alarm_events.T
    in_event = ((starts < rows.stop) & (rows.start < stops)).any()
    if not in_event and record.column("alarm")[rows].any():
        return "changed" if (codes == Verdict.CHANGED).any() else "brief"
    return next((each.name.lower() for each in _GRAVEST_FIRST if (codes == each).any()), "normal")


def _subspace(record: Record, rows: slice) -> str:
    """For SM-KPCA, whether the modes' common chart or the mode's own are over their limits."""
    method = record.model.method
    if not method.shared:
        return ""
    over = {
        each.role: np.mean(
            record.column(each.name)[rows] > record.column(f"{each.name}_limit")[rows]
        )
        > 0.5
        for each in method.statistics
    }
    if over["common"]:
        return "It affects what all the modes have in common."
    return "It is specific to this mode." * bool(over["specific"] or over["residual"])


def _amount(size: float) -> str:
    return np.format_float_positional(abs(size), 2, fractional=False, trim="-")
