import os
import subprocess
import sys
import zipfile
from pathlib import Path

from playwright.sync_api import expect


def test_the_wheel_runs_a_demo_outside_the_checkout(start_server, visit, tmp_path, monkeypatch):
    root = Path(__file__).parents[2]
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=root, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    where = [sys.executable, "-c", "from tkdash.resources import DATA; print(DATA)"]
    assert subprocess.check_output(where, cwd=tmp_path, text=True).startswith(str(tmp_path))

    user = visit(start_server())
    user.page.locator(".demo", has_text="Finishing mill").get_by_role("button").click()
    expect(user.status).to_contain_text("Normal operation")
    expect(user.page.locator("#charts .scatterlayer path.js-line").first).to_be_attached()
