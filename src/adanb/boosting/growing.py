"""Growing one weighted tree, for every depth and algorithm.

While a tree grows, a node is stored at the position in the `Sample` where its rows divide. No
two nodes share that position, so threads can grow separate branches with no counter in common.
Position 0 holds the link to the root.
"""

from typing import NamedTuple

import numpy as np

from adanb._numba.decorators import int32, int64, kernel, lean_kernel
from adanb._utils.threads import Threads
from adanb.boosting.binned_table import BinnedTable, reads_by_row
from adanb.boosting.cutting import NO_CUT
from adanb.boosting.nodes import (
    TOTAL_WEIGHT,
    Branch,
    Node,
    Sample,
    load,
    rows_of,
    weigh,
)
from adanb.boosting.routing import COLUMN, LEFT, RIGHT, SUBSET_BYTES, TEST, goes_right
from adanb.boosting.splitting import Limits, Scratch, Split, find_split, scramble

_LEAF = -1
# Below this many cells over all levels, handing work to another thread costs more than it saves.
_CELLS_WORTH_THREADS = 600_000
_CELLS_WORTH_SHARING_A_NODE = 1_500_000  # its rows must also cross to the other cores
# Python sees Ctrl-C only between kernels, so none is given a branch of more cells than this.
_CELLS_PER_KERNEL = 20_000_000


class Tree(NamedTuple):
    """Nodes and subsets as `routing` describes them, with the leaves numbered from 0."""

    nodes: np.ndarray
    subsets: np.ndarray
    gains: np.ndarray  # (n_nodes,) the impurity that each split removes


class Grower:
    """Grows trees on up to `n_rows` rows of one table, reusing its working memory."""

    def __init__(
        self,
        table: BinnedTable,
        labels: np.ndarray,
        n_classes: int,
        n_rows: int,
        limits: Limits,
        threads: Threads,
    ) -> None:
        self.table, self.limits, self.threads = table, limits, threads
        self._labels, self._n_classes, self._sample = labels, n_classes, Sample.allocate(n_rows)
        self._draft = Tree(
            np.empty((n_rows, 4), dtype=np.int32),
            np.empty((n_rows if table.is_category.any() else 0, SUBSET_BYTES), dtype=np.uint8),
            np.empty(n_rows),
        )
        self._scratches = [Scratch.allocate(table, n_rows, n_classes) for _ in range(threads.count)]
        self._cells_per_row = 1 + min(limits.n_candidates, table.cells_per_row)

    def grow(self, rows: np.ndarray, weights: np.ndarray, seed: int) -> Tree:
        """Grow a tree on `rows`, whose `weights` sum to 1."""
        sample = self._sample
        load(sample, rows, self._labels, weights, self.limits.leaf_size.count_bits)
        self._draft.nodes[0] = _LEAF

        # Threads share the columns of the largest nodes, and then take whole branches each.
        share = len(rows) * 0.6 / self.threads.count if self.threads.count > 1 else np.inf
        fewest_cells = _CELLS_WORTH_THREADS / min(self.limits.max_depth, 10)
        most_cells = min(max(share * self._cells_per_row, fewest_cells), _CELLS_PER_KERNEL)
        pending = [Branch(0, len(rows), 0, self._n_classes, seed, 0, LEFT)]
        branches = []
        while pending:
            branch = pending.pop()
            is_large = (branch.end - branch.start) * self._cells_per_row > most_cells
            children = self._split_together(branch) if is_large else None
            if children is None:
                branches.append(branch)
            else:
                pending += [child for child in children if _can_split(child, self.limits)]

        def grow_branch(branch: Branch) -> None:
            scratch = self._scratches.pop()
            _grow_branch(self.table, sample, self.limits, branch, scratch, self._draft)
            self._scratches.append(scratch)

        self.threads.map(grow_branch, sorted(branches, key=lambda b: b.start - b.end))
        return _compact(self._draft, queue=sample.rows[0])

    def _split_together(self, branch: Branch) -> tuple[Branch, Branch] | None:
        """Split one node on all threads; None leaves it to `_grow_branch`."""
        table, sample, limits, scratches = self.table, self._sample, self.limits, self._scratches
        if (branch.end - branch.start) * self._cells_per_row < _CELLS_WORTH_SHARING_A_NODE:
            scratches = scratches[:1]
        node = Node(*weigh(sample, branch, scratches[0].cut.totals, scratches[0].classes))
        if node.n_classes < 2:
            return None
        for scratch in scratches[1:]:
            scratch.cut.totals[:] = scratches[0].cut.totals
        splits = self.threads.map(
            lambda part: find_split(
                table, sample, branch, node, limits, part, len(scratches), scratches[part]
            ),
            range(len(scratches)),
        )
        best = Split(*max(splits))
        if best.purity == NO_CUT:
            return None
        scratch = scratches[splits.index(best)]
        left, right = _apply_split(table, sample, limits, branch, node, best, scratch, self._draft)
        return Branch(*left), Branch(*right)


@lean_kernel
def _can_split(branch: Branch, limits: Limits) -> bool:
    return (
        branch.depth < limits.max_depth and branch.end - branch.start >= 2 * limits.leaf_size.least
    )


