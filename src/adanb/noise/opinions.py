"""Asking a classifier about rows that it did not train on."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from adanb._utils.threads import Threads
from adanb.boosting.classifier import AdaBoostClassifier
from adanb.boosting.search import Opinions
from adanb.core.base import Rows, ScoringClassifier
from adanb.core.folds import Fold, held_rows
from adanb.core.members import fit_member, member_proba, seeded_clone
from adanb.core.probabilities import log_softmax
from adanb.naive_bayes.classifier import NaiveBayesClassifier

# A forest's probability of 0 means "under one tree's vote", not "impossible".
_LEAST_PROBABILITY = 1e-3
_LEAST_LOG_PROBABILITY = -30.0
_MOST_NAIVE_BAYES_ROWS = 200_000


def out_of_fold(
    estimator: Any, data: Rows, folds: list[Fold], seed: int, threads: Threads
) -> Opinions:
    """Return the estimator's scores for every row; AdaBoost gives a set for each kind of tree."""
    if isinstance(estimator, AdaBoostClassifier) and estimator._searches(data):
        return seeded_clone(estimator, seed)._out_of_fold(data, folds)
    scores, importances = held_out_scores(estimator, data, folds, seed, threads)
    opinion = np.empty_like(scores)
    opinion[held_rows(folds)] = scores
    return Opinions([opinion], importances)


def held_out_scores(
    estimator: Any, data: Rows, folds: Sequence[Fold], seed: int, threads: Threads
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return log-probabilities for the held-out rows, one fold after another."""
    is_ours = isinstance(estimator, NaiveBayesClassifier)

    def ask(fold: Fold) -> tuple[np.ndarray, np.ndarray | None]:
        train = (fold.sampled(seed, _MOST_NAIVE_BAYES_ROWS) if is_ours else fold).train
        member = fit_adviser(estimator, data.take(train), seed)
        is_adaboost = isinstance(member, AdaBoostClassifier)
        importances = getattr(member, "feature_importances_", None) if is_adaboost else None
        return log_proba(member, data.values[fold.held], data).astype(np.float32), importances

    # Other libraries' classifiers have threads of their own, and may not be safe in ours.
    answers = (threads if is_ours else Threads()).map(ask, folds, "Judging")
    return np.concatenate([scores for scores, _ in answers]), answers[0][1]


def fit_adviser(estimator: Any, data: Rows, seed: int) -> Any:
    """Fit a clone. Naive Bayes also weighs its columns, or repeats would make it far too sure."""
    member = fit_member(estimator, data, seed)
    if isinstance(member, NaiveBayesClassifier):
        member._weigh_attributes(data, np.ones(data.values.shape[1]))
    return member


def log_proba(member: Any, values: np.ndarray, owner: Any) -> np.ndarray:
    if isinstance(member, ScoringClassifier):
        return np.maximum(log_softmax(member._scores(values)), _LEAST_LOG_PROBABILITY)
    return np.log(member_proba(member, values, owner) + _LEAST_PROBABILITY)
