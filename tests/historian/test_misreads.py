"""Files that could be read wrong without a word."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

import tkdash

TIMES = pd.date_range("2026-03-14 10:00", periods=48, freq="h", unit="us")


def export(head="Time,Flow,Temp", row="{t},{flow},{temp}", times=TIMES, **lines):
    """`lines` replaces some: line_5="..."."""
    rows = (
        lines.get(f"line_{k + 2}", row).format(t=t, flow=1000 + k, temp=f"{50 + k / 10:.1f}", k=k)
        for k, t in enumerate(times)
    )
    return "\n".join([head, *rows]) + "\n"


@pytest.mark.parametrize("closed_later", [{}, {"line_30": '{t},{flow},{temp},2" pipe'}])
@pytest.mark.parametrize("broken", ['{t},{flow},{temp},"noisy', '{t},"{flow},{temp},'])
def test_an_open_quotation_mark_is_named(read, broken, closed_later):
    with pytest.raises(tkdash.InputError, match="Line 9 opens a quotation mark"):
        read(export("Time,Flow,Temp,Note", "{t},{flow},{temp},", line_9=broken, **closed_later))


def test_a_remark_of_two_lines_is_no_open_quotation(read):
    text = export(
        "Time,Flow,Temp,Note", "{t},{flow},{temp},", line_9='{t},{flow},{temp},"wet,\nand cold"'
    )
    assert read(text).frame["Flow"].count() == 48


def test_units_in_cells_do_not_hide_a_decimal_comma_or_a_bare_number(read):
    data = read(export("Time;P;T", "{t};2,{flow} bar;49,{k}", line_5="{t};2,5;49,1"))
    assert data.frame["P"].iloc[[0, 3]].tolist() == [2.1, 2.5]
    assert data.report.units == {"P": "bar"}
    with pytest.raises(tkdash.InputError, match="decimal comma or a thousands"):
        read(export("Time;P;N", "{t};2,1{k:02} bar;{k}"))


def test_a_line_that_lacks_a_cell_puts_nothing_under_the_wrong_tag(read):
    head, row = "Time,Flow,Temp,Level", "{t},{flow},{temp},7.{k}"
    data = read(export(head, row, line_7="{t},{temp},7.{k}", line_20="{t},{flow},{temp}"))
    assert data.frame.iloc[5].isna().all()
    assert data.frame.iloc[18].tolist()[:2] == [1018, 51.8]
    assert data.report.text_cells == {"(in a line that lacks a cell)": 2}


@pytest.mark.parametrize(
    "form",
    [
        "{t:%d.%m.%Y %H:%M:%S}:000",
        "{t:%m/%d/%Y %I:%M:%S}:000 {t:%p}",
        "DT#{t:%Y-%m-%d-%H:%M:%S}",
        "{t:%Y-%m-%d-%H.%M.%S.%f}",
        "{t.year}年{t.month}月{t.day}日 {t:%H:%M:%S}",
        "{t.year}年{t.month}月{t.day}日 {t.hour}時{t.minute:02}分",
        "{t.year}년 {t.month}월 {t.day}일 {t:%H:%M}",
        "{t:%d/%m/%Y %H}",
        "{t:%Y-%m-%d %H}",
        "{t:%m/%d/%Y %I %p}",
        "{t:%y-%m-%d %H:%M}",
    ],
)
def test_rarer_spellings_of_time(read, form):
    assert read(export(row=form + ",{flow},{temp}")).frame.index.tolist() == TIMES.tolist()


@pytest.mark.parametrize(
    ("head", "form"),
    [("Year,Month,Day,Hour", "%Y,%m,%d,%H"), ("Tag,Monat,Jahr,Zeit", "%d,%m,%Y,%H:%M")],
)
def test_a_date_in_parts(read, head, form):
    frame = read(export(f"{head},Flow,Temp", f"{{t:{form}}},{{flow}},{{temp}}")).frame
    assert (frame.index.tolist(), list(frame)) == (TIMES.tolist(), ["Flow", "Temp"])


def test_one_day_with_a_short_year_is_asked_about(read):
    text = export(row="{t:%y-%m-%d %H:%M},{flow},{temp}", times=TIMES[:10])
    with pytest.raises(tkdash.InputError, match="year first or last"):
        read(text)
    assert read(text, date_order="ymd").frame.index[0] == TIMES[0]


@pytest.mark.parametrize("year", [1970, 2006, 2099])
@pytest.mark.parametrize("row", ["{t},{flow},{temp}", "{t},Flow,{flow}\n{t},Temp,{temp}"])
def test_a_stray_stamp_is_dropped_and_named(read, year, row):
    head = "Time,Tag,Value" if "Flow" in row else "Time,Flow,Temp"
    times = TIMES.where(np.arange(48) != 20, pd.Timestamp(year, 1, 1))
    data = read(export(head, row, times), step="1s")
    assert set(data.frame.index.year) == {2026}
    assert f"{year}-01-01" in str(data.report)


def test_shuffled_rows_are_no_change_of_the_clock(read):
    times = pd.date_range("2026-03-01", periods=3000, freq="10min", unit="us")
    data = read(export(times=np.random.default_rng(3).permutation(times).astype("datetime64[s]")))
    assert data.frame.index.tolist() == times.tolist()
    assert "put back" not in str(data.report)


def test_truth_values_and_error_codes(read):
    changed = {"line_4": "{t},TRUE,-9999,{flow}", "line_5": "{t},false,-999.25,9999"}
    data = read(export("Time,Run,Temp,Flow", "{t},True,{temp},{flow}", **changed))
    assert data.frame["Run"].tolist()[2:4] == [1, 0]
    assert data.report.text_cells == {"-9999": 1, "-999.25": 1}
    assert data.frame["Flow"].max() == 9999
    assert read(export(line_9="{t},999.9,{temp}")).frame["Flow"].min() == 999.9


def test_every_line_is_accounted_for(read):
    text = "Plant 7\n" + export(line_4="", line_5="restart,1,2") + "Average,3,4\n"
    lines = read(text).report.lines_read
    assert lines == {"read": 46, "blank": 1, "dropped": 1, "above the table": 2, "below it": 1}


def test_averages_are_no_rows_without_stamps_either(read):
    data = read(
        export("Batch,Flow,Temp", "{k},{flow},{temp}", line_9="Average,1,2", line_30="Total:,1,2")
    )
    assert (len(data.frame), data.frame["Flow"].min()) == (46, 1000)


def test_time_may_run_across(read):
    upright = read(export()).frame
    pd.testing.assert_frame_equal(read(upright.T.to_csv(), "across.csv").frame, upright)


@pytest.mark.parametrize(("encoding", "name"), [("gb18030", "流量"), ("cp1251", "Расход")])
def test_another_script_asks_for_its_encoding(read, encoding, name):
    content = export(f"Time,{name},Temp").encode(encoding)
    with pytest.raises(tkdash.InputError, match="encoding"):
        read(content)
    assert name in read(content, encoding=encoding).frame


def test_a_pandas_index_and_a_nested_column_are_no_tags(read):
    frame = pd.DataFrame({"a": [1.0, 2, 4], "b": [3.0, 1, 2], "more": [[1], [], [2]]}, [5, 7, 11])
    pq.write_table(pa.Table.from_pandas(frame), file := io.BytesIO())
    data = read(file.getvalue(), "export.parquet")
    assert (list(data.frame), "more" in str(data.report)) == (["a", "b"], True)


@pytest.mark.parametrize("far", [(1_000_000, 90), (6000, 16_000), (900_000, 9)])
def test_one_far_cell_is_refused_before_the_sheet_is_read(read, far):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["a", 1, 2])
        sheet.write(*far, 1)
    with pytest.raises(tkdash.InputError, match="stray cells"):
        read(file.getvalue(), "export.xlsx")


def test_descriptions_come_from_a_row_a_column_or_a_list(read, tmp_path):
    described = {"Flow": "Cooling water to the condenser", "Temp": "Hot well temperature"}
    wide = export("Time,Flow,Temp\n,{Flow},{Temp}\n,m3/h,°C".format(**described))
    assert read(wide).report.descriptions == described
    long = export("Time,Tag,Description,Value", f"{{t}},Flow,{described['Flow']},{{flow}}")
    assert read(long).report.descriptions == {"Flow": described["Flow"]}

    (tmp_path / "rows.csv").write_text(export())
    (tmp_path / "tags.csv").write_text(
        "FLOW,m.f[0],{Flow},m3/h\nTemp,m.t[0],{Temp},degC\n".format(**described)
    )
    report = tkdash.read(tmp_path / "tags.csv", tmp_path / "rows.csv").report
    assert (report.descriptions, report.units) == (described, {"Flow": "m3/h", "Temp": "degC"})
