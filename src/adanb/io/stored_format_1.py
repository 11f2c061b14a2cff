"""Format 1 of model files, which held the names of classes and attributes, as today's format."""

from typing import Any

import numpy as np

Fields = dict[str, Any]

KINDS = {
    "AdaBoostClassifier": "adaboost",
    "AdaNBClassifier": "ada_nb",
    "BaggingClassifier": "bagging",
    "Binner": "bins",
    "C45Classifier": "c45",
    "CARTClassifier": "cart",
    "DecisionTree": "decision_tree",
    "Gaussians": "gaussians",
    "NBAdaClassifier": "nb_ada",
    "NaiveBayesClassifier": "nb",
    "NoiseFilteredClassifier": "filtered",
    "NoiseReport": "noise_report",
    "Settings": "boosting_settings",
    "TableEncoder": "encoder",
    "Tables": "count_tables",
    "Trees": "boosted_trees",
}
_FIELDS = {"guides": "thresholds", "trust": "sample_weight", "flips": "transition_matrix"}
_ABSENT = {"adaboost": ["summary", "validation"], "nb": ["terms"], "nb_ada": ["linear"]}
_IN_THE_REPORT = {"noise_mask_", "noise_scores_", "noise_rate_"}


def migrate(name: str, arguments: Fields, fitted: Fields) -> tuple[str, Fields, Fields]:
    """Return one object's name, constructor arguments and fitted attributes."""
    kind = KINDS[name]
    arguments = {_FIELDS.get(key, key): value for key, value in arguments.items()}
    fitted = {k.removesuffix("_"): value for k, value in fitted.items() if k not in _IN_THE_REPORT}
    if kind == "encoder":
        arguments["time_unit"] = "s"
    if fitted:
        fitted |= dict.fromkeys(_ABSENT.get(kind, ()))
    if fitted and kind == "nb_ada":
        fitted["votes"] = np.append(fitted["votes"], 0)
    return kind, arguments, fitted
