"""The part of a recipe that says which rows are learned from, and in which mode."""

from typing import Any

from dash import Input, State

from tkdash.modeling.recipe import Recipe
from tkdash.web.pages.configure import modes, periods, tags


def controls(dependency: type[Input | State], *, with_names: bool = True) -> dict[str, Any]:
    return {
        "dataset": State("dataset", "data"),
        "roles": dependency("tag-roles", "data"),
        "calculated": State("calculated", "data"),
        "running": dependency("fit-running", "value"),
        "start_up": dependency("fit-start_up", "value"),
        "periods": periods.rows(dependency),
        "source": modes.source(dependency),
        "names": modes.names(dependency if with_names else State),
    }


def recipe(values: dict[str, Any]) -> Recipe:
    marked = periods.marked(values["periods"])
    kinds: dict[str, Any] = {
        kind: [row.period for row in marked if row.kind == kind] for kind in periods.KINDS
    }
    normal = [row for row in marked if row.kind == "normal"]
    named = [(row.mode or f"Mode {number}", row.period) for number, row in enumerate(normal, 1)]
    return Recipe(
        **kinds,
        modes=modes.rule(values["source"], named, values["names"]),
        **tags.chosen(values["roles"]),
        calculated=dict(values["calculated"]),
        running=(values["running"] or "").strip() or None,
        start_up=(values["start_up"] or "").strip() or None,
    )
