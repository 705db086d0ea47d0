"""The trend on which the training rows and their modes are shown and marked."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import dash_bootstrap_components as dbc
import msgspec
import numpy as np
import pandas as pd
from dash import Dash, Input, Output, State, dcc, html, no_update
from dash.development.base_component import Component
from msgspec.structs import replace

from tkdash.analytics.arrays import Mask, stretches
from tkdash.errors import InputError
from tkdash.modeling.recipe import Recipe
from tkdash.modeling.timeline import Period, pace_of, periods_of
from tkdash.modeling.training_set import running_rows
from tkdash.web.components.basics import card, graph, tag_options
from tkdash.web.figures.axis import zoomed_range
from tkdash.web.figures.mode_ribbon import ModeRibbon, mode_colors
from tkdash.web.figures.trend import period_shapes, trend
from tkdash.web.pages.configure import draft, modes, operation, periods
from tkdash.web.pages.configure.tags import with_role
from tkdash.web.site import Site
from tkdash.web.vocabulary import with_unit

_TOOLS: Any = [
    {"label": "Mark normal", "value": "normal"},
    {"label": "Exclude", "value": "excluded"},
    {"label": "Mark fault", "value": "faults"},
    {"label": "Zoom", "value": "zoom"},
]
_MOST_TRENDS, _MOST_SHADED = 6, 60


def layout(
    frame: pd.DataFrame, recipe: Recipe, suspect: list[Period], descriptions: dict[str, str]
) -> Component:
    tags = tag_options(frame.select_dtypes("number").columns, descriptions)
    tools = dbc.RadioItems(
        _TOOLS,
        "normal",
        id="tool",
        className="segments",
        inputClassName="btn-check",
        labelClassName="btn btn-secondary btn-sm",
    )
    shown = dcc.Dropdown(tags, [], multi=True, id="trend-tags", placeholder="Choose tags to show")
    add = dbc.Button("Type a period", id="period-add", color="secondary", size="sm")
    return card(
        "Normal operation",
        operation.proposals(),
        html.Div([tools, shown], className="toolbar"),
        graph("trend", height="clamp(260px, 42vh, 480px)"),
        html.Div(periods.editors(periods.of_recipe(recipe)), id="periods"),
        html.Div(id="modes"),
        html.Div([html.Span(id="period-summary", role="status"), add], className="toolbar"),
        dcc.Store(id="trend-zoom"),
        dcc.Store(id="suspect", data=suspect[:100]),
        dcc.Store(id="first-names", data=recipe.modes.names if recipe.modes else {}),
    )


def register(app: Dash, site: Site) -> None:
    @lru_cache(maxsize=2)
    def search(dataset: str, encoded: bytes, _: Path) -> pd.Categorical:
        recipe = msgspec.json.decode(encoded, type=Recipe)
        frame = site.table(dataset, recipe.calculated).frame
        assert recipe.modes
        return recipe.found_modes(frame[recipe.rows(frame)], recipe.modes)

    def found_modes(dataset: str, recipe: Recipe) -> pd.Categorical | None:
        if recipe.modes is None:
            return None
        unnamed = replace(recipe, modes=replace(recipe.modes, names={}))
        return search(dataset, msgspec.json.encode(unnamed), site.workspace.datasets.path(dataset))

    @app.callback(Output("trend-zoom", "data"), Input("trend", "relayoutData"))
    def zoom(event: dict[str, Any] | None) -> Any:
        return zoomed_range(event) or (None if event and "xaxis.autorange" in event else no_update)

    @app.callback(
        Output("modes", "children"),
        inputs={"values": draft.controls(Input, with_names=False)},
        state={"first_names": State("first-names", "data")},
    )
    def list_modes(values: dict[str, Any], first_names: dict[str, str]) -> list[Component]:
        # The line below the trend names any problem.
        with suppress(InputError):
            recipe = draft.recipe(values)
            if recipe.modes and (found := found_modes(values["dataset"], recipe)) is not None:
                names = recipe.modes.names if values["names"]["found"] else first_names
                return modes.editors(dict(found.value_counts()), names)
        return []

    @app.callback(
        Output("trend", "figure"),
        Output("period-summary", "children"),
        inputs={
            "tags": Input("trend-tags", "value"),
            "tool": Input("tool", "value"),
            "zoom": Input("trend-zoom", "data"),
            "values": draft.controls(Input),
            "proposed": Input("proposed", "data"),
        },
        state={"suspect": State("suspect", "data")},
    )
    def draw(
        tags: list[str] | None,
        tool: str,
        zoom: Any,
        values: dict[str, Any],
        proposed: Any,
        suspect: Any,
    ) -> Any:
        frame, axis = site.table(values["dataset"], dict(values["calculated"]))
        ribbon, shapes, summary = None, [], None
        try:
            recipe = draft.recipe(values)
            rows = recipe.rows(frame)
            marked = {"Normal": recipe.normal, "Excluded": recipe.excluded, "Fault": recipe.faults}
            shapes = period_shapes(**marked, Trusted=recipe.trusted, Suspect=suspect)
            if recipe.modes and (found := found_modes(values["dataset"], recipe)) is not None:
                ribbon = _ribbon(found, recipe.modes.names, rows)
                rows[rows] = recipe.modes.named(found).notna()
            stopped = _stopped(frame, recipe.running, recipe.start_up)
            rows &= ~stopped
            shapes += period_shapes(Stopped=_spans(frame, stopped))
            if not recipe.running and proposed and proposed["running"]:
                stopped = _stopped(frame, proposed["running"], proposed["start_up"])
                shapes += period_shapes(**{"Stopped?": _spans(frame, stopped)})
            advice = "" if recipe.normal else " Drag across the trend to use only a part."
            summary = html.Span(
                f"The model learns from {rows.sum():,} of {len(rows):,} rows.{advice}"
            )
        except InputError as error:
            summary = html.Span(str(error), className="complaint")

        about = site.workspace.datasets.get(values["dataset"]).details
        shown = (tags or _first_tags(frame, with_role(values["roles"], "quality")))[-_MOST_TRENDS:]
        series = {
            with_unit(tag, about.units) + f" {about.descriptions.get(tag, '')}".rstrip(): frame[
                tag
            ].to_numpy()
            for tag in shown
        }
        span = axis.rows_between(*zoom) if zoom else slice(0, len(frame))
        figure = trend(axis, series, ribbon, span, brushing=tool != "zoom")
        figure["layout"]["shapes"] = shapes
        return figure, summary


def _stopped(frame: pd.DataFrame, condition: str | None, start_up: str | None) -> Mask:
    return ~running_rows(frame, Recipe(running=condition, start_up=start_up), pace_of(frame.index))[
        1
    ]


def _spans(frame: pd.DataFrame, rows: Mask) -> list[Period]:
    """The longest, as more would only slow the browser down."""
    spans = sorted(stretches(rows).tolist(), key=lambda span: span[0] - span[1])
    return periods_of(frame.index, spans[:_MOST_SHADED])


def _ribbon(found: pd.Categorical, names: dict[str, str], rows: np.ndarray) -> ModeRibbon:
    codes = np.full(len(rows), np.nan)
    codes[rows] = np.where(found.codes < 0, np.nan, found.codes)
    labels = [names.get(label, label) or "(rejected)" for label in found.categories]
    return ModeRibbon("Mode", "", labels, mode_colors(len(labels)), codes)


def _first_tags(frame: pd.DataFrame, quality: list[str]) -> list[str]:
    """The quality tags, and enough tags that vary to make three trends."""
    shown = list(quality)
    for tag in frame.select_dtypes("number").columns:
        if len(shown) >= 3:
            break
        if tag not in shown and frame[tag].min() < frame[tag].max():
            shown.append(tag)
    return shown
