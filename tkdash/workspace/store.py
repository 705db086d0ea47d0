"""A workspace folder."""

import time
import uuid
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import Any

import pandas as pd
from msgspec import Struct
from msgspec.structs import replace

from tkdash.errors import InputError
from tkdash.historian.choices import PROPOSED, Choices
from tkdash.historian.header import distinct
from tkdash.historian.report import Data, Report
from tkdash.historian.summary import extent
from tkdash.historian.tag_lists import TagList
from tkdash.modeling.calculations import require_new, with_calculated
from tkdash.modeling.model import Model, load
from tkdash.modeling.modes import stack
from tkdash.modeling.recipe import Recipe
from tkdash.modeling.report_card import ReportCard, report_card
from tkdash.modeling.timeline import Period
from tkdash.progress import Progress, part_of, silent
from tkdash.workspace.accounts import Account, Accounts
from tkdash.workspace.database import Database
from tkdash.workspace.logbook import Logbook
from tkdash.workspace.records import Records
from tkdash.workspace.shelf import Shelf
from tkdash.workspace.tables import read_frame, write_frame

_SWEPT_SECONDS = 30 * 86_400


class DatasetDetails(Struct, frozen=True):
    extent: str
    tags: list[str]
    report: Report
    about: str = ""
    faults: list[Period] = []
    """Those known to be in it."""
    uploads: list[str] = []
    grid: Choices = Choices(step=PROPOSED)
    """How the uploads' readings are put on its rows."""
    typed: TagList = TagList({}, {})
    """By a person or from a tag list. They replace those of the exports."""
    calculated: dict[str, str] = {}

    @property
    def descriptions(self) -> dict[str, str]:
        return self.report.descriptions | self.typed.descriptions

    @property
    def units(self) -> dict[str, str]:
        return self.report.units | self.typed.units


class UploadDetails(Struct, frozen=True):
    report: Report
    tags: int
    readings: int


class ModelDetails(Struct, frozen=True):
    dataset: str
    """Empty, and `card` None, for a model that was imported without its training data."""
    recipe: Recipe
    method: str
    tags: list[str]
    units: dict[str, str]
    card: ReportCard | None
    family: str
    """What all versions of one model share. The one in use is listed."""
    version: int = 1
    story: str = ""
    descriptions: dict[str, str] = {}

    def suits(self, dataset: DatasetDetails) -> bool:
        return set(self.tags) <= set(dataset.tags)


