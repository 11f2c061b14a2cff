"""An encoded table as the terms of a linear model.

A numeric column gives one term, in which outliers and long tails are compressed and a missing
cell counts as the median. Each common category gives an indicator, as does being missing.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from adanb.learning.core.base import Rows

MOST_TERMS = 768  # the cost of a fit grows with their square
_MOST_INDICATORS_A_COLUMN = 255
_FEWEST_ROWS = 2  # for an indicator
_ROWS_FOR_MEDIANS = 2000
_LINEAR_WITHIN = 3  # median absolute deviations; a term is logarithmic beyond
_INDICATOR_HEIGHT = 1.5  # beside numeric terms of variance 1
_LARGEST = 1e300


@dataclass
class Terms:
    """Numeric terms come first, then indicators."""

    numeric_columns: np.ndarray
    medians: np.ndarray
    widths: np.ndarray
    deviations: np.ndarray  # of the compressed columns
    indicator_columns: np.ndarray  # sorted
    indicator_codes: np.ndarray  # sorted within a column; -1 for a missing cell
    is_category: np.ndarray  # (n_columns,)

    @classmethod
    def fit(cls, data: Rows) -> Self:
        """Keep the terms whose means differ most between the classes."""
        is_category = data.encoder.n_categories > 0
        columns = np.flatnonzero(~is_category)
        cells = _bounded(data.values[:, columns])
        step = -(-len(cells) // _ROWS_FOR_MEDIANS)
        medians, widths = _medians_and_widths(cells[::step], data.weights[::step])
        # A column that varies only in rows that were skipped needs them all.
        again = np.flatnonzero(np.isnan(widths))
        medians[again], widths[again] = _medians_and_widths(cells[:, again], data.weights)

        shares = data.weights / data.weights.sum()
        numbers = _compress(cells, medians, widths)
        numbers -= shares @ numbers
        deviations = np.sqrt(shares @ numbers**2)
        sums = class_sums(numbers, data.labels, shares, len(data.classes))
        numeric_spread = _between_classes(sums / np.where(deviations > 0, deviations, 1), data)
        indicators, indicator_spread = _find_indicators(data, is_category)

        spread = np.concatenate([numeric_spread, indicator_spread])
        is_kept = np.concatenate([deviations > 0, np.ones(len(indicators), dtype=bool)])
        is_kept[np.argsort(-spread, kind="stable")[MOST_TERMS:]] = False
        numeric, indicators = is_kept[: len(columns)], indicators[is_kept[len(columns) :]]
        return cls(
            columns[numeric],
            medians[numeric],
            widths[numeric],
            deviations[numeric],
            indicators[:, 0].copy(),
            indicators[:, 1].copy(),
            is_category,
        )

    def transform(self, values: np.ndarray) -> np.ndarray:
        """Return shape (n_rows, n_terms)."""
        codes = _codes(values[:, self.indicator_columns], self.is_category[self.indicator_columns])
        return np.hstack(
            [self._numbers(values), _INDICATOR_HEIGHT * (codes == self.indicator_codes)]
        )

    def multiply(self, values: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """Return `transform(values) @ coefficients`, but look indicators up, which is faster."""
        n_numeric = len(self.numeric_columns)
        product = self._numbers(values) @ coefficients[:n_numeric]
        columns, starts, sizes = np.unique(
            self.indicator_columns, return_index=True, return_counts=True
        )
        codes = _codes(values[:, columns], self.is_category[columns])
        effects = _INDICATOR_HEIGHT * coefficients[n_numeric:]
        for cells, start, size in zip(codes.T, starts, sizes, strict=True):
            known = self.indicator_codes[start : start + size]
            found = np.minimum(np.searchsorted(known, cells), size - 1)
            product += effects[start + found] * (known[found] == cells)[:, np.newaxis]
        return product

    def _numbers(self, values: np.ndarray) -> np.ndarray:
        cells = _bounded(values[:, self.numeric_columns])
        return _compress(cells, self.medians, self.widths) / self.deviations


def class_sums(terms: np.ndarray, labels: np.ndarray, weights: np.ndarray, k: int) -> np.ndarray:
    """Return each term's weighted sum in each of the `k` classes, as (k, n_terms)."""
    by_class = (np.flatnonzero(labels == label) for label in range(k))
    return np.array([weights[rows] @ terms[rows] for rows in by_class])


def _bounded(cells: np.ndarray) -> np.ndarray:
    return np.clip(cells.astype(np.float64), -_LARGEST, _LARGEST)


def _compress(cells: np.ndarray, medians: np.ndarray, widths: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        numbers = np.clip((cells - medians) / widths, -_LARGEST, _LARGEST)
    numbers[np.isnan(numbers)] = 0
    return np.arcsinh(numbers, out=numbers)


def _codes(cells: np.ndarray, is_category: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(cells), -1, cells * is_category)


def _medians_and_widths(cells: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A width ignores cells at the median, which may be most; it is NaN if that is all of them."""
    medians = _medians(cells, weights)
    distances = np.abs(cells - medians)
    return medians, _LINEAR_WITHIN * _medians(np.where(distances > 0, distances, np.nan), weights)


def _medians(cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return each column's weighted median. numpy's loops over columns that have missing cells."""
    cells = np.ascontiguousarray(cells.T)
    is_missing, columns = np.isnan(cells), np.arange(len(cells))
    order = np.argsort(np.where(is_missing, np.inf, cells))  # a NaN makes sorting much slower
    is_present = np.arange(len(weights)) < (~is_missing).sum(axis=1, keepdims=True)
    below = np.cumsum(weights[order] * is_present, axis=1)
    return cells[columns, order[columns, (below >= below[:, -1:] / 2).argmax(axis=1)]]


def _find_indicators(data: Rows, is_category: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each (column, code) that is worth an indicator, and its variance between classes."""
    k, shares = len(data.classes), data.weights / data.weights.sum()
    found, spreads = [np.empty((0, 2), dtype=np.int64)], [np.empty(0)]
    for column in np.flatnonzero(is_category | np.isnan(data.values).any(axis=0)):
        slots = _codes(data.values[:, column], is_category[column]).astype(np.int64) + 1
        counts = np.bincount(slots, np.maximum(data.weights, 1))
        counts = counts if is_category[column] else counts[:1]
        common = np.sort(np.argsort(-counts, kind="stable")[:_MOST_INDICATORS_A_COLUMN])
        common = common[counts[common] >= _FEWEST_ROWS]
        positions = np.full(slots.max() + 1, len(common))
        positions[common] = np.arange(len(common))
        sums = np.bincount(positions[slots] * k + data.labels, shares, (len(common) + 1) * k)
        found.append(np.column_stack([np.full(len(common), column), common - 1]))
        spreads.append(_between_classes(_INDICATOR_HEIGHT * sums.reshape(-1, k)[:-1].T, data))
    return np.concatenate(found), np.concatenate(spreads)


def _between_classes(sums: np.ndarray, data: Rows) -> np.ndarray:
    priors = np.maximum(data.priors, np.finfo(float).tiny)[:, np.newaxis]
    return ((sums - priors * sums.sum(axis=0)) ** 2 / priors).sum(axis=0)
