"""Bounded minimisation of a smooth function."""

from collections.abc import Callable
from typing import Any

import numpy as np

from adanb.learning.core.blas import one_blas_thread


def minimise(
    objective: Callable[[np.ndarray], tuple[float, np.ndarray]],
    start: np.ndarray,
    bounds: list[Any] | None,
    **options: float,
) -> Any:
    """Run L-BFGS-B on an `objective` that returns its value and gradient."""
    from scipy.optimize import minimize  # late, since predicting does not need it

    with one_blas_thread():
        return minimize(
            objective, start, method="L-BFGS-B", jac=True, bounds=bounds, options=options
        )
