"""Ridge logistic regression on sparse columns, beside the scores of the dense ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack

from adanb.learning.core.base import Rows
from adanb.learning.core.optimising import minimise
from adanb.learning.core.probabilities import log_softmax

_PENALTY = 0.15  # for rows of length 1
_MOST_COEFFICIENTS = 400_000  # the commonest columns are kept
_STOPPING = {"maxiter": 40, "maxcor": 5, "ftol": 1e-4}
_DENSE_SCALE = 0.1  # so that the dense scores are about as large as a sparse row


@dataclass
class SparseLogistic:
    columns: np.ndarray
    coefficients: np.ndarray  # (len(columns), n_classes)
    dense_coefficients: np.ndarray  # (n_classes, n_classes)
    offsets: np.ndarray

    @classmethod
    def fit(cls, data: Rows, dense_scores: np.ndarray) -> Self:
        assert data.sparse is not None
        k = len(data.classes)
        counts = np.bincount(data.sparse.indices, minlength=data.sparse.shape[1])
        columns = np.sort(np.argsort(-counts, kind="stable")[: _MOST_COEFFICIENTS // k])
        sparse = data.sparse[:, columns].astype(np.float64)
        length = np.sqrt(sparse.data @ sparse.data / len(data)) or 1
        dense = np.column_stack([_DENSE_SCALE * _finite(dense_scores), np.ones(len(data))])
        cells = hstack([sparse / length, csr_array(dense)], "csr")
        weights, own = data.weights / data.weights.mean(), (np.arange(len(data)), data.labels)

        def penalised_loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            log_proba = log_softmax(cells @ flat.reshape(-1, k))
            residuals = np.exp(log_proba) * weights[:, np.newaxis]
            residuals[own] -= weights
            loss = _PENALTY * (flat @ flat) / 2 - weights @ log_proba[own]
            return loss, (cells.T @ residuals).ravel() + _PENALTY * flat

        found = minimise(penalised_loss, np.zeros(cells.shape[1] * k), None, **_STOPPING)
        by_term, by_score, offsets = np.split(found.x.reshape(-1, k), [len(columns), -1])
        return cls(columns, by_term / length, by_score * _DENSE_SCALE, offsets[0])

    def scores(self, sparse: csr_array, dense_scores: np.ndarray) -> np.ndarray:
        dense = _finite(dense_scores) @ self.dense_coefficients
        return sparse[:, self.columns] @ self.coefficients + dense + self.offsets


def _finite(scores: np.ndarray) -> np.ndarray:
    """Return log-probabilities up to a constant a row, above a floor that absent classes have."""
    return np.maximum(scores - scores.max(axis=1, keepdims=True), -20)
