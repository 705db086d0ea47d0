import pandas as pd
import pytest

import tkdash
from tkdash.demos import catalog
from tkdash.diagnosis.events import describe, find_events
from tkdash.diagnosis.log import false_alarms, log_entries
from tkdash.diagnosis.record import Record
from tkdash.progress import silent
from tkdash.workspace.store import Workspace
from tkdash.workspace.versions import Versions


def scored(workspace, model_id, frame):
    return Record.of(workspace.model(model_id), frame)


@pytest.mark.parametrize("demo", ["grinding", "mill"])
def test_a_refit_with_modes_learns_the_added_rows_and_keeps_the_old(workspace, demo):
    old, data = catalog.install(workspace, demo, 0, silent)
    frame, fault = workspace.frame(data), slice(*catalog.DEMOS[demo].runs[0].fault)
    unlabelled = frame[workspace.model(old).tags].iloc[fault]
    new = Versions(workspace).refit(old, [unlabelled], "", silent)
    before, after = workspace.model(old), workspace.model(new)
    assert list(map(str, before.modes)) == after.modes
    assert after.rows > before.rows + 50
    assert after.score(frame)["alarm"].iloc[fault].mean() < 0.3
    with pytest.raises(tkdash.InputError, match="learned these rows already"):
        Versions(workspace).refit(new, [unlabelled], "", silent)


def test_an_exported_version_comes_back_whole(workspace, tmp_path):
    model, data = catalog.install(workspace, "numerical", 0, silent)
    Versions(workspace).export(model, path := tmp_path / "a.tkm")
    other = Workspace(tmp_path / "other")
    copy = other.models.get(Versions(other).bring_in("a.tkm", path))
    original, frame = workspace.models.get(model), workspace.frame(data)
    assert (copy.details.recipe, copy.details.card) == (
        original.details.recipe,
        original.details.card,
    )
    pd.testing.assert_frame_equal(
        other.frame(copy.details.dataset), workspace.frame(original.details.dataset)
    )
    pd.testing.assert_frame_equal(tkdash.load(path).score(frame), other.model(copy.id).score(frame))


def test_a_model_without_its_data_is_imported_but_not_refitted(workspace, model, normal, tmp_path):
    model.save(path := tmp_path / "plain.tkm")
    versions = Versions(workspace)
    with pytest.raises(tkdash.InputError, match="without its training data"):
        versions.refit(versions.bring_in("plain.tkm", path), [normal], "", silent)
    path.write_bytes(b"PK")
    with pytest.raises(tkdash.InputError, match=r"notes\.tkm is damaged"):
        versions.bring_in("notes.tkm", path)


def test_only_rows_called_false_and_never_real_can_be_learned(workspace):
    model, data = catalog.install(workspace, "numerical", 2, silent)
    record, logbook = scored(workspace, model, workspace.frame(data)), workspace.logbook

    def mark(action, start, stop):
        logbook.add(data, describe(record, "alarm", slice(start, stop)), "me", [(action, "")])
        return false_alarms(record, logbook.notes(data)).nonzero()[0].tolist()

    assert mark("acknowledged", 200, 400) == []
    assert mark("real", 300, 320) == []
    assert mark("false", 200, 400) == [*range(200, 300), *range(320, 400)]
    assert "Real" in [
        each.state for each in log_entries(find_events(record), logbook.notes(data), [])
    ]
    assert mark("false", 300, 320) == [*range(200, 400)]
    assert mark("real", 200, 400) == []
