"""Inner folds for estimators that judge or tune themselves on training rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

N_FOLDS = 4


class Fold(NamedTuple):
    train: np.ndarray
    held: np.ndarray

    def sampled(self, seed: int, most_train: float, most_held: float = np.inf) -> "Fold":
        """Return the fold with at most so many rows on each side."""
        rng = np.random.default_rng(seed)
        train, held = (
            rows if len(rows) <= most else np.sort(rng.permutation(rows)[: int(most)])
            for rows, most in ((self.train, most_train), (self.held, most_held))
        )
        return Fold(train, held)


def make_folds(labels: np.ndarray, groups: np.ndarray | None, seed: int) -> list[Fold]:
    """Return an estimator's inner folds: none, if the groups keep most rows from a test."""
    numbers = assign_folds(labels, groups, N_FOLDS, np.random.default_rng(seed))
    if groups is not None:
        # A class within one fold is never held out from a model that knows it.
        sizes = np.bincount(labels * N_FOLDS + numbers, None, (labels.max() + 1) * N_FOLDS)
        is_spread = np.count_nonzero(sizes.reshape(-1, N_FOLDS), axis=1) > 1
        if is_spread[labels].mean() <= 0.5:
            return []
    return as_folds(numbers)


def as_folds(numbers: np.ndarray) -> list[Fold]:
    """Hold out the rows of each fold number in turn, unless they all have the same."""
    present = np.flatnonzero(np.bincount(numbers))
    folds = [Fold(np.flatnonzero(numbers != n), np.flatnonzero(numbers == n)) for n in present]
    return folds if len(folds) > 1 else []


def held_rows(folds: Sequence[Fold]) -> np.ndarray:
    return np.concatenate([fold.held for fold in folds])


def halves(folds: Sequence[Fold]) -> list[Fold]:
    """Merge two or more folds into two."""
    first, second = (np.sort(held_rows(folds[start::2])) for start in (0, 1))
    return [Fold(second, first), Fold(first, second)]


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
