"""All that is known about one stretch of rows, and its findings in words."""

from dataclasses import dataclass
from functools import cached_property

from tkdash.diagnosis.course import Course, course
from tkdash.diagnosis.events import VERDICTS
from tkdash.diagnosis.log import Entry
from tkdash.diagnosis.ranking import Ranked, rank_tags, tied
from tkdash.diagnosis.record import Record

_FIRST_MOVERS = 3
_STRONG_SHARE = 0.1


@dataclass(frozen=True)
class Inquiry:
    record: Record
    entry: Entry
    statistic: str = "health"

    @cached_property
    def rows(self) -> slice:
        return self.record.rows_in(self.entry.event.span)

    @cached_property
    def ranking(self) -> list[Ranked]:
        return rank_tags(
            self.record, self.rows, self.statistic, standing=bool(self.entry.event.parts)
        )

    @cached_property
    def course(self) -> Course:
        return course(self.record, self.rows, standing=bool(self.entry.event.parts))

    @property
    def headline(self) -> str:
        """A chosen period may be normal for the most part."""
        event, alarms = self.entry.event, self.record.column("alarm")[self.rows]
        if self.entry.found or alarms.all() or not alarms.any():
            return event.headline
        share = f"{alarms.sum():,} of {len(alarms):,} rows"
        return f"{VERDICTS[event.verdict]} in {share} {event.when_and_what}"

    @property
    def telling_tags(self) -> list[str]:
        """Every tag, with those to look at first."""
        event, tags = self.entry.event, self.record.model.tags
        named = event.leaders[: 3 if event.verdict == "no_data" else 1] * (
            self.statistic == "health"
        )
        ranked = [each.tag for each in self.ranking]
        # Among small shares the order is noise, and a tag that has moved tells more.
        strong = ranked[: max(sum(abs(each.share) >= _STRONG_SHARE for each in self.ranking), 1)]
        moved = [tag for tag in ranked if tag in self.course.onsets]
        return list(dict.fromkeys([*named, *strong, *moved, *ranked, *tags]))

    @property
    def findings(self) -> list[str]:
        event = self.entry.event
        if event.parts:
            return [event.finding]
        if event.verdict in ("normal", "stopped"):
            return ["No row here is in alarm."]
        lines = [
            event.finding,
            self._order() * (event.verdict != "no_data"),
            self.entry.seen_before,
        ]
        if not event.finding and (ties := tied(self.ranking)):
            lines.insert(
                1, f"{' and '.join(map(self.record.named, ties))} explain it about equally well."
            )
        lead = self.ranking[0] if self.ranking else None
        if lead and self.course.onsets and lead.tag not in self.course.onsets and not lead.swings:
            name = self.record.named(lead.tag)
            lines.insert(2, f"{name} stays in its band, but is {lead.direction} for the others.")
        if event.instrument:
            lines.insert(0, f"Likely an instrument fault: {event.instrument}.")
        return list(filter(None, lines))

    def _order(self) -> str:
        record, onsets = self.record, list(self.course.onsets.items())
        if not onsets:
            return "No single tag stays outside its normal band."
        first = onsets[0][1]
        firsts = [record.named(tag) for tag, row in onsets if row == first]
        together, more = ", ".join(firsts[:_FIRST_MOVERS]), len(firsts) - _FIRST_MOVERS
        together += f" and {more} more at the same time" * (more > 0)
        if first == self.course.rows[0] < self.rows.start:
            return f"Already out of their band before this: {together}."
        later = [
            f"{record.named(tag)} after {record.length(record.times[row] - record.times[first])}"
            for tag, row in onsets[:_FIRST_MOVERS]
            if row > first
        ]
        return f"First to move: {together}{'; then ' * bool(later)}{', '.join(later)}."
