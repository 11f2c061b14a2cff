"""Sparse columns as a few dense ones, which trees can cut.

Those are the commonest terms, which are chosen without the labels, and what naive Bayes makes of
all the terms. A training row gets that from the other folds, so its own label is not in it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from adanb.learning.core.base import Rows
from adanb.learning.core.features import Features
from adanb.learning.core.folds import make_folds
from adanb.learning.core.probabilities import log_softmax
from adanb.learning.core.term_counts import TermCounts

_COMMON_TERMS = 100
_MOST_CLASSES = 50  # that get a column of scores
_ALPHA = 0.5


@dataclass
class SparseSummary:
    terms: np.ndarray  # (n_common,)
    classes: np.ndarray  # (n_scored,)
    counts: TermCounts

    @classmethod
    def fit_transform(cls, data: Rows, seed: int) -> tuple[Self, np.ndarray]:
        counts = TermCounts.fit(data)
        terms = np.argsort(-counts.counts.sum(axis=1), kind="stable")[:_COMMON_TERMS]
        n_scored = 1 if len(data.classes) == 2 else _MOST_CLASSES
        summary = cls(terms, np.argsort(-data.priors, kind="stable")[:n_scored], counts)
        scores = np.zeros((len(data), len(summary.hosts) - len(terms)))
        for fold in make_folds(data.labels, data.whole_groups, seed):
            others = TermCounts.fit(data.take(fold.train))
            scores[fold.held] = summary._scores(others, data.take(fold.held))
        return summary, summary._join(data, scores)

    def transform(self, features: Features) -> np.ndarray:
        """Return the dense columns, and after them the summary's."""
        return self._join(features, self._scores(self.counts, features))

    @property
    def hosts(self) -> np.ndarray:
        """The dense column that each of the summary's stands for."""
        hosts = self.counts.hosts
        return np.concatenate([hosts[self.terms], np.repeat(np.unique(hosts), len(self.classes))])

    def _scores(self, counts: TermCounts, features: Features) -> np.ndarray:
        columns = np.arange(features.values.shape[1])
        by_host = [
            counts.scores(features.sparse, _ALPHA, columns == h) for h in np.unique(counts.hosts)
        ]
        return np.hstack([log_softmax(scores)[:, self.classes] for scores in by_host])

    def _join(self, features: Features, scores: np.ndarray) -> np.ndarray:
        assert features.sparse is not None
        common = features.sparse[:, self.terms].astype(features.values.dtype).toarray()
        return np.hstack([features.values, common, scores], dtype=features.values.dtype)
