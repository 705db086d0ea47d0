"""Learning one quality tag from the present row and the recent past.

The candidates are the papers' model, ridge regressions on the kernel's features and on lagged
copies of the tags, and a few paths with dead times. Each regression is fitted to the results, and
again to their differences, which drift cannot mislead. All are linear in the same inputs, so
their average is one model. It favours those that predict held-out results best.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tkdash.analytics.arrays import TINY, Array, Codes, Mask, product
from tkdash.analytics.methods.kernels import Basis, Gaussian
from tkdash.analytics.methods.projection import leading_eigenpairs
from tkdash.analytics.moments import BLOCKS
from tkdash.analytics.parallel import each
from tkdash.analytics.quality.dead_times import Search
from tkdash.analytics.quality.feedback import error_with_feedback
from tkdash.analytics.quality.lab import longest_delay
from tkdash.analytics.quality.lags import Lags, Path, lagged

_DEPTHS, _KERNEL_DEPTHS = (0, 2, 4, 6), (0, 4)
_MOST_DIRECTIONS, _MOST_FEATURES = 30, 150
_RIDGES = 3 * 10.0 ** np.arange(-3, 3)
_SHORTEST_REACH, _INTERVALS = 32, 3
# The past, and any change to the papers' model, has to cut the held-out error by this share.
_WORTHWHILE = 0.05
_SHARPNESS, _NEGLIGIBLE = 8, 0.02


class Candidate(NamedTuple):
    held_out: Array
    """Each result's prediction by a fit that has not seen its block of time."""
    weights: Array
    """On the kernel's values."""
    lags: Lags


def identify(
    rows: Array, clock: Array, at: Codes, results: Array, back: int, basis: Basis, static: Candidate
) -> Candidate:
    """`results` belong to the rows `at`. The one that is `back` earlier is known by then."""
    interval = float(np.median(np.diff(clock[at])))
    constants = np.geomspace(1, max(_SHORTEST_REACH, _INTERVALS * interval), _DEPTHS[-1])
    folds = _folds(len(at))
    searches = [
        lambda: _regressions(rows, clock, at, results, back, basis, constants, folds),
        lambda: _dead_times(rows, clock, at, results, interval, folds, static),
    ]
    candidates = [static, *(one for found in each(lambda run: run(), searches) for one in found)]

    errors = np.array([error_with_feedback(results - one.held_out, back) for one in candidates])
    looks_back = np.array([one.lags.reach > 0 for one in candidates])
    if errors.min() > (1 - _WORTHWHILE) * errors[~looks_back].min():
        errors[looks_back] = np.inf
    shares = (errors.min() / errors) ** _SHARPNESS
    shares *= shares > _NEGLIGIBLE
    chosen = [(share, one) for share, one in zip(shares / shares.sum(), candidates, strict=True)]
    average = _average([(share, one) for share, one in chosen if share], constants)
    is_better = (
        error_with_feedback(results - average.held_out, back) < (1 - _WORTHWHILE) * errors[0]
    )
    return average if is_better else static


