"""From one mode's training rows to its predicted quality, and how good that is."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from tkdash.analytics.arrays import TINY, Array, Codes, Mask, chunks
from tkdash.analytics.methods import METHODS
from tkdash.analytics.methods.features import Features, Piece
from tkdash.analytics.methods.limits import calibrated_limit
from tkdash.analytics.methods.projection import Projection, leading_eigenpairs
from tkdash.analytics.parallel import each
from tkdash.analytics.quality.feedback import error_with_feedback, fit_feedback, results_back
from tkdash.analytics.quality.identification import Candidate, identify
from tkdash.analytics.quality.lab import Lab
from tkdash.analytics.quality.lags import Lags
from tkdash.analytics.quality.prediction import Quality
from tkdash.analytics.quality.soft_sensor import SoftSensor

POOR_SKILL = 0.3

_MOST_RESULTS, _MOST_SUCCESSIVE, _SAMPLE_ROWS = 2500, 5000, 5000
_BEYOND = 1
"""Training ranges. Further out, a linear extrapolation does more harm than good."""


class Learned(NamedTuple):
    quality: Quality
    held_out: Array
    """Rows x quality tags, standardised, for a sample of the results; NaN elsewhere."""
    skill: Array
    """The share of each tag's variance that is predicted or, if that is more, of its moves."""


def learn_quality(mode: Features, projection: Projection, pieces: list[Piece], lab: Lab) -> Learned:
    training, settings = mode.training, mode.settings
    results, clock, scale = training.results, training.clock, training.quality_scaling.scale
    held_out, skill = np.full(results.shape, np.nan), np.zeros(len(scale))
    calibrated, chosen, is_static = settings.limits == "calibrated", [], []

    def by_papers(at: Codes) -> Array:
        return mode.project(training.sampled, at, pieces)[0][1]

    for tag, column in enumerate(results.T):
        at = np.flatnonzero(~np.isnan(column))
        at = at[:: 1 + (len(at) - 1) // _MOST_RESULTS] if calibrated else at
        back = results_back(lab.wait(tag), clock[at])
        best = static = Candidate(
            by_papers(at)[:, tag],
            projection.to_quality[:, tag],
            Lags(np.empty(0), np.zeros((1, training.rows.shape[1])), []),
        )
        if calibrated:
            mode.progress(0.6, "Finding dead times and lags")
            best = identify(training.sampled, clock, at, column[at], back, mode.basis, static)
            # Whoever gives A has chosen the static model, and only the past may improve on it.
            best = static if settings.components and not best.lags.reach else best
        held_out[at, tag], errors = best.held_out, column[at] - best.held_out
        moves = error_with_feedback(errors, back) / error_with_feedback(column[at], back)
        skill[tag] = 1 - min(np.mean(errors**2) / column[at].var(), moves)
        chosen.append(best)
        is_static.append(best is static)

    errors = [each[~np.isnan(each)] for each in (results - held_out).T]
    margin = np.array([calibrated_limit(np.abs(each), settings.confidence) for each in errors])
    quality = Quality(training.quality_scaling, np.maximum(margin, 1e-9) * scale)
    sensor = None if all(is_static) else _sensor(mode, chosen, held_out, skill >= POOR_SKILL)

    feedback = []
    for tag, column in enumerate(results.T if calibrated else ()):
        at = np.flatnonzero(~np.isnan(column))
        if len(at) > _MOST_RESULTS:
            # Successive results are needed, and with this many a fit gains little from seeing them.
            at = at[-_MOST_SUCCESSIVE:]
            seen = (
                by_papers(at)
                if sensor is None
                else predictions(mode, sensor, mode.training.sampled, at)
            )
            errors[tag] = column[at] - seen[:, tag]
        feedback.append(
            fit_feedback(
                column[at] * scale[tag],
                errors[tag] * scale[tag],
                clock[at],
                lab.wait(tag),
                lab.window,
                settings.confidence,
                float(quality.margin[tag]),
            )
        )
    return Learned(replace(quality, sensor=sensor, feedback=feedback), held_out, skill)


def predictions(
    mode: Features, sensor: SoftSensor, rows: Array, at: Codes, *, settled: bool = False
) -> Array:
    """Of some of the training rows, standardised."""
    kernel, transient = mode.basis.kernel, np.zeros((len(at), 1))
    if not settled:
        transient = sensor.transient(rows, mode.training.clock, defaultdict(dict))[at]

    def predict(part: slice) -> Array:
        return sensor.predict(kernel.values(rows[at[part]]), rows[at[part]], transient[part])

    return np.vstack(each(predict, chunks(len(at))))


def _sensor(mode: Features, chosen: list[Candidate], held_out: Array, charted: Mask) -> SoftSensor:
    nothing, results = np.zeros(len(chosen)), mode.training.results
    low, high = mode.training.normal.low, mode.training.normal.high
    sensor = SoftSensor(
        weights=np.column_stack([one.weights for one in chosen]),
        offset=nothing,
        lags=[one.lags for one in chosen],
        bounds=np.array([low - _BEYOND * (high - low), high + _BEYOND * (high - low)]),
        centre=nothing,
        whitener=np.eye(len(chosen)),
        keeps_static=not (METHODS[mode.settings.chosen].total and charted.all()),
    )
    at = np.flatnonzero(~np.isnan(held_out).all(axis=1))
    offset = np.nanmean(results[at] - predictions(mode, sensor, mode.training.sampled, at), axis=0)
    at = np.arange(0, len(results), 1 + len(results) // _SAMPLE_ROWS)
    sample = predictions(mode, sensor, mode.training.rows, at)
    values, vectors = leading_eigenpairs(
        np.atleast_2d(np.cov((sample * charted).T)), len(chosen), TINY
    )
    centre = sample.mean(axis=0) + offset
    return replace(sensor, offset=offset, centre=centre, whitener=vectors / np.sqrt(values))
