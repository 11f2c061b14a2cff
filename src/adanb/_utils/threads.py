"""Threads for kernels that release the GIL.

numba's own thread pools are not safe both after a fork and from several threads at once. These
threads are Python's, and last only as long as one call of `fit` or `predict`.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from queue import Empty, PriorityQueue
from threading import Event
from typing import Any, Self, TypeVar

import joblib
import numpy as np

from adanb._utils.arrays import slices
from adanb._utils.progress import progress

T = TypeVar("T")
R = TypeVar("R")
Task = TypeVar("Task", bound=tuple[Any, ...])

_CACHE_LINE = 128
_CELLS_PER_BLOCK = 1 << 17  # about 1 MB, which stays in a core's cache
_caller_has_left: ContextVar[Event | None] = ContextVar("caller_has_left", default=None)


class _Abandoned(BaseException):
    """Not an `Exception`, which numba would remember as a kernel's failure to compile."""


def stop_if_abandoned() -> None:
    """End a helper thread's long task once its caller has left, after an error or Ctrl-C."""
    if (has_left := _caller_has_left.get()) and has_left.is_set():
        raise _Abandoned


class Threads:
    """`n_jobs` threads, counting the caller's. As in scikit-learn, None is 1 and -1 is all."""

    def __init__(self, n_jobs: int | None = None) -> None:
        n_jobs = n_jobs or 1
        self.count = n_jobs if n_jobs > 0 else max(1, _usable_cores() + 1 + n_jobs)
        self._has_left = Event()
        self._pool = ThreadPoolExecutor(
            max(1, self.count - 1), initializer=_caller_has_left.set, initargs=(self._has_left,)
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._has_left.set()
        self._pool.shutdown()

    def map(self, function: Callable[[T], R], items: Iterable[T], description: str = "") -> list[R]:
        """Return the results in order. Calls may nest: an inner one uses any idle thread.

        The calling thread takes the first item. Given a `description`, a bar follows its share.
        """
        waiting = deque(enumerate(items))
        if len(waiting) == 1 and not description:  # as in each round on a small table
            stop_if_abandoned()
            return [function(waiting[0][1])]
        results: list[Any] = [None] * len(waiting)

        def claim(own: list[tuple[int, T]]) -> Iterator[tuple[int, T]]:
            with suppress(IndexError):
                while True:
                    stop_if_abandoned()
                    yield own.pop() if own else waiting.popleft()

        def work(own: list[tuple[int, T]]) -> None:
            try:
                share = -(-len(results) // self.count)
                for position, item in progress(claim(own), description, share):
                    results[position] = function(item)
            finally:
                waiting.clear()  # after an error or Ctrl-C, the other threads stop too

        first = [waiting.popleft()] if waiting else []
        helpers = [self._pool.submit(work, []) for _ in range(min(self.count, len(results)) - 1)]
        work(first)
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return results

    def expand(self, function: Callable[[Task], Iterable[Task]], first: Task) -> None:
        """Call `function` on `first`, and on each task that a call returns, the least first."""
        if not (tasks := function(first)):
            return
        waiting: PriorityQueue[Task] = PriorityQueue()
        helpers: deque[Future[None]] = deque()

        def work() -> None:
            while True:
                stop_if_abandoned()
                try:
                    task = waiting.get_nowait()
                except Empty:
                    return
                add(function(task))

        def add(tasks: Iterable[Task]) -> None:
            for task in tasks:
                waiting.put(task)
            if self.count > 1 and waiting.qsize() > 1:
                helpers.append(self._pool.submit(work))

        add(tasks)
        work()
        while helpers:
            if not (helper := helpers.popleft()).cancel():
                helper.result()

    def map_blocks(self, function: Callable[[np.ndarray, slice], R], values: np.ndarray) -> list[R]:
        """Call `function(block, rows)` on a few rows of `values` at a time, as `as_block`."""
        size = max(64, _CELLS_PER_BLOCK // max(1, values.shape[1]))
        return self.map(
            lambda rows: function(as_block(values[rows]), rows), slices(len(values), size)
        )

    def shares(self, length: int, least: int, most: int) -> list[slice]:
        """Cut a range into even parts of about `least` to `most`, as many for each thread."""
        n_parts = self.count * -(-length // (most * self.count))
        return slices(length, max(least, -(-length // n_parts)))


def as_block(values: np.ndarray) -> np.ndarray:
    """Return rows in the one layout that kernels are compiled for: row-major and read-only."""
    block = np.ascontiguousarray(values).view()
    block.flags.writeable = False
    return block


def private_zeros(length: int, dtype: type = np.float64) -> np.ndarray:
    """Return zeros that share no cache line with another array, which threads would fight over."""
    return np.zeros(length + 2 * _CACHE_LINE, dtype)[_CACHE_LINE:-_CACHE_LINE]


@cache
def _usable_cores() -> int:
    # joblib and Dask set this variable in their workers, to share the cores among them.
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return int(limit) if limit.isdigit() else joblib.cpu_count()
