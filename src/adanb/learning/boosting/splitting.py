"""The best split of one node: its histograms, column by column."""

from typing import NamedTuple, Self

import numpy as np

from adanb._utils.threads import private_zeros
from adanb.learning.boosting.binned_table import BinnedTable, is_sparse_column, reads_by_row
from adanb.learning.boosting.cutting import (
    NO_CUT,
    CutScratch,
    LeafSize,
    cut_categories,
    cut_numbers,
    drop_empty_bins,
    is_too_few,
)
from adanb.learning.boosting.histograms import (
    BINS_PER_LANE,
    LANE_STARTS,
    LANES,
    Histograms,
    clear_dense,
    complete_sparse,
    fill_dense,
    fill_sparse,
    four_of,
    gather_cells,
    halve,
    halve_histogram,
    list_bins,
    list_every_bin,
    list_halves,
    weigh_uncommon,
    zero,
)
from adanb.learning.boosting.nodes import Branch, ClassScratch, Node, NodeRows, Sample, rows_of
from adanb.learning.boosting.routing import SUBSET_BYTES
from adanb.learning.boosting.screening import may_reach
from adanb.learning.jit.decorators import inlined, int64

_NOT_HALVED = -1


class Limits(NamedTuple):
    max_depth: int
    leaf_size: LeafSize
    n_candidates: int  # columns drawn for each split
    random_cuts: bool  # whether a numeric column is tried at one random place only


class Split(NamedTuple):
    purity: float
    priority: int  # among equals, the column drawn first wins
    column: int
    test: int  # negative for a subset, which is left in `Scratch.best_subset`


class Scratch(NamedTuple):
    """One thread's working memory. Between nodes, `columns` is sorted."""

    columns: np.ndarray  # in the order drawn
    swaps: np.ndarray  # that undo the drawing
    queue: np.ndarray  # the draws that this thread tries
    random_cuts: np.ndarray  # of each lane
    best_subset: np.ndarray  # (1, SUBSET_BYTES), as `goes_right` takes subsets
    pending: np.ndarray  # a stack of branches to grow, each with one more number
    classes: ClassScratch
    histograms: Histograms
    cut: CutScratch

    @classmethod
    def allocate(cls, table: BinnedTable, n_rows: int, n_classes: int) -> Self:
        columns, swaps, queue = (private_zeros(len(table.sizes), np.int64) for _ in range(3))
        columns[:] = range(len(columns))
        return cls(
            columns,
            swaps,
            queue,
            private_zeros(LANES, np.int64),
            private_zeros(SUBSET_BYTES, np.uint8)[np.newaxis],
            # The smaller child is grown first, so a branch waits only each time the rows halve.
            np.empty((n_rows.bit_length() + 2, len(Branch._fields) + 1), np.int64),
            ClassScratch.allocate(n_classes),
            Histograms.allocate(table, n_rows, n_classes),
            CutScratch.allocate(n_classes),
        )


