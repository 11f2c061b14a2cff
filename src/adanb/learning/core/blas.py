"""Keeping BLAS to one thread.

Its results can depend on the number of threads, and once woken they spin on the cores that the
trees need.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import scipy.linalg  # noqa: F401  # the controller sees only libraries that are already loaded
from threadpoolctl import ThreadpoolController

_CONTROLLER = ThreadpoolController()


class _SharedLimit:
    """The limit is global, so the first thread in sets it and the last one out lifts it."""

    def __init__(self) -> None:
        self._lock, self._limits, self._n_holders = threading.Lock(), ExitStack(), 0

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if self._n_holders == 0:
                self._limits.enter_context(_CONTROLLER.limit(limits=1, user_api="blas"))
            self._n_holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._n_holders -= 1
                if self._n_holders == 0:
                    self._limits.close()


one_blas_thread = _SharedLimit().held
