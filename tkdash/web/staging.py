"""An upload as it has been read, before anything is stored."""

from dataclasses import dataclass, field
from threading import Lock

from msgspec.structs import replace

from tkdash.errors import AmbiguityError, InputError
from tkdash.historian.choices import PROPOSED, Choices
from tkdash.historian.exports import Export, table_of
from tkdash.historian.formats import open_sheets
from tkdash.historian.reader import read_export, shape_of
from tkdash.historian.report import Data
from tkdash.historian.sheets import Sheet, Source
from tkdash.historian.tag_lists import TagList, as_tag_list
from tkdash.progress import Progress, part_of
from tkdash.web.jobs import CancelledError
from tkdash.workspace.store import Workspace

USUAL = Choices(step=PROPOSED)

_RAW_LINES = 10
_RAW_WIDTH = 400
_RAW_SHEETS = 6


@dataclass
class Staged:
    """One of `data`, `tag_lists` and `problem` is set."""

    names: list[str]
    choices: Choices
    export: Export | None = None
    data: Data | None = None
    problem: InputError | None = None
    tag_lists: dict[str, TagList] = field(default_factory=dict)
    """For a list of tags, what it says about those of each data set."""
    shape: str = ""
    remembered: bool = False
    tabs: list[str] = field(default_factory=list)
    raw: dict[str, list[str]] = field(default_factory=dict)
    """The first lines of the first few files or sheets."""
    keeping: Lock = field(default_factory=Lock)
    kept_as: str = ""
    """The data set, so that a second click does not keep it again."""


def stage(
    workspace: Workspace, sources: list[Source], choices: Choices | None, progress: Progress
) -> Staged:
    """Read an upload. Without `choices`, those last made for its shape are tried first."""
    staged = Staged([source.name for source in sources], choices or USUAL)
    try:
        sheets = open_sheets(sources, staged.choices, part_of(progress, 0, 2))
        staged.tabs = list(dict.fromkeys(sheet.tab for sheet in sheets if sheet.tab))
        staged.raw = {sheet.tab or sheet.file: _raw(sheet) for sheet in sheets[:_RAW_SHEETS]}
        for dataset in workspace.datasets.all() * (len(sheets) == 1):
            if found := as_tag_list(sheets[0], dataset.details.tags):
                staged.tag_lists[dataset.id] = found
        if staged.tag_lists:
            return staged
        staged.shape = shape_of(sheets)
        earlier = workspace.remembered.get(staged.shape) if choices is None else None
        if earlier not in (None, USUAL):
            again = stage(workspace, sources, earlier, progress)
            if again.data or isinstance(again.problem, AmbiguityError):
                again.remembered, again.shape = True, staged.shape
                return again
        staged.export = read_export(sheets, staged.choices, part_of(progress, 1, 2))
        staged.data = table_of([staged.export], staged.choices)
    except CancelledError:
        raise
    except InputError as problem:
        staged.problem = problem.with_traceback(None)
        problem.__context__ = problem.__cause__ = None
    return staged


def answered(staged: Staged, value: str) -> Choices:
    """The choices, with the open question answered."""
    assert isinstance(staged.problem, AmbiguityError)
    option = staged.problem.option
    return replace(staged.choices, **{option: [value] if option == "good_codes" else value})


def _raw(sheet: Sheet) -> list[str]:
    lines = sheet.raw_lines or [" | ".join(row[:40]).rstrip(" |") for row in sheet.head(_RAW_LINES)]
    return [line[:_RAW_WIDTH] for line in lines[:_RAW_LINES]]
