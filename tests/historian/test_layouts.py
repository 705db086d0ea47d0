"""Small files that look like what plant systems export."""

import gzip
import io
import struct
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import tkdash
from tkdash.historian import bounds
from tkdash.historian.formats import archives

WIDE = "time,a,b\n2026-03-13 10:00,1,10\n2026-03-13 10:01,2,20\n"


def readings(data):
    return {tag: data.frame[tag].dropna().tolist() for tag in data.frame}


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def test_wincc_validity_markers_and_a_date_order_settled_by_time_ms(read):
    data = read(
        '"VarName";"TimeString";"VarValue";"Validity";"Time_ms"\n'
        '"Flow, [t/h]";"03/02/2026 6:00:00";1,5;1;46056250000,0\n'
        '"Level";"03/02/2026 6:00:00";70;0;46056250000,0\n'
        '"$RT_OFF$";"03/02/2026 7:30:00";0;2;46056312500,0\n'
        '"Flow, [t/h]";"03/02/2026 12:00:00";2,5;1;46056500000,0\n'
        '"Level";"03/02/2026 12:00:00";71;1;46056500000,0\n'
    )
    assert readings(data) == {"Flow, [t/h]": [1.5, 2.5], "Level": [71]}
    assert list(data.frame.index) == [pd.Timestamp(f"2026-02-03 {hour}:00") for hour in (6, 12)]
    assert data.report.dropped == {"Marker rows of the logger": 1}


def test_markers_alone_are_no_data(read):
    with pytest.raises(tkdash.InputError, match="holds no data"):
        read("VarName;TimeString;VarValue;Validity\n$RT_OFF$;19/11/2026 12:06:47;0;2\n")


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("IP_TREND_QSTATUS", 0, 3),
        ("OpcQuality", 192, 0),
        ("Validity", 1, 0),
        ("Quality", "Good", "Bad_Stale"),
        ("Quality", 0, 1),
        ("Quality", 1, 0),
        ("Status", 0, 2**31),
    ],
)
def test_quality_codes_and_their_override(read, column, good, bad):
    rows = [f"T1,2026-03-13 10:0{n},{n},{bad if n == 2 else good}\n" for n in range(4)]
    text = f"TagName,DateTime,Value,{column}\n" + "".join(rows)
    data = read(text)
    assert readings(data) == {"T1": [0, 1, 3]}
    assert f"“{bad}” is bad (× 1)" in str(data.report)
    assert readings(read(text, good_codes=[str(bad)])) == {"T1": [2]}


def test_a_quality_column_per_tag_is_not_a_tag_but_a_pump_status_is(read):
    data = read(
        "time,FIC1,FIC1 Quality,Pump,Pump Status\n"
        "2026-03-13 10:00,1,Good,5,Running\n2026-03-13 10:01,2,Bad,0,Stopped\n"
    )
    assert readings(data) == {"FIC1": [1], "Pump": [5, 0], "Pump Status": ["Running", "Stopped"]}


def test_lab_results_unsorted_censored_and_pending(read):
    data = read(
        "LOCATION,DATE,TIME,ANALYTE_NAME,ANALYST,RESULT,UNIT\n"
        "Inlet,6/24/2026,08:10,E. coli,kb,>2420,MPN\n"
        "Outlet,6/23/2026,09:00,E. coli,kb,12,MPN\n"
        "Inlet,6/23/2026,08:00,E. coli,rs,900,MPN\n"
        "Inlet,6/23/2026,08:00,Solids  ,rs,PENDING,mg/L\n"
        "Inlet,6/22/2026,08:05,Solids,kb,31.5,mg/L\n"
    )
    assert readings(data) == {
        "Inlet / E. coli": [900],
        "Outlet / E. coli": [12],
        "Inlet / Solids": [31.5],
    }
    assert data.report.text_cells == {">2420": 1, "PENDING": 1}
    assert data.report.units["Inlet / Solids"] == "mg/L"
    assert data.frame.index[0] == pd.Timestamp("2026-06-22 08:05")


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("A Time;A ValueY;B Time;B ValueY", ["A", "B"]),
        ("A;;B;\nTime;Value;Time;Value", ["A", "B"]),
        ("Start;2026-03-01;Stop;2026-04-01\n;MLR;;MLR", ["MLR", "MLR (2)"]),
    ],
)
def test_a_time_and_value_pair_per_tag(read, header, names):
    rows = "2026-03-13 10:00;1;2026-03-13 10:30;7\n2026-03-13 11:00;2;;\n2026-03-13 12:00;3;;\n"
    data = read(f"{header}\n{rows}")
    assert readings(data) == dict(zip(names, [[1, 2, 3], [7]], strict=True))
    assert data.frame[names[1]].idxmax() == pd.Timestamp("2026-03-13 10:30")


def test_datalink_sheets_with_a_query_in_the_header_are_merged(read):
    day = pd.Timestamp("2026-03-13").to_pydatetime()
    process = [["15m", "Dosing pump", "Plant flow"], [day, "gpm", "MGD"], ["*", "FY_1", "FI-2"]]
    process += [[day.replace(minute=15 * n), "0.5", n or "Bad Input"] for n in range(4)]
    lab = [[None, "E. coli"], [day, "cfu/100mL"], [None, r"\\PI\Lab|ECOLI", *[None] * 40, "stray"]]
    lab += [[day.replace(minute=20), 104], [day.replace(hour=9), 38]]
    content = workbook(Online=process, Lab=lab, Notes=[["Sampled by the night shift"]])
    data = read(content, "a.xlsx")
    assert readings(data) == {"FY_1": [0.5] * 4, "FI-2": [1, 2, 3], "E. coli": [104, 38]}
    assert data.report.units == {"FY_1": "gpm", "FI-2": "MGD", "E. coli": "cfu/100mL"}
    assert "Notes" in str(data.report)
    assert list(read(content, "a.xlsx", sheets=["Lab"]).frame) == ["E. coli"]


