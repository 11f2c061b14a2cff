"""Measures of one classifier on one test set.

They equal scikit-learn's, but start from a confusion matrix: `evaluate` and studies take
thousands of them, and importing scikit-learn alone would triple that stage's time.
"""

from typing import Any

import numpy as np

from adanb._utils.errors import InputError


def positive_class(labels: np.ndarray, classes: Any, named: str | None) -> int | None:
    """Return the position of the named class or, by default, of the rarer of two."""
    names = [str(name) for name in classes]
    if named is None:
        first, second, *others = np.bincount(labels)
        return None if others else int(second <= first)
    if len(names) > 2:
        raise InputError(f"`positive` is for two classes, but there are {len(names)}: remove it.")
    for spelling in str, str.casefold:
        if spelling(named) in (spelled := list(map(spelling, names))):
            return spelled.index(spelling(named))
    raise InputError(f"`positive` is {named!r}, but the classes are {names[0]!r} and {names[1]!r}.")


def confusion_matrix(y_true: Any, y_pred: Any, classes: Any) -> np.ndarray:
    """Return counts with a row for each true class and a column for each prediction."""
    order = np.argsort(classes)
    true, predicted = (order[np.searchsorted(classes, y, sorter=order)] for y in (y_true, y_pred))
    k = len(classes)
    return np.bincount(true * k + predicted, minlength=k * k).reshape(k, k)


def measure(y_true: Any, y_pred: Any, classes: Any, positive: Any = None) -> dict[str, float]:
    """Return the paper's six measures. `positive` is one of two `classes`, or None."""
    place = None if positive is None else list(classes).index(positive)
    return paper_measures(confusion_matrix(y_true, y_pred, classes), place)


def paper_measures(confusion: np.ndarray, positive: int | None) -> dict[str, float]:
    """Precision and F1 are weighted by class size.

    Sensitivity and specificity are the positive class's or, with none, the one-against-rest mean
    over the classes that have test rows.
    """
    hits, sizes, guesses = np.diag(confusion), confusion.sum(axis=1), confusion.sum(axis=0)
    true_rates, false_rates = class_rates(confusion)
    counted = sizes > 0 if positive is None else [positive]
    accuracy = float(hits.sum() / sizes.sum())
    return {
        "accuracy": accuracy,
        "error_rate": 1 - accuracy,
        "precision": float(np.average(_ratio(hits, guesses), weights=sizes)),
        "f1": float(np.average(_ratio(2 * hits, sizes + guesses), weights=sizes)),
        "sensitivity": float(true_rates[counted].mean()),
        "specificity": float(1 - false_rates[counted].mean()),
    }


def balanced_accuracy(confusion: np.ndarray) -> float:
    """Return the mean recall of the classes that have test rows."""
    return float(class_rates(confusion)[0][confusion.any(axis=1)].mean())


def row_losses(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return each row's log-loss, clipped as scikit-learn clips it."""
    return -np.log(probabilities[np.arange(len(labels)), labels].clip(np.finfo(float).eps))


def class_rates(confusion: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each class's true and false positive rates, against the rest."""
    hits, sizes = np.diag(confusion), confusion.sum(axis=1)
    return _ratio(hits, sizes), _ratio(confusion.sum(axis=0) - hits, sizes.sum() - sizes)


def flip_measures(dropped: int, flipped: int, found: int) -> dict[str, float | None]:
    """Score a filter that dropped `found` of the flipped rows."""
    return {
        "flip_precision": found / dropped if dropped else None,
        "flip_recall": found / flipped if flipped else None,
        "flip_f1": 2 * found / max(dropped + flipped, 1),
    }


def _ratio(part: Any, whole: Any) -> np.ndarray:
    return np.divide(part, whole, out=np.zeros(np.shape(part)), where=whole != 0)
