"""Multinomial naive Bayes on sparse columns. A term counts once a row, however often it stands."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from adanb.learning.core.base import Rows

# A longer row counts as this many terms in all, or one pasted log would outweigh its whole class.
_MOST_TERMS = 500


@dataclass
class TermCounts:
    """Each host column's terms are one distribution for each class."""

    counts: np.ndarray  # (n_terms, n_classes)
    hosts: np.ndarray  # (n_terms,) rising

    @classmethod
    def fit(cls, data: Rows) -> Self:
        shape = len(data), len(data.classes)
        by_class = csr_array((data.weights, data.labels, np.arange(len(data) + 1)), shape)
        return cls((_presence(data.sparse).T @ by_class).toarray(), data.encoder.sparse_hosts)

    def log_likelihoods(self, alpha: float) -> np.ndarray:
        """Return log P(term | class). A term that no training row has says nothing."""
        smoothed, totals = self._smoothed(alpha)
        return np.log(smoothed / totals, out=np.zeros_like(smoothed), where=smoothed > 0)

    def scores(self, sparse: csr_array, alpha: float, exponents: np.ndarray) -> np.ndarray:
        """Return the rows' log-likelihoods, with an exponent for each host column."""
        return _presence(sparse) @ (self.log_likelihoods(alpha) * exponents[self.hosts, np.newaxis])

    def left_out_scores(self, data: Rows, alpha: float) -> dict[int, np.ndarray]:
        """Return training rows' log-likelihoods by host, as if each row had not been counted."""
        smoothed, totals = self._smoothed(alpha)
        own = np.minimum(self.counts, 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            without_own = np.nan_to_num(np.log((smoothed - own) / totals), nan=0, neginf=0)
        # To the other rows, a term of this row alone is unknown.
        is_shared = (self.counts.sum(axis=1) > 1)[:, np.newaxis]
        log_likelihoods, scores = self.log_likelihoods(alpha), {}
        is_own = np.eye(len(data.classes), dtype=bool)[data.labels]
        for host in np.unique(self.hosts).tolist():
            presence, is_heard = _presence(data.sparse), is_shared & (self.hosts == host)[:, None]
            scores[host] = np.where(
                is_own, presence @ (without_own * is_heard), presence @ (log_likelihoods * is_heard)
            )
        return scores

    def _smoothed(self, alpha: float) -> tuple[np.ndarray, np.ndarray]:
        is_known = self.counts.any(axis=1, keepdims=True)
        smoothed = (self.counts + max(alpha, 1e-10)) * is_known
        _, starts, sizes = np.unique(self.hosts, return_index=True, return_counts=True)
        totals = np.repeat(np.add.reduceat(smoothed, starts), sizes, axis=0)
        return smoothed, np.maximum(totals, np.finfo(float).tiny)


def _presence(sparse: csr_array) -> csr_array:
    lengths = np.diff(sparse.indptr)
    amounts = np.repeat(_MOST_TERMS / np.maximum(lengths, _MOST_TERMS), lengths)
    return csr_array((amounts, sparse.indices, sparse.indptr), sparse.shape)
