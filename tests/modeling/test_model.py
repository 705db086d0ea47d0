import io
import zipfile
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import tkdash
from tkdash.demos import numerical
from tkdash.export import csv_pieces, with_time


def test_tags_are_matched_by_name_and_quality_is_not_needed(model, normal):
    shuffled = normal.drop(columns="y").iloc[:, ::-1].rename(columns=str.upper).assign(other=1)
    pd.testing.assert_frame_equal(model.score(shuffled), model.score(normal.assign(y=np.nan)))
    with pytest.raises(tkdash.InputError, match="no tag 'x2'"):
        model.score(normal.drop(columns="x2"))


@pytest.mark.parametrize("seed", range(3))
def test_scoring_in_pieces_equals_scoring_at_once(model, seed):
    random = np.random.default_rng(seed)
    frame = numerical.simulate(1500, seed, fault=3, size=2).drop(range(700, 760))
    frame = frame.mask(random.random(frame.shape) < 0.1)
    cuts = sorted([0, 0, 1, 700, *random.integers(0, len(frame), 12), len(frame)])
    stream = model.stream()
    pieces = [stream.score(frame[start:stop]) for start, stop in pairwise(cuts)]
    pd.testing.assert_frame_equal(pd.concat(pieces), model.score(frame), rtol=1e-6, atol=1e-8)


def test_a_saved_model_scores_the_same_and_holds_no_pickle(model, normal, tmp_path):
    model.save(tmp_path / "a.tkm")
    pd.testing.assert_frame_equal(
        tkdash.load(tmp_path / "a.tkm").score(normal), model.score(normal)
    )
    with zipfile.ZipFile(tmp_path / "a.tkm") as archive:
        assert archive.read("version") == b"2"
        for name in set(archive.namelist()) - {"version", "model.json"}:
            assert np.load(io.BytesIO(archive.read(name)), allow_pickle=False).dtype.kind in "fib"


def test_a_damaged_model_file_is_named_or_does_no_harm(model, normal, tmp_path):
    path = tmp_path / "a.tkm"
    model.save(path)
    whole, random = path.read_bytes(), np.random.default_rng(0)
    damaged = [b"", b"time,a\n1,2\n", whole[: len(whole) // 2]]
    for position in [*random.integers(0, len(whole), 30), *range(len(whole) - 300, len(whole), 3)]:
        damaged.append(whole[:position] + bytes([whole[position] ^ 0xFF]) + whole[position + 1 :])
    refusals = []
    for content in damaged:
        path.write_bytes(content)
        try:
            pd.testing.assert_frame_equal(tkdash.load(path).score(normal), model.score(normal))
        except tkdash.InputError as error:
            refusals.append(str(error))
    assert len(refusals) > 30
    assert all(message.startswith("a.tkm") for message in refusals)


def test_a_newer_model_file_asks_for_an_upgrade(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.tkm", "w") as archive:
        archive.writestr("version", "99")
    with pytest.raises(tkdash.InputError, match="newer tkdash"):
        tkdash.load(tmp_path / "a.tkm")


def test_csv_keeps_times_values_and_names_as_text(normal):
    frame = normal.rename(columns={"y": "=cmd()"})
    frame.index = pd.date_range("2026-03-01", periods=200, freq="100ms")
    scores = tkdash.fit(frame, quality=["=cmd()"]).score(frame)
    table = pd.read_csv(
        io.BytesIO(b"".join(csv_pieces(with_time(scores)))), index_col="time", parse_dates=True
    )
    assert list(table.index) == list(frame.index)
    assert list(table["verdict"]) == list(scores["verdict"])
    np.testing.assert_allclose(table["'=cmd()_predicted"], scores["=cmd()_predicted"])
