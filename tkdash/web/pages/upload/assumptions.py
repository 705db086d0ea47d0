"""Each assumption about an export, as a control."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, State, html
from dash.development.base_component import Component

from tkdash.errors import InputError
from tkdash.historian.choices import OPTIONS, PROPOSED, Choices
from tkdash.historian.report import Report
from tkdash.web.staging import Staged

_LISTS = {
    "encoding": "Encoding",
    "separator": "Separator",
    "layout": "Layout",
    "decimal": "Numbers",
    "date_order": "Dates",
}
_TYPED = {
    "header_line": ("Line of the names", "Automatic"),
    "tag_columns": ("Columns that name the tag", "Automatic"),
    "timezone": ("Time zone", "Times as written"),
    "step": ("Time step, or “none”", "As recorded"),
    "longest_gap": ("Longest gap to bridge", "Automatic"),
}
_AUTOMATIC = "automatic"
_AS_RECORDED = "none"


def controls(staged: Staged) -> Component:
    choices, report = staged.choices, staged.data.report if staged.data else Report()
    fields: list[Component] = []
    for name, label in _LISTS.items():
        if name in ("encoding", "separator") and staged.data and name not in report.settled:
            continue
        taken = (
            OPTIONS[name].get(report.settled.get(name, "")) if not getattr(choices, name) else ""
        )
        options = {_AUTOMATIC: f"{taken} (found)" if taken else "Automatic", **OPTIONS[name]}
        listed: Any = [{"label": text, "value": value} for value, text in options.items()]
        select = dbc.Select(listed, getattr(choices, name) or _AUTOMATIC, id=_id(name), size="sm")
        fields.append(html.Label([label, select]))

    needs = {
        "tag_columns": report.settled.get("layout") != "wide",
        "longest_gap": "step" in report.settled,
    }
    for name, (label, otherwise) in _TYPED.items():
        if needs.get(name, True):
            found = f"{report.settled[name]} (found)" if name in report.settled else otherwise
            box = dbc.Input(
                value=_text(name, choices),
                id=_id(name),
                placeholder=found,
                size="sm",
                debounce=True,
            )
            fields.append(html.Label([label, box]))

    if staged.tabs[1:]:
        tabs = {tab: tab for tab in staged.tabs}
        fields.append(_ticks("sheets", "Sheets to read", tabs, choices.sheets or staged.tabs))
    if report.status_codes:
        codes = {
            code: f"{code} ({s.readings:,} readings)" for code, s in report.status_codes.items()
        }
        good = [code for code, status in report.status_codes.items() if status.good]
        fields.append(_ticks("good_codes", "Quality codes that mean good", codes, good))
    return html.Div(fields, className="assumptions")


def values(dependency: Any) -> dict[str, Any]:
    return {"given": dependency({"choice": ALL}, "value"), "ids": State({"choice": ALL}, "id")}


def chosen(staged: Staged, given: list[Any], ids: list[dict[str, str]]) -> Choices:
    typed = {identity["choice"]: value for identity, value in zip(ids, given, strict=True)}
    settings: dict[str, Any] = {
        name: getattr(staged.choices, name) for name in Choices.__struct_fields__
    }
    settings |= {name: _parsed(name, value) for name, value in typed.items()}
    # A list left as it was found stays automatic, and suits the next export too.
    codes = staged.data.report.status_codes if staged.data else {}
    found = {"sheets": staged.tabs, "good_codes": [code for code in codes if codes[code].good]}
    for name, items in found.items():
        if getattr(staged.choices, name) is None and set(typed.get(name, items)) == set(items):
            settings[name] = None
    return Choices(**settings)


def _id(name: str) -> dict[str, str]:
    return {"choice": name}


def _ticks(name: str, title: str, labels: dict[str, str], ticked: list[str]) -> Component:
    options: Any = [{"label": label, "value": value} for value, label in labels.items()]
    boxes = dbc.Checklist(options, ticked, id=_id(name), inline=True)
    return html.Fieldset([html.Legend(title), boxes])


def _text(name: str, choices: Choices) -> str:
    value = getattr(choices, name)
    if name == "step":
        return {None: _AS_RECORDED, PROPOSED: ""}.get(value, value)
    return "" if value is None else "; ".join(value) if isinstance(value, list) else str(value)


def _parsed(name: str, value: Any) -> Any:
    if name not in _TYPED:
        return None if value == _AUTOMATIC else value
    text = (value or "").strip()
    if name == "step":
        return None if text.lower() == _AS_RECORDED else text or PROPOSED
    if text and name == "header_line":
        if not text.isdecimal():
            raise InputError(f"The line of the names must be a whole number, not “{text}”.")
        return int(text)
    return (
        [part.strip() for part in text.split(";")]
        if text and name == "tag_columns"
        else text or None
    )
