"""Our own threads, and keeping BLAS from starting its own."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

import scipy.linalg  # noqa: F401 (SciPy has a BLAS of its own, which must be loaded to be found)
from threadpoolctl import ThreadpoolController

MOST_THREADS = 4
"""A pass over a column is limited by memory, so more gain nothing."""

Result = TypeVar("Result")


def on_threads(function: Callable[[range], Result], size: int, least_each: int) -> list[Result]:
    """Call `function` on consecutive parts of range(size), one for each thread."""
    threads = max(1, min(os.cpu_count() or 1, MOST_THREADS, size // least_each))
    parts = [range(size * i // threads, size * (i + 1) // threads) for i in range(threads)]
    if threads == 1:
        return [function(parts[0])]
    with ThreadPoolExecutor(threads - 1) as pool:
        others = pool.map(function, parts[1:])
        return [function(parts[0]), *others]


class _BlasLimit:
    """The limit belongs to the whole process, so the first caller in sets it and the last one out lifts it."""

    def __init__(self) -> None:
        self.lock, self.callers, self.limit = threading.Lock(), 0, ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep BLAS to one thread.

        Our matrices are small, so its threads gain nothing. On a busy machine they wait on one another and can
        make a fit a hundred times slower, and their number changes the rounding.
        """
        with self.lock:
            if not self.callers:
                self.limit.enter_context(_controller().limit(limits=1, user_api="blas"))
            self.callers += 1
        try:
            yield
        finally:
            with self.lock:
                self.callers -= 1
                if not self.callers:
                    self.limit.close()


_controller = cache(ThreadpoolController)
one_blas_thread = _BlasLimit().held
