"""Classify tables whose labels are noisy, with AdaBoost and naive Bayes hybrids."""

import os
from importlib import import_module
from typing import Any

__version__ = "0.3.0"

# Loaded on first use: scikit-learn and numba would cost every command two seconds.
_MODULE_OF = {
    "AdaBoostClassifier": "learning.boosting.classifier",
    "AdaNBClassifier": "learning.hybrid.classifiers",
    "BaggingClassifier": "learning.hybrid.bagging",
    "C45Classifier": "tree.c45.classifier",
    "CARTClassifier": "tree.cart.classifier",
    "InputError": "_utils.errors",
    "LabelReview": "learning.hybrid.review",
    "LinearClassifier": "learning.linear.classifier",
    "NBAdaClassifier": "learning.hybrid.classifiers",
    "NaiveBayesClassifier": "learning.naive_bayes.classifier",
    "NoiseFilteredClassifier": "learning.hybrid.filtered",
    "flip_labels": "learning.noise.injection",
    "load": "io.model_file",
    "read_table": "io.reading",
    "run_study": "studies.running",
    "save": "io.model_file",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'adanb' has no attribute {name!r}")
    return getattr(import_module(f"adanb.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__


# The stage scripts of 0.1.0 import modules that are gone, so this is the one place to stop them.
if "DVC_STAGE" in os.environ:
    import_module("adanb.project.stage").require_same_version()
