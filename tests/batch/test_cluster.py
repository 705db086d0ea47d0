"""On a real Dask cluster of two worker processes."""

import subprocess
import sys

import psutil
import pytest
from distributed import Client

import tkdash
from tkdash.cli import main
from tkdash.demos import numerical


@pytest.fixture
def cluster(free_port, tmp_path):
    address, dask = f"tcp://127.0.0.1:{free_port}", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [["scheduler", "--port", str(free_port), *local]]
    commands += [["worker", address, "--nthreads", "1", "--no-nanny", *local]] * 2
    quiet = {"cwd": tmp_path, "stderr": subprocess.DEVNULL}
    processes = [subprocess.Popen([*dask, *command], **quiet) for command in commands]
    try:
        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            yield client
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_results_equal_local_ones_also_when_a_worker_is_lost(
    cluster, model, normal, tmp_path, until, capsys
):
    exports = [str(tmp_path / f"run {seed}.csv") for seed in range(8)]
    for seed, path in enumerate(exports):
        numerical.simulate(20_000, seed, fault=3, size=-2.5).to_csv(path, index=False)
    models = [str(tmp_path / name) for name in ("kernel.tkm", "linear.tkm")]
    model.save(models[0])
    tkdash.fit(normal, "pca").save(models[1])
    there = ["--scheduler", cluster.scheduler.address]

    backtest = ["backtest", *exports[:2], "--each", "--models", *models, "--fault", "200", "19999"]
    assert main(backtest) == 0
    table = capsys.readouterr().out
    assert main([*backtest, *there]) == 0
    assert capsys.readouterr().out == table
    assert len(table.splitlines()) == 5

    (tmp_path / "dates.csv").write_text("time,x1\n01/02/2026 10:00,1\n01/02/2026 10:01,2\n")
    assert main(["backtest", str(tmp_path / "dates.csv"), "--models", *models, *there]) == 1
    assert "--date-order dmy" in capsys.readouterr().err

    score = ["score", models[0], *exports, "--each", "-o"]
    assert main([*score, str(tmp_path / "here")]) == 0
    worker, pid = next(iter(cluster.run(lambda: psutil.Process().pid).items()))
    command = [sys.executable, "-m", "tkdash", *score, str(tmp_path / "there"), *there]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as running:
        until(lambda: cluster.processing()[worker])
        psutil.Process(pid).kill()
        assert running.wait(120) == 0
    assert len(cluster.nthreads()) == 1
    here, remote = (sorted((tmp_path / name).glob("*.csv")) for name in ("here", "there"))
    assert len(here) == 8
    assert [path.read_bytes() for path in remote] == [path.read_bytes() for path in here]
