"""ROC, precision-recall and calibration curves, small enough to keep in git."""

import numpy as np
from sklearn import metrics
from sklearn.calibration import calibration_curve

_GRID = np.linspace(0, 1, 101)
_CALIBRATION_BINS, _LEAST_ROWS_IN_BIN = 10, 30
_MOST_POOLED_CELLS = 200_000


def trace_curves(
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
        name: {key: values.round(4).tolist() for key, values in columns.items()}
        for name, columns in found.items()
    }


def _calibration(stated: np.ndarray, came_true: np.ndarray) -> dict[str, np.ndarray]:
    n_bins = int(np.clip(len(stated) // _LEAST_ROWS_IN_BIN, 1, _CALIBRATION_BINS))
    observed, predicted = calibration_curve(
        came_true, stated.clip(0, 1), pos_label=True, n_bins=n_bins, strategy="quantile"
    )
    return {"predicted": predicted, "observed": observed}
