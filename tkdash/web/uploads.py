"""Receiving files in chunks. assets/upload.js is the other end."""

import time
import uuid
from pathlib import Path, PureWindowsPath

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from tkdash.errors import InputError
from tkdash.historian.sheets import check_size

_MOST_CHUNK_BYTES = 16 * 2**20
_KEPT_SECONDS = 3600


class Uploads:
    """Files on their way in. A file keeps only the ending of the name that it came with."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._sweep()

    def begin(self, name: str, size: int) -> str:
        check_size(size)
        self._sweep()
        ending = "".join(filter(str.isalnum, PureWindowsPath(name).suffix))[:8] or "txt"
        path = self._folder / f"{uuid.uuid4().hex}.{ending}"
        path.touch()
        return path.name

    def append(self, upload_id: str, offset: int, chunk: bytes) -> None:
        path = self.path(upload_id)
        if offset != path.stat().st_size:
            raise InputError("Part of the file went missing on the way. Upload it again.")
        check_size(offset + len(chunk))
        with path.open("ab") as file:
            file.write(chunk)

    def path(self, upload_id: str) -> Path:
        for path in self._folder.iterdir():
            if path.name == upload_id:
                return path
        raise InputError("That upload is no longer here. Upload the file again.")

    def discard(self, upload_id: str) -> None:
        self.path(upload_id).unlink(missing_ok=True)

    def _sweep(self) -> None:
        """Drop what broken-off uploads left behind."""
        self._folder.mkdir(exist_ok=True)
        for path in self._folder.iterdir():
            if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink(missing_ok=True)


def routes(uploads: Uploads) -> Blueprint:
    blueprint = Blueprint("uploads", __name__, url_prefix="/uploads")

    @blueprint.post("")
    def begin() -> ResponseReturnValue:
        return {"id": uploads.begin(request.args["name"], request.args.get("size", 0, int))}

    @blueprint.put("/<upload_id>")
    def append(upload_id: str) -> ResponseReturnValue:
        request.max_content_length = _MOST_CHUNK_BYTES
        uploads.append(upload_id, request.args.get("offset", -1, int), request.get_data())
        return {}

    @blueprint.delete("/<upload_id>")
    def discard(upload_id: str) -> ResponseReturnValue:
        uploads.discard(upload_id)
        return {}

    @blueprint.errorhandler(InputError)
    @blueprint.errorhandler(OSError)
    def refuse(error: Exception) -> ResponseReturnValue:
        return {"error": str(error)}, 400

    return blueprint
