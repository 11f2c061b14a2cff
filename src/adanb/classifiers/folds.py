"""Inner folds for estimators that judge or tune themselves on training rows."""

import numpy as np


def assign_folds(
    labels: np.ndarray, groups: np.ndarray | None, n_folds: int, rng: np.random.Generator
) -> np.ndarray:
    """Return each row's fold, spreading every class evenly and keeping each group whole.

    Unlike scikit-learn's splitters, this accepts classes with fewer rows than folds, and takes
    no longer when nearly every row is a group of its own. A group counts under its first
    row's class.
    """
    if groups is not None:
        _, first_rows, group_of = np.unique(groups, return_index=True, return_inverse=True)
        return assign_folds(labels[first_rows], None, n_folds, rng)[group_of]
    shuffled = rng.permutation(len(labels))
    folds = np.empty(len(labels), dtype=np.int64)
    folds[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(labels)) % n_folds
    return folds
