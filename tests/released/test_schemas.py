"""The stored formats are the files in docs/formats, and not whatever the classes happen to be.

A change to a class that fails this test needs a new format version and a migration, or else
`msgspec.field(name=...)` to keep the stored name. `python tests/released/test_schemas.py` then
writes the schemas again.
"""

import json
from pathlib import Path

import msgspec
import pytest

from tkdash.diagnosis.events import Event
from tkdash.diagnosis.log import Note
from tkdash.historian.choices import Choices
from tkdash.live.channels import Notice
from tkdash.live.settings import MonitorSettings
from tkdash.modeling.model import Model
from tkdash.workspace.accounts import Account
from tkdash.workspace.store import DatasetDetails, ModelDetails

FOLDER = Path(__file__).parents[2] / "docs" / "formats"
STORED = {
    "model": [Model],
    "workspace": [
        DatasetDetails,
        ModelDetails,
        Note,
        Event,
        MonitorSettings,
        Notice,
        Account,
        Choices,
    ],
}


def without_prose(schema):
    if not isinstance(schema, dict):
        return list(map(without_prose, schema)) if isinstance(schema, list) else schema
    return {
        key: without_prose(value)
        for key, value in schema.items()
        if not (key in ("title", "description") and isinstance(value, str))
    }


def schema(name):
    array = {"type": "string", "pattern": r"^arrays/\d+\.npy$"}
    roots, parts = msgspec.json.schema_components(STORED[name], schema_hook=lambda _: array)
    return json.loads(msgspec.json.encode(without_prose({"anyOf": list(roots), "$defs": parts})))


@pytest.mark.parametrize("name", STORED)
def test_the_classes_keep_to_the_stored_format(name):
    assert schema(name) == json.loads((FOLDER / f"{name}.schema.json").read_text("utf-8"))


if __name__ == "__main__":
    for name in STORED:
        whole = schema(name)
        lines = ",\n".join(
            f"  {json.dumps(key)}: {json.dumps(part)}" for key, part in whole["$defs"].items()
        )
        text = f'{{"anyOf": {json.dumps(whole["anyOf"])}, "$defs": {{\n{lines}\n}}}}\n'
        (FOLDER / f"{name}.schema.json").write_text(text, "utf-8", newline="\n")
