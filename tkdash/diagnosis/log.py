"""Events together with what people have said about them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

import numpy as np
import pandas as pd
from msgspec import Struct

from tkdash.analytics.arrays import Mask
from tkdash.analytics.policy import Verdict
from tkdash.diagnosis.events import VERDICTS, Event
from tkdash.diagnosis.likeness import Match, Signature, best_match
from tkdash.diagnosis.record import Record

Action = Literal[
    "acknowledged", "commented", "named", "real", "false", "accepted", "shelved", "undone"
]

_STATES = {"real": "Real", "false": "False alarm"}
_DEEDS = {
    "acknowledged": "acknowledged it",
    "commented": "commented",
    "named": "named it",
    "real": "marked it real",
    "false": "marked it a false alarm",
    "accepted": "accepted it",
    "shelved": "shelved it",
    "undone": "took that back",
}


class Note(Struct, frozen=True):
    """Notes are only ever added, so two people writing at once lose nothing."""

    about: Event
    """As it stood then. The note belongs to whatever event later covers that time."""
    action: Action
    text: str
    who: str
    when: datetime
    until: datetime | None = None
    """For how long it is shelved."""

    @property
    def byline(self) -> str:
        until = f" until {self.until.astimezone():%Y-%m-%d %H:%M}" if self.until else ""
        return f"{self.when.astimezone():%Y-%m-%d %H:%M} {self.who} {_DEEDS[self.action]}{until}"


@dataclass(frozen=True)
class Entry:
    event: Event
    notes: list[Note]
    """Oldest first."""
    match: Match | None = None
    found: bool = True
    """False for a period that has notes, and that the present model raises no event for."""

    def latest(self, *actions: Action) -> Note | None:
        return next((note for note in reversed(self.notes) if note.action in actions), None)

    @property
    def name(self) -> str:
        return note.text if (note := self.latest("named")) else ""

    @property
    def judgement(self) -> Action | None:
        """Real if any part of it is; false only if most of it is."""
        standing = judgements(self.notes)
        if any(note.action == "real" for note in standing):
            return "real"
        return "false" if any(_covers(note.about, self.event) for note in standing) else None

    @property
    def is_accepted(self) -> bool:
        return self.state == "Accepted"

    @property
    def state(self) -> str:
        """What was said about a standing change holds until it has grown by another step."""
        if self.event.parts:
            said = [note for note in self.notes if not _has_grown(self.event, note.about)]
            held = Entry(self.event, said).latest("accepted", "shelved", "undone")
            if (
                held
                and held.action != "undone"
                and not (held.until and held.until <= datetime.now(UTC))
            ):
                return held.action.title()
            return "Acknowledged" if Entry(self.event, said).latest("acknowledged") else "New"
        if judgement := self.judgement:
            return _STATES[judgement]
        return "Acknowledged" if self.latest("acknowledged", "false") else "New"

    @property
    def seen_before(self) -> str:
        if self.match is None:
            return ""
        name, likeness = self.match
        if self.match.is_alike:
            return f"Seen before: like “{name}” ({likeness:.0%})."
        return f"Like none of the named events. The nearest is “{name}” ({max(likeness, 0):.0%})."


def overlap(one: Event, other: Event) -> bool:
    if one.parts or other.parts:
        return one.key == other.key
    return one.kind == other.kind and one.span[0] <= other.span[1] and other.span[0] <= one.span[1]


def judgements(notes: Sequence[Note]) -> list[Note]:
    """The marks of real and false that no later one on the same period has replaced."""
    marks = [note for note in notes if note.action in _STATES]
    return [
        note
        for position, note in enumerate(marks, 1)
        if not any(
            _covers(later.about, note.about) and _covers(note.about, later.about)
            for later in marks[position:]
        )
    ]


def false_alarms(record: Record, notes: Sequence[Note]) -> Mask:
    """Exactly the rows that a person has called a false alarm, and nobody real."""
    marked = np.zeros(record.rows, dtype=bool)
    for note in sorted(judgements(notes), key=lambda note: note.action == "real"):
        if note.about.kind == "alarm":
            marked[record.rows_in(note.about.span)] = note.action == "false"
    return marked


def standing_at(entries: Sequence[Entry], time: float) -> list[Entry]:
    """The changes that stand at one of a record's times, the largest first."""
    found = [
        each
        for each in entries
        if each.found and each.event.parts and each.event.span[0] <= time
        if each.event.ongoing or time < each.event.span[1]
    ]
    return sorted(found, key=lambda each: -each.event.peak)


def open_changes(record: Record, entries: Sequence[Entry]) -> Mask:
    """The rows in which a change stands that nobody has accepted."""
    standing = np.zeros(record.rows, dtype=bool)
    for each in entries:
        if each.found and each.event.parts and not each.is_accepted:
            first, last = each.event.span
            standing[record.rows_in((first, np.inf if each.event.ongoing else last))] = True
    return standing & (record.codes("verdict") == Verdict.CHANGED)


def with_accepted(record: Record, entries: Sequence[Entry]) -> pd.DataFrame:
    """The scores, with `normal` where every standing change has been accepted."""
    verdicts = record.scores["verdict"]
    accepted = (verdicts == "changed") & ~open_changes(record, entries)
    return record.scores.assign(verdict=verdicts.mask(accepted, "normal"))


def _has_grown(change: Event, then: Event) -> bool:
    return any(
        tag not in then.parts or abs(part.size - then.parts[tag].size) >= part.step
        for tag, part in change.parts.items()
    )


def _covers(one: Event, other: Event) -> bool:
    """Whether the one lasts for at least half of the other."""
    shared = min(one.span[1], other.span[1]) - max(one.span[0], other.span[0])
    return one.kind == other.kind and 2 * shared >= other.span[1] - other.span[0]


def entry(event: Event, notes: Sequence[Note], named: Sequence[Note], found: bool = True) -> Entry:
    """`notes` are those of the event's source, and `named` the current names from all sources."""
    own = [note for note in notes if overlap(note.about, event)]
    others: list[tuple[str, Signature]] = [
        (note.text, note.about.signature) for note in named if note not in own
    ]
    return Entry(event, own, best_match(event.signature, others), found)


def log_entries(
    events: Sequence[Event], notes: Sequence[Note], named: Sequence[Note]
) -> list[Entry]:
    """Newest first. No note goes unlisted."""
    entries = [entry(event, notes, named) for event in events]
    listed = {id(note) for each in entries for note in each.notes}
    for note in notes:
        if id(note) not in listed:
            entries.append(entry(note.about, notes, named, found=False))
            listed |= set(map(id, entries[-1].notes))
    return sorted(entries, key=lambda each: -each.event.span[0])


def log_table(entries: Sequence[Entry]) -> pd.DataFrame:
    names = (
        "Start,End,Length,Peak,Verdict,Mode,Leading tags,Instrument,State,Name,Like,Notes,Finding"
    )
    rows = [
        (
            *event.period,
            event.length,
            float(event.peak_text),
            VERDICTS[event.verdict] if each.found else "No event",
            event.mode,
            ", ".join(event.named),
            event.instrument,
            each.state,
            each.name,
            each.match.name if each.match and each.match.is_alike else "",
            "\n".join(f"{note.byline}{note.text and ': '}{note.text}" for note in each.notes),
            event.finding,
        )
        for each in entries
        for event in [each.event]
    ]
    return pd.DataFrame(rows, columns=names.split(","))
