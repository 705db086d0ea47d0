"""Data sets that are made of several uploads."""

from itertools import count, pairwise, permutations

import numpy as np
import pandas as pd
import pytest

import tkdash
from tkdash.historian.choices import PROPOSED, Choices
from tkdash.historian.exports import table_of
from tkdash.historian.formats import open_sheets
from tkdash.historian.reader import read_export
from tkdash.historian.sheets import Source
from tkdash.live.assembler import Assembler
from tkdash.live.readings import Readings
from tkdash.live.settings import Lengths
from tkdash.progress import silent
from tkdash.workspace.contents import Contents

USUAL = Choices(step=PROPOSED)


def process(rows, step="5min", start="2026-03-02", tags="ABC"):
    times = pd.date_range(start, periods=rows, freq=step, name="time", unit="us")
    return pd.DataFrame(
        np.random.default_rng(0).normal(50, 1, (rows, len(tags))).round(3), times, [*tags]
    )


def lab(results, start="2026-03-02 01:17", every="197min"):
    return process(results, every, start, ["Purity"])


@pytest.fixture
def uploaded(tmp_path):
    numbers = count()

    def uploaded(*tables):
        paths = [tmp_path / f"export {next(numbers)}.csv" for _ in tables]
        for table, path in zip(tables, paths, strict=True):
            table.to_csv(path)
        sources = [Source(path.name, path) for path in paths]
        return read_export(open_sheets(sources, USUAL, silent), USUAL, silent)

    return uploaded


@pytest.fixture
def kept(workspace, uploaded):
    """The data set of some uploads, each of one table or of a list of them."""

    def kept(*uploads):
        first, *others = (uploaded(*each if isinstance(each, list) else [each]) for each in uploads)
        dataset = Contents(workspace).start(
            "plant", "first", first, table_of([first], USUAL), USUAL
        )
        for export in others:
            Contents(workspace).add(dataset, "later", export, USUAL)
        return dataset

    return kept


def same(frame, expected):
    pd.testing.assert_frame_equal(frame, expected, check_freq=False, check_names=False)


def as_long(table):
    return table.melt(var_name="tag", ignore_index=False).dropna()


@pytest.mark.parametrize("seed", range(8))
def test_any_split_in_any_order_gives_the_same_table_with_every_reading(workspace, kept, seed):
    random = np.random.default_rng(seed)
    rows, results = process(900, ["1min", "4min", "1h"][seed % 3]), lab(30, "2026-03-01 20:17")
    rows["Slow"] = rows["A"][::3] + 1
    cuts = [0, *sorted(random.integers(100, 800, 3)), 900]
    files = [rows[max(a - random.integers(60), 0) : b + 30] for a, b in pairwise(cuts)]
    files = [as_long(each) if seed % 2 else each for each in files] + [results[:18], results[12:]]
    whole = kept([rows, results])
    for _ in range(2):
        dataset = kept(*(files[at] for at in [*random.permutation(6), 0]))
        table, report = workspace.frame(dataset), workspace.datasets.get(dataset).details.report
        same(table, workspace.frame(whole))
        assert len(Contents(workspace).of(dataset)) == 6
    same(table[[*"ABC"]], rows[[*"ABC"]])
    assert rows["Slow"].dropna().equals(table["Slow"][::3])
    assert table["Purity"].count() + sum(report.dropped.values()) == len(results)


def test_a_lab_file_may_come_first(workspace, kept):
    rows, results = process(6048), lab(150)
    for order in permutations([rows, results]):
        table = workspace.frame(kept(*order))
        same(table[[*"ABC"]], rows)
        assert table["Purity"].dropna().tolist() == results["Purity"].tolist()


def test_next_week_is_its_own_readings_and_takes_in_a_result_that_waited(workspace, kept):
    rows, results = process(1200), lab(17)
    assert results.index[-1] > rows.index[599]
    table = workspace.frame(kept([rows[:600], results], rows[600:]))
    same(table[[*"ABC"]], rows)
    assert table["Purity"].count() == 17


