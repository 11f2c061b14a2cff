"""The AdaBoost estimator."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from adanb._utils.progress import progress
from adanb._utils.threads import Threads
from adanb.learning.boosting.hyperparameters import Hyperparameters
from adanb.learning.boosting.learners import EstimatorLearner
from adanb.learning.boosting.rounds import Round, boost
from adanb.learning.boosting.search import FEWEST_ROWS, Search
from adanb.learning.boosting.validation import FitContext
from adanb.learning.boosting.weights import log_scores
from adanb.learning.core.base import Rows, ScoringClassifier, accuracy
from adanb.learning.core.cross_fit import CrossFit
from adanb.learning.core.decision import HeldOut
from adanb.learning.core.features import Features
from adanb.learning.core.folds import Fold, make_folds
from adanb.learning.core.members import draw_seed, member_proba, member_votes
from adanb.learning.core.parameters import ADABOOST, check_parameters
from adanb.learning.core.probabilities import softmax
from adanb.learning.core.row_scores import RowScores, Validation
from adanb.learning.core.thresholded import ThresholdedClassifier

_ROWS_PER_TASK = 8000


class AdaBoostClassifier(ThresholdedClassifier, ScoringClassifier):
    """AdaBoost on its own fast trees, or on any classifier.

    By default it chooses its trees and rounds on held-out training rows, and calibrates its
    probabilities there. Given both `n_estimators` and `max_depth`, or an `estimator`, it searches
    for nothing, and every other "auto" takes the textbook value shown in brackets.

    Parameters
    ----------
    n_estimators : int or "auto" [50]
        The most rounds. Boosting ends sooner if a round is perfect or no better than chance.
    learning_rate : float or "auto" [1.0]
    max_depth : int, None or "auto"
        1 gives stumps; None sets no limit.
    max_features : int, float, "sqrt", "log2", None or "auto" [None]
        The number or share of columns drawn for each split; None is all.
    min_samples_leaf : int or "auto" [1]
    algorithm : {"SAMME", "SAMME.R", "M1", "auto"} ["SAMME"]
        "SAMME" votes for one class and "SAMME.R" with probabilities (Zhu et al., 2009). "M1"
        resamples rows by weight (Ahammed, Harangi and Hajdu, 2021, Algorithm 1).
    estimator : classifier, optional
        Boosted in place of the trees. One that takes no `sample_weight` gets resampled rows.
    random_state : int, RandomState or None
    n_jobs : int or None
        Threads; -1 is all cores. The model does not depend on it.
    class_weight, threshold, pos_label
        As in `NoiseFilteredClassifier`.

    Attributes
    ----------
    settings_ : list of Hyperparameters
        What was grown. A search may blend kinds of tree, which then stand one after the other.
    estimator_weights_, estimator_errors_ : ndarray of shape (n_rounds,)
    feature_importances_ : ndarray of shape (n_columns,)
        Each column's share of the impurity removed, averaged over rounds by their weights.
    estimators_ : list
        The fitted clones of `estimator`; empty for adanb's trees, which are in `trees_`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> stumps = AdaBoostClassifier(n_estimators=50, max_depth=1, random_state=0)
    >>> stumps.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """

    def __init__(
        self,
        n_estimators: int | str = "auto",
        learning_rate: float | str = "auto",
        max_depth: int | str | None = "auto",
        max_features: int | float | str | None = "auto",
        min_samples_leaf: int | str = "auto",
        algorithm: str = "auto",
        estimator: Any = None,
        random_state: Any = None,
        n_jobs: int | None = -1,
        *,
        class_weight: Any = None,
        threshold: Any = None,
        pos_label: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.algorithm = algorithm
        self.estimator = estimator
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.class_weight = class_weight
        self.threshold = threshold
        self.pos_label = pos_label

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Boost. The search never holds out a part of one of the `groups`."""
        data = self._read_training(X, y, sample_weight, groups)
        self.fit_encoded(data).fit_decision(data)
        return self

    def fit_encoded(self, data: Rows) -> Self:
        data, seed = data.weighted(), draw_seed(self.random_state)
        context: FitContext | None
        with Threads(self.n_jobs) as threads:
            if folds := self._search_folds(data, seed):
                context = FitContext.of(data.without_copies, threads, seed)
                return self._fit_by(Search(context, self._given(), folds), data.distinct.places)

            # A table too small to search on gets the least depth at which columns can interact.
            settings = Hyperparameters(**{"max_depth": 2, **self._given()})
            self.settings_, self.offsets_ = [settings], np.log(self._class_factors(data))
            self.validation_: Validation | None = None
            if self.estimator is None:
                context = FitContext.of(data, threads, seed)
                source = context.boost(settings, np.arange(len(data.labels)))
            else:
                learner = EstimatorLearner(self.estimator, data, settings.algorithm == "SAMME.R")
                context, source = None, boost(learner, data.weights, settings, seed)
            wanted = islice(source, settings.n_estimators)
            self._keep(list(progress(wanted, "Boosting", settings.n_estimators)), data, context)
        return self

    def cross_fit(self, data: Rows, seed: int, n_jobs: int | None) -> CrossFit:
        if folds := self._search_folds(data, seed):
            return _SearchedCrossFit(self, data, seed, folds)
        return CrossFit(self, data, seed, None)  # each fit has threads of its own

    def _given(self) -> dict[str, Any]:
        check_parameters(self, **ADABOOST)
        return {name: value for name in ADABOOST if (value := getattr(self, name)) != "auto"}

    def _search_folds(self, data: Rows, seed: int) -> list[Fold]:
        """Return no folds if there is nothing to search for, or too little to search on."""
        is_fixed = self.estimator is not None or {"n_estimators", "max_depth"} <= set(self._given())
        if is_fixed or len(data.classes) < 2 or len(data := data.without_copies) < FEWEST_ROWS:
            return []
        return make_folds(data.labels, data.groups, seed)

    def _fit_by(self, search: Search, places: np.ndarray) -> Self:
        """`places` says where each training row stands among the search's distinct ones."""
        self.settings_, rounds, offsets, held, scores = search.select_and_refit()
        context = search.context
        # Boosting would soon undo class weights on the rows, so they shift the scores instead.
        shifts = np.log(self._class_factors(replace(context.data, weights=context.train_weights)))
        self.offsets_ = offsets + shifts
        positions = pd.Index(held).get_indexer(places)
        rows = np.flatnonzero(positions >= 0)
        self.validation_ = Validation(rows, (scores[positions[rows]] + shifts).astype(np.float32))
        self._keep(rounds, context.data, context)
        return self

    def _held_out(self, data: Rows) -> HeldOut:
        if self.validation_ is None:
            return super()._held_out(data)
        rows = self.validation_.rows
        return HeldOut(softmax(self.validation_.scores), data.labels[rows], data.weights[rows])

    def _keep(self, rounds: list[Round], data: Rows, context: FitContext | None) -> None:
        self.summary_ = context.summary if context else None
        self.estimator_weights_ = np.array([one.weight for one in rounds])
        self.estimator_errors_ = np.array([one.error for one in rounds])
        self.estimators_ = [] if context else [one.model for one in rounds]
        self.trees_ = context.join(rounds) if context and rounds else None
        if context and self.trees_:
            self.binner_ = self.trees_.coarsen(context.binner)
        shares = [one.weight * one.importances for one in rounds if one.importances is not None]
        if len(shares) == len(rounds):
            total = np.sum(shares, axis=0) if shares else np.zeros(self.n_features_in_)
            total = context.by_input_column(total) if context and shares else total
            self.feature_importances_ = total / (total.sum() or 1)
        if not rounds:
            self.offsets_ = np.log(np.maximum(data.priors * self._class_factors(data), 1e-300))
            message = "No round of boosting beat chance, so the model predicts the class priors."
            warnings.warn(message, UserWarning, stacklevel=4)

    def encoded_proba(self, features: Features) -> np.ndarray:
        return self.encoded_scores(features, softmax)

    def decision_function(self, X: Any) -> np.ndarray:
        """Return each class's score or, for two classes, the log-odds of the second."""
        return _as_decision(self.encoded_scores(self._read(X)))

    def staged_decision_function(self, X: Any) -> Iterator[np.ndarray]:
        """Yield `decision_function` after each round."""
        return map(_as_decision, self._staged_scores(self._read(X)))

    def staged_predict_proba(self, X: Any) -> Iterator[np.ndarray]:
        """Yield `predict_proba` after each round."""
        return map(softmax, self._staged_scores(self._read(X)))

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """Yield `predict` after each round."""
        return (self.classes_[self.decide(proba)] for proba in self.staged_predict_proba(X))

    def staged_score(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[float]:
        """Yield the accuracy after each round."""
        return (accuracy(y, predicted, sample_weight) for predicted in self.staged_predict(X))

    def encoded_scores(
        self, features: Features, link: Callable[..., Any] = np.asarray
    ) -> np.ndarray:
        """`link` turns scores into the result. Here, the threads can share its work."""
        if not (trees := self.trees_):
            scores = np.tile(self.offsets_, (len(features), 1))
            for position in range(len(self.estimators_)):
                self._add_estimator(position, features, scores)
            return link(scores)
        values = self._tree_columns(features)
        result = np.empty((len(features), len(self.offsets_)))

        def score(rows: slice) -> None:
            bins = self.binner_.transform(values[rows], Threads())
            scores = self.offsets_[np.newaxis].repeat(bins.shape[1], axis=0)
            trees.add_votes(bins, scores)
            result[rows] = link(scores)

        # A deep tree must serve many rows to repay loading it into the cache.
        most_rows = max(_ROWS_PER_TASK, 8 * trees.most_nodes)
        with Threads(self.n_jobs) as threads:
            threads.map(score, threads.shares(len(features), 256, most_rows), "Predicting")
        return result

    def _staged_scores(self, features: Features) -> Iterator[np.ndarray]:
        scores = np.tile(self.offsets_, (len(features), 1))
        if self.trees_:
            bins = self.binner_.transform(self._tree_columns(features), Threads())
        for position in range(len(self.estimator_weights_)):
            if self.trees_:
                which = slice(position, position + 1)
                self.trees_.add_votes(bins, scores, which)
            else:
                self._add_estimator(position, features, scores)
            yield scores.copy()

    def _tree_columns(self, features: Features) -> np.ndarray:
        return self.summary_.transform(features) if self.summary_ else features.values

    def _add_estimator(self, position: int, features: Features, scores: np.ndarray) -> None:
        member, weight = self.estimators_[position], self.estimator_weights_[position]
        if self.settings_[0].algorithm == "SAMME.R":
            scores += weight * log_scores(member_proba(member, features, self), 0.0)
        else:
            scores[np.arange(len(features)), member_votes(member, features, self)] += weight


class _SearchedCrossFit(CrossFit):
    """One binning and one search serve every fold and the plain model."""

    def __init__(
        self, estimator: AdaBoostClassifier, data: Rows, seed: int, folds: list[Fold]
    ) -> None:
        super().__init__(estimator, data, seed, estimator.n_jobs)
        self._folds = folds

    @cached_property
    def _search(self) -> Search:
        seed = draw_seed(self.estimator.random_state)
        context = FitContext.of(self.data.without_copies, self.threads, seed)
        return Search(context, self.estimator._given(), self._folds)

    def oof_scores(self) -> RowScores:
        scores, importances, shortlist = self._search.oof_scores()
        scores = [each[self.data.distinct.places] for each in scores]
        return RowScores(self.data.given, scores, importances, shortlist)

    def fit(self) -> AdaBoostClassifier:
        model = clone(self.estimator).adopt(self.data)
        return model._fit_by(self._search, self.data.distinct.places)

    def refit(
        self,
        sample_weight: np.ndarray,
        transition_matrix: np.ndarray | None,
        shortlist: list[str] | None,
    ) -> AdaBoostClassifier:
        """Stop the shortlisted candidates early again, since cleaner rows support more rounds.

        Kept rows look cleaner than new rows will be, so dropped rows are held out too, and all are
        scored through the transition matrix.
        """
        weights = self.data.distinct.weigh(self.data.weights * sample_weight)
        context = replace(
            self._search.context, train_weights=weights, transition_matrix=transition_matrix
        )
        self._search = Search(context, self.estimator._given(), self._folds, shortlist)
        return self.fit()


def _as_decision(scores: np.ndarray) -> np.ndarray:
    if scores.shape[1] == 2:
        return scores[:, 1] - scores[:, 0]
    return scores - scores.mean(axis=1, keepdims=True)
