"""For a service manager or a monitoring system to poll. It names nothing of the plant."""

import shutil

from flask import Blueprint
from flask.typing import ResponseReturnValue

from tkdash.web.access import for_anyone
from tkdash.web.site import Site

_LEAST_FREE_BYTES = 100 * 2**20


def routes(site: Site) -> Blueprint:
    blueprint = Blueprint("health", __name__)

    @blueprint.get("/health")
    @for_anyone
    def health() -> ResponseReturnValue:
        runner = site.runner
        workers = [each for each in list(runner.workers.values()) if not each.setup.settings.paused]
        failing = {
            "feeds": bool(runner.broken) or any(w.is_stale or w.pulse.problem for w in workers),
            "notifications": bool(runner.notifier.problems),
            "disk": shutil.disk_usage(site.workspace.folder).free < _LEAST_FREE_BYTES,
        }
        problems = [part for part, fails in failing.items() if fails]
        return {"status": "degraded" if problems else "ok", "problems": problems}

    return blueprint
