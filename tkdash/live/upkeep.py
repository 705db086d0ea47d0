"""Preparing a refit by itself. Adopting it stays with an engineer."""

import logging
from datetime import UTC, datetime, timedelta

from tkdash.diagnosis.log import log_entries
from tkdash.diagnosis.record import Record
from tkdash.diagnosis.upkeep import accepted_changes, recent_normal
from tkdash.errors import InputError
from tkdash.live.history import MOST_ROWS
from tkdash.live.worker import Worker
from tkdash.progress import silent
from tkdash.workspace.records import Records
from tkdash.workspace.versions import Versions

_log = logging.getLogger(__name__)

EVERY = timedelta(days=90)
ENOUGH_ACCEPTED = 3


def prepare_refit(monitor_id: str, worker: Worker) -> str | None:
    """The id of a new version, where one is due and none is waiting already."""
    setup, history = worker.setup, worker.history
    workspace, version = setup.workspace, setup.version
    versions, prepared = (
        Versions(workspace),
        Records(workspace.database, "refit prepared", datetime),
    )
    if setup.settings.paused or not version.details.dataset:
        return None
    last = max(
        versions.of(version.details.family)[0].created,
        prepared.get(version.details.family) or version.created,
    )
    entries = log_entries(history.events(), workspace.logbook.notes(monitor_id), [])
    accepted = [
        each
        for each in accepted_changes(entries)
        if (note := each.latest("accepted")) and note.when > last
    ]
    count = sum(len(each.event.parts) for each in accepted)
    if count < ENOUGH_ACCEPTED and datetime.now(UTC) - last < EVERY:
        return None

    tables = history.load(setup.model, setup.settings.timing.timezone, *history.latest(MOST_ROWS))
    if (recent := recent_normal(Record(setup.model, *tables, {}), entries)) is None:
        return None
    why = (
        f"changes in {count} tags were accepted"
        if count >= ENOUGH_ACCEPTED
        else f"{EVERY.days} days passed"
    )
    story = f"Prepared for {setup.settings.name} after {why}"
    # Noted first, so that a refit which fails or is deleted is not tried over and over.
    prepared.put(version.details.family, datetime.now(UTC))
    try:
        return versions.refit(version.id, [recent.rows], story, silent, recent.offsets)
    except InputError as error:
        _log.warning("%s: no refit could be prepared. %s", setup.settings.name, error)
        return None
