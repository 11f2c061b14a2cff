"""Blending held-out scores into probabilities, and seeing through flipped labels.

An *opinion* is one model's scores, (n_rows, n_classes), for rows that it did not train on. The
true class has the probabilities `softmax(sum(factor * opinion) + offsets)`. The given label is
the true class passed through `flips`, whose row `c` holds the chance of each label for a row of
class `c`. All of it is fitted to the given labels by maximum likelihood.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from adanb._numba.decorators import summing_kernel
from adanb._utils.threads import slices
from adanb.core.optimising import minimise
from adanb.core.probabilities import subtract_row_maxima

_MOST_ROWS = 40_000
_MOST_SCORES = 600_000
_SCORES_PER_BLOCK = 1 << 15  # few enough to stay in cache from step to step
_FACTOR_RIDGE = 0.05
_LEAST_SPREAD = 0.2  # scores that barely vary are not blown up into confident ones
_LEAST_CHANCE = 1e-6  # caps what one row can cost
# Odds are relative to the label staying as it is, which must remain the likeliest outcome.
_HIGHEST_ODDS = 0.9
_PAIR_STEP = 0.3  # evens out the curvature between a pair's odds and the other parameters


@dataclass
class Blend:
    factors: np.ndarray  # (n_opinions,)
    shares: np.ndarray  # (n_opinions,) how much of the blend each opinion makes up
    offsets: np.ndarray  # (n_classes,)
    flips: np.ndarray  # (n_classes, n_classes)
    loss: float  # the negative log-likelihood, summed over rows
    evidence: np.ndarray  # (n_classes, n_classes) about the loss saved by each pair's own odds
    solution: np.ndarray

    def scores(self, opinions: Sequence[np.ndarray]) -> np.ndarray:
        blended = self.offsets + self.factors[0] * opinions[0]
        for factor, opinion in zip(self.factors[1:], opinions[1:], strict=True):
            blended += factor * opinion
        return blended


class Calibrator:
    """Fits blends of the same opinions under different assumptions about flips."""

    def __init__(
        self, opinions: Sequence[np.ndarray], labels: np.ndarray, weights: np.ndarray
    ) -> None:
        self.n_classes = opinions[0].shape[1]
        most_rows = min(_MOST_ROWS, max(_MOST_SCORES // self.n_classes, 50 * self.n_classes))
        rows: slice | np.ndarray = slice(None)
        if len(labels) > most_rows:
            rows = np.random.default_rng(0).choice(len(labels), most_rows, replace=False)
        self.labels, self.weights = labels[rows], weights[rows] / weights[rows].mean()
        self.n_rows = len(self.labels)

        # Centred and scaled, the opinions make a problem that takes few steps.
        self.opinions = np.stack([opinion[rows] for opinion in opinions]).astype(np.float64)
        self.opinions -= np.einsum("mik->mi", self.opinions)[..., np.newaxis] / self.n_classes
        centres = np.einsum("mik->mk", self.opinions) / self.n_rows
        self.opinions -= centres[:, np.newaxis]
        self.spreads = np.maximum(self.opinions.std(axis=(1, 2)), _LEAST_SPREAD)
        self.opinions /= self.spreads[:, np.newaxis, np.newaxis]
        self.centres = centres / self.spreads[:, np.newaxis]
        self.counts = np.bincount(self.labels, self.weights, self.n_classes)

    def fit(
        self,
        flips: np.ndarray | None = None,
        *,
        spread: np.ndarray | None = None,
        pairs: np.ndarray | None = None,
        start: Blend | None = None,
    ) -> Blend:
        """Fit a blend, given `flips` (by default none) and any further flips to estimate.

        `spread` adds one odds of being flipped, shared among each class's wrong labels as its row
        says. The mask `pairs` adds one more for each (true class, label) that it marks.
        """
        n_opinions, k = len(self.opinions), self.n_classes
        known_odds = np.eye(k) if flips is None else flips
        pairs = np.zeros((k, k), dtype=bool) if pairs is None else pairs
        wrong = np.zeros((k, k)) if spread is None else spread
        # A class with few rows keeps the offset that its scores imply.
        offset_ridge = 2 / (1 + self.counts)
        offset_step = 1 / np.sqrt((self.counts + 5) / self.n_rows)

        def evaluate(x: np.ndarray) -> tuple[Blend, np.ndarray]:
            factors, shifts = x[:n_opinions], x[n_opinions : n_opinions + k] * offset_step
            extra = np.zeros((k, k))
            extra[pairs] = x[n_opinions + k + 1 :] * _PAIR_STEP
            odds = known_odds + x[n_opinions + k] * wrong + extra
            totals = odds.sum(axis=1, keepdims=True)
            chances = odds / totals
            by_label = np.ascontiguousarray(chances.T) + _LEAST_CHANCE
            loss, by_factor, by_shift, by_flip, curvature = _likelihood(
                self.opinions, factors, shifts, by_label, self.labels, self.weights
            )
            by_odds = (by_flip.T - (by_flip.T * chances).sum(axis=1, keepdims=True)) / totals
            offsets = shifts - factors @ self.centres
            pull = offset_ridge * offsets
            loss += (_FACTOR_RIDGE * factors @ factors + pull @ offsets) / 2
            gradient = np.concatenate(
                [
                    by_factor + _FACTOR_RIDGE * factors - self.centres @ pull,
                    (by_shift + pull) * offset_step,
                    [(by_odds * wrong).sum()],
                    by_odds[pairs] * _PAIR_STEP,
                ]
            )
            shares = factors / max(factors.sum(), 1e-12)
            evidence = (extra / totals) ** 2 * curvature.T / 2
            blend = Blend(factors / self.spreads, shares, offsets, chances, loss, evidence, x)
            return blend, gradient

        def objective(x: np.ndarray) -> tuple[float, np.ndarray]:
            blend, gradient = evaluate(x)
            return blend.loss / self.n_rows, gradient / self.n_rows

        first = np.zeros(n_opinions + k + 1 + pairs.sum())
        if start is None:
            log_priors = np.log(self.counts + 1)
            first[:n_opinions] = 1.5 / n_opinions * self.opinions.std(axis=(1, 2))
            first[n_opinions : n_opinions + k] = (log_priors - log_priors.mean()) / offset_step
        else:
            first[: n_opinions + k + 1] = start.solution[: n_opinions + k + 1]
        # Starting a little inside the bounds avoids the steep slope at odds of exactly 0.
        first[n_opinions + k] = wrong.any() * max(first[n_opinions + k], 0.1)
        bounds = [(0, np.inf)] * n_opinions + [(-np.inf, np.inf)] * k
        bounds += [(0, 0 if spread is None else _HIGHEST_ODDS / spread.max())]
        bounds += [(0, _HIGHEST_ODDS / _PAIR_STEP)] * pairs.sum()
        found = minimise(objective, first, bounds, maxiter=100, ftol=0.003 / self.n_rows)
        return evaluate(found.x)[0]


def _likelihood(
    opinions: np.ndarray,
    factors: np.ndarray,
    shifts: np.ndarray,
    chances_by_label: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the loss, its slope in each of the three parameters, and the last's curvature."""
    n_opinions, n_rows, k = opinions.shape
    sums = np.zeros(n_opinions), np.zeros(k), np.zeros((k, k)), np.zeros((k, k))
    given = np.empty(n_rows)
    for rows in slices(n_rows, 1 + _SCORES_PER_BLOCK // k):
        odds = np.empty((len(labels[rows]), k))
        _blend(opinions, rows.start, factors, shifts, odds)
        np.exp(odds, out=odds)  # numpy's takes many at once, and a kernel's only one
        _add_slopes(opinions, rows.start, odds, chances_by_label, labels, weights, given, sums)
    return -np.einsum("i,i", weights, np.log(given)), *sums


@summing_kernel
def _blend(
    opinions: np.ndarray, first: int, factors: np.ndarray, shifts: np.ndarray, scores: np.ndarray
) -> None:
    """Write the blended scores of the rows from `first` on, less each row's highest."""
    for i in range(len(scores)):
        for c in range(scores.shape[1]):
            scores[i, c] = shifts[c]
    for m in range(len(factors)):
        opinion, factor = opinions[m, first:], factors[m]
        for i in range(len(scores)):
            for c in range(scores.shape[1]):
                scores[i, c] += factor * opinion[i, c]
    subtract_row_maxima(scores)


@summing_kernel
def _add_slopes(
    opinions: np.ndarray,
    first: int,
    odds: np.ndarray,
    chances_by_label: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    given: np.ndarray,
    sums: tuple[np.ndarray, ...],
) -> None:
    """Write the chance of each given label, and add to the `sums` that `_likelihood` returns."""
    by_factor, by_shift, by_flip, curvature = sums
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
            by_flip[label, c] -= weight * ratio
            curvature[label, c] += weight * ratio**2
    for m in range(len(by_factor)):
        opinion, total = opinions[m, first:], 0.0
        for i in range(len(odds)):
            for c in range(odds.shape[1]):
                total += odds[i, c] * opinion[i, c]
        by_factor[m] += total
