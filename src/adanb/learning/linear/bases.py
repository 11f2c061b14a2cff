"""Rows as a few hundred numbers, in which a smooth function of the cells is linear."""

import numpy as np

from adanb._utils.arrays import slices
from adanb.learning.core.base import Rows
from adanb.learning.core.blas import one_blas_thread
from adanb.learning.linear.terms import Terms

_COMPONENTS = 100
_LANDMARKS = 300
_MOST_CELLS = 50_000_000  # of a basis; a longer table gets a narrower one
_SAMPLED_ROWS = 5000
_ROWS_PER_BLOCK = 20_000
_LEAST_EIGENVALUE = 1e-6  # beside the largest


def find_bases(data: Rows) -> list[np.ndarray]:
    """Return principal components, and a radial kernel's Nyström features. Rows must be shuffled.

    Each is (n_rows, any), with rows of length 1 on average.
    """
    widest = max(_MOST_CELLS // len(data), 10)
    with one_blas_thread():
        parts = [_components(data, min(_COMPONENTS, widest))]
        if data.sparse is not None:
            from sklearn.utils.extmath import randomized_svd

            _, _, axes = randomized_svd(
                data.sparse[:_SAMPLED_ROWS], min(_COMPONENTS, widest), random_state=0
            )
            parts.append(_standardised(data.sparse @ axes.T))
        parts = [part for part in parts if part.any()]
        if not parts:
            return []
        return [*parts, _radial(_standardised(np.hstack(parts)), min(_LANDMARKS, widest))]


def _components(data: Rows, most: int) -> np.ndarray:
    sample = data.take(slice(_SAMPLED_ROWS))
    terms = Terms.fit(sample)
    cells = terms.transform(sample.values)
    if not cells.size:
        return np.zeros((len(data), 0))
    cells -= cells.mean(axis=0)
    axes = np.linalg.eigh(cells.T @ cells)[1][:, -most:]
    blocks = [
        terms.multiply(data.values[rows], axes) for rows in slices(len(data), _ROWS_PER_BLOCK)
    ]
    return _standardised(np.concatenate(blocks))


def _radial(points: np.ndarray, n_landmarks: int) -> np.ndarray:
    landmarks = points[:n_landmarks]

    def kernel(rows: np.ndarray) -> np.ndarray:
        logs = 2 * rows @ landmarks.T - (landmarks**2).sum(axis=1)
        logs -= (rows**2).sum(axis=1, keepdims=True)
        return np.exp(logs, out=logs)

    values, vectors = np.linalg.eigh(kernel(landmarks.astype(np.float64)))
    kept = values > _LEAST_EIGENVALUE * values[-1]
    whitening = (vectors[:, kept] / np.sqrt(values[kept])).astype(np.float32)
    return _standardised(kernel(points) @ whitening)


def _standardised(points: np.ndarray) -> np.ndarray:
    points = (points - points.mean(axis=0)).astype(np.float32)
    return points / (np.sqrt(np.einsum("ij,ij->i", points, points).mean()) or 1)
