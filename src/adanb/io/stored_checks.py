"""Finding a model whose arrays do not fit together, when it is loaded and not when it is used.

Classes whose arrays a kernel indexes check those themselves. Here, each array's values are held to
a range, and each classifier must then predict a trial table.
"""

from typing import Any

import numpy as np

_FINITE = np.finfo(np.float64).max
_SCORE = (-1e100, 1e100)  # sums and products of these stay finite
_ANY = None
# By stored name. An array that is not listed is a `_SCORE`, or integers that are not negative.
_RANGES: dict[str, dict[str, tuple[float, float] | None]] = {
    "bins": {"thresholds": (-_FINITE, _FINITE)},
    "boosted_trees": {"nodes": _ANY},
    "count_tables": {"counts": (0, _FINITE)},
    "decision_tree": {
        "class_weights": (5e-324, _FINITE),
        "codes": _ANY,
        "columns": _ANY,
        "missing_sides": _ANY,
        "thresholds": _ANY,
    },
    "encoder": {"quartiles": _ANY},
    "gaussians": {"means": (-_FINITE, _FINITE), "deviations": (0, _FINITE)},
    "given_labels": {"weights": (0, _FINITE)},
    "linear": {"offsets": (-np.inf, 1e100)},
    "linear_terms": {
        "deviations": (5e-324, _FINITE),
        "indicator_codes": (-1, np.inf),
        "medians": (-_FINITE, _FINITE),
        "widths": (5e-324, np.inf),
    },
    "nb": {"attribute_weights": (0, 1e100), "class_prior": (0, 1)},
    "packed_trees": {"tests": _ANY},
    "term_counts": {"counts": (0, _FINITE)},
    "vocabulary": {"idf": (1, 100)},
}
# Arrays of one length, of which a trial row may read only the start.
_ALIKE = {
    "linear_terms": ("indicator_columns", "indicator_codes"),
    "noise_report": ("labels", "mask", "scores", "suggested", "probability", "sample_weight"),
}


def check_arrays(kind: str, fields: dict[str, Any]) -> None:
    if len({len(fields[name]) for name in _ALIKE.get(kind, ())}) > 1:
        raise ValueError(f"the arrays of its {kind} differ in length.")
    for name, value in fields.items():
        if isinstance(value, np.ndarray) and value.dtype.kind in "fi" and name != "classes":
            usual = _SCORE if value.dtype.kind == "f" else (0, np.inf)
            ends = _RANGES.get(kind, {}).get(name, usual)
            if (
                ends
                and value.size
                and not ends[0] <= float(value.min()) <= float(value.max()) <= ends[1]
            ):
                raise ValueError(f"the {name} of its {kind} are out of range.")


def check_predicts(model: Any) -> None:
    """Raise unless a fitted classifier gives a class and probabilities for plain and empty rows."""
    encoder, n_classes = model.encoder_, len(model.classes_)
    n_columns = len(encoder.by_input_column(np.zeros(len(encoder.names))))
    if {len(encoder.categories), len(encoder.schema.columns)} != {len(encoder.names)} or (
        {model.n_features_in_, len(getattr(model, "feature_names_in_", range(n_columns)))}
        != {n_columns}
    ):
        raise ValueError("its columns do not match their names.")
    with np.errstate(all="ignore"):
        proba = model.encoded_proba(encoder.trial_rows())
    if proba.shape[1] != n_classes or model.classes_.ndim != 1 or not np.isfinite(proba).all():
        raise ValueError("its probabilities do not match its classes.")
    model.classes_[model.decide(np.eye(n_classes))]
