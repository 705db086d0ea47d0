"""From usable columns to each mode's history."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from tkdash.analytics.arrays import Array, Codes, Mask, known_values, stretches
from tkdash.analytics.detector import too_many_missing
from tkdash.analytics.history import History, standardise_history
from tkdash.analytics.modes.settling import unsettled_rows
from tkdash.analytics.scaling import scale_floor
from tkdash.analytics.screening import is_constant, upset_rows
from tkdash.analytics.settings import Settings
from tkdash.errors import InputError
from tkdash.modeling.columns import Columns, require_rows
from tkdash.modeling.lab_results import LabSettings, Matched, match_results
from tkdash.modeling.modes import AUTOMATIC, Label, automatic_modes, labelled_modes
from tkdash.modeling.tags import listing
from tkdash.modeling.timeline import Period, clock, follows_gap, periods_of, usual_step


@dataclass(frozen=True)
class TrainingSet:
    columns: Columns
    modes: list[Label]
    histories: list[History]
    """One for each mode, or a single one."""
    longest_change: int
    suspect: list[Period]
    matches_lab: bool
    notes: list[str]


class _LeftOut(NamedTuple):
    incomplete: Mask
    unsettled: Mask
    upset: Mask


def training_set(
    frame: pd.DataFrame, columns: Columns, mode: str | None, settings: Settings, lab: LabSettings
) -> TrainingSet:
    codes, modes = _modes(frame, columns, mode)
    times = clock(frame.index)
    restart = follows_gap(times, usual_step(times))
    times = np.arange(len(frame), dtype=float) if np.isnan(times).any() else times
    steady = np.maximum.accumulate(times)

    # The papers' limits are for exactly the rows given.
    screened = settings.limits == "calibrated"
    left_out = _left_out(columns, codes, restart, screened)
    matched = Matched(columns.measured, 0, [])
    if columns.quality and (screened or lab != LabSettings()):
        stamped = isinstance(frame.index, pd.DatetimeIndex)
        matched = match_results(
            columns.process, columns.measured, steady, ~left_out.incomplete, lab, stamped=stamped
        )
    columns = replace(columns, measured=matched.quality)

    kept = np.where(np.any(left_out, axis=0), -1, codes)
    groups = [np.flatnonzero(kept == code) for code in range(max(len(modes), 1))]
    for code, rows in enumerate(groups):
        _require_variation(columns, rows, modes[code] if modes else None, alone=len(groups) == 1)
    histories = _histories(columns, groups, restart)
    if matched.window:
        histories = [
            history.averaged(steady[rows], matched.window)
            for history, rows in zip(histories, groups, strict=True)
        ]
    return TrainingSet(
        columns,
        modes,
        histories,
        longest_change=int(np.diff(stretches(left_out.unsettled)).max(initial=0)),
        suspect=periods_of(frame.index, stretches(left_out.upset).tolist()),
        matches_lab=bool(matched.notes),
        notes=matched.notes + _notes(columns, codes, left_out),
    )


def _left_out(columns: Columns, codes: Codes, restart: Mask, screened: bool) -> _LeftOut:
    incomplete = too_many_missing(np.isnan(columns.process).sum(axis=1), len(columns.tags))
    unsettled, upset = np.zeros((2, len(codes)), dtype=bool)
    if screened:
        if codes.max() > 0:
            unsettled = unsettled_rows(columns.process, codes, restart)
        for code in range(codes.max() + 1):
            if (rows := np.flatnonzero((codes == code) & ~incomplete & ~unsettled)).size:
                upset[rows] = upset_rows(_taken(columns.process, rows)) & ~columns.trusted[rows]
    return _LeftOut(incomplete, unsettled, upset)


def _notes(columns: Columns, codes: Codes, left_out: _LeftOut) -> list[str]:
    counts = columns.blanked | {
        "Rows left out because most readings are missing": left_out.incomplete.sum(),
        "Rows left out because they have no mode": (codes < 0).sum(),
        "Rows left out while the plant changed mode": left_out.unsettled.sum(),
        "Rows left out as a shutdown or an upset": left_out.upset.sum(),
    }
    return [f"{what}: {count:,}." for what, count in counts.items() if count]


def _histories(columns: Columns, groups: list[Codes], restart: Mask) -> list[History]:
    parts = [_taken(columns.process, rows) for rows in groups]
    floor = scale_floor(parts) if len(groups) > 1 else 0.0
    return [
        standardise_history(
            part, columns.measured[rows], _restarts(rows, restart), columns.trusted[rows], floor
        )
        for rows, part in zip(groups, parts, strict=True)
    ]


def _modes(frame: pd.DataFrame, columns: Columns, mode: str | None) -> tuple[Codes, list[Label]]:
    if mode is None:
        return np.zeros(len(frame), dtype=np.intp), []
    return automatic_modes(columns.process) if mode == AUTOMATIC else labelled_modes(frame, mode)


def _taken(values: Array, rows: Codes) -> Array:
    """Without a copy where that is every row, and still tag by tag in memory."""
    return values if len(rows) == len(values) else values.T.take(rows, axis=-1).T


def _restarts(rows: Codes, restart: Mask) -> Mask:
    """The rows that do not follow straight on from the one before, unless nearly all are such."""
    broken = restart[rows] | (np.diff(rows, prepend=rows[0]) > 1)
    if broken.mean() > 0.5:
        broken[:] = False
    broken[0] = True
    return broken


def _require_variation(columns: Columns, rows: Codes, label: Label | None, *, alone: bool) -> None:
    where, way_out = "", "Choose a longer period, or put irregular tags on one time step."
    if label is not None:
        where, way_out = f" in the mode {label!r}", "Add rows, merge it or leave that mode out."
    require_rows(len(rows), f"usable rows{where}", way_out)
    measured = columns.measured[rows]
    measured = measured[~np.isnan(measured).any(axis=1)]
    require_rows(len(measured), f"rows with a value for {listing(columns.quality)}{where}", way_out)
    for tag, column in zip(columns.quality, measured.T, strict=True):
        if is_constant(column):
            raise InputError(f"The quality tag {tag!r} never varies{where}. Choose another.")
    varying = 0
    for tag, column in zip(columns.tags, columns.process.T, strict=True):
        known = known_values(_taken(column, rows))
        varying += (varies := known.size > 1 and not is_constant(known))
        if known.size < 2 or (alone and not varies):
            raise InputError(f"The tag {tag!r} has too few usable readings{where}. Leave it out.")
    if varying < 2:
        raise InputError(f"Fewer than 2 tags vary{where}. Leave that mode out.")
