"""Text cells to numbers."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tkdash.analytics.screening import ERROR_VALUES
from tkdash.errors import AmbiguityError
from tkdash.historian.blocks import Column
from tkdash.historian.choices import OPTIONS
from tkdash.historian.report import Report
from tkdash.historian.sheets import Cells

_PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_ANY_STYLE = re.compile(r"[(+\-−]?[.,]?\d[\d.,'’\s]*([eE][+-]?\d+)?[)\-]?\s?%?")
_NO_READING = re.compile(
    r"(?i)^(#[a-z]|\[-\d+\]|[<>]\s?\d|-+$|n/?a$|nan$|null$|bad($|[ _,]))|"
    r"time ?out|no (good )?data|not connect|"
    r"comm fail|pending|scratched|pt created|outrange|beyond 1e30"
)
_WITH_UNIT = re.compile(r"[-+]?[\d.,]*\d\s?([^\d\s.,].{0,9})")
_MOST_GRADES, _SAMPLE = 20, 100
_TRUTHS = dict.fromkeys(["true", "wahr", "vrai", "verdadero", "vero", "waar"], 1.0)
_TRUTHS |= dict.fromkeys(["false", "falsch", "faux", "falso", "onwaar"], 0.0)
_ERROR_CODES = np.outer([1, -1], [*ERROR_VALUES, 999.25, 999.9, 9999.9, 9999.99, 9_999_999])
# How many times its other readings a code must be. A high one may be a meter at its top.
_BELOW_ALL, _ABOVE_ALL = 5, 50
# Historians write values such as 3.4e38 where they have none.
_LARGEST = 1e30


def _styled(decimal: str, thousands: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands} '’]\d{{3}})+)"
    return rf"^[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?$"


_STYLES = {".": _styled(".", ","), ",": _styled(",", ".")}


@dataclass(frozen=True)
class Numbers:
    values: NDArray[np.float64]
    text: Counter[str]
    """The wordings of the cells that hold no reading."""


def looks_numeric(cell: str) -> bool:
    return _ANY_STYLE.fullmatch(cell) is not None


def decimal_marks(columns: list[Cells], given: str | None, line: int, report: Report) -> list[str]:
    """Each column's decimal mark: by its own cells, or where 1,234 is all it shows, the file's."""
    votes = [_votes(column) for column in columns]
    sure = Counter(mark for mark, _ in votes if mark)
    fallback = given or (sure.most_common(1)[0][0] if sure else None)
    for mark, example in votes:
        if not mark and not fallback and "," in example:
            raise AmbiguityError(
                f"Numbers such as “{example}”, from line {line} on, could have a decimal comma "
                "or a thousands comma.",
                "decimal",
                OPTIONS["decimal"],
            )
    report.settled["decimal"] = fallback or "."
    if fallback == "," or "," in sure:
        report.assume("Numbers have a decimal comma.")
    return [mark or fallback or "." for mark, _ in votes]


def as_column(cells: Cells, numbers: Numbers, report: Report) -> Column:
    """The numbers; or for a tag that has only wordings, and not all of them errors, its states."""
    errors = {text: count for text, count in numbers.text.items() if is_no_reading(text)}
    if len(errors) == len(numbers.text) or not np.isnan(numbers.values).all():
        report.count_text(numbers.text)
        return _without_error_codes(numbers.values, report)
    report.count_text(errors)
    states = pc.utf8_trim_whitespace(cells).to_pandas()
    states = pd.Categorical(states.mask(states.isin(["", *errors])))
    truths = [_TRUTHS.get(state.lower()) for state in states.categories]
    return states if None in truths else np.array([*truths, np.nan])[states.codes]


def without_unit(cells: Cells) -> tuple[Cells, str]:
    """The cells, less a unit that follows most of their numbers, and that unit."""
    sample = cells[:_SAMPLE].to_pylist() + cells[-_SAMPLE:].to_pylist()
    sample = [text for cell in sample if (text := cell.strip()) and not is_no_reading(text)]
    matches = (_WITH_UNIT.fullmatch(text) for text in sample if not looks_numeric(text))
    units = Counter(match[1] for match in matches if match)
    unit, count = next(iter(units.most_common(1)), ("", 0))
    # A few grades such as "2.70 mm" are states.
    if 2 * count <= len(sample) or len(pc.unique(cells)) <= min(
        _MOST_GRADES, max(len(cells) / 2, 2)
    ):
        return cells, ""
    return pc.replace_substring_regex(cells, rf"(\d)\s?\Q{unit}\E\s*$", r"\1"), unit


def _without_error_codes(values: NDArray[np.float64], report: Report) -> NDArray[np.float64]:
    """Loggers write numbers such as -9999 where they have no reading."""
    if not max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0)) >= 999:
        return values
    coded = np.isin(values, _ERROR_CODES)
    if coded.any():
        low, high = np.nanquantile(np.append(values[~coded], 0), [0.001, 0.999])
        coded &= (values < _BELOW_ALL * min(low, 0)) | (values > _ABOVE_ALL * max(high, -low))
        codes, counts = np.unique(values[coded], return_counts=True)
        report.count_text({f"{code:.10g}": int(n) for code, n in zip(codes, counts, strict=True)})
        values = np.where(coded, np.nan, values)
    return values


def is_no_reading(text: str) -> bool:
    return _NO_READING.search(text) is not None


def parse_numbers(cells: Cells, decimal: str) -> Numbers:
    text: Counter[str] = Counter()
    pieces = [_parse_piece(piece, decimal, text) for piece in cells.chunks]
    values = np.concatenate([np.empty(0), *pieces])
    absurd = np.abs(values) >= _LARGEST
    if absurd.any():
        text["a value beyond 1e30"] += int(absurd.sum())
        values[absurd] = np.nan
    del text[""]
    return Numbers(values, text)


def _parse_piece(cells: pa.Array, decimal: str, text: Counter[str]) -> NDArray[np.float64]:
    if decimal == ".":
        try:
            return np.asarray(pc.cast(cells, pa.float64()))
        except pa.ArrowInvalid:
            plain = pc.match_substring_regex(cells, _PLAIN)
    else:
        plain = pc.match_substring_regex(cells, _PLAIN.replace(r"\.", ","))
    values = np.array(_cast(pc.replace_substring(cells, ",", "."), plain))

    others = pc.invert(plain)
    original = cells.filter(others)
    tidy = _tidy(original)
    valid = pc.match_substring_regex(tidy, _STYLES[decimal])
    digits = pc.replace_substring_regex(tidy, r"[ '’,]" if decimal == "." else r"[ '’.]", "")
    values[np.asarray(others)] = _cast(pc.replace_substring(digits, ",", "."), valid)
    wordings = pc.utf8_trim_whitespace(original.filter(pc.invert(valid)))
    text.update({row["values"]: row["counts"] for row in pc.value_counts(wordings).to_pylist()})
    return values


def _cast(cells: pa.Array, valid: pa.Array) -> NDArray[np.float64]:
    return np.asarray(pc.cast(pc.if_else(valid, cells, None), pa.float64()))


def _tidy(cells: Cells) -> Cells:
    """Plain digits and spaces, no percent sign, and the minus sign in front."""
    cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "−", "-")
    cells = pc.utf8_trim(cells, " \t%")
    return pc.replace_substring_regex(cells, r"^\((.+)\)$|^(.+)-$", r"-\1\2")


def _votes(cells: Cells) -> tuple[str | None, str]:
    """The only mark that most cells allow, if any, and a cell that holds a mark."""
    for sample in (cells[:200], cells):
        marked = _tidy(sample.filter(pc.match_substring_regex(sample, "[.,]")))
        point, comma = (np.asarray(pc.match_substring_regex(marked, _STYLES[m])) for m in ".,")
        if point.sum() != comma.sum():
            return ".,"[int(comma.sum() > point.sum())], ""
    return None, marked[int(point.argmax())].as_py() if point.any() else ""
