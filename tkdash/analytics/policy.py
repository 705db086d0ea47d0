"""From evidence to health, verdict and events. Nothing else decides.

Evidence is never overwritten. Each row says which signal raised an alarm, and what held it back.
"""

from collections import deque
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from tkdash.analytics.arrays import Array, Codes, Mask, stretches
from tkdash.analytics.changes import Part, account, noise_columns, tag_columns
from tkdash.analytics.detector import Detector, Findings
from tkdash.analytics.evidence import Signal
from tkdash.analytics.evidence.charts import MARGIN
from tkdash.analytics.memory import Memories, Memory, latched, rows_since

# Ty² puts quality at risk once it is over its limit for some rows, or far over it at once.
_ON_DELAY, _OFF_DELAY, _AT_ONCE = 5, 30, 2
_HEAVIEST_ROW = 5


class Verdict(IntEnum):
    """Live histories store these numbers, and those of `Hold`."""

    NORMAL = 0
    PROCESS = 1
    QUALITY = 2
    UNKNOWN = 3
    NO_DATA = 4
    CHANGED = 5
    STOPPED = 6


class Hold(IntEnum):
    """Why evidence that is over its limit raises no alarm."""

    NONE = 0
    FOLLOWED = 1
    LEARNED = 2
    TRANSITION = 3
    STOPPED = 4
    START_UP = 5


class Decision(NamedTuple):
    health: Array
    verdict: Codes
    raised_by: Codes
    held_by: Codes
    followed: Mask
    """Whether the charts have anything taken out."""
    statistics: Array


def decide(
    detector: Detector,
    found: Findings,
    holds: Codes,
    times: Array,
    mode: int,
    quality_chart: int | None,
    memories: Memories,
) -> tuple[Decision, list[Part]]:
    periods, following, is_set = found.periods, detector.following, detector.is_set_limit
    holds = np.where(found.learned, np.maximum(holds, Hold.LEARNED), holds)

    # 1. Limits are raised where the plant is restless, but never one that a person has set.
    ratios = found.ratios
    if periods and following:
        raised = following.allowances(periods, ratios * detector.is_raised)
        ratios = ratios / periods.per_row("allowances", raised.factors, np.ones(len(is_set)))

    # 2. A hold excuses the evidence. A learned false alarm does not excuse a specification.
    if holds.any():
        excused = holds[:, None] > np.where(is_set, Hold.LEARNED, Hold.NONE)
        ratios = np.where(excused, np.minimum(ratios, 1), ratios)
    health = ratios.max(axis=1)
    alarm, is_new, raised_by = health > 1, np.zeros(len(health), dtype=bool), np.zeros_like(holds)
    if (over := np.flatnonzero(found.ratios.max(axis=1) > 1)).size:
        # What is new is named before what merely lasts, so that it can start an event of its own.
        new = ratios[over] * ~is_set
        is_new[over] = new.max(axis=1) > 1
        named = np.where(
            is_new[over, None], new, np.where(alarm[over, None], ratios[over], found.ratios[over])
        )
        raised_by[over] = detector.signals[named.argmax(axis=1)]
        holds[over] = np.where(alarm[over], Hold.NONE, np.maximum(holds[over], Hold.FOLLOWED))

    # 3. What has been followed is accounted for, and stands as a change once it matters.
    verdict, changes = alarm * int(Verdict.PROCESS), list[Part]()
    if periods and following:
        is_plain = is_new & ((raised_by != Signal.MEWMA) | (health > _AT_ONCE))
        alarmed = periods.means("alarms", np.array([is_new, is_plain], dtype=float).T)
        stands = np.empty(0, dtype=bool)
        if periods.count:
            memory = memories["changes"]
            tags = tag_columns(found.levels, detector.normal, following, memory)
            noise = noise_columns(raised, detector.signals, memory)
            stands, changes = account(tags, noise, alarmed, periods.at_ends(times), mode, memory)
        standing = periods.per_row("standing", stands, np.zeros((), dtype=bool))
        verdict[standing & ~alarm] = Verdict.CHANGED

    # 4. The quality chart says what kind of alarm it is.
    followed = np.zeros_like(alarm) if found.offsets is None else found.offsets.any(axis=1)
    decision = Decision(health, verdict, raised_by, holds, followed, found.statistics)
    if quality_chart is not None:
        ratio = found.raw[:, quality_chart] / detector.limits[quality_chart]
        off_specification = (ratios[:, detector.signals == Signal.QUALITY] > 1).any(axis=1)
        _judge_quality(decision, found, ratio, off_specification, memories["quality"])
    return decision, changes


