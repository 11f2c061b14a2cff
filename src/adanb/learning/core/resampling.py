"""Ways to split a data set again and again. A group always stays on one side."""

import numpy as np
import pandas as pd

from adanb.learning.core.folds import Fold, as_folds, assign_folds

METHODS = ("holdout", "kfold", "bootstrap")


def resample(
    method: str, labels: np.ndarray, groups: np.ndarray, test_size: float, n_folds: int, seed: int
) -> list[Fold]:
    """Return the splits of one repeat. A bootstrap's training rows hold repeats."""
    if method == "kfold":
        return as_folds(assign_folds(labels, groups, n_folds, np.random.default_rng(seed)))
    if method == "holdout":
        copies = (~choose_test_rows(labels, groups, test_size, seed)).astype(int)
    else:
        _, group_of = np.unique(groups, return_inverse=True)
        n_groups = group_of.max() + 1
        draws = np.random.default_rng(seed).integers(n_groups, size=n_groups)
        copies = np.bincount(draws, minlength=n_groups)[group_of]
    return [Fold(np.repeat(np.arange(len(labels)), copies), np.flatnonzero(copies == 0))]


def choose_test_rows(
    labels: np.ndarray, groups: np.ndarray, test_size: float, seed: int
) -> np.ndarray:
    """Return a mask of about `test_size` of each class, in whole groups.

    Unlike scikit-learn's splitters, this accepts a class of one row: each class keeps a group
    for training. A group counts under its first row's class.
    """
    _, first_rows, group_of = np.unique(groups, return_index=True, return_inverse=True)
    units = pd.DataFrame({"label": labels[first_rows], "rows": np.bincount(group_of)})
    units = units.iloc[np.random.default_rng(seed).permutation(len(units))]
    rows_by_class = units.groupby("label")["rows"]
    through, total = rows_by_class.cumsum(), rows_by_class.transform("sum")
    is_test = (through - units["rows"] / 2 < test_size * total) & (through < total)
    return is_test.sort_index().to_numpy()[group_of]
