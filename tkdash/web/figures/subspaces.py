"""SM-KPCA's subspaces under one trial of its weights.

All that follows a slider is one figure, because each figure costs a redraw.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tkdash.analytics.arrays import Array, Codes
from tkdash.analytics.methods.limits import f_limit
from tkdash.analytics.methods.smkpca import similarity, without
from tkdash.analytics.modes.study import Study, Trial
from tkdash.web.figures.axis import extremes
from tkdash.web.figures.style import (
    ACCENT,
    FAINT,
    LINE,
    MODE_SYMBOLS,
    TRAIL,
    Figure,
    base_layout,
    mode_color,
    plain,
)

_CLOUD_POINTS = 240
_LEFT, _RIGHT, _FULL = [0, 0.42], [0.56, 1], [0, 1]
_TOP, _MIDDLE, _BOTTOM = [0.7, 0.96], [0.3, 0.57], [0, 0.18]


@dataclass(frozen=True)
class Scene:
    study: Study
    trial: Trial
    threshold: float
    mode: int
    labels: list[str]
    tags: list[str]
    trail: Array
    """The latest rows, in the study's coordinates."""
    trail_modes: Codes


@dataclass(frozen=True)
class _Plot:
    title: str
    traces: list[Figure]
    x: Figure
    y: Figure


def subspace_view(scene: Scene) -> Figure:
    plots: list[tuple[_Plot, Sequence[float], Sequence[float]]] = [
        (_similarity(scene), _LEFT, _TOP),
        (_directions(scene), _RIGHT, _TOP),
        (_common_scores(scene), _LEFT, _MIDDLE),
        (_specific_scores(scene), _RIGHT, _MIDDLE),
        (_common_chart(scene), _FULL, _BOTTOM),
    ]
    layout = base_layout(annotations=[], margin={"l": 48, "r": 8, "t": 4, "b": 24}, dragmode=False)
    traces = []
    for number, (plot, across, up) in enumerate(plots, 1):
        suffix = str(number) if number > 1 else ""
        x, y, still = f"x{suffix}", f"y{suffix}", {"fixedrange": True, "zeroline": False}
        traces += [trace | {"xaxis": x, "yaxis": y} for trace in plot.traces]
        layout[f"xaxis{suffix}"] = still | {"domain": across, "anchor": y, "nticks": 5} | plot.x
        layout[f"yaxis{suffix}"] = still | {"domain": up, "anchor": x, "nticks": 4} | plot.y
        place = {"xref": "paper", "yref": "paper", "x": across[0], "y": up[1], "showarrow": False}
        anchors = {"xanchor": "left", "yanchor": "bottom"}
        layout["annotations"].append(place | anchors | {"text": plot.title})
    return {"data": traces, "layout": layout}


