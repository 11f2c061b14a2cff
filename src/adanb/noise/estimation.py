"""How much label noise there is, and between which classes.

Flipped labels put a floor under the error even where a model is surest, whereas the error from
class overlap fades away there. Three nested explanations compete on likelihood: no flips, one
rate for all, and extra flips from some classes to others. A richer one must earn its place.
"""

from collections.abc import Sequence

import numpy as np

from adanb.classifiers.calibration import Blend, Calibrator
from adanb.classifiers.probabilities import softmax

# Log-likelihood that one more parameter must gain: a one-sided test at about 4%.
_SIGNIFICANT = 1.5
# With many rows, a slightly wrong shape of the calibration curve is significant too, and flips
# out of a hard class can mimic it. So pairs must also gain this much for each row.
_GAIN_PER_ROW = 0.0005
# Finding no flips means clean labels only if the models are really sure of some rows.
_SUREST_SHARE = 0.1
_MOST_ERROR_WHEN_SUREST = 0.1


def estimate_noise(
    opinions: Sequence[np.ndarray], labels: np.ndarray, weights: np.ndarray
) -> tuple[Blend, bool]:
    """Return the best-supported blend, and whether noise could be told from class overlap."""
    calibrator = Calibrator(opinions, labels, weights)
    k = calibrator.n_classes
    clean = calibrator.fit()
    uniform = calibrator.fit(uniform=True, start=clean)
    best = uniform if clean.loss - uniform.loss > _SIGNIFICANT else clean

    every_pair = calibrator.fit(uniform=True, pairs=~np.eye(k, dtype=bool), start=uniform)
    price = _SIGNIFICANT + np.log(k * (k - 1))  # of picking one pair out of so many
    least_gain = _GAIN_PER_ROW * calibrator.n_rows
    # Once one pair stands out, others are likely too, and need less evidence.
    pairs = every_pair.evidence > (min(price, 2 * _SIGNIFICANT) if every_pair.evidence.max() > price else np.inf)
    if k == 2:  # on top of a common rate, only the higher of the two rates is anything new
        pairs &= every_pair.flips > every_pair.flips.T
    if pairs.any() and best.loss - every_pair.loss > least_gain:
        uneven = calibrator.fit(uniform=True, pairs=pairs, start=every_pair)
        if best.loss - uneven.loss > max(price * pairs.sum() / 2 + _SIGNIFICANT / 2, least_gain):
            best = uneven

    if best is not clean:
        return best, True
    proba = softmax(clean.scores(opinions))
    confidence = proba.max(axis=1)
    is_surest = confidence >= np.quantile(confidence, 1 - _SUREST_SHARE)
    error = np.mean(proba[is_surest].argmax(axis=1) != labels[is_surest])
    return clean, bool(error <= _MOST_ERROR_WHEN_SUREST)


def uniform_flips(n_classes: int, rate: float) -> np.ndarray:
    return np.where(np.eye(n_classes, dtype=bool), 1 - rate, rate / (n_classes - 1))
