"""A table of counts for each category column, and for each numeric column cut into bins.

The tables stand end to end, a row (*slot*) per value. The first slot of each is for missing
cells, and never counts.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from adanb._utils.threads import Threads
from adanb.learning.core.base import Rows
from adanb.learning.core.binning import Binner
from adanb.learning.core.encoding import TableEncoder
from adanb.learning.jit.decorators import inlined, lean_kernel

# Off centre, so that no real value lies on an edge, where rescaling could round it across.
_EDGE_PLACE = 0.50371
_MOST_ROWS_FOR_EDGES = 500_000
_SMALL_BIN = 4  # times under the average
COLUMNS_PER_PASS = 128  # over the rows; so many tables stay in the cache


@dataclass
class Tables:
    binner: Binner  # for the numeric columns
    sizes: np.ndarray  # (n_columns,) slots; 1 for a column that has no table
    counts: np.ndarray  # (n_slots, n_classes)

    def __post_init__(self) -> None:
        if len(self.sizes) != len(self.binner.is_category) or self.sizes.min() < 1:
            raise ValueError("The tables do not match the columns.")
        if self.sizes.sum() != len(self.counts):
            raise ValueError("The tables do not match their counts.")

    @classmethod
    def fit(cls, data: Rows, n_bins: int) -> Self:
        """With `n_bins` of 1, numeric columns get no table."""
        n_categories = data.encoder.n_categories
        is_category = n_categories > 0
        values = data.values if n_bins > 1 else data.values[:1]
        # Half of the bins are shared out by class, or a rare one would vanish inside one bin.
        boosts = 1 + 1 / (len(data.classes) * data.priors[data.labels])
        weights = data.weights * boosts if n_bins > 1 else None
        if weights is not None and len(weights) > _MOST_ROWS_FOR_EDGES:  # draw evenly by weight
            marks = np.linspace(0, weights.sum(), _MOST_ROWS_FOR_EDGES // 2, endpoint=False)
            values, weights = values[np.searchsorted(weights.cumsum(), marks)], None
        binner = Binner.fit(values, n_categories, Threads(), n_bins, _off_centre, weights)
        binner = binner.keeping(np.broadcast_to(~is_category[:, None], (len(is_category), 256)))
        sizes = np.where(is_category, n_categories + 1, np.where(binner.sizes > 2, binner.sizes, 1))
        tables = cls(binner, sizes, np.zeros((sizes.sum(), len(data.classes))))
        Threads().map_blocks(
            lambda block, rows: _count(
                tables.slots(block), data.labels[rows], data.weights[rows], tables.counts
            ),
            data.values,
        )
        tables.counts[tables.starts] = 0
        return tables

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    def slots(self, block: np.ndarray) -> np.ndarray:
        """Return the slot of each cell of a block, as `as_block` gives it."""
        bins, slots = self.binner.transform(block, Threads()), np.empty(block.shape, np.uint32)
        _find_slots(block, bins, self.binner.is_category, self.starts, self.sizes, slots)
        return slots

    def log_likelihoods(self, alpha: float, left_out: float = 0.0) -> np.ndarray:
        """Return log P(value | class) by slot, as if each count lacked `left_out` rows."""
        rows = self.counts.sum(axis=1, keepdims=True)
        # A value that only rows of no weight had is as unknown as one that no row had.
        is_known = rows > 0
        # Bins differ in size on purpose, so a small one gets a small share of the smoothing.
        average = self._by_table(rows) / np.maximum(self._by_table(1.0 * is_known), 1)
        shares = np.minimum(1, _SMALL_BIN * rows / np.maximum(average, 1e-300))
        is_category = np.repeat(self.binner.is_category, self.sizes)[:, np.newaxis]
        smoothed = (self.counts + max(alpha, 1e-10) * np.where(is_category, 1, shares)) * is_known
        totals = self._by_table(smoothed)
        removed = np.minimum(self.counts, left_out)
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.where(is_known, np.log((smoothed - removed) / (totals - removed)), 0)

    def _by_table(self, by_slot: np.ndarray) -> np.ndarray:
        """Return, for each slot, the sum over its whole table."""
        return np.repeat(np.add.reduceat(by_slot, self.starts), self.sizes, axis=0)

    def describe(
        self, column: int, encoder: TableEncoder, log_likelihoods: np.ndarray
    ) -> pd.DataFrame:
        """Return one column's P(value | class), a row a value."""
        edges = self.binner.thresholds_of(column)
        values = encoder.categories[column] or [
            *(f"<= {e:.6g}" for e in edges),
            f"> {edges[-1]:.6g}",
        ]
        slots = slice(self.starts[column] + 1, self.starts[column] + self.sizes[column])
        table = pd.DataFrame(np.exp(log_likelihoods[slots]), values)
        return table[self.counts[slots].any(axis=1)]


def _off_centre(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return np.maximum(low, low * (1 - _EDGE_PLACE) + high * _EDGE_PLACE)


@lean_kernel
def _find_slots(
    block: np.ndarray,
    bins: np.ndarray,
    is_category: np.ndarray,
    starts: np.ndarray,
    sizes: np.ndarray,
    slots: np.ndarray,
) -> None:
    for i in range(len(block)):
        for column in range(len(sizes)):
            place = block[i, column] + 1 if is_category[column] else bins[column, i]
            slots[i, column] = starts[column] + (int(place) if 0 < place < sizes[column] else 0)


@lean_kernel
def _count(slots: np.ndarray, labels: np.ndarray, weights: np.ndarray, counts: np.ndarray) -> None:
    for i in range(len(slots)):
        label, weight = np.uint32(labels[i]), weights[i]
        for column in range(slots.shape[1]):
            counts[slots[i, column], label] += weight


@lean_kernel
def add_slots(slots: np.ndarray, by_slot: np.ndarray, scores: np.ndarray) -> None:
    """Add to each row's scores the rows of `by_slot` that its cells name."""
    for start in range(0, slots.shape[1], COLUMNS_PER_PASS):
        for i in range(len(slots)):
            _add_row(slots[i, start : start + COLUMNS_PER_PASS], by_slot, scores[i])


@inlined
def _add_row(slots: np.ndarray, by_slot: np.ndarray, scores: np.ndarray) -> None:
    if len(scores) == 2:  # these sums stay in registers
        first = second = 0.0
        for slot in slots:
            first += by_slot[slot, 0]
            second += by_slot[slot, 1]
        scores[0] += first
        scores[1] += second
        return
    for j in range(0, len(slots) - 3, 4):  # by fours, since each sum must wait for the last
        a, b, c, d = slots[j], slots[j + 1], slots[j + 2], slots[j + 3]
        for k in range(len(scores)):
            scores[k] += (by_slot[a, k] + by_slot[b, k]) + (by_slot[c, k] + by_slot[d, k])
    for slot in slots[len(slots) // 4 * 4 :]:
        for k in range(len(scores)):
            scores[k] += by_slot[slot, k]