@inlined
def scramble(seed: int, salt: int) -> int:
    """Return 63 random-looking bits. A node's draws depend only on its path from the root."""
    bits = np.uint64(seed) + np.uint64(salt + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int64(bits >> np.uint64(1))


@inlined
def find_split(
    table: BinnedTable,
    sample: Sample,
    branch: Branch,
    node: Node,
    whole: np.ndarray,
    limits: Limits,
    share: tuple[int, int],
    scratch: Scratch,
) -> tuple[float, int, int, int]:
    """Return the fields of the best `Split` among this thread's `share` of the candidates.

    A share is (part, n_parts). The node's totals must be in `scratch`. Its `whole` histogram serves
    every column; if that is empty, the lists serve the sparse columns, and lanes the others.
    """
    own, seed = rows_of(sample, branch.start, branch.end, branch.depth), branch.seed
    queue, cut, n_classes = scratch.queue, scratch.cut, node.n_classes
    n_rows, n_drawn, is_filled = len(own.rows), limits.n_candidates, len(whole) > 0
    n_slotted, n_queued = _queue_draws(table, n_rows, n_drawn, seed, is_filled, share, scratch)
    slotted = whole if is_filled else scratch.histograms.sparse[: table.n_sparse_slots * n_classes]
    if n_slotted and not is_filled:
        fill_sparse(table.slots, table.list_starts, own, n_classes, slotted)

    by_column = table.by_row.T if reads_by_row(table, n_rows) else table.by_column
    best, lane, n_lanes = Split(NO_CUT, 0, 0, 0), 0, 0
    for position in range(len(queue)):
        if position == n_queued:
            if best.purity != NO_CUT or share[1] > 1:
                break
            _draw_column(n_drawn, seed, scratch)  # every candidate so far is constant here
            queue[n_queued], n_queued, n_drawn = n_drawn, n_queued + 1, n_drawn + 1
        column = scratch.columns[queue[position]]
        size, cells = table.sizes[column], by_column[column]
        is_slotted = is_filled or (n_slotted > 0 and is_sparse_column(table, column))
        is_in_lane = not is_slotted
        if is_slotted:
            histogram = slotted[table.first_slot[column] * n_classes :]
            n_bins = _list_slots(table, column, histogram, n_classes, limits.leaf_size, cut)
            if n_bins == 0:
                continue
            if is_in_lane := limits.random_cuts and size > 3 and not table.is_category[column]:
                filled, histogram = histogram, scratch.histograms.dense
                random_bits = scramble(~seed, column)
                n_bins = _halve_slots(filled, size, n_classes, random_bits, histogram, cut)
        else:
            lane += 1  # an earlier pass may have filled this column's lane already
            if lane >= n_lanes:
                lane, n_lanes = 0, min(LANES, n_queued - position)
                draws = queue[position : position + n_lanes]
                _fill_lanes(by_column, table.is_category, draws, own, node, limits, seed, scratch)
            histogram = scratch.histograms.dense[lane * BINS_PER_LANE * n_classes :]
            if scratch.random_cuts[lane] == _NOT_HALVED:
                n_bins = list_bins(cells, own.rows, size, scratch.histograms.touched, cut.present)
            else:
                n_bins = list_halves(scratch.random_cuts[lane], size, cut.present)

        purity, test, n_bins = _cut_column(
            histogram, n_bins, table.is_category[column], node, limits.leaf_size, best.purity, cut
        )
        if (purity, -queue[position]) > (best.purity, best.priority):
            best = Split(purity, -queue[position], column, test)
            for byte in range(SUBSET_BYTES):
                scratch.best_subset[0, byte] = cut.subset[byte]
        if is_in_lane:
            clear_dense(histogram, size, cut.present[:n_bins], cells, own, n_classes)

    if n_slotted and not is_filled:
        zero(slotted)
    for draw in range(n_drawn - 1, -1, -1):
        _swap(scratch.columns, draw, scratch.swaps[draw])
    return best[:]


@inlined
def _cut_column(
    histogram: np.ndarray,
    n_bins: int,
    is_category: bool,
    node: Node,
    leaf_size: LeafSize,
    to_beat: float,
    cut: CutScratch,
) -> tuple[float, int, int]:
    """Cut the `n_bins` listed in `cut`. Return the purity, the test and the bins still listed.

    A column that cannot reach the purity `to_beat` may be said to have no cut.
    """
    if not is_category and not may_reach(to_beat, histogram, n_bins, node, cut):
        return NO_CUT, 0, n_bins
    n_bins = drop_empty_bins(histogram, n_bins, node.n_classes, cut)
    if n_bins < 2:
        return NO_CUT, 0, n_bins
    if is_category:
        return cut_categories(histogram, n_bins, node, leaf_size, cut), -1, n_bins
    purity, test = cut_numbers(histogram, n_bins, node, leaf_size, cut)
    return purity, test, n_bins


@inlined
def _list_slots(
    table: BinnedTable,
    column: int,
    histogram: np.ndarray,
    n_classes: int,
    leaf_size: LeafSize,
    cut: CutScratch,
) -> int:
    """List the bins of a column's filled slots in `cut`, and count them; none if it has no cut."""
    size, common_bin = table.sizes[column], table.common_bin[column]
    if is_sparse_column(table, column):
        # One side of any cut holds uncommon cells alone, and a small node seldom has enough.
        uncommon = weigh_uncommon(histogram, size, common_bin, n_classes)
        if uncommon == 0 or is_too_few(uncommon, leaf_size):
            return 0
        complete_sparse(histogram, size, common_bin, cut.totals[:n_classes])
    return list_every_bin(size, cut.present)


@inlined
def _halve_slots(
    filled: np.ndarray,
    size: int,
    n_classes: int,
    random_bits: int,
    lane: np.ndarray,
    cut: CutScratch,
) -> int:
    """Halve a column into an empty `lane`, as its slots must stay whole for the node's children."""
    n_bins = drop_empty_bins(filled, size, n_classes, cut)
    if n_bins < 2:
        return 0
    lower = halve_histogram(filled, cut.present[:n_bins], n_classes, random_bits, lane)
    return list_halves(lower, size, cut.present)


@inlined
def _queue_draws(
    table: BinnedTable,
    n_rows: int,
    n_drawn: int,
    seed: int,
    is_filled: bool,
    share: tuple[int, int],
    scratch: Scratch,
) -> tuple[int, int]:
    """Draw the candidates, and queue this share's. Count those to be read from slots, and all.

    Those come first in the queue. If the node's whole histogram `is_filled`, there are no others.
    """
    (part, n_parts), n_sparse = share, 0
    for draw in range(n_drawn):
        scratch.queue[np.uint64(n_sparse)] = draw  # kept only if the column is sparse
        n_sparse += is_sparse_column(table, _draw_column(draw, seed, scratch))

    # Costs are in columns' worth of work. The lists serve all sparse columns at once.
    list_cost = table.list_cost + table.n_sparse_slots // (8 * n_rows)
    use_lists = list_cost < n_sparse and not is_filled
    spent, total_cost = (list_cost, list_cost + n_drawn - n_sparse) if use_lists else (0, n_drawn)
    n_listed = n_queued = n_sparse if use_lists and part == 0 else 0
    for draw in range(n_drawn):
        if not (use_lists and is_sparse_column(table, scratch.columns[draw])):
            if part * total_cost <= spent * n_parts < (part + 1) * total_cost:
                scratch.queue[n_queued] = draw
                n_queued += 1
            spent += 1
    return n_queued if is_filled else n_listed, n_queued


@inlined
def _fill_lanes(
    by_column: np.ndarray,
    is_category: np.ndarray,
    draws: np.ndarray,
    own: NodeRows,
    node: Node,
    limits: Limits,
    seed: int,
    scratch: Scratch,
) -> None:
    """Fill a lane from each of the `draws`, halving a numeric column first if cuts are random."""
    cells, drawn, (a, b, c, d) = scratch.histograms.cells, scratch.columns, four_of(draws)
    columns, n_lanes = (drawn[a], drawn[b], drawn[c], drawn[d]), len(draws)
    rows, labels, weights = own
    n_classes, dense, halves_any = node.n_classes, scratch.histograms.dense, False
    for lane in range(len(draws)):
        scratch.random_cuts[lane] = _NOT_HALVED
        halves_any |= limits.random_cuts and not is_category[columns[lane]]
    if not halves_any:
        fill_dense(
            by_column, columns, LANE_STARTS, n_lanes, rows, labels, weights, n_classes, dense
        )
        return
    gather_cells(by_column, columns, rows, cells)
    for lane in range(len(draws)):
        if not is_category[columns[lane]]:
            random_bits = scramble(~seed, columns[lane])
            scratch.random_cuts[lane] = halve(cells[lane, : len(rows)], random_bits)
    fill_dense(cells, (0, 1, 2, 3), LANE_STARTS, n_lanes, None, labels, weights, n_classes, dense)


@inlined
def _draw_column(draw: int, seed: int, scratch: Scratch) -> int:
    """Take one step of a Fisher-Yates shuffle, and note it so that it can be undone."""
    n_undrawn = len(scratch.columns) - draw
    scratch.swaps[draw] = draw + ((scramble(seed, draw) >> 32) * n_undrawn >> 31)
    _swap(scratch.columns, draw, scratch.swaps[draw])
    return scratch.columns[draw]


@inlined
def _swap(items: np.ndarray, i: int, j: int) -> None:
    first, second = np.uint64(i), np.uint64(j)
    items[first], items[second] = items[second], items[first]
