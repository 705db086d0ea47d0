"""What all figures share. The colours read on both themes; assets/tkdash.css sets the rest."""

import textwrap
from html import escape
from typing import Any

Figure = dict[str, Any]

LINE = "#64748b"
FAINT = "#a3adba"
ALARM = "#e0352b"
ACCENT = "#2f7fd1"
TRAIL = "#d9780f"
CLEAR = "rgba(0,0,0,0)"

MODE_SYMBOLS = (("circle", "●"), ("diamond", "◆"), ("square", "■"))
_MODE_COLORS = ("#4f7cac", "#5b9a8b", "#8f7bb5", "#a3915a", "#6aa3bd", "#a87c8e")


def mode_color(code: int) -> str:
    return _MODE_COLORS[code % len(_MODE_COLORS)]


def plain(text: str) -> str:
    """Users' text, safe from Plotly's markup and its %{...} templates."""
    return escape(text, quote=False).replace("%", "&#37;")


def shortened(text: str, letters: int) -> str:
    """Cut in the middle, as long names tend to differ at one end or the other."""
    tail = letters // 3
    return text if len(text) <= letters else f"{text[: letters - tail - 1]}…{text[-tail:]}"


def side_label(text: str, position: int) -> Figure:
    """A title in the wide left margin, beside one of several stacked axes."""
    lines = textwrap.wrap(text, 20, max_lines=4, placeholder="…")
    return {
        "text": "<br>".join(f"<b>{plain(line)}</b>" for line in lines),
        "xref": "paper",
        "yref": f"{y_name(position)} domain",
        "x": 0,
        "y": 0.5,
        "xanchor": "left",
        "xshift": -188,
        "align": "left",
        "showarrow": False,
    }


def base_layout(**settings: Any) -> Figure:
    return {
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "font": {"family": "system-ui, sans-serif", "size": 11},
        "showlegend": False,
        "margin": {"l": 56, "r": 12, "t": 6, "b": 36},
        **settings,
    }


def stacked_axes(axes: list[Figure], time_axis: Figure, gap: float = 0.12) -> Figure:
    """Value axes of equal height, first on top, over one time axis."""
    count = len(axes)
    layout = {"xaxis": {"anchor": y_name(count - 1), "zeroline": False, **time_axis}}
    for position, axis in enumerate(axes):
        top = count - position
        domain = [(top - 1 + gap / 2) / count, (top - gap / 2) / count]
        shared = {"domain": domain, "fixedrange": True, "zeroline": False, "anchor": "x"}
        layout[y_axis_name(position)] = shared | axis
    return layout


def y_name(position: int) -> str:
    return f"y{position + 1}" if position else "y"


def y_axis_name(position: int) -> str:
    return y_name(position).replace("y", "yaxis")
