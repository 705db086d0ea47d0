"""The settings of a fit. Python, the command line and stored recipes all take them from here."""

import math
from numbers import Real
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

from tkdash.analytics.methods import METHODS
from tkdash.errors import InputError

Limits = Literal["calibrated", "formula"]


def _about(placeholder: str, description: str) -> Meta:
    return Meta(title=placeholder, description=description)


class Limit(Struct, frozen=True):
    """A tag's specification, in one mode or in all."""

    tag: str
    low: float | None
    high: float | None
    mode: str = ""


class Settings(Struct, frozen=True, kw_only=True):
    """None stands for a value to choose from the training data."""

    method: Annotated[str | None, _about("NAME", f"{', '.join(METHODS)} (default: automatic)")] = (
        None
    )
    quality: Annotated[list[str], _about("TAG", "quality tags")] = []
    tags: Annotated[list[str] | None, _about("TAG", "default: all other usable tags")] = None
    ignored: Annotated[list[str], _about("TAG", "tags to leave out of that default")] = []
    context: Annotated[list[str], _about("TAG", "tags that explain others and never alarm")] = []
    running: Annotated[str | None, _about("CONDITION", "such as 'speed > 1000'")] = None
    start_up: Annotated[str | None, _about("TIME", "not watched for this long after a stop")] = None
    standing_after: Annotated[
        str | None, _about("TIME", "when a steady alarm becomes a standing change (default: 8h)")
    ] = None
    width: Annotated[float | None, _about("C", "kernel width (default: automatic)")] = None
    components: Annotated[int | None, _about("A", "default: automatic")] = None
    residual_components: Annotated[int | None, _about("AR", "default: automatic")] = None
    distance_weight: Annotated[float | None, _about("MU", "for SM-KPCA (default: 0.5)")] = None
    similarity_threshold: Annotated[float | None, _about("EPSILON", "default: automatic")] = None
    lab_delay: Annotated[str | None, _about("TIME", "such as 2h (default: from the data)")] = None
    lab_window: Annotated[str | None, _about("TIME", "average the process over this long")] = None
    lab_turnaround: Annotated[
        str | None, _about("TIME", "how long after its stamp a result is known")
    ] = None
    confidence: Annotated[float, _about("SHARE", "default: 0.99")] = 0.99
    limits: Annotated[Limits, _about("KIND", "calibrated (the default) or formula")] = "calibrated"
    specification: list[Limit] = []
    calculated: dict[str, str] = {}
    trusted: list[tuple[str, str]] = []

    @property
    def chosen(self) -> str:
        """The method's key in `METHODS`."""
        return self.method or ("tkpls" if self.quality else "kpca")

    @property
    def mu(self) -> float:
        """The weight of distance in SM-KPCA's similarity. By default, as much as the angle."""
        return 0.5 if self.distance_weight is None else self.distance_weight

    def check(self) -> None:
        if self.chosen not in METHODS:
            raise InputError(f"There is no method {self.method!r}. Use {', '.join(METHODS)}.")
        method = METHODS[self.chosen]
        if self.limits not in get_args(Limits):
            raise InputError(f"Limits are 'calibrated' or 'formula', not {self.limits!r}.")
        numbers = (self.confidence, self.width, self.distance_weight, self.similarity_threshold)
        if not all(isinstance(number, Real | None) for number in numbers):
            raise InputError("The confidence, c, μ and ε must be numbers.")
        if not 0.5 <= self.confidence < 1:
            raise InputError(
                f"The confidence must be at least 50% and below 100%, not {self.confidence:g}. "
                "The usual value is 0.99, or 99%."
            )
        if self.width is not None and not method.kernel:
            raise InputError(f"{method.label} has no kernel. Leave the width c automatic.")
        if self.width is not None and not 0 < self.width < math.inf:
            raise InputError(f"The width c must be a number above 0, not {self.width}.")
        if self.residual_components is not None and not method.total:
            raise InputError(f"{method.label} has no residual components. Leave Ar automatic.")
        for name, share in (("μ", self.distance_weight), ("ε", self.similarity_threshold)):
            if share is not None and not method.shared:
                raise InputError(f"{name} belongs to SM-KPCA, not {method.label}. Leave it out.")
            if share is not None and not 0 <= share <= 1:
                raise InputError(f"{name} must lie between 0 and 1, not {share}.")
        for name, count in (("A", self.components), ("Ar", self.residual_components)):
            if count is not None and not (hasattr(count, "__index__") and count >= 1):
                raise InputError(f"Components {name} must be a whole number from 1, not {count}.")
