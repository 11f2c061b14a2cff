"""One fit of a study."""

import time
import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.utils.validation import has_fit_parameter

from adanb.studies.features import prepare

_SEARCHES = (GridSearchCV, RandomizedSearchCV)  # they hand `groups` to their splitter


@dataclass(eq=False)
class StudyData:
    features: pd.DataFrame
    labels: np.ndarray  # positions in `classes`
    classes: np.ndarray
    groups: np.ndarray | None
    positive: int | None


class Outcome(NamedTuple):
    """What a fit leaves. Measures are worked out from it later."""

    predicted: np.ndarray
    dropped: np.ndarray  # a filter's mask over the training rows; empty for other classifiers
    seconds: float
    error: str = ""


def fit_and_predict(
    classifier: Any, data: StudyData, train: np.ndarray, given: np.ndarray, test: np.ndarray
) -> Outcome:
    """Train on the rows `train` with the labels `given`. Any error becomes the outcome."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they would repeat for every fold
            return _fit_and_predict(clone(classifier), data, train, given, test)
    except Exception as error:
        message = " ".join(f"{type(error).__name__}: {error}".split())
        return Outcome(np.empty(0, dtype=int), np.empty(0, dtype=bool), np.nan, message)


def _fit_and_predict(
    model: Any, data: StudyData, train: np.ndarray, given: np.ndarray, test: np.ndarray
) -> Outcome:
    # A classifier's own inner folds must not put copies of a row on both sides. It is told the
    # groups if it can take them, and otherwise gets each row once, weighted if it can be.
    rows, first, place, copies = np.unique(train, True, True, True)
    takes_groups, extras = has_fit_parameter(model, "groups"), {}
    merges_copies = len(rows) < len(train) and not takes_groups
    if merges_copies:
        train, given = rows, given[first]
        if has_fit_parameter(model, "sample_weight"):
            extras["sample_weight"] = copies.astype(float)
    if data.groups is not None and (takes_groups or isinstance(model, _SEARCHES)):
        extras["groups"] = data.groups[train]
    elif len(rows) < len(train):
        extras["groups"] = train

    X, X_test = data.features.iloc[train], data.features.iloc[test]
    X, X_test = prepare(X, X_test, model)
    start = time.perf_counter()
    model.fit(X, given, **extras)
    seconds = time.perf_counter() - start

    predicted = np.ravel(model.predict(X_test))
    if not np.isin(predicted, np.arange(len(data.classes))).all():
        raise ValueError("it predicts values that are not classes")
    dropped = getattr(model, "noise_mask_", np.empty(0, dtype=bool))
    if hasattr(model, "get_label_issues"):  # cleanlab
        dropped = model.get_label_issues()["is_label_issue"].to_numpy()
    if len(dropped) and merges_copies:
        dropped = dropped[place]
    return Outcome(predicted.astype(np.int32), dropped, seconds)
