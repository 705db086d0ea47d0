"""The list of events under the charts."""

from typing import Any

import dash_ag_grid as dag
import dash_bootstrap_components as dbc
from dash import html
from dash.development.base_component import Component

from tkdash.diagnosis.log import Entry, log_table
from tkdash.web.components.basics import link_button
from tkdash.web.subject import Subject

_WIDTHS = {"Start": 172, "Length": 84, "Peak": 90, "Verdict": 150, "Mode": 110, "State": 125}
_STRETCHED = {"Leading tags": 1.8, "Instrument": 2.8, "Name": 1.1, "Like": 1.1}
_ORDER = [*list(_WIDTHS)[:5], "Leading tags", "Instrument", "State", "Name", "Like"]


def event_list(subject: Subject, grid_id: str, rows: list[dict[str, Any]] | None) -> Component:
    def column(name: str) -> dict[str, Any]:
        size = {"width": _WIDTHS[name]} if name in _WIDTHS else {"flex": _STRETCHED[name]}
        return {"field": name, "headerName": name, "tooltipField": name, "filter": True, **size}

    columns = {name: column(name) for name in _ORDER}
    columns["Length"] |= {"comparator": {"function": "byElapsed"}, "filter": False}
    columns["Peak"] |= {"filter": "agNumberColumnFilter"}
    columns["Instrument"] |= {"headerName": "Finding"}
    columns["Mode"] |= {"hide": subject.model.details.recipe.modes is None}
    link = {"field": "address", "headerName": "", "cellRenderer": "Investigate", "width": 110}
    grid = dag.AgGrid(
        id=grid_id,
        columnDefs=[*columns.values(), link | {"sortable": False}],
        rowData=rows,
        getRowId="params.data.id",
        defaultColDef={"cellDataType": False},
        dashGridOptions={
            "rowHeight": 30,
            "headerHeight": 32,
            "rowSelection": {
                "mode": "singleRow",
                "checkboxes": False,
                "enableClickSelection": True,
            },
            "localeText": {"noRowsToShow": "No events. Brief, weak alarms do not count as one."},
        },
        style={"height": "276px"},
    )
    files = [
        dbc.DropdownMenuItem(f"{what.title()} as {label}", href=address, external_link=True)
        for what in ("events", "scores")
        for label, form in (("CSV", "csv"), ("Excel", "xlsx"))
        for address in [subject.url(f"download/{what}", form=form)]
    ]
    tools = [
        html.H2("Events"),
        html.Small("Click one to zoom the charts to it.", className="grow"),
        link_button("Drift and versions", subject.url("upkeep"), primary=False, small=True),
        dbc.DropdownMenu(files, label="Download", color="secondary", size="sm", align_end=True),
    ]
    return html.Section(
        [html.Div(tools, className="toolbar"), grid], id="events", className="panel"
    )


def event_rows(subject: Subject, entries: list[Entry]) -> list[dict[str, Any]]:
    table = log_table(entries)[_ORDER]
    return [
        {
            **{str(name): value for name, value in row.items()},
            "Instrument": event.summary if event.parts else event.instrument or event.finding,
            "id": f"{event.key} {each.found or event.span[1]}",
            "span": event.span,
            "address": subject.address(event),
        }
        for row, each in zip(table.to_dict("records"), entries, strict=True)
        for event in [each.event]
    ]
