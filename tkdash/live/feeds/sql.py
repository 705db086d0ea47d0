"""A table or view, wide or long, polled by time."""

import re
import time
from datetime import UTC, date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import sqlalchemy as sql

from tkdash.analytics.arrays import Array
from tkdash.errors import InputError
from tkdash.live.feeds.interface import FIRST_ROWS, Batch, Wanted
from tkdash.live.readings import NEVER, NONE, Readings, Times, now
from tkdash.live.settings import SqlSource
from tkdash.modeling.tags import locate
from tkdash.workspace.store import Workspace

_MOST_READINGS = 200_000
_MOST_BROWSED = 20_000
_RECHECK_SECONDS = 20
_RECHECKED_ROWS = 200
_LAB_LOOK_BACK = 7 * 86_400_000
_MOST_RESULTS = 1000
_TIMEOUT = 10
_SQLITE_SECONDS = 5
_PLAUSIBLE = (10**11, 10**14)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# For a connection that hangs, each driver has a setting of its own.
_DRIVER_SETTINGS: dict[str, dict[str, Any]] = {
    "psycopg": {"connect_timeout": _TIMEOUT, "keepalives_idle": 30, "tcp_user_timeout": 60_000},
    "pymysql": {"connect_timeout": _TIMEOUT, "read_timeout": 60},
    "pymssql": {"login_timeout": _TIMEOUT, "timeout": 60},
    "pyodbc": {"timeout": _TIMEOUT},
}


class SqlFeed:
    def __init__(self, source: SqlSource, wanted: Wanted, engine: sql.Engine) -> None:
        self.source, self._wanted, self._engine = source, wanted, engine
        self._zone, self._rechecked = ZoneInfo(wanted.zone), time.monotonic()
        self._good = {_code(code) for code in source.good_codes.split(",")}
        self._positions = {name: at for at, name in enumerate(wanted.names)}
        *schema, name = source.table.rsplit(".", 1)
        table = sql.table(name, schema=schema[0] if schema else None)
        with engine.connect() as connection:
            nothing = sql.select(sql.text("*")).select_from(table).where(sql.false())
            self._names = list(connection.execute(nothing).keys())
        self._select = sql.select().select_from(table)
        self._time = self._column(source.time_column)
        self._sample: Any = None

    def browse(self) -> dict[str, str]:
        names = [name for name in self._names if name != self._time.name]
        if self.source.tag_column:
            tags = self._select.add_columns(self._column(self.source.tag_column)).distinct()
            # Among the recent rows only, as a historian's whole table may take hours to search.
            recent = self._time >= self._bound(self._newest() - _LAB_LOOK_BACK)
            names = [str(tag) for (tag,) in self._fetch(tags.where(recent).limit(_MOST_BROWSED))]
        return {name: name for name in names}

    def read(self, since: int) -> Batch:
        names, step = self._wanted.names, self._wanted.lengths.step
        if since == NEVER or self._sample is None:
            newest = self._newest()
            since = min(newest, now()) - FIRST_ROWS * step if since == NEVER else since
        if self._sample is None:
            return Batch(NONE)
        parts = []
        if time.monotonic() - self._rechecked > _RECHECK_SECONDS:
            # Rows and lab results may be written long after their time.
            self._rechecked, lab = time.monotonic(), names[self._wanted.process_tags :]
            parts += [self._readings(names, since - _RECHECKED_ROWS * step, until=since)[0]]
            parts += [self._readings([tag], since - _LAB_LOOK_BACK, until=since)[0] for tag in lab]
        new, more = self._readings(names, since)
        return Batch(Readings.joined([*parts, new]), more)

    def close(self) -> None:
        self._engine.dispose()

    def _readings(
        self, names: list[str], since: int, until: int | None = None
    ) -> tuple[Readings, bool]:
        source, query = self.source, self._select.where(self._time >= self._bound(since))
        if source.tag_column:
            tag, most = self._column(source.tag_column), _MOST_READINGS
            columns, query = [tag, self._column(source.value_column)], query.where(tag.in_(names))
        else:
            names = [name for name in names if name in self._names]
            columns, most = list(map(sql.column, names)), _MOST_READINGS // max(len(names), 1)
        if not names:
            return NONE, False
        if len(names) == 1:
            query, most = query.where(columns[-1].is_not(None)), _MOST_RESULTS
        if until is not None:
            query = query.where(self._time < self._bound(until))
        status = [self._column(source.status_column)] if source.status_column else []
        query = query.order_by(self._time if until is None else self._time.desc()).limit(most)
        rows = self._fetch(query.add_columns(self._time, *status, *columns))
        return self._parse(rows, names) if rows else NONE, len(rows) == most

    def _parse(self, rows: list[Any], names: list[str]) -> Readings:
        cells = np.array(rows, dtype=object)
        times, has_status = self._times(cells[:, 0]), bool(self.source.status_column)
        values = _numbers(cells[:, 1 + has_status + bool(self.source.tag_column) :])
        if has_status:
            values[[_code(code) not in self._good for code in cells[:, 1]]] = np.nan
        if not self.source.tag_column:
            readings = Readings.of_table(times, values, (self._positions[name] for name in names))
            return readings.take(readings.times != NEVER)
        tags = np.array([self._positions.get(str(tag), -1) for tag in cells[:, 1 + has_status]])
        return Readings(times, tags, values[:, 0]).take((tags >= 0) & (times != NEVER))

    def _newest(self) -> int:
        """Also notes how the column holds its times."""
        latest = sql.func.max(self._time)
        ((self._sample,),) = self._fetch(self._select.add_columns(latest))
        if isinstance(self._sample, str) and not self._sample[:1].isdigit():
            # Such as a header that was imported as a row. Letters sort after digits.
            self._select = self._select.where(self._time < "A")
            ((self._sample,),) = self._fetch(self._select.add_columns(latest))
        if self._sample is None:
            return now()
        newest = int(self._times(np.array([self._sample], object))[0])
        if not _PLAUSIBLE[0] < newest < _PLAUSIBLE[1]:
            raise InputError(
                f"The time “{self._sample}” is not a date, text such as 2026-03-01 14:00:00, or "
                "seconds or milliseconds since 1970. Convert the column in a view."
            )
        return newest

    def _times(self, cells: np.ndarray) -> Times:
        """NEVER where a cell holds no time."""
        if not isinstance(self._sample, str | date):
            return np.asarray(cells.astype(float) * self._tick).round().astype(np.int64)
        codes, distinct = pd.factorize(cells)
        return np.array([self._moment(cell) for cell in distinct]).take(codes)

    def _moment(self, cell: object) -> int:
        try:
            at = cell if isinstance(cell, datetime) else datetime.fromisoformat(str(cell))
        except ValueError:
            return NEVER
        return (at.replace(tzinfo=at.tzinfo or self._zone) - _EPOCH) // timedelta(milliseconds=1)

    def _bound(self, moment: int) -> object:
        """A time in the column's own form."""
        sample, at = self._sample, _EPOCH + timedelta(milliseconds=moment)
        if not isinstance(sample, str | date):
            return moment // self._tick if sample is not None else None
        like = datetime.fromisoformat(str(sample))
        at = at.astimezone(like.tzinfo or self._zone)
        if isinstance(sample, str):
            # Text is compared letter by letter, and a whole second is a prefix of its parts.
            return f"{at:%Y-%m-%d}{sample[10:11]}{at:%H:%M:%S}"[: len(sample)]
        return at if like.tzinfo else at.replace(tzinfo=None)

    @property
    def _tick(self) -> int:
        """A number counts seconds since 1970 or, if that would be too far ahead, milliseconds."""
        return 1000 if self._sample < 1e11 else 1

    def _column(self, name: str) -> sql.ColumnClause[Any]:
        try:
            return sql.column(self._names[locate(self._names, [name])[0]])
        except InputError:
            some = ", ".join(self._names[:12])
            raise InputError(f"The table has no column “{name}”. It has: {some}.") from None

    def _fetch(self, query: sql.Select[Any]) -> list[Any]:
        with self._engine.connect() as connection:
            return [tuple(row) for row in connection.execute(query)]


