"""What the statistics are called, and what they mean."""

from tkdash.analytics.methods import METHODS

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
