"""Logistic regression as most people would set it up, for a model to be held against."""

import warnings

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from adanb.learning.core.blas import one_blas_thread
from adanb.learning.metrics.outcomes import column_kind

_MOST_ROWS, _MOST_CELLS = 50_000, 50_000_000
_MOST_CATEGORIES, _MOST_WORDS = 1_000, 20_000
_WORD = r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|\S"  # Chinese and Japanese by the character


def fit_baseline(features: pd.DataFrame, labels: np.ndarray) -> tuple[Pipeline, int]:
    """Return the fitted model, and the number of rows that it saw: a sample of a long table.

    Numbers are standardised, categories one-hot and text TF-IDF. A gap is a feature too.
    """
    n_rows = min(_MOST_ROWS, _MOST_CELLS // features.shape[1])
    rows = np.sort(np.random.default_rng(0).permutation(len(labels))[:n_rows])
    features, labels = features.iloc[rows], np.asarray(labels)[rows]
    places: dict[str, list[int]] = {"number": [], "category": [], "text": []}
    for place, (dtype, is_used) in enumerate(
        zip(features.dtypes, features.notna().any(), strict=True)
    ):
        if is_used:
            places[column_kind(dtype)].append(place)
    if not any(places.values()) or np.ptp(labels) == 0:
        return make_pipeline(DummyClassifier()).fit(features, labels), len(rows)

    # A gap gets the mean. `SimpleImputer` would double the cost of this module's imports.
    numbers = make_pipeline(
        FunctionTransformer(_as_numbers), StandardScaler(), FunctionTransformer(np.nan_to_num)
    )
    with_gaps = [place for place in places["number"] if features.iloc[:, place].hasnans]
    categories = OneHotEncoder(handle_unknown="ignore", max_categories=_MOST_CATEGORIES)
    columns = make_column_transformer(
        (numbers, places["number"]),
        (FunctionTransformer(pd.isna), with_gaps),
        (categories, places["category"]),
        *((tf_idf(), place) for place in places["text"]),
    )
    # Single precision halves the time, and the solver stops long before it would matter.
    single = FunctionTransformer(lambda cells: cells.astype(np.float32))
    model = make_pipeline(columns, single, LogisticRegression(max_iter=200))
    with one_blas_thread(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        warnings.filterwarnings("ignore", "The number of unique classes")
        return model.fit(features, labels), len(rows)


def tf_idf() -> Pipeline:
    """Return a transformer from a column of text, which may have gaps, to its words' weights."""
    return make_pipeline(
        FunctionTransformer(_as_text),
        TfidfVectorizer(token_pattern=_WORD, max_features=_MOST_WORDS, sublinear_tf=True),
    )


def _as_numbers(frame: pd.DataFrame) -> np.ndarray:
    values = frame.to_numpy(np.float64, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def _as_text(column: pd.Series) -> pd.Series:
    return column.fillna("").astype(str)
