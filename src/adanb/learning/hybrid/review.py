"""Learning from the rows that a person checks."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_consistent_length

from adanb.learning.core.base import Rows
from adanb.learning.core.members import draw_seed
from adanb.learning.hybrid.classifiers import NBAdaClassifier
from adanb.learning.hybrid.reviewing import start_review
from adanb.learning.noise.checks import Checks, Rate
from adanb.learning.noise.report import index_of


class LabelReview:
    """Choose rows for a person to check, and correct the other labels from the answers.

    Labels alone cannot show a mistake that follows a pattern, as a model learns it too. A few
    checked rows can. Rows are positions in `X`, from 0, whatever its index.

    Parameters
    ----------
    X, y : as for `NBAdaClassifier.fit`
    annotators : array of shape (n_rows,) or None
        Who gave each label. Rows of `X` that are equal are then votes on one item.
    random_state : int, RandomState or None
    groups : array of shape (n_rows,) or None
        Inner folds never split one of them.
    n_jobs : int or None
        Threads; -1 is all cores.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> X, truth = load_breast_cancer(return_X_y=True)
    >>> y = np.where(X[:, 1] > 22, 1, truth)  # a mistake that follows a pattern
    >>> review = LabelReview(X, y)
    >>> for _ in range(3):
    ...     rows = review.next_rows(30)
    ...     review.record(rows, truth[rows])
    >>> estimate, low, high = review.noise_rate()
    >>> bool(low < (y != truth).mean() < high)
    True
    >>> bool((review.best_labels() != truth).sum() < (y != truth).sum() / 2)
    True
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        annotators: Any = None,
        random_state: Any = 0,
        *,
        groups: Any = None,
        n_jobs: int | None = -1,
    ) -> None:
        self._data, self._index = Rows.read(X, y, groups=groups), index_of(X)
        check_consistent_length(self._data.labels, annotators)
        self._annotators = None if annotators is None else np.asarray(annotators).ravel()
        self._seed, self._n_jobs = draw_seed(random_state), n_jobs
        self._review = start_review(self._data, self._annotators, self._seed, n_jobs)
        self._round, self._drawn = 0, np.arange(0)  # the last batch, and its random rows
        self.classes_ = self._data.classes

    def next_rows(self, n: int) -> np.ndarray:
        """Return up to `n` unchecked rows: the likeliest wrong, and then some drawn at random.

        Check them all, or the rate will lean toward those that you chose.
        """
        if n < 0:
            raise ValueError(f"n must not be negative; got {n}.")
        batch = self._review.next_batch(n)
        self._round, self._drawn = self._review.next_round, batch.random
        return np.concatenate(batch)

    def record(self, rows: Any, labels: Any) -> None:
        """Take in the true labels of any rows. A missing label leaves its row unchecked."""
        rows, labels = np.ravel(rows), _as_objects(labels)
        check_consistent_length(rows, labels)
        n_rows = len(self._data)
        if len(rows) and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= n_rows):
            raise ValueError(f"rows must be positions from 0 to {n_rows - 1}.")
        rows, labels = rows[pd.notna(labels)], labels[pd.notna(labels)]
        code_of = {name: code for code, name in enumerate(_as_objects(self.classes_))}
        earlier = self._review.checks
        known = dict(zip(earlier.rows.tolist(), earlier.labels.tolist(), strict=True))
        for row, label in zip(rows.tolist(), labels, strict=True):
            if label not in code_of:
                raise ValueError(f"Row {row}: {label!r} is not one of the classes.")
            if known.setdefault(row, code_of[label]) != code_of[label]:
                raise ValueError(f"Row {row} was already checked as another class.")
        new, codes = np.array(list(known.items()), dtype=np.int64).reshape(-1, 2)[len(earlier) :].T
        is_random = np.isin(new, self._drawn)
        self._review.add(Checks(new, codes, np.full(len(new), self._round), n_rows * is_random))

    def noise_rate(self) -> Rate:
        """Return the share of given labels that are wrong, as `(estimate, low, high)`.

        The 95% interval comes from the rows that `next_rows` drew at random. Until one is checked,
        it only allows for every unchecked label being right or wrong.
        """
        return self._review.rate()

    def expected_mistakes(self, rows: Any) -> tuple[int, int, int]:
        """Return how many mistakes checking `rows` should find, as `(estimate, low, high)`."""
        return self._review.forecast(np.asarray(rows, dtype=np.int64))

    def best_labels(self) -> np.ndarray:
        """Return a label for each row: the checked one, or else the likeliest."""
        return self.classes_[self._review.best_labels()]

    def annotator_errors(self) -> pd.Series:
        """Return each annotator's estimated share of wrong labels."""
        if self._annotators is None:
            raise ValueError("This review has no `annotators`.")
        names = pd.factorize(self._annotators, use_na_sentinel=False)[1]
        rates = self._review.votes.error_rates(self._review.proba)
        return pd.Series(rates, names, name="error_rate")

    def fit_model(self, **params: Any) -> NBAdaClassifier:
        """Return NB+ADA, with these parameters, trained on each row's likely true labels."""
        model = NBAdaClassifier(random_state=self._seed, n_jobs=self._n_jobs).set_params(**params)
        return model.fit_encoded(self._data, replace(self._review.report(), index=self._index))


def _as_objects(labels: Any) -> np.ndarray:
    """pandas converts NumPy's arrays, since NumPy would turn dates into integers."""
    if isinstance(labels, np.ndarray):
        labels = pd.Series(labels.ravel())
    return np.ravel(np.asarray(labels, dtype=object))
