"""Cutting columns into at most 255 bins, so that a cell takes one byte.

Bin 0 is a missing cell. A numeric column's *thresholds* are the rising edges between its bins. A
category column has the bin of each code in their place. A column that nothing reads is stored as a
category column with none, and is skipped.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from adanb._utils.threads import Threads
from adanb.learning.jit.decorators import inlined, kernel, lean_kernel, uint8
from adanb.learning.jit.intrinsics import choose, noinline, prefetch

MISSING = 0
MAX_BINS = 255
_CELLS_WORTH_THREADS = 200_000
_ROWS_PER_TILE = 256  # few enough to stay in a near cache from column to column
_EDGES_COMPARED = 16
_BYTES_PER_LINE = 64  # of the cache
_SMALL_INTEGERS = np.arange(-128.0, 128.0)


def float32_midpoints(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Return edges that put a new value on the same side as scikit-learn's trees would.

    Those round cells to float32, which decides the side of a value exactly between two others.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        middle = (low.astype(np.float32).astype(np.float64) + high.astype(np.float32)) / 2
        below = middle.astype(np.float32)
        below = np.where(below > middle, np.nextafter(below, -np.inf), below)
        edges = (below.astype(np.float64) + np.nextafter(below, np.inf)) / 2
    # Values that float32 cannot hold, or tell apart, get their own midpoint.
    return np.where((low <= edges) & (edges < high), edges, low / 2 + high / 2)


@dataclass
class Binner:
    """The thresholds of all columns, end to end."""

    bin_thresholds: np.ndarray
    starts: np.ndarray  # (n_columns + 1,), where each column's thresholds begin
    is_category: np.ndarray  # (n_columns,)

    def __post_init__(self) -> None:
        # Kernels do not check bounds, and these arrays may come from a file.
        lengths = np.diff(self.starts)
        if len(lengths) != len(self.is_category) or self.starts[0] != 0 or lengths.min() < 0:
            raise ValueError("The bins do not match the columns.")
        if self.starts[-1] != len(self.bin_thresholds):
            raise ValueError("The bins do not match their edges.")

    @classmethod
    def fit(
        cls,
        values: np.ndarray,
        n_categories: np.ndarray,
        threads: Threads,
        n_bins: int = MAX_BINS,
        between: Callable[[np.ndarray, np.ndarray], np.ndarray] = float32_midpoints,
        weights: np.ndarray | None = None,
    ) -> Self:
        """Give each distinct value a bin or, with too many, make bins of about equal counts."""
        threads = threads if values.size > _CELLS_WORTH_THREADS else Threads()
        # Most columns of most tables hold a few small integers, which one pass finds unsorted.
        seen = np.zeros((values.shape[1], len(_SMALL_INTEGERS)), dtype=bool)
        needs_sorting = n_categories > 0
        threads.map_blocks(
            lambda block, _: _note_small_integers(block, seen, needs_sorting), values
        )

        positions = np.arange(len(values) + 1.0)

        def neighbours(column: int) -> tuple[np.ndarray, np.ndarray]:
            """Return the values on either side of each edge."""
            distinct = _SMALL_INTEGERS[seen[column]]
            if not needs_sorting[column] and len(distinct) <= n_bins:
                return distinct[:-1], distinct[1:]
            cells = values[:, column]
            if weights is None:
                ordered, rows_before = np.sort(cells).astype(np.float64, copy=False), positions
            else:
                order = np.argsort(cells)
                ordered, rows_before = (
                    cells[order].astype(np.float64),
                    np.r_[0, weights[order].cumsum()],
                )
            cuts = _bin_starts(ordered, rows_before, n_bins)
            return ordered[cuts - 1], ordered[cuts]

        numeric = np.flatnonzero(n_categories == 0)
        pairs = threads.map(neighbours, numeric.tolist())
        low, high = (np.concatenate([[], *(pair[side] for pair in pairs)]) for side in (0, 1))
        edges = between(low, high)
        edges = np.where(edges < high, edges, low)  # neighbouring floats have nothing between
        by_numeric_column = iter(np.split(edges, np.cumsum([len(pair[0]) for pair in pairs])))
        thresholds = [
            _category_bins(values[:, column], count) if count else next(by_numeric_column)
            for column, count in enumerate(n_categories)
        ]
        return cls(
            np.concatenate(thresholds), np.cumsum([0, *map(len, thresholds)]), n_categories > 0
        )

    @property
    def sizes(self) -> np.ndarray:
        """Each column's number of bins, the one for missing cells included."""
        lengths = np.diff(self.starts)
        return np.where(self.is_category, np.minimum(lengths, MAX_BINS), lengths + 1) + 1

    def thresholds_of(self, column: int) -> np.ndarray:
        return self.bin_thresholds[self.starts[column] : self.starts[column + 1]]

    def keeping(self, is_tested: np.ndarray) -> Self:
        """Return a binner with only the edges just above the bins marked in (n_columns, 256).

        A category column stays whole if any bin is marked. A column with no mark is skipped.
        """
        lengths = np.diff(self.starts)
        columns = np.repeat(np.arange(len(lengths)), lengths)
        bins = np.minimum(np.arange(len(columns)) - self.starts[columns] + 1, MAX_BINS)
        is_used = is_tested.max(axis=1)
        is_kept = np.where(self.is_category[columns], is_used[columns], is_tested[columns, bins])
        starts = np.r_[0, is_kept.cumsum()][self.starts]
        return type(self)(self.bin_thresholds[is_kept], starts, self.is_category | ~is_used)

    def transform(self, values: np.ndarray, threads: Threads) -> np.ndarray:
        """Return the bins of an encoded table, as uint8 of shape (n_columns, n_rows)."""
        if values.shape[1] != len(self.is_category):
            raise ValueError("The bins do not match the columns.")
        bins = np.empty(values.T.shape, dtype=np.uint8)

        def assign(block: np.ndarray, rows: slice) -> None:
            spare = np.empty(_ROWS_PER_TILE, block.dtype)
            _assign_bins(
                block, self.bin_thresholds, self.starts, self.is_category, bins, rows.start, spare
            )

        threads.map_blocks(assign, values)
        return bins


