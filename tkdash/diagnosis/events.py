"""Events: alarms that last, and readings that stay lost."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from tkdash.analytics.arrays import Array, stretches
from tkdash.analytics.bursts import ALARMS, LOST_READINGS, Rule, alarm_weights, bursts
from tkdash.analytics.detector import Verdict
from tkdash.analytics.parallel import single_threaded_blas
from tkdash.diagnosis.instruments import instrument_fault, lost_tags
from tkdash.diagnosis.likeness import Signature, signature
from tkdash.diagnosis.ranking import leaders, rank_tags
from tkdash.diagnosis.record import Record, Span
from tkdash.modeling.timeline import Period

Kind = Literal["alarm", "lost"]

VERDICTS = {
    "normal": "Normal operation",
    "brief": "Brief alarms",
    "process": "Process fault",
    "quality": "Quality at risk",
    "unknown": "Far from normal",
    "no_data": "Readings lost",
}

# A verdict holds for an event if it is given on this share of its alarms, or this long on end.
_VERDICT_SHARE = 0.2
_VERDICT_ROWS = 30
_AROUND = 30


class Trigger(NamedTuple):
    rule: Rule
    weights: Callable[[Array, Array], Array]
    """From the health index and the count of missing readings."""


TRIGGERS: dict[Kind, Trigger] = {
    "alarm": Trigger(ALARMS, lambda health, _: alarm_weights(health)),
    "lost": Trigger(LOST_READINGS, lambda _, missing: np.minimum(missing, 1.0)),
}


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
        lead = {"normal": "", "no_data": ": {}"}.get(self.verdict, ", led by {}")
        return when + (lead.format(*self.leaders) if self.leaders else "")


def event_rows(record: Record) -> list[tuple[Kind, slice]]:
    """In order of time."""
    health, missing = record.column("health"), record.column("missing")
    found = [
        (kind, slice(burst.start, burst.stop))
        for kind, (rule, weights) in TRIGGERS.items()
        for burst in bursts(weights(health, missing), rule)
        if rule.is_event(burst)
    ]
    return sorted(found, key=lambda event: event[1].start)


@single_threaded_blas()
def find_events(record: Record, *, ongoing: bool = True) -> list[Event]:
    """With `ongoing`, an event that reaches the last row is taken to go on."""
    return [
        describe(record, kind, rows, ongoing=ongoing and rows.stop == record.rows)
        for kind, rows in event_rows(record)
    ]


def describe(record: Record, kind: Kind, rows: slice, *, ongoing: bool = False) -> Event:
    """Any stretch of rows can be described, whether or not it is an event."""
    verdict, tags, instrument, pattern = "no_data", [], "", []
    if kind == "alarm" and (tags := leaders(rank_tags(record, rows))):
        verdict, pattern = _verdict(record, rows), signature(record, rows)
        instrument = instrument_fault(record, rows, tags[0]) * (verdict != "brief")
    else:
        tags, instrument = lost_tags(record, rows)
    span, modes = record.span(rows), record.model.modes
    mode = str(modes[record.scored_by(np.array([rows.start]))[0]]) if len(modes) > 1 else ""
    peak = float(np.fmax.reduce(record.column("health")[rows], initial=0))
    length = record.length(span[1] - span[0] + record.step)
    period = record.period(rows)
    return Event(
        kind, span, period, length, peak, mode, verdict, tags, instrument, pattern, ongoing
    )


def _verdict(record: Record, rows: slice) -> str:
    codes = np.asarray(record.scores["verdict"].array.codes[rows])
    alarms = np.count_nonzero(record.column("alarm")[rows])
    if not alarms:
        return "normal"
    around = record.column("health")[max(rows.start - _AROUND, 0) : rows.stop + _AROUND]
    if not any(map(ALARMS.is_event, bursts(alarm_weights(around), ALARMS))):
        return "brief"
    for verdict in (Verdict.QUALITY, Verdict.UNKNOWN):
        lengths = np.diff(stretches(codes == verdict))
        if lengths.size and (
            lengths.sum() >= _VERDICT_SHARE * alarms or lengths.max() >= _VERDICT_ROWS
        ):
            return verdict.name.lower()
    return "process"
