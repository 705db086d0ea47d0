"""From a history of normal operation to a detector with limits."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tkdash.analytics.arrays import Array, Codes, row_dot
from tkdash.analytics.decomposition import Decomposition, decompose
from tkdash.analytics.detector import Calibration, Detector
from tkdash.analytics.drift import drifting_tags
from tkdash.analytics.dynamics import fit_dynamics
from tkdash.analytics.envelope import fit_envelope
from tkdash.analytics.feature_sums import MOST_RELATIONS, FeatureSums, Piece
from tkdash.analytics.health import calibrate_health
from tkdash.analytics.history import History
from tkdash.analytics.kernels import Basis, Gaussian, gaussian_basis, linear_basis
from tkdash.analytics.limits import calibrated_limits, chi2_limit, f_limit
from tkdash.analytics.methods import METHODS
from tkdash.analytics.moments import Folds
from tkdash.analytics.projection import Projection, fold_in
from tkdash.analytics.quality import QualityModel
from tkdash.analytics.sampling import in_stretches
from tkdash.analytics.selection import choose_width
from tkdash.analytics.settings import Settings
from tkdash.errors import InputError
from tkdash.progress import Progress

_PLOTTED_ROWS = 2000
_CLOUD_ROWS = 400
_SAMPLE_ROWS = 10_000
_TRUSTED_MARGIN = 1.1


class Assessment(Struct, frozen=True):
    """How well a fit describes its training data."""

    rows: int
    variance: Array
    """The share of the variance in each chart's subspace."""
    q2: Array
    measured: Array
    """A sample of the measured quality."""
    predicted: Array
    """Its predictions by fits that had not seen those rows."""
    cloud: Array
    """A sample of the readings."""


def train(history: History, settings: Settings, progress: Progress) -> tuple[Detector, Assessment]:
    progress(0.05, "Choosing the kernel width")
    basis = choose_basis(history.sampled, history.quality, settings)
    sums = FeatureSums(history, basis, progress, settings)
    return set_limits(sums, decompose(sums))


def choose_basis(
    rows: Array, quality: Array, settings: Settings, usual_width: float | None = None
) -> Basis:
    if not METHODS[settings.method].kernel:
        return linear_basis(rows)
    tags = rows.shape[1]
    if settings.width is not None and not tags / 20 <= settings.width <= tags * 1e5:
        raise InputError(
            f"With the width c = {settings.width:g}, the kernel cannot tell near rows from far "
            f"ones. For {tags} tags use {tags / 20:g} to {tags * 1e5:g}, or leave c automatic."
        )
    return gaussian_basis(rows, settings.width or usual_width or choose_width(rows, quality))


