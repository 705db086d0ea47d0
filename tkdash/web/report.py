"""One printable HTML file on an event or a period."""

from collections.abc import Sequence
from datetime import datetime

from jinja2 import Environment, PackageLoader
from plotly.offline import get_plotlyjs
from plotly.utils import PlotlyJSONEncoder

from tkdash.diagnosis.course import surroundings
from tkdash.diagnosis.inquiry import Inquiry
from tkdash.diagnosis.log import Entry, log_table
from tkdash.web.figures import control_charts
from tkdash.web.figures.axis import bucket_size
from tkdash.web.figures.evidence import evidence
from tkdash.web.figures.style import side_label
from tkdash.web.panels import panels
from tkdash.web.run import Run
from tkdash.web.vocabulary import statistic_title

_WIDTH = 720
_RANKED_TAGS = 8


def report(run: Run, inquiry: Inquiry, entries: Sequence[Entry], data: str, model: str) -> str:
    """`entries` are all of the source's; those in the period are listed."""
    view, charts = surroundings(run, inquiry.rows), panels(run)
    bucket = bucket_size(view.stop - view.start)
    overview = control_charts.draw(
        run.axis, charts, control_charts.Viewport(view, view.stop - 1, bucket, log=True)
    )
    detail = evidence(inquiry, run.axis, inquiry.telling_tags[:3])
    detail["layout"] |= {"width": _WIDTH, "height": 600}
    overview["layout"] |= {
        "annotations": [side_label(chart.title, at) for at, chart in enumerate(charts)],
        "margin": detail["layout"]["margin"],
        "width": _WIDTH,
        "height": 50 + 75 * len(charts),
    }
    first, last = inquiry.entry.event.span
    within = [e for e in entries if e.event.span[0] <= last and first <= e.event.span[1]]
    notes = {(note.when, note.action): note for each in within for note in each.notes}

    environment = Environment(loader=PackageLoader("tkdash.web"), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"cls": PlotlyJSONEncoder}
    return environment.get_template("report.html").render(
        inquiry=inquiry,
        event=inquiry.entry.event,
        statistic=statistic_title(inquiry.statistic),
        ranking=inquiry.ranking[:_RANKED_TAGS],
        events=log_table(within[::-1]).to_dict("records"),
        notes=sorted(notes.values(), key=lambda note: note.when),
        figures={"evidence": detail, "charts": overview},
        data=data,
        model=f"{model}: {run.model.summary}",
        made=f"{datetime.now():%Y-%m-%d %H:%M}",
        plotly=get_plotlyjs(),
    )
