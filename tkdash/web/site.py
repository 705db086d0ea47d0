"""What the pages share."""

from functools import lru_cache

from tkdash.web.jobs import Jobs
from tkdash.web.run import Run, score_run
from tkdash.web.uploads import Uploads
from tkdash.workspace.store import Workspace

Query = dict[str, str]


class Site:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.jobs = Jobs()
        self.uploads = Uploads(workspace.folder / "uploads")
        self._runs = lru_cache(maxsize=4)(self._score)

    def run(self, model_id: str, dataset_id: str) -> Run:
        """A data set scored by a model. Raises once either has been deleted."""
        self.workspace.models.path(model_id)
        self.workspace.datasets.path(dataset_id)
        return self._runs(model_id, dataset_id)

    def _score(self, model_id: str, dataset_id: str) -> Run:
        workspace = self.workspace
        units = workspace.models.get(model_id).details.units
        return score_run(workspace.model(model_id), workspace.frame(dataset_id), units)
