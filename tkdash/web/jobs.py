"""Long work, run in threads and found again by id, so that it outlives a page load."""

import logging
import threading
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field

from tkdash.errors import InputError
from tkdash.progress import Progress

Work = Callable[[Progress], str]
"""Returns the URL of its result."""


class CancelledError(InputError):
    def __init__(self) -> None:
        super().__init__("Cancelled. Nothing was changed.")


@dataclass
class Job:
    title: str
    request: object
    """What was asked for, so that a page can show it again."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    share: float = 0.0
    step: str = "Starting"
    cancelled: bool = False
    result: str | None = None
    error: InputError | None = None

    def report(self, share: float, step: str) -> None:
        if self.cancelled:
            raise CancelledError
        self.share, self.step = max(share, self.share), step


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}

    def start(self, title: str, work: Work, request: object = None) -> Job:
        job = Job(title, request)
        self._jobs[job.id] = job
        threading.Thread(target=_run, args=(job, work), daemon=True).start()
        return job

    def get(self, job_id: str) -> Job:
        lost = InputError("tkdash was restarted. If this work is not listed below, start it again.")
        return self._jobs.get(job_id) or Job("Stopped", None, job_id, error=lost)


def _run(job: Job, work: Work) -> None:
    try:
        job.result = work(job.report)
    except InputError as error:
        # The traceback would keep the job's arrays alive.
        job.error = error.with_traceback(None)
    except MemoryError:
        job.error = InputError("This computer ran out of memory. Use fewer rows or tags.")
    except Exception:
        logging.getLogger(__name__).exception("%s failed", job.title)
        job.error = InputError("tkdash hit a fault of its own. Its terminal has the details.")
