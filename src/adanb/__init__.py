"""Classify tables whose labels are noisy, with AdaBoost and naive Bayes hybrids."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Loaded on first use: scikit-learn and numba would cost every command two seconds.
_MODULE_OF = {
    "AdaBoostClassifier": "classifiers.adaboost.classifier",
    "AdaNBClassifier": "classifiers.hybrids",
    "BaggingClassifier": "classifiers.bagging",
    "C45Classifier": "classifiers.c45.classifier",
    "CARTClassifier": "classifiers.cart",
    "InputError": "runtime.errors",
    "NBAdaClassifier": "classifiers.hybrids",
    "NaiveBayesClassifier": "classifiers.naive_bayes.classifier",
    "NoiseFilteredClassifier": "classifiers.hybrids",
    "flip_labels": "noise.injection",
    "load": "pipeline.model_file",
    "read_table": "data.reading",
    "run_study": "evaluation.study",
    "save": "pipeline.model_file",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'adanb' has no attribute {name!r}")
    return getattr(import_module(f"adanb.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
