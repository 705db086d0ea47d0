"""False alarms and sensitivity, in words and as the paper's Table 3."""

from collections.abc import Sequence

from dash import dcc, html
from dash.development.base_component import Component

from tkdash.analytics.modes.study import INJECTED_BIAS, Rate, Study, Trial, best_trial, overall


def advice(trials: list[Trial]) -> str:
    best = best_trial(trials)

    def as_good(trial: Trial) -> bool:
        ours, theirs = overall(best.formula_alarms), overall(trial.formula_alarms)
        as_keen = trial.sensitivity.share >= best.sensitivity.share - best.sensitivity.margin
        return as_keen and theirs.share <= ours.share + max(ours.margin, theirs.margin)

    others = sum(map(as_good, trials)) - 1
    if others == len(trials) - 1:
        return "The weight hardly matters here: every difference is within noise"
    noise = f", but {others} of the others are within noise of it" if others else ""
    return f"μ = {best.weight:g} does best{noise}"


def readout(trial: Trial, threshold: float) -> Component:
    """As one component, because it is drawn again at every move of a slider."""
    figures = {
        "False alarms": overall(trial.alarms),
        "By formula": overall(trial.formula_alarms),
        "Faults seen": trial.sensitivity,
    }
    return dcc.Markdown(
        f"λ = {1 - trial.weight:.2f}, μ = {trial.weight:.2f}, ε = {threshold:.3f}: "
        f"{trial.common} of {len(trial.matching.similarity)} matched directions are common.\n\n"
        + "\n".join(
            f"- {name} **{rate.share:.1%}** ± {100 * rate.margin:.1f}"
            for name, rate in figures.items()
        ),
        className="readout",
    )


def table(trials: list[Trial], modes: Sequence[object]) -> Component:
    def cell(rate: Rate) -> Component:
        return html.Td(f"{100 * rate.share:.1f}", title=f"± {100 * rate.margin:.1f}")

    groups = [html.Th(colSpan=2), *(html.Th(str(mode), colSpan=2) for mode in modes), html.Th()]
    names = ["μ", "ε", *["Formula", "In use"] * len(modes), "Seen"]
    best = best_trial(trials)
    rows = [
        html.Tr(
            [
                html.Th(f"{trial.weight:.1f}{' best' * (trial is best)}"),
                html.Td(f"{trial.threshold:.2f}"),
                *(
                    cell(r)
                    for pair in zip(trial.formula_alarms, trial.alarms, strict=True)
                    for r in pair
                ),
                cell(trial.sensitivity),
            ],
            className="best" if trial is best else "",
        )
        for trial in trials
    ]
    head = html.Thead([html.Tr(groups), html.Tr([html.Th(name) for name in names])])
    return html.Div(html.Table([head, html.Tbody(rows)]), className="weights-table", tabIndex=0)


def explanation(study: Study) -> str:
    faults = (
        "rows of the marked faults"
        if study.has_marked_faults
        else f"held-out rows with a bias of {INJECTED_BIAS}σ put on one tag"
    )
    return (
        "False alarms of common T² in %, on held-out normal rows, under the formula limit and the "
        f"limit in use. Seen: the % of {faults} that it flags. Bars and ± are 95% intervals."
    )
