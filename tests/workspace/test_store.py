import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from tkdash import InputError
from tkdash.files import replacing
from tkdash.historian.blocks import from_frame
from tkdash.historian.choices import Choices
from tkdash.historian.exports import Export
from tkdash.historian.report import Data, Report
from tkdash.modeling.recipe import Recipe
from tkdash.workspace.contents import Contents
from tkdash.workspace.store import Workspace
from tkdash.workspace.versions import Versions


@pytest.fixture
def stocked(tmp_path, normal):
    workspace = Workspace(tmp_path)
    dataset = workspace.add_dataset("run", Data(normal, Report(units={"y": "mm"})))
    return workspace, dataset, workspace.fit_model("", dataset, Recipe(quality=["y"]))


def test_everything_outlives_a_restart(stocked, tmp_path, normal):
    before, dataset, model = stocked
    before.datasets.rename(dataset, "'; DROP TABLE items; ../..")
    after = Workspace(tmp_path)
    assert after.datasets.get(dataset).name == "'; DROP TABLE items; ../.."
    assert after.datasets.get(dataset).details.report.units == {"y": "mm"}
    assert after.models.get(model).name == "T-KPLS on run"
    pd.testing.assert_frame_equal(after.frame(dataset), normal)
    pd.testing.assert_frame_equal(
        after.model(model).score(normal), before.model(model).score(normal)
    )


def test_a_deleted_data_set_stays_for_as_long_as_its_model(stocked, tmp_path):
    workspace, dataset, model = stocked
    workspace.delete_dataset(dataset)
    assert workspace.datasets.all() == []
    assert len(workspace.frame(dataset)) == 200
    Versions(workspace).delete_all(model)
    assert not [*(tmp_path / "datasets").iterdir(), *(tmp_path / "models").iterdir()]
    with pytest.raises(InputError, match="may have been deleted"):
        workspace.frame(dataset)


def test_a_repeated_name_is_numbered_and_an_empty_one_refused(stocked, normal):
    workspace, dataset, _ = stocked
    workspace.add_dataset("run", Data(normal, Report()))
    assert [item.name for item in workspace.datasets.all()] == ["run (2)", "run"]
    with pytest.raises(InputError, match="A name needs"):
        workspace.datasets.rename(dataset, "  ")


def test_a_damaged_data_set_is_named(stocked, tmp_path):
    workspace, dataset, _ = stocked
    workspace.datasets.path(dataset).write_bytes(b"PAR1")
    with pytest.raises(InputError, match="missing or damaged"):
        Workspace(tmp_path).frame(dataset)


def test_a_newer_workspace_is_left_alone(stocked, tmp_path):
    with closing(sqlite3.connect(tmp_path / "workspace.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer tkdash"):
        Workspace(tmp_path)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")

    def fill_the_disk():
        with replacing(tmp_path / "a") as draft:
            draft.write_text("half")
            raise OSError(28, "No space left on device")

    with pytest.raises(InputError, match="No space left"):
        fill_the_disk()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_extending_a_data_set_does_not_change_what_a_model_learned_from(stocked, normal):
    workspace, dataset, model = stocked
    Contents(workspace).add(dataset, "more", Export([from_frame(normal + 1)], Report()), Choices())
    frame = workspace.frame(dataset)
    assert len(frame) == 400
    assert workspace.models.get(model).details.recipe.rows(frame).sum() == 200
