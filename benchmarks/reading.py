"""Reading a 200 MB simulated export with text cells late in the file, beside pandas.

python benchmarks/reading.py

Each reader runs in a process of its own, so that its peak memory can be told. Linux only.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import show, simulated_plant

_READERS = {
    "tkdash": ("import tkdash", "tkdash.read(path).frame"),
    "pandas": (
        "import pandas as pd",
        "pd.read_csv(path, index_col=0, parse_dates=True, **options)"
        ".apply(pd.to_numeric, errors='coerce')",
    ),
}
_PROGRAM = """
import time, warnings
warnings.simplefilter("ignore")
{setup}
path, options = {path!r}, {options!r}
start = time.perf_counter()
frame = {call}
elapsed = time.perf_counter() - start
peak = next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(elapsed, peak, frame.isna().sum().sum())
"""


def export(rows: int) -> pd.DataFrame:
    """Every tag gets a few text cells in the last tenth of the rows."""
    frame = simulated_plant(rows, 49).drop(columns="mode").round(4).astype(object)
    random = np.random.default_rng(0)
    for column in range(frame.shape[1]):
        frame.iloc[random.integers(rows - rows // 10, rows, 20), column] = "Bad Input"
    return frame


def measure(name: str, path: Path, options: dict[str, str]) -> dict[str, object]:
    setup, call = _READERS[name]
    program = _PROGRAM.format(setup=setup, call=call, path=str(path), options=options)
    runs = [subprocess.check_output([sys.executable, "-c", program]).split() for _ in range(3)]
    elapsed, peak, missing = min([float(figure) for figure in run] for run in runs)
    return {
        "file": f"{path.stem}, {path.stat().st_size / 1e6:.0f} MB",
        "reader": name,
        "seconds": round(elapsed, 2),
        "peak MB": round(peak / 1024),
        "missing": int(missing),
    }


def main() -> None:
    frame, results = export(520_000), []
    forms = {"ISO dates": {}, "day first": {"date_format": "%d.%m.%Y %H:%M:%S"}}
    with tempfile.TemporaryDirectory() as folder:
        for form, options in forms.items():
            path = Path(folder) / f"{form}.csv"
            frame.to_csv(path, **options)
            results += [measure(name, path, options) for name in _READERS]
    show("Reading", results)


if __name__ == "__main__":
    main()
