"""The settings of a fit."""

from typing import Any

import dash_bootstrap_components as dbc
import pandas as pd
from dash import State, html
from dash.development.base_component import Component
from msgspec.structs import replace

from tkdash.analytics.methods import METHODS, Method
from tkdash.errors import InputError
from tkdash.modeling.recipe import Recipe
from tkdash.web.components.basics import card, field, item_options, tag_options
from tkdash.web.pages.configure import modes, operation, specification
from tkdash.workspace.shelf import LONGEST_NAME, Item
from tkdash.workspace.store import DatasetDetails

_NUMBERS = {
    "width": ("Kernel width c", "Wider is closer to linear, and less sensitive."),
    "components": ("Components A", "Chosen by cross-validation."),
    "residual_components": ("Residual components Ar", "For Tr², in T-KPLS and T-PLS."),
    "distance_weight": ("Distance weight μ", "For SM-KPCA. Its subspace view has sliders."),
    "similarity_threshold": ("Similarity threshold ε", "For SM-KPCA: how alike is common."),
    "confidence": ("Confidence, %", "The share of normal rows under a limit."),
}
_LAB = {
    "lab_delay": ("Delay", "Suggested from the data", "From the process to the result's time: 2h."),
    "lab_window": ("Averaging window", "None", "For a composite sample: how long it was taken."),
    "lab_turnaround": (
        "Turnaround",
        "None",
        "If stamped with the sample's time: until it is known.",
    ),
}
_LIMITS: Any = [
    {"label": "Calibrated on held-out time", "value": "calibrated"},
    {"label": "The papers' F and χ² formulas", "value": "formula"},
]


def layout(
    datasets: list[Item[DatasetDetails]],
    dataset_id: str,
    frame: pd.DataFrame,
    recipe: Recipe,
    name: str,
) -> Component:
    descriptions = next(item for item in datasets if item.id == dataset_id).details.descriptions
    tags = tag_options(frame.columns, descriptions)
    methods: Any = [{"label": "Automatic", "value": "auto"}] + [
        {"label": f"{method.label}: {_purpose(method)}", "value": key}
        for key, method in METHODS.items()
    ]
    return card(
        "Settings",
        field("Data set", dbc.Select(item_options(datasets), dataset_id, id="fit-dataset")),
        *modes.controls(tags, [item for item in datasets if item.id != dataset_id], recipe.modes),
        field(
            "Method",
            dbc.Select(methods, recipe.method or "auto", id="fit-method"),
            "T-KPLS with quality, else SM-KPCA with modes, else KPCA.",
        ),
        operation.controls(recipe),
        specification.layout(recipe),
        _lab_settings(recipe),
        _expert_settings(recipe),
        field(
            "Name",
            dbc.Input(value=name, id="fit-name", placeholder="Automatic", maxlength=LONGEST_NAME),
        ),
        dbc.Button("Fit model", id="fit", className="w-100"),
    )


def values() -> dict[str, Any]:
    names = ("method", "limits", "name", "standing_after", *_NUMBERS, *_LAB)
    return {name: State(f"fit-{name}", "value") for name in names} | {
        "specification": specification.values()
    }


def recipe(draft: Recipe, values: dict[str, Any]) -> Recipe:
    numbers: dict[str, Any] = {name: _number(name, values[name]) for name in _NUMBERS}
    percent = numbers.pop("confidence")
    if percent is not None and not 50 <= percent < 100:
        raise InputError(f"The confidence must be at least 50% and below 100%, not {percent:g}%.")
    return replace(
        draft,
        method=None if values["method"] == "auto" else values["method"],
        confidence=(percent or 99) / 100,
        limits=values["limits"],
        specification=specification.chosen(values["specification"]),
        **numbers,
        **{name: (values[name] or "").strip() or None for name in (*_LAB, "standing_after")},
    )


def _purpose(method: Method) -> str:
    kind = "several modes" if method.shared else "nonlinear" if method.kernel else "linear"
    return (
        f"{kind}, {f'{len(method.statistics)} charts' if method.supervised else 'no quality tag'}"
    )


def _lab_settings(recipe: Recipe) -> Component:
    fields = [
        field(
            label,
            dbc.Input(id=f"fit-{name}", value=getattr(recipe, name), placeholder=usual),
            help_text,
        )
        for name, (label, usual, help_text) in _LAB.items()
    ]
    changed = any(getattr(recipe, name) for name in _LAB)
    return html.Details([html.Summary("Lab results"), *fields], open=changed)


def _expert_settings(recipe: Recipe) -> Component:
    given = {name: getattr(recipe, name) for name in _NUMBERS}
    given["confidence"] = None if recipe.confidence == 0.99 else 100 * recipe.confidence
    fields = [
        field(
            label,
            # Text, because a number input hands over what it cannot parse as empty.
            dbc.Input(
                value="" if given[name] is None else f"{given[name]:.10g}",
                id=f"fit-{name}",
                inputmode="numeric",
                placeholder="99" if name == "confidence" else "Automatic",
            ),
            help_text,
        )
        for name, (label, help_text) in _NUMBERS.items()
    ]
    limits = field(
        "Limits",
        dbc.Select(_LIMITS, recipe.limits, id="fit-limits"),
        "The formulas assume independent rows, and alarm more often.",
    )
    standing = field(
        "A change stands after",
        dbc.Input(id="fit-standing_after", value=recipe.standing_after, placeholder="8h"),
        "A steady alarm then becomes a standing change.",
    )
    given["standing_after"] = recipe.standing_after
    changed = recipe.limits != "calibrated" or any(value is not None for value in given.values())
    return html.Details([html.Summary("Expert settings"), *fields, limits, standing], open=changed)


def _number(name: str, typed: str | None) -> float | None:
    text = (typed or "").strip().rstrip("%")
    if name != "width":
        text = text.replace(",", ".")
    try:
        return (int if name.endswith("components") else float)(text) if text else None
    except ValueError:
        kind = "a whole number" if name.endswith("components") else "a number such as 1500 or 99.5"
        raise InputError(f"{_NUMBERS[name][0]} must be {kind}, not “{typed}”.") from None
