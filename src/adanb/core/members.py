"""Using any classifier as a part of one of ours.

adanb's own classifiers take the encoded rows as they are. Others get `TableEncoder.as_input`.
"""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.utils import check_random_state
from sklearn.utils.validation import has_fit_parameter

from adanb.core.base import Rows, ScoringClassifier, TableClassifier
from adanb.core.features import Features
from adanb.core.probabilities import log_softmax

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
        is_routed = get_config()["enable_metadata_routing"]
        return keyword if keyword is None or is_routed else f"{name}__{keyword}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def fit_member(estimator: Any, data: Rows, seed: int) -> Any:
    """Fit a clone, with the weights and groups that it can take."""
    member = seeded_clone(estimator, seed)
    if isinstance(member, ScoringClassifier):
        return member.adopt(data).fit_encoded(data)
    data, extras = data.weighted(), {}
    if np.ptp(data.labels) == 0:  # as in the fold that holds out a class of one row
        member = DummyClassifier()
    if (data.weights != 1).any() and (keyword := weight_keyword(member)):
        extras[keyword] = data.weights
    if data.groups is not None and has_fit_parameter(member, "groups"):
        extras["groups"] = data.groups
    member.fit(
        data.encoder.as_input(data, member),
        _layout(data)[0][data.labels].to_numpy(),
        **extras,
    )
    return member


def member_votes(member: Any, features: Features, owner: Rows | TableClassifier) -> np.ndarray:
    """Return the position among the owner's classes of the member's prediction for each row."""
    if isinstance(member, ScoringClassifier):
        return member.encoded_scores(features).argmax(axis=1).astype(np.int32)
    classes, encoder = _layout(owner)
    return classes.get_indexer(member.predict(encoder.as_input(features, member))).astype(np.int32)


def member_proba(member: Any, features: Features, owner: Rows | TableClassifier) -> np.ndarray:
    """Return a probability for each of the owner's classes, even one the member never saw."""
    if isinstance(member, ScoringClassifier):
        return member.encoded_proba(features)
    classes, encoder = _layout(owner)
    if not hasattr(member, "predict_proba"):
        return np.eye(len(classes))[member_votes(member, features, owner)]
    proba = np.zeros((len(features), len(classes)))
    proba[:, classes.get_indexer(member.classes_)] = member.predict_proba(
        encoder.as_input(features, member)
    )
    return proba


def member_log_proba(member: Any, features: Features, owner: Rows | TableClassifier) -> np.ndarray:
    """Return the logarithm of `member_proba`, kept finite."""
    if isinstance(member, ScoringClassifier):
        return np.maximum(log_softmax(member.encoded_scores(features)), _LEAST_LOG_PROBABILITY)
    return np.log(member_proba(member, features, owner) + _LEAST_PROBABILITY)


def _layout(owner: Rows | TableClassifier) -> tuple[pd.Index, Any]:
    """Return the labels that a member trains on, and the encoder of its columns."""
    if isinstance(owner, Rows):
        classes, encoder = owner.classes, owner.encoder
    else:
        classes, encoder = owner.classes_, owner.encoder_
    # scikit-learn refuses labels that are objects other than text, so those become codes.
    is_odd = classes.dtype == object and not all(isinstance(name, str) for name in classes)
    return pd.RangeIndex(len(classes)) if is_odd else pd.Index(classes), encoder
