"""What the benchmarks share."""

import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import Browser, sync_playwright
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


def peak_memory(process: subprocess.Popen) -> int:
    """Sampled every 2 ms until the process ends."""
    peak, watched = 0, psutil.Process(process.pid)
    with suppress(psutil.NoSuchProcess):
        while process.poll() is None:
            peak = max(peak, watched.memory_info().rss)
            time.sleep(0.002)
    return peak


@contextmanager
def serving(workspace: Path) -> Iterator[tuple[str, subprocess.Popen]]:
    options = ["serve", "--no-browser", "--port", "0", "--workspace", workspace]
    command = [sys.executable, "-m", "tkdash", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield re.search(r"http://[\d.:]+", process.stdout.readline().decode())[0], process
        finally:
            process.kill()


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def show(title: str, rows: list[dict[str, object]]) -> None:
    print(f"\n{title}\n{pd.DataFrame(rows).to_string(index=False)}", flush=True)