def _category_bins(codes: np.ndarray, n_categories: int) -> np.ndarray:
    """The commonest categories get a bin each, and the rest share the last."""
    if n_categories <= MAX_BINS:
        return np.arange(1.0, n_categories + 1)
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.int64), minlength=n_categories)
    bins = np.full(n_categories, float(MAX_BINS))
    bins[np.argsort(-counts, kind="stable")[: MAX_BINS - 1]] = np.arange(1, MAX_BINS)
    return bins


@lean_kernel
def _note_small_integers(block: np.ndarray, seen: np.ndarray, has_others: np.ndarray) -> None:
    """Threads may share the two outputs, since an entry only ever turns true."""
    for column in range(block.shape[1]):
        if has_others[column]:
            continue
        for i in range(len(block)):
            cell = block[i, column]
            if -128 <= cell < 128 and cell == np.floor(cell):
                if not seen[column, np.uint8(cell + 128)]:
                    seen[column, np.uint8(cell + 128)] = True
            elif cell == cell:
                has_others[column] = True
                break


@kernel
def _bin_starts(ordered: np.ndarray, rows_before: np.ndarray, n_bins: int) -> np.ndarray:
    """Return where each bin but the first starts in a sorted column, whose NaNs come last."""
    run_ends = np.empty(len(ordered) + 1, dtype=np.int64)
    run_ends[0] = n_runs = 0
    for i in range(len(ordered)):
        if np.isnan(ordered[i]):
            break
        n_runs += i == 0 or ordered[i] != ordered[i - 1]
        run_ends[n_runs] = i + 1

    # One very common value fills one bin, not several: cap its count, and share out the rest.
    per_bin = rows_before[run_ends[n_runs]] / n_bins
    remaining = 0.0
    for attempt in range(4):
        per_bin = remaining / n_bins if attempt else per_bin
        remaining = 0.0
        for run in range(n_runs):
            remaining += min(rows_before[run_ends[run + 1]] - rows_before[run_ends[run]], per_bin)

    cuts = np.empty(n_bins - 1, dtype=np.int64)
    n_cuts = 0
    filled = 0.0
    for run in range(n_runs - 1):
        end = run_ends[run + 1]
        filled += min(rows_before[end] - rows_before[run_ends[run]], per_bin)
        bins_left = n_bins - n_cuts
        if bins_left > 1 and (n_runs - run <= bins_left or filled * bins_left >= remaining):
            cuts[n_cuts] = end
            n_cuts += 1
            remaining -= filled
            filled = 0.0
    return cuts[:n_cuts]


@lean_kernel
def _assign_bins(
    block: np.ndarray,
    thresholds: np.ndarray,
    starts: np.ndarray,
    is_category: np.ndarray,
    by_column: np.ndarray,
    first_row: int,
    spare: np.ndarray,
) -> None:
    for first in range(0, len(block), len(spare)):
        tile = block[first : first + len(spare)]
        for column in range(block.shape[1]):
            # The processor cannot foresee reading by column, so each loads a part of the next tile.
            ahead = (first + len(tile)) * block.shape[1] + column * len(tile)
            for cell in range(ahead, ahead + len(tile), _BYTES_PER_LINE // block.itemsize):
                prefetch(block, cell)
            own, cells = thresholds[starts[column] : starts[column + 1]], spare[: len(tile)]
            if is_category[column] and len(own) == 0:
                continue
            for i in range(len(cells)):
                cells[i] = tile[i, column]
            bins = by_column[column, first_row + first :]
            if is_category[column]:
                for i in range(len(cells)):
                    bins[i] = own[int(cells[i])] if 0 <= cells[i] < len(own) else MISSING
            else:
                _search(own, cells, bins)


@inlined
def _search(edges: np.ndarray, cells: np.ndarray, bins: np.ndarray) -> None:
    """Count the edges below each cell, a step at a time for all cells, so that nothing branches.

    A few evenly spaced edges are compared with every cell, in vector instructions. A binary
    search then settles the edges between two of those.
    """
    noinline()
    for i in range(len(cells)):
        bins[i] = 0
    n_halvings = 0
    while len(edges) >> n_halvings >= _EDGES_COMPARED:
        n_halvings += 1
    gap = 1 << n_halvings
    for place in range(gap - 1, len(edges), gap):
        # The last step is shorter, so that the binary search stays within the edges.
        edge, step = edges[place], uint8(min(gap, len(edges) - place))
        for i in range(len(cells)):
            bins[i] += choose(edge < cells[i], step, uint8(0))
    for shift in range(n_halvings - 1, -1, -1):
        probes = edges[(1 << shift) - 1 :]
        for i in range(len(cells)):
            bins[i] += (probes[bins[i]] < cells[i]) << shift
    for i in range(len(cells)):
        bins[i] += cells[i] == cells[i]  # a missing cell is above no edge, and stays in bin 0
