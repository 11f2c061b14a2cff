"""L-BFGS-B without BLAS's threads.

Its matrices are tiny, but they wake those threads, which then spin on the cores that the trees
need.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from scipy.optimize import OptimizeResult, minimize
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


_ONE_BLAS_THREAD = _SharedLimit()


def minimise(
    objective: Callable[[np.ndarray], tuple[float, np.ndarray]],
    start: np.ndarray,
    bounds: list[Any],
    **options: float,
) -> OptimizeResult:
    """Minimise an `objective` that returns its value and gradient."""
    with _ONE_BLAS_THREAD.held():
        return minimize(objective, start, jac=True, bounds=bounds, options=options)
