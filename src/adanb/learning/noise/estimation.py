"""How many labels are random slips, and between which classes.

A slip depends on a row's class but not on its cells, so slips are as common among a class's surest
rows as anywhere. The error there bounds their rate from above, whatever the model. Overlap causes
error too, so from below only error that has stopped falling with confidence is counted.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from adanb.learning.noise.plateau import STANDARD_ERRORS, Plateau, fit_plateau

_SUREST_SHARES = (0.7, 0.3, 0.1)  # of a class's rows; the tightest upper limit is taken
_LEAST_EVIDENCE = 4.0  # for a floor
_STRAY_ROWS = 3  # any table may have so many outliers
_MOST_TIMES_LOW = 3  # caps the rate acted on, so that faint evidence has little effect
_MOST_ROWS, _MOST_SCORES = 100_000, 4_000_000  # a larger table is sampled


class Slips(NamedTuple):
    low: float
    high: float
    rate: float  # that `transition_matrix` gives
    # The chance of each label (column) for a row of each true class. None unless `low` is over 0.
    transition_matrix: np.ndarray | None


def estimate_slips(log_proba: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Slips:
    """Bound the rate, from out-of-fold log-probabilities. A weight is a number of rows."""
    k, rows = log_proba.shape[1], np.flatnonzero(weights)
    if len(rows) > (most := min(_MOST_ROWS, _MOST_SCORES // k)):
        rows = np.random.default_rng(0).choice(rows, most, replace=False)
    log_proba, labels, weights = log_proba[rows], labels[rows], weights[rows]

    by_label = [fit_plateau(log_proba[:, label], labels == label, weights) for label in range(k)]
    if sum(plateau.evidence for plateau in by_label) < _LEAST_EVIDENCE + k / 2:
        by_label = []  # without slips, each curve still has some evidence by chance
    by_pair = _pair_plateaus(log_proba, labels, weights) if k > 2 else {}
    high = _upper_limit(log_proba, labels, weights)
    fewest = max(_fewest_slips(by_label), _fewest_slips(by_pair.values())) - _STRAY_ROWS
    low = float(np.clip(fewest / weights.sum(), 0, high))
    if low == 0:
        return Slips(0.0, high, 0.0, None)
    shares = np.bincount(labels, weights, k) / weights.sum()
    fitted = _transitions(by_label, by_pair, k)
    fitted_rate = max(low, _true_priors(fitted, shares) @ (1 - np.diag(fitted)))
    rate = min(fitted_rate, _MOST_TIMES_LOW * low)
    return Slips(low, high, rate, scale_slips(fitted, rate / fitted_rate))


def scale_slips(transition_matrix: np.ndarray, factor: float) -> np.ndarray:
    return factor * transition_matrix + (1 - factor) * np.eye(len(transition_matrix))


def _upper_limit(log_proba: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> float:
    """Take all error among each class's surest rows for slips."""
    k = log_proba.shape[1]
    given_shares = np.bincount(labels, weights, k) / weights.sum()
    counts, predicted = (np.bincount(row, minlength=k) for row in (labels, log_proba.argmax(1)))
    # Slips swell a rare class, and a class that is never predicted still has its surest rows.
    sizes = np.clip(predicted, counts / 10, counts)
    ranked, limits = np.sort(log_proba, axis=0)[::-1], [1 - 1 / k]
    for share in _SUREST_SHARES:
        is_sure = log_proba >= ranked[(share * sizes).astype(int), np.arange(k)]
        seen = np.array([np.bincount(labels[rows], weights[rows], k) for rows in is_sure.T])
        n_seen = seen.sum(axis=1)
        transitions = seen / n_seen[:, np.newaxis]
        priors = _true_priors(transitions, given_shares)
        error = np.clip(priors @ (1 - np.diag(transitions)), 0, 1)
        # Only the slips among the other rows are uncertain: a finite population's correction.
        unseen = 1 - share * sizes.sum() / len(labels)
        limits.append(_wilson_limit(error, 1 / (unseen * (priors**2 / n_seen).sum())))
    return float(min(limits))


def _true_priors(transitions: np.ndarray, given_shares: np.ndarray) -> np.ndarray:
    """Return the class shares that `transitions` would turn into the given ones, by EM."""
    priors, transitions = given_shares, transitions + 1e-9
    for _ in range(200):
        priors = priors * (transitions @ (given_shares / (priors @ transitions)))
    return priors


def _wilson_limit(share: float, n_rows: float) -> float:
    pull = STANDARD_ERRORS**2 / n_rows
    return (share + pull / 2 + np.sqrt(pull * (share * (1 - share) + pull / 4))) / (1 + pull)


def _pair_plateaus(
    log_proba: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> dict[tuple[int, int], Plateau]:
    """Find slips from one class to another, which leave no floor among the remaining classes."""
    k, predicted = log_proba.shape[1], log_proba.argmax(axis=1)
    confusions = np.bincount(predicted * k + labels, weights * (predicted != labels), k * k)
    commonest = np.argsort(-confusions, kind="stable")[: min(2 * k, np.count_nonzero(confusions))]
    found = {}
    for true, label in (divmod(cell, k) for cell in commonest):
        rows = ((predicted == true) | (predicted == label)) & ((labels == true) | (labels == label))
        scores = log_proba[rows, label] - log_proba[rows, true]
        plateau = fit_plateau(scores, labels[rows] == label, weights[rows])
        if plateau.evidence > _LEAST_EVIDENCE:
            found[true, label] = plateau
    return found


def _fewest_slips(plateaus: Iterable[Plateau]) -> float:
    """Return the lower limit of the sum, in which separate curves' margins add as squares."""
    slips, fewest = np.reshape([(p.n_slips, p.fewest_slips) for p in plateaus], (-1, 2)).T
    margins = slips - fewest
    # A curve that says little would only widen the margin, and its slips are at least 0.
    order = np.argsort(-slips / np.maximum(margins, 1e-9) ** 2, kind="stable")
    return float(np.max(slips[order].cumsum() - np.sqrt((margins[order] ** 2).cumsum()), initial=0))


def _transitions(
    by_label: list[Plateau], by_pair: dict[tuple[int, int], Plateau], k: int
) -> np.ndarray:
    """Give each label the common floor, unless its own curve or a pair's rules that out."""
    chances = np.zeros((k, k))
    if by_label:
        precisions = [(p.highest_floor - p.lowest_floor) ** -2 for p in by_label]
        common = np.average([p.floor for p in by_label], weights=precisions)
        chances[:] = [
            common if p.lowest_floor <= common <= p.highest_floor else p.floor for p in by_label
        ]
    np.fill_diagonal(chances, 0)
    staying = np.maximum(1 - chances.sum(axis=1), 1 / k)
    odds = chances / staying[:, np.newaxis]
    for pair, plateau in by_pair.items():
        if plateau.fewest_slips > 0 and plateau.lowest_floor > odds[pair] / (1 + odds[pair]):
            odds[pair] = plateau.floor / (1 - plateau.floor)
    odds = np.minimum(odds, 1) + np.eye(k)
    return odds / odds.sum(axis=1, keepdims=True)
