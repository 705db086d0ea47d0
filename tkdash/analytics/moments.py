"""Sums over rows, which are all that a fit needs, and their blocks of time."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from tkdash.analytics.arrays import CHUNK_ROWS, Array, Codes, Mask, chunks
from tkdash.analytics.parallel import each

BLOCKS = 5
_LONGEST_GAP = 200
# Estimates stop improving long before a plant's rows run out, so costly steps take a sample.
_FEWEST_ROWS, _ONE_IN, _STRETCH_ROWS = 10_000, 10, 200


@dataclass(frozen=True)
class Moments:
    """The count, sum and sum of outer products of some row vectors."""

    count: int
    total: Array
    outer: Array

    def __add__(self, other: Self) -> Moments:
        return Moments(self.count + other.count, self.total + other.total, self.outer + other.outer)

    def __sub__(self, other: Self) -> Moments:
        return Moments(self.count - other.count, self.total - other.total, self.outer - other.outer)

    @property
    def mean(self) -> Array:
        return self.total / max(self.count, 1)

    def scatter(self, about: Array | None = None) -> Array:
        """Σ (v - about)(v - about)ᵀ; by default about the rows' own mean."""
        mean = self.mean
        scatter = self.outer - np.outer(self.total, mean)
        if about is not None:
            scatter += self.count * np.outer(mean - about, mean - about)
        return scatter


@dataclass(frozen=True)
class Fold:
    """One block of time, held out from a fit on the rest."""

    rows: slice
    held_out: Moments
    training: Moments


@dataclass(frozen=True)
class Folds:
    whole: Moments
    folds: list[Fold]

    @property
    def fits(self) -> list[Moments]:
        """The sums of each fit: all rows first, then all but each block."""
        return [self.whole, *(fold.training for fold in self.folds)]


def sum_in_blocks(vectors: Callable[[Codes], Array], usable: Mask) -> Folds:
    """Sum the vectors of the usable rows in one pass, as a whole and for each held-out block.

    Neighbouring rows resemble each other, so a gap on both sides of a block
    is kept from its training rows as well.
    """
    positions = np.flatnonzero(usable)
    gap = min(len(positions) // (10 * BLOCKS), _LONGEST_GAP)
    starts = np.append(positions, len(usable))
    starts[0] = 0

    edges = [len(positions) * block // BLOCKS for block in range(BLOCKS + 1)]
    cuts = [cut for edge in pairwise(edges) for cut in (edge[0], edge[0] + gap, edge[1] - gap)]
    pieces = each(lambda rows: _sum(vectors, rows), np.split(positions, cuts[1:]))
    heads, tails = pieces[0::3], pieces[2::3]
    blocks = [sum(pieces[at + 1 : at + 3], pieces[at]) for at in range(0, len(pieces), 3)]
    whole = sum(blocks[1:], blocks[0])
    folds = []
    for number, (first, last) in enumerate(pairwise(edges)):
        neighbours = tails[:number][-1:] + heads[number + 1 :][:1]
        training = whole - sum(neighbours, blocks[number])
        folds.append(Fold(slice(starts[first], starts[last]), blocks[number], training))
    return Folds(whole, folds)


def spread_out(rows: Mask) -> Mask:
    """An even sample of the marked rows."""
    positions, sample = np.flatnonzero(rows), np.zeros_like(rows)
    count = _sample_size(len(positions))
    sample[positions[np.linspace(0, len(positions) - 1, count).round().astype(int)]] = True
    return sample


def in_stretches(rows: int) -> Codes:
    """An even sample in unbroken stretches, for whatever has a memory."""
    if (count := _sample_size(rows)) == rows:
        return np.arange(rows)
    starts = np.linspace(0, rows - _STRETCH_ROWS, count // _STRETCH_ROWS).astype(np.intp)
    return (starts[:, None] + np.arange(_STRETCH_ROWS)).ravel()


def _sample_size(rows: int) -> int:
    return rows if rows <= 2 * _FEWEST_ROWS else max(_FEWEST_ROWS, rows // _ONE_IN)


def _sum(vectors: Callable[[Codes], Array], rows: Codes) -> Moments:
    first = vectors(rows[:CHUNK_ROWS])
    total, outer = first.sum(axis=0), first.T @ first
    for chunk in chunks(len(rows), start=CHUNK_ROWS):
        part = vectors(rows[chunk])
        total += part.sum(axis=0)
        outer += part.T @ part
    return Moments(len(rows), total, outer)
