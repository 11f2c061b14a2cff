"""The best split of one node: its histograms, column by column.

Weights sum to 1 and are rounded to multiples of 2**-52 as a node gathers them. Every sum and
difference of them is then exact, so a common bin found by subtraction equals one added up, and
no result depends on the order of the work or on the number of threads.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from adanb.classifiers.adaboost.cutting import (
    NO_CUT,
    CutScratch,
    Node,
    cut_categories,
    cut_numbers,
    drop_empty_bins,
)
from adanb.classifiers.adaboost.layout import DENSE, BinnedTable
from adanb.classifiers.adaboost.trees import SUBSET_BYTES
from adanb.classifiers.binning import MISSING
from adanb.classifiers.compiling import lean_kernel

SMALLEST_WEIGHT = 2.0**-52
_ROWS_THAT_FIT_CACHE = 256


class Limits(NamedTuple):
    max_depth: int
    min_rows: int  # in a leaf
    n_candidates: int  # columns drawn for each split
    random_cuts: bool  # whether a numeric column is tried at one random place only


class Sample(NamedTuple):
    """The rows that a tree grows on. Each node owns a stretch of `rows` and the last three."""

    labels: np.ndarray  # by row of the table
    weights: np.ndarray  # by row of the table
    rows: np.ndarray
    node_labels: np.ndarray
    node_weights: np.ndarray
    spare: np.ndarray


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
        return cls(
            np.zeros(256 * (n_classes + 1)),
            np.zeros(table.n_slots * (n_classes + 1)),
            np.zeros(4, dtype=np.uint64),
            np.arange(len(table.sizes)),
            np.arange(len(table.sizes)),
            np.zeros((n_classes, 4)),
            np.empty(n_classes, dtype=np.uint32),
            np.empty(SUBSET_BYTES, dtype=np.uint8),
            CutScratch.allocate(n_classes),
        )


class Split(NamedTuple):
    purity: float
    priority: int  # among equals, the column drawn first wins
    column: int
    test: int  # negative for a subset, which is left in `Scratch.best_subset`


@lean_kernel
def scramble(seed: int, salt: int) -> int:
    """Return 63 random-looking bits. A node's draws depend only on its path from the root."""
    bits = np.uint64(seed) + np.uint64(salt + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits >> np.uint64(1))  # type: ignore[return-value]


@lean_kernel
def on_grid(weight: float) -> float:
    """Round a weight of at most 1 to a multiple of `SMALLEST_WEIGHT`."""
    return (weight + 1.0) - 1.0


@lean_kernel
def gather(sample: Sample, start: int, end: int, min_rows: int, scratch: Scratch) -> Node:
    """Copy a node's weights and labels side by side, and total its classes."""
    rows = sample.rows[start:end]
    labels, weights = sample.node_labels[start:end], sample.node_weights[start:end]
    for i in range(len(rows)):
        labels[i] = sample.labels[rows[i]]
        weights[i] = on_grid(sample.weights[rows[i]])
        # Four sums a class, so that a row need not wait for the one before.
        scratch.class_weights[labels[i], i & 3] += weights[i]

    n_classes, weight = 0, 0.0
    for label in range(len(scratch.renumbered)):
        total = 0.0
        for lane in range(4):
            total += scratch.class_weights[label, lane]
            scratch.class_weights[label, lane] = 0.0
        scratch.renumbered[label] = n_classes
        scratch.cut.totals[n_classes] = total
        n_classes += total > 0
        weight += total
    if 1 < n_classes < len(scratch.renumbered):
        for i in range(len(rows)):
            labels[i] = scratch.renumbered[labels[i]]
    scratch.cut.totals[n_classes] = len(rows)
    return Node(weight, n_classes, n_classes + (min_rows > 1), min_rows)


