"""Filling a node's histograms, which `cutting` describes and reads.

Dense columns are filled a few at a time, each in a *lane* of its own. A row's label and weight are
then read once for all of them, and one lane's sum proceeds while another's waits.
"""

from typing import NamedTuple, Self

import numpy as np

from adanb._utils.threads import private_zeros
from adanb.learning.boosting.binned_table import BinnedTable
from adanb.learning.boosting.nodes import NodeRows
from adanb.learning.core.binning import MISSING
from adanb.learning.jit.decorators import inlined, int64, uint8
from adanb.learning.jit.intrinsics import lowest_bit, noinline, nounroll, prefetch

LANES = 4
_ROWS_AHEAD = 24
_STAGGER = 9  # lanes a power of two apart would compete for the same places in the cache
BINS_PER_LANE = 256 + _STAGGER
LANE_STARTS = tuple(range(0, LANES * BINS_PER_LANE, BINS_PER_LANE))


class Histograms(NamedTuple):
    """Between nodes, all but `cells` are zero."""

    cells: np.ndarray  # (LANES, n_rows) the node's bins in each lane's column
    dense: np.ndarray  # a histogram for each lane
    sparse: np.ndarray  # those of the sparse columns, end to end
    touched: np.ndarray  # 256 bits

    @classmethod
    def allocate(cls, table: BinnedTable, n_rows: int, n_classes: int) -> Self:
        return cls(
            private_zeros(LANES * (n_rows + _STAGGER), np.uint8).reshape(LANES, -1),
            private_zeros(LANES * BINS_PER_LANE * n_classes, np.int64),
            private_zeros(table.n_sparse_slots * n_classes, np.int64),
            private_zeros(4, np.uint64),
        )


@inlined
def zero(items: np.ndarray) -> None:
    for i in range(len(items)):
        items[i] = 0


@inlined
def four_of(items: np.ndarray) -> tuple[int, int, int, int]:
    """Return an item for each lane; the last of too few is repeated."""
    last = len(items) - 1
    return items[0], items[min(1, last)], items[min(2, last)], items[last]


@inlined
def gather_cells(
    by_column: np.ndarray, columns: tuple[int, int, int, int], rows: np.ndarray, cells: np.ndarray
) -> None:
    noinline()
    for i in range(len(rows)):
        row = rows[i]
        for lane in range(LANES):
            cells[lane, i] = by_column[np.uint64(columns[lane]), row]


@inlined
def halve(cells: np.ndarray, random_bits: int) -> int:
    """Move every value to one of the two bins beside a random cut, and return the lower."""
    under_lowest, highest = uint8(255), uint8(0)
    for i in range(len(cells)):
        under_lowest = min(under_lowest, uint8(cells[i] - 1))  # a missing cell wraps to the top
        highest = max(highest, cells[i])
    cut = uint8(_random_cut(int64(under_lowest) + 1, int64(highest), random_bits))
    for i in range(len(cells)):
        cells[i] = uint8(cut + (cells[i] > cut)) if cells[i] != MISSING else uint8(MISSING)
    return int64(cut)


@inlined
def halve_histogram(
    filled: np.ndarray, present: np.ndarray, n_classes: int, random_bits: int, halved: np.ndarray
) -> int:
    """As `halve`, from a histogram whose `present` bins are two or more into an empty one."""
    values = present[int64(present[0] == MISSING) :]
    cut = _random_cut(int64(values[0]), int64(values[-1]), random_bits)
    for cell in present:
        target = MISSING if cell == MISSING else cut + (cell > cut)
        for label in range(n_classes):
            halved[target * n_classes + label] += filled[cell * n_classes + label]
    return cut


@inlined
def _random_cut(lowest: int, highest: int, random_bits: int) -> int:
    return lowest + ((random_bits >> 32) * max(0, highest - lowest) >> 31)


