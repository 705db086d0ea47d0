"""Events: alarms that last, changes that stand, and readings that stay lost."""

from typing import Literal

import numpy as np
import pandas as pd
from msgspec import Struct

from tkdash.analytics.arrays import Array
from tkdash.analytics.changes import Change
from tkdash.analytics.evidence.constants import Constants
from tkdash.analytics.parallel import single_threaded_blas
from tkdash.analytics.policy import LOST_READINGS, Verdict, bursts
from tkdash.diagnosis.instruments import instrument_fault, lost_tags
from tkdash.diagnosis.likeness import Signature, signature
from tkdash.diagnosis.ranking import leaders, rank_tags
from tkdash.diagnosis.record import Record, Span
from tkdash.diagnosis.rules import broken_rules
from tkdash.modeling.model import Model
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
_DAY = 86_400


class Standing(Struct, frozen=True):
    """What a standing change amounts to."""

    tag: str
    """Empty where the plant as a whole has grown noisy."""
    size: float
    step: float
    """By how much it has to grow to be news again."""
    began: float
    summary: str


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
    change: Standing | None = None

    @property
    def key(self) -> tuple[str, float, str]:
        """Several tags may change at one moment."""
        return self.kind, self.span[0], self.change.tag if self.change else ""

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
        if self.change:
            return f"{when}: {self.change.summary}"
        lead = {"normal": "", "stopped": "", "no_data": ": {}"}.get(self.verdict, ", led by {}")
        return when + (lead.format(*self.leaders) if self.leaders else "")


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
    events += [describe_change(record, change) for change in record.changes]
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
    )


def describe_change(record: Record, change: Change) -> Event:
    """The record has to reach the present, and to hold the rows at which a noise began to stand."""
    model, beyond_tags = record.model, change.column - len(record.model.tags)
    constants = model.monitor.detectors[change.mode].evidence_of(Constants)
    began = change.began
    span = (change.since, min(change.until, float(record.times[-1])))
    if beyond_tags < 0:
        tag = model.tags[change.column]
        tags, unit = [tag], f" {record.units.get(tag, '')}".rstrip()
        side = "high" if change.size > 0 else "low"
        summary = f"{tag} reads {_amount(change.size)}{unit} {side}"
        finding = f"{summary} at most, against training and the other tags"
        if change.rate:
            per, length = (
                ("a day", _DAY)
                if isinstance(record.frame.index, pd.DatetimeIndex)
                else ("in 1,000 rows", 1000)
            )
            finding += f", creeping by {_amount(change.rate * length)}{unit} {per}"
    elif beyond_tags and constants:
        tag = model.inputs[constants.columns[beyond_tags - 1]]
        tags, summary = [tag], f"{tag} has moved"
        finding = f"{summary}, and in training was {model.left_out[tag]}"
    else:
        rows = record.rows_in((began, change.since))
        tag, tags = "", leaders(rank_tags(record, rows)) if rows.stop > rows.start else []
        summary = "more noise than in training"
        finding = "The plant is noisier than in training, so its limits have been raised"
    finding += f". It began about {record.moment(round(began))}."
    return Event(
        kind="change",
        span=span,
        period=(record.moment(span[0]), record.moment(span[1])),
        length=record.length(span[1] - span[0] + record.step),
        peak=abs(change.size) / change.step,
        mode=str(model.modes[change.mode]) if len(model.modes) > 1 else "",
        verdict="changed",
        leaders=tags,
        instrument="",
        signature=[],
        ongoing=change.until == np.inf,
        finding=finding,
        change=Standing(tag, change.size, change.step, began, summary),
    )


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
