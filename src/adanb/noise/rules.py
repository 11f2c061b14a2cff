"""The rules that decide which training rows to drop."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from adanb._utils.progress import activity
from adanb._utils.threads import Threads
from adanb.boosting.classifier import AdaBoostClassifier
from adanb.core.base import Rows
from adanb.core.calibration import Calibrator
from adanb.core.folds import N_FOLDS, make_folds
from adanb.core.members import fit_member, member_proba
from adanb.core.probabilities import normalise, softmax
from adanb.noise.estimation import estimate_noise, flips_at, wrong_labels
from adanb.noise.opinions import out_of_fold
from adanb.noise.report import NoiseReport, has_flips

RULES = ("posterior", "misclassified", "consensus")
SYMMETRIC_RULES = ("posterior", "consensus")  # judge and learner may swap places
_FEWEST_ROWS = 20  # to judge out of fold
# Where no noise is found, rows are still ranked, as if there were this little.
_RATE_FOR_RANKING = 1e-4


def apply_rule(
    rule: str, judge: Any, learner: Any, data: Rows, seed: int, threads: Threads
) -> NoiseReport:
    if rule == "misclassified":
        proba = member_proba(fit_member(judge, data, seed), data.values, data)
        return _spare_classes(_report(data, proba, proba.argmax(axis=1) != data.labels))
    folds = make_folds(data.labels, data.groups, seed)
    if not folds or len(data.labels) < _FEWEST_ROWS or len(data.classes) < 2:
        proba = np.eye(len(data.classes))[data.labels]
        return _spare_classes(_report(data, proba, np.zeros(len(proba), dtype=bool)))

    # AdaBoost comes first whichever part it plays, so that both hybrids get the very same report.
    parts = sorted([judge, learner], key=lambda part: not isinstance(part, AdaBoostClassifier))
    first, second = (out_of_fold(part, data, folds, seed, threads) for part in parts)
    with activity("Estimating the noise"):
        if rule == "posterior":
            found = _posterior(first.scores + second.scores, data)
        else:
            found = _consensus([first.scores, second.scores], data)
    shortlist = second.shortlist or first.shortlist
    return _spare_classes(replace(found, importances=first.importances, shortlist=shortlist))


def _posterior(opinions: list[np.ndarray], data: Rows) -> NoiseReport:
    """Drop a row if its label is more likely flipped than not, and weigh the rest by the odds."""
    blend, is_identified = estimate_noise(opinions, data.labels, data.weights)
    k = len(data.classes)
    has_noise = has_flips(blend.flips)
    flips = blend.flips if has_noise else flips_at(_RATE_FOR_RANKING, wrong_labels(np.ones(k)))
    proba = softmax(blend.scores(opinions))
    proba *= flips.T[data.labels]
    proba[np.arange(len(proba)), data.labels] += 1e-300
    normalise(proba)
    own = proba[np.arange(len(proba)), data.labels]
    # Doubt spread thinly over many other classes names no better label, but it is still doubt.
    report = _report(data, proba, has_noise & (own < 0.5))
    trust = report.trust * own if has_noise else report.trust
    return replace(report, trust=trust, flips=blend.flips if is_identified else None)


def _consensus(panels: list[list[np.ndarray]], data: Rows) -> NoiseReport:
    """Drop a row if both classifiers get it wrong (Brodley and Friedl, 1999)."""
    first, second = (
        softmax(Calibrator(panel, data.labels, data.weights).fit().scores(panel))
        if len(panel) > 1
        else softmax(panel[0])
        for panel in panels
    )
    is_wrong = (first.argmax(axis=1) != data.labels) & (second.argmax(axis=1) != data.labels)
    return _report(data, (first + second) / 2, is_wrong)


def _report(data: Rows, proba: np.ndarray, mask: np.ndarray) -> NoiseReport:
    every_row = np.arange(len(proba))
    own = proba[every_row, data.labels]
    proba[every_row[mask], data.labels[mask]] = -1  # a dropped row's suggestion is another label
    suggested = proba.argmax(axis=1).astype(np.int32)
    probability = proba[every_row, suggested]
    return NoiseReport(data.classes, data.labels, mask, 1 - own, suggested, probability, 1.0 - mask)


def _spare_classes(report: NoiseReport) -> NoiseReport:
    """Keep all of a class that is too small to judge, or that would lose every row."""
    counts = report.by_class()
    is_tiny = counts["rows"] < N_FOLDS
    if is_tiny.any():
        names = ", ".join(repr(name) for name in report.classes[is_tiny][:10].tolist())
        message = f"Classes with fewer than {N_FOLDS} rows are kept without judging: {names}."
        warnings.warn(message, UserWarning, stacklevel=5)
    is_spared = (is_tiny | (counts["dropped"] == counts["rows"])).to_numpy()[report.labels]
    return replace(
        report, mask=report.mask & ~is_spared, trust=np.where(is_spared, 1, report.trust)
    )
