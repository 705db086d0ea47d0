"""Correcting one quality tag's prediction by its lab results.

A result's error moves a slow level. What is left of it corrects the next rows, and fades.
Where the moves that the model predicts stop coming true, the last result takes its place.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

from tkdash.analytics.arrays import TINY, Array, Mask, ewma
from tkdash.analytics.memory import Memory, recent, with_past
from tkdash.analytics.methods.limits import calibrated_limit
from tkdash.analytics.quality.lab import rows_before, window_means

_GAINS, _SHARES, _KEPT = (0.05, 0.15, 0.3), (0, 0.3, 0.6, 0.8, 1), (0.3, 0.6, 0.8, 0.95, 0.999)
_BACKS = (1, 2, 4, 8, 16)
_CALM = 3
_WILD = 2.5
"""Margins by which a result has to differ from those before it, to wait for a second one."""
_SURPRISE_SMOOTHING, _TRUST_SMOOTHING, _HEAVIEST = 0.1, 0.03, 25
_FEWEST_ROWS, _MOST_ROWS, _INTERVALS = 600, 100_000, 10


class _State(NamedTuple):
    """After each result."""

    result: Array
    sampled: Array
    level: Array
    rest: Array
    """What the level leaves of the result's error."""
    foreseen: Array
    """The recent mean of each move since the result before, times the move that was predicted."""
    forecast: Array
    """The same for the square of the predicted move."""
    surprise: Array
    """The recent mean square error, over the usual one."""

    @property
    def trust(self) -> Array:
        """The share of the predicted moves that has lately come true."""
        return (self.foreseen / self.forecast).clip(0, 1)


class Feedback(Struct, frozen=True):
    gain: float
    share: float
    fading: float
    """The time constant of the fast correction."""
    foreseen: float
    forecast: float
    ages: Array
    margins: Array
    """Half the interval's width, for a last result of each of those ages."""
    error: float
    """The root mean square that is usual by the time of the next result."""
    window: float
    patience: float
    """How long after its sample a result can still be matched."""

    def correct(
        self, predicted: Array, clock: Array, results: Array, sampled: Array, memory: Memory
    ) -> tuple[Array, Array, Mask]:
        """The predictions, their margins, and the wild results. A result acts from the next row."""
        known, wild = ~np.isnan(predicted), np.zeros(len(clock), dtype=bool)
        times, past = recent(memory, "past", clock[known], predicted[known], self.patience)
        states = memory.get(
            "state", np.array([[0, -np.inf, 0, 0, self.foreseen, self.forecast, 1]])
        )
        at = np.flatnonzero(~np.isnan(results) & (clock - sampled < self.patience - self.window))
        rows = rows_before(times, sampled[at]) if times.size else np.full(len(at), -1)
        at, rows = at[rows >= 0], rows[rows >= 0]
        if at.size:
            then = window_means(past[:, None], times, rows, self.window)[:, 0]
            wild[at] = self._is_wild(results[at], results[at] - then, memory)
            at, then = at[~wild[at]], then[~wild[at]]
            states = self._after(states, results[at], then, sampled[at]) if at.size else states
        memory["state"] = states[-1:].copy()

        state = _State(*states[at[: len(states) - 1].searchsorted(np.arange(len(clock)))].T)
        margins = np.interp(clock - state.sampled, self.ages, self.margins)
        widened = margins * np.sqrt(np.maximum(state.surprise, 1))
        return self._blended(predicted, clock, state), widened, wild

    def _is_wild(self, results: Array, errors: Array, memory: Memory) -> Mask:
        """Far from the model and from the result before. More of them soon after are believed."""
        past, far = with_past(memory, "errors", errors, np.zeros(2)), _WILD * self.margins[1]
        before = with_past(memory, "results", results, np.full(1, np.inf))[:-1]
        gaps = np.abs([errors - past[:-2], errors - past[1:-1], results - before])
        odd = with_past(memory, "odd", gaps.min(axis=0) > far, np.zeros(_CALM, dtype=bool))
        return np.asarray(odd[_CALM:] & ~sliding_window_view(odd[:-1], _CALM).any(axis=1))

    def _after(self, last: Array, results: Array, predicted: Array, sampled: Array) -> Array:
        """The last state, and the one after each result. Each line needs those above it."""
        states = last.repeat(len(results) + 1, axis=0)
        before, after = _State(*states[:-1].T), _State(*states[1:].T)
        after.result[:], after.sampled[:] = results, sampled
        after.level[:] = _smoothed(results - predicted, self.gain, before.level[0])
        after.rest[:] = results - predicted - after.level

        # One upset must not settle the trust for long, and the first result says nothing of it.
        move = self._corrected(predicted, sampled, before) - before.result
        move *= np.isfinite(before.sampled)
        weighed = move * np.minimum(_HEAVIEST * self.forecast / (move**2 + TINY), 1)
        true_move = results - before.result
        after.foreseen[:] = _smoothed(weighed * true_move, _TRUST_SMOOTHING, before.foreseen[0])
        after.forecast[:] = _smoothed(weighed * move + TINY, _TRUST_SMOOTHING, before.forecast[0])

        misses = (results - self._blended(predicted, sampled, before)) / self.error
        after.surprise[:] = _smoothed(misses**2, _SURPRISE_SMOOTHING, before.surprise[0])
        return states

    def _corrected(self, predicted: Array, clock: Array, state: _State) -> Array:
        fresh = np.exp(-np.abs(clock - state.sampled) / self.fading)
        return predicted + state.level + self.share * state.rest * fresh

    def _blended(self, predicted: Array, clock: Array, state: _State) -> Array:
        """Nearer to the last result where the model is not trusted, until that result is stale."""
        fresh = np.interp(clock - state.sampled, [4 * self.ages[1], 16 * self.ages[1]], [1, 0])
        corrected = self._corrected(predicted, clock, state)
        return corrected + (1 - state.trust) * fresh * (state.result - corrected)


