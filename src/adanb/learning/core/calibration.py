"""Blending held-out scores into probabilities, and seeing through wrong labels.

Each model gives scores, (n_rows, n_classes), for rows that it did not train on. The true class has
the probabilities `softmax(sum(factor * scores) + offsets)`. The given label is the true class
passed through a known transition matrix, whose row `c` holds the chance of each label for a row of
class `c`. The factors and offsets are fitted to the given labels by maximum likelihood.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from adanb._utils.arrays import slices
from adanb.learning.core.optimising import minimise
from adanb.learning.core.probabilities import subtract_row_maxima
from adanb.learning.jit.decorators import summing_kernel

_MOST_ROWS = 40_000
_MOST_SCORES = 600_000
_SCORES_PER_BLOCK = 1 << 15  # few enough to stay in cache from step to step
_FACTOR_RIDGE = 0.05
_SHARE_RIDGE = 30
_LEAST_SPREAD = 0.2  # scores that barely vary are not blown up into confident ones
_LEAST_CHANCE = 1e-6  # caps what one row can cost


@dataclass
class Blend:
    factors: np.ndarray  # (n_models,)
    shares: np.ndarray  # (n_models,) how much of the blend each model makes up
    offsets: np.ndarray  # (n_classes,)
    loss: float  # the negative log-likelihood, summed over rows
    solution: np.ndarray

    def scores(self, oof_scores: Sequence[np.ndarray]) -> np.ndarray:
        blended = self.offsets + self.factors[0] * oof_scores[0]
        for factor, scores in zip(self.factors[1:], oof_scores[1:], strict=True):
            blended += factor * scores
        return blended


class Calibrator:
    """Fits blends of the same scores through different transition matrices."""

    def __init__(
        self, oof_scores: Sequence[np.ndarray], labels: np.ndarray, weights: np.ndarray
    ) -> None:
        self.n_classes = oof_scores[0].shape[1]
        most_rows = min(_MOST_ROWS, max(_MOST_SCORES // self.n_classes, 50 * self.n_classes))
        rows: slice | np.ndarray = slice(None)
        if len(labels) > most_rows:
            rows = np.random.default_rng(0).choice(len(labels), most_rows, replace=False)
        self.labels, self.weights = labels[rows], weights[rows] / weights[rows].mean()
        self.n_rows = len(self.labels)

        # Centred and scaled, the scores make a problem that takes few steps.
        self.oof_scores = np.stack([scores[rows] for scores in oof_scores]).astype(np.float64)
        self.oof_scores -= np.einsum("mik->mi", self.oof_scores)[..., np.newaxis] / self.n_classes
        centres = np.einsum("mik->mk", self.oof_scores) / self.n_rows
        self.oof_scores -= centres[:, np.newaxis]
        self.spreads = np.maximum(self.oof_scores.std(axis=(1, 2)), _LEAST_SPREAD)
        self.oof_scores /= self.spreads[:, np.newaxis, np.newaxis]
        self.centres = centres / self.spreads[:, np.newaxis]
        self.counts = np.bincount(self.labels, self.weights, self.n_classes)

    def fit(
        self,
        transition_matrix: np.ndarray | None = None,
        *,
        start: Blend | None = None,
        expected_shares: np.ndarray | None = None,
    ) -> Blend:
        """Fit a blend. With no `transition_matrix`, the labels are taken to be right.

        A few hundred rows cannot tell which of several good models is best, so the shares may be
        drawn towards `expected_shares`.
        """
        n_models, k = len(self.oof_scores), self.n_classes
        chances = np.eye(k) if transition_matrix is None else transition_matrix
        by_label = np.ascontiguousarray(chances.T) + _LEAST_CHANCE
        # A class with few rows keeps the offset that its scores imply.
        offset_ridge = 2 / (1 + self.counts)
        offset_step = 1 / np.sqrt((self.counts + 5) / self.n_rows)

        def evaluate(x: np.ndarray) -> tuple[Blend, np.ndarray]:
            factors, shifts = x[:n_models], x[n_models:] * offset_step
            loss, by_factor, by_shift = _likelihood(
                self.oof_scores, factors, shifts, by_label, self.labels, self.weights
            )
            offsets = shifts - factors @ self.centres
            pull = offset_ridge * offsets
            loss += (_FACTOR_RIDGE * factors @ factors + pull @ offsets) / 2
            by_factor += _FACTOR_RIDGE * factors - self.centres @ pull
            shares = factors / max(factors.sum(), 1e-12)
            if expected_shares is not None:
                drift = _SHARE_RIDGE * (shares - expected_shares)
                loss += drift @ (shares - expected_shares) / 2
                by_factor += (drift - drift @ shares) / max(factors.sum(), 1e-12)
            blend = Blend(factors / self.spreads, shares, offsets, loss, x)
            return blend, np.concatenate([by_factor, (by_shift + pull) * offset_step])

        def objective(x: np.ndarray) -> tuple[float, np.ndarray]:
            blend, gradient = evaluate(x)
            return blend.loss / self.n_rows, gradient / self.n_rows

        if start is None:
            log_priors = np.log(self.counts + 1)
            factors = 1.5 / n_models * self.oof_scores.std(axis=(1, 2))
            first = np.concatenate([factors, (log_priors - log_priors.mean()) / offset_step])
        else:
            first = start.solution
        bounds = [(0, np.inf)] * n_models + [(-np.inf, np.inf)] * k
        found = minimise(objective, first, bounds, maxiter=100, ftol=0.003 / self.n_rows)
        return evaluate(found.x)[0]


def _likelihood(
    oof_scores: np.ndarray,
    factors: np.ndarray,
    shifts: np.ndarray,
    chances_by_label: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
) -> tuple[float, np.ndarray, np.ndarray]:
    """Return the loss, and its slopes in the factors and in the shifts."""
    n_models, n_rows, k = oof_scores.shape
    sums = np.zeros(n_models), np.zeros(k)
    given = np.empty(n_rows)
    for rows in slices(n_rows, 1 + _SCORES_PER_BLOCK // k):
        odds = np.empty((len(labels[rows]), k))
        _blend(oof_scores, rows.start, factors, shifts, odds)
        np.exp(odds, out=odds)  # numpy's takes many at once, and a kernel's only one
        _add_slopes(oof_scores, rows.start, odds, chances_by_label, labels, weights, given, sums)
    return -np.einsum("i,i", weights, np.log(given)), *sums


@summing_kernel
def _blend(
    oof_scores: np.ndarray, first: int, factors: np.ndarray, shifts: np.ndarray, scores: np.ndarray
) -> None:
    """Write the blended scores of the rows from `first` on, less each row's highest."""
    for i in range(len(scores)):
        for c in range(scores.shape[1]):
            scores[i, c] = shifts[c]
    for m in range(len(factors)):
        model_scores, factor = oof_scores[m, first:], factors[m]
        for i in range(len(scores)):
            for c in range(scores.shape[1]):
                scores[i, c] += factor * model_scores[i, c]
    subtract_row_maxima(scores)


@summing_kernel
def _add_slopes(
    oof_scores: np.ndarray,
    first: int,
    odds: np.ndarray,
    chances_by_label: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    given: np.ndarray,
    sums: tuple[np.ndarray, ...],
) -> None:
    """Write the chance of each given label, and add to the `sums` that `_likelihood` returns."""
    by_factor, by_shift = sums
    for i in range(len(odds)):
        label, weight, total, own = np.uint32(labels[first + i]), weights[first + i], 0.0, 0.0
        for c in range(odds.shape[1]):
            total += odds[i, c]
            own += odds[i, c] * chances_by_label[label, c]
        per_total, per_own = 1 / total, 1 / own
        given[first + i] = own * per_total
        for c in range(odds.shape[1]):
            ratio = odds[i, c] * per_own
            odds[i, c] = weight * (odds[i, c] * per_total - ratio * chances_by_label[label, c])
            by_shift[c] += odds[i, c]
    for m in range(len(by_factor)):
        model_scores, total = oof_scores[m, first:], 0.0
        for i in range(len(odds)):
            for c in range(odds.shape[1]):
                total += odds[i, c] * model_scores[i, c]
        by_factor[m] += total
