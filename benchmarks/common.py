"""What the benchmarks share."""

import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.signal import lfilter


def simulated_plant(rows: int, tags: int, seed: int = 0, modes: int = 1) -> pd.DataFrame:
    """Minute data driven by slow hidden causes, with the columns `quality` and `mode`."""
    random = np.random.default_rng(seed)
    causes = lfilter([0.44], [1, -0.9], random.normal(size=(rows, 8)), axis=0)
    mode = np.arange(rows) * modes // rows
    values = 0.3 * random.normal(size=(rows, tags))
    mixing = random.normal(size=(8, tags))
    for code in range(modes):
        own = mixing + 0.5 * random.normal(size=mixing.shape)
        values[mode == code] += np.tanh(causes[mode == code]) @ own + 30 * code
    index = pd.date_range("2025-01-01", periods=rows, freq="min", name="time")
    frame = pd.DataFrame(values, index).add_prefix("tag")
    return frame.assign(quality=causes[:, 0] + 0.3 * causes[:, 1] ** 2, mode=mode)


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The best of a few runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def show(title: str, rows: list[dict[str, object]]) -> None:
    print(f"\n{title}\n{pd.DataFrame(rows).to_string(index=False)}", flush=True)
