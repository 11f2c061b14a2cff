"""Fitting any classifier both on folds and on all rows."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from adanb._utils.threads import Threads
from adanb.learning.core.base import Rows, ScoringClassifier
from adanb.learning.core.folds import Fold, make_folds
from adanb.learning.core.members import fit_member, member_log_proba, member_proba, seeded_clone
from adanb.learning.core.row_scores import GivenLabels, RowScores
from adanb.learning.core.thresholded import ThresholdedClassifier

_FEWEST_ROWS = 20  # to score out of fold


class CrossFit:
    """One classifier on one table. Use it in a `with` block, which ends its threads.

    A classifier that can share work between its fits, or that scores rows in a way of its own,
    has a method `cross_fit(data, seed, n_jobs)` that returns a subclass.
    """

    most_fold_rows = np.inf  # a fold's model trains on a sample of this size

    def __init__(self, estimator: Any, data: Rows, seed: int, n_jobs: int | None) -> None:
        self.estimator, self.data, self.seed = seeded_clone(estimator, seed), data, seed
        # Other libraries' classifiers have threads of their own, and may not be safe in ours.
        self.threads = Threads(n_jobs if isinstance(estimator, ScoringClassifier) else None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.threads.__exit__(*error)

    def fit(self) -> Any:
        """Return the plain model: fitted to all rows as they were given."""
        return fit_member(self.estimator, self.data, self.seed)

    def refit(
        self,
        sample_weight: np.ndarray,
        transition_matrix: np.ndarray | None,
        shortlist: list[str] | None,
    ) -> Any:
        """Return a model of the rows as a filter weighted them. `NoiseReport` has the arguments."""
        return fit_member(self.estimator, self.data.reweighted(sample_weight), self.seed)

    def fit_voter(self, data: Rows) -> Any:
        """Return a model whose scores are to be blended with others."""
        voter = self.estimator
        if isinstance(voter, ThresholdedClassifier):
            voter = clone(voter).set_params(class_weight=None)
        return fit_member(voter, data, self.seed)

    def oof_scores(self) -> RowScores:
        """Score each row by a model that trained on neither it nor a copy of it."""
        data = self.data.without_copies
        folds = make_folds(data.labels, data.groups, self.seed)
        if not folds or len(data) < _FEWEST_ROWS or len(data.classes) < 2:
            return RowScores(self.data.given, [])
        scores, importances = self._score_folds(data, folds)
        return RowScores(self.data.given, [scores[self.data.distinct.places]], importances)

    def held_out_scores(self, rows: np.ndarray, sample_weight: np.ndarray) -> np.ndarray:
        """Score only `rows`, by voters trained on the other folds as a filter weighted them."""
        distinct = self.data.distinct
        weights = distinct.weigh(self.data.weights * sample_weight)
        data, places = replace(self.data.without_copies, weights=weights), distinct.places[rows]
        folds = make_folds(data.labels, data.groups, self.seed)
        folds = [Fold(train, held[np.isin(held, places)]) for train, held in folds]
        return self._score_folds(data, [fold for fold in folds if len(fold.held)])[0][places]

    def _score_folds(self, data: Rows, folds: list[Fold]) -> tuple[np.ndarray, np.ndarray | None]:
        """Return scores, of which only the held-out rows' are set, and the columns' importances."""
        scores = np.empty((len(data), len(data.classes)), dtype=np.float32)

        def score(fold: Fold) -> np.ndarray | None:
            model = self.fit_voter(data.take(fold.sampled(self.seed, self.most_fold_rows).train))
            scores[fold.held] = member_log_proba(model, data.take(fold.held), data)
            return _importances(model)

        return scores, self.threads.map(score, folds, "Judging")[0]

    def in_sample_scores(self, model: Any) -> RowScores:
        """Score each row by the plain `model`, as the paper's rule does."""
        data = self.data
        with np.errstate(divide="ignore"):
            scores = np.log(member_proba(model, data, data))
        return RowScores(
            GivenLabels(data.classes, data.labels, data.weights), [scores], _importances(model)
        )


def cross_fit(estimator: Any, data: Rows, seed: int, n_jobs: int | None = -1) -> CrossFit:
    if hasattr(estimator, "cross_fit"):
        return estimator.cross_fit(data, seed, n_jobs)
    return CrossFit(estimator, data, seed, n_jobs)


def fit_and_score(
    estimator: Any, data: Rows, seed: int, *, in_sample: bool = False
) -> tuple[Any, RowScores]:
    """Return the plain model, and its scores for the training rows."""
    with cross_fit(estimator, data, seed) as part:
        if in_sample:
            scores = part.in_sample_scores(model := part.fit())
        else:
            scores, model = part.oof_scores(), part.fit()
    if isinstance(model, ThresholdedClassifier):
        model.fit_decision(data)
    return model, scores


def _importances(model: Any) -> np.ndarray | None:
    is_ours = isinstance(model, ScoringClassifier)
    return getattr(model, "feature_importances_", None) if is_ours else None
