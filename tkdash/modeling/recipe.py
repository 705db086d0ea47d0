"""Everything that decides a fit, in a form that can be stored."""

import numpy as np
import pandas as pd
from msgspec.structs import replace

from tkdash.analytics.arrays import Array, Mask
from tkdash.analytics.settings import Settings
from tkdash.modeling.calculations import with_calculated
from tkdash.modeling.columns import usable_columns
from tkdash.modeling.fitting import fit_with
from tkdash.modeling.model import Model
from tkdash.modeling.modes import ModeRule
from tkdash.modeling.tags import locate
from tkdash.modeling.timeline import Period, in_periods, pace_of
from tkdash.modeling.training_set import running_rows
from tkdash.progress import Progress, silent

_MODE_COLUMN = "(mode)"


class Recipe(Settings, frozen=True, kw_only=True):
    """The settings of a fit, with the rows to learn from and their modes."""

    normal: list[Period] = []
    excluded: list[Period] = []
    faults: list[Period] = []
    """Excluded too, and used to judge sensitivity."""
    modes: ModeRule | None = None
    adjustable: list[str] = []
    """The tags that the Quality page offers to move at first."""

    def fit(self, frame: pd.DataFrame, progress: Progress = silent) -> Model:
        return self.fit_table(*self.training_table(frame), progress)

    def fit_table(self, table: pd.DataFrame, mode: str | None, progress: Progress) -> Model:
        settings = Settings(**{name: getattr(self, name) for name in Settings.__struct_fields__})
        return fit_with(table, settings, mode, progress)

    def rows(self, frame: pd.DataFrame) -> Mask:
        return in_periods(frame.index, self.normal, self.excluded + self.faults)

    def found_modes(self, table: pd.DataFrame, rule: ModeRule) -> pd.Categorical:
        def process() -> Array:
            return usable_columns(running, replace(self, method="pca"), None).process

        runs = running_rows(table, self, pace_of(table.index))[1]
        found = rule.found(running := table if runs.all() else table[runs], process)
        codes = np.full(len(table), -1)
        codes[runs] = found.codes
        return pd.Categorical.from_codes(codes, dtype=found.dtype)

    def training_table(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, str | None]:
        """The rows to learn from, and the name of the column that labels their modes."""
        frame, rows, rule = with_calculated(frame, self.calculated), self.rows(frame), self.modes
        table = frame if rows.all() else frame[rows]
        if rule is None:
            return table, None
        labels, column = rule.named(self.found_modes(table, rule)), _MODE_COLUMN
        if rule.source == "tag" and not rule.edges:
            column = table.columns[locate(table.columns.tolist(), [rule.tag])[0]]
        table = table.copy(deep=False)
        table[column] = labels
        # A stop has no mode, but its rows tell where a start-up begins.
        return table[labels.notna() | ~running_rows(table, self, pace_of(table.index))[1]], column
