"""Growing one weighted tree, for every depth and algorithm.

While a tree grows, a node is stored at the position in the `Sample` where its rows divide. No
two nodes share that position, so threads can grow separate branches with no counter in common.
Position 0 holds the link to the root.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from operator import iadd, itemgetter
from typing import NamedTuple

import numpy as np

from adanb._numba.decorators import inlined, int32, int64, kernel, lean_kernel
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
from adanb.boosting.subtraction import fewest_rows, fill_whole, subtract

_LEAF = -1
_NOT_KEPT = -1
_NO_HISTOGRAM = np.empty(0, dtype=np.int64)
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


_Task = tuple[Branch, np.ndarray]  # with its whole histogram, which may be empty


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
        self._cells_per_row = 1 + min(limits.n_candidates, table.cells_per_row)
        self._fewest_to_subtract = fewest_rows(table, n_classes, limits)
        self._idle: list[tuple[Scratch, np.ndarray]] = []

    def grow(self, rows: np.ndarray, weights: np.ndarray, seed: int) -> Tree:
        """Grow a tree on `rows`, whose `weights` sum to 1."""
        load(self._sample, rows, self._labels, weights, self.limits.leaf_size.count_bits)
        self._draft.nodes[0] = _LEAF
        root = Branch(0, len(rows), 0, self._n_classes, seed, 0, LEFT)
        subtracts = len(rows) >= self._fewest_to_subtract
        pending = [(root, self._fill(root) if subtracts else _NO_HISTOGRAM)]

        # The largest nodes are split one at a time, to leave whole branches for each thread.
        share = len(rows) * 0.6 / self.threads.count if self.threads.count > 1 else np.inf
        fewest_cells = _CELLS_WORTH_THREADS / min(self.limits.max_depth, 10)
        most_cells = min(max(share * self._cells_per_row, fewest_cells), _CELLS_PER_KERNEL)
        while pending:
            pending.sort(key=lambda task: -self._cells(task[0]))
            children = self.threads.map(lambda task: self._advance(*task, most_cells), pending)
            pending = [child for pair in children for child in pair]
        return _compact(self._draft, queue=self._sample.rows[0])

    def _advance(self, branch: Branch, whole: np.ndarray, most_cells: float) -> list[_Task]:
        """Split a large node and return its children, or else grow all of its branch."""
        if not _can_split(branch, self.limits):
            return []
        with self._memory() as (scratch, kept):
            if self._cells(branch) > most_cells:
                node = Node(
                    *weigh(self._sample, branch, whole, scratch.cut.totals, scratch.classes)
                )
                if node.n_classes < 2:
                    return []
                whole = whole[: self.table.n_slots * node.n_classes]
                branch = branch._replace(n_classes=node.n_classes)
                if children := self._split_together(branch, node, whole, scratch):
                    return children
            kept[0, : len(whole)], place = whole, 0 if len(whole) else _NOT_KEPT
            _grow_branch(
                self.table,
                self._sample,
                self.limits,
                self._fewest_to_subtract,
                branch,
                place,
                kept,
                scratch,
                self._draft,
            )
        return []

    def _split_together(
        self, branch: Branch, node: Node, whole: np.ndarray, scratch: Scratch
    ) -> list[_Task]:
        """Split one node, on any idle threads. Return nothing if no candidate can split it."""
        table, sample, limits = self.table, self._sample, self.limits
        n_parts = self._n_parts(len(whole) or self._cells(branch))

        def search(part: int) -> tuple[Split, np.ndarray]:
            with self._memory() as (own, _):
                own.cut.totals[:] = scratch.cut.totals
                best = find_split(table, sample, branch, node, whole, limits, (part, n_parts), own)
                return Split(*best), own.best_subset.copy()

        best, scratch.best_subset[:] = max(
            self.threads.map(search, range(n_parts)), key=itemgetter(0)
        )
        if best.purity == NO_CUT:
            return []
        children = _apply_split(table, sample, limits, branch, node, best, scratch, self._draft)
        smaller, larger = (Branch(*fields) for fields in children)
        if len(whole) and _subtracts(larger, limits, self._fewest_to_subtract):
            part = self._fill(smaller)
            return [(smaller, part), (larger, np.subtract(whole, part, out=whole))]
        return [(smaller, _NO_HISTOGRAM), (larger, _NO_HISTOGRAM)]

    def _fill(self, branch: Branch) -> np.ndarray:
        """Return a node's whole histogram. Idle threads take a share of its rows."""
        n_rows, n_parts = branch.end - branch.start, self._n_parts(self._cells(branch))

        def fill(part: int) -> np.ndarray:
            start, end = (branch.start + n_rows * edge // n_parts for edge in (part, part + 1))
            whole = np.empty(self.table.n_slots * branch.n_classes, dtype=np.int64)
            with self._memory() as (scratch, _):
                rows = branch._replace(start=start, end=end)
                fill_whole(self.table, self._sample, rows, whole, scratch.classes)
            return whole

        return reduce(iadd, self.threads.map(fill, range(n_parts)))

    def _cells(self, branch: Branch) -> float:
        return (branch.end - branch.start) * self._cells_per_row

    def _n_parts(self, n_cells: float) -> int:
        return self.threads.count if n_cells >= _CELLS_WORTH_SHARING_A_NODE else 1

    @contextmanager
    def _memory(self) -> Iterator[tuple[Scratch, np.ndarray]]:
        """Lend a `Scratch`, and room for the whole histograms that one branch keeps at once."""
        try:
            memory = self._idle.pop()
        except IndexError:
            n_rows = self._sample.rows.shape[1]
            n_halvings = (n_rows // self._fewest_to_subtract).bit_length()
            n_sums = self.table.n_slots * self._n_classes if n_halvings else 0
            kept = np.empty((n_halvings + 1, n_sums), dtype=np.int64)
            memory = Scratch.allocate(self.table, n_rows, self._n_classes), kept
        yield memory
        self._idle.append(memory)


@inlined
def _can_split(branch: Branch, limits: Limits) -> bool:
    return (
        branch.depth < limits.max_depth and branch.end - branch.start >= 2 * limits.leaf_size.least
    )


@inlined
def _subtracts(larger: Branch, limits: Limits, fewest_to_subtract: int) -> bool:
    return _can_split(larger, limits) and larger.end - larger.start >= fewest_to_subtract


@kernel
def _grow_branch(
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
    pending = [(top, place)]
    while pending:
        branch, place = pending.pop()
        if not _can_split(branch, limits):
            continue
        n_slots = table.n_slots if place != _NOT_KEPT else 0
        whole = kept[place, : n_slots * branch.n_classes]
        node = Node(*weigh(sample, branch, whole, scratch.cut.totals, scratch.classes))
        if node.n_classes < 2:
            continue
        whole, share = whole[: n_slots * node.n_classes], (int64(0), int64(1))
        split = Split(*find_split(table, sample, branch, node, whole, limits, share, scratch))
        if split.purity == NO_CUT:
            continue
        children = _apply_split(table, sample, limits, branch, node, split, scratch, draft)
        smaller, larger = Branch(*children[0]), Branch(*children[1])
        subtracts = place != _NOT_KEPT and _subtracts(larger, limits, fewest_to_subtract)
        if subtracts:
            fill_whole(table, sample, smaller, kept[place + 1], scratch.classes)
            subtract(whole, kept[place + 1])
        pending.append((larger, place if subtracts else _NOT_KEPT))
        pending.append((smaller, place + 1 if subtracts else _NOT_KEPT))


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
    """Divide a node's rows, and record it in `draft`. Return its children, the smaller first."""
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
    left = (start, middle, depth + 1, node.n_classes, left_seed, middle, int64(LEFT))
    right = (middle, end, depth + 1, node.n_classes, right_seed, middle, int64(RIGHT))
    return (left, right) if middle - start <= end - middle else (right, left)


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
