"""A workspace folder."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from msgspec import Struct
from msgspec.structs import replace

from tkdash.errors import InputError
from tkdash.files import replacing
from tkdash.historian.header import distinct
from tkdash.historian.report import Data, Report
from tkdash.historian.summary import extent
from tkdash.modeling.mode_rule import stack
from tkdash.modeling.model import Model, load
from tkdash.modeling.recipe import Recipe
from tkdash.modeling.report_card import ReportCard, report_card
from tkdash.modeling.timeline import Period, periods_of
from tkdash.progress import Progress, part_of, silent
from tkdash.workspace.database import FORMAT_VERSION, Database
from tkdash.workspace.remembered import RememberedChoices
from tkdash.workspace.shelf import Shelf


class DatasetDetails(Struct, frozen=True):
    extent: str
    tags: list[str]
    report: Report
    about: str = ""
    faults: list[Period] = []
    """Those known to be in it."""


class ModelDetails(Struct, frozen=True):
    dataset: str
    recipe: Recipe
    method: str
    tags: list[str]
    units: dict[str, str]
    card: ReportCard


class Workspace:
    def __init__(self, folder: Path) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot use {folder} as a workspace: {error.strerror}.") from error
        self.folder = folder
        database = Database(folder / "workspace.sqlite")
        self.datasets = Shelf(database, "data set", folder / "datasets", ".parquet", DatasetDetails)
        self.models = Shelf(database, "model", folder / "models", ".tkm", ModelDetails)
        self.remembered = RememberedChoices(database)
        self._extending = Lock()
        # Stored files never change, so a path is a safe key.
        self._read_frame = lru_cache(maxsize=3)(_read_frame)
        self._read_model = lru_cache(maxsize=8)(load)

    def add_dataset(
        self,
        name: str,
        data: Data,
        about: str = "",
        origin: str | None = None,
        faults: Sequence[Period] = (),
    ) -> str:
        details = DatasetDetails(
            extent(data.frame), list(data.frame.columns), data.report, about, list(faults)
        )
        return self.datasets.add(name, details, partial(_write_frame, data.frame), origin)

    def extend_dataset(self, dataset_id: str, extended: Callable[[Data], Data]) -> None:
        """Replace a data set's table by a larger one made from it."""
        with self._extending:
            details, frame = self.datasets.get(dataset_id).details, self.frame(dataset_id)
            data = extended(Data(frame, details.report))
            # A model that learned from "every row" meant the rows that were there.
            everything = periods_of(frame.index, [(0, len(frame))])
            for model in self.models.all():
                if model.details.dataset == dataset_id and not model.details.recipe.normal:
                    recipe = replace(model.details.recipe, normal=everything)
                    self.models.update(model.id, replace(model.details, recipe=recipe))
            tags = list(data.frame.columns)
            details = replace(details, extent=extent(data.frame), tags=tags, report=data.report)
            self.datasets.update(dataset_id, details, partial(_write_frame, data.frame))

    def combine(self, dataset_ids: list[str]) -> str:
        """A new data set with the rows of several, and a tag that names where each came from."""
        items = [self.datasets.get(dataset_id) for dataset_id in dataset_ids]
        names = distinct([item.name for item in items])
        frame = stack({name: self.frame(item.id) for name, item in zip(names, items, strict=True)})
        units = {tag: unit for item in items for tag, unit in item.details.report.units.items()}
        return self.add_dataset(" + ".join(names), Data(frame, Report(units=units)))

    def fit_model(
        self,
        name: str,
        dataset_id: str,
        recipe: Recipe,
        progress: Progress = silent,
        origin: str | None = None,
    ) -> str:
        """Fit and keep a model. Without a name, it takes one from its method and data set."""
        dataset = self.datasets.get(dataset_id)
        frame = self.frame(dataset_id)
        model = recipe.fit(frame, part_of(progress, 0, 2))
        card = report_card(model, recipe, frame, part_of(progress, 1, 2))
        progress(0.99, "Saving the model")
        label, units = model.method.label, dataset.details.report.units
        details = ModelDetails(dataset_id, recipe, label, model.tags, units, card)
        name = name.strip() or f"{label} on {dataset.name}"
        return self.models.add(name, details, model.save, origin)

    def frame(self, dataset_id: str) -> pd.DataFrame:
        return self._read_frame(self.datasets.path(dataset_id))

    def model(self, model_id: str) -> Model:
        return self._read_model(self.models.path(model_id))


def _write_frame(frame: pd.DataFrame, path: Path) -> None:
    table = pa.Table.from_pandas(frame.rename_axis(None))
    metadata = table.schema.metadata | {b"tkdash_format": str(FORMAT_VERSION).encode()}
    with replacing(path) as draft:
        table = table.replace_schema_metadata(metadata)
        pq.write_table(table, draft, use_dictionary=False, write_page_checksum=True)


def _read_frame(path: Path) -> pd.DataFrame:
    try:
        with path.open("rb") as file:
            table = pq.read_table(file, page_checksum_verification=True)
    except (OSError, pa.ArrowException) as error:
        raise InputError(
            f"The data set's file {path.name} is missing or damaged. Upload the export again."
        ) from error
    frame: pd.DataFrame = table.to_pandas(self_destruct=True)
    return frame
