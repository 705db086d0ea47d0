"""From each mode's training rows to its detector."""

import dataclasses
from collections import defaultdict

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tkdash.analytics.arrays import Array, Codes, after_skips, row_dot
from tkdash.analytics.detector import Detector, Evidence
from tkdash.analytics.evidence.charts import Formula, fit_charts
from tkdash.analytics.evidence.dynamics import fit_dynamics
from tkdash.analytics.evidence.ranges import fit_ranges
from tkdash.analytics.evidence.shifts import fit_shifts
from tkdash.analytics.following import Following, fit_following, with_peaks
from tkdash.analytics.methods import METHODS
from tkdash.analytics.methods.features import MOST_RELATIONS, Features, Fits, Piece
from tkdash.analytics.methods.kernels import Basis, Gaussian, gaussian_basis, linear_basis
from tkdash.analytics.methods.limits import calibrated_limits, chi2_limit, f_limit
from tkdash.analytics.methods.pls import choose_width
from tkdash.analytics.methods.projection import MOST_CURVED_TAGS, Projection, fold_in
from tkdash.analytics.moments import Folds, in_stretches, spread_out
from tkdash.analytics.quality.lab import Lab, Timing
from tkdash.analytics.quality.learning import POOR_SKILL, Learned, learn_quality, predictions
from tkdash.analytics.quality.soft_sensor import SoftSensor
from tkdash.analytics.settings import Settings
from tkdash.analytics.training_rows import TrainingRows
from tkdash.errors import InputError
from tkdash.progress import Progress, part_of

_PLOTTED_ROWS, _CLOUD_ROWS, _SAMPLE_ROWS = 2000, 400, 10_000
_WATCHED_ROWS, _MOST_FALSE_ALARMS = 3000, 500
_WIDTH_PER_TAG = 8
# Wide enough that 90% of the variance takes no more directions than there are tags.
_SHARED_WIDTH_PER_TAG = 32
_LANDMARK_ROWS = 100_000


class Assessment(Struct, frozen=True):
    """How well a fit describes its training data."""

    rows: int
    variance: Array
    """The share of the variance in each chart's subspace."""
    q2: Array
    skill: Array
    """Q² or, if that is more, the same for the moves that lab results alone would not foresee."""
    measured: Array
    """A sample of the measured quality."""
    predicted: Array
    """Its predictions by fits that had not seen those rows."""
    cloud: Array
    """A sample of the readings."""


def train(
    modes: list[TrainingRows], settings: Settings, shift: int, lab: Lab, progress: Progress
) -> list[tuple[Detector, Assessment]]:
    """`shift` is `standing_after` in rows."""
    features = features_of(modes, settings, progress)
    subspaces = METHODS[settings.chosen].subspaces(features)
    return [_calibrate(*mode, shift, lab) for mode in zip(features, subspaces, strict=True)]


def features_of(
    modes: list[TrainingRows], settings: Settings, progress: Progress
) -> list[Features]:
    """Modes that share a subspace share a basis, each standardised on its own."""
    progress(0.05, "Choosing the kernel width")
    if METHODS[settings.chosen].shared:
        stride = 1 + sum(len(mode.rows) for mode in modes) // _LANDMARK_ROWS
        rows = np.vstack([mode.rows[::stride] for mode in modes])
        bases = [_basis(rows, rows[:, :0], settings, _SHARED_WIDTH_PER_TAG)] * len(modes)
    else:
        bases = [_basis(mode.sampled, mode.quality, settings, _WIDTH_PER_TAG) for mode in modes]
    return [
        Features(mode, basis, part_of(progress, position, len(modes)), settings)
        for position, (mode, basis) in enumerate(zip(modes, bases, strict=True))
    ]


