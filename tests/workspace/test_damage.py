"""Damage stays local, and a kill leaves nothing behind for good."""

import os
import sqlite3
from contextlib import closing, suppress

import pytest

from tkdash import InputError
from tkdash.historian.report import Data, Report
from tkdash.modeling.recipe import Recipe
from tkdash.workspace.store import Workspace
from tkdash.workspace.tables import read_frame


@pytest.fixture
def dataset(workspace, normal):
    return workspace.add_dataset("run", Data(normal, Report()))


@pytest.mark.parametrize(
    "damage",
    ["details = '{\"data'", "details = '{}'", "details = CAST(x'ff00' AS TEXT)", "created = 'x'"],
)
def test_a_damaged_row_is_named_and_costs_nothing_else(workspace, dataset, normal, damage):
    other = workspace.add_dataset("other", Data(normal, Report()))
    workspace.fit_model("hurt", dataset, Recipe(method="pca"))
    workspace.fit_model("sound", other, Recipe(method="pca"))
    workspace.delete_dataset(dataset)
    with closing(sqlite3.connect(workspace.folder / "workspace.sqlite")) as database, database:
        database.execute(f"UPDATE items SET {damage} WHERE name = 'hurt'")
    reopened = Workspace(workspace.folder)
    reopened.sweep()
    assert [item.name for item in reopened.models.all()] == ["sound"]
    assert reopened.database.damage.items == ["model “hurt”"]
    assert len(list(reopened.models.folder.iterdir())) == 2
    assert len(reopened.frame(dataset)) == 200


def test_damage_anywhere_in_a_footer_is_named_or_not_noticed(workspace, dataset):
    path, refusals = workspace.datasets.path(dataset), set()
    whole = path.read_bytes()
    for at in range(len(whole) - 8 - int.from_bytes(whole[-8:-4], "little"), len(whole), 7):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0xA5]) + whole[at + 1 :])
        try:
            read_frame(path, "run")
        except InputError as error:
            refusals.add(str(error))
    assert [text.partition(". ")[0] for text in refusals] == [
        "The file of the data set “run” is missing or damaged"
    ]


def test_an_orphan_is_set_aside_and_removed_a_month_later(workspace, dataset):
    def killed_after_writing(path):
        path.write_bytes(b"whole, but never listed")
        raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        workspace.datasets.add("lost", None, killed_after_writing)
    workspace.sweep()
    assert list(workspace.datasets.folder.iterdir()) == [workspace.datasets.path(dataset)]
    (orphan,) = workspace.folder.glob("swept/*")
    os.utime(orphan, (0, 0))
    workspace.sweep()
    assert not orphan.exists()
