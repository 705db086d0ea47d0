"""Forms that are built from a struct's annotated fields, and read back into it."""

from typing import Any

import dash_bootstrap_components as dbc
import msgspec
from dash import ALL, State, html
from dash.development.base_component import Component
from msgspec import Struct, inspect

Values = dict[tuple[str, str], str]
"""By form and field."""

TYPED = (State({"form": ALL, "field": ALL}, "id"), State({"form": ALL, "field": ALL}, "value"))


def control_id(form: str, name: str) -> dict[str, str]:
    return {"form": form, "field": name}


def labelled(title: str, control: Component, help_text: str = "") -> Component:
    hint = html.Small(help_text) if help_text else None
    return html.Div([html.Label([title, control]), hint], className="field")


def text_field(
    form: str, name: str, title: str, value: str, hint: str = "", **more: Any
) -> Component:
    control = dbc.Input(id=control_id(form, name), value=value, size="sm", **more)
    return labelled(title, control, hint)


def secret_field(form: str, name: str, title: str, *, is_stored: bool, hint: str = "") -> Component:
    """A stored secret is never sent to the page."""
    kept = "Stored. Leave empty to keep it." * is_stored
    hidden = {"type": "password", "autocomplete": "new-password", "placeholder": kept}
    return text_field(form, name, title, "", hint, **hidden)


def struct_fields(shown: Struct, **options: Any) -> list[Component]:
    """`options` gives the choices of any field whose type does not."""
    form, fields = type(shown).__name__, []
    described: Any = inspect.type_info(type(shown))
    for each in described.fields:
        if not isinstance(each.type, inspect.Metadata):
            continue
        about: Any = each.type.extra_json_schema
        value, title, hint = getattr(shown, each.name), about["title"], about["description"]
        choices = options.get(each.name, getattr(each.type.type, "values", None))
        if choices is None:
            fields.append(text_field(form, each.name, title, value, hint))
        else:
            select = dbc.Select(list(choices), value, id=control_id(form, each.name), size="sm")
            fields.append(labelled(title, select, hint))
    return fields


def typed(ids: list[dict[str, str]], texts: list[str | None]) -> Values:
    return {(key["form"], key["field"]): text or "" for key, text in zip(ids, texts, strict=True)}


def filled[Filled: Struct](kind: type[Filled], values: Values) -> Filled:
    own = {name: text.strip() for (form, name), text in values.items() if form == kind.__name__}
    return msgspec.convert(own, kind)
