"""Setting up a live monitor, and trying its feed."""

from typing import Any, get_args

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, ctx, dcc, html, set_props
from dash.development.base_component import Component
from msgspec.structs import replace

from tkdash.demos import catalog
from tkdash.errors import InputError
from tkdash.live.settings import (
    FolderSource,
    MonitorSettings,
    OpcUaSource,
    ReplaySource,
    Source,
    Timing,
)
from tkdash.live.trial import try_feed
from tkdash.progress import silent
from tkdash.web.components import forms
from tkdash.web.components.basics import card, empty_state, heading, item_options, notice
from tkdash.web.navigation import Query, go, url
from tkdash.web.pages.live.trial_result import NAMES, trial_result
from tkdash.web.site import Site
from tkdash.workspace.shelf import LONGEST_NAME

_KINDS: dict[str, type[Source]] = {kind.__name__: kind for kind in get_args(Source)}
_FORM = "monitor"
_DEMO = OpcUaSource(f"opc.tcp://127.0.0.1:{catalog.PLANT_PORT}", catalog.PLANT_LOGIN[0])
_BUTTONS = ("feed-try", "feed-start")


def layout(site: Site, query: Query) -> Component:
    monitor_id, workspace = query.get("live", ""), site.workspace
    settings = site.runner.saved.get(monitor_id) or _new_settings(site, query)
    if settings is None:
        return empty_state("No model yet", "A live monitor needs a model of normal.", "Start", "/")
    models: Any = [{"label": m.name, "value": m.details.family} for m in workspace.models.all()]
    kinds: Any = [{"label": kind.__doc__, "value": name} for name, kind in _KINDS.items()]
    chosen, datasets = type(settings.source).__name__, item_options(workspace.datasets.all())
    sources = [
        html.Div(
            forms.struct_fields(settings.source if name == chosen else kind(), dataset=datasets),
            id=f"feed-{name}",
            hidden=name != chosen,
        )
        for name, kind in _KINDS.items()
    ]
    is_stored = bool(site.runner.password_for(monitor_id, settings.source))
    password = forms.secret_field(_FORM, "password", "Password", is_stored=is_stored)
    model = dbc.Select(
        models,
        settings.family,
        forms.control_id(_FORM, "family"),
        size="sm",
        disabled=bool(monitor_id),
    )
    form = card(
        "The feed",
        forms.text_field(_FORM, "name", "Name", settings.name, maxlength=LONGEST_NAME),
        forms.labelled("Model", model),
        forms.labelled("Source", dbc.Select(kinds, chosen, id="feed-kind", size="sm")),
        *sources,
        html.Div(password, id="feed-login"),
        html.Details([html.Summary("Timing"), *forms.struct_fields(settings.timing)]),
        id="feed-form",
    )
    actions = [
        *_upkeep(settings, monitor_id),
        dbc.Button("Try it", id="feed-try", color="secondary"),
        dbc.Button("Save" if monitor_id else "Start monitoring", id="feed-start"),
    ]
    advice = "Press “Try it” to connect, match the model's tags, and see their latest readings."
    if "demo" in query:
        advice = "First start the simulated plant, in another terminal: python run.py demo-plant"
    title = f"Settings of {settings.name}" if monitor_id else "Connect a model to the plant"
    return html.Div([
        heading(title, "tkdash only ever reads from the source.", *actions),
        html.Div([form, html.Div(notice(advice), id="trial")], className="columns narrow-first"),
        dcc.Store(id="feed-of", data=monitor_id),
    ])  # fmt: skip


