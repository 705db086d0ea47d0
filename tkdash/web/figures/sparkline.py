"""Tiny pictures, as SVG for an <img>."""

from urllib.parse import quote

import numpy as np

from tkdash.analytics.arrays import Array
from tkdash.web.figures.axis import Rows, extremes
from tkdash.web.figures.style import ALARM, FAINT, LINE

_WIDTH, _HEIGHT = 200, 24


def sparkline(values: Array) -> str:
    picked = extremes(values, -(-len(values) // 80))
    shown = values[picked]
    path = ""
    if not np.isnan(shown).all():
        low, span = np.nanmin(shown), np.nanmax(shown) - np.nanmin(shown)
        heights = (shown - low) / span if span else shown - low + 0.5
        xs, ys = picked * _WIDTH // max(len(values) - 1, 1), _HEIGHT - 2 - heights * (_HEIGHT - 4)
        starts = np.isnan(np.append(np.nan, ys[:-1]))
        path = "".join(
            f"{'M' if start else 'L'}{x} {y:.0f}{'h1' if start else ''}"
            for start, x, y in zip(starts.tolist(), xs.tolist(), ys.tolist(), strict=True)
            if y == y
        )
    return _picture(f'<path d="{path}" fill="none" stroke="{LINE}"/>', _WIDTH)


def health_line(health: Array) -> str:
    """From a quarter of the limit to ten times it, with the limit dashed."""

    def height(values: Array) -> Array:
        return np.interp(np.log(values + 1e-9), np.log([0.25, 10]), [_HEIGHT - 1, 1])

    known = np.flatnonzero(~np.isnan(health))
    points = np.column_stack([_WIDTH - (len(health) - known) * 5 // 3, height(health[known])])
    line = " ".join(map(str, points.round().astype(int).ravel().tolist()))
    limit = (
        f'<path d="M0 {height(np.ones(1))[0]:.0f}H{_WIDTH}" stroke="{FAINT}" stroke-dasharray="3"/>'
    )
    return _picture(f'{limit}<polyline points="{line}" fill="none" stroke="{LINE}"/>', _WIDTH)


def alarm_strip(alarms: Rows, rows: int) -> str:
    """Where alarms lie along a data set."""
    spans = np.unique(alarms * 1000 // rows, axis=0).tolist()
    path = "".join(f"M{min(start, 998)} 12h{max(stop - start, 2)}" for start, stop in spans)
    return _picture(f'<path d="{path}" stroke="{ALARM}" stroke-width="{_HEIGHT}"/>', 1000)


def _picture(content: str, width: int) -> str:
    frame = f'viewBox="0 0 {width} {_HEIGHT}" preserveAspectRatio="none"'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>{content}</svg>'
    return "data:image/svg+xml," + quote(svg, safe=" /:=")
