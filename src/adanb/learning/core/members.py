"""Using any classifier as a part of one of ours.

adanb's own classifiers take the encoded rows as they are. Others get a table again.
"""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.utils import check_random_state
from sklearn.utils.validation import has_fit_parameter

from adanb.learning.columns.frames import with_schema
from adanb.learning.columns.schema import Schema
from adanb.learning.core.base import Rows, ScoringClassifier, TableClassifier
from adanb.learning.core.decision import class_position
from adanb.learning.core.encoding import TableEncoder
from adanb.learning.core.features import Features
from adanb.learning.core.probabilities import log_softmax

# A forest's probability of 0 means "under one tree's vote", not "impossible".
_LEAST_PROBABILITY = 1e-3
_LEAST_LOG_PROBABILITY = -30.0


def draw_seed(random_state: Any) -> int:
    """Return a seed for `random_state`, which is as scikit-learn takes it."""
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))


def find_params(estimator: Any, name: str) -> dict[str, Any]:
    """Return the parameters called `name`, of the estimator and of its parts."""
    params = estimator.get_params()
    return {key: value for key, value in params.items() if key.rpartition("__")[2] == name}


def seeded_clone(estimator: Any, seed: int) -> Any:
    """Clone `estimator`, and seed each part of it that the user left unseeded."""
    member = clone(estimator)
    unseeded = [key for key, value in find_params(member, "random_state").items() if value is None]
    return member.set_params(**dict.fromkeys(unseeded, seed))


def weight_keyword(estimator: Any) -> str | None:
    """Return the argument of `fit` that takes row weights. A `Pipeline`'s go to its last step."""
    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        keyword = weight_keyword(last)
        return keyword and f"{name}__{keyword}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def fit_member(estimator: Any, data: Rows, seed: int) -> Any:
    """Fit a clone, with the weights and groups that it can take."""
    member = seeded_clone(estimator, seed)
    if isinstance(member, ScoringClassifier):
        return member.adopt(data).fit_encoded(data)
    data, extras = data.weighted(), {}
    if np.ptp(data.labels) == 0:  # as in the fold that holds out a class of one row
        member = DummyClassifier()
    _forget_absent_classes(member, data)
    if (data.weights != 1).any() and (keyword := weight_keyword(member)):
        extras[keyword] = data.weights
    if data.groups is not None and has_fit_parameter(member, "groups"):
        extras["groups"] = data.groups
    X, y = _as_input(data, data.encoder, member), _layout(data)[0][data.labels].to_numpy()
    # Routing would have the user request, step by step, weights that they never passed.
    with config_context(enable_metadata_routing=False):
        member.fit(X, y, **extras)
    return member


def _forget_absent_classes(member: Any, data: Rows) -> None:
    """A sample may lack a class that the member's settings name, which it would take for a typo."""
    is_present = np.bincount(data.labels, minlength=len(data.classes)) > 0

    def is_absent(name: Any) -> bool:
        place = class_position(name, data.classes)
        return place is not None and not is_present[place]

    def pruned(setting: Any) -> Any:
        if not isinstance(setting, dict):
            return setting
        return {key: pruned(value) for key, value in setting.items() if not is_absent(key)}

    if not is_present.all():
        settings = find_params(member, "class_weight") | find_params(member, "threshold")
        member.set_params(**{name: pruned(setting) for name, setting in settings.items()})
        labels = find_params(member, "pos_label")
        member.set_params(**{name: None for name, label in labels.items() if is_absent(label)})


def member_votes(member: Any, features: Features, owner: Rows | TableClassifier) -> np.ndarray:
    """Return the position among the owner's classes of the member's prediction for each row."""
    if isinstance(member, ScoringClassifier):
        return member.encoded_scores(features).argmax(axis=1).astype(np.int32)
    classes, encoder = _layout(owner)
    return classes.get_indexer(member.predict(_as_input(features, encoder, member))).astype(
        np.int32
    )


def member_proba(member: Any, features: Features, owner: Rows | TableClassifier) -> np.ndarray:
    """Return a probability for each of the owner's classes, even one the member never saw."""
    if isinstance(member, ScoringClassifier):
        return member.encoded_proba(features)
    classes, encoder = _layout(owner)
    if not hasattr(member, "predict_proba"):
        return np.eye(len(classes))[member_votes(member, features, owner)]
    proba = np.zeros((len(features), len(classes)))
    proba[:, classes.get_indexer(member.classes_)] = member.predict_proba(
        _as_input(features, encoder, member)
    )
    return proba


def member_log_proba(member: Any, features: Features, owner: Rows | TableClassifier) -> np.ndarray:
    """Return the logarithm of `member_proba`, kept finite."""
    if isinstance(member, ScoringClassifier):
        return np.maximum(log_softmax(member.encoded_scores(features)), _LEAST_LOG_PROBABILITY)
    return np.log(member_proba(member, features, owner) + _LEAST_PROBABILITY)


def _as_input(features: Features, encoder: TableEncoder, member: Any) -> Any:
    """Return a frame or the sparse matrix. Only adanb's classifiers and pipelines get free text."""
    if issparse(features.raw):
        return features.raw
    frame = encoder.as_frame(features.values, member)
    reads_text = hasattr(member, "steps") or isinstance(member, TableClassifier)
    if features.raw is None or not reads_text:
        return frame
    for position, (_, texts) in zip(encoder.text_columns, features.raw.items(), strict=True):
        frame.isetitem(position, texts.astype("str").fillna("").array)
    # In a bootstrap sample, texts recur as categories do, so their type goes with them.
    typed = [encoder.schema.columns[position] for position in encoder.text_columns]
    return with_schema(frame, Schema(typed, names=encoder.names))


def _layout(owner: Rows | TableClassifier) -> tuple[pd.Index, TableEncoder]:
    """Return the labels that a member trains on, and the encoder of its columns."""
    if isinstance(owner, Rows):
        classes, encoder = owner.classes, owner.encoder
    else:
        classes, encoder = owner.classes_, owner.encoder_
    # scikit-learn refuses labels that are objects other than text, so those become codes.
    is_odd = classes.dtype == object and not all(isinstance(name, str) for name in classes)
    return pd.RangeIndex(len(classes)) if is_odd else pd.Index(classes), encoder
