"""The settings of a fit."""

import math
from numbers import Real
from typing import Literal, get_args

from msgspec import Struct

from tkdash.analytics.methods import METHODS
from tkdash.errors import InputError

Limits = Literal["calibrated", "formula"]


class Settings(Struct, frozen=True):
    """None stands for a value to choose from the training data."""

    method: str
    width: float | None = None
    components: int | None = None
    residual_components: int | None = None
    confidence: float = 0.99
    limits: Limits = "calibrated"
    distance_weight: float | None = None
    similarity_threshold: float | None = None

    @property
    def mu(self) -> float:
        """The weight of distance in SM-KPCA's similarity. By default, as much as the angle."""
        return 0.5 if self.distance_weight is None else self.distance_weight

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"There is no method {self.method!r}. Use {', '.join(METHODS)}.")
        method = METHODS[self.method]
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
