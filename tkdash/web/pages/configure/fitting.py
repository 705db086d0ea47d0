"""Starting a fit from a page."""

from tkdash.modeling.recipe import Recipe
from tkdash.progress import Progress
from tkdash.web.navigation import go, url
from tkdash.web.site import Site


def start_fit(site: Site, dataset: str, recipe: Recipe, name: str) -> None:
    def work(progress: Progress) -> str:
        model = site.workspace.fit_model(name, dataset, recipe, progress)
        site.score_ahead(dataset)
        return url("configure", model=model)

    job = site.jobs.start("Fitting the model", work, (recipe, name))
    go(url("configure", data=dataset, job=job.id))
