"""What the pages share."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from threading import Lock, Thread
from typing import NamedTuple

import numpy as np
import pandas as pd

from tkdash.analytics.arrays import Array, Codes
from tkdash.analytics.modes.study import WEIGHTS, Study, Trial
from tkdash.diagnosis.inquiry import Inquiry
from tkdash.errors import InputError
from tkdash.live.runner import Runner
from tkdash.modeling.calculations import with_calculated
from tkdash.modeling.weights import standardised_by_mode, study_weights
from tkdash.web.figures.axis import TimeAxis, time_axis
from tkdash.web.jobs import Jobs
from tkdash.web.live_subject import live_subject
from tkdash.web.navigation import Query
from tkdash.web.run import Run
from tkdash.web.staging import Staged
from tkdash.web.subject import Subject
from tkdash.web.uploads import Uploads
from tkdash.workspace.contents import Contents
from tkdash.workspace.store import Workspace
from tkdash.workspace.versions import Versions

_TRAIL_ROWS = 20
_OTHER_RECEIPTS = 3

Names = Mapping[str, str]


class Table(NamedTuple):
    frame: pd.DataFrame
    axis: TimeAxis


class Site:
    def __init__(self, workspace: Workspace, runner: Runner) -> None:
        self.workspace, self.runner = workspace, runner
        self.versions = Versions(workspace)
        self.contents = Contents(workspace)
        self.jobs = Jobs()
        self.uploads = Uploads(workspace.folder / "uploads")
        self._staged: dict[str, Staged] = {}
        # A stored file never changes, so results can be kept by its path.
        self._runs = lru_cache(maxsize=4)(self._score)
        self._tables = lru_cache(maxsize=2)(self._table)
        self._scoring: dict[tuple[str, str], Lock] = {}
        self.study = lru_cache(maxsize=4)(self._study)
        self._trails = lru_cache(maxsize=4)(self._trail)

    def run(self, model_id: str, dataset_id: str) -> Run:
        """A data set scored by a model. Raises once either has been deleted."""
        model, dataset = (
            self.workspace.models.get(model_id),
            self.workspace.datasets.get(dataset_id),
        )
        units = dataset.details.units | model.details.units
        descriptions = dataset.details.descriptions | model.details.descriptions
        with self._scoring.setdefault((model_id, dataset_id), Lock()):
            return self._runs(
                model_id, dataset_id, dataset.path, frozendict(units), frozendict(descriptions)
            )

    def table(self, dataset_id: str, calculated: Names | None = None) -> Table:
        """A data set with its calculated tags, or with those given."""
        dataset = self.workspace.datasets.get(dataset_id)
        formulas = dataset.details.calculated if calculated is None else calculated
        return self._tables(dataset_id, dataset.path, tuple(formulas.items()))

    def score_ahead(self, dataset_id: str) -> None:
        """While the user reads a result, get the charts of the newest model that suits ready."""

        def score() -> None:
            with suppress(InputError):
                dataset = self.workspace.datasets.get(dataset_id).details
                if models := [m for m in self.workspace.models.all() if m.details.suits(dataset)]:
                    self.run(models[0].id, dataset_id)

        Thread(target=score, daemon=True).start()

    def subject(self, query: Query) -> Subject:
        workspace = self.workspace
        if "live" in query:
            return live_subject(query["live"], self.runner.worker(query["live"]))
        model = workspace.models.get(query.get("model", ""))
        dataset = workspace.datasets.get(query.get("data", ""))
        run, address = self.run(model.id, dataset.id), {"model": model.id, "data": dataset.id}
        return Subject(
            dataset.id,
            dataset.name,
            model,
            "monitor",
            address,
            lambda _: run,
            lambda: run.events,
            lambda: run.change_events,
            workspace.logbook,
        )

    def inquiry(self, query: Query) -> tuple[Subject, Run, Inquiry]:
        subject = self.subject(query)
        entry = subject.entry(query)
        run, statistic = subject.run(entry.event.span), query.get("statistic", "health")
        run.model.position_of(statistic)
        return subject, run, Inquiry(run, entry, statistic)

    def trail(self, model_id: str, dataset_id: str, stop: int) -> tuple[Array, Codes]:
        """The rows before `stop` in the study's coordinates, and their modes."""
        return self._trails(model_id, dataset_id, stop, self.workspace.datasets.path(dataset_id))

    def delete_model(self, model_id: str) -> None:
        if self.runner.using(self.workspace.models.get(model_id).details.family):
            raise InputError("A live monitor uses this model. Delete that monitor first.")
        self.versions.delete_all(model_id)

    def adopt(self, model_id: str) -> None:
        self.versions.adopt(model_id)
        self.runner.take_up_version(self.workspace.models.get(model_id).details.family)

    def staged(self, upload: str) -> Staged:
        if upload not in self._staged:
            raise InputError("That upload has been kept or discarded. Upload the file again.")
        return self._staged[upload]

    def keep_staged(self, upload: str, staged: Staged) -> None:
        """Each holds a whole table in memory, so only the newest few stay."""
        self._staged[upload] = staged
        for old in [other for other in self._staged if other != upload][:-_OTHER_RECEIPTS]:
            self.drop_staged(old)

    def drop_staged(self, upload: str) -> None:
        self._staged.pop(upload, None)
        self.uploads.discard(upload)

    def _score(
        self, model_id: str, dataset_id: str, _: Path, units: Names, descriptions: Names
    ) -> Run:
        model, frame = self.workspace.model(model_id), self.workspace.frame(dataset_id)
        return Run.of(model, model.completed(frame), dict(units), descriptions)

    def _table(self, dataset_id: str, _: Path, calculated: tuple[tuple[str, str], ...]) -> Table:
        frame = with_calculated(self.workspace.frame(dataset_id), dict(calculated))
        return Table(frame, time_axis(frame.index))

    def _study(self, model_id: str) -> tuple[Study, list[Trial]]:
        """An SM-KPCA model's study, and its trials of the paper's eleven weights."""
        workspace, details = self.workspace, self.workspace.models.get(model_id).details
        if not details.dataset:
            raise InputError("This view needs the model's training data, which it came without.")
        frame = workspace.frame(details.dataset)
        study = study_weights(workspace.model(model_id), details.recipe, frame)
        return study, [study.trial(weight, None) for weight in WEIGHTS]

    def _trail(self, model_id: str, dataset_id: str, stop: int, _: Path) -> tuple[Array, Codes]:
        run, whole = self.run(model_id, dataset_id), self.study(model_id)[0].whole
        rows, modes = standardised_by_mode(run.model, run.frame.iloc[max(stop - 200, 0) : stop])
        rows, modes = rows[-_TRAIL_ROWS:], modes[-_TRAIL_ROWS:]
        points = [whole.coordinates(rows[[at]], mode) for at, mode in enumerate(modes)]
        return np.vstack(points), modes
