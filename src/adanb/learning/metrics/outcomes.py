"""What the stages that hold the rows and the models leave for `evaluate`, which loads neither."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from adanb._utils.files import replacing
from adanb.learning.metrics.measures import positive_class

if TYPE_CHECKING:
    import pandas as pd

    from adanb.learning.noise.report import NoiseReport


@dataclass
class Outcome:
    """One model on the test rows.

    Attributes
    ----------
    predicted : ndarray of shape (n_rows,)
        Positions among the classes.
    measures : dict
        Those that need probabilities: `log_loss` and, unless one class has every row, `auc`.
    jackknife : dict
        Each of those measures with each of `jackknife_blocks` left out.
    curves : dict
        The columns of the ROC, precision-recall and calibration curves.
    decision : dict
        The model's `threshold` and `class_weight` if set, and the `cut_off` that it chose.
    importances : list of dict
        The columns that were measured, the most important first.
    baseline : Outcome or None
        Logistic regression's, fitted on `baseline_rows` of the training rows.
    """

    predicted: np.ndarray
    measures: dict[str, float] = field(default_factory=dict)
    jackknife: dict[str, list[float]] = field(default_factory=dict)
    curves: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    decision: dict[str, Any] = field(default_factory=dict)
    importances: list[dict[str, Any]] = field(default_factory=list)
    baseline: "Outcome | None" = None
    baseline_rows: int = 0

    def save(self, path: Path) -> None:
        models = [self, self.baseline] if self.baseline else [self]
        details = [vars(model) | {"predicted": None, "baseline": None} for model in models]
        with replacing(path) as scratch:
            np.savez(
                scratch,
                predicted=np.array([model.predicted for model in models], dtype="<i4"),
                details=np.frombuffer(json.dumps(details, default=str).encode(), np.uint8),
            )

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as saved:
            parts = zip(json.loads(saved["details"].tobytes()), saved["predicted"], strict=True)
            outcome, *baseline = (cls(**rest | {"predicted": codes}) for rest, codes in parts)
        outcome.baseline = next(iter(baseline), None)
        return outcome


def describe_data(
    features: "pd.DataFrame",
    labels: np.ndarray,
    test_labels: np.ndarray,
    classes: Any,
    positive: str | None,
) -> dict[str, Any]:
    """Describe a data set by its training `features` and `labels`, and its test labels.

    Labels are positions in `classes`, and `positive` is the name of a class.
    """
    from adanb.learning.metrics.leaks import find_leaks  # it needs pandas, and `evaluate` does not

    kinds = [column_kind(dtype) for dtype in features.dtypes]
    names: Sequence[str] = [str(name) for name in classes]
    return {
        "rows": len(labels) + len(test_labels),
        "attributes": len(kinds),
        "categorical": kinds.count("category"),
        "text": kinds.count("text"),
        "classes": names,
        "positive": positive_class(np.concatenate([labels, test_labels]), names, positive),
        "train_counts": np.bincount(labels, minlength=len(names)).tolist(),
        "leaks": find_leaks(features, labels, names),
        "labels": test_labels.tolist(),
    }


def column_kind(dtype: Any) -> str:
    """Return "category", "text" or "number" for a column as the reader types it."""
    return "category" if dtype == "category" else "text" if dtype.kind == "O" else "number"


def summarise_filter(report: "NoiseReport", flipped: Any = None) -> dict[str, Any]:
    """Count the rows that a filter drops, and those it finds of any `flipped`."""
    ends = report.noise_range
    counts = {
        "rows": len(report.mask),
        "dropped": int(report.mask.sum()),
        "corrected": report.corrected is not None,
        "noise_range": None if ends is None else np.round(ends, 6).tolist(),
    }
    if flipped is not None:
        counts |= {"flipped": int(flipped.sum()), "found": int(flipped[report.mask].sum())}
    return counts
