"""The two hybrids, as an experiment sets them."""

from typing import Any

from adanb.learning.boosting.classifier import AdaBoostClassifier
from adanb.learning.hybrid.classifiers import AdaNBClassifier, NBAdaClassifier
from adanb.learning.naive_bayes.classifier import NaiveBayesClassifier


def hybrids(settings: dict[str, Any], seed: int, decision: dict[str, Any]) -> dict[str, Any]:
    adaboost = AdaBoostClassifier(**settings["adaboost"], random_state=seed)
    nb = NaiveBayesClassifier(**settings["nb"])
    shared = {**settings["filter"], **decision, "random_state": seed}
    return {
        "ada_nb": AdaNBClassifier(adaboost, nb, **shared),
        "nb_ada": NBAdaClassifier(nb, adaboost, **shared),
    }
