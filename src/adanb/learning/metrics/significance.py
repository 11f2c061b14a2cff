"""Intervals and tests, for one classifier and between two.

They call `scipy.special` because `scipy.stats` takes a second to import.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from adanb.learning.metrics.measures import balanced_accuracy

N_BLOCKS = 20


def further_measures(confusion: np.ndarray) -> dict[str, float]:
    """Return what R's caret adds to the accuracy."""
    sizes, guesses = confusion.sum(axis=1), confusion.sum(axis=0)
    correct, rows = int(np.trace(confusion)), int(sizes.sum())
    by_chance = sizes @ guesses / rows
    low, high = exact_interval(correct, rows)
    return {
        "balanced_accuracy": balanced_accuracy(confusion),
        "kappa": float((correct - by_chance) / (rows - by_chance)) if by_chance < rows else 0.0,
        "accuracy_low": low,
        "accuracy_high": high,
        "no_information_rate": float(sizes.max() / rows),
        "no_information_p": no_information_test(correct, rows, sizes.max() / rows),
        "symmetry_p": symmetry_test(confusion),
    }


def exact_interval(correct: float, rows: float, confidence: float = 0.95) -> tuple[float, float]:
    """Return the Clopper-Pearson interval of an accuracy."""
    tail = (1 - confidence) / 2
    low = special.betaincinv(correct, rows - correct + 1, tail) if correct else 0.0
    high = special.betaincinv(correct + 1, rows - correct, 1 - tail) if correct < rows else 1.0
    return float(low), float(high)


def design_effect(deviations: np.ndarray, groups: np.ndarray | None) -> float:
    """Return how many rows are worth one independent row, where those of a group go together.

    Intervals and tests divide their counts by it (Korn and Graubard, 1998).
    """
    if groups is None:
        return 1.0
    if not deviations.any():  # nothing says that a group's rows could differ
        deviations = np.ones(len(groups))
    return max(1.0, float((np.bincount(groups, deviations) ** 2).sum() / (deviations**2).sum()))


def no_information_test(correct: int, rows: int, commonest_share: float) -> float:
    """Return the one-sided p-value against always guessing the commonest class."""
    return float(special.bdtrc(correct - 1, rows, commonest_share)) if correct else 1.0


def symmetry_test(confusion: np.ndarray) -> float:
    """Return Bowker's p-value against each pair of classes being confused equally both ways.

    Pairs that are never confused add no degree of freedom. On two classes this is McNemar's
    test, with the continuity correction that R applies.
    """
    above = np.triu_indices(len(confusion), k=1)
    totals, gaps = (confusion + confusion.T)[above], abs(confusion - confusion.T)[above]
    if not totals.any():
        return 1.0
    gaps = np.maximum(gaps - (len(confusion) == 2), 0)[totals > 0]
    return float(special.chdtrc(len(gaps), (gaps**2 / totals[totals > 0]).sum()))


def mcnemar(right_a: np.ndarray, right_b: np.ndarray, groups: np.ndarray | None = None) -> float:
    """Return the exact two-sided p-value, given which rows of one test set each got right."""
    leads = right_a.astype(float) - right_b
    fewer, more = np.sort([(leads > 0).sum(), (leads < 0).sum()]) / design_effect(leads, groups)
    return min(1.0, 2 * float(special.betainc(more, fewer + 1, 0.5))) if more else 1.0


def corrected_t_test(differences: np.ndarray, test_to_train: float) -> float:
    """Return the two-sided p-value of Nadeau and Bengio's (2003) resampled t-test.

    Resamples share training rows, so the variance gains a term that more of them cannot shrink.
    It holds for hold-out and k-fold, but not for the bootstrap.
    """
    n = len(differences)
    variance = np.var(differences, ddof=1) * (1 / n + test_to_train)
    if np.ptp(differences) < 1e-12:
        return np.nan if np.any(differences) else 1.0
    return float(2 * special.stdtr(n - 1, -abs(np.mean(differences)) / np.sqrt(variance)))


def holm(p_values: Sequence[float] | np.ndarray) -> np.ndarray:
    """Return p-values adjusted for being one of several, by Holm's method. NaNs stay out."""
    adjusted = np.array(p_values, dtype=float)
    order = np.argsort(adjusted)[: np.isfinite(adjusted).sum()]
    scaled = adjusted[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted


def jackknife_blocks(n_rows: int, groups: np.ndarray | None = None) -> np.ndarray:
    """Deal the test rows, or their groups, into blocks, the same way for every model and revision.

    A measure with each block left out in turn is a few numbers, from which `jackknife_test` can
    compare two models without their predictions.
    """
    if groups is not None:
        return jackknife_blocks(groups.max() + 1)[groups]
    return np.random.default_rng(0).permutation(n_rows) % N_BLOCKS


def jackknife_of_mean(values: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
    """Return the mean of the rows' `values` with each block left out."""
    blocks = jackknife_blocks(len(values), groups)
    rows_left = np.maximum(len(values) - np.bincount(blocks, minlength=N_BLOCKS), 1)
    return (values.sum() - np.bincount(blocks, values, N_BLOCKS)) / rows_left


def jackknife_test(first: Sequence[float], second: Sequence[float] | float) -> float:
    """Return the two-sided p-value of a change in a measure, given it with each block left out.

    This is the delete-a-group jackknife. On the same test rows, what is hard for both models
    cancels; on other rows their variances add up, so it holds either way.
    """
    changes = np.subtract(second, first)
    error = max(np.sqrt((N_BLOCKS - 1) * changes.var()), 1e-12)
    return float(2 * special.stdtr(N_BLOCKS - 1, -abs(changes.mean()) / error))
