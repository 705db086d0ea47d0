"""What the statistics are called, and what they mean."""

import math

from tkdash.analytics.methods import METHODS
from tkdash.modeling.lab_checks import Errors

_STATISTICS = {each.name: each for method in METHODS.values() for each in method.statistics}

SIGNALS = {
    "jump": "a sudden move",
    "mewma": "a small lasting shift",
    "variance": "more noise than usual",
    "charts": "a chart that stays over its limit",
    "relations": "a broken relation between tags",
    "range": "a tag outside its trained range",
    "step": "a step in one tag",
    "trend": "a tag that keeps moving",
    "constant": "a tag that never moved in training",
    "specification": "a specification",
    "quality": "the risk to quality",
}
"""What raises an alarm, by the names in the scores."""


def statistic_title(name: str) -> str:
    return (
        "Health index"
        if name == "health"
        else f"{_STATISTICS[name].symbol} {_STATISTICS[name].title}"
    )


def with_unit(tag: str, units: dict[str, str]) -> str:
    unit = units.get(tag, "")
    return f"{tag} ({unit})" if unit and not tag.endswith((f"{unit})", f"{unit}]")) else tag


def error_text(errors: Errors, unit: str) -> str:
    own, last = (f"{error:.2g} {unit}".strip() for error in errors)
    return f"typically predicted to within {own}, against {last} for the last result"


def plus_minus(value: float, margin: float, unit: str) -> str:
    digits = max(1 - math.floor(math.log10(margin or 1)), 0)
    return f"{value:.{digits}f} ± {margin:.{digits}f} {unit}".strip()
