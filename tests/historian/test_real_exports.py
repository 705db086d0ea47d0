"""Real exports against their known readings. They are other people's, and not in the repository."""

import pandas as pd
import pytest

import tkdash


@pytest.fixture
def real(public_data):
    return lambda *names, **choices: tkdash.read(
        *(next(public_data.glob(f"*/{name}")) for name in names), **choices
    )


@pytest.mark.parametrize(
    ("name", "shape", "missing", "first"),
    [
        ("wincc_solar.csv", (439, 3), 42, "2025-11-10 00:00:57"),
        ("wincc_pyrgeometer.csv", (439, 9), 146, "2025-11-10 00:00:57"),
        ("pi_french_month_names_head.csv", (26_819, 1), 0, "2013-06-06 00:04:00"),
        ("rockwell_dst_autumn (Wide).DBF", (152, 18), 0, "2018-11-04 00:00:19"),
        ("flotation_decimal_comma.csv", (1000, 23), 18, "0"),
        ("bioreactor.csv", (1437, 36), 2067, "2017-01-17 00:09:59"),
        ("debutanizer.txt", (2394, 8), 0, "0"),
        ("sulfur_recovery.txt", (10_081, 7), 0, "0"),
        ("flotation_hourly.csv", (3948, 23), 0, "2017-03-29 12:00:00"),
        ("gas_turbine.csv", (36_733, 11), 0, "0"),
        ("pronto_day2.csv", (12_420, 30), 0, "0"),
    ],
)
def test_size_and_start(real, name, shape, missing, first):
    frame = real(name).frame
    assert (frame.shape, frame.isna().sum().sum(), str(frame.index[0])[:19]) == (
        shape,
        missing,
        first,
    )


def test_proficy_asks_once_and_shows_its_outage(real):
    names = ("proficy_do.CSV", "proficy_valve.CSV")
    with pytest.raises(tkdash.InputError, match="date_order"):
        real(*names)
    data = real(*names, date_order="mdy")
    assert data.frame.count().tolist() == [2727, 6667]
    assert data.report.outage_rows == (data.frame == 0).all(axis=1).sum() >= 8


def test_pi_exports(real):
    frame = real("pi_datalink_sampled_and_lab.xlsx").frame
    assert frame.count().tolist()[:7] == [12_148] * 4 + [125, 125, 126]
    assert frame.at[pd.Timestamp("2018-12-06"), "FY_K810"] == pytest.approx(0.30736, abs=1e-5)
    pairs = real("pi_datalink_pairs_same_header.xlsx").frame
    assert (pairs.count().tolist(), pairs.iloc[0].tolist()) == ([75, 73], [2840, 109])
    daily = real("pi_daily_numbers_as_text.xlsx", sheets=["2016-01-01 Daily"])
    assert (daily.frame.shape, sum(daily.report.text_cells.values())) == ((1266, 26), 399)
    solar = real("pi_solar_two_clocks_head.csv")
    assert solar.frame.count().sum() + sum(solar.report.text_cells.values()) == 26_035 + 4513
    assert solar.frame.max().max() < 1e30
    assert (solar.frame.index == pd.Timestamp("2011-11-06 01:00")).sum() == 2


def test_lab_export_and_clock_change(real):
    assert real("lims_flat.csv").frame.select_dtypes("number").count().sum() == 349
    steps = real("rockwell_dst_autumn (Wide).DBF").frame.index.diff()[1:]
    assert (steps < pd.Timedelta(0)).sum() == 1
    assert real("flotation_decimal_comma.csv").frame["Amina Flow"][0] == 557.434
