"""What a user can settle about how an export is read."""

from msgspec import Struct

from tkdash.errors import InputError

PROPOSED = "auto"
"""As a step: that of the process tags, where the tags do not share their time stamps."""

OPTIONS = {
    "encoding": {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows Western"}
    | {"cp1250": "Windows Central European", "cp1251": "Windows Cyrillic"}
    | {"gb18030": "Chinese", "cp932": "Japanese"},
    "separator": {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "spaces"},
    "layout": {"wide": "a column per tag", "long": "a row per reading"},
    "decimal": {".": "decimal point", ",": "decimal comma"},
    "date_order": {"dmy": "day first", "mdy": "month first", "ymd": "year first"},
}


class Choices(Struct, frozen=True):
    """None leaves a matter to the file's cells. docs/input-files.md describes each."""

    encoding: str | None = None
    separator: str | None = None
    layout: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    header_line: int | None = None
    timezone: str | None = None
    sheets: list[str] | None = None
    tag_columns: list[str] | None = None
    good_codes: list[str] | None = None
    step: str | None = None
    longest_gap: str | None = None
    held_tags: list[str] | None = None
    lab_tags: list[str] | None = None

    def __post_init__(self) -> None:
        for name, known in OPTIONS.items():
            if (value := getattr(self, name)) is not None and value not in known:
                raise InputError(f"{name} must be {' or '.join(map(repr, known))}, not {value!r}.")
        if self.header_line is not None and not 0 <= self.header_line < 100:
            raise InputError("The header line must be 1 to 99, or 0 for a table without a header.")
