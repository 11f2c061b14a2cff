"""The paper's two hybrids."""

from copy import copy
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
from scipy.sparse import issparse

from adanb.learning.boosting.classifier import AdaBoostClassifier
from adanb.learning.core.base import Rows
from adanb.learning.core.decision import HeldOut, class_factors
from adanb.learning.core.features import Features
from adanb.learning.core.members import member_log_proba, member_proba
from adanb.learning.core.probabilities import softmax
from adanb.learning.core.thresholded import cross_predict
from adanb.learning.hybrid.filtered import NoiseFilteredClassifier
from adanb.learning.hybrid.parts import Parts
from adanb.learning.naive_bayes.classifier import NaiveBayesClassifier

_VOTERS = ("judge", "linear")
_EXPECTED_SHARES = np.array([0.6, 0.2, 0.2])  # of the learner, and then of the voters
_LEAST_VOTE = 0.05  # a voter with a smaller share of the blend is not worth keeping


class AdaNBClassifier(NoiseFilteredClassifier):
    """ADA+NB: AdaBoost judges and naive Bayes learns (Ahammed, Harangi and Hajdu, 2021, 3.3).

    Under the default rule AdaBoost also picks the columns: one that its trees never test is left
    out, and the others' importances are the starting point for fitting each likelihood's
    exponent. Parameters and attributes are those of `NoiseFilteredClassifier`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> model = AdaNBClassifier(random_state=0).fit(*load_iris(return_X_y=True, as_frame=True))
    >>> model.feature_names_in_[model.learner_.attribute_weights_.argmax()][:5]
    'petal'
    """

    def _defaults(self) -> dict[str, Any]:
        return {"judge": AdaBoostClassifier(n_jobs=self.n_jobs), "learner": NaiveBayesClassifier()}

    def _learn(self, parts: Parts) -> HeldOut | None:
        held_out = super()._learn(parts)
        if not self._weighs_columns(self.learner_):
            return held_out
        self.learner_ = self._with_exponents(copy(self.learner_), parts.kept)
        # The exponents are fitted by leaving out one row at a time. That flatters a row whose group
        # stays in, and cannot undo the lean of many terms towards the commoner class.
        needs_folds = parts.is_grouped or parts.kept.sparse is not None
        if needs_folds and parts.has_folds:
            return self._calibrate(parts)
        return held_out

    def _calibrate(self, parts: Parts) -> HeldOut:
        learner = self.learner_
        rows, proba = cross_predict(partial(self._fit_fold, parts), parts.kept, parts.seed)
        scores = [np.log(proba + 1e-300)]
        blend = parts.calibrate(scores, rows, np.ones(1))
        # Calibration has undone the learner's class weights.
        shifts = np.log(class_factors(learner.class_weight, parts.kept))
        learner.rescale(blend.factors[0], blend.offsets + shifts)
        return parts.held_out(rows, softmax(blend.scores(scores) + shifts))

    def _weighs_columns(self, learner: Any) -> bool:
        return self.rule == "posterior" and isinstance(learner, NaiveBayesClassifier)

    def _fit_fold(self, parts: Parts, kept: Rows) -> Any:
        learner = super()._fit_fold(parts, kept)
        return self._with_exponents(learner, kept) if self._weighs_columns(learner) else learner

    def _with_exponents(self, learner: NaiveBayesClassifier, kept: Rows) -> Any:
        kept = kept.reweighted(class_factors(learner.class_weight, kept)[kept.labels])
        report, n_columns = self.noise_report_, kept.values.shape[1]
        # A sparse matrix's importances are by its own columns, not by those that have tables.
        importances = None if issparse(kept.raw) else report.importances
        if report.is_near_chance or importances is None or not importances.any():
            # Each exponent must then pay its way, as by Akaike's criterion.
            learner.weigh_attributes(kept, np.ones(n_columns), least_gain=n_columns)
        else:
            learner.weigh_attributes(kept, np.sqrt(importances / importances.max()))
        return learner


class NBAdaClassifier(NoiseFilteredClassifier):
    """NB+ADA: naive Bayes judges and AdaBoost learns (Ahammed, Harangi and Hajdu, 2021, 3.4).

    Under the default rule the judge and a linear model also vote in the prediction, as much as
    held-out training rows show them to deserve. Parameters and other attributes are those of
    `NoiseFilteredClassifier`.

    Attributes
    ----------
    judge_, linear_ : classifier or None
        Fitted to the kept rows; None if it earned no vote.
    votes_ : ndarray of shape (3,)
        The factors of the learner's, the judge's and the linear model's log-probabilities.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from adanb import flip_labels
    >>> X, y = load_digits(return_X_y=True)
    >>> model = NBAdaClassifier(random_state=0).fit(X, flip_labels(y, 0.2, random_state=0))
    >>> round(model.noise_rate_, 1)
    0.2
    """

    def _learn(self, parts: Parts) -> HeldOut | None:
        held_out = super()._learn(parts)
        self.judge_ = self.linear_ = None
        self.votes_, self.offsets_ = np.array([1.0, 0.0, 0.0]), np.zeros(len(self.classes_))
        if held_out is None or self.rule != "posterior":
            return held_out
        validation = self.learner_.validation_
        rows = validation.rows
        scores = [validation.scores, *(parts.held_out_scores(role, rows) for role in _VOTERS)]
        blend = parts.calibrate(scores, rows, _EXPECTED_SHARES)
        has_vote = np.append(True, blend.shares[1:] >= _LEAST_VOTE)
        if not has_vote[1:].any():
            return held_out
        if not has_vote.all():
            scores = list(compress(scores, has_vote))
            blend = parts.calibrate(scores, rows, _EXPECTED_SHARES[has_vote])
        self.judge_, self.linear_ = (
            parts.fit_voter(role) if votes else None
            for role, votes in zip(_VOTERS, has_vote[1:], strict=True)
        )
        # Calibration has undone the learner's class weights.
        shifts = np.log(class_factors(self.learner_.class_weight, parts.kept))
        self.votes_[has_vote], self.offsets_ = blend.factors, blend.offsets + shifts
        return parts.held_out(rows, softmax(blend.scores(scores) + shifts))

    def encoded_proba(self, features: Features) -> np.ndarray:
        if not self.votes_[1:].any():
            return member_proba(self.learner_, features, self)
        scores = self.votes_[0] * self.learner_.encoded_scores(features) + self.offsets_
        for vote, voter in zip(self.votes_[1:], (self.judge_, self.linear_), strict=True):
            if voter is not None:
                scores += vote * member_log_proba(voter, features, self)
        return softmax(scores)
