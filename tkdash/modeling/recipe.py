"""Everything that decides a fit, in a form that can be stored."""

import pandas as pd
from msgspec import Struct, structs

from tkdash.analytics.settings import Limits
from tkdash.modeling.fitting import fit
from tkdash.modeling.model import Model
from tkdash.modeling.timeline import Period, in_periods
from tkdash.progress import Progress, silent


class Recipe(Struct, frozen=True):
    """The periods to learn from, and the arguments of `fit`."""

    normal: list[Period] = []
    excluded: list[Period] = []
    method: str | None = None
    quality: list[str] = []
    tags: list[str] | None = None
    width: float | None = None
    components: int | None = None
    residual_components: int | None = None
    confidence: float = 0.99
    limits: Limits = "calibrated"

    def fit(self, frame: pd.DataFrame, progress: Progress = silent) -> Model:
        arguments = structs.asdict(self)
        rows = in_periods(frame.index, arguments.pop("normal"), arguments.pop("excluded"))
        return fit(frame if rows.all() else frame[rows], **arguments, progress=progress)