class Workspace:
    def __init__(self, folder: Path) -> None:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (folder / "workspace.sqlite").touch(mode=0o600)  # it holds passwords
        except OSError as error:
            raise InputError(f"Cannot use {folder} as a workspace: {error.strerror}.") from error
        self.folder = folder
        self.database = database = Database(folder / "workspace.sqlite")
        self.datasets = Shelf(database, "data set", folder / "datasets", ".parquet", DatasetDetails)
        self.uploads = Shelf(database, "upload", folder / "readings", ".zip", UploadDetails)
        self.models = Shelf(database, "model", folder / "models", ".tkm", ModelDetails)
        self.remembered = Records(database, "choices", Choices)
        """Those last made for each shape of export."""
        self.adjustable = Records(database, "adjustable tags", list[str])
        """For each family of models."""
        self.accounts = Accounts(Records(database, "account", Account))
        self._describing = Lock()
        self.logbook = Logbook(database)
        # Stored files never change, so a path is a safe key.
        self._read_frame = lru_cache(maxsize=3)(read_frame)
        self._read_model = lru_cache(maxsize=8)(load)

    def add_dataset(
        self,
        name: str,
        data: Data,
        about: str = "",
        origin: str | None = None,
        faults: Sequence[Period] = (),
        *,
        listed: bool = True,
        **more: Any,
    ) -> str:
        """`more` gives any other field of its details."""
        details = DatasetDetails(
            extent(data.frame), list(data.frame.columns), data.report, about, list(faults), **more
        )
        return self.datasets.add(
            name, details, partial(write_frame, data.frame), origin, listed=listed
        )

    def describe(self, dataset_id: str, typed: TagList) -> None:
        """For a data set, and for every version of the models that learned from it."""
        with self._describing:
            details = self.datasets.get(dataset_id).details
            merged = TagList._make(old | new for old, new in zip(details.typed, typed, strict=True))
            self.datasets.update(dataset_id, replace(details, typed=merged))
            models = self.models.all(unlisted_too=True)
            families = {
                each.details.family for each in models if each.details.dataset == dataset_id
            }
            for model in (each for each in models if each.details.family in families):
                own = model.details
                own = replace(
                    own,
                    descriptions=own.descriptions | typed.descriptions,
                    units=own.units | typed.units,
                )
                self.models.update(model.id, own)

    def calculate(self, dataset_id: str, name: str, formula: str | None) -> None:
        """Add or change one of a data set's calculated tags or, for None, remove it."""
        with self._describing:
            details = self.datasets.get(dataset_id).details
            formulas = details.calculated | {name: formula}
            calculated = {tag: text for tag, text in formulas.items() if text is not None}
            require_new(calculated, details.tags)
            with_calculated(self.frame(dataset_id)[:100], calculated)
            self.datasets.update(dataset_id, replace(details, calculated=calculated))

    def combine(self, dataset_ids: list[str]) -> str:
        """A new data set with the rows of several, and a tag that names where each came from."""
        items = [self.datasets.get(dataset_id) for dataset_id in dataset_ids]
        names = distinct([item.name for item in items])
        frame = stack({name: self.frame(item.id) for name, item in zip(names, items, strict=True)})
        units = {tag: unit for item in items for tag, unit in item.details.units.items()}
        descriptions = {
            tag: text for item in items for tag, text in item.details.descriptions.items()
        }
        return self.add_dataset(
            " + ".join(names), Data(frame, Report(units=units, descriptions=descriptions))
        )

    def fit_model(
        self,
        name: str,
        dataset_id: str,
        recipe: Recipe,
        progress: Progress = silent,
        origin: str | None = None,
    ) -> str:
        """Fit and keep a model. Without a name, it takes one from its method and data set."""
        model, details = self.fitted(dataset_id, recipe, progress)
        name = name.strip() or f"{details.method} on {self.datasets.get(dataset_id).name}"
        return self.models.add(name, details, model.save, origin)

    def fitted(
        self, dataset_id: str, recipe: Recipe, progress: Progress
    ) -> tuple[Model, ModelDetails]:
        frame, about = self.frame(dataset_id), self.datasets.get(dataset_id).details
        model = recipe.fit(frame, part_of(progress, 0, 2))
        card = report_card(model, recipe, frame, part_of(progress, 1, 2))
        progress(0.99, "Saving the model")
        label, family = model.method.label, uuid.uuid4().hex
        details = ModelDetails(dataset_id, recipe, label, model.sources, about.units, card, family)
        return model, replace(details, descriptions=about.descriptions)

    def delete_dataset(self, dataset_id: str) -> None:
        """It stays on, unlisted, for as long as a model that learned from it does."""
        self.datasets.set_listed({self.datasets.get(dataset_id).id: False})
        self.drop_unused([dataset_id])

    def drop_unused(self, dataset_ids: Iterable[str]) -> None:
        models = self.models.all(unlisted_too=True)
        if len(models) < len(self.models.files()):
            return  # a damaged model may have learned from any of them
        used = {model.details.dataset for model in models}
        for dataset_id in set(dataset_ids) - used - {""}:
            if not (dataset := self.datasets.get(dataset_id)).listed:
                self.datasets.delete(dataset_id)
                for upload_id in dataset.details.uploads:
                    self.uploads.delete(upload_id)

    def outside(self, path: str) -> Path:
        """A path that a user has typed, which must not lead to the workspace's secrets."""
        resolved = Path(path).expanduser().resolve()
        if resolved.is_relative_to(self.folder.resolve()):
            raise InputError("A feed cannot be read from tkdash's own workspace.")
        return resolved

    def sweep(self) -> None:
        """Remove what a killed server left half done."""
        for draft in self.folder.glob("*/.*.draft"):
            draft.unlink()
        self.drop_unused(item.id for item in self.datasets.all(unlisted_too=True))
        for old in self.folder.glob("swept/*"):
            if time.time() - old.stat().st_mtime > _SWEPT_SECONDS:
                old.unlink()
        datasets = self.datasets.all(unlisted_too=True)
        if len(datasets) == len(self.datasets.files()):
            used = {upload_id for item in datasets for upload_id in item.details.uploads}
            for upload in self.uploads.all(unlisted_too=True):
                if upload.id not in used:
                    self.uploads.delete(upload.id)
        for shelf in (self.datasets, self.uploads, self.models):
            self.set_aside(shelf.folder, shelf.suffix, shelf.files())

    def set_aside(self, folder: Path, suffix: str, listed: set[str]) -> None:
        """Files that no row lists are kept a while, as the list may be what was lost."""
        for path in folder.glob(f"*{suffix}*"):
            if path.stem + suffix not in listed:
                (self.folder / "swept").mkdir(exist_ok=True)
                path.replace(self.folder / "swept" / path.name).touch()

    def frame(self, dataset_id: str) -> pd.DataFrame:
        item = self.datasets.get(dataset_id)
        return self._read_frame(item.path, item.name)

    def model(self, model_id: str) -> Model:
        return self._read_model(self.models.path(model_id))