def test_an_export_whose_stamps_are_seconds_later_adds_only_its_new_time(
    workspace, kept, uploaded, tmp_path
):
    rows = process(2160, "1min")
    later = rows[720:].shift(13, "s")
    found = Contents(workspace).compare(kept(rows[:1440]), uploaded(later))
    assert found[:3] == (720 * 3, 720 * 3, 0)
    assert workspace.frame(kept(rows[:1440], later)).to_numpy().tolist() == rows.to_numpy().tolist()

    rows[:1440].to_csv(tmp_path / "a.csv")
    later.to_csv(tmp_path / "b.csv")
    assert tkdash.read(tmp_path / "a.csv", tmp_path / "b.csv").frame.shape == (2160, 3)


def test_lab_results_on_hourly_rows_are_learned_once(workspace, kept):
    table = workspace.frame(kept(process(500, "1h"), lab(141)))
    assert "from 141 results" in tkdash.fit(table, "pls", ["Purity"]).notes[0]


def test_older_lab_results_add_no_rows_and_are_reported(workspace, kept):
    dataset = kept(process(600), lab(2670, "2025-03-02"))
    table, report = workspace.frame(dataset), workspace.datasets.get(dataset).details.report
    assert len(table) == 600
    assert table["Purity"].count() + sum(report.dropped.values()) == 2670


def test_a_conflict_is_shown_and_an_upload_can_be_taken_out_again(workspace, kept, uploaded):
    rows, contents = process(400), Contents(workspace)
    revised = rows[250:].copy()
    revised.iloc[10, 0] = 7
    dataset = kept(rows[:300])
    assert contents.compare(dataset, uploaded(revised))[:3] == (300, 149, 1)
    contents.add(dataset, "revised", uploaded(revised), USUAL)
    assert workspace.frame(dataset)["A"].iloc[260] == 7

    contents.take_out(dataset, contents.of(dataset)[1].id)
    same(workspace.frame(dataset), rows[:300])
    workspace.delete_dataset(dataset)
    assert not list((workspace.folder / "readings").iterdir())


def test_a_table_that_was_kept_without_its_uploads_can_be_added_to(workspace, uploaded):
    rows, contents = process(900), Contents(workspace)
    old = rows[:600].assign(Purity=rows["A"][::40])
    dataset = workspace.add_dataset("old", tkdash.historian.report.Data(old, uploaded(old).report))
    contents.add(dataset, "new", uploaded(rows[500:]), USUAL)
    same(workspace.frame(dataset), rows.assign(Purity=old["Purity"]))
    contents.take_out(dataset, contents.of(dataset)[1].id)
    same(workspace.frame(dataset), old)


def test_slow_and_on_change_tags_are_held_results_are_not_and_that_can_be_corrected(
    workspace, kept
):
    rows = process(2000, "1min")
    setting = pd.Series([5.0, 6, 5, 7, 5, 6], rows.index[[0, 130, 190, 900, 1000, 1700]])
    rows = rows.assign(Slow=rows["A"][::15], Setting=setting, Ash=rows["B"][7::120]).astype(object)
    rows.iloc[30, 3] = "Bad Input"
    dataset = kept(rows)
    table = workspace.frame(dataset)
    assert table.count().tolist() == [2000, 2000, 2000, 1985, 2000, 17]
    Contents(workspace).correct(dataset, "Ash", is_lab=False)
    Contents(workspace).correct(dataset, "Setting", is_lab=True)
    assert workspace.frame(dataset).count().tolist()[-2:] == [6, 1993]


def test_a_live_monitor_makes_the_same_rows_of_the_same_readings(workspace, kept):
    rows = process(300, "1min")
    rows["Slow"] = rows["A"][::4]
    values, times = rows.to_numpy(), rows.index.as_unit("ms").asi8
    readings = Readings.of_table(times, values, range(4))
    assembler = Assembler(4, Lengths(60_000, 0, 600_000, 10**9, 10**12))
    assembler.add(readings.take(~np.isnan(readings.values)), 0)
    np.testing.assert_array_equal(assembler.rows(times[-1])[1], workspace.frame(kept(rows)))


def test_another_letter_case_is_the_same_tag_unless_the_readings_differ(workspace, kept):
    rows = process(600)
    same(workspace.frame(kept(rows[:400], rows[300:].rename(columns=str.lower))), rows)
    both = as_long(rows.rename(columns={"B": "a"}))
    assert list(workspace.frame(kept(both))) == ["A", "a", "C"]
