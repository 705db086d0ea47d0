"""Several files, one time grid, and what looks wrong."""

import msgspec
import numpy as np
import pandas as pd
import pytest

import tkdash


@pytest.fixture
def files(tmp_path):
    def files(*texts):
        paths = [tmp_path / f"{number}.csv" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        return paths

    return files


def table(tag, *rows):
    return f"time,{tag}\n" + "".join(f"2026-03-13 {time},{value}\n" for time, value in rows)


def by_time(column):
    return {f"{time:%H:%M}": value for time, value in column.dropna().items()}


def test_overlapping_exports_are_joined_and_a_disagreement_is_counted(files):
    early = table("a", ("10:00", 1), ("10:01", 2), ("10:02", 3), ("10:03", 4))
    late = table("a", ("10:01", 2), ("10:02", 3), ("10:03", 9), ("10:04", 5))
    data = tkdash.read(*files(early, late))
    assert data.frame["a"].tolist() == [1, 2, 3, 4, 5]
    assert list(data.report.dropped.values()) == [1]


def test_different_tags_under_one_name_stay_apart(files):
    paths = files(table("a", ("10:00", 1), ("10:01", 2)), table("a", ("10:00", 7), ("10:01", 8)))
    assert tkdash.read(*paths).frame.to_dict("list") == {"0 a": [1, 2], "1 a": [7, 8]}
    woven = files(*(table("a", *((f"10:0{n}:0{at}", at) for n in range(4))) for at in (1, 2)))
    assert tkdash.read(*woven).frame.count().to_dict() == {"0 a": 4, "1 a": 4}


def test_one_file_settles_the_date_order_for_another_and_errors_name_their_file(files):
    paths = files(
        "t,a\n01/02/2026,1\n",
        "t,a\n13/02/2026,2\n",
        "t,a\n01/02/2026,1,2\n1/3/2026,1\n2/3/2026,1\n",
    )
    assert list(tkdash.read(*paths[:2]).frame.index.day) == [1, 13]
    with pytest.raises(tkdash.InputError, match=r"2\.csv: Line 2"):
        tkdash.read(*paths)
    with pytest.raises(tkdash.InputError, match="date_order"):
        tkdash.read(paths[0], *files("t,b\n01/02/2026,1\n"))


def test_the_grid_holds_the_past_bridges_short_gaps_and_shows_lab_results_once(files):
    flow = [
        ("10:00:20", 1),
        ("10:00:50", 2),
        ("10:01:10", 3),
        ("10:02:30", "Bad"),
        ("10:03:30", 4),
        ("10:09:00", 5),
    ]
    paths = files(
        table("flow", *flow),
        table("state", ("10:00:30", "Run"), ("10:08:00", "Stop")),
        table("lab", ("10:01:30", 7), ("10:06:30", 8)),
    )
    assert tkdash.read(*paths).frame.count().tolist() == [5, 2, 2]
    data = tkdash.read(*paths, step="1min", longest_gap="2min")
    assert by_time(data.frame["flow"]) == {
        "10:01": 2,
        "10:02": 3,
        "10:04": 4,
        "10:05": 4,
        "10:09": 5,
    }
    assert data.frame["state"].tolist() == ["Run"] * 7 + ["Stop"] * 2
    assert by_time(data.frame["lab"]) == {"10:02": 7, "10:07": 8}
    assert data.report.dropped == {"Readings between two steps of the grid, not used": 1}
    with pytest.raises(tkdash.InputError, match="length of time such as"):
        tkdash.read(*paths, step="5")


def test_the_repeated_hour_survives_merging_and_the_grid(files):
    true = pd.date_range("2026-10-25 01:00", periods=19, freq="10min", tz="Europe/Berlin")
    texts = [
        f"time,{tag}\n" + "".join(f"{time:%F %H:%M},{10 * n}\n" for n, time in rows)
        for tag, rows in (("a", enumerate(true)), ("b", list(enumerate(true))[::2]))
    ]
    paths = files(*texts)
    assert tkdash.read(*paths).frame["a"].tolist() == list(range(0, 190, 10))
    assert tkdash.read(*paths, step="20min").frame["b"].tolist() == list(range(0, 190, 20))


def test_suspect_readings_are_pointed_out_and_kept_out_of_a_fit(files):
    frame = pd.DataFrame(np.random.default_rng(0).normal(50, 1, (600, 5)), columns=list("abcde"))
    frame.loc[100:199, "a"] = 50.0
    frame.loc[300:320, "b"] = 5e9
    frame.loc[400:404] = 0
    data = tkdash.read(
        *files(frame.assign(copy=frame["c"], flat=1, dead="Bad").to_csv(index=False))
    )
    assert data.report.suspected == {
        "a": "frozen in 99 rows",
        "b": "absurd in 21 rows",
        "copy": "a duplicate of c",
        "flat": "constant",
        "dead": "no readings",
    }
    assert data.report.outage_rows == 5
    model = tkdash.fit(data.frame, "pca")
    assert (model.tags, model.rows) == (list("abcde"), 595)
    np.testing.assert_allclose(model.monitor.detectors[0].normal.scaling.scale, 1, atol=0.1)


def test_a_tag_that_is_only_text_in_one_file_gives_a_report_that_can_be_stored(files):
    early = table("a", ("10:00", 1), ("10:01", 2))
    data = tkdash.read(*files(early, table("a", ("11:00", "Shutdown"), ("11:01", "Shutdown"))))
    stored = msgspec.json.decode(msgspec.json.encode(data.report))
    assert stored["text_cells"] == {"Shutdown": 2}