def test_a_header_split_by_spaces_and_a_damaged_month(read):
    data = read("date time value\n31-juil-13 23:59:00;29,48\n01-ao\ufffdt-13 00:04:00;28,5\n")
    assert data.frame["value"].to_dict() == {
        pd.Timestamp("2013-07-31 23:59"): 29.48,
        pd.Timestamp("2013-08-01 00:04"): 28.5,
    }


@pytest.mark.parametrize(
    "text",
    [
        "  Data (a,b).\n  (b is shifted by 8 samples)\n\n  1.0e+000  1.0e+001\n  2.0e+000  20\n",
        "a b\n1 10\n2 20\n",
        "Time              a    b\n2026-03-13 10:00  1,0  10,0\n2026-03-13 10:01  2,0  20,0\n",
    ],
)
def test_space_aligned_text(read, text):
    assert readings(read(text, "a.txt")) == {"a": [1, 2], "b": [10, 20]}


def test_a_blank_among_spaces_cannot_be_placed(read):
    with pytest.raises(tkdash.InputError, match="Line 3 has 2 of 3 cells"):
        read("a  b  c\n1  2  3\n4     6\n7  8  9\n", "a.txt")


def test_the_header_line_can_be_given(read):
    assert list(read("x,y\nkg,t\na,b\n1,2\n", header_line=1).frame) == ["x", "y"]
    assert list(read("101,102\n1,2\n", header_line=1).frame) == ["101", "102"]
    assert read("101,102\n1,2\n").frame.shape == (2, 2)


def test_gzip_zip_and_parquet(read, tmp_path):
    expected, packed = read(WIDE).frame, io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for tag in expected:
            archive.writestr(f"../{tag}.csv", expected[tag].rename("Value").to_csv())
        archive.writestr("__MACOSX/._a.csv", b"\0\5")
    files = {
        "a.csv.gz": gzip.compress(WIDE.encode()),
        "a.zip": packed.getvalue(),
        "a.parquet": expected.to_parquet(),
    }
    for name, content in files.items():
        pd.testing.assert_frame_equal(read(content, name).frame, expected)
        with pytest.raises(tkdash.InputError, match=r"damaged|cannot be read"):
            read(content[:-25], name)
    assert not (tmp_path.parent / "a.csv").exists()


def dbf(fields, records):
    """A dBase III file of (name, type, width) fields."""
    sizes = (len(records), 33 + 32 * len(fields), 1 + sum(width for *_, width in fields))
    content = struct.pack("<4BIHH20x", 3, 126, 1, 1, *sizes)
    for name, kind, width in fields:
        content += struct.pack("<11sc4xB15x", name.encode(), kind.encode(), width)
    rows = (
        " " + "".join(str(v).ljust(f[2]) for v, f in zip(r, fields, strict=True)) for r in records
    )
    return content + b"\r" + "".join(rows).encode() + b"\x1a"


def test_a_rockwell_pair_keeps_the_repeated_hour_in_order(read, tmp_path):
    fields = [
        ("Date", "D", 8),
        ("Time", "C", 8),
        ("Millitm", "N", 3),
        ("0", "F", 8),
        ("Sts_00", "C", 1),
    ]
    times = ["00:47:54", "01:07:54", "01:47:55", "01:07:55", "01:47:56", "02:07:56"]
    log = dbf(fields, [("20261101", time, 5, n, "E" * (n == 5)) for n, time in enumerate(times)])
    with pytest.raises(tkdash.InputError, match="is a pair"):
        read(log, "log (Wide).DBF")
    names = dbf([("Tagname", "C", 12), ("TTagIndex", "N", 3)], [(r"TANK\LEVEL", 0)])
    (tmp_path / "log (Tagname).DBF").write_bytes(names)
    np.testing.assert_equal(
        read(log, "log (Wide).DBF").frame[r"TANK\LEVEL"].to_numpy(), [*range(5), np.nan]
    )


def test_input_past_a_limit_is_refused(read, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(content := io.BytesIO())
    with pytest.raises(tkdash.InputError, match="row 1,048,576 and column 16,384"):
        read(content.getvalue(), "a.xlsx")
    with pytest.raises(tkdash.InputError, match="over 20,000 columns"):
        read(("1," * 20_001 + "1\n") * 3)
    with pytest.raises(tkdash.InputError, match="Choose a longer step"):
        read(WIDE + "2036-03-13 10:01,2,20\n", step="10ms")
    monkeypatch.setattr(bounds, "MOST_BYTES", 10_000)
    with pytest.raises(tkdash.InputError, match="unpacks to more"):
        read(gzip.compress(b"1," * 10_000), "a.csv.gz")
    monkeypatch.setattr(archives, "MOST_FILES", 0)
    with pytest.raises(tkdash.InputError, match="must hold"):
        read(workbook(), "a.zip")


def test_values_before_their_times_and_names_with_odd_spaces(read):
    pairs = read("a,Time,b,Time\n1,2026-03-13 10:00,7,2026-03-13 10:30\n2,2026-03-13 11:00,,\n")
    assert pairs.frame["b"].idxmax() == pd.Timestamp("2026-03-13 10:30")
    long = read("Tag,Time,Value\nT 1,2026-03-13 10:00,1\nT\xa01\0,2026-03-13 10:01,2\n")
    assert readings(long) == {"T 1": [1, 2]}
