"""The uploads that each data set is made from. Its table is derived from their readings."""

from dataclasses import dataclass
from functools import partial
from threading import Lock

from msgspec.structs import replace

from tkdash.errors import InputError
from tkdash.historian.blocks import apart, from_frame
from tkdash.historian.choices import PROPOSED, Choices
from tkdash.historian.exports import Export, Overlap, in_standing_order, overlap, table_of
from tkdash.historian.report import Data
from tkdash.historian.summary import extent
from tkdash.modeling.timeline import periods_of
from tkdash.workspace.shelf import Item
from tkdash.workspace.store import UploadDetails, Workspace
from tkdash.workspace.tables import read_export, write_export, write_frame

_ONE_AT_A_TIME = Lock()


@dataclass(frozen=True)
class Contents:
    workspace: Workspace

    def of(self, dataset_id: str) -> list[Item[UploadDetails]]:
        """Oldest first. None for a table that was kept as it is."""
        return [
            *map(
                self.workspace.uploads.get, self.workspace.datasets.get(dataset_id).details.uploads
            )
        ]

    def start(self, name: str, files: str, export: Export, data: Data, choices: Choices) -> str:
        """A new data set. `data` is the table that the export makes."""
        with _ONE_AT_A_TIME:
            upload, grid = self._keep(files, export), _of_the_grid(choices)
            return self.workspace.add_dataset(name, data, uploads=[upload], grid=grid)

    def compare(self, dataset_id: str, export: Export) -> Overlap:
        return overlap(export, list(self._exports(dataset_id).values()))

    def add(self, dataset_id: str, files: str, export: Export, choices: Choices) -> None:
        with _ONE_AT_A_TIME:
            exports, grid = self._exports(dataset_id), self._grid(dataset_id)
            if export.fingerprint in {kept.fingerprint for kept in exports.values()}:
                return
            if grid.step == PROPOSED and choices.step not in (None, PROPOSED):
                grid = replace(grid, step=choices.step, longest_gap=choices.longest_gap)
            data = table_of(in_standing_order([*exports.values(), export]), grid)
            self._store(
                dataset_id,
                [*self._listed(dataset_id, exports), self._keep(files, export)],
                grid,
                data,
            )

    def take_out(self, dataset_id: str, upload_id: str) -> None:
        with _ONE_AT_A_TIME:
            uploads = self.workspace.datasets.get(dataset_id).details.uploads
            if upload_id not in uploads:
                return
            if len(uploads) < 2:
                raise InputError("That is its only upload. Delete the data set instead.")
            exports, grid = self._exports(dataset_id, without=upload_id), self._grid(dataset_id)
            data = table_of(in_standing_order(list(exports.values())), grid)
            self._store(dataset_id, list(exports), grid, data)
            self.workspace.uploads.delete(upload_id)

    def correct(self, dataset_id: str, tag: str, *, is_lab: bool) -> None:
        """Say whether a rarely written tag holds lab results, or is held until its next reading."""
        with _ONE_AT_A_TIME:
            exports, grid = self._exports(dataset_id), self._grid(dataset_id)
            lab, held = (
                [each for each in tags or () if each != tag]
                for tags in (grid.lab_tags, grid.held_tags)
            )
            (lab if is_lab else held).append(tag)
            grid = replace(grid, lab_tags=lab, held_tags=held)
            data = table_of(in_standing_order(list(exports.values())), grid)
            self._store(dataset_id, self._listed(dataset_id, exports), grid, data)

    def _exports(self, dataset_id: str, without: str = "") -> dict[str, Export]:
        """By their ids. A table that has no uploads is its own, under no id."""
        if uploads := self.of(dataset_id):
            kept = (each for each in uploads if each.id != without)
            return {
                each.id: read_export(each.path, each.name, each.details.report) for each in kept
            }
        report = replace(self.workspace.datasets.get(dataset_id).details.report, suspected={})
        return {"": Export(apart(from_frame(self.workspace.frame(dataset_id))), report)}

    def _listed(self, dataset_id: str, exports: dict[str, Export]) -> list[str]:
        name = self.workspace.datasets.get(dataset_id).name
        return [upload_id or self._keep(name, export) for upload_id, export in exports.items()]

    def _grid(self, dataset_id: str) -> Choices:
        return self.workspace.datasets.get(dataset_id).details.grid

    def _keep(self, files: str, export: Export) -> str:
        details = UploadDetails(export.report, len(export.tags), export.readings)
        return self.workspace.uploads.add(
            files, details, partial(write_export, export), listed=False
        )

    def _store(self, dataset_id: str, uploads: list[str], grid: Choices, data: Data) -> None:
        workspace = self.workspace
        details, frame = workspace.datasets.get(dataset_id).details, workspace.frame(dataset_id)
        # A model that learned from "every row" meant the rows that were there.
        everything = periods_of(frame.index, [(0, len(frame))])
        for model in workspace.models.all(unlisted_too=True):
            if model.details.dataset == dataset_id and not model.details.recipe.normal:
                recipe = replace(model.details.recipe, normal=everything)
                workspace.models.update(model.id, replace(model.details, recipe=recipe))
        details = replace(details, uploads=uploads, grid=grid, report=data.report)
        details = replace(details, extent=extent(data.frame), tags=list(data.frame.columns))
        workspace.datasets.update(dataset_id, details, partial(write_frame, data.frame))


def _of_the_grid(choices: Choices) -> Choices:
    names = ("step", "longest_gap", "held_tags", "lab_tags")
    return Choices(**{name: getattr(choices, name) for name in names})
