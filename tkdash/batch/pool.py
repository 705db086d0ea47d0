"""Where tasks run."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from tkdash.analytics.parallel import WORKERS
from tkdash.errors import InputError, missing_package

_CONNECT_SECONDS = 10


@contextmanager
def pool(scheduler: str | None) -> Iterator[Executor]:
    """Threads, as reading and scoring release the interpreter; or a Dask cluster."""
    if scheduler is None:
        threads = ThreadPoolExecutor(WORKERS)
        try:
            yield threads
        finally:
            threads.shutdown(cancel_futures=True)
        return
    try:
        from distributed import Client
    except ModuleNotFoundError as error:
        raise missing_package(error, "A cluster") from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        yield client.get_executor(pure=False)
