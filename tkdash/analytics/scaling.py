"""Standardised rows, with missing readings estimated from the others."""

import numpy as np
from msgspec import Struct
from scipy.linalg import inv

from tkdash.analytics.arrays import Array, Mask, chunks, known_values

# Keeps tags that nearly repeat each other from dominating the inverse covariance.
_RIDGE = 0.01
# Far beyond any limit, and still far from overflow when squared.
_FARTHEST = 1e9


class Scaling(Struct, frozen=True):
    mean: Array
    scale: Array

    def standardise(self, rows: Array) -> Array:
        standardised = (rows - self.mean) / self.scale
        return standardised.clip(-_FARTHEST, _FARTHEST, out=standardised)

    def restore(self, rows: Array) -> Array:
        return rows * self.scale + self.mean


def fit_scaling(rows: Array, floor: Array | float = 0.0) -> Scaling:
    # Tag by tag, which needs no copy of a long history.
    moments = [(tag.mean(), tag.std(ddof=1)) for tag in map(known_values, rows.T)]
    mean, deviation = np.array(moments).reshape(-1, 2).T.copy()
    return Scaling(mean, np.maximum(deviation, floor))


def scale_floor(modes: list[Array]) -> Array:
    """The least scale of each tag, for one that is constant in some modes or in each."""
    scalings = [fit_scaling(rows) for rows in modes]
    within = np.max([each.scale for each in scalings], axis=0)
    between = np.ptp([each.mean for each in scalings], axis=0)
    return np.asarray(np.maximum(0.01 * within, np.maximum(1e-4 * between, 1e-100)))


def fit_precision(rows: Array, missing: Mask) -> Array:
    """The regularised inverse covariance of standardised rows. Fills their gaps in place."""
    has_gaps = missing.any()
    np.copyto(rows, 0, where=missing)
    for _ in range(3 if has_gaps else 1):
        covariance = rows.T @ rows / (len(rows) - 1)
        precision: Array = inv(covariance + _RIDGE * np.eye(rows.shape[1]))
        for chunk in chunks(len(rows) if has_gaps else 0):
            fill_missing(rows[chunk], missing[chunk], precision)
    return precision


def fill_missing(rows: Array, missing: Mask, precision: Array) -> None:
    """Replace missing entries of centred rows, in place, by their mean given the rest."""
    if not missing.any():
        return
    rows[missing] = 0
    counts = missing.sum(axis=1)
    for count in np.unique(counts[counts > 0]):
        group = np.flatnonzero(counts == count)
        columns = np.nonzero(missing[group])[1].reshape(-1, count)
        pull = np.take_along_axis(rows[group] @ precision, columns, axis=1)
        if (columns == columns[0]).all():
            estimates = np.linalg.solve(precision[np.ix_(columns[0], columns[0])], pull.T).T
        else:
            blocks = precision[columns[:, :, None], columns[:, None, :]]
            estimates = np.linalg.solve(blocks, pull[:, :, None])[:, :, 0]
        rows[group[:, None], columns] = -estimates
