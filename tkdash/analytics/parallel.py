"""Using all cores on matrices that are too small for BLAS to share out well."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

WORKERS = min(os.cpu_count() or 1, 8)


class _BlasLimit:
    """The limit holds for the whole process, so it stays until its last user has left."""

    def __init__(self) -> None:
        self._lock, self._users, self._stack = threading.Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._stack.enter_context(_controller().limit(limits=1, user_api="blas"))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._stack.close()


single_threaded_blas = _BlasLimit()
"""NumPy and SciPy each bring a BLAS whose waiting threads spin, and slow the other's down."""


def each[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], *, worthwhile: bool = True
) -> list[Result]:
    """`work` on every item, in threads. The first error stops what has not begun."""
    items = list(items)
    if len(items) < 2 or not worthwhile:
        return [work(item) for item in items]
    with single_threaded_blas(), ThreadPoolExecutor(WORKERS) as pool:
        return list(pool.map(work, items))


@cache
def _controller() -> Any:
    return ThreadpoolController()
