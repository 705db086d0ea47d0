"""A model's versions."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Dash, Input, State, ctx, html
from dash.development.base_component import Component

from tkdash.web.access import visitor
from tkdash.web.components.basics import card, download_link, link_button, notice
from tkdash.web.navigation import Query, go, refresh, url
from tkdash.web.site import Site
from tkdash.web.subject import Subject
from tkdash.workspace.versions import Version


def action(deed: str, label: str, version: Version, **style: Any) -> Component | None:
    button: Component = dbc.Button(label, {"deed": deed, "version": version.id}, **style)
    return button if visitor().is_engineer else None


def waiting_refit(site: Site, subject: Subject) -> Component | None:
    newest = site.versions.of(subject.model.details.family)[0]
    if newest.listed or newest.id == subject.model.id:
        return None
    compare = link_button("Compare", subject.url("upkeep", candidate=newest.id), small=True)
    return notice(
        f"Version {newest.details.version} is ready, and not in use. {newest.details.story}.",
        compare,
    )


def layout(site: Site, subject: Subject) -> Component:
    def row(version: Version) -> Component:
        details, made = version.details, f"{version.created.astimezone():%Y-%m-%d %H:%M}"
        title = html.Strong(f"Version {details.version}{', in use' * version.listed}")
        about = [made, details.story, details.card.headline if details.card else ""]
        tools = [
            link_button("Settings", url("configure", model=version.id), primary=False, small=True),
            download_link("Export", url("download/model", model=version.id), small=True),
        ] * visitor().is_engineer
        if version.id != subject.model.id:
            address = subject.url("upkeep", candidate=version.id)
            tools.insert(0, link_button("Compare", address, primary=False, small=True))
        text = html.Div([title, html.Small(". ".join(filter(None, about)))])
        return html.Li([text, html.Span(tools, className="actions")])

    versions = site.versions.of(subject.model.details.family)
    listed = html.Ul([row(version) for version in versions], className="library")
    note = html.Small("An export that is dropped on the Upload page becomes a model of its own.")
    return card(f"Versions of {subject.model.name}", listed, note)


def register(app: Dash, site: Site) -> None:
    @app.callback(
        Input({"deed": ALL, "version": ALL}, "n_clicks"),
        State("upkeep", "data"),
        prevent_initial_call=True,
    )
    def decide(clicks: list[int | None], query: Query) -> None:
        if not any(clicks):
            return
        button: Any = ctx.triggered_id
        if button["deed"] == "adopt":
            site.adopt(button["version"])
            query = query | {"model": button["version"]} if "model" in query else query
        else:
            site.versions.discard(button["version"])
        go(url("upkeep", **query), replace=True)
        refresh()
