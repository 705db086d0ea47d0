"""Text cells to time stamps."""

import re
import unicodedata
from datetime import timedelta, timezone

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tkdash.errors import AmbiguityError, InputError
from tkdash.historian.report import Report
from tkdash.historian.sheets import Cells

DATE_ORDERS = {"dmy": "day first", "mdy": "month first"}

_WORD = r"[^\s\d.,/:;-]{3,}"
_CLOCK = (
    r"(?P<hour>\d{1,2})[:.h]?(?P<minute>\d\d)(?:[:.]?(?P<second>\d\d(?:[.,]\d+)?))?"
    r"\s*(?:(?P<half>[ap])\.?\s?m\.?)?\s*(?P<zone>z|utc|gmt|(?:utc|gmt)?[+-]\d\d(?::?\d\d)?)?"
)
_STAMP = (
    rf"(?i)^(?:{_WORD},?\s+)?(?P<first>\d{{4}}|\d{{1,2}}|{_WORD})(?:st|nd|rd|th)?[-/.\s]+"
    rf"(?P<middle>\d{{1,2}}|{_WORD})(?:st|nd|rd|th)?[-/.,\s]+(?P<last>\d{{4}}|\d{{1,2}})"
    rf"(?:[t\s,_]+{_CLOCK})?$"
)
_COMPACT = r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)([T _]\d.*)$"

# How the months start in English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTHS = [
    "jan|ene|gen", "feb|fev", "mar|maer|mrz|mrt", "apr|avr|abr", "may|mai|mag|mei", "jun|juin|giu",
    "jul|juil|lug", "aug|aou|ago", "sep|set", "oct|okt|ott|out", "nov", "dec|dez|dic",
]  # fmt: skip

# Numbers that stand for a time: their range, their unit in seconds, and their origin.
_SERIALS = {
    "Excel day numbers": (25_569, 73_050, 86_400, "1899-12-30"),
    "seconds since 1970, in UTC": (3e8, 4e9, 1, "1970-01-01"),
    "milliseconds since 1970, in UTC": (3e11, 4e12, 1e-3, "1970-01-01"),
    "microseconds since 1970, in UTC": (3e14, 4e15, 1e-6, "1970-01-01"),
    "nanoseconds since 1970, in UTC": (3e17, 4e18, 1e-9, "1970-01-01"),
}


def looks_like_stamp(cell: str) -> bool:
    match = re.match(_STAMP, re.sub(_COMPACT, r"\1-\2-\3\4", cell))
    return match is not None and bool(_month(match["first"]) * _month(match["middle"]))


def looks_like_clock(cell: str) -> bool:
    return ":" in cell and re.fullmatch(f"(?i){_CLOCK}", cell) is not None


def parse_stamps(cells: Cells, date_order: str | None, report: Report) -> pd.DatetimeIndex:
    """NaT where a cell holds no time stamp."""
    try:
        return pd.DatetimeIndex(pc.cast(cells, pa.timestamp("us")).to_numpy())
    except pa.ArrowInvalid:
        cells = pc.utf8_trim_whitespace(pc.utf8_normalize(cells, "NFKC"))
    fields = pc.extract_regex(pc.replace_substring_regex(cells, _COMPACT, r"\1-\2-\3\4"), _STAMP)

    def field(name: str) -> pd.Categorical:
        return pd.Categorical(pc.struct_field(fields, name).dictionary_encode().to_pandas())

    def number(name: str, parse: object = _number) -> np.ndarray:
        return np.asarray(field(name).map(parse, na_action="ignore"), dtype=float)  # type: ignore[arg-type]

    first, middle, last = number("first", _month), number("middle", _month), number("last")
    named_first, named_middle = (number(name, str.isdecimal) == 0 for name in ("first", "middle"))
    days = _dates(first, middle, last, named_first, named_middle, date_order, cells, report)

    half = number("half", lambda text: {"a": 0, "p": 12}.get(text.lower(), np.nan))
    hour = np.where(np.isnan(half), number("hour"), number("hour") % 12 + half)
    minute, second = number("minute"), number("second")
    seconds = np.where(
        (hour <= 24) & (minute < 60) & (second < 61), 3600 * hour + 60 * minute + second, np.nan
    )
    stamps = days + pd.to_timedelta(np.round(seconds * 1e6), unit="us")
    return _in_zone(stamps.as_unit("us"), number("zone", _offset), report)


