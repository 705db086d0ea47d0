"""Everything that decides a fit, in a form that can be stored."""

from typing import Any

import pandas as pd
from msgspec import Struct, structs

from tkdash.analytics.arrays import Array, Mask
from tkdash.analytics.settings import Limits, Settings
from tkdash.modeling.columns import usable_columns
from tkdash.modeling.fitting import fit
from tkdash.modeling.mode_rule import ModeRule
from tkdash.modeling.model import Model
from tkdash.modeling.tags import locate
from tkdash.modeling.timeline import Period, in_periods
from tkdash.progress import Progress, silent

_MODE_COLUMN = "(mode)"


class Limit(Struct, frozen=True):
    """A quality tag's specification, in one mode or in all."""

    tag: str
    low: float | None
    high: float | None
    mode: str = ""


class Recipe(Struct, frozen=True):
    """The rows to learn from, their modes, and the other arguments of `fit`."""

    normal: list[Period] = []
    excluded: list[Period] = []
    faults: list[Period] = []
    """Excluded too, and used to judge sensitivity."""
    trusted: list[Period] = []
    modes: ModeRule | None = None
    method: str | None = None
    quality: list[str] = []
    tags: list[str] | None = None
    width: float | None = None
    components: int | None = None
    residual_components: int | None = None
    distance_weight: float | None = None
    similarity_threshold: float | None = None
    lab_delay: str | None = None
    lab_window: str | None = None
    specification: list[Limit] = []
    confidence: float = 0.99
    limits: Limits = "calibrated"

    def fit(self, frame: pd.DataFrame, progress: Progress = silent) -> Model:
        return self.fit_table(*self.training_table(frame), progress)

    def fit_table(self, table: pd.DataFrame, mode: str | None, progress: Progress) -> Model:
        arguments = structs.asdict(self)
        for own in ("normal", "excluded", "faults", "modes", "specification"):
            del arguments[own]
        limits: dict[str, Any] = {}
        for limit in self.specification:
            ends = (limit.low, limit.high)
            limits[limit.tag] = (
                {**limits.get(limit.tag, {}), limit.mode: ends} if limit.mode else ends
            )
        return fit(table, mode=mode, specification=limits, **arguments, progress=progress)

    def rows(self, frame: pd.DataFrame) -> Mask:
        return in_periods(frame.index, self.normal, self.excluded + self.faults)

    def found_modes(self, table: pd.DataFrame, rule: ModeRule) -> pd.Categorical:
        def process() -> Array:
            return usable_columns(table, Settings("pca"), self.quality, self.tags, None).process

        return rule.found(table, process)

    def training_table(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, str | None]:
        """The rows to learn from, and the name of the column that labels their modes."""
        rows, rule = self.rows(frame), self.modes
        table = frame if rows.all() else frame[rows]
        if rule is None:
            return table, None
        labels, column = rule.named(self.found_modes(table, rule)), _MODE_COLUMN
        if rule.source == "tag" and not rule.edges:
            column = table.columns[locate(table.columns.tolist(), [rule.tag])[0]]
        table = table.copy(deep=False)
        table[column] = labels
        return table[labels.notna()], column
