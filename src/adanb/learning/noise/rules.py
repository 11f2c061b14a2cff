"""The rules that decide which training rows to drop. Scores go in, and a report comes out."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from adanb._utils.progress import activity
from adanb.learning.core.folds import N_FOLDS
from adanb.learning.core.row_scores import GivenLabels, RowScores
from adanb.learning.noise.report import NoiseReport

SYMMETRIC_RULES = ("posterior", "consensus")  # judge and learner may swap places


def apply_rule(rule: str, parts: Sequence[RowScores]) -> NoiseReport:
    """Judge the rows by each classifier's scores.

    "misclassified" hears the first of `parts`, in sample. Out of fold, "consensus" hears the
    first two and "posterior" all, so those give both hybrids the same report.
    """
    given = parts[0].given
    with activity("Estimating the noise"):
        if rule == "posterior":
            # A table too small to hold rows out has no scores, which is like equal ones.
            scores = [scores for part in parts for scores in part.scores]
            found = _posterior(given, scores or [np.zeros((len(given.labels), len(given.classes)))])
        elif not parts[0].scores:
            proba = np.eye(len(given.classes))[given.labels]
            found = _report(given, proba, np.zeros(len(proba), dtype=bool))
        elif rule == "misclassified":
            proba = _softmax(parts[0].scores[0])
            found = _report(given, proba, proba.argmax(axis=1) != given.labels)
        else:
            found = _consensus(given, [part.scores for part in parts[:2]])
    importances = next((p.importances for p in parts if p.importances is not None), None)
    shortlist = next((part.shortlist for part in reversed(parts) if part.shortlist), None)
    return _spare_classes(replace(found, importances=importances, shortlist=shortlist))


def _posterior(given: GivenLabels, scores: list[np.ndarray]) -> NoiseReport:
    """If slips are shown, drop rows more likely wrong than right, and weigh the rest by that."""
    # Imported late, since the paper's rule needs neither numba nor scipy.
    from adanb.learning.noise.posterior import infer_posterior

    posterior = infer_posterior(given, scores)
    slips, n_slips = posterior.slips, (1 - posterior.right).sum()
    weights = np.where(posterior.right < 0.5, 0, posterior.right)
    # Mistakes that follow a pattern hide in the overlap, so the list covers it if that is larger.
    n_suspects = round(max(n_slips, posterior.n_contradicted - n_slips))
    report = _report(given, posterior.proba, weights == 0, n_suspects)
    if np.ptp(given.weights):
        report.weighted_score = float(np.average(report.scores, weights=given.weights))
    return replace(
        report,
        sample_weight=weights,
        transition_matrix=slips.transition_matrix,
        noise_range=(slips.low, slips.high),
    )


def _consensus(given: GivenLabels, by_classifier: list[list[np.ndarray]]) -> NoiseReport:
    """Drop a row if both classifiers get it wrong (Brodley and Friedl, 1999)."""
    from adanb.learning.core.calibration import Calibrator

    first, second = (
        _softmax(Calibrator(scores, given.labels, given.weights).fit().scores(scores))
        if len(scores) > 1
        else _softmax(scores[0])
        for scores in by_classifier
    )
    is_wrong = (first.argmax(axis=1) != given.labels) & (second.argmax(axis=1) != given.labels)
    return _report(given, (first + second) / 2, is_wrong)


def _softmax(scores: np.ndarray) -> np.ndarray:
    """Loading the kernel in `core.probabilities` would take longer than this one call."""
    odds = np.exp(scores - scores.max(axis=1, keepdims=True), dtype=np.float64)
    return odds / odds.sum(axis=1, keepdims=True)


def _report(
    given: GivenLabels, proba: np.ndarray, mask: np.ndarray, n_suspects: int = 0
) -> NoiseReport:
    """The suspects are the dropped rows and the worst `n_suspects`, or else the worst one."""
    every_row, labels = np.arange(len(proba)), given.labels
    proba[every_row, labels] = 0
    scores = np.minimum(np.einsum("ik->i", proba), 1)  # 1 less the label's would round to 0
    proba[every_row, labels] = -1
    suggested = proba.argmax(axis=1).astype(np.int32)
    probability = np.maximum(proba[every_row, suggested], 0)
    suspected = mask.copy()
    suspected[np.argsort(-scores, kind="stable")[: max(n_suspects, int(not mask.any()))]] = True
    return NoiseReport(
        given.classes, labels, mask, scores, suggested, probability, 1.0 - mask, suspected=suspected
    )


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
