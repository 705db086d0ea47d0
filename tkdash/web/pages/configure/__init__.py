"""Model configuration: choose tags and normal periods, fit, and judge the result."""

from contextlib import suppress
from typing import Any

from dash import Dash, Input, State, dcc, html
from dash.development.base_component import Component
from msgspec.structs import replace

from tkdash.errors import InputError
from tkdash.modeling.modes import ModeRule
from tkdash.modeling.recipe import Recipe
from tkdash.web.components.basics import card, empty_state, heading
from tkdash.web.components.job_panel import job_panel
from tkdash.web.components.library import item_list
from tkdash.web.navigation import Query, go, url
from tkdash.web.pages.configure import (
    draft,
    form,
    modes,
    operation,
    periods,
    report,
    result,
    specification,
    tags,
    training_view,
)
from tkdash.web.pages.configure.fitting import start_fit
from tkdash.web.site import Site


def layout(site: Site, query: Query) -> Component:
    workspace = site.workspace
    datasets = {item.id: item for item in workspace.datasets.all()}
    dataset_id, recipe, name = query.get("data") or next(iter(datasets), ""), Recipe(), ""
    suspect = []
    if "mode" in query:
        recipe = Recipe(modes=ModeRule("tag", query["mode"]))
    top = [
        heading(
            "Teach a model what normal looks like",
            "Drag across the periods when the plant ran well, mark any quality tag below, and fit.",
        )
    ]
    if "model" in query:
        item = workspace.models.get(query["model"])
        dataset_id, recipe = item.details.dataset, item.details.recipe
        if dataset_id:
            datasets[dataset_id] = workspace.datasets.get(dataset_id)
        top = [result.layout(site, item, query.get("data"))]
        with suppress(InputError):  # the result names the problem
            suspect = workspace.model(item.id).suspect
    elif not datasets:
        top = [empty_state("No data yet", "A model learns from an export.", "Upload one", "/")]
    else:
        datasets[dataset_id] = workspace.datasets.get(dataset_id)
    if "job" in query:
        job = site.jobs.get(query["job"])
        top.append(job_panel(job))
        recipe, name = job.request if isinstance(job.request, tuple) else (recipe, name)

    if dataset_id not in datasets:
        return html.Div([*top, _models(site)])
    details = datasets[dataset_id].details
    recipe = replace(recipe, calculated=details.calculated | recipe.calculated)
    frame = site.table(dataset_id, recipe.calculated).frame
    panels = [
        training_view.layout(frame, recipe, suspect, details.descriptions),
        tags.layout(frame, details, recipe),
    ]
    settings = form.layout(list(datasets.values()), dataset_id, frame, recipe, name)
    return html.Div([
        *top,
        html.Div(
            [settings, html.Div([*panels, _models(site)])],
            id="draft",
            className="columns narrow-first",
        ),
        dcc.Store(id="dataset", data=dataset_id),
        dcc.Store(id="calculated", data=list(recipe.calculated.items())),
    ])  # fmt: skip


def register(app: Dash, site: Site) -> None:
    for part in (periods, modes, operation, training_view, specification, report):
        part.register(app, site)
    tags.register(app)

    @app.callback(Input("fit-dataset", "value"), State("dataset", "data"))
    def switch(chosen: str, shown: str) -> None:
        if chosen != shown:
            go(url("configure", data=chosen))

    @app.callback(
        inputs={"clicks": Input("fit", "n_clicks")},
        state={"rows": draft.controls(State), "values": form.values()},
    )
    def fit(clicks: int | None, rows: dict[str, Any], values: dict[str, Any]) -> None:
        if not clicks:
            return
        recipe = form.recipe(draft.recipe(rows), values)
        start_fit(site, rows["dataset"], recipe, values["name"] or "")


def _models(site: Site) -> Component | None:
    def describe(item: Any) -> str:
        details, fitted = item.details, item.created.astimezone()
        return f"{details.method} of {len(details.tags)} tags, fitted {fitted:%Y-%m-%d %H:%M}"

    models = site.workspace.models.all()
    listed = item_list("models", models, lambda item: url("configure", model=item.id), describe)
    return card("Models", listed) if models else None
