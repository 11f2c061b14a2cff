"""Classifiers in two parts: a judge removes bad rows, and a learner learns from the rest."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import Tags, get_tags

from adanb._utils.threads import Threads
from adanb.boosting.classifier import AdaBoostClassifier
from adanb.core.base import Rows, TableClassifier
from adanb.core.calibration import Calibrator
from adanb.core.folds import held_rows, make_folds
from adanb.core.members import draw_seed, fit_member, member_proba, seeded_clone
from adanb.core.parameters import check_parameters
from adanb.core.probabilities import softmax
from adanb.naive_bayes.classifier import NaiveBayesClassifier
from adanb.noise.opinions import fit_adviser, held_out_scores, log_proba
from adanb.noise.report import NoiseReport
from adanb.noise.rules import RULES, apply_rule

_LEAST_VOTE = 0.05  # a judge with a smaller share of the blend is not worth keeping


class NoiseFilteredClassifier(TableClassifier):
    """Train `learner` on the rows that pass a filter. `predict` answers for every row.

    Parameters
    ----------
    judge, learner : classifier
        Both are cloned. Another library's classifier gets text columns as categoricals of codes.
    rule : {"posterior", "misclassified", "consensus"}
        "posterior" estimates the noise from both classifiers' out-of-fold probabilities, drops
        the rows that are more likely mislabelled than not, and weighs the rest by that chance.
        "misclassified" is the paper's rule: drop the training rows that the judge gets wrong.
        "consensus" drops the rows that both get wrong out of fold.
    random_state : int, RandomState or None
        Seeds the folds, and each part that has no seed of its own.
    n_jobs : int or None
        Threads for adanb's default parts; -1 is all cores. The model does not depend on it.

    Attributes
    ----------
    noise_mask_ : ndarray of shape (n_rows,)
        True for each dropped training row. No class is ever emptied.
    noise_scores_ : ndarray of shape (n_rows,)
        From 0 to 1, higher for a more suspect row.
    noise_rate_ : float or None
        The estimated share of wrong labels. None under the other two rules, and where the
        classifiers are too near chance to tell noise from class overlap.
    noise_report_ : NoiseReport
        Gives the suspect rows with suggested labels, and the removals by class.
    learner_ : classifier

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = load_iris(return_X_y=True)
    >>> y[[0, 10, 20]] = 2
    >>> judge, learner = NaiveBayesClassifier(), LogisticRegression(max_iter=1000)
    >>> model = NoiseFilteredClassifier(judge, learner, "consensus", random_state=0).fit(X, y)
    >>> model.noise_mask_[:50].nonzero()[0].tolist()
    [0, 10, 20]
    """

    def __init__(
        self,
        judge: Any = None,
        learner: Any = None,
        rule: str = "posterior",
        random_state: Any = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.judge = judge
        self.learner = learner
        self.rule = rule
        self.random_state = random_state
        self.n_jobs = n_jobs

    def find_noise(self, X: Any, y: Any, groups: Any = None) -> NoiseReport:
        """Judge the rows as `fit` would, but train no learner."""
        data = clone(self)._read_training(X, y, groups=groups)
        return self._judge_rows(data, draw_seed(self.random_state))

    def fit(self, X: Any, y: Any, groups: Any = None, noise: NoiseReport | None = None) -> Self:
        """Filter the rows, and train the learner.

        Inner folds never split one of the `groups`. Pass what `find_noise` returned for these
        rows as `noise` to skip judging them again.
        """
        data, seed = self._read_training(X, y, groups=groups), draw_seed(self.random_state)
        if noise is None:
            noise = self._judge_rows(data, seed)
        elif not np.array_equal(noise.labels, data.labels):
            raise ValueError("The noise report was made for other rows or labels.")
        self.noise_report_, self.noise_rate_ = noise, noise.rate
        self.noise_mask_, self.noise_scores_ = noise.mask, noise.scores
        self._learn(data, noise, seed)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each row's probability of each of `classes_`."""
        values = self._read(X)
        return member_proba(self.learner_, values, self)

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Those of a default part, such as `judge__alpha`, work too."""
        super().set_params(**{key: value for key, value in params.items() if "__" not in key})
        for name, default in self._defaults().items():
            if getattr(self, name) is None and any(key.startswith(f"{name}__") for key in params):
                setattr(self, name, default)
        return super().set_params(**{key: value for key, value in params.items() if "__" in key})

    def _defaults(self) -> dict[str, Any]:
        return {"judge": NaiveBayesClassifier(), "learner": AdaBoostClassifier(n_jobs=self.n_jobs)}

    def _part(self, name: str) -> Any:
        part = getattr(self, name)
        return self._defaults()[name] if part is None else part

    def _judge_rows(self, data: Rows, seed: int) -> NoiseReport:
        check_parameters(self, rule=list(RULES))
        judge, learner = self._part("judge"), self._part("learner")
        with Threads(self.n_jobs) as threads:
            return apply_rule(self.rule, judge, learner, data, seed, threads)

    def _learn(self, data: Rows, noise: NoiseReport, seed: int) -> None:
        self.learner_ = fit_member(self._part("learner"), replace(data, weights=noise.trust), seed)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        parts = (self._part("judge"), self._part("learner"))
        tags.input_tags.allow_nan = all(get_tags(part).input_tags.allow_nan for part in parts)
        return tags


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

    def _learn(self, data: Rows, noise: NoiseReport, seed: int) -> None:
        super()._learn(data, noise, seed)
        importances, trusted = noise.importances, replace(data, weights=noise.trust)
        if self.rule != "posterior" or not isinstance(self.learner_, NaiveBayesClassifier):
            return
        if noise.rate is not None and importances is not None and importances.any():
            self.learner_._weigh_attributes(trusted, np.sqrt(importances / importances.max()))
        else:
            # Near chance, importances are mostly luck, and each exponent must pay its way (AIC).
            n_columns = data.values.shape[1]
            self.learner_._weigh_attributes(trusted, np.ones(n_columns), least_gain=n_columns)


class NBAdaClassifier(NoiseFilteredClassifier):
    """NB+ADA: naive Bayes judges and AdaBoost learns (Ahammed, Harangi and Hajdu, 2021, 3.4).

    Under the default rule the judge also keeps a vote in the prediction, as large as held-out
    training rows show it to deserve. Parameters and other attributes are those of
    `NoiseFilteredClassifier`.

    Attributes
    ----------
    judge_ : classifier or None
        The judge, refitted on the kept rows; None if it earned no vote.
    votes_ : ndarray of shape (2,)
        The factors of the learner's and the judge's log-probabilities.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from adanb import flip_labels
    >>> X, y = load_digits(return_X_y=True)
    >>> model = NBAdaClassifier(random_state=0).fit(X, flip_labels(y, 0.2, random_state=0))
    >>> round(model.noise_rate_, 1)
    0.2
    """

    def _learn(self, data: Rows, noise: NoiseReport, seed: int) -> None:
        judge, learner = self._part("judge"), self._part("learner")
        self.judge_, self.votes_ = None, np.array([1.0, 0.0])
        self.offsets_ = np.zeros(len(data.classes))
        searches = isinstance(learner, AdaBoostClassifier) and learner._searches(data)
        holds_out = searches and self.rule == "posterior"
        folds = make_folds(data.labels, data.groups, seed) if holds_out else []
        if not folds:
            super()._learn(data, noise, seed)
            return

        # Kept rows look cleaner than new rows will be, so the search and the calibration hold
        # out dropped rows too, and score all of them through the estimated flips.
        self.learner_ = seeded_clone(learner, seed)._adopt(data)
        sized = self.learner_._fit_sized(data, folds, noise.trust, noise.flips, noise.shortlist)
        trusted = replace(data, weights=noise.trust)
        with Threads(self.n_jobs) as threads:
            opinion, _ = held_out_scores(judge, trusted, sized.folds, seed, threads)
        held = held_rows(sized.folds)
        calibrator = Calibrator([sized.held_scores, opinion], data.labels[held], data.weights[held])
        blend = calibrator.fit(noise.flips)
        if blend.shares[1] >= _LEAST_VOTE:
            self.judge_ = fit_adviser(judge, trusted, seed)
            self.votes_, self.offsets_ = blend.factors, blend.offsets

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each row's probability of each of `classes_`."""
        values = self._read(X)
        if self.judge_ is None:
            return member_proba(self.learner_, values, self)
        scores = self.votes_[0] * self.learner_._scores(values) + self.offsets_
        return softmax(scores + self.votes_[1] * log_proba(self.judge_, values, self))
