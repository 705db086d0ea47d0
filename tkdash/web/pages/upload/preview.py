"""One data set: how it was read, its tags, and its first rows."""

from typing import Any

import dash_ag_grid as dag
import numpy as np
import pandas as pd
from dash import html
from dash.development.base_component import Component

from tkdash.modeling.timeline import moment_text
from tkdash.web.components.basics import card, heading, link_button, notice
from tkdash.web.figures.sparkline import sparkline
from tkdash.web.navigation import url
from tkdash.web.site import Site
from tkdash.workspace.store import DatasetDetails

_FIRST_ROWS = 50


def layout(site: Site, dataset_id: str) -> Component:
    dataset, frame = site.workspace.datasets.get(dataset_id), site.workspace.frame(dataset_id)
    details = dataset.details
    lines = [line for line in (details.about, *details.report.lines()) if line]
    return html.Div([
        heading(
            dataset.name,
            extent(details),
            link_button("All data sets", url("upload"), primary=False),
            link_button("Monitor", url("monitor", data=dataset_id), primary=False),
            link_button("Fit a model", url("configure", data=dataset_id)),
        ),
        notice([html.Div(line) for line in lines]) if lines else None,
        card("Tags", _tag_table(frame, details.report.units)),
        card("First rows, as read", _first_rows(frame.head(_FIRST_ROWS))),
    ])  # fmt: skip


def extent(details: DatasetDetails) -> str:
    span = f", from {details.span[0]} to {details.span[1]}" if details.span else ""
    return f"{details.rows:,} rows of {len(details.tags):,} tags{span}"


def _tag_table(frame: pd.DataFrame, units: dict[str, str]) -> Component:
    def number(name: str, title: str, form: str) -> dict[str, Any]:
        shown = {"function": f"params.value == null ? '' : d3.format('{form}')(params.value)"}
        column = {"field": name, "headerName": title, "valueFormatter": shown}
        return column | {"type": "rightAligned", "width": 120}

    columns = [
        {"field": "tag", "flex": 2, "filter": True},
        {"field": "unit", "width": 100},
        {"field": "trend", "cellRenderer": "Picture", "sortable": False, "flex": 2},
        number("lowest", "Lowest", ".5~g"),
        number("highest", "Highest", ".5~g"),
        number("missing", "Missing", ".1%"),
        {"field": "note", "flex": 1},
    ]
    rows = [{"tag": tag, "unit": units.get(tag), **_profile(frame[tag])} for tag in frame.columns]
    return _grid("tag-table", columns, rows)


def _profile(column: pd.Series) -> dict[str, Any]:
    profile: dict[str, Any] = {"missing": float(column.isna().mean())}
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        trend = sparkline(np.where(codes < 0, np.nan, codes))
        return profile | {"trend": trend, "note": f"text, {column.nunique():,} states"}
    if profile["missing"] == 1:
        return profile | {"note": "no readings"}
    values = column.to_numpy()
    lowest, highest = float(np.nanmin(values)) + 0.0, float(np.nanmax(values)) + 0.0
    note = "constant" if lowest == highest else ""
    return profile | {
        "trend": sparkline(values),
        "lowest": lowest,
        "highest": highest,
        "note": note,
    }


def _first_rows(head: pd.DataFrame) -> Component:
    # AG Grid reads a dot in a field as a path, so fields are numbered.
    when = "Time" if isinstance(head.index, pd.DatetimeIndex) else "Row"
    columns: list[dict[str, Any]] = [{"field": "at", "headerName": when, "pinned": "left"}]
    columns += [
        {"field": f"c{n}", "headerName": tag, "headerTooltip": tag, "width": 140, "sortable": False}
        for n, tag in enumerate(head.columns)
    ]
    rows = [
        {"at": moment_text(at, exact=True), **{f"c{n}": value for n, value in enumerate(values)}}
        for at, values in zip(head.index, head.to_numpy(dtype=object).tolist(), strict=True)
    ]
    return _grid("first-rows", columns, rows)


def _grid(grid_id: str, columns: list[dict[str, Any]], rows: list[dict[str, Any]]) -> Component:
    grid: Component = dag.AgGrid(
        id=grid_id,
        columnDefs=columns,
        rowData=rows,
        defaultColDef={"cellDataType": False},
        dashGridOptions={"rowHeight": 30, "headerHeight": 32, "enableCellTextSelection": True},
        style={"height": f"min({30 * len(rows) + 52}px, 56vh)"},
    )
    return grid
