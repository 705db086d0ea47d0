import numpy as np
import pandas as pd
import pytest

import tkdash


def test_petrobras_export(petrobras_csv):
    data = tkdash.read(petrobras_csv)
    assert data.frame.shape == (3169, 108)
    assert data.frame.index[0] == pd.Timestamp("2017-12-24")
    assert data.report.text_cells == {"Bad": 340, "Inp OutRange": 156, "Scan Timeout": 2}
    assert data.frame.isna().sum().sum() == 498


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (b"", "a.csv", "empty"),
        (b"\n \n", "a.csv", "no table of numbers"),
        (b"time,a,b\n", "a.csv", "no table of numbers"),
        (b"Dear all,\nthe plant is fine.\n", "a.txt", "no table of numbers"),
        (np.random.default_rng(0).bytes(5000), "a.csv", "not a table"),
        (b"time,a\n1,2\n", "a.xlsx", "cannot be read as a workbook"),
        (b"a,b\n1,2\n3,4\n5,6,7\n8,9\n", "a.csv", "Line 4 has more cells"),
        (b"t,a\n13/01/2026,1\n01/13/2026,2\n", "a.csv", "one date order"),
    ],
)
def test_what_is_no_table_gets_a_message(read, content, name, cause):
    with pytest.raises(tkdash.InputError, match=cause):
        read(content, name)


def test_a_missing_file_gets_a_message(tmp_path):
    with pytest.raises(tkdash.InputError, match="Cannot open"):
        tkdash.read(tmp_path / "absent.csv")


def test_an_open_date_order_is_asked_for(read):
    text = "time,a\n01/02/2026 10:00,1\n01/02/2026 11:00,2\n"
    with pytest.raises(tkdash.InputError, match="date_order"):
        read(text)
    assert read(text, date_order="dmy").frame.index[0].month == 2
    assert read(text, date_order="mdy").frame.index[0].month == 1


def test_an_open_decimal_mark_is_asked_for(read):
    text = "a;b\n1,234;7\n2,500;8\n"
    with pytest.raises(tkdash.InputError, match="decimal"):
        read(text)
    assert list(read(text, decimal=",").frame["a"]) == [1.234, 2.5]
    assert list(read(text, decimal=".").frame["a"]) == [1234, 2500]
    assert list(read(text + "3;0,5\n").frame["a"]) == [1.234, 2.5, 3]


def test_signs_states_repeated_names_and_short_rows(read):
    frame = read("a,a,Grade\n−1.5,(2),A\n3-,3.4e38,B\n4\n").frame
    assert list(frame.columns) == ["a", "a (2)", "Grade"]
    assert list(frame["a"]) == [-1.5, -3, 4]
    np.testing.assert_equal(frame["a (2)"].to_numpy(), [-2, np.nan, np.nan])
    assert list(frame["Grade"][:2]) == ["A", "B"]


@pytest.mark.parametrize(
    "text",
    [
        "Date,Time,a\n2026-03-13,14:30,1\n2026-03-13,14:31,2\n",
        "Timestamp,a\n1773412200,1\n1773412260,2\n",
        "time,a\n46094.604166667,1\n46094.604861111,2\n",
        "t;a\n13-mars-26 14:30:00;1,0\n13-mars-26 14:31:00;2,0\n",
        "t,a\n2026-03-13T14:30:00+05:30,1\n2026-03-13T14:31:00+05:30,2\n",
    ],
)
def test_other_forms_of_time(read, text):
    frame = read(text).frame
    assert list(frame.index.strftime("%F %T")) == ["2026-03-13 14:30:00", "2026-03-13 14:31:00"]
    assert frame.to_dict("list") == {"a": [1, 2]}


def test_the_repeated_autumn_hour_stays_whole_and_in_order(read):
    true = pd.date_range("2026-10-25 01:00", periods=12, freq="20min", tz="Europe/Berlin")
    text = "time,a\n" + "".join(f"{time:%F %T},{n}\n" for n, time in enumerate(true))
    assert list(read(text).frame["a"]) == list(range(12))
    assert list(read(text, timezone="Europe/Berlin").frame.index) == list(true)


def test_rows_are_sorted_and_none_vanishes_unreported(read):
    rows = ["2026-03-01 10:00,1", "2026-03-01 12:00,3", "soon,9", "2026-03-01 11:00,2"]
    data = read("\n".join(["time,a", *rows, rows[1], "2026-03-01 13:00,4"]))
    assert list(data.frame["a"]) == [1, 2, 3, 4]
    assert "line 4, with “soon”" in str(data.report)
    assert "exact repeats: 1" in str(data.report)
