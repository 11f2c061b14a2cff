"""What every classifier here does with its input."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from adanb.learning.core.distinct import DistinctRows
from adanb.learning.core.encoding import TableEncoder, as_table
from adanb.learning.core.features import Features
from adanb.learning.core.probabilities import log_softmax, softmax
from adanb.learning.core.row_scores import GivenLabels


@dataclass
class Rows(Features):
    """Checked and encoded training rows."""

    labels: np.ndarray  # (n_rows,), positions in `classes`
    weights: np.ndarray  # (n_rows,), none negative
    groups: np.ndarray | None  # (n_rows,), codes; an inner fold never splits a group
    classes: np.ndarray
    encoder: TableEncoder
    feature_names: np.ndarray | None

    @classmethod
    def read(cls, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Check and encode the arguments of `fit`."""
        X = as_table(X)
        # scikit-learn would turn pandas' nullable integers and booleans into floats.
        y = column_or_1d(y.to_numpy() if isinstance(y, pd.Series) else y, warn=True)
        check_consistent_length(X, y, groups)
        if groups is not None:
            groups = encode_groups(groups)
        weights = _check_weights(sample_weight, len(y))
        classes, labels = _encode_labels(y)
        encoder, features = TableEncoder.fit_transform(X)
        is_named = isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)
        names = np.asarray(X.columns, dtype=object) if is_named else None
        return cls(
            labels=labels,
            weights=weights,
            groups=groups,
            classes=classes,
            encoder=encoder,
            feature_names=names,
            **vars(features),
        )

    @cached_property
    def distinct(self) -> DistinctRows:
        return DistinctRows.find(self, self.labels, self.groups)

    @cached_property
    def without_copies(self) -> Self:
        """The `distinct` rows, on which folds are made."""
        weights = self.distinct.weigh(self.weights)
        return replace(self.take(self.distinct.rows), weights=weights, groups=self.distinct.groups)

    @property
    def whole_groups(self) -> np.ndarray | None:
        """`groups`, joined so that each also holds its rows' copies."""
        groups = self.distinct.groups
        return None if groups is None else groups[self.distinct.places]

    @property
    def given(self) -> GivenLabels:
        return GivenLabels(self.classes, self.labels, self.weights, self.whole_groups)

    def reweighted(self, factors: np.ndarray | float) -> Self:
        return replace(self, weights=self.weights * factors)

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(
            super().take(rows),
            labels=self.labels[rows],
            weights=self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
        )

    def resample(self, rows: np.ndarray) -> Self:
        """Take `rows`, which may repeat, at equal weight. Copies of a row are one group."""
        groups = rows if self.groups is None else self.groups[rows]
        return replace(self.take(rows), weights=np.ones(len(rows)), groups=groups)

    @property
    def priors(self) -> np.ndarray:
        totals = np.bincount(self.labels, self.weights / self.weights.max(), len(self.classes))
        return totals / totals.sum()

    def weighted(self) -> Self:
        """Return the rows whose weight is not zero."""
        return self if self.weights.all() else self.take(np.flatnonzero(self.weights))


class TableClassifier(ClassifierMixin, BaseEstimator):
    """Base of classifiers that take text columns, missing cells and any label type."""

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's class: the most probable, unless a `threshold` is set."""
        positions = self.decide(self.predict_proba(X))
        return self.classes_[positions]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each row's probability of each of `classes_`."""
        return self.encoded_proba(self._read(X))

    def encoded_proba(self, features: Features) -> np.ndarray:
        raise NotImplementedError

    def decide(self, proba: np.ndarray) -> np.ndarray:
        """Return the position in `classes_` that `predict` gives for each row of probabilities."""
        return proba.argmax(axis=1)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy. Unlike scikit-learn's measure, it takes any label type."""
        return accuracy(y, self.predict(X), sample_weight)

    def adopt(self, data: Rows) -> Self:
        """Take on the columns and classes of rows that are already encoded."""
        self.classes_, self.encoder_ = data.classes, data.encoder
        self.n_features_in_ = len(data.encoder.by_input_column(np.zeros(data.values.shape[1])))
        if data.feature_names is not None:
            self.feature_names_in_ = data.feature_names
        return self

    def _read_training(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Rows:
        """Check and encode the arguments of `fit`; set `classes_` and `encoder_`."""
        # Whatever an earlier fit left must not outlive this one, even if this one fails.
        for name in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, name)
        X = as_table(X)
        validate_data(self, X, y, skip_check_array=True)
        data = Rows.read(X, y, sample_weight, groups)
        self.adopt(data)
        return data

    def _read(self, X: Any) -> Features:
        """Check and encode rows to predict."""
        if not hasattr(self, "encoder_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call `fit` first.")
        X = as_table(self.encoder_.select(X))
        # scikit-learn's check costs more than predicting a row, so it runs only on a mismatch.
        names = X.columns.tolist() if isinstance(X, pd.DataFrame) else None
        expected = self.encoder_.names if hasattr(self, "feature_names_in_") else None
        if names != expected or X.shape[1] != self.n_features_in_:
            validate_data(self, X, reset=False, skip_check_array=True)
            # It leaves alone names that are not text.
            texts = [str(name) for name in names or ()]
            if texts != self.encoder_.names and sorted(texts) == sorted(self.encoder_.names):
                raise ValueError("The columns must be in the same order as they were in `fit`.")
        return self.encoder_.transform(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.input_tags.string = True
        return tags


class ScoringClassifier(TableClassifier):
    """A classifier whose scores are log-probabilities, up to a constant a row.

    It also takes encoded rows, so that a hybrid encodes its table once for all its parts.
    """

    def fit_encoded(self, data: Rows) -> Self:
        raise NotImplementedError

    def encoded_scores(self, features: Features) -> np.ndarray:
        raise NotImplementedError

    def encoded_proba(self, features: Features) -> np.ndarray:
        return softmax(self.encoded_scores(features))

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Return the logarithm of `predict_proba`, without its underflow."""
        return log_softmax(self.encoded_scores(self._read(X)))


def accuracy(y: Any, predicted: np.ndarray, sample_weight: Any) -> float:
    is_right = predicted == np.asarray(y).reshape(len(predicted))
    return float(np.average(is_right, weights=sample_weight))


def encode_groups(groups: Any) -> np.ndarray:
    """Return a code for each row's group. Rows that have none form one group."""
    return pd.factorize(np.asarray(groups).reshape(len(groups)), use_na_sentinel=False)[0]


def _encode_labels(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    labels, classes = pd.factorize(y, sort=True)
    if labels.min() < 0:
        raise ValueError("Input y contains NaN: every training row needs a label.")
    if classes.dtype.kind in "fc":
        check_array(classes, ensure_2d=False, input_name="y")
        check_classification_targets(np.repeat(classes, 3))
    return classes.astype(y.dtype), labels.astype(np.int32)


def _check_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, copy=True, input_name="sample_weight"
    )
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}; expected ({n_rows},).")
    if weights.min() < 0 or weights.max() == 0:
        raise ValueError("sample_weight must have no negative weight, and not be all zero.")
    return weights
