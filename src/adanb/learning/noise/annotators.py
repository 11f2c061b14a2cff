"""Each item's true class and each annotator's mistakes, from their votes and the cells.

This is Dawid and Skene's model (1979), with the prior of each item taken from classifiers that
did not train on it (Raykar et al., 2010). So it works with one vote an item, too. Annotators tend
to err on the same items, so an item's votes are discounted by their design effect (Kish, 1965).
"""

from dataclasses import dataclass

import numpy as np

from adanb.learning.core.probabilities import softmax

_ITERATIONS = 30
_PRIOR_VOTES = 5.0  # pull an annotator towards the others, and each class towards the annotator


@dataclass
class Votes:
    """One entry for each row of the table."""

    items: np.ndarray
    annotators: np.ndarray  # codes from 0
    labels: np.ndarray

    def counts(self, n_classes: int) -> np.ndarray:
        """Return shape (n_items, n_classes)."""
        size = (self.items.max() + 1) * n_classes
        return np.bincount(self.items * n_classes + self.labels, None, size).reshape(-1, n_classes)

    def error_rates(self, proba: np.ndarray) -> np.ndarray:
        """Return each annotator's share of wrong votes, given each item's true class."""
        wrong = np.bincount(self.annotators, 1 - proba[self.items, self.labels])
        return wrong / np.maximum(np.bincount(self.annotators), 1)


def weigh_votes(votes: Votes, log_prior: np.ndarray) -> np.ndarray:
    """Return each item's probability of each true class. `log_prior` is from its cells alone."""
    n_items, k = log_prior.shape
    # An annotator who repeats a vote adds nothing to it.
    slots = votes.annotators.astype(np.int64) * k + votes.labels
    slots, items = np.divmod(np.unique(slots * n_items + votes.items), n_items)
    n_slots = (votes.annotators.max() + 1) * k
    counts = votes.counts(k)
    proba = counts / counts.sum(axis=1, keepdims=True)

    def total(by_vote: np.ndarray, bins: np.ndarray = items, size: int = n_items) -> np.ndarray:
        return np.column_stack([np.bincount(bins, by, size) for by in by_vote.T])

    n_others = np.bincount(items)[:, np.newaxis] - 1
    for _ in range(_ITERATIONS):
        chances = _confusions(total(proba[items], slots, n_slots).reshape(-1, k, k))
        # For each true class: whether a vote is right, less how often its annotator is.
        residuals = (np.eye(k) - np.diagonal(chances, 0, 1, 2)[:, np.newaxis]).reshape(-1, k)[slots]
        squares = total(residuals**2)
        covariance = np.sum(proba * (total(residuals) ** 2 - squares))
        correlation = max(covariance, 0) / (np.sum(proba * squares * n_others) or 1)
        evidence = total(np.log(chances).reshape(-1, k)[slots])
        proba = softmax(log_prior + evidence / (1 + n_others * correlation))
    return proba


def _confusions(seen: np.ndarray) -> np.ndarray:
    """Turn counts into chances of each label; both are (annotator, label, true class)."""
    k = seen.shape[1]
    right, total = np.trace(seen, axis1=1, axis2=2), seen.sum(axis=(1, 2))
    common = (right.sum() + 1) / (total.sum() + 2)
    skill = ((right + _PRIOR_VOTES * common) / (total + _PRIOR_VOTES))[:, np.newaxis, np.newaxis]
    smoothed = seen + _PRIOR_VOTES * np.where(np.eye(k), skill, (1 - skill) / max(k - 1, 1))
    chances = smoothed / smoothed.sum(axis=1, keepdims=True)
    # Nobody is taken to do worse than guessing, or the classes could swap their meanings.
    is_worse = np.trace(chances, axis1=1, axis2=2) < 1
    chances[is_worse] = chances[is_worse].mean(axis=2, keepdims=True)
    return chances
