"""Each column as float32 numbers, which is all that scikit-learn's trees can cut."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from adanb.learning.core.base import Rows

_LARGEST = 1e30  # scikit-learn sums the cells, in float32
_FEW_CATEGORIES, _FEW_ROWS = 32, 10


@dataclass
class Float32Scaler:
    """Numbers are moved and scaled, so that timestamps and tiny values keep their differences."""

    origins: np.ndarray  # (n_columns,)
    exponents: np.ndarray  # (n_columns,), of two, since scaling by those is exact
    orders: dict[int, np.ndarray]  # each category column's codes, in the order that cuts follow

    @classmethod
    def fit(cls, data: Rows) -> Self:
        sizes = data.encoder.n_categories
        low, high = np.fmin.reduce(data.values), np.fmax.reduce(data.values)
        is_narrow = high / 2 - low / 2 < abs(low) / 2048
        origins = np.where(is_narrow & (sizes == 0), low, 0)
        fractions, exponents = np.frexp(data.values - origins)
        typical = exponents.sum(axis=0) // np.maximum((abs(fractions) > 0).sum(axis=0), 1)
        orders = {c: _category_order(data, c, size) for c, size in enumerate(sizes) if size}
        return cls(origins, np.where(sizes == 0, 10 - typical, 0), orders)

    def transform(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            cells = np.ldexp(values - self.origins, self.exponents)
        cells = cells.clip(-_LARGEST, _LARGEST, out=cells).astype(np.float32, copy=False)
        for column, order in self.orders.items():
            places = np.append(order.argsort(), np.nan)
            cells[:, column] = places[np.nan_to_num(cells[:, column], nan=-1).astype(np.intp)]
        return cells

    def inverse_transform(self, thresholds: np.ndarray, columns: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return np.ldexp(thresholds, -self.exponents[columns]) + self.origins[columns]


def _category_order(data: Rows, column: int, size: int) -> np.ndarray:
    """Order categories along the direction in which their class shares differ most.

    Then one cut parts unlike categories (Coppersmith, Hong and Hosking, 1999). With two classes
    it finds the best of all subsets at the root.
    """
    is_known, n_classes = ~np.isnan(data.values[:, column]), len(data.classes)
    slots = data.values[is_known, column].astype(np.intp) * n_classes + data.labels[is_known]
    counts = np.bincount(slots, data.weights[is_known], size * n_classes).reshape(size, n_classes)
    totals = counts.sum(axis=1, keepdims=True)
    is_placed = totals[:, 0] > 0
    if is_placed.sum() > _FEW_CATEGORIES:
        # Ordering near-identifiers by their labels would hand the tree the answers.
        is_placed = np.bincount(slots // n_classes, minlength=size) >= _FEW_ROWS
    scores = np.zeros(size)
    if is_placed.any():
        counts, totals = counts[is_placed], totals[is_placed]
        shares = counts / totals - counts.sum(axis=0) / totals.sum()
        direction = np.linalg.eigh(shares.T @ (shares * totals)).eigenvectors[:, -1].round(9)
        scores[is_placed] = shares @ direction * np.sign(direction[np.flatnonzero(direction)[-1]])
    return scores.round(9).argsort(kind="stable")
