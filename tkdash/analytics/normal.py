"""Normal operation as a cloud of rows: each tag's scale and range, and what the others imply."""

from functools import cached_property

import numpy as np
from msgspec import Struct
from scipy.linalg import inv

from tkdash.analytics.arrays import Array, Mask, chunks, known_values, row_dot
from tkdash.analytics.moments import BLOCKS

BAND = 3
"""The normal band, in standard deviations about the mean."""

# Keeps tags that nearly repeat each other from dominating the inverse covariance.
_RIDGE = 0.01
# Far beyond any limit, and still far from overflow when squared.
_FARTHEST = 1e9
_BETWEEN_BLOCKS, _ON_THE_WAY = 0.6, 0.1
_BULK = 1.5
_LEVELS, _AT_REST = 8, 0.95


class Scaling(Struct, frozen=True):
    mean: Array
    scale: Array

    def standardise(self, rows: Array, out: Array | None = None) -> Array:
        standardised = np.subtract(rows, self.mean, out=out)
        standardised /= self.scale
        return standardised.clip(-_FARTHEST, _FARTHEST, out=standardised)

    def restore(self, rows: Array) -> Array:
        return rows * self.scale + self.mean


class Normal(Struct, frozen=True, dict=True):
    """But for `scaling`, all is in standard deviations from the training mean."""

    scaling: Scaling
    precision: Array
    low: Array
    high: Array
    drifting: Mask
    """The tags that drifted all through training, and so have no normal level."""
    context: Mask
    """The tags that explain the others, and raise no alarm."""

    @cached_property
    def spread(self) -> Array:
        """Of each tag about what the others imply."""
        return self.precision.diagonal() ** -0.5

    @cached_property
    def to_residuals(self) -> Array:
        """From a row to each reading less what the other tags imply."""
        return self.precision * self.spread**2 * ~self.context

    def filled(self, known: Array, missing: Mask) -> Array:
        """With each missing reading estimated from the others."""
        if missing.any():
            fill_missing(known := known.copy("F"), missing, self.precision)
        return known

    def distance(self, rows: Array) -> Array:
        """The squared Mahalanobis distance from the mean."""
        return row_dot(rows @ self.precision, rows)

    def rows_of(self, readings: Array) -> Array:
        """From readings in their own units, of which some may be missing."""
        known = self.scaling.standardise(readings)
        return self.filled(known, np.isnan(known))

    def fewest_shifts(self, rows: Array, most: int, least_gain: float) -> tuple[Array, Array]:
        """Correct one tag after another, each time the one that takes most off the distance.

        Gives the corrections, and what each took off. Context tags are taken to be right.
        """
        slopes, gains = rows @ self.precision, np.zeros(rows.shape)
        curvatures = np.tile(
            np.where(self.context, np.inf, self.precision.diagonal()), (len(rows), 1)
        )
        down, up = self.plausible_corrections(rows)
        each, earlier = np.arange(len(rows)), list[Array]()
        for _ in range(min(most, rows.shape[1] - 1)):
            steps = (slopes / curvatures).clip(down, up)
            tags = (steps * (2 * slopes - steps * np.minimum(curvatures, _FARTHEST))).argmax(axis=1)
            root = np.sqrt(curvatures[each, tags])
            pull = slopes[each, tags] / root
            if not (worthwhile := pull**2 > least_gain).any():
                break
            gains[each[worthwhile], tags[worthwhile]] = pull[worthwhile] ** 2
            # A step of a pivoted Cholesky factorisation takes that tag out of the precision.
            column = self.precision[tags] - sum(old * old[each, tags, None] for old in earlier)
            earlier.append(column := column * (worthwhile / root)[:, None])
            slopes, curvatures = slopes - column * pull[:, None], curvatures - column**2
            curvatures[each[worthwhile], tags[worthwhile]] = np.inf
        return (rows - self.filled(rows, gains > 0)).clip(down, up), gains

    def within_context(self, rows: Array) -> Array:
        """Where a context tag is out of its range, all tags are taken back along with it."""
        if not self.context.any():
            return rows
        # To well within it, as the rows at the very edge are rare in every way.
        beyond = (self.beyond_range(rows) != 0) * (
            rows - rows.clip(-_BULK, _BULK).clip(self.low, self.high)
        )
        return rows - beyond[:, self.context] @ self._along_context

    @cached_property
    def _along_context(self) -> Array:
        """The regression of all tags on the context tags."""
        covariance = (inv(self.precision) - 0.99 * _RIDGE * np.eye(len(self.low)))[self.context]
        return np.linalg.solve(covariance[:, self.context], covariance)

    def plausible_corrections(self, rows: Array) -> tuple[Array, Array]:
        """The least and the most to take off, so that no tag goes (further) out of its range."""
        return np.minimum(rows - self.high, 0), np.maximum(rows - self.low, 0)

    def beyond_range(self, rows: Array) -> Array:
        """Signed, and 0 within the range of training."""
        return rows - rows.clip(self.low, self.high)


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


def drifting_tags(rows: Array, context: Mask) -> Mask:
    """Most of the variance lies between blocks of time, and not because of a few steps."""
    rows = rows[:: 1 + len(rows) // 10_000]
    low, high = np.quantile(rows, [0.05, 0.95], axis=0)
    midway = np.abs(rows - (low + high) / 2) < (high - low) / 6
    slow = _is_slow(rows)
    if context.any():
        # What follows the weather has a normal level all the same.
        left = rows - rows[:, context] @ np.linalg.lstsq(rows[:, context], rows)[0]
        slow &= _is_slow(left) & ~context
    drifting: Mask = slow & (midway.mean(axis=0) > _ON_THE_WAY)
    drifting[drifting] = [not _moves_in_steps(tag) for tag in rows.T[drifting]]
    return drifting


def _is_slow(rows: Array) -> Mask:
    means = np.array([block.mean(axis=0) for block in np.array_split(rows, BLOCKS)])
    return means.var(axis=0) > _BETWEEN_BLOCKS * rows.var(axis=0)


def _moves_in_steps(values: Array) -> bool:
    """As a set point does: it rests on a few levels. A coarse sensor flickers between its own."""
    commonest = np.sort(np.unique(values, return_counts=True)[1])[-_LEVELS:]
    return bool(min(commonest.sum() / len(values), np.mean(np.diff(values) == 0)) > _AT_REST)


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
