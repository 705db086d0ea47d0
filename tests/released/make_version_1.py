"""How version_1.zip was made. It runs on commit 63c9622 only.

python make_version_1.py version_1.zip

The archive holds a workspace of simulated data, an exported model, and in expected/ what that
release read from them.
"""

import json
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from tkdash.modeling.mode_rule import ModeRule

from tkdash.diagnosis.events import find_events
from tkdash.diagnosis.record import Record
from tkdash.historian.choices import Choices
from tkdash.historian.report import Data, Report
from tkdash.live.channels import Channels, Mail
from tkdash.live.history import History
from tkdash.live.news import News
from tkdash.live.notifications import Notifier
from tkdash.live.readings import NONE, Readings, now
from tkdash.live.scorer import Scorer
from tkdash.live.settings import FolderSource, MonitorSettings, Timing
from tkdash.live.setup import set_up
from tkdash.modeling.recipe import Limit, Recipe
from tkdash.progress import silent
from tkdash.workspace.records import Records
from tkdash.workspace.store import Workspace
from tkdash.workspace.versions import Versions

TAGS = ["Feed", "Steam", "Level", "Top temperature", "Reflux"]


def plant(rows, seed, start):
    random = np.random.default_rng(seed)
    causes = lfilter([0.6], [1, -0.8], random.normal(size=(rows, 2)), axis=0)
    mixing = np.random.default_rng(1).normal(size=(2, 5))
    values = 50 + causes @ mixing + 0.2 * random.normal(size=(rows, 5))
    frame = pd.DataFrame(values, pd.date_range(start, periods=rows, freq="min"), TAGS)
    frame["Purity"] = 95 + causes[:, 0] + 0.1 * random.normal(size=rows)
    return frame.assign(Lab=frame["Purity"].shift(3)[::4]).round(3)


def fill(folder):
    workspace, normal = Workspace(folder / "workspace"), plant(300, 0, "2026-03-01")
    graded = normal.assign(Grade=pd.Categorical(np.repeat(["A", "B"], 150)))
    graded.iloc[150:, :3] += 12
    later = plant(300, 5, "2026-03-02")
    later.iloc[100:160, 1] += 5
    later.iloc[190:230, 4] = np.nan
    later.iloc[270:, 2] -= 5
    ids = {
        name: workspace.add_dataset(name, Data(frame, Report(units={"Feed": "t/h"})), "Simulated.")
        for name, frame in {"normal": normal, "graded": graded, "later": later}.items()
    }
    short, grades = [("2026-03-01 00:00", "2026-03-01 01:59")], ModeRule("tag", "Grade")
    recipe = partial(Recipe, tags=TAGS, quality=["Purity"])
    recipes = {
        **{name: recipe(method=name, normal=short) for name in ("tkpls", "kpls", "kpca")},
        **{name: recipe(method=name) for name in ("tpls", "pls", "pca")},
        "formula": recipe(method="tpls", limits="formula", confidence=0.95),
        "smkpca": recipe(quality=[], modes=grades, distance_weight=0.8),
        "modes": recipe(method="tpls", modes=grades, specification=[Limit("Purity", 90, 99, "A")]),
        "lab": recipe(method="tpls", quality=["Lab"], lab_delay="3min", lab_window="2min"),
    }
    for name, each in recipes.items():
        ids[name] = workspace.fit_model(name, ids["graded" if each.modes else "normal"], each)
    versions = Versions(workspace)
    versions.adopt(refitted := versions.refit(ids["pca"], [later[:60]], "Erin added", silent))
    versions.export(refitted, folder / "exported.tkm")

    (expected := folder / "expected").mkdir()
    for item in workspace.models.all(unlisted_too=True):
        model = workspace.model(item.id)
        names = [name + end for name in model.method.statistics for end in ("", "_limit")]
        names += [f"{tag}_predicted" for tag in model.quality]
        model.score(later[TAGS][::5])[names].to_csv(expected / f"{item.id}.csv")

    model = workspace.model(ids["tpls"])
    first = find_events(Record(model, later, model.score(later), {}))[0]
    said = [("named", "Steam trap"), ("real", "Trap replaced.")]
    workspace.logbook.add(ids["later"], first, "erin", said)
    workspace.accounts.put("Erin", "engineer", "a long enough password")
    workspace.accounts.put("Viewer", "viewer", None)
    workspace.remembered.put("shape", Choices(date_order="dmy"))
    live(workspace, workspace.models.get(ids["tpls"]).details.family, later, expected)


def live(workspace, family, frame, expected):
    timing = Timing("UTC", retention="36500d")
    settings = MonitorSettings("Column", family, FolderSource("exports"), timing, paused=True)
    Records(workspace.database, "monitor", MonitorSettings).put("column", settings)
    Records(workspace.database, "feed password", str).put("column", "")
    Records(workspace.database, "monitor created", int).put("column", 0)
    notifier, setup = Notifier(workspace.database), set_up(workspace, settings)
    notifier.configure(Channels("http://127.0.0.1:9/hook", Mail()))
    history = History(workspace.folder / "live" / "column.sqlite")
    announce = partial(News(workspace.database, notifier, "").announce, "column", "Column")
    scorer, times = Scorer(setup, history, announce), frame.index.as_unit("ms").asi8
    scorer.take(Readings.of_table(times, frame[setup.tags].to_numpy(), range(6)), now(), more=False)
    scorer.take(NONE, now() + 5000, more=False)
    workspace.logbook.add("column", history.events()[0], "erin", [("acknowledged", "On it.")])
    pd.concat(history.load(setup.model, "UTC", 0, 2**60), axis=1).to_csv(expected / "live.csv")
    told = {
        "events": [event.headline for event in history.events()],
        "notices": [notice.text for notice in notifier.waiting("webhook")],
    }
    (expected / "live.json").write_text(json.dumps(told, indent=1))
    history.close()


with tempfile.TemporaryDirectory() as scratch:
    fill(Path(scratch))
    shutil.make_archive(sys.argv[1].removesuffix(".zip"), "zip", scratch)
