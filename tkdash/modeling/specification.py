"""Specification limits of quality tags."""

from collections.abc import Mapping

import numpy as np

from tkdash.analytics.arrays import Array
from tkdash.errors import InputError
from tkdash.modeling.modes import Label
from tkdash.modeling.tags import listing

Range = tuple[float | None, float | None]
Specification = Mapping[str, Range | Mapping[str, Range]]
"""For each quality tag its lowest and highest value, or those for each mode."""


def specification_limits(
    given: Specification, quality: list[str], modes: list[Label]
) -> list[Array]:
    """For each mode, or for the one model, the low and the high limits of all quality tags."""
    if unknown := [tag for tag in given if tag not in quality]:
        raise InputError(f"{listing(unknown)} has a specification, but is no quality tag here.")
    names = [str(mode) for mode in modes] or [""]
    limits = np.full((len(names), 2, len(quality)), np.inf) * [[-1], [1]]
    for tag, ranges in given.items():
        by_mode = ranges if isinstance(ranges, Mapping) else dict.fromkeys(names, ranges)
        for mode, (low, high) in by_mode.items():
            if str(mode) not in names:
                raise InputError(
                    f"{tag!r} has a specification for {mode!r}, which is no mode here."
                )
            ends = [-np.inf if low is None else low, np.inf if high is None else high]
            if not ends[0] < ends[1]:
                raise InputError(f"The low specification limit of {tag!r} must be below the high.")
            limits[names.index(str(mode)), :, quality.index(tag)] = ends
    return list(limits)
