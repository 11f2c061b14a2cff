"""Scores as probabilities. numpy is slow along a short last axis, so these are kernels."""

import numpy as np

from adanb.learning.jit.decorators import lean_kernel, summing_kernel


def log_softmax(scores: np.ndarray) -> np.ndarray:
    shifted = _below_top(scores)
    return shifted - np.log(np.einsum("ij->i", np.exp(shifted)))[:, np.newaxis]


def softmax(scores: np.ndarray) -> np.ndarray:
    proba = _below_top(scores)
    np.exp(proba, out=proba)
    normalise(proba)
    return proba


def _below_top(scores: np.ndarray) -> np.ndarray:
    shifted = np.array(scores, dtype=np.float64, order="C")
    subtract_row_maxima(shifted)
    return shifted


@summing_kernel
def normalise(odds: np.ndarray) -> None:
    """Scale each row, in place, to sum to 1."""
    for i in range(len(odds)):
        total = 0.0
        for label in range(odds.shape[1]):
            total += odds[i, label]
        for label in range(odds.shape[1]):
            odds[i, label] /= total


@lean_kernel
def subtract_row_maxima(scores: np.ndarray) -> None:
    for i in range(len(scores)):
        top = scores[i, 0]
        for label in range(1, scores.shape[1]):
            top = max(top, scores[i, label])
        for label in range(scores.shape[1]):
            scores[i, label] -= top
