"""Keeping work on long arrays within the processor's cache, and their bytes few."""

import numpy as np


def slices(length: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, length, size)]


def narrowed(integers: np.ndarray) -> np.ndarray:
    """Return the same integers in the smallest signed type that holds them."""
    farthest = min(int(integers.min(initial=0)), ~int(integers.max(initial=0)))
    return integers.astype(np.min_scalar_type(farthest))
