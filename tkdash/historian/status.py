"""Quality columns, which say whether a reading can be trusted."""

import re
from unicodedata import normalize

import numpy as np

from tkdash.errors import AmbiguityError
from tkdash.historian.choices import Choices
from tkdash.historian.report import Report, StatusCode
from tkdash.historian.sheets import Cells, encode

STATUS_WORD = re.compile(
    r"(?i)[\W_]*(opc)?[\W_]*(qualit(y|ät|é)|q?status|validity|valid)([ _]?(code|flag))?$"
)
FLAG_WORD = re.compile(r"(?i)^(is[ _]?)?(good|bad|questionable)$")

_GOOD = re.compile(r"(?i)good|ok\b|valid|true|gut|bon|normal|final|approved|authori[sz]ed|complete")
_PLAINLY_STATUS = re.compile(r"(?i)good|bad|uncertain|192$")
_MOST_CODES = 50


def holds_status_codes(name: str, cells: Cells) -> bool:
    """Beside a tag, "Pump status" may be a state of the plant; these codes never are."""
    codes = [code.strip() for code in cells.unique()[: _MOST_CODES + 1].to_pylist()]
    plain = re.search("(?i)validity|opc|qstatus", name) or any(map(_PLAINLY_STATUS.match, codes))
    return len(codes) <= _MOST_CODES and bool(plain)


def trusted(name: str, cells: Cells, choices: Choices, report: Report) -> np.ndarray:
    """Which readings the column calls good. The mapping goes into the report."""
    positions, distinct = encode(cells)
    codes = [normalize("NFKC", code).strip().removesuffix(".0") for code in distinct.to_pylist()]
    counts = np.bincount(positions, minlength=len(codes))
    if choices.good_codes is not None:
        good = [not code or code in choices.good_codes for code in codes]
    else:
        good = _usual_meaning(name.lower(), codes, counts)
    for code, is_good, count in zip(codes[:_MOST_CODES], good, counts.tolist(), strict=False):
        if code:
            report.status_codes.setdefault(code, StatusCode(is_good, 0)).readings += count
    return np.asarray(np.array(good, dtype=bool).take(positions))


def _usual_meaning(name: str, codes: list[str], counts: np.ndarray) -> list[bool]:
    if FLAG_WORD.match(name):
        return [(code.lower() in ("true", "1", "yes")) == name.endswith("good") for code in codes]
    codes = [
        str(int(code, 16)) if re.fullmatch(r"(?i)0x[\da-f]+", code) else code for code in codes
    ]
    numbers = {int(code): int(n) for code, n in zip(codes, counts, strict=True) if code.isdecimal()}
    if "valid" in name:  # WinCC
        good = {1}
    elif any(number >= 2**30 for number in numbers):  # OPC UA
        good = {number for number in numbers if number < 2**30}
    elif "opc" in name or 192 in numbers:  # classic OPC, AVEVA, Ignition
        good = {number for number in numbers if number & 192 == 192 and number < 256}
    elif 100 in numbers:  # Proficy, in percent
        good = {100}
    elif "status" in name and 0 in numbers:  # Aspen IP.21, PI
        good = {0}
    else:
        good = _commonest(name, numbers)

    if (
        not numbers
        and not any(map(_GOOD.match, codes))
        and not any(map(_PLAINLY_STATUS.match, codes))
    ):
        return [True] * len(codes)
    return [int(c) in good if c.isdecimal() else not c or bool(_GOOD.match(c)) for c in codes]


def _commonest(name: str, numbers: dict[int, int]) -> set[int]:
    """0 is good in one system and bad in another, but most readings are good in any."""
    ranked = sorted(numbers, key=lambda number: -numbers[number])
    if ranked[1:] and numbers[ranked[0]] < 2 * numbers[ranked[1]]:
        raise AmbiguityError(
            f"The column “{name}” holds the codes {ranked[0]} and {ranked[1]} about as often, "
            "and either could mean good.",
            "good_codes",
            {str(number): f"{number} is good" for number in ranked[:2]},
        )
    return set(ranked[:1])