def _judge_quality(
    decision: Decision, found: Findings, ratio: Array, off_specification: Mask, memory: Memory
) -> None:
    """Amend the decision in place. `ratio` is that of the raw Ty² to its limit."""
    alarm, at_risk, far = decision.health > 1, ratio > 1, found.remoteness > 1
    if found.periods:
        at_risk = _delayed(ratio * found.counted, "risk", memory)
        far = _delayed(found.remoteness * found.counted, "far", memory)
        # Following must not hide a risk to quality, so such an alarm stays while the risk does.
        risky, grave = at_risk | far, rows_since(memory, "mild", ratio <= MARGIN, 0) >= _ON_DELAY
        stays = latched(memory, "stays", risky & (alarm | grave), ~risky)
        stays &= found.counted & (decision.followed | (decision.verdict == Verdict.CHANGED))
        kept = stays & ~alarm
        decision.health[kept] = np.maximum(ratio[kept], _AT_ONCE)
        decision.raised_by[kept], decision.held_by[kept] = Signal.QUALITY, Hold.NONE
        decision.statistics[stays], decision.followed[stays] = found.raw[stays], False
        alarm |= stays
    # Far out, a Gaussian kernel falls to 0 and Ty² with it, so a low Ty² proves nothing.
    decision.verdict[alarm & far] = Verdict.UNKNOWN
    decision.verdict[alarm & (at_risk | off_specification)] = Verdict.QUALITY


def _delayed(ratio: Array, key: str, memory: Memory) -> Mask:
    """Where a ratio is over 1, with an on-delay and an off-delay."""
    lasting = rows_since(memory, f"{key} under", ratio <= 1, 0) >= _ON_DELAY
    calm = rows_since(memory, f"{key} over", ratio > 1) >= _OFF_DELAY
    return latched(memory, key, lasting | (ratio > _AT_ONCE), calm)


class Burst(NamedTuple):
    start: int
    stop: int
    weight: float


class Rule(NamedTuple):
    persistence: float
    """The weight that the rows of a burst must add up to, for it to be an event."""
    release: int
    """After this many rows without weight, an event is over."""
    pause: int
    """The same for a lighter burst. It is short, or chance alarms would blur an event's start."""

    def is_event(self, burst: Burst) -> bool:
        return burst.weight >= self.persistence

    def is_over(self, burst: Burst, row: int) -> bool:
        return row - burst.stop >= (self.release if self.is_event(burst) else self.pause)


ALARMS = Rule(persistence=15, release=30, pause=4)
LOST_READINGS = Rule(persistence=30, release=30, pause=1)


def alarm_weights(health: Array) -> Array:
    """A strong alarm becomes an event sooner than a weak one, and one row never does."""
    return np.where(health > 1, np.minimum(health, _HEAVIEST_ROW), 0)


def bursts(
    weights: Array, rule: Rule, first_row: int = 0, last: Burst | None = None
) -> list[Burst]:
    """All bursts, however light. A stream passes on its `last`, which then leads the list."""
    found, runs = [last] if last else [], stretches(weights > 0)
    totals = np.add.reduceat(weights, runs[:, 0])
    for (start, stop), weight in zip((runs + first_row).tolist(), totals.tolist(), strict=True):
        if found and not rule.is_over(found[-1], start):
            found[-1] = Burst(found[-1].start, stop, found[-1].weight + weight)
        else:
            found.append(Burst(start, stop, weight))
    return found


def new_alarm_weights(health: Array, raised_by: Codes) -> Array:
    """Without the alarms that merely last: a risk to quality, or a specification."""
    return alarm_weights(health) * (raised_by < Signal.SPECIFICATION)


def interrupts(new: Burst, lasting: Burst) -> bool:
    """Whether a burst of new alarms ends an event that merely lasts, and starts the next."""
    return ALARMS.is_event(new) and lasting.start + ALARMS.release <= new.start < lasting.stop


def alarm_events(health: Array, raised_by: Codes) -> list[slice]:
    """The rows of each event. Pages, backtests, report cards and notices all count these."""
    news, events = deque(bursts(new_alarm_weights(health, raised_by), ALARMS)), []
    for burst in filter(ALARMS.is_event, bursts(alarm_weights(health), ALARMS)):
        while news and news[0].start < burst.stop:
            if interrupts(new := news.popleft(), burst):
                events.append(slice(burst.start, new.start))
                burst = burst._replace(start=new.start)
        events.append(slice(burst.start, burst.stop))
    return events