def driving_tags(tags: list[str], correlations: Array, most: int = 16) -> Figure:
    """The tags that go most closely with a mode's directions."""
    shown = np.sort(np.argsort(-np.abs(correlations).max(axis=1))[:most])
    heatmap = {
        "type": "heatmap",
        "x0": 1,
        "z": correlations[shown].round(2).tolist(),
        "zmin": -1,
        "zmax": 1,
        "colorscale": [[0, "#b0793a"], [0.5, "rgba(160,160,160,0.1)"], [1, ACCENT]],
        "colorbar": {"thickness": 8, "outlinewidth": 0},
        "hovertemplate": "direction %{x}: correlation %{z}<extra></extra>",
        "xgap": 1,
        "ygap": 1,
    }
    names = {"tickvals": list(range(len(shown))), "ticktext": [plain(tags[at]) for at in shown]}
    still = {"fixedrange": True, "showgrid": False, "zeroline": False}
    layout = base_layout(
        xaxis=still | {"title": {"text": "Direction"}, "dtick": 1 + correlations.shape[1] // 20},
        yaxis=still | names | {"autorange": "reversed", "automargin": True},
    )
    return {"data": [heatmap], "layout": layout}


def _similarity(scene: Scene) -> _Plot:
    trial, other = scene.trial, int(scene.mode == 0)
    ours, theirs = (scene.study.whole.spectra[mode] for mode in (scene.mode, other))
    alike = similarity(
        (theirs.directions, theirs.spreads), (ours.directions, ours.spreads), trial.weight
    )
    ticks = [tick for tick in (0, 1) if abs(tick - scene.threshold) > 0.08]
    heatmap = {
        "type": "heatmap",
        "x0": 1,
        "y0": 1,
        "z": alike.round(3).tolist(),
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[0, "rgba(100,116,139,0.03)"], [1, "rgba(100,116,139,0.85)"]],
        "colorbar": {
            "x": _LEFT[1],
            "y": float(np.mean(_TOP)),
            "len": _TOP[1] - _TOP[0],
            "ypad": 0,
            "thickness": 8,
            "outlinewidth": 0,
            "ticks": "outside",
            "tickvals": [*ticks, scene.threshold],
            "ticktext": [*map(str, ticks), "ε"],
        },
        "hovertemplate": "S = %{z}<extra></extra>",
    }
    members = trial.matching.members + 1
    symbols = np.where(np.arange(len(members)) < trial.common, "circle", "circle-open")
    pairs = {
        "x": members[:, scene.mode].tolist(),
        "y": members[:, other].tolist(),
        "mode": "markers",
        "marker": {
            "color": ACCENT,
            "size": 9 if len(members) < 16 else 5,
            "symbol": symbols.tolist(),
        },
        "hoverinfo": "skip",
    }
    x, y = (
        {"title": _title(f"Directions of {plain(scene.labels[mode])}"), "showgrid": False}
        | {"range": [0.5, count + 0.5], "tickformat": "d", "dtick": 1 + count // 8}
        for mode, count in ((scene.mode, alike.shape[1]), (other, alike.shape[0]))
    )
    return _Plot("<b>Similarity S</b>  pairs: ● common, ○ below ε", [heatmap, pairs], x, y)


def _directions(scene: Scene) -> _Plot:
    study, trial = scene.study, scene.trial
    shares = study.whole.spectra[scene.mode].spreads ** 2 / study.variances[scene.mode]
    common = np.isin(np.arange(len(shares)), trial.matching.members[: trial.common, scene.mode])
    leaders = np.argsort(-np.abs(study.correlations[scene.mode]), axis=0)[:3].T
    bars = {
        "type": "bar",
        "x0": 1,
        "y": shares.tolist(),
        "marker": {
            "color": np.where(common, ACCENT, "rgba(0,0,0,0)").tolist(),
            "line": {"color": np.where(common, ACCENT, LINE).tolist(), "width": 1},
        },
        "hovertext": ["<br>".join(plain(scene.tags[tag]) for tag in tags) for tags in leaders],
        "hovertemplate": "Direction %{x}: %{y:.1%}, driven by<br>%{hovertext}<extra></extra>",
    }
    title = (
        f"<b>Variance</b>  ■ common {shares[common].sum():.0%}, "
        f"□ specific {shares[~common].sum():.0%}"
    )
    x = {"title": _title("Direction"), "dtick": 1 + len(shares) // 8}
    return _Plot(title, [bars], x, {"tickformat": ".0%"})


def _common_scores(scene: Scene) -> _Plot:
    modes = range(len(scene.labels))
    key = "  ".join(
        f"<span style='color:{mode_color(mode)}'>{sign}</span> {plain(scene.labels[mode][:12])}"
        for mode, (_, sign) in zip(modes, MODE_SYMBOLS, strict=False)
    )
    return _scores(
        scene, f"<b>Common scores</b>  {key}", scene.trial.axes, list(modes), scene.trail
    )


def _specific_scores(scene: Scene) -> _Plot:
    left = without(scene.study.whole.spectra[scene.mode].covariance, scene.trial.axes)
    title = f"<b>Specific scores</b>  {plain(scene.labels[scene.mode][:24])}"
    trail = scene.trail[scene.trail_modes == scene.mode]
    return _scores(scene, title, np.linalg.eigh(left)[1][:, ::-1], [scene.mode], trail)


def _scores(scene: Scene, title: str, axes: Array, modes: list[int], trail: Array) -> _Plot:
    """The two widest axes, in spreads of the mode in view, with each mode's ellipse."""
    study = scene.study
    axes = np.pad(axes[:, :2], ((0, 0), (0, max(2 - axes.shape[1], 0))))
    # An eigenvector's sign is arbitrary, and a cloud that flips would hide the real change.
    axes = axes * np.where(study.samples[scene.mode][0] @ axes < 0, -1, 1)
    spreads = np.sqrt(np.abs(np.diag(axes.T @ study.whole.spectra[scene.mode].covariance @ axes)))
    axes = axes / np.maximum(spreads, 1e-12)
    turn = np.linspace(0, 2 * np.pi, 49)

    traces = []
    for mode in modes:
        spectrum, sample = study.whole.spectra[mode], study.samples[mode]
        cloud = sample[:: 1 + len(sample) * len(scene.labels) // _CLOUD_POINTS] @ axes
        symbol = MODE_SYMBOLS[mode % len(MODE_SYMBOLS)][0]
        marker = {"color": mode_color(mode), "size": 4, "symbol": symbol}
        traces.append(_xy(cloud) | {"mode": "markers", "marker": marker})
        values, vectors = np.linalg.eigh(axes.T @ spectrum.covariance @ axes)
        radii = np.sqrt(np.abs(values) * f_limit(2, spectrum.rows, study.settings.confidence))
        ellipse = np.column_stack([np.cos(turn), np.sin(turn)]) * radii @ vectors.T
        line = {"color": mode_color(mode), "width": 1.2, "dash": "dash"}
        traces.append(_xy(ellipse) | {"mode": "lines", "line": line})
    sizes = [0] * (len(trail) - 1) + [12]
    traces.append(
        _xy(trail @ axes)
        | {"mode": "lines+markers", "line": {"color": TRAIL, "width": 1.2}}
        | {"marker": {"color": TRAIL, "size": sizes, "symbol": "star", "opacity": 1}}
    )
    return _Plot(title, traces, {"title": _title("First score")}, {"title": _title("Second score")})


def _common_chart(scene: Scene) -> _Plot:
    trial = scene.trial
    ends = np.cumsum([0, *map(len, trial.held_out)])
    values = np.concatenate(trial.held_out)
    picked = extremes(values, 1 + len(values) // 300)
    steps = np.repeat(ends, 2)[1:-1]
    traces = [
        _xy(np.column_stack([picked, values[picked]])) | {"line": {"color": FAINT, "width": 1}},
        *(
            _xy(np.column_stack([steps, np.repeat(limits, 2)]))
            | {"line": {"color": LINE, "width": 1.4, "dash": dash}}
            for limits, dash in ((trial.limits, "dash"), (trial.formula_limits, "dot"))
        ),
    ]
    x = {
        "tickvals": ((ends[:-1] + ends[1:]) / 2).tolist(),
        "ticktext": [plain(label) for label in scene.labels],
        "showgrid": False,
    }
    title = "<b>Common T² on held-out normal rows</b>  limits: dashed in use, dotted by formula"
    y = {"range": [0, 2 * max(trial.limits + trial.formula_limits)]}
    return _Plot(title, [trace | {"mode": "lines"} for trace in traces], x, y)


def _xy(points: Array) -> Figure:
    x, y = points.round(3).T.tolist()
    return {"x": x, "y": y, "hoverinfo": "skip"}


def _title(text: str) -> Figure:
    return {"text": text, "standoff": 4, "font": {"size": 11}}
