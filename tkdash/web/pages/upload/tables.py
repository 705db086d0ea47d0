"""The tables that show a data set."""

from typing import Any

import dash_ag_grid as dag
import numpy as np
import pandas as pd
from dash.development.base_component import Component

from tkdash.historian.report import Report
from tkdash.historian.summary import tag_summary
from tkdash.times import moment_text
from tkdash.web.figures.sparkline import sparkline

KINDS = {"held": "Held", "lab": "Lab results"}

_FIRST_ROWS = 50


def tag_table(frame: pd.DataFrame, report: Report, *, editable: bool = False) -> Component:
    def number(name: str, title: str, form: str) -> dict[str, Any]:
        shown = {"function": f"params.value == null ? '' : d3.format('{form}')(params.value)"}
        column = {"field": name, "headerName": title, "valueFormatter": shown}
        return column | {"type": "rightAligned", "width": 100}

    typed: dict[str, Any] = {"editable": editable, "singleClickEdit": True}
    chosen = {"cellRenderer": "Written", "cellRendererParams": {"kinds": list(KINDS.values())}}
    columns = [
        {"field": "tag", "flex": 2, "filter": True, "tooltipField": "tag"},
        {"field": "description", "flex": 3, "filter": True, "tooltipField": "description"} | typed,
        {"field": "unit", "width": 90} | typed,
        {"field": "written", "width": 130, "hide": not report.kinds} | (chosen if editable else {}),
        {"field": "trend", "cellRenderer": "Picture", "sortable": False, "flex": 2},
        number("readings", "Readings", ",d"),
        number("lowest", "Lowest", ".5~g"),
        number("highest", "Highest", ".5~g"),
        number("missing", "Missing", ".1%"),
        {"field": "note", "flex": 2, "tooltipField": "note"},
    ]
    rows = [
        {"tag": tag, "trend": sparkline(_numbers(frame[tag])), **summary}
        | {"written": KINDS.get(report.kinds.get(str(tag), ""), "")}
        for tag, summary in tag_summary(frame, report).to_dict("index").items()
    ]
    return _grid("own-tags" if editable else "tag-table", columns, rows, visible=13)


def _numbers(column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return np.where(column.isna(), np.nan, column.cat.codes)
    return column.to_numpy(dtype=float)


def first_rows(frame: pd.DataFrame, visible: int) -> Component:
    # Lab results may reach further back than the first tag.
    head = frame.iloc[int(frame.iloc[:, 0].notna().argmax()) :].head(_FIRST_ROWS)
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
    return _grid("first-rows", columns, rows, visible)


def _grid(grid_id: str, columns: list[dict[str, Any]], rows: list[Any], visible: int) -> Component:
    grid: Component = dag.AgGrid(
        id=grid_id,
        columnDefs=columns,
        rowData=rows,
        defaultColDef={"cellDataType": False},
        dashGridOptions={
            "rowHeight": 30,
            "headerHeight": 32,
            "enableCellTextSelection": True,
            "stopEditingWhenCellsLoseFocus": True,
        },
        style={"height": f"{30 * min(len(rows), visible) + 52}px"},
    )
    return grid
