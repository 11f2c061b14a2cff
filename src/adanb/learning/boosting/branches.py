"""Growing a whole branch of a tree on one thread."""

import numpy as np

from adanb.learning.boosting.binned_table import BinnedTable, reads_by_row
from adanb.learning.boosting.cutting import NO_CUT
from adanb.learning.boosting.draft import LEAF, Tree
from adanb.learning.boosting.nodes import (
    TOTAL_WEIGHT,
    Branch,
    Node,
    NodeRows,
    Sample,
    rows_of,
    weigh,
)
from adanb.learning.boosting.routing import COLUMN, LEFT, RIGHT, SUBSET_BYTES, TEST, goes_right
from adanb.learning.boosting.splitting import Limits, Scratch, Split, find_split, scramble
from adanb.learning.boosting.subtraction import fill_whole, subtract
from adanb.learning.jit.decorators import inlined, int32, int64, lean_kernel
from adanb.learning.jit.intrinsics import choose, noinline, nounroll

NOT_KEPT = -1


@inlined
def can_split(branch: Branch, limits: Limits) -> bool:
    return (
        branch.depth < limits.max_depth and branch.end - branch.start >= 2 * limits.leaf_size.least
    )


@inlined
def is_worth_subtracting(larger: Branch, limits: Limits, fewest_to_subtract: int) -> bool:
    return can_split(larger, limits) and larger.end - larger.start >= fewest_to_subtract


@lean_kernel
def grow_branch(
    table: BinnedTable,
    sample: Sample,
    limits: Limits,
    fewest_to_subtract: int,
    top: Branch,
    place: int,
    kept: np.ndarray,
    scratch: Scratch,
    draft: Tree,
) -> None:
    """Grow `top` into `draft`. A node's `place` is the row of `kept` with its whole histogram.

    The larger child takes its parent's place. The smaller takes the next and is grown first, so
    a further place is needed only each time that the rows halve.
    """
    pending = scratch.pending
    n_pending = _push(pending, int64(0), top, place)
    while n_pending:
        n_pending -= 1
        start, end, depth, n_classes, seed, parent, side, place = pending[n_pending]
        branch = Branch(start, end, depth, n_classes, seed, parent, side)
        if not can_split(branch, limits):
            continue
        n_slots = table.n_slots if place != NOT_KEPT else 0
        whole = kept[place, : n_slots * branch.n_classes]
        node = Node(*weigh(sample, branch, whole, scratch.cut.totals, scratch.classes))
        if node.n_classes < 2:
            continue
        whole, share = whole[: n_slots * node.n_classes], (int64(0), int64(1))
        split = Split(*find_split(table, sample, branch, node, whole, limits, share, scratch))
        if split.purity == NO_CUT:
            continue
        children = apply_split(table, sample, limits, branch, node, split, scratch, draft)
        smaller, larger = Branch(*children[0]), Branch(*children[1])
        subtracts = place != NOT_KEPT and is_worth_subtracting(larger, limits, fewest_to_subtract)
        if subtracts:
            fill_whole(table, sample, smaller, kept[place + 1], scratch.classes)
            subtract(whole, kept[place + 1])
        n_pending = _push(pending, n_pending, larger, place if subtracts else NOT_KEPT)
        n_pending = _push(pending, n_pending, smaller, place + 1 if subtracts else NOT_KEPT)


@inlined
def _push(pending: np.ndarray, n_pending: int, branch: Branch, place: int) -> int:
    """A list would make the kernel count references to every array that it hands on."""
    for field in range(len(branch)):
        pending[n_pending, field] = branch[field]
    pending[n_pending, -1] = place
    return n_pending + 1


@inlined
def apply_split(
    table: BinnedTable,
    sample: Sample,
    limits: Limits,
    branch: Branch,
    node: Node,
    split: Split,
    scratch: Scratch,
    draft: Tree,
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Divide a node's rows, and record it in `draft`. Return its children, the smaller first."""
    start, end, depth, _, seed, parent, side = branch
    middle = start + 1  # children that are sure to be leaves need no rows
    if depth + 1 < limits.max_depth:
        own, divided = rows_of(sample, start, end, depth), rows_of(sample, start, end, depth + 1)
        by_column = table.by_row.T if reads_by_row(table, end - start) else table.by_column
        subsets = scratch.best_subset[: int64(split.test < 0)]  # with none, the test is quicker
        middle = start + _divide(own, by_column[split.column], int32(split.test), subsets, divided)

    draft.nodes[parent, side] = middle
    draft.nodes[middle, COLUMN], draft.nodes[middle, TEST] = split.column, split.test
    draft.nodes[middle, LEFT] = draft.nodes[middle, RIGHT] = LEAF
    if split.test < 0:
        for byte in range(SUBSET_BYTES):
            draft.subsets[middle, byte] = scratch.best_subset[0, byte]
    gain = split.purity * node.weight
    for label in range(node.n_classes):
        gain -= float(scratch.cut.totals[label]) ** 2 / node.weight
    draft.gains[middle] = max(gain / TOTAL_WEIGHT, 0.0)
    left_seed, right_seed = scramble(seed, int64(-2)), scramble(seed, int64(-3))
    left = (start, middle, depth + 1, node.n_classes, left_seed, middle, int64(LEFT))
    right = (middle, end, depth + 1, node.n_classes, right_seed, middle, int64(RIGHT))
    return (left, right) if middle - start <= end - middle else (right, left)


@inlined
def _divide(
    own: NodeRows, cells: np.ndarray, test: int, subsets: np.ndarray, divided: NodeRows
) -> int:
    """Copy a node's rows to `divided`, the left side's first, and count those."""
    noinline()
    nounroll()
    # The right side fills from the end, since nobody knows yet where the left will stop.
    n_left, last = 0, len(own.rows) - 1
    for i in range(len(own.rows)):
        row, label, weight = own.rows[i], own.labels[i], own.weights[i]
        is_right = goes_right(cells[row], test, subsets)
        place = np.uint64(choose(is_right, n_left + last - i, n_left))
        divided.rows[place], divided.labels[place], divided.weights[place] = row, label, weight
        n_left += not is_right
    return n_left
