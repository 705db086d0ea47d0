"""SM-KPCA: the directions that modes share, and those that they do not.

A reconstruction of Wang, Huang and Zhang (2017), doi 10.1007/s11771-017-3467-z.
All modes' features come from one basis, so their directions can be compared.
"""

from dataclasses import dataclass

import numpy as np
lazy from scipy.optimize import linear_sum_assignment

from tkdash.analytics.arrays import Array, Codes
from tkdash.analytics.methods.features import Features, Fits
from tkdash.analytics.methods.pca import EXPLAINED
from tkdash.analytics.methods.projection import Subspaces, leading_eigenpairs, negligible
from tkdash.analytics.moments import Moments
from tkdash.analytics.parallel import each
from tkdash.errors import InputError

_MOST_DIRECTIONS = 100


@dataclass(frozen=True)
class Spectrum:
    """One mode's covariance, and its principal directions with their spreads."""

    rows: int
    covariance: Array
    directions: Array
    spreads: Array


@dataclass(frozen=True)
class Matching:
    """Groups of one direction from each mode, most alike first."""

    members: Codes
    """Groups x modes: which of the mode's directions belongs to the group."""
    similarity: Array
    """Each group's S: the lowest at which one of its members joined."""
    directions: Array
    """The members' average."""

    def common_count(self, threshold: float | None) -> int:
        """The groups with S ≥ ε. Without ε, the paper's rule: as many common as specific."""
        if threshold is None:
            return (len(self.similarity) + 1) // 2
        if count := int(np.sum(self.similarity >= threshold - 1e-9)):
            return count
        raise InputError(
            f"With ε = {threshold:g} the modes have nothing in common: the most alike directions "
            f"reach S = {self.similarity[0]:.3f}. Lower ε, or leave it automatic."
        )


def fit(modes: list[Features]) -> list[Fits]:
    settings, fits = modes[0].settings, spectra_of_fits(modes)
    matchings = [match(spectra, settings.mu) for spectra in fits]
    count = matchings[0].common_count(settings.similarity_threshold)
    separated = each(lambda fit: separate(*fit, count), zip(fits, matchings, strict=True))
    return [list(own) for own in zip(*separated, strict=True)]


def spectra_of_fits(modes: list[Features]) -> list[list[Spectrum]]:
    """The modes' spectra from all rows, then with each block of time held out."""
    settings = modes[0].settings
    per_mode = [
        each(lambda fit: spectrum(fit, settings.components), mode.measured.fits) for mode in modes
    ]
    found = min(len(whole.spreads) for whole, *_ in per_mode)
    if found < (settings.components or 0):
        raise InputError(
            f"A = {settings.components} is more than one mode's rows can give, which is {found}. "
            "Lower A, or leave it automatic."
        )
    return [list(spectra) for spectra in zip(*per_mode, strict=True)]


def spectrum(moments: Moments, components: int | None) -> Spectrum:
    covariance = moments.scatter() / (moments.count - 1)
    values, vectors = _principal(covariance, moments.count, negligible(covariance), components)
    return Spectrum(moments.count, covariance, vectors, np.sqrt(values))


def similarity(
    first: tuple[Array, Array], second: tuple[Array, Array], distance_weight: float
) -> Array:
    """S = λ angle + μ closeness, for each pair from two sets of (directions, spreads)."""
    angle = np.minimum(np.abs(first[0].T @ second[0]), 1)
    closeness = 1 - np.abs(np.subtract.outer(first[1], second[1])) / np.add.outer(
        first[1], second[1]
    )
    return np.asarray((1 - distance_weight) * angle + distance_weight * closeness)


def match(spectra: list[Spectrum], distance_weight: float) -> Matching:
    """Pair directions one to one for the highest total S, folding in one mode at a time."""
    total, spreads = spectra[0].directions, spectra[0].spreads
    members, lowest = np.arange(len(spreads))[:, None], np.ones(len(spreads))
    for joined, mode in enumerate(spectra[1:], 1):
        alike = similarity(
            (_unit(total), spreads), (mode.directions, mode.spreads), distance_weight
        )
        ours, theirs = linear_sum_assignment(alike, maximize=True)
        total, added = total[:, ours], mode.directions[:, theirs]
        total = total + added * np.where(np.sum(total * added, axis=0) < 0, -1, 1)
        spreads = (joined * spreads[ours] + mode.spreads[theirs]) / (joined + 1)
        members = np.column_stack([members[ours], theirs])
        lowest = np.minimum(lowest[ours], alike[ours, theirs])
    order = np.argsort(-lowest.round(9), kind="stable")
    return Matching(members[order], lowest[order], _unit(total)[:, order])


def common_subspace(spectra: list[Spectrum], matching: Matching, count: int) -> tuple[Array, Array]:
    """Orthonormal axes, widest first, and their spreads over all modes together."""
    axes = np.linalg.qr(matching.directions[:, :count])[0]
    pooled = sum((mode.rows - 1) * (axes.T @ mode.covariance @ axes) for mode in spectra)
    pooled = np.asarray(pooled) / sum(mode.rows - 1 for mode in spectra)
    values, rotation = leading_eigenpairs(pooled, count, negligible(pooled))
    return axes @ rotation, np.sqrt(values)


def without(covariance: Array, axes: Array) -> Array:
    """The covariance of what is left once the orthonormal `axes` are taken out."""
    left = covariance - axes @ (axes.T @ covariance)
    return left - (left @ axes) @ axes.T


def separate(spectra: list[Spectrum], matching: Matching, count: int) -> list[Subspaces]:
    """Each mode's subspaces: the common one, then KPCA on what that leaves."""
    common, common_spreads = common_subspace(spectra, matching, count)
    models = []
    for mode in spectra:
        left = without(mode.covariance, common)
        values, specific = _principal(left, mode.rows, negligible(mode.covariance), None)
        axes = np.hstack([common, specific])
        lengths = np.append(common_spreads, np.sqrt(values)) * np.sqrt(mode.rows - 1)
        sizes = (len(common_spreads), len(values))
        models.append(Subspaces(axes / lengths, axes * lengths, np.empty((0, len(lengths))), sizes))
    return models


def _principal(
    covariance: Array, rows: int, floor: float, components: int | None
) -> tuple[Array, Array]:
    most = components or min(_MOST_DIRECTIONS, rows // 3)
    values, vectors = leading_eigenpairs(covariance, most, floor)
    count = components or 1 + np.searchsorted(values.cumsum(), EXPLAINED * np.trace(covariance))
    return values[:count], vectors[:, :count]


def _unit(columns: Array) -> Array:
    return np.asarray(columns / np.linalg.norm(columns, axis=0))
