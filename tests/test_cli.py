import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import tkdash
from tkdash.cli import main
from tkdash.resources import DATA

NORMAL, FAULTY = str(DATA / "numerical_normal.csv"), str(DATA / "numerical_fault3.csv")


def test_fit_and_score_give_what_python_gives(tmp_path, capsys):
    model, output = str(tmp_path / "a.tkm"), tmp_path / "scores.csv"
    assert main(["fit", NORMAL, "--quality", "y", "--normal", "0", "299", "-o", model]) == 0
    assert main(["score", model, FAULTY, "-o", str(output)]) == 0
    fitted = tkdash.fit(tkdash.read(NORMAL).frame[:300], quality=["y"])
    expected = fitted.score(tkdash.read(FAULTY).frame)
    np.testing.assert_allclose(pd.read_csv(output)["health"], expected["health"])
    assert "false alarms on later time" in capsys.readouterr().err

    assert main(["backtest", FAULTY, "--models", model, "--fault", "200", "399"]) == 0
    assert f"{(expected['verdict'] != 'normal')[200:].mean():.1%}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["score", NORMAL, FAULTY], "not a tkdash model"),
        (["fit", NORMAL, "-o", NORMAL], "would be overwritten"),
        (["fit", NORMAL, "--method", "pca", "-o", "no/such/folder.tkm"], "Cannot write"),
    ],
)
def test_errors_are_one_line(arguments, cause, capsys):
    assert main(arguments) == 1
    assert cause in capsys.readouterr().err.splitlines()[-1]


def test_importing_tkdash_imports_no_dash():
    code = "import sys, tkdash.cli; print('dash' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_one_file_per_mode(tmp_path):
    frame = tkdash.read(DATA / "grinding_normal.csv").frame.select_dtypes("number")
    files = {tmp_path / "slow.csv": frame[:300], tmp_path / "fast.csv": frame[700:1000]}
    for path, rows in files.items():
        rows.to_csv(path, index=False)
    model = tmp_path / "a.tkm"
    assert main(["fit", *map(str, files), "--mode-per-file", "-o", str(model)]) == 0
    assert set(tkdash.load(model).score(frame[1700:])["mode"]) == {"fast"}


def test_inspect_prints_the_report_and_asks_by_flag(tmp_path, capsys):
    path = tmp_path / "a.csv"
    path.write_text("t,FIC1 [t/h]\n01/02/2026,1\n02/02/2026,Bad\n")
    assert main(["inspect", str(path)]) == 1
    assert "--date-order dmy" in capsys.readouterr().err
    assert main(["inspect", str(path), "--date-order", "dmy"]) == 0
    assert str(tkdash.read(path, date_order="dmy").report) in capsys.readouterr().out


def test_report_and_events(model, tmp_path, capsys):
    model.save(saved := tmp_path / "model.tkm")
    given = [str(saved), str(DATA / "numerical_fault3.csv"), "-o"]
    events, report = tmp_path / "events.xlsx", tmp_path / "report.html"
    assert main(["score", *given, str(tmp_path / "scores.csv"), "--events", str(events)]) == 0
    first, *later = pd.read_excel(events, engine="openpyxl")["Verdict"]
    assert (first, set(later)) == ("Quality at risk", {"Standing change"})
    assert main(["report", *given, str(report), "--event", "1"]) == 0
    assert "<h1>Quality at risk since row 20" in report.read_text("utf-8")
    assert main(["report", *given, str(report), "--period", "10", "20"]) == 0
    assert " from row 10 to 20" in report.read_text("utf-8")
    assert main(["report", *given, str(report)]) == 0
    alarms = pd.read_csv(tmp_path / "scores.csv")["alarm"].sum()
    assert f"<h1>Quality at risk in {alarms} of 400 rows from" in report.read_text("utf-8")
    assert main(["report", *given, str(report), "--event", "20"]) == 1
    assert f"no event 20: this data has {1 + len(later)}" in capsys.readouterr().err


def test_score_says_what_it_could_not_judge(model, normal, tmp_path, capsys):
    model.save(saved := tmp_path / "model.tkm")
    for lost, line in (
        (["x1", "x2", "x3"], "200 of 200 rows could not be judged"),
        (["x2"], "Missing or frozen, and so not watched: 'x2'"),
    ):
        normal.assign(**dict.fromkeys(lost, "Bad")).to_csv(
            export := tmp_path / "a.csv", index=False
        )
        assert main(["score", str(saved), str(export), "-o", str(tmp_path / "scores.csv")]) == 0
        said = capsys.readouterr().err
        assert line in said
        assert ("rows are in alarm" in said) == (len(lost) == 1)


def test_one_bad_export_does_not_stop_the_others(model, tmp_path, capsys):
    model.save(saved := tmp_path / "model.tkm")
    exports = [str(DATA / f"{name}.csv") for name in ("grinding_fault1", "numerical_fault3")]
    assert main(["score", str(saved), *exports, "--each", "-o", str(tmp_path / "out")]) == 1
    (written,) = (tmp_path / "out").iterdir()
    assert f"{exports[1]}: Saved {written}" in capsys.readouterr().err
    assert main(["backtest", *exports, "--each", "--models", str(saved)]) == 1
    said = capsys.readouterr()
    assert exports[1] in said.out
    assert f"{exports[0]}: The data has no tag" in said.err


def test_scores_are_written_in_the_format_that_their_name_says(tmp_path, capsys):
    normal, model = str(DATA / "numerical_normal.csv"), str(tmp_path / "model.tkm")
    assert main(["fit", normal, "--calculate", "sum", "x1 + x2 * x3", "-o", model]) == 0
    assert main(["score", model, normal, "-o", str(tmp_path / "scores.parquet")]) == 0
    assert len(pd.read_parquet(tmp_path / "scores.parquet")) == 1000
    assert main(["score", model, normal, "-o", str(tmp_path / "scores.json")]) != 0
    assert "does not write .json" in capsys.readouterr().err
