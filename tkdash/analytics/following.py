"""Following a plant that moves, in its level and in its noise.

Both come from a stream's own past, period by period, and never from its alarms. What has been
followed is reported by changes.py.
"""

from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.lib.stride_tricks import sliding_window_view

from tkdash.analytics.arrays import Array, Mask, matrix_power, row_dot
from tkdash.analytics.memory import Periods, with_past
from tkdash.analytics.normal import BAND, Normal, fit_precision

PERIODS_A_SHIFT = 5
# A step is followed once it fills most of these, which is after a shift.
_LEVEL_PERIODS = 2 * PERIODS_A_SHIFT - 1
_LEEWAY = 0.5
_SAMPLE_PERIODS, _SAMPLE_ROWS = 400, 4000

# Noise is followed later than a level is, so that a step is never taken for noise. It is steady
# if it is there in most of the recent periods, and usual if it is in several epochs, far apart.
_STEADY, _RECENT = 7, 13
_USUAL, _EPOCHS, _EPOCH = 3, 24, 7
_ONE_FAULT, _CALM = 2, 2
_STEADY_MARGIN, _WIDEST_MARGIN, _CALM_SPREAD = 1.5, 8, 1.2
SILENT = 10
"""How far a limit may be raised without that being a change."""
_SPIKE, _LOUDEST = 3, 1e6

# The limit for a creep: in spreads about what the others imply, and as a multiple of what held-out
# training shows. In standard deviations: the least, and the most for a drifting tag.
_CREEP, _HELD_OUT_MARGIN = 8, 3
_LEAST_CREEP, _LARGEST_DRIFT = 0.5, 8
# Fewer training rows than these understate how far a tag wanders.
_LONG_TRAINING = 2000


class Allowances(NamedTuple):
    factors: Array
    """By which the limits are raised."""
    needed: Mask
    """Where the evidence keeps passing its trained limit."""
    loud: Mask
    """Where it has done so in this very period."""


