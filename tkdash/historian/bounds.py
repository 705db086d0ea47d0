"""The largest input that is read."""

from tkdash.errors import InputError

MOST_BYTES = 4 * 2**30
MOST_FILES = 5000
MOST_COLUMNS = 20_000
MOST_CELLS = 600_000_000
MOST_SHEET_CELLS = 100_000_000


def check_bytes(size: int, what: str = "The export is larger than") -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"{what} {MOST_BYTES // 2**30} GiB. Export a shorter period or fewer tags."
        )


def check_columns(count: int) -> None:
    if count > MOST_COLUMNS:
        raise InputError(f"The export has over {MOST_COLUMNS:,} columns or tags. Export fewer.")


def check_cells(rows: int, columns: int, way_out: str) -> None:
    check_columns(columns)
    if rows * columns > MOST_CELLS:
        raise InputError(
            f"{rows:,} rows of {columns:,} tags are over {MOST_CELLS:,} cells. {way_out}"
        )
