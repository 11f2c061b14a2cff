"""How much label noise there is, and between which classes.

Flipped labels put a floor under the error even where a model is surest, whereas the error from
class overlap fades away there. Three nested explanations compete on likelihood: no flips, one
rate for all, and extra flips from some classes to others. A richer one must earn its place.
"""

from collections.abc import Sequence

import numpy as np

from adanb.classifiers.calibration import Blend, Calibrator
from adanb.classifiers.probabilities import softmax

# The log-likelihood that one more parameter must gain: a one-sided test at about 4%.
_SIGNIFICANT = 1.5
# With many rows, a slightly wrong shape of the calibration curve is significant too, and flips
# can mimic it. Where that is a risk, flips must also gain this much for each row.
_GAIN_PER_ROW = 0.0005
_LOW_RATE = 0.05
_HARD_CLASS_ERROR = 0.2
_LEAST_KAPPA = 0.3  # below this, models are near chance
_FLAT_ERROR = 0.7  # the surer half's error over all rows', above which errors ignore confidence
_ROWS_OF_PRIOR = 10  # pull each class's flips towards the common rate
_MOST_ERROR_IF_CLEAN = 0.1  # in the surest tenth of rows


class _Record:
    """How a blend's predictions compare with the given labels."""

    def __init__(self, scores: np.ndarray, labels: np.ndarray) -> None:
        proba, k = softmax(scores), scores.shape[1]
        predicted, counts = proba.argmax(axis=1), np.bincount(labels, minlength=k)
        is_wrong = predicted != labels
        surest_first = np.argsort(-proba.max(axis=1), kind="stable")
        self.error_when_surest = is_wrong[surest_first[: max(10, len(labels) // 10)]].mean()
        # The labels given to the surer half of the rows predicted as each class.
        self.surer_half = np.zeros((k, k))
        for label in range(k):
            rows = surest_first[predicted[surest_first] == label]
            self.surer_half[label] = np.bincount(labels[rows[: (len(rows) + 1) // 2]], minlength=k)
        self.error = is_wrong.mean()
        chance_error = 1 - counts @ np.bincount(predicted, minlength=k) / len(labels) ** 2
        self.kappa = 1 - self.error / max(chance_error, 1e-12)
        self._has_hard_class = (np.bincount(labels, is_wrong, k) > _HARD_CLASS_ERROR * counts).any()

    def could_mistake(self, rate: float) -> bool:
        """The few hopeless rows of a hard class look just like a little noise."""
        return bool(self._has_hard_class and rate < _LOW_RATE)


def estimate_noise(
    opinions: Sequence[np.ndarray], labels: np.ndarray, weights: np.ndarray
) -> tuple[Blend, bool]:
    """Return the best-supported blend, and whether noise could be told from class overlap."""
    calibrator = Calibrator(opinions, labels, weights)
    clean = calibrator.fit()
    record = _Record(clean.scores(opinions), labels)
    uniform = calibrator.fit(uniform=True, start=clean)

    least_gain = _SIGNIFICANT
    if record.could_mistake(1 - uniform.flips[0, 0]):
        least_gain = 5 * _SIGNIFICANT + 2 * _GAIN_PER_ROW * calibrator.n_rows
    best = uniform if clean.loss - uniform.loss > least_gain else clean
    best = _uneven_flips(calibrator, uniform, min(uniform.loss, clean.loss)) or best
    best = _flat_error(calibrator, best, record) or best

    # Finding no flips means clean labels only if the models are really sure of some rows.
    return best, best is not clean or record.error_when_surest <= _MOST_ERROR_IF_CLEAN


def uniform_flips(n_classes: int, rate: float) -> np.ndarray:
    return np.where(np.eye(n_classes, dtype=bool), 1 - rate, rate / (n_classes - 1))


def _flat_error(calibrator: Calibrator, best: Blend, record: _Record) -> Blend | None:
    """Explain by flips an error that is the same at every confidence.

    Where classes form tight clusters, models learn the flip rate itself, and the likelihood
    cannot tell flips from honest doubt. Far above chance, flips are the likelier story.
    """
    floor = 1 - np.trace(record.surer_half) / record.surer_half.sum()
    explained = np.average(1 - np.diag(best.flips), weights=record.surer_half.sum(axis=1))
    is_flat = floor > _FLAT_ERROR * record.error and explained < _FLAT_ERROR * floor
    if not is_flat or record.kappa < _LEAST_KAPPA or record.could_mistake(floor):
        return None
    counts = record.surer_half + _ROWS_OF_PRIOR * uniform_flips(calibrator.n_classes, floor)
    flipped = calibrator.fit(counts / counts.sum(axis=1, keepdims=True), start=best)
    allowance = _SIGNIFICANT + _GAIN_PER_ROW * calibrator.n_rows
    return flipped if flipped.loss < best.loss + allowance else None


def _uneven_flips(calibrator: Calibrator, uniform: Blend, loss_to_beat: float) -> Blend | None:
    """Add flips between those pairs of classes that stand out."""
    k = calibrator.n_classes
    every_pair = calibrator.fit(uniform=True, pairs=~np.eye(k, dtype=bool), start=uniform)
    price = _SIGNIFICANT + np.log(k * (k - 1))  # of picking one pair out of so many
    least_gain = _GAIN_PER_ROW * calibrator.n_rows
    if every_pair.evidence.max() < price or loss_to_beat - every_pair.loss < least_gain:
        return None
    # Once one pair stands out, others are likely too, and need less evidence.
    pairs = every_pair.evidence > min(price, 2 * _SIGNIFICANT)
    if k == 2:  # on top of a common rate, only the higher of the two rates is anything new
        pairs &= every_pair.flips > every_pair.flips.T
    uneven = calibrator.fit(uniform=True, pairs=pairs, start=every_pair)
    least_gain = max(least_gain, price * (1 + pairs.sum()) / 2)
    return uneven if loss_to_beat - uneven.loss > least_gain else None
