"""From a table to each mode's training rows."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from tkdash.analytics.arrays import Array, Codes, Mask, after_skips, known_values, stretches
from tkdash.analytics.modes.transitions import Transitions, fit_transitions, unsettled_rows
from tkdash.analytics.monitor import too_many_missing
from tkdash.analytics.normal import scale_floor
from tkdash.analytics.policy import Hold
from tkdash.analytics.quality.lab import Lab
from tkdash.analytics.screening import is_constant, lone_upsets, upset_rows
from tkdash.analytics.settings import Settings
from tkdash.analytics.training_rows import TrainingRows, standardised
from tkdash.errors import InputError
from tkdash.modeling.columns import Columns, require_rows, usable_columns
from tkdash.modeling.lab_results import match_results
from tkdash.modeling.modes import AUTOMATIC, Label, automatic_modes, labelled_modes
from tkdash.modeling.running import Running, parse_running
from tkdash.modeling.tags import listing, locate, readings
from tkdash.modeling.timeline import Pace, Period, clock, pace_of, periods_of


@dataclass(frozen=True)
class TrainingSet:
    columns: Columns
    pace: Pace
    running: Running | None
    labels: list[Label]
    modes: list[TrainingRows]
    """A single one where there are no labels."""
    transitions: Transitions | None
    suspect: list[Period]
    lab: Lab
    notes: list[str]


class _LeftOut(NamedTuple):
    incomplete: Mask
    unsettled: Mask
    upset: Mask


def training_set(frame: pd.DataFrame, settings: Settings, mode: str | None) -> TrainingSet:
    pace, rows = pace_of(frame.index), len(frame)
    running, runs = running_rows(frame, settings, pace)
    frame = frame if runs.all() else frame[runs]
    columns = usable_columns(frame, settings, mode)
    codes, labels = _modes(frame, columns, mode)

    restart, times = pace.breaks(clock(frame.index)), pace.own_clock(frame.index)
    left_out = _left_out(columns, codes, restart, settings.limits == "calibrated")
    results, lab, lab_notes = match_results(columns, times, ~left_out.incomplete, settings, pace)
    columns = replace(columns, measured=results)

    kept = np.where(np.any(left_out, axis=0), -1, codes)
    groups = [np.flatnonzero(kept == code) for code in range(max(len(labels), 1))]
    for code, group in enumerate(groups):
        _require_variation(columns, group, labels[code] if labels else None, alone=len(groups) == 1)
    modes = _standardised(
        columns, groups, lab.clock(times, {}), restart, _context(frame, columns, settings)
    )
    modes = [each.averaged(lab.window) for each in modes] if lab.window else modes

    normals = [each.normal for each in modes]
    counts = {
        "while the plant was stopped or starting up": rows - len(frame),
        "because most readings are missing": left_out.incomplete.sum(),
        "because they have no mode": (codes < 0).sum(),
        "while the plant changed mode": left_out.unsettled.sum(),
        "as a shutdown or an upset": left_out.upset.sum(),
    }
    notes = [f"Rows left out {why}: {count:,}." for why, count in counts.items() if count]
    return TrainingSet(
        columns,
        pace,
        running,
        labels,
        modes,
        transitions=fit_transitions(columns.process, left_out.unsettled, normals)
        if labels
        else None,
        suspect=periods_of(frame.index, stretches(left_out.upset).tolist()),
        lab=lab,
        notes=lab_notes + columns.notes + notes,
    )


def running_rows(
    frame: pd.DataFrame, settings: Settings, pace: Pace
) -> tuple[Running | None, Mask]:
    """The running condition, and the rows outside stops and start-ups."""
    if not settings.running:
        if settings.start_up:
            raise InputError("A start-up follows a stop, so it needs a running condition too.")
        return None, np.ones(len(frame), dtype=bool)
    names = list(map(str, frame.columns))
    start_up = pace.length(settings.start_up, "The start-up") if settings.start_up else 0
    running = parse_running(settings.running, names, start_up)
    values = readings(frame, locate(names, running.tags))
    if blank := [
        tag for tag, each in zip(running.tags, values.T, strict=True) if np.isnan(each).all()
    ]:
        raise InputError(f"The running condition needs numbers, and {listing(blank)} holds none.")
    runs = running.holds(values, pace.own_clock(frame.index), {}) == Hold.NONE
    require_rows(int(runs.sum()), "rows in which the plant runs", "Check the running condition.")
    return running, runs


def _left_out(columns: Columns, codes: Codes, restart: Mask, screened: bool) -> _LeftOut:
    """The papers' limits are for exactly the rows given, so those are not `screened`."""
    incomplete = too_many_missing(np.isnan(columns.process).sum(axis=1), len(columns.tags))
    unsettled, upset = np.zeros((2, len(codes)), dtype=bool)
    if screened:
        if codes.max() > 0:
            unsettled = unsettled_rows(columns.process, codes, restart)
        for code in range(codes.max() + 1):
            if (rows := np.flatnonzero((codes == code) & ~incomplete & ~unsettled)).size:
                own = _taken(columns.process, rows)
                upset[rows] = (upset_rows(own) | lone_upsets(own)) & ~columns.trusted[rows]
    return _LeftOut(incomplete, unsettled, upset)


def _context(frame: pd.DataFrame, columns: Columns, settings: Settings) -> Mask:
    names = list(map(str, frame.columns))
    context = np.isin(columns.tags, [names[at] for at in locate(names, settings.context)])
    if context.all():
        raise InputError("Every tag is a context tag, so none is left to watch.")
    return context


def _standardised(
    columns: Columns, groups: list[Codes], steps: Array, restart: Mask, context: Mask
) -> list[TrainingRows]:
    parts = [_taken(columns.process, rows) for rows in groups]
    floor = scale_floor(parts) if len(groups) > 1 else 0.0
    return [
        standardised(
            part,
            columns.measured[rows],
            steps[rows],
            _restarts(rows, restart),
            columns.trusted[rows],
            context,
            floor,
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
    broken = restart[rows] | after_skips(rows)
    if broken.mean() > 0.5:
        broken[:] = False
    broken[0] = True
    return broken


def _require_variation(columns: Columns, rows: Codes, label: Label | None, *, alone: bool) -> None:
    where, way_out = "", "Choose a longer period, or put irregular tags on one time step."
    if label is not None:
        where, way_out = f" in the mode {label!r}", "Add rows, merge it or leave that mode out."
    require_rows(len(rows), f"usable rows{where}", way_out)
    for tag, column in zip(
        columns.quality, map(known_values, columns.measured[rows].T), strict=True
    ):
        require_rows(len(column), f"rows with a value for {listing([tag])}{where}", way_out)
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
