"""report."""

import argparse

import numpy as np

from tkdash.cli.common import protect, read_data, say
from tkdash.diagnosis.events import describe
from tkdash.diagnosis.inquiry import Inquiry
from tkdash.diagnosis.log import Entry, log_entries
from tkdash.errors import InputError
from tkdash.files import replacing
from tkdash.modeling.model import load
from tkdash.modeling.timeline import in_periods
from tkdash.web.report import report as render
from tkdash.web.run import Run


def report(options: argparse.Namespace) -> None:
    protect(options.output, *options.exports, options.model)
    data = read_data(options, options.exports)
    run = Run.of(load(options.model), data.frame, data.report.units, data.report.descriptions)
    entries = log_entries(run.events, [], [])
    for number, each in enumerate(reversed(entries), 1):
        say(f"{number}. {each.event.headline}")
    if options.event is None:
        rows = np.flatnonzero(in_periods(data.frame.index, options.period, []))
        if not rows.size:
            raise InputError("No row lies in that period. Check its times.")
        chosen = Entry(describe(run, "alarm", slice(rows[0], rows[-1] + 1)), [], found=False)
    elif 1 <= options.event <= len(entries):
        chosen = entries[-options.event]
    else:
        raise InputError(f"There is no event {options.event}: this data has {len(entries)}.")
    names = ", ".join(path.name for path in options.exports)
    inquiry = Inquiry(run, chosen)
    page = render(run, inquiry, entries, names, options.model.name)
    with replacing(options.output) as draft:
        draft.write_text(page, encoding="utf-8")
    say(f"Saved {options.output}: {inquiry.headline}")
