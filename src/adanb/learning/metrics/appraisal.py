"""Running a fitted model on the test rows, and measuring its probabilities."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from adanb.learning.metrics.importances import column_importances
from adanb.learning.metrics.measures import row_losses
from adanb.learning.metrics.outcomes import Outcome
from adanb.learning.metrics.significance import jackknife_of_mean

_DECISION = {"threshold": "threshold", "class_weight": "class_weight", "cut_off": "threshold_"}


def appraise(
    model: Any,
    X: pd.DataFrame,
    labels: np.ndarray,
    classes: Any,
    positive: int | None,
    in_detail: bool = False,
    encode: Callable[[Any], Any] | None = None,
    decisions_only: bool = False,
    groups: np.ndarray | None = None,
) -> Outcome:
    """Return a model's outcome on the test rows `X`. Labels are positions in `classes`.

    `in_detail` also traces the curves, and measures which columns the model relies on. If the
    model was fitted on another form of the table, `encode` gives it that.
    `decisions_only` skips log-loss and AUC, which the paper's tables lack. Test rows that share a
    code in `groups` are not independent.
    """
    labels, classes = np.asarray(labels, dtype=np.int64), pd.Index(classes)
    places = classes.get_indexer(model.classes_)

    def predict_proba(rows: pd.DataFrame) -> np.ndarray:
        return _widen(model.predict_proba(encode(rows) if encode else rows), places, len(classes))

    probabilities = predict_proba(X)
    if decisions_only:
        outcome = Outcome(probabilities.argmax(axis=1))
    else:
        outcome = measure_probabilities(probabilities, labels, positive, groups)
    if hasattr(model, "decide"):  # it may have a threshold
        outcome.predicted = places[model.decide(probabilities[:, places])]
    outcome.decision = {
        key: value
        for key, name in _DECISION.items()
        if (value := getattr(model, name, None)) is not None
    }
    if in_detail:
        # Late, since only one stage gets here.
        from adanb.learning.metrics.curves import trace_curves

        outcome.curves = trace_curves(probabilities, labels, positive)
        usage = getattr(model, "feature_importances_", None)
        outcome.importances = column_importances(predict_proba, X, labels, usage, groups)
    return outcome


def measure_probabilities(
    probabilities: np.ndarray,
    labels: np.ndarray,
    positive: int | None,
    groups: np.ndarray | None = None,
) -> Outcome:
    """With no `positive` class, the AUC is the mean of each class's against the rest."""
    losses = row_losses(probabilities, labels)
    by_row = {"log_loss": losses}
    present = np.flatnonzero(np.bincount(labels))
    if len(present) > 1:
        scored = present if positive is None else [positive]
        by_class = [_auc_by_row(labels == label, probabilities[:, label]) for label in scored]
        by_row["auc"] = np.mean(by_class, axis=0)
    return Outcome(
        probabilities.argmax(axis=1),
        {name: _rounded(values.mean()) for name, values in by_row.items()},
        {name: _rounded(jackknife_of_mean(values, groups)) for name, values in by_row.items()},
    )


def _auc_by_row(is_hit: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return the AUC plus each row's influence on it (DeLong et al., 1988). The mean is the AUC."""
    ranks = np.unique(scores, return_inverse=True)[1]
    hits, others = (np.bincount(ranks, side) / side.sum() for side in (is_hit, ~is_hit))
    # The share of the other side's rows that a row is ranked rightly against; a tie counts half.
    of_hit, of_other = others.cumsum() - others / 2, 1 - hits.cumsum() + hits / 2
    auc, of_hit, of_other = (hits * of_hit).sum(), of_hit[ranks], of_other[ranks]
    share = is_hit.mean()
    return auc + np.where(is_hit, (of_hit - auc) / share, (of_other - auc) / (1 - share))


def _widen(probabilities: np.ndarray, places: np.ndarray, n_classes: int) -> np.ndarray:
    """Give a column to each class, though training may have lacked some."""
    widened = np.zeros((len(probabilities), n_classes))
    widened[:, places] = probabilities
    return widened


def _rounded(values: Any) -> Any:
    """The last digits differ between machines, and would show in dvc.lock."""
    return np.round(values, 6).tolist()
