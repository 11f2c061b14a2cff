"""Each row's chance of being mislabelled, by Bayes' rule."""

from dataclasses import dataclass

import numpy as np

from adanb.learning.core.blas import one_blas_thread
from adanb.learning.core.calibration import Calibrator
from adanb.learning.core.probabilities import log_softmax, normalise, softmax
from adanb.learning.core.row_scores import GivenLabels
from adanb.learning.noise.estimation import Slips, estimate_slips, scale_slips

# Probabilities allow this chance that the rate is at its lower limit, not at the best fit.
_CAUTION = 0.15
_LEAST_UNSEEN_RATE = 0.01  # of slips between any classes, beside those measured


@dataclass
class Posterior:
    slips: Slips
    proba: np.ndarray  # (n_rows, n_classes), of the true class, given the cells and the label
    right: np.ndarray  # (n_rows,), the chance that the label is right, given only slips shown
    n_contradicted: float  # labels expected to differ from a class drawn from the cells alone


@one_blas_thread()
def infer_posterior(given: GivenLabels, oof_scores: list[np.ndarray]) -> Posterior:
    """Blend the scores, bound the rate of slips, and weigh each label against its row's cells."""
    labels, weights = given.labels, _count_rows(given, oof_scores[0])
    log_proba = log_softmax(Calibrator(oof_scores, labels, weights).fit().scores(oof_scores))
    slips = estimate_slips(log_proba, labels, weights)
    shares = np.bincount(labels, weights, len(given.classes)) / weights.sum()

    if slips.transition_matrix is None:
        by_cells = np.exp(log_proba, out=log_proba)
        proba = _update(by_cells, labels, _typical_transitions(shares, slips.high / 2))
        return Posterior(slips, proba, np.ones(len(labels)), _count_against(by_cells, labels))

    likely = slips.transition_matrix
    fewest = scale_slips(likely, slips.low / slips.rate)
    # Models that have learned the slips are never sure, and no factor on their scores undoes that.
    undone = np.exp(log_proba) @ np.linalg.pinv(likely)
    oof_scores = [*oof_scores, np.log(np.maximum(undone, _LEAST_UNSEEN_RATE / len(shares)))]
    calibrator = Calibrator(oof_scores, labels, weights)
    by_cells, cautious = (
        softmax(calibrator.fit(matrix).scores(oof_scores)) for matrix in (likely, fewest)
    )

    def with_unseen_slips(rate: float) -> np.ndarray:
        unseen = _typical_transitions(shares, max(rate, _LEAST_UNSEEN_RATE))
        proba = (1 - _CAUTION) * _update(by_cells, labels, likely @ unseen)
        return proba + _CAUTION * _update(cautious, labels, fewest @ unseen)

    right = _of_labels(with_unseen_slips(0), labels)
    proba = with_unseen_slips(slips.high / 2 - slips.rate)
    return Posterior(slips, proba, right, _count_against(by_cells, labels))


def _count_rows(given: GivenLabels, scores: np.ndarray) -> np.ndarray:
    """Return weights that sum to the effective number of rows. Copies count once between them."""
    weights = given.weights / given.weights.max()
    weights *= weights.sum() / (weights**2).sum()
    if given.groups is None:
        return weights
    # Copies share a group, hence a fold, hence their scores.
    keys = np.stack([scores[:, 0], scores[:, -1], given.labels, given.groups])
    order = np.lexsort(keys)
    copies = np.empty(len(order), dtype=np.int64)
    copies[order] = np.append(0, (keys[:, order[1:]] != keys[:, order[:-1]]).any(axis=0).cumsum())
    return weights / np.bincount(copies)[copies]


def _typical_transitions(shares: np.ndarray, rate: float) -> np.ndarray:
    """Return slips at `rate`, for where their direction is unknown.

    A slip is a label drawn at random from the table's, so the classes keep their shares. Equal
    rates for all classes would put a rare class's rows first, right or wrong.
    """
    redrawn = rate / max(1 - shares @ shares, rate, 1e-12)
    return (1 - redrawn) * np.eye(len(shares)) + redrawn * shares + 1e-12


def _update(by_cells: np.ndarray, labels: np.ndarray, transitions: np.ndarray) -> np.ndarray:
    proba = by_cells * transitions.T[labels]
    normalise(proba)
    return proba


def _of_labels(proba: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return proba[np.arange(len(proba)), labels]


def _count_against(proba: np.ndarray, labels: np.ndarray) -> float:
    return float((1 - _of_labels(proba, labels)).sum())
