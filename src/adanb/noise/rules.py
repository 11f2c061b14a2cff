"""The rules that decide which training rows to drop. Scores go in, and a report comes out."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from adanb._utils.progress import activity
from adanb.core.calibration import Calibrator
from adanb.core.folds import N_FOLDS
from adanb.core.probabilities import normalise, softmax
from adanb.core.row_scores import GivenLabels, RowScores
from adanb.noise.estimation import estimate_noise, flips_at, wrong_labels
from adanb.noise.report import NoiseReport, has_flips

SYMMETRIC_RULES = ("posterior", "consensus")  # judge and learner may swap places
# Where no noise is found, rows are still ranked, as if there were this little.
_RATE_FOR_RANKING = 1e-4


def apply_rule(rule: str, parts: Sequence[RowScores]) -> NoiseReport:
    """Judge the rows by each classifier's scores.

    "misclassified" hears the first of `parts`, in sample. Out of fold, "consensus" hears the
    first two and "posterior" all, so those give both hybrids the same report.
    """
    given = parts[0].given
    with activity("Estimating the noise"):
        if not parts[0].scores:
            proba = np.eye(len(given.classes))[given.labels]
            found = _report(given, proba, np.zeros(len(proba), dtype=bool))
        elif rule == "misclassified":
            proba = softmax(parts[0].scores[0])
            found = _report(given, proba, proba.argmax(axis=1) != given.labels)
        elif rule == "consensus":
            found = _consensus(given, [part.scores for part in parts[:2]])
        else:
            found = _posterior(given, [scores for part in parts for scores in part.scores])
    importances = next((p.importances for p in parts if p.importances is not None), None)
    shortlist = next((part.shortlist for part in reversed(parts) if part.shortlist), None)
    return _spare_classes(replace(found, importances=importances, shortlist=shortlist))


def _posterior(given: GivenLabels, scores: list[np.ndarray]) -> NoiseReport:
    """Drop a row if its label is more likely flipped than not, and weigh the rest by the odds."""
    blend, is_identified = estimate_noise(scores, given.labels, given.weights)
    k = len(given.classes)
    has_noise = has_flips(blend.flips)
    flips = blend.flips if has_noise else flips_at(_RATE_FOR_RANKING, wrong_labels(np.ones(k)))
    proba = softmax(blend.scores(scores))
    proba *= flips.T[given.labels]
    proba[np.arange(len(proba)), given.labels] += 1e-300
    normalise(proba)
    own = proba[np.arange(len(proba)), given.labels]
    # Doubt spread thinly over many other classes names no better label, but it is still doubt.
    report = _report(given, proba, has_noise & (own < 0.5))
    weights = report.sample_weight * own if has_noise else report.sample_weight
    transition_matrix = blend.flips if is_identified else None
    return replace(report, sample_weight=weights, transition_matrix=transition_matrix)


def _consensus(given: GivenLabels, by_classifier: list[list[np.ndarray]]) -> NoiseReport:
    """Drop a row if both classifiers get it wrong (Brodley and Friedl, 1999)."""
    first, second = (
        softmax(Calibrator(scores, given.labels, given.weights).fit().scores(scores))
        if len(scores) > 1
        else softmax(scores[0])
        for scores in by_classifier
    )
    is_wrong = (first.argmax(axis=1) != given.labels) & (second.argmax(axis=1) != given.labels)
    return _report(given, (first + second) / 2, is_wrong)


def _report(given: GivenLabels, proba: np.ndarray, mask: np.ndarray) -> NoiseReport:
    every_row, labels = np.arange(len(proba)), given.labels
    own = proba[every_row, labels]
    proba[every_row[mask], labels[mask]] = -1  # a dropped row's suggestion is another label
    suggested = proba.argmax(axis=1).astype(np.int32)
    probability = proba[every_row, suggested]
    return NoiseReport(given.classes, labels, mask, 1 - own, suggested, probability, 1.0 - mask)


def _spare_classes(report: NoiseReport) -> NoiseReport:
    """Keep all of a class that is too small to judge, or that would lose every row."""
    counts = report.by_class()
    is_tiny = counts["rows"] < N_FOLDS
    if is_tiny.any():
        names = ", ".join(repr(name) for name in report.classes[is_tiny][:10].tolist())
        message = f"Classes with fewer than {N_FOLDS} rows are kept without judging: {names}."
        warnings.warn(message, UserWarning, stacklevel=5)
    is_spared = (is_tiny | (counts["dropped"] == counts["rows"])).to_numpy()[report.labels]
    weights = np.where(is_spared, 1, report.sample_weight)
    return replace(report, mask=report.mask & ~is_spared, sample_weight=weights)
