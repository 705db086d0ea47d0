"""What is watched by a fixed rule: specification limits, and tags that never moved or parted."""

from collections.abc import Mapping, Sequence

import numpy as np

from tkdash.analytics.detector import Detector, Evidence
from tkdash.analytics.evidence.constants import NO_TWIN, Constants
from tkdash.analytics.evidence.specification import MEASURED, Specification
from tkdash.analytics.settings import Limit
from tkdash.errors import InputError
from tkdash.modeling.modes import Label

Range = tuple[float | None, float | None]
Ranges = Mapping[str, Range | Mapping[str, Range]]
"""For each tag its lowest and highest value, or those for each mode."""

# How far a constant may move, as a share of itself, and a twin, in standard deviations.
_OF_ITS_LEVEL, _OF_ITS_SPREAD = 0.01, 0.5
_ABOUT_ZERO = 1e-6


def as_limits(given: Ranges) -> list[Limit]:
    try:
        return [
            Limit(str(tag), open_or(low), open_or(high), str(mode))
            for tag, ranges in given.items()
            for mode, (low, high) in (
                ranges.items() if isinstance(ranges, Mapping) else [("", ranges)]
            )
        ]
    except AttributeError, TypeError, ValueError:
        raise InputError('A specification gives each tag two limits: {"G": (4.7, None)}.') from None


def open_or(end: float | None) -> float | None:
    return None if end is None or np.isinf(end) else float(end)


def check_limits(limits: Sequence[Limit], modes: Sequence[Label]) -> None:
    for limit in limits:
        if limit.mode and limit.mode not in map(str, modes):
            raise InputError(
                f"{limit.tag!r} has a specification for {limit.mode!r}, which is no mode here."
            )
        low, high = _ends(limit)
        if not low < high:
            raise InputError(
                f"The low specification limit of {limit.tag!r} must be below the high."
            )


def specification(
    limits: Sequence[Limit], mode: str, detector: Detector, inputs: list[str], quality: list[str]
) -> list[Evidence]:
    """A limit for this mode replaces one for all modes."""
    own = {each.tag: each for name in ("", mode) for each in limits if each.mode == name}
    if not own:
        return []
    scales = dict(zip(inputs, detector.normal.scaling.scale, strict=False))
    scales |= zip(quality, detector.quality.scaling.scale, strict=True)
    ends = np.array([_ends(limit) for limit in own.values()])
    sizes = (
        _OF_ITS_LEVEL * np.abs(np.nan_to_num(ends, posinf=0, neginf=0)).max(axis=1) + _ABOUT_ZERO
    )
    return [
        Specification(
            columns=np.array([inputs.index(tag) for tag in own]),
            predictions=np.array(
                [quality.index(tag) if tag in quality else MEASURED for tag in own]
            ),
            low=ends[:, 0].copy(),
            high=ends[:, 1].copy(),
            scale=np.array([scales.get(tag, size) for tag, size in zip(own, sizes, strict=True)]),
            is_per_mode=np.array([bool(limit.mode) for limit in own.values()]),
        )
    ]


def constants(
    fixed: Mapping[str, float | str], detector: Detector, inputs: list[str]
) -> list[Evidence]:
    """`fixed` has each tag's level, or the process tag that it repeats."""
    scales = detector.normal.scaling.scale
    rows = [
        (inputs.index(tag), inputs.index(to), 0, _OF_ITS_SPREAD * scales[inputs.index(to)])
        if isinstance(to, str)
        else (inputs.index(tag), NO_TWIN, to, max(_OF_ITS_LEVEL * abs(to), _ABOUT_ZERO))
        for tag, to in fixed.items()
    ]
    return [Constants(*map(np.array, zip(*rows, strict=True)))] if rows else []


def _ends(limit: Limit) -> tuple[float, float]:
    return -np.inf if limit.low is None else limit.low, np.inf if limit.high is None else limit.high
