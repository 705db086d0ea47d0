"""The model file: a zip of one JSON document and the .npy arrays that it names.

docs/formats/model.schema.json is its schema. upgrade.py reads the earlier ones.
"""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from tkdash.errors import InputError
from tkdash.files import replacing

FORMAT_VERSION = 2
_MOST_BYTES = 4 * 2**30


def write(content: object, path: str | os.PathLike[str]) -> None:
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:

        def store(value: np.ndarray | np.generic) -> object:
            if isinstance(value, np.generic):
                return value.item()
            name = f"arrays/{len(archive.namelist())}.npy"
            with archive.open(name, "w") as member:
                np.save(member, value, allow_pickle=False)
            return name

        archive.writestr("version", str(FORMAT_VERSION))
        archive.writestr("model.json", msgspec.json.encode(content, enc_hook=store))


def read[Content](
    path: str | os.PathLike[str],
    kind: type[Content],
    upgraded: Callable[[Any, int], Content],
    name: str,
) -> Content:
    name = name or os.path.basename(path)
    if not os.path.isfile(path):
        raise InputError(f"There is no model file {os.fspath(path)}. Check the path.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise InputError(f"{name} unpacks to over 4 GiB, so it is no tkdash model.")
            if (version := int(archive.read("version"))) > FORMAT_VERSION:
                raise InputError(f"{name} was saved by a newer tkdash. Upgrade to open it.")

            def fetch(_: type, member: str) -> object:
                return np.load(io.BytesIO(archive.read(member)), allow_pickle=False)

            if version < FORMAT_VERSION:
                return upgraded(
                    _with_arrays(msgspec.json.decode(archive.read("model.json")), fetch), version
                )
            return msgspec.json.decode(archive.read("model.json"), type=kind, dec_hook=fetch)
    except InputError:
        raise
    except (
        zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, OSError, RuntimeError,
        TypeError, IndexError, AttributeError,
    ) as error:  # fmt: skip
        raise InputError(
            f"{name} is damaged, or is not a tkdash model file. Restore a copy, or fit it again."
        ) from error


def _with_arrays(document: Any, fetch: Callable[[type, str], object]) -> Any:
    if isinstance(document, dict):
        return {key: _with_arrays(value, fetch) for key, value in document.items()}
    if isinstance(document, list):
        return [_with_arrays(value, fetch) for value in document]
    is_array = isinstance(document, str) and re.fullmatch(r"arrays/\d+\.npy", document)
    return fetch(np.ndarray, document) if is_array else document