def fit_feedback(
    results: Array,
    errors: Array,
    clock: Array,
    wait: float,
    window: float,
    confidence: float,
    widest: float,
) -> Feedback:
    """From successive results and their held-out errors. Each is known `wait` after its sample."""
    interval = max(float(np.median(np.diff(clock))), TINY)
    back = results_back(wait, clock)
    levels = {gain: _smoothed(errors, gain) for gain in _GAINS}

    def misses(gain: float, share: float, kept: float, lead: int) -> Array:
        """Of predicting each result from those up to `lead` before it."""
        level, ages = levels[gain], (clock[lead:] - clock[:-lead]) / (back * interval)
        return errors[lead:] - level[:-lead] - share * kept**ages * (errors - level)[:-lead]

    def cost(trial: tuple[float, float, float]) -> float:
        return float(
            np.mean(misses(*trial, back) ** 2) + np.mean(misses(*trial, 2 * back) ** 2) / 2
        )

    gain, share, kept = best = min(product(_GAINS, _SHARES, _KEPT), key=cost)
    moves = np.diff(results) - misses(*best, 1)
    foreseen, forecast = float(np.mean(moves * np.diff(results))), float(np.mean(moves**2)) + TINY
    trust = float(np.clip(foreseen / forecast, 0, 1))

    leads = [back * times for times in _BACKS if times <= 2 or 4 * times * back < len(errors)]
    left = [
        trust * misses(*best, lead) + (1 - trust) * (results[lead:] - results[:-lead])
        for lead in leads
    ]
    spreads = np.maximum.accumulate(np.sqrt([np.mean(each**2) + TINY for each in left]))
    # Few results understate both the spread and its tail, which Student's t allows for.
    tail = max(
        calibrated_limit(np.abs(left[0]), confidence) / spreads[0],
        special.stdtrit(len(errors) / 4, (1 + confidence) / 2),
    )
    fresh = np.sqrt(max(2 * spreads[0] ** 2 - spreads[1] ** 2, spreads[0] ** 2 / 2))
    return Feedback(
        gain=gain,
        share=share,
        fading=-back * interval / float(np.log(kept)),
        foreseen=foreseen,
        forecast=forecast,
        ages=interval * np.array([0, *leads, 4 * leads[-1]]),
        margins=np.array([tail * fresh, *(tail * spreads), max(tail * spreads[-1], widest)]),
        error=float(spreads[0]),
        window=window,
        patience=window + wait + float(np.clip(_INTERVALS * interval, _FEWEST_ROWS, _MOST_ROWS)),
    )


def results_back(wait: float, clock: Array) -> int:
    """How many results before one the newest is, that is known when its sample is taken."""
    return int(
        np.clip(np.ceil((wait + 1) / (np.median(np.diff(clock)) + 1e-3)), 1, len(clock) // 4)
    )


def error_with_feedback(errors: Array, back: int) -> float:
    """The mean square that a simple correction would leave, for comparing models quickly."""
    level = _smoothed(errors, 0.05)[:-back]
    misses, rest = errors[back:] - level, errors[:-back] - level
    return min(float(np.mean((misses - share * rest) ** 2)) for share in (0, 0.4, 0.8)) + TINY


def _smoothed(values: Array, weight: float, start: float = 0.0) -> Array:
    return ewma(values[:, None], weight, np.zeros(len(values), dtype=bool), start)[:, 0]
