"""Text cells to time stamps."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta, timezone

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tkdash.errors import AmbiguityError, InputError
from tkdash.historian.choices import OPTIONS
from tkdash.historian.report import Report
from tkdash.historian.sheets import Cells, encode

_ORDERS = {order: OPTIONS["date_order"][order] for order in ("dmy", "mdy")}
_SAMPLE = 200

_WORD = r"[^\s\d.,/:;-]{3,}"
_CLOCK = (
    r"(?P<hour>\d{1,2})[:.h]?(?P<minute>\d\d)(?:[:.]?(?P<second>\d\d(?:[.,]\d+)?))?"
    r"\s*(?:(?P<half>[ap])\.?\s?m\.?)?\s*(?P<zone>z|utc|gmt|(?:utc|gmt)?[+-]\d\d(?::?\d\d)?)?"
    r"(?:\s?[a-z]{1,3}[tz])?"  # a zone's abbreviation, which leaves the local time as written
)
_STAMP = (
    rf"(?i)^(?:{_WORD},?\s+)?(?P<first>\d{{4}}|\d{{1,2}}|{_WORD})(?:st|nd|rd|th)?[-/.\s]+"
    rf"(?P<middle>\d{{1,2}}|{_WORD})(?:st|nd|rd|th)?[-/.,\s]+(?P<last>\d{{4}}|\d{{1,2}})"
    rf"(?:[t\s,_]+{_CLOCK})?$"
)
_COMPACT = r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)(?:[T _](\d.*)|([0-2]\d[0-5]\d(?:[0-5]\d)?))$"
_SPACED = r"\1-\2-\3 \4\5"
_RESPELLINGS = {
    r"^(.*\d) (\d\d?:\d\d.*) (\d{4})$": r"\1 \3 \2",  # the year after the time
    r"^(?:L?DTL?#|DATE_AND_TIME#)?(\d{4}-\d\d?-\d\d?)-(\d\d?[:.].*)$": r"\1 \2",  # a controller's
    r"^(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일] ?(.*)$": r"\1-\2-\3 \4",
    r"^(.*\d) ?[時时시] ?(\d\d?) ?[分분] ?(\d\d?) ?[秒초]$": r"\1:\2:\3",
    r"^(.*\d) ?[時时시] ?(\d\d?) ?[分분]$": r"\1:\2",
    r"^(.*\d) ?(?:上午|午前|오전) ?(\d.*)$": r"\1 \2 am",
    r"^(.*\d) ?(?:下午|午後|오후) ?(\d.*)$": r"\1 \2 pm",
    r"^(.*\d:\d\d:\d\d):(\d{3,6})( ?[AaPp][Mm])?$": r"\1.\2\3",  # a colon before the milliseconds
    r"^(\w+[-/.]\w+[-/.]\d+[ T]\d\d?)h?( ?[AaPp][Mm])?$": r"\1:00\2",  # whole hours
}

# How the months start in English, German, French, Spanish, Italian, Portuguese and Dutch.
# An accented letter may have been lost to a wrong encoding.
_MONTHS = [
    "jan|ene|gen", "feb|fe?v", "ma?r|maer", "apr|avr|abr", "may|mai|mag|mei", "jun|juin|giu",
    "jul|juil|lug", "aug|ao|ago", "sep|set", "oct|okt|ott|out", "nov", "de?c|dez|dic",
]  # fmt: skip

# Numbers that stand for a time: their range, their unit in seconds, and their origin.
_SERIALS = {
    "Excel day numbers": (25_569, 73_050, 86_400, "1899-12-30"),
    "Excel day numbers times a million": (2.5e10, 7.3e10, 0.0864, "1899-12-30"),
    "seconds since 1970, in UTC": (3e8, 4e9, 1, "1970-01-01"),
    "milliseconds since 1970, in UTC": (3e11, 4e12, 1e-3, "1970-01-01"),
    "microseconds since 1970, in UTC": (3e14, 4e15, 1e-6, "1970-01-01"),
    "nanoseconds since 1970, in UTC": (3e17, 4e18, 1e-9, "1970-01-01"),
}


def looks_like_stamp(cell: str) -> bool:
    if re.fullmatch(r"-?\d{1,7}([.,]\d+)?", cell):
        return False
    for spelling, usual in _RESPELLINGS.items():
        cell = re.sub(spelling, usual, cell)
    match = re.match(_STAMP, re.sub(_COMPACT, _SPACED, cell).strip())
    return match is not None and bool(_month(match["first"]) * _month(match["middle"]))


def looks_like_clock(cell: str) -> bool:
    return ":" in cell and re.fullmatch(f"(?i){_CLOCK}", cell) is not None


def parse_stamps(
    cells: Cells, date_order: str | None, witness: pd.DatetimeIndex | None, report: Report
) -> pd.DatetimeIndex:
    """NaT where a cell holds no time stamp. `witness` has the rows' times by other means."""
    with suppress(pa.ArrowInvalid):
        return pd.DatetimeIndex(pc.cast(cells, pa.timestamp("us")).to_numpy())

    for spelling, usual in _RESPELLINGS.items():
        sample = cells.take(np.linspace(0, len(cells) - 1, _SAMPLE).astype(int))
        if pc.any(pc.match_substring_regex(sample, spelling)).as_py():
            cells = pc.replace_substring_regex(cells, spelling, usual)
    # Cut at its first colon, a stamp has two halves that each repeat often and are parsed once.
    cut = pc.split_pattern(pc.binary_join_element_wise(cells, "", ":"), ":", max_splits=1)
    (head_of, heads), (tail_of, tails) = (encode(pc.list_element(cut, half)) for half in (0, 1))
    has_tail = np.zeros(len(heads), dtype=bool)
    has_tail[head_of[np.asarray(pc.not_equal(tails, ""))[tail_of]]] = True
    heads = pc.binary_join_element_wise(heads, pa.array(np.where(has_tail, ":00", "")), "")
    head = _Fields(pc.replace_substring_regex(_tidy(heads), _COMPACT, _SPACED), _STAMP)
    tails = _tidy(pc.binary_join_element_wise("0", pc.utf8_rtrim(tails, ":"), ":"))
    tail = _Fields(pc.if_else(pc.equal(tails, "0:"), "0:00", tails), f"(?i)^{_CLOCK}$")

    def either(name: str, parse: Callable[[str], float]) -> np.ndarray:
        return np.asarray(np.fmax(head.read(name, parse)[head_of], tail.read(name, parse)[tail_of]))

    if date_order == "ymd":
        days = _dates(head, "ymd")[head_of]
    else:
        readings = {order: _dates(head, order)[head_of] for order in _ORDERS}
        if date_order is None:
            _require_year_last(head, cells)
        days = readings[_order(readings, cells, date_order, witness, report)]
    half, hour = either("half", _half_day), head.read("hour", _number)[head_of]
    hour = np.where(np.isnan(half), hour, hour % 12 + half)
    minute, second = either("minute", _number), either("second", _number)
    valid = (
        (hour <= 24) & (minute < 60) & (second < 61) & (tail.read("hour", _number) == 0)[tail_of]
    )
    microseconds = np.where(valid, 3600 * hour + 60 * minute + second, np.nan) * 1e6
    stamps = days + microseconds.round().astype("timedelta64[us]")
    return _in_zone(pd.DatetimeIndex(stamps), either("zone", _offset), report)