@lean_kernel
def find_split(
    table: BinnedTable,
    sample: Sample,
    start: int,
    end: int,
    node: Node,
    limits: Limits,
    seed: int,
    part: int,
    n_parts: int,
    scratch: Scratch,
) -> Split:
    """Return the best split among this thread's `part` of a gathered node's candidates."""
    rows = sample.rows[start:end]
    labels, weights = sample.node_labels[start:end], sample.node_weights[start:end]
    n_drawn, n_sparse = limits.n_candidates, 0
    for draw in range(n_drawn):
        n_sparse += table.first_slot[_draw_column(draw, seed, scratch)] != DENSE

    # Costs are in columns' worth of work. The lists serve all sparse columns at once.
    list_cost = 3 + (len(table.slots) // len(table.by_row)) + table.n_slots // len(rows)
    use_lists = list_cost < n_sparse
    spent = list_cost if use_lists else 0
    total_cost = spent + n_drawn - n_sparse * use_lists
    if use_lists and part == 0:
        _fill_sparse(table, rows, labels, weights, node, scratch.sparse)

    best = Split(NO_CUT, 0, 0, 0)
    for draw in range(len(scratch.columns)):
        if draw == n_drawn:
            if best.purity != NO_CUT or n_parts > 1:
                break
            _draw_column(draw, seed, scratch)  # every candidate so far is constant here
            n_drawn += 1
        column = scratch.columns[draw]
        size, is_listed = table.sizes[column], use_lists and table.first_slot[column] != DENSE
        if is_listed:
            if part != 0:
                continue
            histogram = scratch.sparse[table.first_slot[column] * node.width :]
            n_bins = _complete_sparse(histogram, size, table.common_bin[column], node, scratch)
        else:
            spent += 1
            if n_parts > 1 and (spent - 1) * n_parts // total_cost != part:
                continue
            histogram = scratch.dense
            is_small = len(rows) < _ROWS_THAT_FIT_CACHE
            cells = table.by_row[:, column] if is_small else table.by_column[column]
            if limits.random_cuts and not table.is_category[column]:
                luck = scramble(~seed, column)
                n_bins = _fill_halves(cells, luck, rows, labels, weights, node, scratch)
            else:
                n_bins = _fill_dense(cells, size, rows, labels, weights, node, scratch)
        if n_bins == 0:
            continue

        n_present = drop_empty_bins(histogram, n_bins, node, scratch.cut)
        if n_present < 2:
            purity, test = NO_CUT, 0
        elif table.is_category[column]:
            purity, test = cut_categories(histogram, n_present, node, scratch.cut), -1
        else:
            purity, test = cut_numbers(histogram, n_present, node, scratch.cut)
        if purity > best.purity:
            best = Split(purity, -draw, column, test)
            for byte in range(SUBSET_BYTES):
                scratch.best_subset[byte] = scratch.cut.subset[byte]
        if not is_listed:
            _clear_dense(size, n_present, node, scratch)

    if use_lists and part == 0:
        _zero(scratch.sparse[: table.n_slots * node.width])
    for draw in range(n_drawn - 1, -1, -1):
        _swap(scratch.columns, draw, scratch.swaps[draw])
    return best


@lean_kernel
def _draw_column(draw: int, seed: int, scratch: Scratch) -> int:
    """Take one step of a Fisher-Yates shuffle, and note it so that it can be undone."""
    n_undrawn = len(scratch.columns) - draw
    scratch.swaps[draw] = draw + ((scramble(seed, draw) >> 32) * n_undrawn >> 31)
    _swap(scratch.columns, draw, scratch.swaps[draw])
    return scratch.columns[draw]


@lean_kernel
def _swap(items: np.ndarray, i: int, j: int) -> None:
    items[i], items[j] = items[j], items[i]


@lean_kernel
def _zero(items: np.ndarray) -> None:
    for i in range(len(items)):
        items[i] = 0


@lean_kernel
def _fill_dense(
    cells: np.ndarray,
    size: int,
    rows: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    node: Node,
    scratch: Scratch,
) -> int:
    """Fill a column's histogram, list the bins that may hold rows, and return their number."""
    histogram, touched, present = scratch.dense, scratch.touched, scratch.cut.present
    width, count_at = np.uint32(node.width), np.uint32(node.n_classes)
    # A small node leaves most bins empty, so it notes the ones it touches.
    note_bins = len(rows) < size
    for i in range(len(rows)):
        cell = cells[rows[i]]
        histogram[cell * width + labels[i]] += weights[i]
        if width > count_at:
            histogram[cell * width + count_at] += 1
        if note_bins:
            touched[cell >> 6] |= np.uint64(1) << np.uint64(cell & 63)
    if not note_bins:
        return _list_every_bin(size, present)
    n_bins = 0
    for word in range(4):
        bits, touched[word] = touched[word], 0
        while bits:
            present[np.uint32(n_bins)] = 64 * word + np.int64(trailing_zeros(bits))
            bits &= bits - np.uint64(1)
            n_bins += 1
    return n_bins


@lean_kernel
def _fill_halves(
    cells: np.ndarray,
    luck: int,
    rows: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    node: Node,
    scratch: Scratch,
) -> int:
    """As `_fill_dense`, with every value moved to one of the two bins beside a random cut."""
    width, count_at = np.uint32(node.width), np.uint32(node.n_classes)
    under_lowest, highest, lowest_of_all = 255, 0, 255
    for row in rows:
        cell = np.int64(cells[row])
        under_lowest = min(under_lowest, (cell - 1) & 255)  # a missing cell wraps to the top
        highest, lowest_of_all = max(highest, cell), min(lowest_of_all, cell)
    if highest == lowest_of_all:
        return 0
    cut = under_lowest + 1 + ((luck >> 32) * (highest - under_lowest - 1) >> 31)
    for i in range(len(rows)):
        cell = np.int64(cells[rows[i]])
        half = np.uint32((cut + (cell > cut)) * (cell != MISSING))
        scratch.dense[half * width + labels[i]] += weights[i]
        if width > count_at:
            scratch.dense[half * width + count_at] += 1
    present, first = scratch.cut.present, np.int64(lowest_of_all == MISSING)
    present[0], present[first], present[first + 1] = MISSING, cut, min(cut + 1, 255)
    return first + 1 + (highest > cut)


@lean_kernel
def _list_every_bin(size: int, present: np.ndarray) -> int:
    for cell in range(size):
        present[cell] = cell
    return size


@lean_kernel
def _clear_dense(size: int, n_present: int, node: Node, scratch: Scratch) -> None:
    if size * node.width < 32 * n_present or 2 * n_present > size:
        _zero(scratch.dense[: size * node.width])
    elif node.width <= 4:  # a fixed length is one store; what it overruns is zero or about to be
        for cell in scratch.cut.present[:n_present]:
            for place in range(4):
                scratch.dense[np.uint32(cell * node.width + place)] = 0.0
    else:
        for cell in scratch.cut.present[:n_present]:
            _zero(scratch.dense[cell * node.width : (cell + 1) * node.width])


@lean_kernel
def _fill_sparse(
    table: BinnedTable,
    rows: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    node: Node,
    histogram: np.ndarray,
) -> None:
    width, count_at = np.uint32(node.width), np.uint32(node.n_classes)
    list_ends = table.list_starts[1:]
    for i in range(len(rows)):
        label, weight = labels[i], weights[i]
        for j in range(table.list_starts[rows[i]], list_ends[rows[i]]):
            slot = table.slots[np.uint64(j)]
            histogram[slot * width + label] += weight
            if width > count_at:
                histogram[slot * width + count_at] += 1


@lean_kernel
def _complete_sparse(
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
