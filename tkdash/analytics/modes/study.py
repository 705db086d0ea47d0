"""Trying SM-KPCA's weights without fitting again.

Every common subspace lies in the span of the modes' principal directions. A study
keeps the covariances and a sample of rows in that small span, for the whole fit
and for each held-out block, so a trial costs the same for any number of rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from tkdash.analytics.arrays import Array
from tkdash.analytics.methods.features import Features
from tkdash.analytics.methods.kernels import Kernel
from tkdash.analytics.methods.limits import calibrated_limit, f_limit
from tkdash.analytics.methods.smkpca import (
    Matching,
    Spectrum,
    common_subspace,
    match,
    spectra_of_fits,
)
from tkdash.analytics.settings import Settings
from tkdash.analytics.training import features_of
from tkdash.analytics.training_rows import TrainingRows
from tkdash.progress import silent

WEIGHTS = tuple(step / 10 for step in range(11))
INJECTED_BIAS = 6
"""In standard deviations, added to one tag of each held-out row."""

_ROWS_A_BLOCK = 400


@dataclass(frozen=True)
class Span:
    """One fit, in orthonormal coordinates for its modes' directions."""

    kernel: Kernel
    matrix: Array
    centres: Array
    spectra: list[Spectrum]

    def coordinates(self, rows: Array, mode: int) -> Array:
        return np.asarray(self.kernel.values(rows) @ self.matrix - self.centres[mode])


@dataclass(frozen=True)
class HeldOut:
    """A fit without one block of time, and each mode's rows from that block."""

    spectra: list[Spectrum]
    normal: list[Array]
    biased: list[Array]


@dataclass(frozen=True)
class Rate:
    """A share of rows, and half the width of its 95% interval."""

    share: float
    margin: float


@dataclass(frozen=True)
class Trial:
    """What one choice of μ and ε gives. The lists have an entry for each mode."""

    weight: float
    matching: Matching
    common: int
    axes: Array
    held_out: list[Array]
    formula_limits: list[float]
    limits: list[float]
    formula_alarms: list[Rate]
    alarms: list[Rate]
    sensitivity: Rate

    @property
    def threshold(self) -> float:
        """The highest ε that gives this split."""
        return float(self.matching.similarity[self.common - 1])


@dataclass(frozen=True)
class Study:
    settings: Settings
    whole: Span
    variances: list[float]
    samples: list[Array]
    """Each mode's sample of training rows, in the whole fit's coordinates."""
    correlations: list[Array]
    """Each mode's tags x directions."""
    blocks: list[HeldOut]
    faults: list[Array]
    """Each mode's marked faulty rows, in the whole fit's coordinates."""

    @property
    def has_marked_faults(self) -> bool:
        return any(len(rows) for rows in self.faults)

    def trial(self, weight: float, threshold: float | None) -> Trial:
        matching = match(self.whole.spectra, weight)
        count = matching.common_count(threshold)
        axes, spreads = common_subspace(self.whole.spectra, matching, count)

        # Modes x blocks of T² values.
        normal: list[list[Array]] = [[] for _ in self.samples]
        faulty: list[list[Array]] = [[] for _ in self.samples]
        for block in self.blocks:
            weights = np.divide(
                *common_subspace(block.spectra, match(block.spectra, weight), count)
            )
            for mode in range(len(self.samples)):
                normal[mode].append(_t2(block.normal[mode], weights))
                faulty[mode].append(_t2(block.biased[mode], weights))
        if self.has_marked_faults:
            pieces = len(self.blocks)
            faulty = [np.array_split(_t2(rows, axes / spreads), pieces) for rows in self.faults]

        confidence = self.settings.confidence
        formula = [f_limit(count, mode.rows, confidence) for mode in self.whole.spectra]
        formula_alarms = [
            _rate([values > limit for values in blocks])
            for blocks, limit in zip(normal, formula, strict=True)
        ]
        held_out = [np.concatenate(blocks) for blocks in normal]
        limits, alarms = formula, formula_alarms
        if self.settings.limits == "calibrated":
            limits = [calibrated_limit(values, confidence) for values in held_out]
            alarms = [_calibrated_rate(blocks, confidence) for blocks in normal]
        seen = [[values > limit for values in f] for f, limit in zip(faulty, limits, strict=True)]
        sensitivity = _rate([np.concatenate(block) for block in zip(*seen, strict=True)])
        return Trial(
            weight,
            matching,
            count,
            axes,
            held_out,
            formula,
            limits,
            formula_alarms,
            alarms,
            sensitivity,
        )


