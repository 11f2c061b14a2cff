"""A fold's rows in a form that its classifier takes. Only the training rows teach anything."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import TruncatedSVD
from sklearn.utils import get_tags

from adanb.learning.core.base import TableClassifier
from adanb.learning.core.encoding import TableEncoder
from adanb.learning.metrics.baseline import tf_idf

_MISSING = "(missing)"
_TEXT_COMPONENTS = 100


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
    frames = [encoder.as_frame(values, model), encoder.as_frame(test_values, model)]
    for at in reversed(encoder.text_columns):
        texts = [rows.iloc[:, at].fillna("").reset_index(drop=True) for rows in (X, X_test)]
        # As with categories, a `Pipeline` gets the text, to encode in its own way.
        parts = texts if hasattr(model, "steps") else _as_components(*texts)
        frames = [
            pd.concat([frame.iloc[:, :at], part, frame.iloc[:, at + 1 :]], axis=1).rename(
                columns=str
            )
            for frame, part in zip(frames, parts, strict=True)
        ]
    return frames


def _as_components(text: pd.Series, test_text: pd.Series) -> list[Any]:
    """Reduce TF-IDF to a few dense columns, since not every classifier takes a sparse matrix."""
    words = tf_idf()
    weights = words.fit_transform(text)
    reduce = TruncatedSVD(min(_TEXT_COMPONENTS, *weights.shape), random_state=0).fit(weights)
    return [
        pd.DataFrame(reduce.transform(rows)).add_prefix(f"{text.name}_svd")
        for rows in (weights, words.transform(test_text))
    ]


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
