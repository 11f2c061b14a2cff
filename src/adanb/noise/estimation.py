"""How much label noise there is, and between which classes.

Flipped labels put a floor under the error even where a model is surest, whereas the error from
class overlap fades away there. Three nested explanations compete on likelihood: no flips, one
rate for all, and extra flips from some classes to others. A richer one must earn its place.
"""

from collections.abc import Sequence

import numpy as np

from adanb.core.calibration import Blend, Calibrator
from adanb.noise.record import Record, error_of

# The log-likelihood that one more parameter must gain: a one-sided test at about 4%.
_SIGNIFICANT = 1.5
# With many rows, a slightly wrong shape of the calibration curve is significant too, and flips
# can mimic it. Where that is a risk, flips must also gain this much for each row.
_GAIN_PER_ROW = 0.0005
# Errors ignore confidence when the surer half has this share of the overall error, or more as the
# rate to be claimed grows.
_FLAT_ERROR = 0.55
_MOSTLY = 0.8  # flips that explain this share of that error need no second look
_ROWS_OF_PRIOR = 10  # pull each class's flips towards the common rate
_MOST_ERROR_IF_CLEAN = 0.06  # in the surest tenth of rows


def estimate_noise(
    opinions: Sequence[np.ndarray], labels: np.ndarray, weights: np.ndarray
) -> tuple[Blend, bool]:
    """Return the best-supported blend, and whether noise could be told from class overlap."""
    calibrator = Calibrator(opinions, labels, weights)
    clean = calibrator.fit()
    record = Record(clean.scores(opinions), labels)

    # A wrong label may be any other or, as with people, more often a common one.
    k = calibrator.n_classes
    spreads = [wrong_labels(np.ones(k))] + [wrong_labels(calibrator.counts + 1)] * (k > 2)
    fits = [(calibrator.fit(spread=spread, start=clean), spread) for spread in spreads]
    common, spread = min(fits, key=lambda fit: fit[0].loss)
    best = _uneven_flips(calibrator, common, spread, min(common.loss, clean.loss)) or common

    least_gain = _SIGNIFICANT
    if record.is_near_chance:  # few rows also flatter the models that were picked on them
        least_gain = 2 * _SIGNIFICANT + 400 / calibrator.n_rows
    if record.could_mistake(record.rate(best.flips)):
        least_gain = 5 * _SIGNIFICANT + 2 * _GAIN_PER_ROW * calibrator.n_rows
    if clean.loss - best.loss < least_gain:
        best = clean
    best = _flat_error(calibrator, best, spread, record) or best

    # Finding no flips means clean labels only if the models are really sure of some rows.
    return best, best is not clean or record.error_when_surest <= _MOST_ERROR_IF_CLEAN


def wrong_labels(popularity: np.ndarray) -> np.ndarray:
    """Return, for each true class, the chance of each other label given that a row is flipped."""
    spread = popularity * (1 - np.eye(len(popularity)))
    return spread / spread.sum(axis=1, keepdims=True)


def flips_at(rate: float, spread: np.ndarray) -> np.ndarray:
    return (1 - rate) * np.eye(len(spread)) + rate * spread


def _uneven_flips(
    calibrator: Calibrator, common: Blend, spread: np.ndarray, loss_to_beat: float
) -> Blend | None:
    """Add flips between those pairs of classes that stand out."""
    k = calibrator.n_classes
    every_pair = calibrator.fit(spread=spread, pairs=spread > 0, start=common)
    price = _SIGNIFICANT + np.log(k * (k - 1))  # of picking one pair out of so many
    least_gain = _GAIN_PER_ROW * calibrator.n_rows
    if every_pair.evidence.max() < price or loss_to_beat - every_pair.loss < least_gain:
        return None
    # Once one pair stands out, others are likely too, and need less evidence.
    pairs = every_pair.evidence > min(price, 2 * _SIGNIFICANT)
    if k == 2:  # on top of a common rate, only the higher of the two rates is anything new
        pairs &= every_pair.flips > every_pair.flips.T
    uneven = calibrator.fit(spread=spread, pairs=pairs, start=every_pair)
    least_gain = max(least_gain, price * (1 + pairs.sum()) / 2)
    return uneven if loss_to_beat - uneven.loss > least_gain else None


def _flat_error(
    calibrator: Calibrator, best: Blend, spread: np.ndarray, record: Record
) -> Blend | None:
    """Explain by flips an error that is the same at every confidence.

    Where classes form tight clusters, models learn the flip rate itself, and the likelihood
    cannot tell flips from honest doubt. The rates are then read off the plateau directly.
    """
    floor, is_level = error_of(record.surer_half), record.level_classes()
    if record.rate(best.flips) >= _MOSTLY * floor or record.could_mistake(floor):
        return None
    has_plateau = record.has_plateau()
    looks_flat = floor > (_FLAT_ERROR + floor) * record.error and not record.is_near_chance
    if not (has_plateau or looks_flat) or not is_level.any():
        return None

    # In a class with no plateau, errors above the other classes' rate are taken for overlap.
    counts = record.surer_half
    rate = error_of(counts * is_level[:, np.newaxis])
    is_believed = is_level | (np.diag(counts) >= (1 - rate) * counts.sum(axis=1))
    counts = counts * is_believed[:, np.newaxis] + _ROWS_OF_PRIOR * flips_at(rate, spread)
    flipped = calibrator.fit(counts / counts.sum(axis=1, keepdims=True), start=best)
    # With too few rows to be sure of a plateau, the likelihood must at least not object.
    allowance = _SIGNIFICANT + _GAIN_PER_ROW * calibrator.n_rows
    return flipped if has_plateau or flipped.loss < best.loss + allowance else None
