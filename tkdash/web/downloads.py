"""Files that the browser saves."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
from flask import Blueprint, Response, request
from werkzeug.utils import secure_filename

from tkdash.diagnosis.log import log_table, with_accepted
from tkdash.errors import InputError
from tkdash.export import csv_pieces, with_time, workbook
from tkdash.web.access import for_viewers
from tkdash.web.report import report
from tkdash.web.site import Site

_EXCEL = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def routes(site: Site) -> Blueprint:
    blueprint = Blueprint("downloads", __name__, url_prefix="/download")

    @blueprint.get("/scores")
    @for_viewers
    def scores() -> Response:
        subject = site.subject(request.args.to_dict())
        return _table(
            with_time(with_accepted(subject.run(None), subject.change_entries())),
            f"{subject.name} scores",
        )

    @blueprint.get("/events")
    @for_viewers
    def events() -> Response:
        subject = site.subject(request.args.to_dict())
        return _table(log_table(subject.entries()[::-1]), f"{subject.name} events")

    @blueprint.get("/report")
    @for_viewers
    def event_report() -> Response:
        subject, run, inquiry = site.inquiry(request.args.to_dict())
        if inquiry.rows.start == inquiry.rows.stop:
            raise InputError("The readings of that time are no longer kept.")
        model = f"{subject.model.name}, version {subject.model.details.version}"
        page = report(run, inquiry, subject.entries(), subject.name, model)
        return _file(page, f"{subject.name} {inquiry.entry.event.period[0]}.html", "text/html")

    @blueprint.get("/model")
    def model() -> Response:
        version = site.workspace.models.get(request.args.get("model", ""))
        with tempfile.TemporaryDirectory() as folder:
            site.versions.export(version.id, path := Path(folder, "model"))
            name = f"{version.name} v{version.details.version}.tkm"
            return _file(path.read_bytes(), name, "application/zip")

    @blueprint.errorhandler(InputError)
    def refuse(error: InputError) -> Response:
        return Response(str(error), 404, mimetype="text/plain")

    return blueprint


def _table(table: pd.DataFrame, name: str) -> Response:
    if request.args.get("form") == "xlsx":
        return _file(workbook(table), f"{name}.xlsx", _EXCEL)
    return _file(csv_pieces(table), f"{name}.csv", "text/csv")


def _file(content: Iterable[bytes] | bytes | str, name: str, kind: str) -> Response:
    response = Response(content, mimetype=kind)
    response.headers.set("Content-Disposition", "attachment", filename=secure_filename(name))
    return response
