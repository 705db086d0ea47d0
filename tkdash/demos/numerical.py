"""The simulated nonlinear example of Peng, Zhang and Li (2013), equation (14)."""

import numpy as np
import pandas as pd

FAULT_START = 200


def simulate(rows: int, seed: int, fault: int = 0, size: float = 0.0) -> pd.DataFrame:
    """Faults 1 and 2 are a step and a ramp in x2; faults 3 and 4 are the same in x1."""
    random = np.random.default_rng(seed)
    x1, x2 = random.normal(size=(2, rows))
    if fault:
        elapsed = np.maximum(np.arange(rows) - FAULT_START + 1, 0)
        disturbed = x2 if fault <= 2 else x1
        disturbed += size * (np.sign(elapsed) if fault % 2 else elapsed)
    e1, e2, e3 = random.normal(0, 0.01, (3, rows))
    x3 = np.sin(x1) + e1
    x4 = x1**2 - 3 * x1 + 4 + e2
    x5 = x2**2 + np.cos(x2**2) + 1 + e3
    y = x3**2 + x3 * x4 + x1 + random.normal(0, 0.05, rows)
    return pd.DataFrame({"x1": x1, "x2": x2, "x3": x3, "x4": x4, "x5": x5, "y": y})
