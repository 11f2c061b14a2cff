"""A model of the true label, learned from the few rows whose true label is known.

It starts from what the given labels alone suggest, and adds to those log-probabilities:

- a factor for each classifier's out-of-fold scores, and a bonus for the given label;
- a term for each pair of given and true class;
- a function of the cells for each true class: a Gaussian process with linear and radial parts;
- such a function for the bonus, since mistakes gather in some parts of a table.

Every term has a Gaussian prior about 0, so with no checks nothing changes. The marginal
likelihood sets each function's scale (MacKay, 1992): one that does not help fades away.

Then a linear classifier learns the corrected labels of all rows, and the model is fitted again with
its scores too. That lets the many unchecked rows sharpen what the few checked ones began.
"""

from collections.abc import Sequence

import numpy as np

from adanb.learning.core.blas import one_blas_thread
from adanb.learning.core.folds import N_FOLDS
from adanb.learning.core.optimising import minimise
from adanb.learning.core.probabilities import log_softmax, softmax

# Prior deviations, in log-odds.
_FACTOR = 0.3
_BONUS = 2.0
_PAIR = 1.0
_FUNCTION = 2.0  # at the start
_PRIOR_EVIDENCE = 1.0  # for that start, in well-determined coefficients
_RESCALINGS = 2
LEAST_SCORE = -10.0  # of a classifier's log-probabilities
_MOST_CHECKS = 3000  # more are thinned out
_STOPPING = {"maxiter": 40, "ftol": 1e-6}


def correct_labels(
    log_prior: np.ndarray,
    scores: Sequence[np.ndarray],
    given: np.ndarray,
    bases: Sequence[np.ndarray],
    checked: np.ndarray,
    truth: np.ndarray,
) -> np.ndarray:
    """Return each row's probability of each true class, given the `truth` of the rows `checked`.

    `log_prior` and each of `scores` are (n_rows, n_classes). Each of `bases` is (n_rows, any),
    with rows of about unit length, and spans one part of the function of the cells.
    """
    k = log_prior.shape[1]
    is_given = np.eye(k, dtype=np.float32)[given]
    signals = [_BONUS * is_given, *(_FACTOR * each for each in scores)]
    blocks = [_PAIR * np.column_stack([is_given, np.ones(len(given), np.float32)]), *bases]
    step = -(-len(checked) // _MOST_CHECKS)
    rows, labels = checked[::step], truth[::step]

    def infer(signals: np.ndarray) -> np.ndarray:
        factors, by_block = _fit(
            log_prior[rows], signals[rows], [block[rows] for block in blocks], given[rows], labels
        )
        effects = sum(b @ each.astype(b.dtype) for b, each in zip(blocks, by_block, strict=True))
        proba = softmax(_logits(log_prior, signals, factors, np.asarray(effects), given))
        proba[checked] = np.eye(k)[truth]
        return proba

    with one_blas_thread():
        proba = infer(np.stack(signals, axis=2))
        if bases:
            refitted = _discriminate(bases[0], proba.argmax(axis=1), proba.max(axis=1), k)
            proba = infer(np.stack([*signals, _FACTOR * refitted], axis=2))
    return proba


def _discriminate(
    points: np.ndarray, labels: np.ndarray, weights: np.ndarray, k: int
) -> np.ndarray:
    """Return out-of-fold log-probabilities of a shrunk linear discriminant. Rows are shuffled."""
    width, members = (
        points.shape[1],
        (np.eye(k)[labels] * weights[:, np.newaxis]).astype(np.float32),
    )
    folds = [slice(fold, None, N_FOLDS) for fold in range(N_FOLDS)]
    sums = [
        (
            members[f].sum(axis=0),
            members[f].T @ points[f],
            (points[f].T * members[f].sum(axis=1)) @ points[f],
        )
        for f in folds
    ]
    scores = np.empty((len(points), k))
    for fold, held in enumerate(folds):
        sizes, totals, squares = (
            np.sum(each, axis=0, dtype=float) - each[fold] for each in zip(*sums, strict=True)
        )
        means = totals / (sizes[:, np.newaxis] + 1)
        # The prior is worth one row for each coordinate, and rows have length 1.
        covariance = (squares - means.T @ totals + np.eye(width)) / (sizes.sum() + width)
        slopes = np.linalg.solve(covariance, means.T)
        scores[held] = (
            points[held] @ slopes + np.log(sizes + 1) - (means.T * slopes).sum(axis=0) / 2
        )
    return np.maximum(log_softmax(scores), LEAST_SCORE)


def _logits(
    start: np.ndarray,
    signals: np.ndarray,
    factors: np.ndarray,
    effects: np.ndarray,
    given: np.ndarray,
) -> np.ndarray:
    """`effects` has a column for each class, and a last one for the given label."""
    logits = start + np.einsum("ikm,m->ik", signals, factors) + effects[:, :-1]
    logits[np.arange(len(given)), given] += effects[:, -1]
    return logits


def _fit(
    start: np.ndarray,
    signals: np.ndarray,
    blocks: list[np.ndarray],
    given: np.ndarray,
    truth: np.ndarray,
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return the likeliest factors, and each block's coefficients as (its width, n_classes + 1)."""
    (_, k, n_signals), rows = signals.shape, np.arange(len(truth))
    basis = np.hstack(blocks).astype(np.float64)
    block_of = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    scales = np.full((len(blocks), 2), _FUNCTION)  # for the classes, and for the bonus
    scales[0] = 1

    def deviations() -> np.ndarray:
        return np.repeat(scales[block_of], [k, 1], axis=1)

    def log_proba(flat: np.ndarray) -> np.ndarray:
        effects = basis @ (flat[n_signals:].reshape(-1, k + 1) * spread)
        return log_softmax(_logits(start, signals, flat[:n_signals], effects, given))

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_proba(flat)
        errors = np.exp(logs)
        errors[rows, truth] -= 1
        by_effect = basis.T @ np.column_stack([errors, errors[rows, given]]) * spread
        gradient = np.append(np.einsum("ikm,ik->m", signals, errors), by_effect)
        return flat @ flat / 2 - logs[rows, truth].sum(), gradient + flat

    flat = np.zeros(n_signals + basis.shape[1] * (k + 1))
    for rescaling in range(_RESCALINGS + 1):
        spread = deviations()
        flat = minimise(loss, flat, None, **_STOPPING).x
        coefficients = flat[n_signals:].reshape(-1, k + 1) * spread
        if rescaling == _RESCALINGS:
            break
        proba = np.exp(log_proba(flat))
        variances = proba * (1 - proba)
        # The classes share one curvature, in the k - 1 directions that matter.
        parts = [
            (variances.sum(axis=1) / (k - 1), coefficients[:, :-1], k - 1),
            (variances[rows, given], coefficients[:, -1:], 1),
        ]
        for part, (curvature, found, n_functions) in enumerate(parts):
            scaled = basis * scales[block_of, part] * np.sqrt(curvature)[:, np.newaxis]
            precision = scaled.T @ scaled + np.eye(len(block_of))
            determined = n_functions * np.bincount(block_of, 1 - np.diag(np.linalg.inv(precision)))
            squares = np.bincount(block_of, (found**2).sum(axis=1))
            variance = (squares + _PRIOR_EVIDENCE * _FUNCTION**2) / (determined + _PRIOR_EVIDENCE)
            scales[1:, part] = np.sqrt(variance[1:])
        flat[n_signals:] = (coefficients / deviations()).ravel()
    return flat[:n_signals], np.split(coefficients, np.cumsum(np.bincount(block_of))[:-1])