def serial_stamps(values: np.ndarray) -> tuple[pd.DatetimeIndex, str] | None:
    """The times in a column of Excel days or epochs, and which of those it is."""
    known = values[~np.isnan(values)]
    for kind, (low, high, unit, origin) in _SERIALS.items():
        if known.size and low <= np.median(known) < high:
            milliseconds = np.where((values >= low) & (values < high), values * unit * 1e3, np.nan)
            # An Excel day number is often saved with too few digits for exact seconds.
            elapsed = milliseconds.round(-3 if unit > 1 else 0).astype("timedelta64[ms]")
            return pd.DatetimeIndex(np.datetime64(origin, "us") + elapsed), kind
    return None


class _Fields:
    """The named groups of a pattern, matched against each text."""

    def __init__(self, texts: pa.Array, pattern: str) -> None:
        self._matches = pc.extract_regex(texts, pattern)

    def read(self, name: str, parse: Callable[[str], float]) -> np.ndarray:
        field = pc.struct_field(self._matches, name).dictionary_encode()
        values = np.array([*map(parse, field.dictionary.to_pylist()), np.nan], dtype=float)
        return np.asarray(values[np.asarray(field.indices.fill_null(-1))])


def _tidy(texts: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(pc.utf8_normalize(texts, "NFKC"))


def _dates(fields: _Fields, order: str) -> np.ndarray:
    """The dates under one order, which counts only where the month is a number after no year."""
    first, middle, last = (fields.read(name, _month) for name in ("first", "middle", "last"))
    named_first, named_middle = (fields.read(n, str.isdecimal) == 0 for n in ("first", "middle"))

    def changes(values: np.ndarray) -> int:
        return int(np.count_nonzero(np.diff(values[~np.isnan(values)])))

    # With two-digit years, the year is the end that changes less often.
    short_year_first = changes(last) > max(changes(first), changes(middle)) and changes(first) < 2
    year_first = (first > 31) | ((last < 32) & (short_year_first or order == "ymd") & ~named_first)
    if (
        (first > 31).any()
        and (last[first > 31] <= 12).all()
        and ((first <= 31) & ~named_first & ~named_middle).any()
    ):
        raise InputError(
            "Some dates are text and some are real dates, all within a month's first twelve days. "
            "A spreadsheet has likely swapped their day and month. Use the export as it was saved."
        )
    year = np.where(year_first, first, last)
    year = np.where(year < 100, year + np.where(year < 70, 2000, 1900), year)
    month_first = ~year_first & (named_first | (~named_middle & (order == "mdy")))
    month = np.where(month_first, first, middle)
    day = np.where(year_first, last, np.where(month_first, middle, first))
    parts = pd.DataFrame({"year": year, "month": month, "day": day}).fillna(0)
    return pd.to_datetime(parts, errors="coerce").to_numpy("datetime64[us]")


def _require_year_last(fields: _Fields, cells: Cells) -> None:
    """A single day such as 26-03-14 does not show at which end its year is."""
    year_last, year_first = (np.unique(_dates(fields, order)) for order in ("dmy", "ymd"))
    year_last, year_first = year_last[~np.isnat(year_last)], year_first[~np.isnat(year_first)]
    example = cells[len(cells) // 2].as_py().strip()
    if len(year_last) == len(year_first) == 1 and re.match(r"(\d\d[-/.]){2}\d\d\b", example):
        is_likelier = year_last[0] < year_first[0] <= np.datetime64("now")
        if year_last[0] != year_first[0] and (is_likelier or example[2] == "-"):
            problem = f"Dates such as “{example}” could have the year first or last."
            raise AmbiguityError(problem, "date_order", OPTIONS["date_order"])


def _order(
    readings: dict[str, np.ndarray],
    cells: Cells,
    given: str | None,
    witness: pd.DatetimeIndex | None,
    report: Report,
) -> str:
    differs = readings["dmy"].view(np.int64) != readings["mdy"].view(np.int64)
    if not differs.any():
        return "dmy"
    # For each order, the rows that can be read only in the other.
    failures = {order: np.flatnonzero(differs & np.isnat(days)) for order, days in readings.items()}
    fitting = [order for order in _ORDERS if not failures[order].size and given in (None, order)]
    if not fitting:
        orders = [given] if given else list(_ORDERS)
        problems = (
            f"“{cells[failures[order][0]]}” cannot be read {_ORDERS[order]}" for order in orders
        )
        raise InputError(f"The date {', and '.join(problems)}. Use one date order throughout.")
    if fitting[1:] and witness is not None:
        apart = {order: abs(witness - readings[order][: len(witness)]).max() for order in fitting}
        fitting = [order for order in fitting if apart[order] < pd.Timedelta(days=2)] or fitting
    if fitting[1:]:
        problem = (
            f"Dates such as “{cells[int(differs.argmax())]}” could have the day or the month first."
        )
        raise AmbiguityError(problem, "date_order", _ORDERS)
    report.assume(f"The dates are read {_ORDERS[fitting[0]]}.")
    report.settled["date_order"] = fitting[0]
    return fitting[0]


def _in_zone(stamps: pd.DatetimeIndex, offsets: np.ndarray, report: Report) -> pd.DatetimeIndex:
    seen = np.unique(offsets[stamps.notna()])
    if np.isnan(seen).all():
        return stamps
    if np.isnan(seen).any():
        raise InputError("Some time stamps have a UTC offset and some have none. Use one form.")
    utc = (stamps - pd.to_timedelta(offsets, unit="m")).tz_localize("UTC").as_unit("us")
    if len(seen) > 1:
        report.assume("The UTC offset changes, so the times are shown in UTC.")
        return utc
    return utc.tz_convert(timezone(timedelta(minutes=seen[0])))


def _number(text: str) -> float:
    return float(text.replace(",", ".") or 0)


def _half_day(text: str) -> float:
    return {"a": 0, "p": 12}.get(text.lower(), np.nan)


def _month(text: str) -> int:
    """A number as it is, a month's name as its number, and 0 for another word."""
    if text.isdecimal():
        return int(text)
    plain = unicodedata.normalize("NFKD", text.lower()).encode("ascii", "ignore").decode()
    return next((month for month, start in enumerate(_MONTHS, 1) if re.match(start, plain)), 0)


def _offset(text: str) -> float:
    """Minutes east of UTC."""
    if not text:
        return np.nan
    digits = re.sub(r"\D", "", text).ljust(4, "0")
    minutes = int(digits[:2]) % 24 * 60 + int(digits[2:]) % 60
    return -minutes if "-" in text else minutes
