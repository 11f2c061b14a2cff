"""A classifier in two parts: a judge removes bad rows, and a learner learns from the rest."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import Tags, check_consistent_length, get_tags

from adanb.learning.boosting.classifier import AdaBoostClassifier
from adanb.learning.core.base import Rows
from adanb.learning.core.decision import HeldOut, class_factors
from adanb.learning.core.features import Features
from adanb.learning.core.members import draw_seed, fit_member, member_proba
from adanb.learning.core.parameters import DECISION, FILTER, check_parameters
from adanb.learning.core.probabilities import softmax
from adanb.learning.core.thresholded import ThresholdedClassifier, cross_predict
from adanb.learning.hybrid.parts import Parts, Trained
from adanb.learning.hybrid.reviewing import start_review
from adanb.learning.linear.classifier import LinearClassifier
from adanb.learning.naive_bayes.classifier import NaiveBayesClassifier
from adanb.learning.noise.report import NoiseReport, index_of

_MEAN_WEIGHTS = (1, 5)


class NoiseFilteredClassifier(ThresholdedClassifier):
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
    class_weight : "balanced", dict or None
        How much a row of each class counts. It shifts the probabilities themselves.
    threshold : float, dict, "balanced" or None
        Changes `predict` but not the probabilities. For two classes, the least probability at
        which `pos_label` is predicted, or a goal: `{"recall": 0.8}` or `{"precision": 0.9}`. For
        any number, "balanced" or `{"costs": {label: cost of missing it}}`. Goals and costs are
        met on out-of-fold training rows.
    pos_label : label or None
        The positive one of two classes; by default the rarer.

    Attributes
    ----------
    noise_mask_ : ndarray of shape (n_rows,)
        True for each dropped or relabelled training row. No class is ever emptied.
    noise_scores_ : ndarray of shape (n_rows,)
        From 0 to 1, higher for a more suspect row.
    noise_range_ : (float, float) or None
        The least and the greatest share of labels that can be random slips. Mistakes that follow
        a pattern do not show in it; `LabelReview` finds those. None under the other two rules.
    noise_rate_ : float or None
        The estimated share of random slips. None unless `noise_range_` excludes 0.
    noise_report_ : NoiseReport
        Gives the suspect rows with suggested labels, and the removals by class.
    learner_ : classifier
    threshold_ : float or None
        What `threshold` came to, for two classes.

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

    noise_report_: NoiseReport

    def __init__(
        self,
        judge: Any = None,
        learner: Any = None,
        rule: str = "posterior",
        random_state: Any = None,
        n_jobs: int | None = -1,
        *,
        class_weight: Any = None,
        threshold: Any = None,
        pos_label: Any = None,
    ) -> None:
        self.judge = judge
        self.learner = learner
        self.rule = rule
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.class_weight = class_weight
        self.threshold = threshold
        self.pos_label = pos_label

    def find_noise(
        self, X: Any, y: Any, groups: Any = None, *, annotators: Any = None
    ) -> NoiseReport:
        """Judge the rows as `fit` would, but train no learner."""
        data = Rows.read(X, y, groups=groups)
        if annotators is not None:
            return replace(self._weigh_votes(data, annotators), index=index_of(X))
        with self._parts(data, {}) as parts:
            return replace(parts.judge_rows(self.rule), index=index_of(X))

    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        noise: NoiseReport | None = None,
        *,
        sample_weight: Any = None,
        annotators: Any = None,
    ) -> Self:
        """Filter the rows, and train the learner.

        Inner folds never split one of the `groups`. Pass what `find_noise` returned for these
        rows as `noise` to skip judging them again. A weight counts as that many rows, once their
        mean is scaled to lie between 1 and 5. `annotators` names who gave each label: equal rows
        are then votes on one item, which adanb's default classifiers help to weigh.
        """
        if not isinstance(noise, NoiseReport | None):
            raise TypeError(f"noise must be what `find_noise` returns, not {type(noise).__name__}.")
        data = _with_rowlike_weights(self._read_training(X, y, sample_weight, groups))
        if noise is None and annotators is not None:
            noise = self._weigh_votes(data, annotators)
        self.fit_encoded(data, noise)
        self.noise_report_ = replace(self.noise_report_, index=index_of(X))
        return self

    def fit_encoded(
        self,
        data: Rows,
        noise: NoiseReport | None = None,
        trained: dict[str, Trained] | None = None,
    ) -> Self:
        """`fit` for encoded rows. `trained` holds, by role, the parts that are already fitted."""
        if noise and not np.array_equal(noise.classes[noise.labels], data.classes[data.labels]):
            raise ValueError("The noise report was made for other rows or labels.")
        self.adopt(data)
        with self._parts(data, trained or {}) as parts:
            self.noise_report_ = noise or parts.judge_rows(self.rule)
            parts.apply(self.noise_report_)
            held_out = self._learn(parts)
            self.fit_decision(data, lambda: held_out or self._cross_predict(parts))
        return self

    @property
    def noise_mask_(self) -> np.ndarray:
        return self.noise_report_.mask

    @property
    def noise_scores_(self) -> np.ndarray:
        return self.noise_report_.scores

    @property
    def noise_range_(self) -> tuple[float, float] | None:
        return self.noise_report_.noise_range

    @property
    def noise_rate_(self) -> float | None:
        return self.noise_report_.rate

    @property
    def feature_importances_(self) -> np.ndarray:
        """The learner's, or else those of the AdaBoost that judged."""
        importances = getattr(self.learner_, "feature_importances_", self.noise_report_.importances)
        if importances is None:
            raise AttributeError("Neither the judge nor the learner has feature_importances_.")
        return importances

    def encoded_proba(self, features: Features) -> np.ndarray:
        return member_proba(self.learner_, features, self)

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

    def _weigh_votes(self, data: Rows, annotators: Any) -> NoiseReport:
        if self.rule != "posterior":
            raise ValueError(f"`annotators` needs the rule 'posterior', not {self.rule!r}.")
        check_consistent_length(data.labels, annotators)
        names, seed = np.asarray(annotators).ravel(), draw_seed(self.random_state)
        data = replace(data, weights=np.ones(len(data)))  # they are the items', not the votes'
        return start_review(data, names, seed, self.n_jobs).report()

    def _parts(self, data: Rows, trained: dict[str, Trained]) -> Parts:
        check_parameters(self, **FILTER, **DECISION)
        judge, learner = self._part("judge"), self._part("learner")
        if self.class_weight is not None and isinstance(learner, ThresholdedClassifier):
            learner = clone(learner).set_params(class_weight=self.class_weight)
        estimators = {"judge": judge, "learner": learner}
        if self.rule == "posterior":
            estimators["linear"] = LinearClassifier()
        return Parts(estimators, data, draw_seed(self.random_state), self.n_jobs, trained)

    def _learn(self, parts: Parts) -> HeldOut | None:
        """Fit the learner. Return its held-out rows, if it has scored some on the way."""
        if self.class_weight is None or isinstance(self._part("learner"), ThresholdedClassifier):
            self.learner_ = parts.fit_learner()
        else:
            self.learner_ = self._fit_fold(parts, parts.kept)
        if validation := getattr(self.learner_, "validation_", None):
            return parts.held_out(validation.rows, softmax(validation.scores))
        return None

    def _fit_fold(self, parts: Parts, kept: Rows) -> Any:
        learner = parts.estimators["learner"]
        if not isinstance(learner, ThresholdedClassifier):  # ours weigh the classes themselves
            kept = kept.reweighted(class_factors(self.class_weight, kept)[kept.labels])
        return fit_member(learner, kept, parts.seed)

    def _cross_predict(self, parts: Parts) -> HeldOut:
        fit = partial(self._fit_fold, parts)
        return parts.held_out(*cross_predict(fit, parts.kept, parts.seed))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        parts = (self._part("judge"), self._part("learner"))
        tags.input_tags.allow_nan = all(get_tags(part).input_tags.allow_nan for part in parts)
        return tags


def _with_rowlike_weights(data: Rows) -> Rows:
    """Shares of 1 would drown in naive Bayes' smoothing, and survey weights would undo it."""
    mean = data.weights[data.weights > 0].mean()
    return data.reweighted(np.clip(mean, *_MEAN_WEIGHTS) / mean)
