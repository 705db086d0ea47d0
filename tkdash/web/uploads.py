"""Receiving files in chunks. assets/upload.js is the other end."""

import shutil
import time
import uuid
from pathlib import Path

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from tkdash.errors import InputError
from tkdash.historian.bounds import MOST_FILES, check_bytes
from tkdash.historian.sheets import Source

_MOST_CHUNK_BYTES = 16 * 2**20
_KEPT_SECONDS = 4 * 3600


class Uploads:
    """Files on their way in: a folder per upload, and in it a number per file."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._sources: dict[str, list[Source]] = {}
        self._sweep()

    def begin(self, names: list[str], size: int) -> str:
        check_bytes(size)
        if not 0 < len(names) <= MOST_FILES:
            raise InputError(f"Upload 1 to {MOST_FILES:,} files at a time.")
        self._sweep()
        if size > shutil.disk_usage(self._folder).free:
            raise InputError(f"The disk that holds {self._folder.parent} has too little room.")
        folder = self._folder / uuid.uuid4().hex
        folder.mkdir()
        sources = [Source(str(name), folder / str(number)) for number, name in enumerate(names)]
        for source in sources:
            source.path.touch()
        self._sources[folder.name] = sources
        return folder.name

    def append(self, upload_id: str, number: int, offset: int, chunk: bytes) -> None:
        sources = self.sources(upload_id)
        if number >= len(sources) or offset != sources[number].path.stat().st_size:
            raise InputError("Part of the file went missing on the way. Upload it again.")
        check_bytes(offset + len(chunk))
        with sources[number].path.open("ab") as file:
            file.write(chunk)

    def sources(self, upload_id: str) -> list[Source]:
        if upload_id not in self._sources:
            raise InputError("That upload is no longer here. Upload the file again.")
        return self._sources[upload_id]

    def discard(self, upload_id: str) -> None:
        if self._sources.pop(upload_id, None):
            shutil.rmtree(self._folder / upload_id, ignore_errors=True)

    def _sweep(self) -> None:
        """Drop what a stopped server left behind, and uploads that nobody came back to."""
        self._folder.mkdir(exist_ok=True)
        for folder in self._folder.iterdir():
            if (
                folder.name not in self._sources
                or time.time() - folder.stat().st_mtime > _KEPT_SECONDS
            ):
                self._sources.pop(folder.name, None)
                shutil.rmtree(folder, ignore_errors=True)


def routes(uploads: Uploads) -> Blueprint:
    blueprint = Blueprint("uploads", __name__, url_prefix="/uploads")

    @blueprint.post("")
    def begin() -> ResponseReturnValue:
        return {"id": uploads.begin(request.form.getlist("name"), request.form.get("size", 0, int))}

    @blueprint.put("/<upload_id>/<int:number>")
    def append(upload_id: str, number: int) -> ResponseReturnValue:
        request.max_content_length = _MOST_CHUNK_BYTES
        uploads.append(upload_id, number, request.args.get("offset", -1, int), request.get_data())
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
