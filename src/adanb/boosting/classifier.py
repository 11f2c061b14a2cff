"""The AdaBoost estimator."""

import warnings
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, Self

import numpy as np
from sklearn.metrics import accuracy_score

from adanb._utils.progress import activity, progress
from adanb._utils.threads import Threads
from adanb.boosting import search as sizing
from adanb.boosting.binned_table import lay_out
from adanb.boosting.hyperparameters import Settings
from adanb.boosting.learners import EstimatorLearner
from adanb.boosting.rounds import Round, boost
from adanb.boosting.validation import Workshop
from adanb.boosting.weights import log_scores
from adanb.core.base import Rows, ScoringClassifier
from adanb.core.binning import Binner
from adanb.core.folds import Fold, make_folds
from adanb.core.members import draw_seed, member_proba, member_votes
from adanb.core.parameters import COUNT, POSITIVE, SHARE, check_parameters
from adanb.core.probabilities import softmax

_ALLOWED: dict[str, list[Any]] = {
    "n_estimators": ["auto", COUNT],
    "learning_rate": ["auto", POSITIVE],
    "max_depth": ["auto", None, COUNT],
    "max_features": ["auto", None, "sqrt", "log2", COUNT, SHARE],
    "min_samples_leaf": ["auto", COUNT],
    "algorithm": ["auto", "SAMME", "SAMME.R", "M1"],
}
_ROWS_PER_TASK = 8000


