"""A model's versions: refitting, adopting, exporting and importing."""

import shutil
import tempfile
import uuid
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import pandas as pd
from msgspec.structs import replace

from tkdash.errors import InputError
from tkdash.historian.report import Data, Report
from tkdash.modeling.model import load
from tkdash.modeling.recipe import Recipe
from tkdash.modeling.refit import widened
from tkdash.modeling.timeline import in_periods
from tkdash.progress import Progress
from tkdash.workspace.shelf import Item
from tkdash.workspace.store import ModelDetails, Workspace
from tkdash.workspace.tables import read_frame, write_frame

Version = Item[ModelDetails]

_DETAILS, _ROWS = "details.json", "training.parquet"


@dataclass(frozen=True)
class Versions:
    workspace: Workspace

    def of(self, family: str) -> list[Version]:
        """Newest first."""
        models = self.workspace.models.all(unlisted_too=True)
        return [model for model in models if model.details.family == family]

    def in_use(self, family: str) -> Version:
        for model in self.workspace.models.all():
            if model.details.family == family:
                return model
        raise InputError("That model is not in the workspace. It may have been deleted.")

    def refit(
        self,
        model_id: str,
        additions: Sequence[pd.DataFrame],
        story: str,
        progress: Progress,
        offsets: Mapping[str, float] | None = None,
    ) -> str:
        """A new version that has also learned the added rows. It is not in use until adopted."""
        workspace, old = self.workspace, self.workspace.models.get(model_id)
        details = old.details
        if not details.dataset:
            raise InputError("This model came without its training data, so it cannot be refitted.")
        table, recipe = widened(
            workspace.model(model_id),
            details.recipe,
            workspace.frame(details.dataset),
            additions,
            offsets or {},
        )
        dataset = self._keep_rows(old.name, table, details.units)
        try:
            model, new = workspace.fitted(dataset, recipe, progress)
            number = self.of(details.family)[0].details.version + 1
            new = replace(
                new,
                family=details.family,
                version=number,
                story=story,
                descriptions=details.descriptions,
            )
            return workspace.models.add(old.name, new, model.save, listed=False)
        finally:
            workspace.drop_unused([dataset])

    def adopt(self, model_id: str) -> None:
        """Put a version in use, be it new or old."""
        models = self.workspace.models
        family = models.get(model_id).details.family
        models.rename(model_id, self.in_use(family).name)
        models.set_listed({version.id: version.id == model_id for version in self.of(family)})

    def discard(self, model_id: str) -> None:
        version = self.workspace.models.get(model_id)
        if version.listed:
            raise InputError("This version is in use. Adopt another one first.")
        self._delete([version])

    def delete_all(self, model_id: str) -> None:
        versions = self.of(self.workspace.models.get(model_id).details.family)
        self._delete(sorted(versions, key=lambda version: version.listed))

    def export(self, model_id: str, path: Path) -> None:
        """The model file, with the version's settings and the rows that it learned from."""
        version = self.workspace.models.get(model_id)
        details, recipe = version.details, version.details.recipe
        shutil.copyfile(version.path, path)
        with zipfile.ZipFile(path, "a") as archive, tempfile.TemporaryDirectory() as folder:
            archive.writestr(_DETAILS, msgspec.json.encode(details))
            if details.dataset:
                frame = self.workspace.frame(details.dataset)
                faults = ~in_periods(frame.index, [], recipe.faults)
                write_frame(frame[recipe.rows(frame) | faults], Path(folder, _ROWS))
                archive.write(Path(folder, _ROWS), _ROWS)

    def bring_in(self, name: str, path: Path) -> str:
        """Keep a model file, whether `export` or `Model.save` wrote it, as a model of its own."""
        model, family, dataset = load(path, name), uuid.uuid4().hex, ""
        recipe = Recipe(method=model.settings.method, quality=model.quality, tags=model.tags)
        details = ModelDetails("", recipe, model.method.label, model.sources, {}, None, family)
        try:
            with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as folder:
                if _DETAILS in archive.namelist():
                    details = msgspec.json.decode(archive.read(_DETAILS), type=ModelDetails)
                if _ROWS in archive.namelist():
                    rows = read_frame(Path(archive.extract(_ROWS, folder)), name)
                    dataset = self._keep_rows(Path(name).stem, rows, details.units)
        except (zipfile.BadZipFile, msgspec.DecodeError) as error:
            raise InputError(f"{name} is damaged. Export it again.") from error
        details = replace(details, dataset=dataset, family=family)
        return self.workspace.models.add(Path(name).stem, details, model.save)

    def _keep_rows(self, name: str, rows: pd.DataFrame, units: dict[str, str]) -> str:
        data = Data(rows, Report(units=units))
        return self.workspace.add_dataset(f"Training rows of {name}", data, listed=False)

    def _delete(self, versions: list[Version]) -> None:
        for version in versions:
            self.workspace.models.delete(version.id)
        self.workspace.drop_unused(version.details.dataset for version in versions)
