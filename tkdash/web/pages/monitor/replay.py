"""Where a replay stands, and how time and commands move it."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from tkdash.diagnosis.course import surroundings
from tkdash.diagnosis.record import Span
from tkdash.web.figures.axis import bucket_size
from tkdash.web.figures.control_charts import Viewport
from tkdash.web.run import Run

SPEEDS = (1, 5, 20, 100, 500, 2000, 10_000)
"""Rows a second."""

_SHORTEST_WINDOW = 300
_WINDOW_SECONDS = 15
_LEAD_IN = 30


class Replay(Struct, frozen=True):
    cursor: float
    """How many rows have been reached."""
    span: int
    """How many rows the charts show."""
    playing: bool = False
    log: bool = True
    raw: bool = False
    drawn_from: int = 0
    """The first row that the browser holds."""
    at: float = 0.0
    command: float = 0.0
    """The id of the last command obeyed."""

    @property
    def rows(self) -> slice:
        stop = int(self.cursor)
        return slice(max(stop - self.span, 0), stop)

    @property
    def viewport(self) -> Viewport:
        return Viewport(
            self.rows, self.rows.start + self.span - 1, bucket_size(self.span), self.log
        )


def usual_speed(rows: int) -> int:
    """Fast enough to finish in about two minutes."""
    return next((speed for speed in SPEEDS[2:] if rows <= 160 * speed), SPEEDS[-1])


def advance(replay: Replay, rows: int, speed: int, now: float) -> Replay:
    # A tab that slept carries on where it was.
    cursor = min(replay.cursor + speed * min(now - replay.at, 1.5), rows)
    return replace(replay, cursor=cursor, playing=cursor < rows, at=now)


def showing(replay: Replay, run: Run, span: Span) -> Replay:
    """With the rows that lead up to a span, and its last row at the right edge."""
    rows = run.rows_in(span)
    start, stop = surroundings(run, rows).start, max(rows.stop, 1)
    return replace(replay, cursor=stop, span=max(stop - start, 2), playing=False)


def obey(replay: Replay, run: Run, action: str, value: Any, speed: int) -> Replay:
    window = min(max(_SHORTEST_WINDOW, _WINDOW_SECONDS * speed), run.rows)
    # A zoom sets the window too, but a replay does not squeeze in the whole data set.
    span = replay.span if replay.span < run.rows else window
    match action:
        case "play":
            cursor = replay.cursor if replay.cursor < run.rows else min(_LEAD_IN, run.rows)
            return replace(replay, cursor=cursor, span=max(span, min(speed, window)), playing=True)
        case "pause":
            return replace(replay, playing=False)
        case "seek":
            return replace(replay, cursor=min(max(int(value), 1), run.rows), span=span)
        case "zoom":
            rows = run.axis.rows_between(*value)
            return replace(replay, cursor=rows.stop, span=rows.stop - rows.start, playing=False)
        case "event":
            return showing(replay, run, (value[0], value[1]))
        case "next-event" if len(run.alarm_events):
            # Stop a little way in, and go round after the last one.
            starts, stops = run.alarm_events.T
            later = int((starts >= replay.cursor).argmax())
            cursor = min(int(starts[later]) + _LEAD_IN, int(stops[later]))
            return replace(replay, cursor=cursor, span=span, playing=False)
    return replace(replay, cursor=run.rows, span=run.rows, playing=False)
