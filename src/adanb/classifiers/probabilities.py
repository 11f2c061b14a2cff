"""Scores as probabilities. numpy is slow along a short last axis, so these are kernels."""

import numpy as np

from adanb.classifiers.compiling import lean_kernel


def log_softmax(scores: np.ndarray) -> np.ndarray:
    shifted = _below_top(scores)
    return shifted - np.log(row_sums(np.exp(shifted)))[:, np.newaxis]


def softmax(scores: np.ndarray) -> np.ndarray:
    proba = _below_top(scores)
    np.exp(proba, out=proba)
    proba /= row_sums(proba)[:, np.newaxis]
    return proba


def row_sums(matrix: np.ndarray) -> np.ndarray:
    return np.einsum("ij->i", matrix)


def _below_top(scores: np.ndarray) -> np.ndarray:
    shifted = np.array(scores, dtype=np.float64, order="C")
    _subtract_row_maxima(shifted)
    return shifted


@lean_kernel
def _subtract_row_maxima(scores: np.ndarray) -> None:
    for i in range(len(scores)):
        top = scores[i, 0]
        for label in range(1, scores.shape[1]):
            top = max(top, scores[i, label])
        for label in range(scores.shape[1]):
            scores[i, label] -= top
