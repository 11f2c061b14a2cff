"""A normal density for each class in each numeric column."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from adanb._utils.threads import Threads
from adanb.learning.core.base import Rows
from adanb.learning.jit.decorators import lean_kernel, summing_kernel

# A cell this many deviations away rules a class out; the cap keeps the square finite.
_FARTHEST = 1e100
_LARGEST = 1e307  # cells are held within this, so that the gap between two is finite


@dataclass
class Gaussians:
    """Both arrays are (n_classes, n_columns). A column that is not modelled has deviation 0."""

    means: np.ndarray
    deviations: np.ndarray

    @classmethod
    def fit(cls, data: Rows, wanted: np.ndarray, smoothing: float, shared_floor: bool) -> Self:
        """Each variance gains `smoothing` times its own column's variance, or the widest's."""
        shape = (len(data.classes), len(wanted))
        weights = data.weights / data.weights.sum()

        def moments(centres: np.ndarray, scales: np.ndarray, power: int) -> np.ndarray:
            sums = np.zeros((3, *shape))
            Threads().map_blocks(
                lambda block, rows: _add_moments(
                    block, data.labels[rows], weights[rows], centres, scales, power, sums
                ),
                data.values,
            )
            return sums

        # Measured from one of its own cells, a constant column has no rounding error to model.
        origins = np.nan_to_num(np.fmax.reduce(data.values[:100], axis=0)) + np.zeros(shape)
        origins = np.clip(origins, -_LARGEST, _LARGEST)
        seen, totals, reach = moments(origins, np.ones(shape[1]), 1)
        shares = seen / np.maximum(seen.sum(axis=0), np.finfo(float).tiny)
        is_seen, seen = seen > 0, np.where(seen > 0, seen, 1)
        offsets = totals / seen
        overall = (shares * offsets).sum(axis=0)
        # Squares are taken in units of the column's range, where they neither overflow nor vanish.
        units = np.maximum(reach.max(axis=0), 1e-300)
        variances = moments(origins + offsets, 1 / units, 2)[1] / seen
        pooled = (shares * (variances + ((offsets - overall) / units) ** 2)).sum(axis=0)

        spreads = np.sqrt(pooled) * units * wanted
        floors = np.sqrt(smoothing) * (spreads.max() if shared_floor else spreads)
        # A class with no cell in a column takes the density of the whole column.
        deviations = np.hypot(np.sqrt(np.where(is_seen, variances, pooled)) * units, floors)
        deviations = np.maximum(deviations, 1e-150 * spreads + 1e-300) * (spreads > 0)
        return cls(origins + np.where(is_seen, offsets, overall), deviations)

    def scorer(self, exponents: np.ndarray) -> "_Scorer":
        is_used = self.deviations > 0
        deviations = np.where(is_used, self.deviations, 1)
        sharpness = is_used * np.sqrt(exponents / 2) / deviations
        return _Scorer(self.means, sharpness, -np.log(deviations) * exponents)


@dataclass
class _Scorer:
    means: np.ndarray
    sharpness: np.ndarray
    log_heights: np.ndarray

    def __call__(self, block: np.ndarray, scores: np.ndarray) -> None:
        if not self.means.shape == self.sharpness.shape == (scores.shape[1], block.shape[1]):
            raise ValueError("The model does not match its columns and classes.")
        _add_log_densities(block, self.means, self.sharpness, self.log_heights, scores)


@lean_kernel
def _add_moments(
    block: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    centres: np.ndarray,
    scales: np.ndarray,
    power: int,
    sums: np.ndarray,
) -> None:
    """Add up, by class, the weight of present cells, their moment and their farthest distance."""
    for i in range(len(block)):
        label, weight = labels[i], weights[i]
        if weight == 0:
            continue
        seen, moment, reach = sums[0, label], sums[1, label], sums[2, label]
        cells, centre = block[i], centres[label]
        for column in range(len(cells)):
            is_present = cells[column] == cells[column]
            cell = min(max(cells[column], -_LARGEST), _LARGEST)
            distance = (cell - centre[column]) * scales[column] if is_present else 0.0
            if power == 1:
                seen[column] += weight if is_present else 0.0
                moment[column] += weight * distance
                reach[column] = max(reach[column], abs(distance))
            else:
                moment[column] += weight * distance * distance


@summing_kernel
def _add_log_densities(
    block: np.ndarray,
    means: np.ndarray,
    sharpness: np.ndarray,
    log_heights: np.ndarray,
    scores: np.ndarray,
) -> None:
    for i in range(len(block)):
        for label in range(len(means)):
            total = 0.0
            for column in range(block.shape[1]):
                distance = abs(block[i, column] - means[label, column]) * sharpness[label, column]
                distance = _FARTHEST if distance > _FARTHEST else distance
                term = log_heights[label, column] - distance * distance
                total += term if term == term else 0.0  # a missing cell is left out
            scores[i, label] += total
