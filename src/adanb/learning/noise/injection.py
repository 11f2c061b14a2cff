"""Mislabelling rows on purpose."""

from typing import Any

import numpy as np
import pandas as pd

_QUIET_CLASS_SHARE = 1 / 6  # of the rate: 5% beside 30%


def flip_labels(y: Any, rate: float, kind: str = "uniform", random_state: Any = None) -> np.ndarray:
    """Return a copy of `y` with some labels changed.

    Parameters
    ----------
    rate : float
        The chance that a row is flipped.
    kind : {"uniform", "class_to_class"}
        "uniform" draws the new label from all the other classes. "class_to_class" moves a row to
        the next class in sorted order; the first, third, ... class flip at `rate`, and the
        others at a sixth of it.
    random_state : int, Generator or None

    Examples
    --------
    >>> flip_labels(["cat", "dog", "dog"], 1.0).tolist()
    ['dog', 'cat', 'cat']
    """
    if not 0 <= rate <= 1:
        raise ValueError(f"The rate must be from 0 to 1, not {rate!r}.")
    codes, classes = pd.factorize(np.asarray(y), sort=True, use_na_sentinel=False)
    rng = np.random.default_rng(random_state)
    draws = rng.random(len(codes))
    if kind == "uniform":
        steps = (draws < rate) * rng.integers(1, max(2, len(classes)), len(codes))
    elif kind == "class_to_class":
        steps = (draws < np.where(codes % 2, rate * _QUIET_CLASS_SHARE, rate)).astype(int)
    else:
        raise ValueError(f"The kind must be 'uniform' or 'class_to_class', not {kind!r}.")
    return classes[(codes + steps) % len(classes)]
