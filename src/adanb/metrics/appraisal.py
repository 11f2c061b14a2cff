"""Running a fitted model on the test rows, and measuring its probabilities."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.calibration import calibration_curve

from adanb.metrics.baseline import fit_baseline
from adanb.metrics.importances import column_importances
from adanb.metrics.measures import row_losses
from adanb.metrics.outcomes import Outcome
from adanb.metrics.significance import jackknife_of_mean

_DECISION = {"threshold": "threshold", "class_weight": "class_weight", "cut_off": "threshold_"}
_GRID = np.linspace(0, 1, 101)
_CALIBRATION_BINS, _LEAST_ROWS_IN_BIN = 10, 30
_MOST_POOLED_CELLS = 200_000


def appraise(
    model: Any,
    X: Any,
    labels: np.ndarray,
    classes: Any,
    positive: int | None,
    train: tuple[Any, np.ndarray] | None = None,
) -> Outcome:
    """Return a model's outcome on the test rows `X`. Labels are positions in `classes`.

    Given the features and labels of the `train` rows, it also measures which columns the model
    relies on, and logistic regression on the same rows.
    """
    labels, classes = np.asarray(labels, dtype=np.int64), pd.Index(classes)
    places = classes.get_indexer(model.classes_)

    def predict_proba(rows: Any) -> np.ndarray:
        return _widen(model.predict_proba(rows), places, len(classes))

    probabilities = predict_proba(X)
    outcome = measure_probabilities(probabilities, labels, positive)
    outcome.curves = curves(probabilities, labels, positive)
    if hasattr(model, "decide"):
        outcome.predicted = places[model.decide(probabilities[:, places])]
    outcome.decision = {
        key: value
        for key, name in _DECISION.items()
        if (value := getattr(model, name, None)) is not None
    }
    if train is not None:
        usage = getattr(model, "feature_importances_", None)
        outcome.importances = column_importances(predict_proba, X, labels, usage)
        baseline, outcome.baseline_rows = fit_baseline(pd.DataFrame(train[0]), train[1])
        guessed = _widen(baseline.predict_proba(pd.DataFrame(X)), baseline.classes_, len(classes))
        outcome.baseline = measure_probabilities(guessed, labels, positive)
    return outcome


def measure_probabilities(
    probabilities: np.ndarray, labels: np.ndarray, positive: int | None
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
        {name: _rounded(jackknife_of_mean(values)) for name, values in by_row.items()},
    )


def curves(
    probabilities: np.ndarray, labels: np.ndarray, positive: int | None
) -> dict[str, dict[str, list[float]]]:
    """Return the three curves, at points that do not depend on the number of rows.

    With no `positive` class, ROC and precision-recall pool each class against the rest, and
    calibration is that of the likeliest class.
    """
    if positive is None:
        stated, came_true = probabilities.max(axis=1), probabilities.argmax(axis=1) == labels
        n_rows = max(1, _MOST_POOLED_CELLS // probabilities.shape[1])
        rows = np.random.default_rng(0).permutation(len(labels))[:n_rows]
        scores = probabilities[rows].ravel()
        is_hit = (labels[rows, None] == np.arange(probabilities.shape[1])).ravel()
    else:
        stated = scores = probabilities[:, positive]
        came_true = is_hit = labels == positive
    found = {"calibration": _calibration(stated, came_true)}
    if is_hit.any() and not is_hit.all():
        false_rates, true_rates, _ = metrics.roc_curve(is_hit, scores)
        precision, recall, _ = metrics.precision_recall_curve(is_hit, scores)
        # Recall falls along the curve: take the highest threshold that reaches each level.
        reaching = np.searchsorted(-recall, 1e-12 - _GRID[1:], side="right") - 1
        found["precision_recall"] = {"recall": _GRID[1:], "precision": precision[reaching]}
        found["roc"] = {
            "false_positive_rate": _GRID,
            "true_positive_rate": np.interp(_GRID, false_rates, true_rates),
        }
    return {
        name: {key: _rounded(values, 4) for key, values in columns.items()}
        for name, columns in found.items()
    }


def _calibration(stated: np.ndarray, came_true: np.ndarray) -> dict[str, np.ndarray]:
    n_bins = int(np.clip(len(stated) // _LEAST_ROWS_IN_BIN, 1, _CALIBRATION_BINS))
    observed, predicted = calibration_curve(
        came_true, stated.clip(0, 1), pos_label=True, n_bins=n_bins, strategy="quantile"
    )
    return {"predicted": predicted, "observed": observed}


def _auc_by_row(is_hit: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return the AUC plus each row's influence on it (DeLong et al., 1988). The mean is the AUC."""
    false_rates, true_rates, thresholds = metrics.roc_curve(is_hit, scores, drop_intermediate=False)
    auc, at = metrics.auc(false_rates, true_rates), np.searchsorted(-thresholds, -scores)
    # The share of the other side's rows that a row is ranked rightly against; a tie counts half.
    of_hit = 1 - (false_rates[at] + false_rates[at - 1]) / 2
    of_other = (true_rates[at] + true_rates[at - 1]) / 2
    share = is_hit.mean()
    return auc + np.where(is_hit, (of_hit - auc) / share, (of_other - auc) / (1 - share))


def _widen(probabilities: np.ndarray, places: np.ndarray, n_classes: int) -> np.ndarray:
    """Give a column to each class, though training may have lacked some."""
    widened = np.zeros((len(probabilities), n_classes))
    widened[:, places] = probabilities
    return widened


def _rounded(values: Any, digits: int = 6) -> Any:
    """The last digits differ between machines, and would show in dvc.lock."""
    return np.round(values, digits).tolist()
