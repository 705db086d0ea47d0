"""50 monitors of 50 tags at a row a second, polling SQLite, with 5 viewers in Chromium.

python benchmarks/live.py [MINUTES]

The writer and the browsers share the server's cores.
"""

import sqlite3
import sys
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from common import chromium, serving, show, simulated_plant

from tkdash.historian.report import Data, Report
from tkdash.live.runner import Runner
from tkdash.live.settings import MonitorSettings, SqlSource, Timing
from tkdash.modeling.recipe import Recipe
from tkdash.workspace.store import Workspace

MONITORS, TAGS, TRAINING_ROWS, PAST_ROWS = 50, 50, 5000, 300

# Notes when each row's time first stands at the right edge of a chart that has been drawn.
_WATCH = """() => {
    const plot = document.querySelector("#live-charts .js-plotly-plot");
    window.drawn = [];
    plot.on("plotly_react", () => requestAnimationFrame(() =>
        drawn.push([Date.parse(plot.layout.xaxis.range[1] + "Z") / 1000, Date.now() / 1000])));
}"""


def write_rows(path: Path, rows: np.ndarray, first: int, written: dict[int, float]) -> None:
    """Each monitor's table gets the same plant, at another point of its run."""
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        columns = ", ".join(f"tag{n} REAL" for n in range(TAGS))
        for number in range(MONITORS):
            database.execute(f"CREATE TABLE unit{number} (time INTEGER PRIMARY KEY, {columns})")
        for row in range(len(rows) - 20 * MONITORS):
            time.sleep(max(first + row - time.time(), 0))
            with database:
                for number in range(MONITORS):
                    values = [first + row, *rows[row + 20 * number].tolist()]
                    database.execute(f"INSERT INTO unit{number} VALUES (?{', ?' * TAGS})", values)
            written[first + row] = time.time()


def prepare(folder: Path, seconds: int, written: dict[int, float]) -> threading.Thread:
    count = TRAINING_ROWS + PAST_ROWS + 20 * MONITORS + seconds + 30
    frame = simulated_plant(count, TAGS).drop(columns=["quality", "mode"])
    frame.index = pd.date_range("2026-01-01", periods=count, freq="s")
    workspace = Workspace(folder / "workspace")
    dataset = workspace.add_dataset("normal", Data(frame[:TRAINING_ROWS], Report()))
    family = workspace.models.get(workspace.fit_model("", dataset, Recipe())).details.family
    for number in range(MONITORS):
        source = SqlSource(f"sqlite:///{folder / 'plant.db'}", f"unit{number}", "time")
        settings = MonitorSettings(f"Unit {number}", family, source, Timing("UTC"))
        Runner(workspace).saved.put(str(number), settings)

    rows = frame.to_numpy()[TRAINING_ROWS:].copy()
    # A fault of a minute in every ten, so that some monitors always have an event.
    rows[np.arange(len(rows)) % 600 < 60, 0] += 5
    arguments = (folder / "plant.db", rows, int(time.time()) - PAST_ROWS, written)
    (writer := threading.Thread(target=write_rows, args=arguments, daemon=True)).start()
    return writer


def delays(drawn: list[list[float]], written: dict[int, float]) -> np.ndarray:
    """From each row's commit to the first drawing that holds it."""
    newest, when = np.array(drawn).T
    rows = [row for row in list(written) if newest[0] < row <= newest[-1]]
    return when[np.searchsorted(newest, rows)] - [written[row] for row in rows]


def main(minutes: float) -> None:
    written: dict[int, float] = {}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name, chromium() as browser:
        prepare(folder := Path(name), int(60 * minutes), written)
        time.sleep(2)
        with serving(folder / "workspace") as (address, process):
            time.sleep(8)
            pages = [browser.new_page(viewport={"width": 1366, "height": 768}) for _ in range(5)]
            for number, page in enumerate(pages):
                page.goto(f"{address}/watch?live={number}" if number < 3 else f"{address}/live")
            for page in pages[:3]:
                page.wait_for_selector("#live-charts path.js-line", state="attached")
                page.evaluate(_WATCH)

            server, samples = psutil.Process(process.pid), []
            server.cpu_percent()
            for part in range(1, 6):
                time.sleep(12 * minutes)
                memory, load = server.memory_info().rss // 10**6, server.cpu_percent()
                samples.append({"minute": part * minutes / 5, "MB": memory, "% of a core": load})
            show("The server", samples)
            waits = np.concatenate([delays(page.evaluate("drawn"), written) for page in pages[:3]])
            ages = pages[3].locator(".ag-row [col-id=age]").all_inner_texts()

        figures = dict(
            zip(
                ["median", "99%", "worst"], np.quantile(waits, [0.5, 0.99, 1]).round(2), strict=True
            )
        )
        show("Seconds from reading to screen", [{"rows": len(waits), **figures}])
        print(f"Ages in the overview at the end: {', '.join(sorted(set(ages)))}")
        gaps = 0
        for path in (folder / "workspace" / "live").glob("*.sqlite"):
            with closing(sqlite3.connect(path)) as database:
                query = "SELECT (max(time) - min(time)) / 1000 + 1 - count(*) FROM rows"
                gaps += database.execute(query).fetchone()[0]
        print(f"Rows missing from the {MONITORS} histories: {gaps}")


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 15)
