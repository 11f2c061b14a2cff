"""Fitting any classifier both on folds and on all rows."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone

from adanb._utils.threads import Threads
from adanb.core.base import Rows, ScoringClassifier
from adanb.core.folds import Fold, held_rows, make_folds
from adanb.core.members import fit_member, member_log_proba, member_proba, seeded_clone
from adanb.core.row_scores import RowScores
from adanb.core.thresholded import ThresholdedClassifier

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
        """Score each row by a model that did not train on it."""
        data = self.data
        folds = make_folds(data.labels, data.groups, self.seed)
        if not folds or len(data.labels) < _FEWEST_ROWS or len(data.classes) < 2:
            return RowScores(data.given, [])
        held_scores, importances = self.held_out_scores(data, folds)
        scores = np.empty_like(held_scores)
        scores[held_rows(folds)] = held_scores
        return RowScores(data.given, [scores], importances)

    def held_out_scores(
        self, data: Rows, folds: list[Fold]
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Return the held-out rows' scores, fold after fold, and the columns' importances."""

        def score(fold: Fold) -> tuple[np.ndarray, np.ndarray | None]:
            model = self.fit_voter(data.take(fold.sampled(self.seed, self.most_fold_rows).train))
            scores = member_log_proba(model, data.take(fold.held), data).astype(np.float32)
            return scores, _importances(model)

        scores, importances = zip(*self.threads.map(score, folds, "Judging"), strict=True)
        return np.concatenate(scores), importances[0]

    def in_sample_scores(self, model: Any) -> RowScores:
        """Score each row by the plain `model`, as the paper's rule does."""
        with np.errstate(divide="ignore"):
            scores = np.log(member_proba(model, self.data, self.data))
        return RowScores(self.data.given, [scores], _importances(model))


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
