"""Classifiers by name, so that a settings file can describe them."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from adanb._utils.errors import InputError

NAMED: dict[str, tuple[str, dict[str, Any]]] = {
    "adaboost": ("adanb.AdaBoostClassifier", {}),
    "nb": ("adanb.NaiveBayesClassifier", {}),
    "ada_nb": ("adanb.AdaNBClassifier", {}),
    "nb_ada": ("adanb.NBAdaClassifier", {}),
    "filtered": ("adanb.NoiseFilteredClassifier", {}),
    "cart": ("adanb.CARTClassifier", {}),
    "c45": ("adanb.C45Classifier", {}),
    "forest": ("sklearn.ensemble.RandomForestClassifier", {}),
    "bagging": ("adanb.BaggingClassifier", {}),
    "adaboost_m1": ("adanb.AdaBoostClassifier", {"algorithm": "M1", "n_estimators": 10}),
}
_PARTS = {"estimator", "judge", "learner", "clf"}


def build_classifier(description: Any) -> Any:
    """Return the classifier that a name, an import path or a mapping describes.

    A mapping has the name or path under `use`, and parameters beside it. Parameters that are
    classifiers are described the same way. A classifier passes through as it is.

    >>> build_classifier({"use": "bagging", "estimator": "nb", "n_estimators": 5})
    BaggingClassifier(estimator=NaiveBayesClassifier(), n_estimators=5)
    """
    if hasattr(description, "fit"):
        return description
    params = dict(description) if isinstance(description, Mapping) else {"use": description}
    name = str(params.pop("use", None))
    path, defaults = NAMED.get(name, (name, {}))
    module, _, class_name = path.rpartition(".")
    if not module:
        raise InputError(
            f"`use` must be an import path or one of {', '.join(NAMED)}, not {name!r}."
        )
    for key, value in params.items():
        if (key in _PARTS and value is not None) or (isinstance(value, Mapping) and "use" in value):
            params[key] = build_classifier(value)
    try:
        kind = getattr(import_module(module), class_name)
        if not (hasattr(kind, "fit") and hasattr(kind, "predict")):
            raise TypeError("it has no `fit` and `predict`")
        return kind(**(defaults | params))
    except (ImportError, AttributeError, TypeError) as error:
        raise InputError(f"Cannot make the classifier {name!r}: {error}.") from None