def study(modes: list[TrainingRows], settings: Settings, faults: list[Array]) -> Study:
    """`faults` holds each mode's marked faulty rows, standardised; there may be none."""
    sums = features_of(modes, settings, silent)
    fits = spectra_of_fits(sums)
    whole, *spans = (_span(sums, number, spectra) for number, spectra in enumerate(fits))

    blocks = []
    for number, span in enumerate(spans):
        rows = [_sample(mode.training.rows[mode.measured.folds[number].rows]) for mode in sums]
        normal = [span.coordinates(each, mode) for mode, each in enumerate(rows)]
        biased = [span.coordinates(_biased(each), mode) for mode, each in enumerate(rows)]
        blocks.append(HeldOut(span.spectra, normal, biased))

    samples, correlations = [], []
    for mode, (training, spectrum) in enumerate(zip(modes, whole.spectra, strict=True)):
        sample = _sample(training.rows, len(spans))
        samples.append(whole.coordinates(sample, mode))
        scores = samples[-1] @ spectrum.directions / spectrum.spreads
        correlations.append(np.clip(sample.T @ scores / (len(sample) - 1), -1, 1))
    variances = [float(np.trace(spectrum.covariance)) for spectrum in fits[0]]
    faults = [
        whole.coordinates(_sample(each, len(spans)), mode) for mode, each in enumerate(faults)
    ]
    return Study(settings, whole, variances, samples, correlations, blocks, faults)


def best_trial(trials: list[Trial]) -> Trial:
    """The paper's choice, the fewest false alarms, among those that are not measurably deafer."""
    keenest = max((trial.sensitivity for trial in trials), key=lambda rate: rate.share)
    keen = [trial for trial in trials if trial.sensitivity.share >= keenest.share - keenest.margin]
    return min(
        keen, key=lambda trial: (overall(trial.formula_alarms).share, abs(trial.weight - 0.5))
    )


def overall(rates: list[Rate]) -> Rate:
    """The mean over the modes."""
    margin = np.linalg.norm([rate.margin for rate in rates]) / len(rates)
    return Rate(float(np.mean([rate.share for rate in rates])), float(margin))


def _span(sums: list[Features], fit: int, spectra: list[Spectrum]) -> Span:
    axes = np.linalg.qr(np.hstack([mode.directions for mode in spectra]))[0]
    small = [
        Spectrum(mode.rows, axes.T @ mode.covariance @ axes, axes.T @ mode.directions, mode.spreads)
        for mode in spectra
    ]
    centres = np.array([mode.measured.fits[fit].mean @ axes for mode in sums])
    return Span(sums[0].basis.kernel, sums[0].basis.whitener @ axes, centres, small)


def _sample(rows: Array, blocks: int = 1) -> Array:
    count = min(len(rows), blocks * _ROWS_A_BLOCK)
    return rows.take(np.linspace(0, len(rows) - 1, count).astype(int), axis=0)


def _biased(rows: Array) -> Array:
    tags = rows.shape[1]
    return np.asarray(rows + INJECTED_BIAS * np.eye(tags)[np.arange(len(rows)) % tags])


def _t2(coordinates: Array, weights: Array) -> Array:
    return np.asarray(((coordinates @ weights) ** 2).sum(axis=1))


def _calibrated_rate(blocks: list[Array], confidence: float) -> Rate:
    """Each block against a limit from the others; against its own, the rate would be a given."""
    others = (np.concatenate(blocks[:at] + blocks[at + 1 :]) for at in range(len(blocks)))
    limits = [calibrated_limit(values, confidence) for values in others]
    return _rate([values > limit for values, limit in zip(blocks, limits, strict=True)])


def _rate(blocks: list[np.ndarray]) -> Rate:
    """Rows close in time are not independent, so the interval comes from the blocks' spread."""
    shares = [block.mean() for block in blocks if block.size]
    rows, count = sum(map(len, blocks)), sum(int(block.sum()) for block in blocks)
    margin = 1.96 * np.sqrt((count + 2) * (rows - count + 2) / (rows + 4) ** 3)
    if len(shares) > 1:
        spread = np.std(shares, ddof=1) / np.sqrt(len(shares))
        margin = max(margin, special.stdtrit(len(shares) - 1, 0.975) * spread)
    return Rate(count / rows, float(margin))
