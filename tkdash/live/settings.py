"""What a live monitor is told. The dashboard builds its form from these descriptions."""

from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from msgspec import Meta, Struct, field
from msgspec.structs import replace
from tzlocal import get_localzone_name

from tkdash.errors import InputError
from tkdash.modeling.model import Model
from tkdash.modeling.timeline import even_pace
from tkdash.times import duration

_SHORTEST_STEP = 0.01
_STALE_STEPS = 5
_SOONEST_STALE = 15
_HELD_STEPS = 10


def about(title: str, description: str = "") -> Meta:
    return Meta(title=title, description=description)


class FolderSource(Struct, frozen=True, tag="folder"):
    """Folder or growing file"""

    path: Annotated[str, about("Path", "On the computer that runs tkdash.")] = ""
    pattern: Annotated[str, about("File names", "In a folder. Such as *.csv")] = "*"
    date_order: Annotated[
        Literal["automatic", "dmy", "mdy"], about("Date order", "For dates such as 02/01/2026.")
    ] = "automatic"
    decimal: Annotated[
        Literal["automatic", "point", "comma"], about("Decimal mark", "For numbers such as 9,794.")
    ] = "automatic"


class SqlSource(Struct, frozen=True, tag="sql"):
    """SQL table or view"""

    url: Annotated[str, about("Database", "Such as postgresql://reader@host/historian")] = ""
    table: Annotated[str, about("Table or view", "With its schema, if it has one.")] = ""
    time_column: Annotated[str, about("Time column")] = ""
    tag_column: Annotated[str, about("Tag column", "Empty if each tag has a column.")] = ""
    value_column: Annotated[str, about("Value column", "Goes with the tag column.")] = ""
    status_column: Annotated[str, about("Status column", "Optional.")] = ""
    good_codes: Annotated[str, about("Good status codes", "Such as 192, 216")] = ""


class OpcUaSource(Struct, frozen=True, tag="opcua"):
    """OPC UA server"""

    url: Annotated[str, about("Server", "Such as opc.tcp://plc:4840")] = ""
    user: Annotated[str, about("User", "Empty for no login.")] = ""
    security: Annotated[Literal["sign and encrypt", "sign", "none"], about("Security")] = (
        "sign and encrypt"
    )
    certificate: Annotated[
        str, about("Server's certificate", "Its SHA-256. Noted at first, and required after.")
    ] = ""


class ReplaySource(Struct, frozen=True, tag="replay"):
    """Replay of a data set"""

    dataset: Annotated[str, about("Data set", "Its rows are played as if they came now.")] = ""
    start: int = 0


Source = FolderSource | SqlSource | OpcUaSource | ReplaySource


class Timing(Struct, frozen=True):
    timezone: Annotated[
        str, about("Time zone", "Of the charts, and of time stamps that name none.")
    ] = field(default_factory=get_localzone_name)
    step: Annotated[
        str, about("Time between rows", "Empty for the model's own. A simulator may run faster.")
    ] = ""
    wait: Annotated[str, about("Wait for late readings", "Whole rows never wait.")] = "3s"
    hold: Annotated[str, about("Hold a reading for", "Empty for ten rows.")] = ""
    stale_after: Annotated[str, about("Stale after", "Empty for five rows, or 15s.")] = ""
    retention: Annotated[str, about("Keep readings for", "Events and notes stay.")] = "30d"


class Lengths(Struct, frozen=True):
    """A `Timing` in milliseconds."""

    step: int
    wait: int
    hold: int
    stale_after: int
    retention: int


class MonitorSettings(Struct, frozen=True):
    name: str
    family: str
    """Of models. Whichever version is in use is the one that scores."""
    source: Source
    timing: Timing = field(default_factory=Timing)
    names: dict[str, str] = {}
    """What the source calls a tag, where that differs."""
    paused: bool = False


def lengths(timing: Timing, model: Model) -> Lengths:
    try:
        ZoneInfo(timing.timezone)
    except KeyError, ValueError, OSError:
        problem = f"“{timing.timezone}” is no time zone. Give one such as Europe/Berlin."
        raise InputError(problem) from None
    if not (timing.step or model.pace.stamped):
        raise InputError("The model's data had no time stamps, so give the time between rows.")

    def length(text: str, what: str, usual: float) -> float:
        return duration(text, what) if text else usual

    step = length(timing.step, "The time between rows", model.pace.usual)
    seconds = [
        step,
        length(timing.wait, "The wait", 0),
        length(timing.hold, "The holding time", _HELD_STEPS * step),
        length(timing.stale_after, "Stale after", max(_STALE_STEPS * step, _SOONEST_STALE)),
        duration(timing.retention, "The time to keep readings for"),
    ]
    if step < _SHORTEST_STEP or min(seconds[3:]) < step:
        raise InputError(
            "Rows must be at least 10ms apart. Neither staleness nor retention can be shorter."
        )
    return Lengths(*(round(1000 * each) for each in seconds))


def paced(model: Model, settings: MonitorSettings) -> Model:
    """The model, taking rows at the monitor's pace as consecutive."""
    if not settings.timing.step:
        return model
    step = lengths(settings.timing, model).step / 1000
    # A real plant's dead times stay what they are, however often it is read.
    is_real = model.pace.stamped and not isinstance(settings.source, ReplaySource)
    lab = model.lab if is_real else replace(model.lab, step=step)
    return replace(model, pace=even_pace(step), lab=lab)
