import numpy as np
import pandas as pd
import pytest

import tkdash
from tkdash.cli import main
from tkdash.demos import numerical
from tkdash.historian import pieces
from tkdash.historian.choices import Choices
from tkdash.historian.report import Report

WAYS = {
    "plain.csv": lambda frame, path: frame.to_csv(path),
    "no times.csv": lambda frame, path: frame.to_csv(path, index=False),
    "german.csv": lambda frame, path: path.write_text(
        "Anlage 3\n\n" + frame.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y %H:%M"), "utf-16"
    ),
    "long.csv": lambda frame, path: (
        frame.rename_axis(columns="tag").stack().rename("value").to_csv(path)
    ),
    "table.parquet": lambda frame, path: frame.reset_index().to_parquet(path),
}
UNORDERED = {
    "newest first.csv": lambda frame, path: frame[::-1].to_csv(path),
    "by tag.csv": lambda frame, path: frame.melt(var_name="tag", ignore_index=False).to_csv(path),
}


@pytest.fixture
def frame():
    frame = numerical.simulate(1500, 3, fault=3, size=-2.5).round(6)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.01)
    return frame.set_axis(pd.date_range("2026-01-28", periods=1500, freq="10min", name="time"))


@pytest.mark.parametrize("name", WAYS)
def test_pieces_add_up_to_the_whole(frame, name, tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 9000)
    WAYS[name](frame, path := tmp_path / name)
    parts = list(pieces.read_in_pieces(path, Choices(), Report()))
    assert len(parts) > 5
    pd.testing.assert_frame_equal(pd.concat(parts), tkdash.read(path).frame, check_like=True)


@pytest.mark.parametrize("name", ["plain.csv", "long.csv", *UNORDERED])
def test_commands_give_the_same_in_pieces(frame, model, name, tmp_path, monkeypatch, capsys):
    (WAYS | UNORDERED)[name](frame, path := tmp_path / name)
    model.save(saved := tmp_path / "model.tkm")

    def results():
        assert main(["score", str(saved), str(path), "-o", str(tmp_path / "scores.csv")]) == 0
        fault = ["--fault", "2026-01-29 09:20", "2027-01-01"]
        assert main(["backtest", str(path), "--models", str(saved), *fault]) == 0
        return pd.read_csv(tmp_path / "scores.csv"), capsys.readouterr().out

    whole, judged = results()
    monkeypatch.setattr(pieces, "PIECE_BYTES", 9000)
    streamed, judged_in_pieces = results()
    pd.testing.assert_frame_equal(streamed, whole, rtol=1e-5)
    assert judged_in_pieces == judged
    assert "1 of 1" in judged


def test_pieces_report_what_the_whole_does(frame, tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 30_000)
    frame.iloc[500:700, 1] = 0.5
    (path := tmp_path / "a.csv").write_text(f"Unit 3\n\n{frame.to_csv()}End of report: 1500 rows")
    list(pieces.read_in_pieces(path, Choices(), report := Report()))
    whole = tkdash.read(path).report
    assert report.dropped == whole.dropped
    assert "first on line 1504" in str(report)
    assert report.suspected.keys() == whole.suspected.keys() == {"x2"}
