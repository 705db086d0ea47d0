"""What a page looks at: a model on a data set, or on a live feed."""

from collections.abc import Callable
from dataclasses import dataclass

from tkdash.diagnosis.events import Event, describe
from tkdash.diagnosis.log import Entry, entry, log_entries
from tkdash.diagnosis.record import Span
from tkdash.errors import InputError
from tkdash.web.navigation import Query, url
from tkdash.web.run import Run
from tkdash.workspace.logbook import Logbook
from tkdash.workspace.versions import Version


@dataclass(frozen=True)
class Subject:
    source: str
    """The id that its notes are kept under."""
    name: str
    model: Version
    home: str
    """The page of its charts."""
    query: Query
    run: Callable[[Span | None], Run]
    """Holds at least that span and its surroundings; without one, the latest rows."""
    events: Callable[[], list[Event]]
    changes: Callable[[], list[Event]]
    """Those of the events that are standing changes, which are quick to find."""
    logbook: Logbook

    def url(self, page: str, span: Span | None = None, **query: str | None) -> str:
        return url(page, **self.query, during=span and span_text(span), **query)

    def entries(self) -> list[Entry]:
        return log_entries(self.events(), self.logbook.notes(self.source), self.logbook.named())

    def change_entries(self) -> list[Entry]:
        changes = self.changes()
        notes = self.logbook.notes(self.source) if changes else []
        return [entry(change, notes, []) for change in changes]

    def address(self, event: Event) -> str:
        """Of an event's investigation."""
        return self.url("investigate", event_span(event), kind=event.kind)

    def entry(self, query: Query) -> Entry:
        """The event that an address names or, where it names none, those rows described anew."""
        notes, span = self.logbook.notes(self.source), span_of(query)
        kind = query.get("kind", "alarm")
        named = (e for e in self.events() if e.key == (kind, span[0]))
        event, found = next((e for e in named if span[1] in (e.span[1], float("inf"))), None), True
        if event is None:
            run, found = self.run(span), False
            rows = run.rows_in(span)
            noted = (note.about for note in notes if note.about.span == span)
            event = (
                describe(run, "lost" if kind == "lost" else "alarm", rows)
                if rows.stop > rows.start
                else next(noted, None)
            )
        if event is None:
            raise InputError("There are no readings from that time.")
        return entry(event, notes, self.logbook.named(), found)


def span_text(span: Span) -> str:
    return "~".join(repr(end).removesuffix(".0") for end in span)


def span_of(query: Query) -> Span:
    try:
        first, last = map(float, query.get("during", "").split("~"))
    except ValueError:
        raise InputError("This address names no period. Choose one on the charts.") from None
    if not first <= last:
        raise InputError("The period in this address ends before it starts.")
    return first, last


def event_span(event: Event) -> Span:
    """As an address names it. An open end lets the address follow an event that goes on."""
    return (event.span[0], float("inf")) if event.ongoing else event.span
