"""One table, saved in the ways that people save tables."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

import tkdash

NAMES = ["FIC101.PV", "Température réacteur", "Level, tank 2"]
STAMPS = [
    "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p",
    "%d.%m.%y %H:%M", "%d-%b-%y %H:%M:%S.0", "%B %d, %Y %H:%M", "%Y/%m/%d %H:%M", "%Y%m%d %H%M%S",
    "%a %d %B %Y %H:%M",
]  # fmt: skip


def clean_table(random):
    index = pd.date_range("2026-03-11 22:00", periods=40, freq="95min", name="time")
    values = (random.normal(size=(40, 3)) * [2000, 1, 30]).round(2)
    values[random.random(values.shape) < 0.05] = np.nan
    return pd.DataFrame(values, index, NAMES)


@pytest.mark.parametrize("seed", range(150))
def test_a_table_reads_the_same_however_it_is_saved(seed, tmp_path):
    random = np.random.default_rng(seed)
    table = clean_table(random)

    def pick(*options):
        return options[random.integers(len(options))]

    marks = str.maketrans(*pick((".,", ".,"), (".,", ",."), (".,", ", ")))
    number, gap = pick("{:.2f}", "{:,.2f}", "{:.8e}"), pick("", "Bad Input", "#N/A")
    stamp, case = pick(*STAMPS), pick(str, str.upper, str.lower)
    rows = [
        [case(time.strftime(stamp))]
        + [gap if np.isnan(value) else number.format(value).translate(marks) for value in values]
        for time, values in zip(table.index, table.to_numpy(), strict=True)
    ][:: pick(1, -1)]
    rows.insert(7, pick([], [""] * 4))
    titles = pick([], [["Unit 4 report"], []], [["Exported", "2026-04-01 08:00"], ["Rows", "40"]])
    units = pick([], [["", "kg/h", "°C", "%"]])
    footer = pick([], [["Total", "1", "2", "3"]], [[], ["End of report"]])
    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=pick(",", ";", "\t"),
        lineterminator=pick("\n", "\r\n"),
        quoting=pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL),
    )
    writer.writerows([*titles, [pick("Time", "", "DATE"), *NAMES], *units, *rows, *footer])
    path = tmp_path / "export.csv"
    path.write_bytes(text.getvalue().encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252")))

    data = tkdash.read(path)
    pd.testing.assert_frame_equal(data.frame, table, check_freq=False)
    assert list(data.report.units.values()) == (["kg/h", "°C", "%"] if units else [])


def test_a_workbook_reads_like_the_csv(tmp_path):
    table = clean_table(np.random.default_rng(0))
    with pd.ExcelWriter(tmp_path / "export.XLSX", engine="openpyxl") as writer:
        pd.DataFrame({"About": ["Unit 4"]}).to_excel(writer, sheet_name="Cover", index=False)
        table.to_excel(writer, sheet_name="Data", startrow=3, startcol=1, na_rep="I/O Timeout")
    data = tkdash.read(tmp_path / "export.XLSX")
    pd.testing.assert_frame_equal(data.frame, table, check_freq=False)
    assert data.report.text_cells == {"I/O Timeout": table.isna().sum().sum()}