def _code(status: object) -> str:
    return str(status).strip().casefold().removesuffix(".0")


def _numbers(cells: np.ndarray) -> Array:
    try:
        values = cells.astype(float)
    except TypeError, ValueError:
        values = pd.to_numeric(cells.ravel(), errors="coerce").astype(float).reshape(cells.shape)
    return np.where(np.isfinite(values), values, np.nan)


def connect(source: SqlSource, wanted: Wanted, password: str, workspace: Workspace) -> SqlFeed:
    try:
        url = sql.make_url(source.url)
    except sql.exc.ArgumentError, ValueError:
        raise InputError(
            "Write it as in postgresql://reader@host/db or sqlite:///plant.db"
        ) from None
    if url.password or re.search("(?i)pwd|password", str(url.query)):
        raise InputError("Take the password out of the address, and type it in its own field.")
    if not (source.table and source.time_column):
        raise InputError("Name the table and its time column.")
    if source.status_column and not source.good_codes.strip():
        raise InputError("Say which status codes are good, as systems differ: often 192, or 0.")
    if url.get_backend_name() == "sqlite":
        file = workspace.outside(url.database or "").as_uri()
        url = url.set(database=file, query={"mode": "ro", "uri": "true"})
    elif password:
        url = url.set(password=password)
    engine = sql.create_engine(
        url,
        connect_args=_DRIVER_SETTINGS.get(url.get_driver_name(), {}),
        # A copy job may replace the file, and an open connection would go on reading the old one.
        pool_recycle=_SQLITE_SECONDS if url.get_backend_name() == "sqlite" else -1,
        execution_options={"postgresql_readonly": True},
    )
    try:
        return SqlFeed(source, wanted, engine)
    except BaseException:
        engine.dispose()
        raise
