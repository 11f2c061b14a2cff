"""The rounds of boosting.

SAMME and SAMME.R are from Zhu, Zou, Rosset and Hastie, "Multi-class AdaBoost" (2009). M1 is
Algorithm 1 of Ahammed, Harangi and Hajdu (2021). Each is scaled here so that a class's summed
votes estimate its log-probability, up to a constant; they then share one weight update.
"""

from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from adanb.learning.boosting.hyperparameters import Hyperparameters
from adanb.learning.boosting.learners import EstimatorLearner, Fitted, TreeLearner
from adanb.learning.boosting.weights import SMALLEST_WEIGHT, log_scores, reweigh, tally

# Algorithm 1 retries for ever, which never ends for stumps on 26 classes.
MAX_TRIES = 10
_ROUNDING = 1e-9


class Round(NamedTuple):
    model: Any  # a `TreePredictor`, or a fitted estimator
    weight: float
    error: float
    importances: np.ndarray | None


def boost(
    learner: TreeLearner | EstimatorLearner,
    weights: np.ndarray,
    settings: Hyperparameters,
    seed: int,
) -> Iterator[Round]:
    """Yield rounds until another would add nothing. `weights` are positive, one a row."""
    n_rows = max(len(weights), min(weights.sum(), 1e12))  # a weight counts as that many rows
    weights = weights / weights.max()
    weights = np.maximum(weights / weights.sum(), SMALLEST_WEIGHT)
    rng = np.random.default_rng(seed)
    resamples = settings.algorithm == "M1" or not learner.takes_weights
    is_random = learner.is_random or resamples
    chance_error = 1 - 1 / learner.n_classes - _ROUNDING
    worst_error = {"SAMME": chance_error, "M1": 0.5 - _ROUNDING, "SAMME.R": np.inf}

    for n_rounds in count():
        for _ in range(MAX_TRIES if is_random else 1):
            fitted, totals = _fit_once(learner, weights, resamples, rng)
            votes = (np.arange(len(totals)), fitted.class_weights.argmax(axis=1))
            error = float(1 - totals[votes].sum() / totals.sum())
            is_useful = fitted.is_informative and error < worst_error[settings.algorithm]
            if is_useful:
                break
        # A first learner too weak for M1, yet above chance, is better than no model at all.
        if not is_useful and (n_rounds or not fitted.is_informative or error >= chance_error):
            return

        if settings.algorithm == "SAMME.R":
            scores = log_scores(fitted.class_weights, settings.smoothing / len(weights))
            weight = float(settings.learning_rate)
        else:
            scores = np.zeros(totals.shape)
            scores[votes] = 1
            # A learner with no errors would get an infinite vote; count half a row as wrong.
            odds = (1 - error) / error if error > 0 else 2 * n_rows
            if settings.algorithm == "SAMME" or not is_useful:
                odds *= learner.n_classes - 1
            weight = settings.learning_rate * float(np.log(odds))
        yield Round(learner.keep(fitted, scores), weight, error, learner.importances(fitted))
        if not is_useful or (error == 0 and not is_random):
            return
        reweigh(weights, fitted.leaves, learner.labels, totals, scores, weight)


def _fit_once(
    learner: TreeLearner | EstimatorLearner,
    weights: np.ndarray,
    resamples: bool,
    rng: np.random.Generator,
) -> tuple[Fitted, np.ndarray]:
    """Fit the learner, and total the weight of each class in its leaves over all rows."""
    n_rows, seed = len(weights), int(rng.integers(2**63))
    resampled = None
    if resamples:
        resampled = np.repeat(np.arange(n_rows), rng.multinomial(n_rows, weights / weights.sum()))
    fitted = learner.fit(weights, resampled, seed)
    if isinstance(learner, TreeLearner) and not resamples:
        return fitted, fitted.class_weights
    return fitted, tally(fitted.leaves, learner.labels, weights, *fitted.class_weights.shape)
