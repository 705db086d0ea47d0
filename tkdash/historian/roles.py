"""Whether a table is long, and which of its columns holds what."""

import re
from dataclasses import dataclass

from tkdash.errors import InputError
from tkdash.historian.body import Body
from tkdash.historian.choices import Choices
from tkdash.historian.header import Kind
from tkdash.historian.status import FLAG_WORD, STATUS_WORD
from tkdash.historian.time_columns import TimeColumn

_VALUE = re.compile(r"(?i)value|result|reading|wert|valeur|valor|^val$")
_TAG = re.compile(
    r"(?i)tag|name|path|point|variab|item|signal|sensor|channel|field|param|analy[st][ei]|test|"
    r"component|location|place|site|station|stream|asset|equipment|measurement|messstelle|"
    r"attribute|property|metric"
)
_NO_TAG = re.compile(r"(?i)user|operator|analyst|tested|units?$|comment")
DESCRIPTION_WORD = re.compile(r"(?i)descr|^desc$|beschreibung|bezeichnung")
UNIT_WORD = re.compile(r"(?i)(^|[ _]|eng)(units?|uom)$")
_TAKEN = re.compile(r"(?i)sampl|collect|taken")
_MOST_NUMBER_COLUMNS = 6


@dataclass(frozen=True)
class Roles:
    """The positions of a long table's columns."""

    time: TimeColumn
    tags: list[int]
    value: int
    status: int | None
    unit: int | None
    description: int | None


def find_roles(body: Body, choices: Choices) -> Roles | None:
    """None for a table that is not long."""
    names, kinds = body.header.names, body.header.kinds
    numeric = [at for at in body.others if kinds[at] is Kind.NUMBER]
    asked = choices.layout == "long" or bool(choices.tag_columns)
    if choices.layout == "wide" or (len(numeric) > _MOST_NUMBER_COLUMNS and not asked):
        return None

    def named(pattern: re.Pattern[str]) -> list[int]:
        return [at for at in body.others if pattern.search(names[at])]

    statuses = sorted(named(STATUS_WORD), key=lambda at: "opc" not in names[at].lower())
    statuses += sorted(named(FLAG_WORD), key=lambda at: "good" not in names[at].lower())
    texts = [at for at in body.others if kinds[at] is Kind.TEXT and at not in statuses]
    values = [at for at in named(_VALUE) if at not in statuses + named(UNIT_WORD)]
    values.sort(key=lambda at: at not in numeric)
    tags = [
        at
        for at in named(_TAG)
        if at not in values + statuses + named(_NO_TAG)
        and (at in texts or "tag" in names[at].lower())
    ]
    if choices.tag_columns:
        tags = [at for at in body.others if names[at] in choices.tag_columns]
    rest = [at for at in numeric if at not in statuses + tags + values]
    if body.times and (tags or texts) and (values or rest):
        time = max(
            body.times,
            key=lambda time: (bool(_TAKEN.search(names[time.position])), time.stamps.nunique()),
        )
        repeats = time.stamps.nunique() < 0.75 * len(time.stamps.dropna())
        by_name = tags and values and (repeats or not rest)
        by_shape = repeats and len(values + rest) == 1
        if asked or by_name or by_shape:
            tags = tags or [at for at in texts if at not in values][:1]
            described = [at for at in named(DESCRIPTION_WORD) if at not in tags]
            others = (next(iter(found), None) for found in (statuses, named(UNIT_WORD), described))
            return Roles(time, tags, (values or rest)[0], *others) if tags else None
    if asked:
        raise InputError("A long table needs a column each of tag names, time stamps and values.")
    return None
