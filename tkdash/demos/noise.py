"""Disturbances for the simulated plants."""

import numpy as np

from tkdash.analytics.arrays import Array


def wander(random: np.random.Generator, rows: int, spread: float, memory: float) -> Array:
    """A stationary first-order process that forgets over about `memory` rows."""
    kept = np.exp(-1 / memory)
    values = random.normal(0, spread, rows)
    for row in range(1, rows):
        values[row] = kept * values[row - 1] + np.sqrt(1 - kept**2) * values[row]
    return values
