"""How long the dashboard takes, from an action to the redrawn chart, on simulated data.

python benchmarks/browser.py
"""

import statistics
import tempfile
import time
from pathlib import Path

from common import chromium, serving, show, simulated_plant
from playwright.sync_api import Page

from tkdash.historian.report import Data, Report
from tkdash.modeling.modes import ModeRule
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

# Presses Investigate, and waits for the frame that holds the bars, heat map and trends.
_DRILL_DOWN = """() => new Promise((resolve) => {
    const start = performance.now();
    const look = () => document.querySelector("#evidence .heatmaplayer image")
        ? resolve(performance.now() - start) : requestAnimationFrame(look);
    document.querySelector("#investigate").click();
    look();
})"""

# Throws the first slider to one end, and waits for the frame that holds the new outcome.
_WHAT_IF = """(key) => new Promise((resolve) => {
    const shown = () => document.querySelector(".moves").innerText, before = shown();
    const start = performance.now();
    const look = () => shown() !== before
        ? resolve(performance.now() - start) : requestAnimationFrame(look);
    const event = new KeyboardEvent("keydown", {key, bubbles: true});
    document.querySelector(".moves [role=slider]").dispatchEvent(event);
    look();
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


def drill_down(page: Page) -> str:
    times = []
    for _ in range(7):
        times.append(page.evaluate(_DRILL_DOWN))
        page.wait_for_timeout(1200)
        page.go_back()
        page.wait_for_selector("#event-list .ag-row")
        page.wait_for_timeout(1200)
    return f"{statistics.median(times):.0f} ms (worst {max(times):.0f})"


def what_if(page: Page, address: str) -> dict[str, str]:
    opened, times = opening(page, address, "quality"), []
    for key in ["End", "Home"] * 10:
        times.append(page.evaluate(_WHAT_IF, key))
        page.wait_for_timeout(200)
    moved = f"{statistics.median(times):.0f} ms (worst {max(times):.0f})"
    return {"open Quality": opened, "move a slider": moved}


def charts(page: Page, server: str, workspace: Workspace, rows: int) -> dict[str, object]:
    frame = simulated_plant(rows, 33).drop(columns="mode")
    frame.iloc[rows * 8 // 10 :, 0] += 5
    dataset = workspace.add_dataset("long", Data(frame, Report()))
    normal = [(str(frame.index[0]), str(frame.index[min(rows // 2, 20_000)]))]
    model = workspace.fit_model("", dataset, Recipe(normal=normal, quality=["quality"]))
    workspace.adjustable.put(workspace.models.get(model).details.family, ["tag1", "tag2", "tag3"])
    address = f"{server}/monitor?model={model}&data={dataset}"
    spans = [[str(frame.index[rows // 20 * n]), str(frame.index[-1])] for n in range(1, 11)]
    return {
        "rows": rows,
        "open and score": opening(page, address, "charts"),
        "open": opening(page, address, "charts"),
        "zoom": timed(page, "charts", "zoom", spans),
        "drill down": drill_down(page),
        "open Trends": opening(page, address.replace("/monitor", "/trends"), "trends"),
        "zoom Trends": timed(page, "trends", "zoom", spans),
    } | what_if(page, address.replace("/monitor", "/quality"))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        workspace = Workspace(Path(folder))
        with serving(workspace.folder) as (server, _):
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            show("The μ slider", [sliders(page, server, workspace, n) for n in (1000, 100_000)])
            show("Monitoring", [charts(page, server, workspace, n) for n in (1000, 1_000_000)])


if __name__ == "__main__":
    main()