def register(app: Dash, site: Site) -> None:
    runner = site.runner

    @app.callback(
        [Output(f"feed-{part}", "hidden") for part in (*_KINDS, "login")],
        Input("feed-kind", "value"),
    )
    def show_fields(kind: str) -> list[bool]:
        return [*(name != kind for name in _KINDS), "url" not in _KINDS[kind].__struct_fields__]

    @app.callback(
        Output("trial", "children"),
        [Input(button, "n_clicks") for button in _BUTTONS],
        State("feed-kind", "value"),
        State("feed-of", "data"),
        *forms.TYPED,
        running=[(Output(button, "disabled"), True, False) for button in _BUTTONS]
        + [(Output("trial", "className"), "trying", "")],
        prevent_initial_call=True,
    )
    def connect(_: int, __: int, kind: str, monitor_id: str, *typed: Any) -> Component:
        values, old = forms.typed(*typed), runner.saved.get(monitor_id)
        settings = _typed_settings(site, values, _KINDS[kind], old)
        stored = runner.password_for(monitor_id, settings.source)
        password = values[_FORM, "password"] or stored
        is_same_feed = old and (old.source, old.names) == (settings.source, settings.names)
        if _is_demo(settings.source) and not password:
            password = catalog.PLANT_LOGIN[1]
        starting, shown = ctx.triggered_id == "feed-start", notice("Saved.")
        try:
            # A source that is down must not stand in the way of changing something else.
            if not (starting and is_same_feed and password == stored):
                trial = try_feed(site.workspace, settings, password)
                settings, shown = trial.settings, trial_result(site, trial)
                starting &= not trial.unmatched
            if isinstance(settings.source, OpcUaSource):
                pinned = {"value": settings.source.certificate}
                set_props(forms.control_id("OpcUaSource", "certificate"), pinned)
            if starting:
                go(url("watch", live=runner.save(monitor_id, settings, password)))
        except InputError as error:
            return notice(str(error), problem=True)
        return shown

    @app.callback(
        Input("feed-pause", "n_clicks"), State("feed-of", "data"), prevent_initial_call=True
    )
    def pause(_: int, monitor_id: str) -> None:
        runner.pause(monitor_id, not runner.worker(monitor_id).setup.settings.paused)
        go(url("watch", live=monitor_id))

    @app.callback(
        Input("feed-delete", "submit_n_clicks"), State("feed-of", "data"), prevent_initial_call=True
    )
    def delete(confirmed: int | None, monitor_id: str) -> None:
        if confirmed:
            runner.delete(monitor_id)
            go(url("live"), replace=True)


def _upkeep(settings: MonitorSettings, monitor_id: str) -> list[Component]:
    warning = "Delete this monitor, with its readings and events? This cannot be undone."
    delete = html.Button("Delete", className="btn btn-secondary")
    return [
        dcc.ConfirmDialogProvider(delete, id="feed-delete", message=warning),
        dbc.Button("Resume" if settings.paused else "Pause", id="feed-pause", color="secondary"),
    ] * bool(monitor_id)


def _new_settings(site: Site, query: Query) -> MonitorSettings | None:
    workspace = site.workspace
    if "demo" in query:
        family = workspace.models.get(
            catalog.install(workspace, "grinding", 0, silent)[0]
        ).details.family
        return MonitorSettings("Demo plant (simulated)", family, _DEMO, Timing(step="1s"))
    models = [workspace.models.get(query["model"])] if "model" in query else workspace.models.all()
    return MonitorSettings("", models[0].details.family, FolderSource()) if models else None


def _is_demo(source: Source) -> bool:
    return isinstance(source, OpcUaSource) and replace(source, certificate="") == _DEMO


def _typed_settings(
    site: Site, values: forms.Values, kind: type[Source], old: MonitorSettings | None
) -> MonitorSettings:
    family = old.family if old else values[_FORM, "family"]
    source, timing = forms.filled(kind, values), forms.filled(Timing, values)
    if isinstance(source, ReplaySource):
        timing = replace(timing, step=timing.step or "1s")
        if old and isinstance(old.source, ReplaySource) and old.source.dataset == source.dataset:
            source = old.source
    names = {tag: text.strip() for (form, tag), text in values.items() if form == NAMES}
    names = {
        tag: name for tag, name in (names or (old.names if old else {})).items() if name != tag
    }
    name = (
        " ".join(values[_FORM, "name"].split())[:LONGEST_NAME] or site.versions.in_use(family).name
    )
    return MonitorSettings(name, family, source, timing, names, bool(old and old.paused))