@inlined
def fill_dense(
    by_column: np.ndarray,
    columns: tuple[int, int, int, int],
    starts: tuple[int, ...],
    n_lanes: int,
    rows: np.ndarray | None,
    labels: np.ndarray,
    weights: np.ndarray,
    n_classes: int,
    histogram: np.ndarray,
) -> None:
    """Add the first `n_lanes` of `columns` to `histogram`, each from its bin in `starts` on.

    `labels` and `weights` are those of `rows`. With no `rows`, the cells are read in order.
    """
    noinline()
    width = np.uint64(n_classes)
    # Each lane is spelled out, which keeps its two arrays in registers.
    cells_0, sums_0 = by_column[columns[0]], histogram[starts[0] * n_classes :]
    cells_1, sums_1 = by_column[columns[1]], histogram[starts[1] * n_classes :]
    cells_2, sums_2 = by_column[columns[2]], histogram[starts[2] * n_classes :]
    cells_3, sums_3 = by_column[columns[3]], histogram[starts[3] * n_classes :]
    for i in range(len(labels)):
        row, label, weight = np.uint32(i) if rows is None else rows[i], labels[i], weights[i]
        sums_0[cells_0[row] * width + label] += weight
        if n_lanes > 1:
            sums_1[cells_1[row] * width + label] += weight
        if n_lanes > 2:
            sums_2[cells_2[row] * width + label] += weight
        if n_lanes > 3:
            sums_3[cells_3[row] * width + label] += weight


@inlined
def list_bins(
    cells: np.ndarray, rows: np.ndarray, size: int, touched: np.ndarray, present: np.ndarray
) -> int:
    """List the bins that may hold rows, and return their number."""
    if 2 * len(rows) >= size:
        return list_every_bin(size, present)
    # A small node leaves most bins empty, so it notes the ones it touches.
    for row in rows:
        cell = cells[row]
        touched[cell >> 6] |= np.uint64(1) << np.uint64(cell & 63)
    n_bins = 0
    for word in range(4):
        bits, touched[word] = touched[word], 0
        while bits:
            present[np.uint32(n_bins)] = 64 * word + lowest_bit(bits)
            bits &= bits - np.uint64(1)
            n_bins += 1
    return n_bins


@inlined
def list_halves(cut: int, size: int, present: np.ndarray) -> int:
    """As `list_bins`, after `halve`."""
    present[0], present[1], present[2] = MISSING, cut, min(cut + 1, 255)
    return 1 if cut == MISSING else 2 + (cut + 1 < size)


@inlined
def list_every_bin(size: int, present: np.ndarray) -> int:
    for cell in range(size):
        present[cell] = cell
    return size


@inlined
def clear_dense(
    histogram: np.ndarray,
    size: int,
    present: np.ndarray,
    cells: np.ndarray,
    own: NodeRows,
    n_classes: int,
) -> None:
    """Zero a histogram by its filled bins, by the node's rows or whole: whichever is least."""
    if len(present) <= 3:
        for cell in present:
            zero(histogram[cell * n_classes : (cell + 1) * n_classes])
    elif 4 * len(own.rows) < size * n_classes:
        for i in range(len(own.rows)):
            histogram[cells[own.rows[i]] * np.uint32(n_classes) + own.labels[i]] = 0
    else:
        zero(histogram[: size * n_classes])


@inlined
def fill_sparse(
    slots: np.ndarray, list_starts: np.ndarray, own: NodeRows, n_classes: int, histogram: np.ndarray
) -> None:
    """Fill the uncommon bins of every sparse column at once."""
    noinline()
    nounroll()
    rows, labels, weights = own
    list_ends, width = list_starts[1:], np.uint32(n_classes)
    for i in range(len(rows)):
        if i + 2 * _ROWS_AHEAD < len(rows):  # in a long table, each of these misses the cache
            prefetch(list_starts, rows[i + 2 * _ROWS_AHEAD])
            prefetch(slots, list_starts[rows[i + _ROWS_AHEAD]])
        label, weight = labels[i], weights[i]
        place, end = np.uint64(list_starts[rows[i]]), np.uint64(list_ends[rows[i]])
        while place < end:
            histogram[slots[place] * width + label] += weight
            place += np.uint64(1)


@inlined
def weigh_uncommon(histogram: np.ndarray, size: int, common_bin: int, n_classes: int) -> int:
    nounroll()
    weight = 0
    for place in range(size * n_classes):
        weight += histogram[np.uint64(place)]
    for label in range(n_classes):  # an ancestor of the node may have completed this bin
        weight -= histogram[np.uint64(common_bin * n_classes + label)]
    return weight


@inlined
def complete_sparse(histogram: np.ndarray, size: int, common_bin: int, totals: np.ndarray) -> None:
    """Give the common bin what the others lack."""
    n_classes = len(totals)
    for label in range(n_classes):
        rest, histogram[common_bin * n_classes + label] = totals[label], 0
        for cell in range(size):
            rest -= histogram[cell * n_classes + label]
        histogram[common_bin * n_classes + label] = rest