def _folds(count: int) -> list[tuple[slice, Mask]]:
    """Each block of results, and those that may be learned from meanwhile. Then all of them."""
    gap, numbers = max(count // (10 * BLOCKS), 1), np.arange(count)
    blocks = pairwise(count * block // BLOCKS for block in range(BLOCKS + 1))
    folds = [(slice(a, b), (numbers < a - gap) | (numbers >= b + gap)) for a, b in blocks]
    return [*folds, (slice(0), numbers >= 0)]


def _regressions(
    rows: Array,
    clock: Array,
    at: Codes,
    results: Array,
    back: int,
    basis: Basis,
    constants: Array,
    folds: list[tuple[slice, Mask]],
) -> list[Candidate]:
    tags = rows.shape[1]
    directions = np.eye(tags)
    if tags > _MOST_DIRECTIONS:
        directions = leading_eigenpairs(rows[at].T @ rows[at], _MOST_DIRECTIONS, 0)[1]
    copy, steps = product(rows, directions), np.diff(clock, prepend=-np.inf)
    copies = [copy[at]] + [(copy := lagged(copy, steps, lag, {}))[at] for lag in constants]
    size, inputs = copy.shape[1], np.hstack(copies)
    choices = [np.arange(size * (depth + 1)) for depth in _DEPTHS]

    to_features = basis.whitener[:, :0]
    if isinstance(basis.kernel, Gaussian):
        # The leading landmarks span the leading features, as the whitener is triangular.
        to_features = basis.whitener[:, :_MOST_FEATURES]
        features = basis.kernel.values(rows[at]) @ to_features
        scale = np.sqrt(tags / (features.var(axis=0).sum() + TINY))
        own = inputs.shape[1] + np.arange(features.shape[1])
        choices += [np.append(np.arange(size, size * (depth + 1)), own) for depth in _KERNEL_DEPTHS]
        inputs, to_features = np.hstack([inputs, scale * features]), scale * to_features

    candidates = []
    for differenced in (False, True):
        fits = _ridge_fits(inputs, results, choices, back * differenced, folds)
        for columns, (held_out, solutions) in zip(choices, fits, strict=True):
            best = np.argmin([error_with_feedback(results - each, back) for each in held_out.T])
            solution = np.zeros(inputs.shape[1])
            solution[columns] = solutions[:, best]
            linear, curved = np.split(solution, [size * len(copies)])
            depth = int(columns[columns < len(linear)].max(initial=0)) // size
            weights = linear.reshape(-1, size)[: depth + 1] @ directions.T
            lags = Lags(constants[:depth], weights, [])
            candidates.append(Candidate(held_out[:, best], to_features @ curved, lags))
    return candidates


def _ridge_fits(
    inputs: Array, results: Array, choices: list[Codes], back: int, folds: list[tuple[slice, Mask]]
) -> list[tuple[Array, Array]]:
    """For each choice of columns and each ridge: the held-out predictions, and the final fit."""
    both = np.column_stack([inputs, results])
    both -= both.mean(axis=0)
    fitted = both - both[np.maximum(np.arange(len(both)) - back, 0)] if back else both
    whole, held_out = fitted.T @ fitted, np.empty((len(choices), len(both), len(_RIDGES)))
    for block, usable in folds:
        mean, solutions = both[usable].mean(axis=0), []
        scatter = whole - fitted[~usable].T @ fitted[~usable]
        if not back:
            scatter -= usable.sum() * np.outer(mean, mean)
        for predictions, columns in zip(held_out, choices, strict=True):
            values, vectors = np.linalg.eigh(scatter[np.ix_(columns, columns)])
            ridges = _RIDGES * (values.sum() / usable.sum() + TINY)
            pulls = (scatter[-1, columns] @ vectors)[:, None] / (values[:, None] + ridges)
            solutions.append(vectors @ pulls)
            centred = both[block, columns] - mean[columns]
            predictions[block] = centred @ solutions[-1] + results[usable].mean()
    return list(zip(held_out, solutions, strict=True))


def _dead_times(
    rows: Array,
    clock: Array,
    at: Codes,
    results: Array,
    interval: float,
    folds: list[tuple[slice, Mask]],
    static: Candidate,
) -> list[Candidate]:
    search = Search(rows, clock, at, results, longest_delay(interval, len(rows)))
    paths = search.paths(folds[-1][1])
    if not any(path.dead_time or path.lag for path in paths):
        return []
    held_out = np.empty(len(at))
    for block, usable in folds[:-1]:
        predicted = search.predict(search.paths(usable))
        held_out[block] = predicted[block] + (results - predicted)[usable].mean()
    lags = Lags(np.empty(0), np.zeros((1, rows.shape[1])), paths)
    return [Candidate(held_out, 0 * static.weights, lags)]


def _average(chosen: list[tuple[float, Candidate]], constants: Array) -> Candidate:
    depth = max(len(one.lags.time_constants) for _, one in chosen)
    weights, paths = np.zeros((depth + 1, chosen[0][1].lags.weights.shape[1])), list[Path]()
    for share, one in chosen:
        weights[: len(one.lags.weights)] += share * one.lags.weights
        paths += [path._replace(gain=float(share * path.gain)) for path in one.lags.paths]
    return Candidate(
        np.sum([share * one.held_out for share, one in chosen], axis=0),
        np.sum([share * one.weights for share, one in chosen], axis=0),
        Lags(constants[:depth], weights, paths),
    )
