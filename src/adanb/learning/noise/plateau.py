"""The level at which a label's share stops falling, among rows that look less and less like it.

Rows are sorted by a score, and placed at the normal quantile of their rank. The share that carries
the label then follows a logistic curve from a floor to a ceiling. Class overlap fades away on the
low side, so a floor above zero is the work of slips. Only ranks are used: a model that has learned
the slips has a floor in its own scores, which would explain them away.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr

STANDARD_ERRORS = 3.0  # from an estimate to a limit; over 2, since curves and cuts are searched
_LEAST_HIDDEN_OVERLAP = 0.25  # the share of the overlap that may pass for a floor
_BIN_EDGES = np.linspace(-3.2, 3.2, 65)
_MIDPOINTS = np.linspace(-3.2, 3.2, 129)
_SLOPES = np.geomspace(0.2, 60, 20)
_REWEIGHTINGS = 4


class Plateau(NamedTuple):
    floor: float  # the share of other classes' rows that carry the label, at the best fit
    lowest_floor: float
    highest_floor: float
    n_other: float  # rows of other classes, at the best fit
    fewest_slips: float  # the lower limit of `n_slips`, which may be negative
    # The chi-squared that a floor saves, times the curve's height: low steps arise by chance.
    evidence: float

    @property
    def n_slips(self) -> float:
        return self.floor * self.n_other


def fit_plateau(scores: np.ndarray, has_label: np.ndarray, weights: np.ndarray) -> Plateau:
    """Fit a grid of curves, and take the limits over all that the rows do not rule out."""
    rows, labelled = _count_by_rank(scores, has_label, weights)
    (curves, squares), shares = _curves(), labelled / np.maximum(rows, 1e-12)
    rows_beyond = np.minimum(rows.cumsum(), rows[::-1].cumsum()[::-1])
    fitted = np.full(len(rows), labelled.sum() / rows.sum())
    for _ in range(_REWEIGHTINGS):
        # Laplace's rule, or a few rows at either end would seem to have no variance.
        smoothed = (fitted * rows_beyond + 1) / (rows_beyond + 2)
        precisions = rows / (smoothed * (1 - smoothed))
        floors, heights, variances, misfits = _fit_levels(shares, precisions)
        feasible_misfits = misfits + np.minimum(floors, 0) ** 2 / variances
        best = feasible_misfits.argmin()
        fitted = (fitted + 7 * np.clip(floors[best] + heights[best] * curves[best], 0, 1)) / 8

    # Where even the best curve fits badly, the rows count for less (quasi-likelihood).
    least = feasible_misfits[best]
    dispersion = max(1, least / max(1, np.count_nonzero(rows) - 4))
    slack = STANDARD_ERRORS**2 * dispersion + least - misfits
    fits = slack >= 0
    margins = np.sqrt(slack[fits] * variances[fits])
    highest = (floors[fits] + margins).max()
    if highest >= 0.5:  # a label that may be the usual one for those rows is no slip
        return Plateau(0, 0, 1, 0, 0, 0)

    # Real overlap fades more slowly than a logistic curve, and the more of the other classes' rows
    # lie on the slope, the more of it may pass for a floor.
    n_other = np.maximum(rows.sum() - curves @ rows, 1e-9)
    overlap = (curves - squares) @ rows / n_other
    share_on_slope = 4 * overlap[best]  # a row at the midpoint counts in full
    hidden = max(share_on_slope, _LEAST_HIDDEN_OVERLAP) * overlap * heights
    lowest = (floors - hidden)[fits] - margins

    floor = float(np.clip(floors[best], 0, 1))
    saved = ((misfits + floors**2 / variances).min() - least) / dispersion
    return Plateau(
        floor,
        lowest_floor=max(0, lowest.min()),
        highest_floor=highest,
        n_other=n_other[best],
        fewest_slips=(lowest * n_other[fits]).min(),
        evidence=saved * min(heights[best], 1 - floor),
    )


def _count_by_rank(
    scores: np.ndarray, has_label: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each bin's rows, and those with the label. Equal scores share a bin."""
    places = np.unique(scores, return_inverse=True)[1]
    totals = np.bincount(places, weights)
    ranks = (totals.cumsum() - totals / 2) / totals.sum()
    bins, n_bins = np.searchsorted(ndtr(_BIN_EDGES[1:-1]), ranks)[places], len(_BIN_EDGES) - 1
    return np.bincount(bins, weights, n_bins), np.bincount(bins, weights * has_label, n_bins)


@cache
def _curves() -> tuple[np.ndarray, np.ndarray]:
    """Return logistic curves from 0 to 1, as (n_curves, n_bins), and their squares."""
    distances = (_BIN_EDGES[1:] + _BIN_EDGES[:-1]) / 2 - _MIDPOINTS[:, np.newaxis]
    curves = np.concatenate([expit(slope * distances) for slope in _SLOPES])
    return curves, curves**2


def _fit_levels(
    shares: np.ndarray, precisions: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Regress `shares` on each curve. Return floors, heights, floors' variances and misfits."""
    (curves, squares), total = _curves(), precisions.sum()
    residuals = shares - precisions @ shares / total
    means = curves @ precisions / total
    spreads = squares @ precisions - total * means**2
    spreads = np.maximum(spreads, 1e-9 * total)
    covariances = curves @ (precisions * residuals)
    heights = np.maximum(covariances / spreads, 0)
    floors = precisions @ shares / total - heights * means
    misfits = precisions @ residuals**2 - heights * covariances
    return floors, heights, 1 / total + means**2 / spreads, misfits
