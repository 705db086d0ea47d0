"""Model files of earlier formats.

A model keeps its charts and limits. Evidence that its format lacked is calibrated on the sample
of training rows that the file holds.
"""

from typing import Any

import msgspec
import numpy as np

from tkdash.analytics.detector import Detector, Evidence
from tkdash.analytics.evidence.charts import Charts, Formula
from tkdash.analytics.evidence.dynamics import Autoregression, Dynamics
from tkdash.analytics.evidence.ranges import fit_ranges
from tkdash.analytics.evidence.shifts import fit_shifts
from tkdash.analytics.following import fit_following, with_peaks
from tkdash.analytics.frozen import Freezing, fit_freezing
from tkdash.analytics.methods.kernels import Kernel
from tkdash.analytics.methods.projection import Projection
from tkdash.analytics.modes.transitions import Transitions
from tkdash.analytics.monitor import Monitor
from tkdash.analytics.normal import Normal, Scaling
from tkdash.analytics.quality.lab import Lab
from tkdash.analytics.quality.prediction import Quality
from tkdash.analytics.settings import Limit, Settings
from tkdash.analytics.training import Assessment
from tkdash.modeling.model import Model
from tkdash.modeling.specification import open_or, specification
from tkdash.modeling.timeline import Pace

Document = dict[str, Any]


def upgraded(document: Document, version: int) -> Model:
    """`document` is the file's JSON, with its arrays in place of their names."""
    return {1: _from_version_1}[version](document)


def _from_version_1(old: Document) -> Model:
    pace, assessments = (
        _as(Pace, old["pace"]),
        [_as(Assessment, each | {"skill": each["q2"]}) for each in old["assessments"]],
    )
    stored, quality = old["monitor"]["detectors"], old["quality"]
    modes = [str(label) for label in old["modes"]] or [""]
    limits = [
        Limit(tag, open_or(ends[0]), open_or(ends[1]), mode)
        for mode, detector in zip(modes, stored, strict=True)
        for tag, ends in zip(quality, detector["quality"]["specification"].T, strict=True)
        if np.isfinite(ends).any()
    ]
    clouds = (old["monitor"]["locator"] or {}).get("clouds", [None])

    detectors = []
    for mode, own, assessment, cloud in zip(modes, stored, assessments, clouds, strict=True):
        detector = _detector(own, assessment, pace.shift_rows(None), cloud)
        detector.evidence.extend(
            specification(limits, mode, detector, old["tags"] + quality, quality)
        )
        detectors.append(detector)

    plausible = fit_freezing(np.vstack([each.cloud for each in assessments]))
    freezing = Freezing(old["stuck_after"], plausible.low, plausible.high)
    settings = _as(Settings, old["settings"] | {"quality": quality})
    transitions = Transitions(old["monitor"]["patience"], np.zeros(len(old["tags"])))
    return Model(
        settings=msgspec.structs.replace(settings, specification=limits),
        others=[],
        calculated={},
        lab=Lab(pace.usual, np.zeros(len(quality)), np.zeros(len(quality), dtype=bool)),
        pace=pace,
        running=None,
        monitor=Monitor(
            settings.chosen, detectors, freezing, transitions if old["modes"] else None
        ),
        assessments=assessments,
        suspect=[(first, last) for first, last in old["suspect"]],
        **{name: old[name] for name in ("tags", "quality", "modes", "left_out", "notes")},
    )


def _detector(
    old: Document, assessment: Assessment, shift: int, cloud: Document | None
) -> Detector:
    scaling, calibration = _as(Scaling, old["scaling"]), old["calibration"]
    rows, nothing = scaling.standardise(assessment.cloud), np.zeros(len(scaling.mean), dtype=bool)
    normal = Normal(scaling, old["precision"], rows.min(axis=0), rows.max(axis=0), nothing, nothing)
    evidence: list[Evidence] = [Formula(old["limits"])]
    following = relations = None
    if calibration:
        middle, half, drifting = map(
            calibration["envelope"].get, ("middle", "half_range", "drifting")
        )
        normal = Normal(scaling, old["precision"], middle - half, middle + half, drifting, nothing)
        relations = _as(Projection | None, calibration["relations"])
        smoother, limits = calibration["index"]["smoother"], calibration["index"]["limits"]
        smoothing, model = smoother["smoothing"], _as(Autoregression, calibration["dynamics"])
        # Each row of the sample stands for the rows that were skipped.
        spread_out = rows.repeat(max(min(assessment.rows // len(rows), 5), 1), axis=0)
        evidence = [
            Dynamics(
                model, smoothing, smoother["usual_energy"], smoother["energy_cap"], limits[:3]
            ),
            Charts(
                len(old["limits"]),
                smoothing,
                smoother["usual_guards"],
                smoother["guard_caps"],
                limits[3:],
            ),
            fit_shifts(spread_out, normal, shift),
            fit_ranges(normal),
        ]
        calm = np.zeros((1, sum(len(each.signals) for each in evidence)))
        following = with_peaks(fit_following(spread_out, normal, shift), calm)
    return Detector(
        normal=normal,
        kernel=_as(Kernel, old["kernel"]),
        projection=_as(Projection, old["projection"]),
        limits=old["limits"],
        relations=relations,
        quality=_as(Quality, old["quality"]),
        reach=old["reach"],
        evidence=evidence,
        following=following,
        false_alarms=rows[:0],
        edge=cloud["edge"] / 3 if cloud else float(np.quantile(normal.distance(rows), 0.99)),
    )


def _as(kind: Any, document: Any) -> Any:
    """For the parts whose fields have not changed."""
    return msgspec.convert(document, kind, dec_hook=lambda _, array: array)