class Following(Struct, frozen=True):
    shift: int
    """The rows after which a steady alarm becomes a standing change."""
    whitener: Array
    low: Array
    high: Array
    """Where the level stayed in training: of each tag, and then of each tag's residual."""
    creep: Array
    """How far each tag may creep from what the others imply."""
    band: float
    """How far from its mean a tag's own level may wander."""
    peaks: Array
    """Periods x signals: how high the evidence went at the end of training."""

    @property
    def period(self) -> int:
        return self.shift // PERIODS_A_SHIFT

    def levels(self, periods: Periods, rows: Array) -> Array:
        """The mean of the most typical half of the last periods."""
        means = periods.means("rows", rows)
        if not periods.count:
            return means
        past = np.zeros((_LEVEL_PERIODS - 1, rows.shape[1]))
        return _typical(with_past(periods.memory, "means", means, past), self.whitener)

    def unusual(self, levels: Array, normal: Normal) -> Array:
        """Each tag's level or else its residual, where training has seen no such; otherwise 0."""
        both = np.hstack([levels, levels @ normal.to_residuals])
        own, residual = np.hsplit(both * ((both < self.low) | (both > self.high)), 2)
        return np.where(own == 0, residual, own)

    def offsets(self, periods: Periods, levels: Array, rows: Array, normal: Normal) -> Array | None:
        """What to take out of each row, if anything. A row that is back to normal stays raw."""
        if periods.count:
            levels = levels * self.unusual(levels, normal).any(axis=1, keepdims=True)
        if not (levels.any() or "last offsets" in periods.memory):
            return None
        offsets = periods.per_row("offsets", levels, np.zeros(rows.shape[1]))
        if not periods.memory["last offsets"].any():
            del periods.memory["last offsets"]
        at = np.flatnonzero(offsets.any(axis=1))
        farther = row_dot(offsets[at] @ normal.precision, rows[at] - offsets[at] / 2) <= 0
        offsets[at[farther]] = 0
        return offsets

    def allowances(self, periods: Periods, ratios: Array) -> Allowances:
        """For each period and signal.

        A restless plant has a long tail, so the margin is the ratio of usual peaks to typical ones.
        """
        peaks = period_peaks(periods, ratios)
        if not periods.count:
            return Allowances(peaks, peaks > 1, peaks > 1)
        trained = self.peaks.shape[1]
        columns = ((0, 0), (0, ratios.shape[1] - trained))
        whole = with_past(periods.memory, "peaks", peaks, np.pad(self.peaks, columns))
        windows = sliding_window_view(np.ascontiguousarray(whole.T), _EPOCHS * _EPOCH, axis=1)
        recent = np.sort(windows[..., -_RECENT:])
        steady, highest = recent[..., -_STEADY], recent[..., -1]
        # A tag that was constant has no level to follow, so it need not wait for that.
        steady[trained:] = recent[trained:, :, -PERIODS_A_SHIFT]
        epochs = np.maximum.reduce([windows[..., at::_EPOCH] for at in range(_EPOCH)])
        usual = np.sort(epochs)[..., -_USUAL]
        typical = np.sort(windows[..., ::_EPOCH])[..., _EPOCHS // 2]
        # One long fault that is over says nothing about a plant that is calm again.
        earlier = epochs[..., :-1]
        apart = np.abs(np.arange(_EPOCHS - 1) - earlier.argmax(axis=-1)[..., None]) > _ONE_FAULT
        is_calm = earlier[..., -1] < np.minimum(_CALM * typical, 1)
        usual = np.where(is_calm, np.minimum(usual, (earlier * apart).max(axis=-1)), usual)
        margin = (usual / (_CALM_SPREAD * typical + 0.01)).clip(1, _WIDEST_MARGIN)
        raised = np.minimum(usual * margin, np.maximum(_WIDEST_MARGIN * highest, SILENT))
        raised = np.maximum(raised, _STEADY_MARGIN * steady).clip(1)
        return Allowances(
            raised.T, (np.minimum(np.maximum(steady, usual), highest) > 1).T, peaks > 1
        )


def fit_following(rows: Array, normal: Normal, shift: int) -> Following:
    """Its `peaks` are those of a calm plant, until the evidence has been weighed."""
    whitener = matrix_power(normal.precision, 0.5)
    size = min(shift // PERIODS_A_SHIFT, len(rows) // _LEVEL_PERIODS)
    means = Periods({}, size, np.ones(len(rows), dtype=bool)).means("rows", rows)
    levels = _typical(means, whitener, stride=1 + len(means) // _SAMPLE_PERIODS)
    both = np.hstack([levels, levels @ normal.to_residuals])
    leeway = _LEEWAY * np.append(np.ones(rows.shape[1]), normal.spread)
    low, high = both.min(axis=0) - leeway, both.max(axis=0) + leeway

    sample, doubt = (
        rows[:: 1 + len(rows) // _SAMPLE_ROWS],
        max(_LONG_TRAINING / len(rows), 1) ** 0.5,
    )
    by_rows, by_levels = (
        _CREEP * doubt * (each @ normal.to_residuals).std(axis=0) for each in (sample, levels)
    )
    band = BAND * doubt**0.5
    largest = np.where(normal.drifting, _LARGEST_DRIFT, by_levels.clip(BAND, band))
    creep = np.maximum(by_rows, _HELD_OUT_MARGIN * _held_out_creep(sample, levels)).clip(
        _LEAST_CREEP, largest
    )
    return Following(shift, whitener, low, high, creep, band, np.empty((_EPOCHS * _EPOCH - 1, 0)))


def with_peaks(following: Following, ratios: Array) -> Following:
    """Start from the evidence on the last training rows."""
    count = len(following.peaks)
    periods = Periods({}, following.period, np.ones(len(ratios), dtype=bool))
    peaks = period_peaks(periods, ratios)[-count:]
    typical = np.median(peaks, axis=0) if len(peaks) else np.zeros(ratios.shape[1])
    return replace(following, peaks=np.vstack([np.tile(typical, (count - len(peaks), 1)), peaks]))


def period_peaks(periods: Periods, ratios: Array) -> Array:
    """A power mean, which lies between the mean and the largest. A lone spike does not count."""
    past = with_past(periods.memory, "ratios", ratios, np.zeros((3, ratios.shape[1]), order="F"))
    ratios = np.minimum(ratios, _SPIKE * np.maximum(past[:-3], past[1:-2]))
    return periods.means("ratios", np.square(np.square(np.minimum(ratios, _LOUDEST)))) ** 0.25


def _held_out_creep(rows: Array, levels: Array) -> Array:
    """Each tag's largest level, given the others, as one half of training sees the whole."""
    largest = np.zeros(rows.shape[1])
    for half in np.array_split(rows, 2):
        centred = half - (mean := half.mean(axis=0))
        precision = fit_precision(centred, np.zeros(half.shape, dtype=bool))
        residuals = (levels - mean) @ precision / precision.diagonal()
        largest = np.maximum(largest, np.abs(residuals).max(axis=0))
    return largest


def _typical(means: Array, whitener: Array, stride: int = 1) -> Array:
    """Whitened, as a median tag by tag would break the relations between them."""
    windows = sliding_window_view(means @ whitener, _LEVEL_PERIODS, axis=0)[::stride]
    apart = windows - np.sort(windows)[..., PERIODS_A_SHIFT - 1, None]
    nearest = np.einsum("ijk,ijk->ik", apart, apart).argsort(kind="stable")[:, :PERIODS_A_SHIFT]
    return means[nearest + stride * np.arange(len(nearest))[:, None]].mean(axis=1)
