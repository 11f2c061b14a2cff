"""Each row's chance of being mislabelled, by Bayes' rule."""

from dataclasses import dataclass

import numpy as np

from adanb.core.calibration import Calibrator
from adanb.core.probabilities import log_softmax, normalise, softmax
from adanb.core.row_scores import GivenLabels
from adanb.noise.estimation import Slips, estimate_slips

# Probabilities allow this chance that the rate is at its lower limit, not at the best fit.
_CAUTION = 0.15
_UNSEEN_RATE = 0.01  # of slips between any classes, beside those measured


@dataclass
class Posterior:
    slips: Slips
    proba: np.ndarray  # (n_rows, n_classes), of the true class, given the cells and the label
    n_contradicted: float  # labels expected to differ from a class drawn from the cells alone


def infer_posterior(given: GivenLabels, oof_scores: list[np.ndarray]) -> Posterior:
    """Blend the scores, bound the rate of slips, and weigh each label against its row's cells."""
    labels, weights = given.labels, _count_rows(given, oof_scores[0])
    calibrator = Calibrator(oof_scores, labels, weights)
    plain = calibrator.fit()
    log_proba = log_softmax(plain.scores(oof_scores))
    slips = estimate_slips(log_proba, labels, weights)
    shares = np.bincount(labels, weights, len(given.classes)) / weights.sum()

    if (measured := slips.transition_matrix) is None:
        by_cells = np.exp(log_proba, out=log_proba)
        proba = _update(by_cells, labels, _typical_transitions(shares, slips.high / 2))
    else:
        unseen = _typical_transitions(shares, _UNSEEN_RATE)
        by_cells = softmax(calibrator.fit(measured, start=plain).scores(oof_scores))
        proba = _update(by_cells, labels, measured @ unseen)
        rate = 1 - np.average(_of_labels(proba, labels), weights=weights)
        scale = slips.low / max(rate, slips.low)
        fewest = scale * measured + (1 - scale) * np.eye(len(shares))
        cautious = softmax(calibrator.fit(fewest, start=plain).scores(oof_scores))
        proba += _CAUTION * (_update(cautious, labels, fewest @ unseen) - proba)
    return Posterior(slips, proba, (1 - _of_labels(by_cells, labels)).sum())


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
