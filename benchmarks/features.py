"""The other features, through Python and the command line, on simulated data of three shapes.

python benchmarks/features.py
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
from common import peak_memory, seconds, show, simulated_plant

import tkdash
from tkdash.diagnosis.events import find_events
from tkdash.diagnosis.record import Record

SHAPES = {"small": (1000, 20), "long": (500_000, 50), "wide": (10_000, 1000)}


def command(*arguments: object) -> str:
    start, quiet = time.perf_counter(), {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-m", "tkdash", *map(str, arguments)], **quiet) as run:
        memory = peak_memory(run)
    assert run.returncode == 0, arguments
    return f"{time.perf_counter() - start:.1f} s, {memory // 10**6} MB"


def measure(rows: int, tags: int, folder: Path) -> dict[str, object]:
    frame = simulated_plant(rows, tags).drop(columns="mode").round(4)
    frame.iloc[rows * 9 // 10 :, 0] += 5
    csv, parquet, saved = (folder / name for name in ("a.csv", "a.parquet", "a.tkm"))
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame.reset_index()), csv)
    frame.reset_index().to_parquet(parquet)
    normal, fault = frame.index[[0, rows * 8 // 10]], frame.index[[rows * 9 // 10, -1]]
    training = frame[: normal[1]]
    model = tkdash.fit(training, quality=["quality"])
    scores = model.score(frame)
    python = {
        "read CSV": lambda: tkdash.read(csv),
        "read Parquet": lambda: tkdash.read(parquet),
        "fit": lambda: tkdash.fit(training, quality=["quality"]),
        "score": lambda: model.score(frame),
        "contributions": lambda: model.contributions(frame),
        "events": lambda: find_events(Record(model, frame, scores, {})),
    }
    return {name: f"{seconds(work, 1):.2f} s" for name, work in python.items()} | {
        "tkdash inspect": command("inspect", csv),
        "tkdash fit": command("fit", csv, "--quality", "quality", "--normal", *normal, "-o", saved),
        "tkdash score": command("score", saved, csv, "-o", folder / "scores.csv"),
        "tkdash backtest": command("backtest", csv, "--models", saved, "--fault", *fault),
        "tkdash report": command("report", saved, csv, "-o", folder / "report.html"),
    }


def streaming(folder: Path) -> list[dict[str, object]]:
    """One file, scored as it grows."""
    frame = simulated_plant(500_000, 50).drop(columns=["quality", "mode"]).round(4)
    tkdash.fit(frame).save(saved := folder / "a.tkm")
    csv, results = folder / "growing.csv", []
    for part in range(12):
        with csv.open("ab") as file:
            table = pa.Table.from_pandas(frame.shift(part * len(frame), "min").reset_index())
            pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=not part))
        if part in (2, 11):
            taken = command("score", saved, csv, "-o", folder / "scores.csv")
            results.append({"file MB": csv.stat().st_size // 10**6, "tkdash score": taken})
    return results


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        results = {f"{r:,} x {t}": measure(r, t, Path(name)) for r, t in SHAPES.values()}
        show("Read in pieces", streaming(Path(name)))
    works = next(iter(results.values()))
    show("Start-up included", [{"": w} | {k: v[w] for k, v in results.items()} for w in works])
