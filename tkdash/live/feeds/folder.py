"""A folder that exports are dropped into, or one file that grows."""

import time
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import numpy as np

from tkdash.errors import AmbiguityError, InputError, NoTableError
from tkdash.historian.blocks import Block
from tkdash.historian.bounds import check_bytes
from tkdash.historian.choices import Choices
from tkdash.historian.formats import TEXT_ENDINGS, dbase, open_sheets
from tkdash.historian.moments import to_clock
from tkdash.historian.pieces import open_lines
from tkdash.historian.reader import read_export
from tkdash.historian.sheets import Sheet, Source
from tkdash.live.feeds.growing_text import Bookmark, new_lines
from tkdash.live.feeds.interface import Batch, Wanted
from tkdash.live.readings import NEVER, Readings
from tkdash.live.settings import FolderSource
from tkdash.modeling.tags import loosely
from tkdash.progress import silent
from tkdash.workspace.store import Workspace

_WHOLE = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".dbf", ".zip", ".gz"}
_OLD_FILES_AT_ONCE = 3
_BROWSED_FILES = 200
# For how many seconds a file must rest: to count as written, and to have no line still to finish.
_WRITTEN, _ABANDONED = 2, 600


@dataclass(frozen=True)
class _Seen:
    state: tuple[int, float, bool]
    """Its size, when it changed, and whether it then counted as finished."""
    bookmark: Bookmark
    has_grown: bool
    problem: str


class FolderFeed:
    def __init__(self, source: FolderSource, wanted: Wanted, path: Path) -> None:
        self.source, self._wanted, self._path = source, wanted, path
        order = None if source.date_order == "automatic" else source.date_order
        decimal = {"point": ".", "comma": ","}.get(source.decimal)
        self._choices = Choices(date_order=order, decimal=decimal, timezone=wanted.zone)
        self._seen: dict[Path, _Seen] = {}
        self._started = time.time()

    def browse(self) -> dict[str, str]:
        files = dict(list(self._files().items())[-_BROWSED_FILES:])
        names = {tag: tag for block in self._changes(files) for tag in block.columns}
        if not names:
            raise InputError(self._problem() or f"There is no export in {self._path} yet.")
        return names

    def read(self, since: int) -> Batch:
        files = self._files()
        self._seen = {path: seen for path, seen in self._seen.items() if path in files}
        # Files from before the last row can only fill gaps, so they must not hold up the new ones.
        cutoff = (
            self._started - self._wanted.lengths.retention / 1e3 if since == NEVER else since / 1e3
        )
        old = [path for path, (_, at) in files.items() if at < cutoff and path not in self._seen]
        waiting = set(old[:-_OLD_FILES_AT_ONCE])
        blocks = self._changes({path: stat for path, stat in files.items() if path not in waiting})
        return Batch(Readings.joined(map(self._readings, blocks)), False, self._problem())

    def close(self) -> None:
        """No file is kept open."""

    def _files(self) -> dict[Path, tuple[int, float]]:
        """Each export's size and time of change, oldest first."""
        paths = [self._path]
        if self._path.is_dir():
            pattern = (self.source.pattern or "*").lower()
            paths = [
                path
                for path in self._path.iterdir()
                if fnmatch(path.name.lower(), pattern)
                and path.suffix.lower() in TEXT_ENDINGS | _WHOLE
                and not path.name.startswith((".", "~"))
            ]
        elif not self._path.exists():
            raise InputError(f"There is no folder or file {self._path}.")
        stats = {path: path.stat() for path in paths if path.is_file()}
        found = {path: (stat.st_size, stat.st_mtime) for path, stat in stats.items()}
        return dict(sorted(found.items(), key=lambda item: item[1][1]))

    def _changes(self, files: dict[Path, tuple[int, float]]) -> list[Block]:
        blocks, newest = [], next(reversed(files), None)
        for path, (size, changed) in files.items():
            seen, rested = self._seen.get(path), time.time() - changed
            has_grown = seen is not None and (seen.has_grown or size > seen.state[0] > 0)
            is_text = path.suffix.lower() not in _WHOLE
            may_grow = is_text and (has_grown or path == newest)
            state = (size, changed, abs(rested) > (_ABANDONED if may_grow else _WRITTEN))
            if seen is not None and seen.state == state:
                continue
            bookmark, problem = seen.bookmark if seen else Bookmark(), ""
            try:
                check_bytes(size)
                if is_text:
                    text, bookmark = new_lines(path, bookmark, finished=state[2])
                    sheets = [open_lines(path.name, text, self._choices)] if text else []
                else:
                    sources = [Source(each.name, each) for each in (path, *dbase.partners(path))]
                    sheets = open_sheets(sources, self._choices, silent)
                blocks += self._parse(sheets) if sheets else []
            except NoTableError:
                pass
            except AmbiguityError as error:
                bookmark, problem = Bookmark(), f"{path.name}: {error.problem} Choose in the form."
            except InputError as error:
                # A half-written workbook is unreadable, and is tried again once it has rested.
                bookmark, problem = Bookmark(), f"{path.name}: {error}" * (is_text or state[2])
            except OSError:
                continue  # moved away, or locked by its writer
            self._seen[path] = _Seen(state, bookmark, has_grown, problem)
        return blocks

    def _parse(self, sheets: list[Sheet]) -> list[Block]:
        blocks = read_export(sheets, self._choices, silent).blocks
        if blocks[0].moments is None:
            raise InputError("It has no time stamps, which a live feed needs.")
        return blocks

    def _readings(self, block: Block) -> Readings:
        columns = {loosely(tag): each for tag, each in block.columns.items() if each.dtype == "f8"}
        found = {
            at: columns[name]
            for at, name in enumerate(map(loosely, self._wanted.names))
            if name in columns
        }
        table = np.array(list(found.values())).T
        return Readings.of_table(to_clock(block.times) // 1000, table, found)

    def _problem(self) -> str:
        return next((seen.problem for seen in reversed(self._seen.values()) if seen.problem), "")


def connect(source: FolderSource, wanted: Wanted, _: str, workspace: Workspace) -> FolderFeed:
    if not source.path:
        raise InputError("Give the path of the folder or file.")
    return FolderFeed(source, wanted, workspace.outside(source.path.strip('"')))
