import io
import os

import pytest

from tkdash import InputError
from tkdash.live.settings import FolderSource
from tkdash.live.trial import try_feed


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "exports").mkdir()
    return tmp_path / "exports"


@pytest.mark.parametrize(
    ("encoding", "separator", "decimal", "end"),
    [("utf-8", ",", ".", "\r\n"), ("utf-16", ";", ",", "\r\n"), ("utf-8", ",", ".", "\r")],
)
def test_a_growing_file_is_read_by_whole_lines(
    plant, runner, folder, reaches, encoding, separator, decimal, end
):
    text = f"Mill export{end}" + plant.local.to_csv(
        sep=separator, decimal=decimal, lineterminator=end
    )
    lines, path = text.splitlines(keepends=True), folder / "mill.csv"
    worker = runner.worker(runner.save("", plant.settings(FolderSource(str(path)))))
    written = 0
    for rows in (5, 100, 101, 399):
        # It stops within the last number of the next line.
        content = ("".join(lines[: 2 + rows]) + lines[2 + rows][:-5]).encode(encoding)
        with path.open("ab") as file:
            written += file.write(content[written:])
        reaches(worker, plant.rows[:rows])
    plant.assert_stored(worker.history, plant.rows[:399])


def test_dropped_files_may_overlap_be_long_and_be_half_written(
    plant, runner, folder, reaches, until
):
    plant.local[:150].to_csv(folder / "first.CSV")
    (folder / "~$lock.xlsx").write_text("no export")
    worker = runner.worker(runner.save("", plant.settings(FolderSource(str(folder)))))
    reaches(worker, plant.rows[:150])
    long = plant.local[100:300].rename(columns=str.lower).melt(var_name="Tag", ignore_index=False)
    long.to_csv(folder / "second.csv")
    reaches(worker, plant.rows[:300])

    plant.local[300:].to_excel(workbook := io.BytesIO())
    (folder / "third.xlsx").write_bytes(workbook.getvalue()[:3000])
    os.utime(folder / "third.xlsx", (0, plant.rows.index[-1].timestamp() - 60))
    assert "third.xlsx" in until(lambda: worker.pulse.warning)
    (folder / "third.xlsx").write_bytes(workbook.getvalue())
    reaches(worker, plant.rows)
    plant.assert_stored(worker.history, plant.rows)
    until(lambda: not worker.pulse.warning)


def test_a_feed_that_drops_out_is_stale_and_then_recovers(plant, runner, folder, reaches, until):
    plant.local[:200].to_csv(folder / "a.csv")
    worker = runner.worker(
        runner.save("", plant.settings(FolderSource(str(folder)), stale_after="3min"))
    )
    reaches(worker, plant.rows[:200])
    assert worker.is_stale
    away = folder.rename(folder.with_name("away"))
    assert "There is no folder" in until(lambda: worker.pulse.problem)
    plant.local[200:].to_csv(away / "b.csv")
    away.rename(folder)
    reaches(worker, plant.rows)
    assert (worker.is_stale, worker.pulse.problem) == (False, "")


def test_a_trial_names_what_is_wrong(plant, workspace, folder):
    def trial(path):
        return try_feed(workspace, plant.settings(FolderSource(str(path))), "")

    with pytest.raises(InputError, match="no export in"):
        trial(folder)
    with pytest.raises(InputError, match="own workspace"):
        trial(workspace.folder / "datasets")
    plant.local.to_csv(folder / "a.csv", index=False)
    with pytest.raises(InputError, match="no time stamps"):
        trial(folder)
    plant.local.iloc[:, 1:].to_csv(folder / "a.csv")
    assert trial(folder).unmatched == [plant.rows.columns[0]]


def test_a_torn_line_is_skipped_and_a_decimal_comma_can_be_chosen(plant, runner, folder, reaches):
    rows = (plant.rows / 100 + 1).round(3)
    lines = (
        rows.tz_localize(None).to_csv(sep=";", decimal=",", float_format="%.3f").splitlines(True)
    )
    lines[101] = lines[101][:40]
    (folder / "a.csv").write_text("".join(lines), "utf-8", newline="")
    worker = runner.worker(
        runner.save("", plant.settings(FolderSource(str(folder), decimal="comma")))
    )
    reaches(worker, rows)
    plant.assert_stored(worker.history, rows.drop(rows.index[100:102]))