def _basis(rows: Array, quality: Array, settings: Settings, width_per_tag: int) -> Basis:
    if not METHODS[settings.chosen].kernel:
        return linear_basis(rows)
    tags = rows.shape[1]
    if settings.width is not None and not tags / 20 <= settings.width <= tags * 1e5:
        raise InputError(
            f"With the width c = {settings.width:g}, the kernel cannot tell near rows from far "
            f"ones. For {tags} tags use {tags / 20:g} to {tags * 1e5:g}, or leave c automatic."
        )
    width = settings.width or (
        choose_width(rows, quality) if quality.size else width_per_tag * tags
    )
    return gaussian_basis(rows, float(width))


def _calibrate(mode: Features, fits: Fits, shift: int, lab: Lab) -> tuple[Detector, Assessment]:
    training, normal, settings = mode.training, mode.training.normal, mode.settings
    projection, pieces = _projections(mode.basis, mode.measured, fits)
    quality = learn_quality(mode, projection, pieces, lab)
    if (sensor := quality.quality.sensor) and (quality.skill >= POOR_SKILL).all():
        mode = _toward(sensor, mode, projection)
        (fits,) = METHODS[settings.chosen].subspaces([mode])
        projection, pieces = _projections(mode.basis, mode.measured, fits)
    learned, by_formula = np.flatnonzero(mode.learned), settings.limits == "formula"
    shown = learned if by_formula else learned[:: 1 + len(learned) // _PLOTTED_ROWS]
    ((fitted, _),) = mode.project(
        mode.training.sampled, shown, [(slice(0, len(training.rows)), projection)]
    )

    relations, following, evidence = None, None, list[Evidence]()
    if by_formula:
        limits = _formula_limits(projection, fitted[:, -1], settings.confidence)
    else:
        limits, relations, evidence = _held_out_evidence(mode, pieces, quality.quality.sensor)
        evidence += [fit_shifts(training.rows, normal, shift), fit_ranges(normal)]
        following = fit_following(training.rows, normal, shift)
    # An empty subspace has a statistic of 0, which any positive limit leaves quiet.
    limits[:-1][np.array(projection.sizes) == 0] = 1
    limits[-1] = max(limits[-1], 100 * projection.noise)

    sample = training.rows[:: 1 + len(training.rows) // _SAMPLE_ROWS]
    detector = Detector(
        normal=normal,
        kernel=mode.basis.kernel,
        projection=projection,
        limits=limits,
        relations=relations,
        quality=quality.quality,
        reach=_reach(training, mode.basis),
        evidence=evidence or [Formula(limits)],
        following=following,
        false_alarms=sample[:0],
        edge=float(np.quantile(normal.distance(sample), 0.99)),
    )
    if following is not None:
        detector = _after_watching(detector, following, training)
    return detector, _assess(training, projection, fitted[:, -1], quality)


def _toward(sensor: SoftSensor, mode: Features, first: Projection) -> Features:
    """With each row's settled prediction as its Y, so that the other charts leave quality out."""
    training, method = mode.training, METHODS[mode.settings.chosen]
    at = np.flatnonzero(spread_out(np.ones(len(training.rows), dtype=bool)))
    settled = np.full(training.results.shape, np.nan)
    settled[at] = predictions(mode, sensor, training.rows, at, settled=True)
    training = dataclasses.replace(training, results=settled, sampled=training.rows)
    components = sum(first.sizes[: -1 if method.total else None])
    return dataclasses.replace(mode, training=training, components=components)


def _held_out_evidence(
    mode: Features, pieces: list[Piece], sensor: SoftSensor | None
) -> tuple[Array, Projection | None, list[Evidence]]:
    """The charts' limits, the relations, and the evidence that is calibrated on held-out time."""
    training, confidence = mode.training, mode.settings.confidence
    checked, relations, models = in_stretches(len(training.rows)), None, [pieces]
    if isinstance(mode.basis.kernel, Gaussian) and training.rows.shape[1] <= MOST_CURVED_TAGS:
        count = min(MOST_RELATIONS, mode.every_row.whole.count // 4, mode.basis.size // 2)
        fits = [fit.keep_last(count) for fit in mode.principal]
        relations, own = _projections(mode.basis, mode.every_row, fits)
        models.append(own)
    charts, *others = (each for each, _ in mode.project(training.rows, checked, *models))
    if sensor is not None:
        sensor.chart(charts, predictions(mode, sensor, training.rows, checked))
    held_out = np.column_stack([charts, *(statistics[:, -1] for statistics in others)])

    mode.progress(0.9, "Calibrating the limits")
    dynamics, typical = fit_dynamics(training, checked, confidence)
    restart, smoothing = after_skips(checked), dynamics.smoothing
    averaged = fit_charts(held_out, charts.shape[1], restart, typical, smoothing, confidence)
    return calibrated_limits(charts[typical], confidence), relations, [dynamics, averaged]


def _after_watching(detector: Detector, following: Following, training: TrainingRows) -> Detector:
    """Watch some training rows, for how restless the plant is and for trusted rows that alarm.

    Calibration passes over a state seen only once, so such rows are kept to be known again.
    """

    def ratios(at: Codes) -> Array:
        restart, everything = after_skips(at), np.ones(len(at), dtype=bool)
        readings = training.normal.scaling.restore(training.rows[at])
        follows = ~(restart | training.restart[at])
        no_results = np.full(training.results[at].shape, np.nan)
        timing = Timing(
            training.clock[at], ~everything, 0 * training.clock[at], no_results, no_results
        )
        found = detector.examine(readings, follows, everything, restart, timing, defaultdict(dict))
        return found.ratios

    trusted, others = (np.flatnonzero(training.trusted == flag) for flag in (True, False))
    if (others := others[-min(len(following.peaks) * following.period, _WATCHED_ROWS) :]).size:
        following = with_peaks(following, ratios(others) * detector.is_raised)
    alarming = trusted = trusted[-_SAMPLE_ROWS:]
    if trusted.size:
        alarming = trusted[ratios(trusted).max(axis=1) > 1]
    false_alarms = training.rows[alarming[:: 1 + len(alarming) // _MOST_FALSE_ALARMS]]
    return replace(detector, following=following, false_alarms=false_alarms)


def _projections(basis: Basis, folds: Folds, fits: Fits) -> tuple[Projection, list[Piece]]:
    """The final projection, and each block's rows with the projection that has not seen them."""
    pieces = [
        (fold.rows, fold_in(basis, fold.training, subspaces))
        for fold, subspaces in zip(folds.folds, fits[1:], strict=True)
    ]
    return fold_in(basis, folds.whole, fits[0]), pieces


def _formula_limits(projection: Projection, residuals: Array, confidence: float) -> Array:
    t2_limits = [f_limit(max(size, 1), len(residuals), confidence) for size in projection.sizes]
    return np.array([*t2_limits, chi2_limit(residuals, confidence)])


def _reach(training: TrainingRows, basis: Basis) -> float:
    """Four times as far out as the training rows go, or less where the kernel fades sooner."""
    edge = float(np.quantile(row_dot(training.rows, training.rows), 0.99))
    fades = basis.kernel.width if isinstance(basis.kernel, Gaussian) else np.inf
    return float(np.clip(fades, 2 * edge, 16 * edge))


def _assess(
    training: TrainingRows,
    projection: Projection,
    residuals: Array,
    learned: Learned,
) -> Assessment:
    variance = np.append(projection.variances @ projection.membership, residuals.mean())
    tried = ~np.isnan(learned.held_out).all(axis=1)
    measured, predicted = training.results[tried], learned.held_out[tried]
    q2 = [
        1 - np.nanmean((y - ŷ) ** 2) / np.nanvar(y)
        for y, ŷ in zip(measured.T, predicted.T, strict=True)
    ]
    sample = slice(None, None, 1 + len(measured) // _PLOTTED_ROWS)
    restore = training.quality_scaling.restore
    return Assessment(
        len(training.rows),
        variance / variance.sum(),
        np.array(q2),
        learned.skill,
        restore(measured[sample]),
        restore(predicted[sample]),
        training.normal.scaling.restore(training.rows[:: 1 + len(training.rows) // _CLOUD_ROWS]),
    )