class AdaBoostClassifier(ScoringClassifier):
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

    Attributes
    ----------
    settings_ : list of Settings
        What was grown. A search may blend two kinds of tree, which then stand one after the other.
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

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Boost. The search never holds out a part of one of the `groups`."""
        return self._fit(self._read_training(X, y, sample_weight, groups))

    def _fit(self, data: Rows) -> Self:
        data = data.weighted()
        seed = draw_seed(self.random_state)
        folds = make_folds(data.labels, data.groups, seed) if self._searches(data) else []
        if folds:
            self._fit_sized(data, folds, np.ones(len(data.labels)))
            return self

        # A table too small to search on gets the least depth at which columns can interact.
        settings = Settings(**{"max_depth": 2, **self._given()})
        self.settings_, self.offsets_ = [settings], np.zeros(len(data.classes))
        with Threads(self.n_jobs) as threads:
            if self.estimator is None:
                shop = self._workshop(data, threads, seed, np.ones(len(data.labels)))
                source = shop.boost(settings, np.arange(len(data.labels)))
            else:
                learner = EstimatorLearner(self.estimator, data, settings.algorithm == "SAMME.R")
                shop, source = None, boost(learner, data.weights, settings, seed)
            wanted = islice(source, settings.n_estimators)
            self._keep(list(progress(wanted, "Boosting", settings.n_estimators)), data, shop)
        return self

    def _fit_sized(
        self,
        data: Rows,
        folds: list[Fold],
        trust: np.ndarray,
        flips: np.ndarray | None = None,
        shortlist: list[str] | None = None,
    ) -> sizing.Sized:
        """Search and fit; `trust` and `flips` are as in `Workshop`."""
        with Threads(self.n_jobs) as threads:
            shop = self._workshop(data, threads, draw_seed(self.random_state), trust, flips)
            sized = sizing.size_and_grow(shop, self._given(), folds, shortlist)
        self.settings_, self.offsets_ = sized.settings, sized.offsets
        self._keep(sized.rounds, data, shop)
        return sized

    def _out_of_fold(self, data: Rows, folds: list[Fold]) -> sizing.Opinions:
        """Score each row by trees that never saw it; one binning and search serve all folds."""
        with Threads(self.n_jobs) as threads:
            seed, trust = draw_seed(self.random_state), np.ones(len(data.labels))
            return sizing.out_of_fold(
                self._workshop(data, threads, seed, trust), self._given(), folds
            )

    def _given(self) -> dict[str, Any]:
        check_parameters(self, **_ALLOWED)
        return {name: value for name in _ALLOWED if (value := getattr(self, name)) != "auto"}

    def _searches(self, data: Rows) -> bool:
        is_fixed = self.estimator is not None or {"n_estimators", "max_depth"} <= set(self._given())
        return not is_fixed and len(data.labels) >= sizing.FEWEST_ROWS and len(data.classes) > 1

    def _workshop(
        self,
        data: Rows,
        threads: Threads,
        seed: int,
        trust: np.ndarray,
        flips: np.ndarray | None = None,
    ) -> Workshop:
        with activity("Binning"):
            self.binner_ = Binner.fit(data.values, data.encoder.n_categories, threads)
            table = lay_out(data.values, self.binner_, threads)
        return Workshop(table, data, threads, seed, trust, flips)

    def _keep(self, rounds: list[Round], data: Rows, shop: Workshop | None) -> None:
        n_columns = data.values.shape[1]
        self.estimator_weights_ = np.array([one.weight for one in rounds])
        self.estimator_errors_ = np.array([one.error for one in rounds])
        self.estimators_ = [] if shop else [one.model for one in rounds]
        self.trees_ = shop.join(rounds) if shop and rounds else None
        if self.trees_:
            self.binner_ = self.trees_.coarsen(self.binner_)
        shares = [one.weight * one.importances for one in rounds if one.importances is not None]
        if len(shares) == len(rounds):
            total = np.sum([np.zeros(n_columns), *shares], axis=0)
            self.feature_importances_ = total / (total.sum() or 1)
        if not rounds:
            self.offsets_ = np.log(np.maximum(data.priors, 1e-300))
            message = "No round of boosting beat chance, so the model predicts the class priors."
            warnings.warn(message, UserWarning, stacklevel=4)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each row's probability of each of `classes_`."""
        return self._scores(self._read(X), softmax)

    def decision_function(self, X: Any) -> np.ndarray:
        """Return each class's score or, for two classes, the log-odds of the second."""
        return _as_decision(self._scores(self._read(X)))

    def staged_decision_function(self, X: Any) -> Iterator[np.ndarray]:
        """Yield `decision_function` after each round."""
        return map(_as_decision, self._staged_scores(self._read(X)))

    def staged_predict_proba(self, X: Any) -> Iterator[np.ndarray]:
        """Yield `predict_proba` after each round."""
        return map(softmax, self._staged_scores(self._read(X)))

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """Yield `predict` after each round."""
        return (self.classes_[proba.argmax(axis=1)] for proba in self.staged_predict_proba(X))

    def staged_score(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[float]:
        """Yield the accuracy after each round."""
        return (accuracy_score(y, p, sample_weight=sample_weight) for p in self.staged_predict(X))

    def _scores(self, values: np.ndarray, link: Callable[..., Any] = np.asarray) -> np.ndarray:
        """`link` turns scores into the result. Here, the threads can share its work."""
        if not (trees := self.trees_):
            scores = np.tile(self.offsets_, (len(values), 1))
            for position in range(len(self.estimators_)):
                self._add_estimator(position, values, scores)
            return link(scores)
        result = np.empty((len(values), len(self.offsets_)))

        def score(rows: slice) -> None:
            bins = self.binner_.transform(values[rows], Threads())
            scores = self.offsets_[np.newaxis].repeat(bins.shape[1], axis=0)
            trees.add_votes(bins, scores)
            result[rows] = link(scores)

        # A deep tree must serve many rows to repay loading it into the cache.
        most_rows = max(_ROWS_PER_TASK, 4 * len(trees.nodes) // len(trees))
        with Threads(self.n_jobs) as threads:
            threads.map(score, threads.shares(len(values), 256, most_rows), "Predicting")
        return result

    def _staged_scores(self, values: np.ndarray) -> Iterator[np.ndarray]:
        scores = np.tile(self.offsets_, (len(values), 1))
        bins = self.binner_.transform(values, Threads()) if self.trees_ else values
        for position in range(len(self.estimator_weights_)):
            if self.trees_:
                which = slice(position, position + 1)
                self.trees_.add_votes(bins, scores, which)
            else:
                self._add_estimator(position, values, scores)
            yield scores.copy()

    def _add_estimator(self, position: int, values: np.ndarray, scores: np.ndarray) -> None:
        member, weight = self.estimators_[position], self.estimator_weights_[position]
        if self.settings_[0].algorithm == "SAMME.R":
            scores += weight * log_scores(member_proba(member, values, self), 0.0)
        else:
            scores[np.arange(len(values)), member_votes(member, values, self)] += weight


def _as_decision(scores: np.ndarray) -> np.ndarray:
    if scores.shape[1] == 2:
        return scores[:, 1] - scores[:, 0]
    return scores - scores.mean(axis=1, keepdims=True)