def set_limits(sums: FeatureSums, decomposition: Decomposition) -> tuple[Detector, Assessment]:
    history, settings, learned = sums.history, sums.settings, np.flatnonzero(sums.learned)
    projection, pieces = _projections(sums.basis, sums.measured, decomposition)
    final = [(slice(0, len(history.rows)), projection)]
    if settings.limits == "formula":
        ((fitted, _),), calibration = sums.project(history.sampled, learned, final), None
        limits = _formula_limits(projection, fitted[:, -1], settings.confidence)
    else:
        shown = learned[:: 1 + len(learned) // _PLOTTED_ROWS]  # only their mean residual is used
        ((fitted, _),) = sums.project(history.sampled, shown, final)
        calibration, limits = _calibrate(sums, pieces)
    predicted = history.quality[learned]
    if predicted.size:
        ((_, predicted),) = sums.project(history.sampled, learned, pieces)
    # An empty subspace has a statistic of 0, which any positive limit leaves quiet.
    limits[:-1][np.array(projection.sizes) == 0] = 1
    limits[-1] = max(limits[-1], 100 * projection.noise)

    detector = Detector(
        scaling=history.scaling,
        quality=_quality_model(history, learned, predicted, settings.confidence),
        precision=history.precision,
        kernel=sums.basis.kernel,
        projection=projection,
        limits=limits,
        reach=_reach(history, sums.basis),
        calibration=calibration,
    )
    detector = _tolerating_trusted(detector, history, settings.confidence)
    return detector, _assess(history, projection, fitted[:, -1], learned, predicted)


def _projections(
    basis: Basis, folds: Folds, decomposition: Decomposition
) -> tuple[Projection, list[Piece]]:
    """The final projection, and each block's rows with the projection that has not seen them."""
    pieces = [
        (fold.rows, fold_in(basis, fold.training, subspaces))
        for fold, subspaces in zip(folds.folds, decomposition.per_fold, strict=True)
    ]
    return fold_in(basis, folds.whole, decomposition.whole), pieces


def _formula_limits(projection: Projection, residuals: Array, confidence: float) -> Array:
    t2_limits = [f_limit(max(size, 1), len(residuals), confidence) for size in projection.sizes]
    return np.array([*t2_limits, chi2_limit(residuals, confidence)])


def _calibrate(sums: FeatureSums, pieces: list[Piece]) -> tuple[Calibration, Array]:
    """The health index, and the charts' limits."""
    history, confidence = sums.history, sums.settings.confidence
    checked, relations, models = in_stretches(len(history.rows)), None, [pieces]
    if isinstance(sums.basis.kernel, Gaussian):
        count = min(MOST_RELATIONS, sums.every_row.whole.count // 4, sums.basis.size // 2)
        whole, *per_fold = (model.keep_last(count) for model in sums.principal)
        relations, own = _projections(sums.basis, sums.every_row, Decomposition(whole, per_fold))
        models.append(own)
    held_out, *others = (each for each, _ in sums.project(history.rows, checked, *models))
    guards = np.column_stack([held_out, *(statistics[:, -1] for statistics in others)])

    sums.progress(0.9, "Calibrating the limits")
    drifting = drifting_tags(history.rows)
    dynamics, errors, typical = fit_dynamics(history, drifting, checked)
    index = calibrate_health(errors, guards, history.restarts(checked), typical, confidence)
    calibration = Calibration(dynamics, relations, index, fit_envelope(history.rows, drifting))
    return calibration, calibrated_limits(held_out[typical], confidence)


def _tolerating_trusted(detector: Detector, history: History, confidence: float) -> Detector:
    """Calibration passes over a state seen only once, so the index is raised to let it through."""
    rows, calibration = np.flatnonzero(history.trusted)[-_SAMPLE_ROWS:], detector.calibration
    if calibration is None or not rows.size:
        return detector
    seen, restart = detector.examine(history.pairs(rows)), history.restarts(rows)
    parts = calibration.index.smoother.parts(seen.errors, seen.guards, restart, 0.0)[0]
    limits = np.maximum(
        calibration.index.limits, _TRUSTED_MARGIN * np.quantile(parts, confidence, axis=0)
    )
    index = replace(calibration.index, limits=limits)
    return replace(detector, calibration=replace(calibration, index=index))


def _quality_model(
    history: History, learned: Codes, predicted: Array, confidence: float
) -> QualityModel:
    errors = np.abs(history.quality[learned] - predicted)
    margin = np.maximum(calibrated_limits(errors, confidence), 1e-9) * history.quality_scaling.scale
    unlimited = np.full((2, len(margin)), np.inf) * [[-1], [1]]
    return QualityModel(history.quality_scaling, margin, unlimited)


def _reach(history: History, basis: Basis) -> float:
    """Four times as far out as the training rows go, or less where the kernel fades sooner."""
    edge = float(np.quantile(row_dot(history.rows, history.rows), 0.99))
    fades = basis.kernel.width if isinstance(basis.kernel, Gaussian) else np.inf
    return float(np.clip(fades, 2 * edge, 16 * edge))


def _assess(
    history: History, projection: Projection, residuals: Array, learned: Codes, predicted: Array
) -> Assessment:
    variance = np.append(projection.variances @ projection.membership, residuals.mean())
    measured = history.quality[learned]
    q2 = 1 - ((measured - predicted) ** 2).mean(axis=0) / measured.var(axis=0)
    sample = slice(None, None, 1 + len(measured) // _PLOTTED_ROWS)
    restore = history.quality_scaling.restore
    return Assessment(
        len(history.rows),
        variance / variance.sum(),
        q2,
        restore(measured[sample]),
        restore(predicted[sample]),
        history.scaling.restore(history.rows[:: 1 + len(history.rows) // _CLOUD_ROWS]),
    )
