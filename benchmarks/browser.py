"""How long the dashboard takes, from an action to the redrawn chart, on simulated data.

python benchmarks/browser.py
"""

import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import show, simulated_plant
from playwright.sync_api import Page, sync_playwright

from tkdash.historian.report import Data, Report
from tkdash.modeling.mode_rule import ModeRule
from tkdash.modeling.recipe import Recipe
from tkdash.workspace.store import Workspace

# Runs an action in the page, and waits until Plotly has drawn its result.
_TIMED = """([graph, action, argument]) => new Promise((resolve) => {
    const plot = document.querySelector(`#${graph} .js-plotly-plot`), start = performance.now();
    const done = () => resolve(performance.now() - start);
    plot.once("plotly_react", () => requestAnimationFrame(done));
    if (action === "key") {
        const event = new KeyboardEvent("keydown", {key: argument, bubbles: true});
        document.querySelector("#mu [role=slider]").dispatchEvent(event);
    } else {
        const [from, to] = argument;
        plot.emit("plotly_relayout", {"xaxis.range[0]": from, "xaxis.range[1]": to});
    }
})"""


def opening(page: Page, address: str, graph: str) -> str:
    start = time.perf_counter()
    page.goto(address)
    page.wait_for_selector(f"#{graph} path.js-line", state="attached", timeout=300_000)
    elapsed = time.perf_counter() - start
    page.wait_for_timeout(1500)
    return f"{elapsed:.1f} s"


def timed(page: Page, graph: str, action: str, arguments: list[object]) -> str:
    times = []
    for argument in arguments:
        times.append(page.evaluate(_TIMED, [graph, action, argument]))
        page.wait_for_timeout(200)
    return f"{statistics.median(times):.0f} ms (worst {max(times):.0f})"


def sliders(page: Page, server: str, workspace: Workspace, rows: int) -> dict[str, object]:
    frame = simulated_plant(rows, 33, modes=2).drop(columns="quality")
    dataset = workspace.add_dataset("modes", Data(frame, Report()))
    model = workspace.fit_model("", dataset, Recipe(modes=ModeRule("tag", "mode")))
    opened = opening(page, f"{server}/subspaces?model={model}", "subspaces")
    keys = ["ArrowRight"] * 10 + ["ArrowLeft"] * 20
    return {"rows": rows, "open": opened, "move to redraw": timed(page, "subspaces", "key", keys)}


def charts(page: Page, server: str, workspace: Workspace, rows: int) -> dict[str, object]:
    frame = simulated_plant(rows, 33).drop(columns="mode")
    dataset = workspace.add_dataset("long", Data(frame, Report()))
    normal = [(str(frame.index[0]), str(frame.index[min(rows, 20_000) - 1]))]
    model = workspace.fit_model("", dataset, Recipe(normal=normal, quality=["quality"]))
    address = f"{server}/monitor?model={model}&data={dataset}"
    spans = [[str(frame.index[rows // 20 * n]), str(frame.index[-1])] for n in range(1, 11)]
    return {
        "rows": rows,
        "first open": opening(page, address, "charts"),
        "open again": opening(page, address, "charts"),
        "zoom": timed(page, "charts", "zoom", spans),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        workspace = Workspace(Path(folder))
        serve = ["serve", "--no-browser", "--port", "0", "--workspace", folder]
        process = subprocess.Popen([sys.executable, "-m", "tkdash", *serve], stdout=subprocess.PIPE)
        try:
            server = re.search(r"http://[\d.:]+", process.stdout.readline().decode())[0]
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            show("The μ slider", [sliders(page, server, workspace, n) for n in (1000, 100_000)])
            show("Monitoring", [charts(page, server, workspace, n) for n in (1000, 1_000_000)])
        finally:
            process.kill()
            process.wait()


if __name__ == "__main__":
    main()
