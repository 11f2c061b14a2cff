"""The best split of one node: its histograms, column by column.

Weights sum to 1 and are rounded to multiples of 2**-52 as a node gathers them. Every sum and
difference of them is then exact, so a common bin found by subtraction equals one added up, and
no result depends on the order of the work or on the number of threads.
"""

from typing import NamedTuple

import numpy as np

from adanb.classifiers.adaboost.cutting import (
    NO_CUT,
    Node,
    cut_categories,
    cut_numbers,
    drop_empty_bins,
)
from adanb.classifiers.adaboost.histograms import (
    NodeRows,
    Scratch,
    clear_dense,
    complete_sparse,
    fill_dense,
    fill_halves,
    fill_sparse,
    zero,
)
from adanb.classifiers.adaboost.layout import DENSE, BinnedTable
from adanb.classifiers.adaboost.trees import SUBSET_BYTES
from adanb.classifiers.compiling import int64, lean_kernel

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
    return int64(bits >> np.uint64(1))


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
    own = NodeRows(rows, sample.node_labels[start:end], sample.node_weights[start:end])
    is_small = len(rows) < _ROWS_THAT_FIT_CACHE
    n_drawn, n_sparse = limits.n_candidates, 0
    for draw in range(n_drawn):
        n_sparse += table.first_slot[_draw_column(draw, seed, scratch)] != DENSE

    # Costs are in columns' worth of work. The lists serve all sparse columns at once.
    list_cost = 3 + (len(table.slots) // len(table.by_row)) + table.n_slots // len(rows)
    use_lists = list_cost < n_sparse
    spent = list_cost if use_lists else 0
    total_cost = spent + n_drawn - n_sparse * use_lists
    if use_lists and part == 0:
        fill_sparse(table, own, node, scratch.sparse)

    best = Split(NO_CUT, 0, 0, 0)
    for draw in range(len(scratch.columns)):
        if draw == n_drawn:
            if best.purity != NO_CUT or n_parts > 1:
                break
            _draw_column(draw, seed, scratch)  # every candidate so far is constant here
            n_drawn += 1
        column = scratch.columns[draw]
        size, is_listed = table.sizes[column], use_lists and table.first_slot[column] != DENSE
        cells = table.by_row[:, column] if is_small else table.by_column[column]
        if is_listed:
            if part != 0:
                continue
            histogram = scratch.sparse[table.first_slot[column] * node.width :]
            n_bins = complete_sparse(histogram, size, table.common_bin[column], node, scratch)
        else:
            spent += 1
            if n_parts > 1 and (spent - 1) * n_parts // total_cost != part:
                continue
            histogram = scratch.dense
            if limits.random_cuts and not table.is_category[column]:
                luck = scramble(~seed, column)
                n_bins = fill_halves(cells, luck, own, node, scratch)
            else:
                n_bins = fill_dense(cells, size, own, node, scratch)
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
            clear_dense(cells, size, n_present, own, node, scratch)

    if use_lists and part == 0:
        zero(scratch.sparse[: table.n_slots * node.width])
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
