"""inspect and fit."""

import argparse
from typing import Any

from tkdash.analytics.settings import Limit
from tkdash.cli.common import choices, protect, read_data, say
from tkdash.errors import InputError
from tkdash.historian.header import distinct
from tkdash.historian.reader import read_chosen
from tkdash.historian.summary import extent, tag_summary
from tkdash.modeling.calculations import require_new
from tkdash.modeling.modes import AUTOMATIC, SOURCE_TAG, ModeRule, stack
from tkdash.modeling.proposals import propose_running
from tkdash.modeling.recipe import Recipe
from tkdash.modeling.report_card import report_card


def inspect(options: argparse.Namespace) -> None:
    data = read_chosen(options.exports, choices(options))
    print(f"{extent(data.frame)}\n{data.report}".strip())
    tags = tag_summary(data.frame, data.report)
    tags = tags if data.report.descriptions else tags.drop(columns="description")
    print(tags.to_string(na_rep="", float_format="{:.6g}".format))


def fit(options: argparse.Namespace) -> None:
    protect(options.output, *options.exports)
    options.modes = None
    options.specification = [Limit(tag, _end(low), _end(high)) for tag, low, high in options.spec]
    if options.mode_per_file:
        names = distinct([path.stem for path in options.exports])
        frames = (read_data(options, [path]).frame for path in options.exports)
        frame = stack(dict(zip(names, frames, strict=True)))
        options.modes = ModeRule("tag", SOURCE_TAG)
    else:
        frame = read_data(options, options.exports).frame
    options.calculated = dict(options.calculate)
    require_new(options.calculated, frame.columns)
    if options.mode:
        source: Any = "auto" if options.mode == AUTOMATIC else "tag"
        options.modes = ModeRule(source, options.mode, options.split_at)
    given = {name: getattr(options, name, None) for name in Recipe.__struct_fields__}
    recipe = Recipe(**{name: value for name, value in given.items() if value is not None})
    model = recipe.fit(frame)
    model.save(options.output)
    for line in model.notes + [f"Left out {tag}: {why}." for tag, why in model.left_out.items()]:
        say(line)
    say(f"Saved {options.output}: {model.summary}")
    for tag, q2 in model.q2.items():
        say(f"Q² of {tag}: {q2:.2f}")
    say(str(report_card(model, recipe, frame)))
    if not recipe.running and (stops := propose_running(frame[recipe.rows(frame)])):
        start_up = f" --start-up {stops.start_up}" * bool(stops.start_up)
        say(f"The plant seems to stop. Consider --running '{stops.condition}'{start_up}")


def _end(text: str) -> float | None:
    try:
        return None if text.lower() == "none" else float(text)
    except ValueError:
        raise InputError(f"A specification limit is a number or none, not {text!r}.") from None
