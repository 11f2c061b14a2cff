"""A fold's rows in a form that its classifier takes. Only the training rows teach anything."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import get_tags

from adanb.core.base import TableClassifier
from adanb.core.encoding import TableEncoder

_MISSING = "(missing)"


def prepare(X: pd.DataFrame, X_test: pd.DataFrame, model: Any) -> list[pd.DataFrame]:
    """Return the training and the test rows."""
    takes_gaps = _takes_missing_cells(model)
    if takes_gaps and isinstance(model, TableClassifier):
        return [X, X_test]
    encoder = TableEncoder.fit(X)
    values, test_values = encoder.encode(X), encoder.encode(X_test)
    if not takes_gaps:
        values, test_values = values.copy(), test_values.copy()
        for place in np.flatnonzero(
            np.isnan(values).any(axis=0) | np.isnan(test_values).any(axis=0)
        ):
            column, test_column = values[:, place], test_values[:, place]
            filler = _filler(pd.Series(column), encoder.categories[place])
            column[np.isnan(column)] = test_column[np.isnan(test_column)] = filler
    return [encoder.as_frame(values, model), encoder.as_frame(test_values, model)]


def _filler(column: pd.Series, categories: list[str] | None) -> float:
    """Return what stands in for a gap or an unseen category. It may add to `categories`."""
    if categories is None:
        return column.median() if column.notna().any() else 0.0
    if column.notna().all():
        return column.mode()[0]
    categories.append(_MISSING)
    return len(categories) - 1


def _takes_missing_cells(model: Any) -> bool:
    """Whether it has an imputer or all its innermost parts take NaN. Wrappers' tags do not say."""
    if hasattr(model, "missing_values"):
        return True
    params = model.get_params()
    parts = [part for part in params.values() if hasattr(part, "fit")]
    if any(hasattr(part, "missing_values") for part in parts):
        return True
    if parts:
        return all(map(_takes_missing_cells, parts))
    return hasattr(model, "__sklearn_tags__") and get_tags(model).input_tags.allow_nan
