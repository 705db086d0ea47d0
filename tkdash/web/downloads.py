"""Files that the browser saves."""

from flask import Blueprint, Response, request
from werkzeug.utils import secure_filename

from tkdash.errors import InputError
from tkdash.modeling.export import csv_pieces
from tkdash.web.site import Site


def routes(site: Site) -> Blueprint:
    blueprint = Blueprint("downloads", __name__, url_prefix="/download")

    @blueprint.get("/scores")
    def scores() -> Response:
        run = site.run(request.args["model"], request.args["data"])
        name = site.workspace.datasets.get(request.args["data"]).name
        response = Response(csv_pieces(run.scores), mimetype="text/csv")
        file_name = secure_filename(f"{name} scores.csv")
        response.headers.set("Content-Disposition", "attachment", filename=file_name)
        return response

    @blueprint.errorhandler(InputError)
    def refuse(error: InputError) -> Response:
        return Response(str(error), 404, mimetype="text/plain")

    return blueprint
