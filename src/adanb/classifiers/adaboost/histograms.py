"""Filling a node's histograms, which `cutting` describes and reads."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from adanb.classifiers.adaboost.cutting import CutScratch, Node
from adanb.classifiers.adaboost.layout import BinnedTable
from adanb.classifiers.adaboost.trees import SUBSET_BYTES
from adanb.classifiers.binning import MISSING
from adanb.classifiers.compiling import int64, lean_kernel
from adanb.classifiers.threads import private_zeros


class NodeRows(NamedTuple):
    rows: np.ndarray
    labels: np.ndarray  # renumbered
    weights: np.ndarray


class Scratch(NamedTuple):
    """One thread's working memory. Between calls, histograms are zero and `columns` is sorted."""

    dense: np.ndarray
    sparse: np.ndarray
    touched: np.ndarray  # 256 bits
    columns: np.ndarray
    swaps: np.ndarray
    class_weights: np.ndarray
    renumbered: np.ndarray
    best_subset: np.ndarray
    cut: CutScratch

    @classmethod
    def allocate(cls, table: BinnedTable, n_classes: int) -> "Scratch":
        columns = private_zeros(len(table.sizes), np.int64)
        columns[:] = range(len(columns))
        return cls(
            private_zeros(256 * (n_classes + 1)),
            private_zeros(table.n_slots * (n_classes + 1)),
            private_zeros(4, np.uint64),
            columns,
            private_zeros(len(columns), np.int64),
            private_zeros(4 * n_classes).reshape(-1, 4),
            private_zeros(n_classes, np.uint32),
            private_zeros(SUBSET_BYTES, np.uint8),
            CutScratch.allocate(n_classes),
        )


@lean_kernel
def zero(items: np.ndarray) -> None:
    for i in range(len(items)):
        items[i] = 0


@lean_kernel
def fill_dense(
    cells: np.ndarray,
    size: int,
    own: NodeRows,
    node: Node,
    scratch: Scratch,
) -> int:
    """Fill a column's histogram, list the bins that may hold rows, and return their number."""
    histogram, touched, present = scratch.dense, scratch.touched, scratch.cut.present
    rows, labels, weights = own
    width, count_at = np.uint32(node.width), np.uint32(node.n_classes)
    if width == 2:  # a constant makes the address one instruction
        for i in range(len(rows)):
            histogram[cells[rows[i]] * np.uint64(2) + labels[i]] += weights[i]
    else:
        for i in range(len(rows)):
            histogram[cells[rows[i]] * width + labels[i]] += weights[i]
    if width > count_at:
        for row in rows:
            histogram[cells[row] * width + count_at] += 1
    if len(rows) >= size:
        return _list_every_bin(size, present)
    # A small node leaves most bins empty, so it notes the ones it touches.
    for row in rows:
        touched[cells[row] >> 6] |= np.uint64(1) << np.uint64(cells[row] & 63)
    n_bins = 0
    for word in range(4):
        bits, touched[word] = touched[word], 0
        while bits:
            present[np.uint32(n_bins)] = 64 * word + int64(trailing_zeros(bits))  # type: ignore[call-arg]
            bits &= bits - np.uint64(1)
            n_bins += 1
    return n_bins


@lean_kernel
def fill_halves(
    cells: np.ndarray,
    luck: int,
    own: NodeRows,
    node: Node,
    scratch: Scratch,
) -> int:
    """As `fill_dense`, with every value moved to one of the two bins beside a random cut."""
    rows, labels, weights = own
    width, count_at = np.uint32(node.width), np.uint32(node.n_classes)
    under_lowest, highest, lowest_of_all = 255, 0, 255
    for row in rows:
        cell = int64(cells[row])
        under_lowest = min(under_lowest, (cell - 1) & 255)  # a missing cell wraps to the top
        highest, lowest_of_all = max(highest, cell), min(lowest_of_all, cell)
    if highest == lowest_of_all:
        return 0
    cut = under_lowest + 1 + ((luck >> 32) * (highest - under_lowest - 1) >> 31)
    for i in range(len(rows)):
        cell = int64(cells[rows[i]])
        half = np.uint32((cut + (cell > cut)) * (cell != MISSING))
        scratch.dense[half * width + labels[i]] += weights[i]
        if width > count_at:
            scratch.dense[half * width + count_at] += 1
    present, first = scratch.cut.present, int64(lowest_of_all == MISSING)
    present[0], present[first], present[first + 1] = MISSING, cut, min(cut + 1, 255)
    return first + 1 + (highest > cut)


@lean_kernel
def _list_every_bin(size: int, present: np.ndarray) -> int:
    for cell in range(size):
        present[cell] = cell
    return size


@lean_kernel
def clear_dense(
    cells: np.ndarray, size: int, n_present: int, own: NodeRows, node: Node, scratch: Scratch
) -> None:
    """Zero the histogram by its filled bins, by the node's rows or whole: whichever is least."""
    if n_present <= 3:
        for cell in scratch.cut.present[:n_present]:
            zero(scratch.dense[cell * node.width : (cell + 1) * node.width])
    elif 8 * len(own.rows) < size * node.width:
        width, last = np.uint32(node.width), np.uint32(node.width - 1)
        for i in range(len(own.rows)):
            first = cells[own.rows[i]] * width
            scratch.dense[first + own.labels[i]] = scratch.dense[first + last] = 0.0
    else:
        zero(scratch.dense[: size * node.width])


@lean_kernel
def fill_sparse(
    table: BinnedTable,
    own: NodeRows,
    node: Node,
    histogram: np.ndarray,
) -> None:
    """Fill the uncommon bins of every sparse column at once."""
    rows, labels, weights = own
    width, count_at = np.uint32(node.width), np.uint32(node.n_classes)
    list_ends = table.list_starts[1:]
    for i in range(len(rows)):
        label, weight = labels[i], weights[i]
        place, end = np.uint64(table.list_starts[rows[i]]), np.uint64(list_ends[rows[i]])
        while place < end:  # too short a loop to gain from the unrolling that `for` would get
            first = table.slots[place] * width
            histogram[first + label] += weight
            if width > count_at:
                histogram[first + count_at] += 1
            place += np.uint64(1)


@lean_kernel
def complete_sparse(
    histogram: np.ndarray, size: int, common_bin: int, node: Node, scratch: Scratch
) -> int:
    """Give the common bin what the others lack, and list the bins; none if it has everything."""
    is_constant = True
    for place in range(size * node.width):
        is_constant &= histogram[place] == 0
    if is_constant:
        return 0
    for place in range(node.width):
        rest = scratch.cut.totals[place]
        for cell in range(size):
            rest -= histogram[cell * node.width + place]
        histogram[common_bin * node.width + place] = rest
    return _list_every_bin(size, scratch.cut.present)
