"""Which columns a model relies on: how much worse it does on held-out rows with one shuffled.

scikit-learn's `permutation_importance` can neither leave columns out, which a wide table needs,
nor give each row's loss, which the interval needs.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from adanb.learning.metrics.measures import row_losses
from adanb.learning.metrics.significance import design_effect

_MOST_COLUMNS = 30
_PREDICTED_ROWS = 40_000  # over all columns and shuffles, whatever the table's size
_MOST_SHUFFLES = 5


def column_importances(
    predict_proba: Callable[[pd.DataFrame], np.ndarray],
    frame: pd.DataFrame,
    labels: np.ndarray,
    usage: np.ndarray | None = None,
    groups: np.ndarray | None = None,
) -> list[dict[str, Any]]:
    """Return each column's rise in log-loss, its 95% margin, and the accuracy lost; worst first.

    Of a wide table, only the columns with the highest `usage` in training are measured.
    """
    rng = np.random.default_rng(0)
    places = np.arange(frame.shape[1]) if usage is None else np.argsort(-usage, kind="stable")
    places = np.sort(places[:_MOST_COLUMNS])
    rows = rng.permutation(len(labels))[: _PREDICTED_ROWS // len(places)]
    n_shuffles = min(_MOST_SHUFFLES, _PREDICTED_ROWS // (len(places) * len(rows)))
    repeated = np.tile(rows, n_shuffles)
    donors = np.concatenate([rng.permutation(rows) for _ in range(n_shuffles)])
    sample, truth = frame.iloc[repeated].reset_index(drop=True), labels[repeated]

    def losses_and_accuracy(table: pd.DataFrame) -> tuple[np.ndarray, float]:
        probabilities = predict_proba(table)
        losses = row_losses(probabilities, truth).reshape(n_shuffles, -1).mean(axis=0)
        return losses, (probabilities.argmax(axis=1) == truth).mean()

    intact_losses, intact_accuracy = losses_and_accuracy(sample)
    found = []
    for place in places:
        shuffled = sample.copy(deep=False)
        shuffled.isetitem(place, frame.iloc[:, place].array[donors])
        losses, accuracy = losses_and_accuracy(shuffled)
        rises = losses - intact_losses
        effect = design_effect(rises - rises.mean(), None if groups is None else groups[rows])
        figures = {
            "log_loss": rises.mean(),
            "margin": 1.96 * rises.std() / np.sqrt(len(rows) / effect),
            "accuracy": intact_accuracy - accuracy,
        }
        rounded = {name: round(float(value), 6) + 0.0 for name, value in figures.items()}
        found.append({"column": str(frame.columns[place]), **rounded})
    return sorted(found, key=lambda column: -column["log_loss"])
