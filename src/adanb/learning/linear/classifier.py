"""The linear estimator."""

from typing import Any, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from adanb._utils.threads import Threads
from adanb.learning.core.base import Rows, ScoringClassifier
from adanb.learning.core.blas import one_blas_thread
from adanb.learning.core.features import Features
from adanb.learning.linear.sparse_logistic import SparseLogistic
from adanb.learning.linear.terms import MOST_TERMS, Terms, class_sums

# A larger table is sampled, to about this many cells within these numbers of rows.
_MOST_CELLS = 5_000_000
_FEWEST_ROWS, _MOST_ROWS = 2000, 50_000
_ROWS_A_CLASS = 50  # that sampling leaves, if the class has them
_LEAST_SHRINKAGE = 1e-4


class LinearClassifier(ScoringClassifier):
    """Linear discriminant analysis on mixed columns: Gaussian classes that share a covariance.

    Unlike naive Bayes it allows for correlated columns. The covariance is shrunk towards that of
    unrelated terms, by a prior worth one row for each term, so there is nothing to tune. In the
    hybrids it ranks wrong labels as well as a ridge logistic regression, and needs no iterations.
    Free text and sparse columns have no such covariance, so for them a ridge logistic regression
    follows, on their terms and on these scores.

    Attributes
    ----------
    terms_ : Terms
        The compressed numbers and the indicators that the model is linear in.
    coefficients_ : ndarray of shape (n_terms, n_classes)
    offsets_ : ndarray of shape (n_classes,)

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> LinearClassifier().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.95
    True
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Measure the class means and the covariance. A weight counts as that many rows."""
        return self.fit_encoded(self._read_training(X, y, sample_weight))

    def fit_encoded(self, data: Rows) -> Self:
        data = data.weighted()
        self._fit_dense(_sample(data), data.priors)
        self.sparse_: SparseLogistic | None = None
        if data.sparse is not None:
            self.sparse_ = SparseLogistic.fit(data, self.encoded_scores(data))
        return self

    def _fit_dense(self, data: Rows, priors: np.ndarray) -> None:
        shares = data.weights / data.weights.sum()
        with one_blas_thread():
            self.terms_ = Terms.fit(data)
            terms = self.terms_.transform(data.values)
            centre = shares @ terms
            terms -= centre
            means = class_sums(terms, data.labels, shares, len(priors))
            means /= np.where(priors > 0, data.priors, 1)[:, np.newaxis]
            terms -= means[data.labels]
            terms *= np.sqrt(shares)[:, np.newaxis]

            n_rows, n_terms = max(data.weights.sum(), len(terms)), len(centre)
            shrinkage = max(n_terms / (n_terms + n_rows), _LEAST_SHRINKAGE)
            covariance = (1 - shrinkage) * (terms.T @ terms) + shrinkage * np.eye(n_terms)
            self.coefficients_ = np.ascontiguousarray(cho_solve(cho_factor(covariance), means.T))
        midpoints = np.einsum("kt,tk->k", centre + means / 2, self.coefficients_)
        with np.errstate(divide="ignore"):
            self.offsets_ = np.log(priors) - midpoints

    def encoded_scores(self, features: Features) -> np.ndarray:
        n_terms = len(self.terms_.numeric_columns) + len(self.terms_.indicator_columns)
        if len(self.coefficients_) != n_terms:
            raise ValueError("The coefficients do not match the terms.")
        with one_blas_thread():
            blocks = Threads().map_blocks(
                lambda block, _: self.terms_.multiply(block, self.coefficients_), features.values
            )
        scores = np.concatenate(blocks) + self.offsets_
        return self.sparse_.scores(features.sparse, scores) if self.sparse_ else scores


def _sample(data: Rows) -> Rows:
    """Thin out a large table, rare classes least, and make up for it in the weights."""
    n_rows, n_columns = data.values.shape
    n_terms = n_columns + min(data.encoder.n_categories.sum(), MOST_TERMS)
    wanted = np.clip(_MOST_CELLS // n_terms, _FEWEST_ROWS, _MOST_ROWS)
    if n_rows <= wanted:
        return data
    counts = np.bincount(data.labels)
    chances = np.clip(_ROWS_A_CLASS / np.maximum(counts, 1), wanted / n_rows, 1)[data.labels]
    rows = np.flatnonzero(np.random.default_rng(0).random(n_rows) < chances)
    return data.take(rows).reweighted(wanted / n_rows / chances[rows])
