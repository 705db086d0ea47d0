"""Files that could be read wrongly without a word."""

import pandas as pd
import pytest

import tkdash

T1, T2 = "2026-03-13 10:00", "2026-03-13 13:00"


def per_stamp(header, *rows):
    return "\n".join([header, *(f"{time},{row}" for time in (T1, T2) for row in rows)]) + "\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            per_stamp("Time,Asset,Attribute,Value", "P0,Flow,1", "P1,Flow,2", "P0,Temp,3"),
            {"P0 / Flow": [1, 1], "P1 / Flow": [2, 2], "P0 / Temp": [3, 3]},
        ),
        (
            per_stamp("_time,_value,_field,pump", "1,flow,P0", "2,flow,P1"),
            {"flow / P0": [1, 1], "flow / P1": [2, 2]},
        ),
        (
            per_stamp("Time,Reactor,Temp,Flow", "R1,1,2", "R2,3,4"),
            {"R1 Temp": [1, 1], "R1 Flow": [2, 2], "R2 Temp": [3, 3], "R2 Flow": [4, 4]},
        ),
        (
            per_stamp("Time,Tag,Value,StatusCode", "A,1,0x0", "B,2,0x80000000"),
            {"A": [1, 1], "B": []},
        ),
        (per_stamp("Time,Tag,Value,Good", "A,1,True", "B,2,False"), {"A": [1, 1], "B": []}),
        (per_stamp("Time,Tag,Value,Questionable", "A,1,False", "B,2,True"), {"A": [1, 1], "B": []}),
        (per_stamp("Time,A,B\nUnits,bar,C\nHigh limit,10,200", "1,2"), {"A": [1, 1], "B": [2, 2]}),
        (
            per_stamp("A,,B,", f"1,{T2},2").replace(f"{T2},2", f"{T1},2", 1),
            {"A": [1, 1], "B": [2, 2]},
        ),
        ("A,B\nBad,Bad\n1,2\n3,4\n", {"A": [1, 3], "B": [2, 4]}),
        (f"Time,A,B\n{T1},122,5\n2026-03-13 11:00,123,6\n{T2},1", {"A": [122, 123], "B": [5, 6]}),
        (f"Time,A\n{T1},1\nTime,A\n{T2},2\n", {"A": [1, 2]}),
        ("n,T\n1,20.5 °C\n2,21 °C\n3,-1.5 °C\n", {"n": [1, 2, 3], "T": [20.5, 21, -1.5]}),
        ("n,Grade\n1,A\n2,Bad Input\n3,A\n", {"n": [1, 2, 3], "Grade": ["A", "A"]}),
    ],
)
def test_the_right_readings(read, text, expected):
    frame = read(text).frame
    assert {tag: frame[tag].dropna().tolist() for tag in frame} == expected


@pytest.mark.parametrize(
    "text",
    [
        "Date,Time,AM/PM,A\n03/13/2026,10:00:00,AM,1\n03/13/2026,1:00:00,PM,2\n",
        "Date,Hour,A\n2026-03-13,10,1\n2026-03-13,13,2\n",
        "Date,Time,A\n2026-03-13,10:00,1\n,13:00,2\n",
        "Time,A\n2026-03-13 10:00:00 EDT,1\n2026-03-13 13:00:00 EDT,2\n",
        "Time,A\nFri Mar 13 10:00:00 CET 2026,1\nFri Mar 13 13:00:00 CET 2026,2\n",
        "Time,A\n20260313100000,1\n20260313130000,2\n",
        f"Login,Sampled,Analyte,Result\n2026-03-14 08:00,{T1},A,1\n2026-03-14 09:00,{T2},A,2\n",
    ],
)
def test_the_right_times(read, text):
    assert read(text).frame["A"].to_dict() == {pd.Timestamp(T1): 1, pd.Timestamp(T2): 2}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"Time,A,B\n{T1},1,2\nTime,B,A\n{T2},2,1\n", "Line 3 starts a second table"),
        (
            per_stamp("Tag: A\nTime,Value", "1") + per_stamp("Tag: B\nTime,Value", "2"),
            "second table",
        ),
        ("Time,A\n2026-11-03 08:00,1\n2026-12-03 08:00,2\n13/03/2026 08:00,3\n", "swapped"),
        ("Time,A\n" + "1.70929E+12,1\n" * 4, "same time"),
        ("Time,A\n2026-W11-5 10h,1\n2026-W11-5 13h,2\n", "cannot be read"),
    ],
)
def test_what_cannot_be_read_safely_is_refused(read, text, cause):
    with pytest.raises(tkdash.InputError, match=cause):
        read(text)
