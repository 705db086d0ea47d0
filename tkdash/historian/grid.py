"""Each tag's own readings, on the rows of one table. No value is taken from the future."""

import numpy as np
import pandas as pd

from tkdash.errors import InputError
from tkdash.historian import rates
from tkdash.historian.blocks import Block, Column
from tkdash.historian.bounds import check_cells
from tkdash.historian.choices import PROPOSED, Choices
from tkdash.historian.merging import aligned, side_by_side
from tkdash.historian.moments import HOUR, Moments, in_second_pass, to_clock, to_moments, union
from tkdash.historian.rates import SECOND, Kind, interval, is_regular
from tkdash.historian.report import Report
from tkdash.times import duration, duration_text

_FEWEST_GRID_ROWS = 200
_SLOWER, _MISSED_READINGS = 1.5, 3


def on_one_clock(blocks: list[Block], choices: Choices, report: Report) -> Block:
    """Each tag is in one block."""
    is_asked = choices.step not in (None, PROPOSED)
    if aligned(blocks) and not is_asked:
        return side_by_side(blocks, "")
    step = _length(choices.step, "The time step") if is_asked else rates.usual_step(blocks)
    if step <= 0:
        raise InputError("The time step must be above 0, such as 1min.")
    given = _length(choices.longest_gap, "The longest gap") if choices.longest_gap else None
    gap = rates.longest_gap(blocks, step) if given is None else given

    slowest = _SLOWER * max(step, rates.usual_step(blocks))
    process = [block for block in blocks if interval(block.times) <= slowest] or blocks
    own_rows = None if is_asked else _own_rows(process, step)
    # Lab results alone are too few and too irregular to gain from a table's rows.
    is_few = max(block.rows for block in blocks) < _FEWEST_GRID_ROWS and not is_asked
    if choices.step is None or (is_few and (own_rows is None or not is_regular(own_rows.times))):
        text = duration_text(step / SECOND)
        report.assume(
            f"The tags have different time stamps. A time step of {text} would align them."
        )
        return side_by_side(blocks, f"Put the tags on one time step, such as {text}.")

    kinds = _kinds(blocks, process, step, given, choices)
    if own_rows is None:
        texts = [duration_text(length / SECOND) for length in (step, gap)]
        report.settled |= dict(zip(("step", "longest_gap"), texts, strict=True))
        report.assume(
            "The tags are on a grid of {}. Readings are held for up to {}.".format(*texts)
        )
        own_rows = Block({}, _grid(process, round(step), np.inf if is_asked else gap, len(kinds)))
    check_cells(len(own_rows.times), len(kinds), "Choose a longer step.")

    columns = dict(own_rows.columns)
    for block in blocks:
        for tag in block.columns.keys() - columns.keys():
            holds = {"process": gap, "slow": max(gap, _MISSED_READINGS * interval(block.times))}
            is_state = isinstance(block.columns[tag], pd.Categorical)
            hold = holds.get(kinds[tag], np.inf) if given is None or is_state else given
            hold = 0 if kinds[tag] == "lab" else np.inf if is_state else hold
            columns[tag] = _sampled(
                block.columns[tag], block.times, own_rows.times, step, hold, report
            )
    report.kinds = {
        tag: "lab" if kind == "lab" else "held" for tag, kind in kinds.items() if kind != "process"
    }
    if "lab" in kinds.values():
        report.assume("Rare readings, such as lab results, are not held: each stands once.")
    return Block(columns, own_rows.times, blocks[0].zone)


def _own_rows(process: list[Block], step: float) -> Block | None:
    """The process tags' own time stamps if they keep to one clock, with the tags that fill them."""
    if aligned(process):
        return side_by_side(process, "")
    regular = [block for block in process if is_regular(block.times)]
    stamps = union([block.times for block in regular or process])
    if not is_regular(stamps) or interval(stamps, 0.02) < interval(stamps) / 2:
        return None
    if not regular:
        return Block({}, stamps) if interval(stamps) >= step / 4 else None
    is_one = all(interval(block.times) < 1.1 * interval(stamps) for block in regular)
    return side_by_side(regular, "Choose a longer step.") if is_one else None


def _kinds(
    blocks: list[Block], process: list[Block], step: float, gap: float | None, choices: Choices
) -> dict[str, Kind]:
    kinds: dict[str, Kind] = {tag: "process" for block in process for tag in block.columns}
    for block in blocks:
        for tag, column in block.columns.items():
            if tag in (choices.lab_tags or ()) and not isinstance(column, pd.Categorical):
                kinds[tag] = "lab"
            elif tag not in kinds:
                found = rates.kind_of(tag, column, block.times, step, gap)
                is_corrected = found == "lab" and tag in (choices.held_tags or ())
                kinds[tag] = "on change" if is_corrected else found
    return kinds


def _sampled(
    column: Column, moments: Moments, rows: Moments, step: float, hold: float, report: Report
) -> Column:
    """The latest reading at each row, if it is new there or at most `hold` old."""
    known = np.asarray(pd.notna(column))
    if isinstance(column, pd.Categorical):
        return column[known].take(
            np.searchsorted(moments[known], rows, "right") - 1, allow_fill=True
        )
    if not known.any():
        return np.full(len(rows), np.nan)
    if not hold:
        column, moments, known = column[known], moments[known], known[known]
    latest = np.searchsorted(moments, rows, "right") - 1
    age = to_clock(rows) - to_clock(moments[latest])
    age += HOUR * (in_second_pass(rows) & ~in_second_pass(moments[latest]))
    is_new = (np.diff(latest, prepend=-1) > 0) & (age <= 2 * step)
    valid, unused = (latest >= 0) & (is_new | (age <= hold) & (hold > 0)), known.copy()
    unused[latest[valid]] = False
    outside = unused & ((to_clock(moments) < to_clock(rows[:1]) - step) | (moments > rows[-1]))
    report.drop("Readings from before or after the process rows, not used", int(outside.sum()))
    report.drop("Readings between two steps of the grid, not used", int((unused & ~outside).sum()))
    return np.where(valid, column[latest], np.nan)


def _grid(process: list[Block], step: int, gap: float, tags: int) -> Moments:
    """The steps from the first reading to the last, but for long pauses of all tags."""
    due = union([-(-to_clock(block.times) // step) for block in process])
    pauses = np.flatnonzero(np.diff(due) * step > gap + step)
    firsts, lasts = due[np.append(0, pauses + 1)], due[np.append(pauses, -1)]
    check_cells(int((lasts - firsts + 1).sum()), tags, "Choose a longer step.")
    clock = step * np.concatenate(
        [np.arange(*ends) for ends in zip(firsts, lasts + 1, strict=True)]
    )
    twice = [to_clock(block.times[in_second_pass(block.times)]) // HOUR for block in process]
    again = clock[np.isin(clock // HOUR, np.concatenate(twice))]
    return np.sort(np.append(to_moments(clock), to_moments(again, True)))


def _length(text: str | None, what: str) -> float:
    return round(duration(str(text), what) * SECOND)