@kernel
def _grow_branch(
    table: BinnedTable, sample: Sample, limits: Limits, top: Branch, scratch: Scratch, draft: Tree
) -> None:
    pending = [top]
    while pending:
        branch = pending.pop()
        if not _can_split(branch, limits):
            continue
        node = Node(*weigh(sample, branch, scratch.cut.totals, scratch.classes))
        if node.n_classes < 2:
            continue
        part, n_parts = int64(0), int64(1)  # as literals they would compile a second copy
        split = Split(*find_split(table, sample, branch, node, limits, part, n_parts, scratch))
        if split.purity != NO_CUT:
            left, right = _apply_split(table, sample, limits, branch, node, split, scratch, draft)
            pending.append(Branch(*right))
            pending.append(Branch(*left))


@lean_kernel
def _apply_split(
    table: BinnedTable,
    sample: Sample,
    limits: Limits,
    branch: Branch,
    node: Node,
    split: Split,
    scratch: Scratch,
    draft: Tree,
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Divide a node's rows, record it in `draft`, and return each child's `Branch` fields."""
    start, end, depth, _, seed, parent, side = branch
    middle = start + 1  # children that are sure to be leaves need no rows
    if depth + 1 < limits.max_depth:
        own, divided = rows_of(sample, start, end, depth), rows_of(sample, start, end, depth + 1)
        by_column = table.by_row.T if reads_by_row(table, end - start) else table.by_column
        cells, subsets, n_left = by_column[split.column], scratch.best_subset, 0
        for i in range(end - start):
            is_right = goes_right(cells[own.rows[i]], int32(split.test), subsets)
            # The right side fills from the end, since nobody knows yet where the left will stop.
            place = np.uint64(n_left + is_right * (end - start - 1 - i))
            divided.rows[place], divided.labels[place] = own.rows[i], own.labels[i]
            divided.weights[place] = own.weights[i]
            n_left += not is_right
        middle = start + n_left

    draft.nodes[parent, side] = middle
    draft.nodes[middle, COLUMN], draft.nodes[middle, TEST] = split.column, split.test
    draft.nodes[middle, LEFT] = draft.nodes[middle, RIGHT] = _LEAF
    if split.test < 0:
        for byte in range(SUBSET_BYTES):
            draft.subsets[middle, byte] = scratch.best_subset[0, byte]
    gain = split.purity * node.weight
    for label in range(node.n_classes):
        gain -= float(scratch.cut.totals[label]) ** 2 / node.weight
    draft.gains[middle] = max(gain / TOTAL_WEIGHT, 0.0)
    left_seed, right_seed = scramble(seed, int64(-2)), scramble(seed, int64(-3))
    return (
        (start, middle, depth + 1, node.n_classes, left_seed, middle, int64(LEFT)),
        (middle, end, depth + 1, node.n_classes, right_seed, middle, int64(RIGHT)),
    )


def _compact(draft: Tree, queue: np.ndarray) -> Tree:
    """Renumber nodes, subsets and leaves level by level."""
    if draft.nodes[0, LEFT] == _LEAF:  # nothing to split on: send every row to leaf 0
        return Tree(
            np.array([[0, 255, ~0, ~1]], dtype=np.int32), draft.subsets[:0].copy(), np.zeros(1)
        )
    n_nodes, n_subsets = _list_by_level(draft.nodes, queue)
    subsets = np.empty((n_subsets, SUBSET_BYTES), dtype=np.uint8)
    tree = Tree(np.empty((n_nodes, 4), dtype=np.int32), subsets, np.empty(n_nodes))
    _copy_nodes(draft, queue, tree)
    return tree


@lean_kernel
def _list_by_level(nodes: np.ndarray, queue: np.ndarray) -> tuple[int, int]:
    """Write the nodes' positions to `queue`, and count them and their subsets."""
    queue[0], n_nodes, n_subsets, visited = nodes[0, LEFT], 1, 0, 0
    while visited < n_nodes:
        position = queue[visited]
        n_subsets += nodes[position, TEST] < 0
        for side in range(LEFT, RIGHT + 1):
            if nodes[position, side] != _LEAF:
                queue[n_nodes] = nodes[position, side]
                n_nodes += 1
        visited += 1
    return n_nodes, n_subsets


@lean_kernel
def _copy_nodes(draft: Tree, queue: np.ndarray, tree: Tree) -> None:
    nodes, subsets, gains = tree
    next_node, next_subset, next_leaf = 1, 0, 0
    for i in range(len(nodes)):
        position = queue[i]
        nodes[i, COLUMN], nodes[i, TEST] = (
            draft.nodes[position, COLUMN],
            draft.nodes[position, TEST],
        )
        gains[i] = draft.gains[position]
        if nodes[i, TEST] < 0:
            for byte in range(SUBSET_BYTES):
                subsets[next_subset, byte] = draft.subsets[position, byte]
            nodes[i, TEST] = ~next_subset
            next_subset += 1
        for side in range(LEFT, RIGHT + 1):
            is_leaf = draft.nodes[position, side] == _LEAF
            nodes[i, side] = ~next_leaf if is_leaf else next_node
            next_leaf += is_leaf
            next_node += not is_leaf