def serial_stamps(values: np.ndarray, report: Report) -> pd.DatetimeIndex | None:
    """The times that a column of numbers stands for, where it can be Excel days or an epoch."""
    known = values[~np.isnan(values)]
    for kind, (low, high, unit, origin) in _SERIALS.items():
        if known.size and low <= np.median(known) < high:
            report.assumed.append(f"The times are {kind}.")
            milliseconds = np.where((values >= low) & (values < high), values * unit * 1e3, np.nan)
            # An Excel day number is often saved with too few digits for exact seconds.
            milliseconds = milliseconds.round(-3 if unit > 1 else 0)
            return (pd.Timestamp(origin) + pd.to_timedelta(milliseconds, unit="ms")).as_unit("us")
    return None


def _dates(
    first: np.ndarray,
    middle: np.ndarray,
    last: np.ndarray,
    named_first: np.ndarray,
    named_middle: np.ndarray,
    date_order: str | None,
    cells: Cells,
    report: Report,
) -> pd.DatetimeIndex:
    def changes(values: np.ndarray) -> int:
        return int(np.count_nonzero(np.diff(values[~np.isnan(values)])))

    # With two-digit years, the year is the end that changes less often.
    short_year_first = changes(last) > max(changes(first), changes(middle)) and changes(first) < 2
    year_first = (first > 31) | ((last < 32) & short_year_first & ~named_first)
    year = np.where(year_first, first, last)
    year = np.where(year < 100, year + np.where(year < 70, 2000, 1900), year)

    def read_as(order: str) -> pd.DatetimeIndex:
        month_first = ~year_first & (named_first | (~named_middle & (order == "mdy")))
        month = np.where(month_first, first, middle)
        day = np.where(year_first, last, np.where(month_first, middle, first))
        parts = pd.DataFrame({"year": year, "month": month, "day": day}).fillna(0)
        return pd.DatetimeIndex(pd.to_datetime(parts, errors="coerce"))

    readings = {order: read_as(order) for order in DATE_ORDERS}
    if readings["dmy"].equals(readings["mdy"]):
        return readings["dmy"]
    # The rows that can be read in this order alone.
    only = {
        order: np.flatnonzero(readings[order].notna() > readings[other].notna())
        for order, other in (("dmy", "mdy"), ("mdy", "dmy"))
    }
    for order, other in (("dmy", "mdy"), ("mdy", "dmy")):
        if only[other].size and (only[order].size or date_order == order):
            raise InputError(
                f"The date “{cells[only[other][0]]}” cannot be read {DATE_ORDERS[order]}, "
                + (f"as “{cells[only[order][0]]}” must be." if only[order].size else "as asked.")
                + " Use one date order for the whole file."
            )
    order = date_order or next((order for order in only if only[order].size), "")
    if not order:
        example = cells[int(np.argmax((readings["dmy"] != readings["mdy"]) & ~np.isnan(year)))]
        raise AmbiguityError(
            f"Dates such as “{example}” could have the day or the month first.",
            "date_order",
            DATE_ORDERS,
        )
    report.assumed.append(f"The dates are read {DATE_ORDERS[order]}.")
    return readings[order]


def _in_zone(stamps: pd.DatetimeIndex, offsets: np.ndarray, report: Report) -> pd.DatetimeIndex:
    seen = np.unique(offsets[stamps.notna()])
    if np.isnan(seen).all():
        return stamps
    if np.isnan(seen).any():
        raise InputError("Some time stamps have a UTC offset and some have none. Use one form.")
    utc = (stamps - pd.to_timedelta(offsets, unit="m")).tz_localize("UTC").as_unit("us")
    if len(seen) > 1:
        report.assumed.append("The UTC offset changes, so the times are shown in UTC.")
        return utc
    return utc.tz_convert(timezone(timedelta(minutes=seen[0])))


def _number(text: str) -> float:
    return float(text.replace(",", ".") or 0)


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
