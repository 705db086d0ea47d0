"""Two versions of a model on the same data."""

from collections.abc import Sequence
from statistics import median

from dash import html
from dash.development.base_component import Component
from msgspec.structs import replace

from tkdash.analytics.arrays import Mask
from tkdash.diagnosis.log import Note, false_alarms, judgements
from tkdash.web.components.basics import heading, link_button
from tkdash.web.components.side_by_side import health_charts, results_table
from tkdash.web.pages.upkeep.history import action
from tkdash.web.run import Run
from tkdash.web.site import Site
from tkdash.web.subject import Subject
from tkdash.workspace.versions import Version

_NOTABLY = 1.5


def layout(site: Site, subject: Subject, candidate_id: str) -> Component:
    current, candidate = subject.model, site.workspace.models.get(candidate_id)
    old, notes = subject.run(None), subject.logbook.notes(subject.source)
    model = replace(site.workspace.model(candidate.id), pace=old.model.pace)
    new = Run.of(model, old.frame, old.units, old.descriptions)
    marks = [note for note in judgements(notes) if note.action == "real"]
    real = [rows for note in marks if (rows := old.rows_in(note.about.span)).stop > rows.start]
    runs = {_name(current): old, _name(candidate): new}
    table = [
        _figures(version, run, notes, real) for version, run in ((current, old), (candidate, new))
    ]

    before, after = (row["Alarm events"] for row in table)
    title = (
        f"{_name(candidate)} gives {after} alarm event{'s' * (after != '1')} here, against {before}"
    )
    if lost := _found(old, real) - _found(new, real):
        title += f", and {'misses' if lost > 0 else 'finds'} {abs(lost)} more of the real ones"
    verb = "Restore" if candidate.details.version < current.details.version else "Adopt"
    actions = [
        link_button("Not now", subject.url("upkeep"), primary=False),
        None if candidate.listed else action("discard", "Delete it", candidate, color="secondary"),
        action("adopt", f"{verb} version {candidate.details.version}", candidate),
    ]
    detail = f"Both on {subject.name}. Rows that a version has learned are no test of it."
    if (dulled := _dulling(current, candidate)) > _NOTABLY:
        detail += f" Take care: it typically needs a shift {dulled:.1f} times as large to alarm."
    shaded = [old.axis.period(each) for each in real]
    return html.Div([
        heading(title, detail, *(each for each in actions if each is not None)),
        results_table(table),
        html.Div(health_charts("version-charts", runs, shaded, brushing=False), className="field"),
    ])  # fmt: skip


def _name(version: Version) -> str:
    return f"Version {version.details.version}{' (in use)' * version.listed}"


def _dulling(old: Version, new: Version) -> float:
    """The median ratio of the smallest shifts that the two see."""
    before, after = (each.details.card.shifts if each.details.card else {} for each in (old, new))
    ratios = [b[0] / a[0] for tag in before if (a := before[tag]) and (b := after.get(tag))]
    return median(ratios) if ratios else 1


def _found(run: Run, real: list[slice]) -> int:
    starts, stops = run.alarm_events.T
    return sum(bool(((starts < rows.stop) & (rows.start < stops)).any()) for rows in real)


def _figures(
    version: Version, run: Run, notes: Sequence[Note], real: list[slice]
) -> dict[str, str]:
    alarm, card = run.column("alarm"), version.details.card
    false = false_alarms(run, notes)
    others = ~false
    for rows in real:
        others[rows] = False

    def share(rows: Mask) -> str:
        return f"{alarm[rows].mean():.1%}" if rows.any() else "–"

    later = card and card.false_alarms
    return {
        "Version": _name(version),
        "Alarm events": str(len(run.alarm_events)),
        "Standing changes": f"{(run.column('verdict') == 'changed').mean():.1%} of rows",
        "Real events found": f"{_found(run, real)} of {len(real)}",
        "Alarms in false periods": share(false),
        "Alarms in unmarked rows": share(others),
        "Report card's false alarms": "–" if later is None else f"{later:.1%}",
    }
