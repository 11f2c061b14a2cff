"""The parameters `class_weight`, `threshold` and `pos_label`, for classifiers that take them."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from adanb._utils.errors import InputError
from adanb.learning.core.base import Rows, TableClassifier
from adanb.learning.core.decision import (
    HeldOut,
    LeastCost,
    Threshold,
    class_factors,
    find_class,
    fit_decision,
)
from adanb.learning.core.folds import Fold, held_rows, make_folds
from adanb.learning.core.members import draw_seed, fit_member, member_proba
from adanb.learning.core.parameters import DECISION, check_parameters


class ThresholdedClassifier(TableClassifier):
    """Its `fit` ends with `fit_decision`, and `predict` then follows that decision."""

    class_weight: Any
    threshold: Any
    pos_label: Any
    decision_: Threshold | LeastCost

    def decide(self, proba: np.ndarray) -> np.ndarray:
        if hasattr(self, "decision_"):
            return self.decision_.decide(proba)
        return super().decide(proba)

    @property
    def threshold_(self) -> float | None:
        """The probability from which the positive one of two classes is predicted, if set."""
        self.classes_  # noqa: B018 - an unfitted classifier has no such attribute
        return getattr(getattr(self, "decision_", None), "probability", None)

    def fit_decision(self, data: Rows, held_out: Callable[[], HeldOut] | None = None) -> None:
        """Set `decision_` from `threshold`. Only a goal or costs need the held-out rows."""
        check_parameters(self, **DECISION)
        if self.threshold is None:
            return
        positive = self._positive(data)
        if positive is None and not (self.threshold == "balanced" or _has_costs(self.threshold)):
            raise InputError(
                f"A `threshold` of {self.threshold!r} is for two classes, but there are "
                f"{len(data.classes)}: give 'balanced', or the costs of mistakes."
            )
        if isinstance(self.threshold, Real) and positive is not None:
            self.decision_ = Threshold(positive, float(self.threshold))
        else:
            rows = held_out() if held_out else self._held_out(data.weighted())
            self.decision_ = fit_decision(self.threshold, positive, data.classes, rows)

    def _positive(self, data: Rows) -> int | None:
        if len(data.classes) != 2:
            return None
        if self.pos_label is not None:
            return find_class(self.pos_label, data.classes, "pos_label")
        return int(data.priors[1] <= data.priors[0])

    def _class_factors(self, data: Rows) -> np.ndarray:
        check_parameters(self, **DECISION)
        return class_factors(self.class_weight, data)

    def _held_out(self, data: Rows) -> HeldOut:
        seed = draw_seed(getattr(self, "random_state", 0))
        rows, proba = cross_predict(lambda train: fit_member(self, train, seed), data, seed)
        return HeldOut(proba, data.labels[rows], data.weights[rows])


def cross_predict(
    fit: Callable[[Rows], Any], data: Rows, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows, fold after fold, and their probabilities by models of the other folds."""
    if not (folds := make_folds(data.labels, data.whole_groups, seed)):
        raise InputError("`threshold` is chosen on held-out rows, but there are too few groups.")

    def predict(fold: Fold) -> np.ndarray:
        train = data.take(fold.train)
        proba = member_proba(fit(train), data.take(fold.held), data)
        # A class that the fold lacks keeps its prior, since a 0 would swamp the calibration.
        is_absent = np.bincount(train.labels, train.weights, len(data.classes)) == 0
        priors = data.priors * is_absent
        return proba * (1 - priors.sum()) + priors

    return held_rows(folds), np.concatenate([predict(fold) for fold in folds])


def _has_costs(threshold: Any) -> bool:
    return isinstance(threshold, dict) and "costs" in threshold
