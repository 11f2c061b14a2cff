"""Bagging for tables with text columns, which scikit-learn's would turn into plain numbers."""

from typing import Any, Self

import numpy as np

from adanb.learning.core.base import TableClassifier
from adanb.learning.core.features import Features
from adanb.learning.core.members import draw_seed, fit_member, member_proba
from adanb.learning.core.parameters import COUNT, check_parameters


class BaggingClassifier(TableClassifier):
    """Average clones of `estimator`, each fitted to a bootstrap sample (Breiman, 1996).

    Examples
    --------
    >>> from adanb import NaiveBayesClassifier
    >>> X, y = [["sun"], ["rain"]] * 10, ["go", "stay"] * 10
    >>> BaggingClassifier(NaiveBayesClassifier(), random_state=0).fit(X, y).predict(X[:2]).tolist()
    ['go', 'stay']
    """

    def __init__(self, estimator: Any, n_estimators: int = 10, random_state: Any = None) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        check_parameters(self, n_estimators=[COUNT])
        data = self._read_training(X, y, groups=groups)
        rng, n_rows = np.random.default_rng(draw_seed(self.random_state)), len(data.labels)
        self.estimators_ = [
            fit_member(self.estimator, data.resample(rng.integers(n_rows, size=n_rows)), int(seed))
            for seed in rng.integers(2**31, size=self.n_estimators)
        ]
        return self

    def encoded_proba(self, features: Features) -> np.ndarray:
        return np.mean(
            [member_proba(member, features, self) for member in self.estimators_], axis=0
        )
