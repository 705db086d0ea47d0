"""What the statistics are called, and what they mean."""

from typing import NamedTuple

from tkdash.modeling.model import Model


class Term(NamedTuple):
    symbol: str
    name: str
    meaning: str


_TERMS = {
    "Ty2": Term("Ty²", "Quality-related", "Movement that shifts product quality."),
    "To2": Term("To²", "Quality-neutral", "Familiar movement that leaves quality alone."),
    "Tr2": Term("Tr²", "Other variation", "Large movement, unrelated to quality."),
    "Qr": Term("Qr", "Unexplained", "A pattern not seen before. It may touch quality."),
    "T2": Term("T²", "Modelled", "Familiar movement, but more of it than usual."),
    "Tc2": Term("Tc²", "Common", "Movement that all the modes share."),
    "Ts2": Term("Ts²", "Specific", "This mode's own movement. Faint in other modes."),
    "SPE": Term("SPE", "Unexplained", "What this mode's model cannot explain."),
    "Q": Term("Q", "Unexplained", "The tags no longer move together as they did."),
}


def statistics(model: Model) -> dict[str, Term]:
    return {name: _TERMS[name] for name in model.method.statistics}


def statistic_title(name: str) -> str:
    return "Health index" if name == "health" else f"{_TERMS[name].symbol} {_TERMS[name].name}"


def with_unit(tag: str, units: dict[str, str]) -> str:
    unit = units.get(tag, "")
    return f"{tag} ({unit})" if unit and not tag.endswith((f"{unit})", f"{unit}]")) else tag
