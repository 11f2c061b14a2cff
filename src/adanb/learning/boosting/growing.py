"""Growing one weighted tree, for every depth and algorithm, and sharing it among threads."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from operator import iadd, itemgetter
from typing import NamedTuple, Self

import numpy as np

from adanb._utils.threads import Threads
from adanb.learning.boosting.binned_table import BinnedTable
from adanb.learning.boosting.branches import (
    NOT_KEPT,
    apply_split,
    can_split,
    grow_branch,
    is_worth_subtracting,
)
from adanb.learning.boosting.cutting import NO_CUT
from adanb.learning.boosting.draft import LEAF, Tree, compact
from adanb.learning.boosting.nodes import (
    Branch,
    Node,
    Sample,
    load,
    weigh,
)
from adanb.learning.boosting.routing import LEFT, SUBSET_BYTES
from adanb.learning.boosting.splitting import Limits, Scratch, Split, find_split
from adanb.learning.boosting.subtraction import fewest_rows, fill_whole
from adanb.learning.jit.decorators import lean_kernel

_NO_HISTOGRAM = np.empty(0, dtype=np.int64)
# Below this many cells over all levels, handing work to another thread costs more than it saves.
_CELLS_WORTH_THREADS = 600_000
_CELLS_WORTH_SHARING_A_NODE = 1_500_000  # its rows must also cross to the other cores
# Python sees Ctrl-C only between kernels, so none is given a branch of more cells than this.
_CELLS_PER_KERNEL = 20_000_000


# `grow_branch` holds a copy of each of these, so a small table never compiles them on their own.
_weigh, _find_split = lean_kernel(weigh), lean_kernel(find_split)
_apply_split, _fill_whole = lean_kernel(apply_split), lean_kernel(fill_whole)


class _Task(NamedTuple):
    order: int  # the larger a branch, the sooner it is taken
    branch: Branch
    whole: np.ndarray  # its histogram, or none

    @classmethod
    def of(cls, branch: Branch, whole: np.ndarray = _NO_HISTOGRAM) -> Self:
        return cls(branch.start - branch.end, branch, whole)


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
        self._draft.nodes[0] = LEAF
        root = Branch(0, len(rows), 0, self._n_classes, seed, 0, LEFT)
        subtracts = len(rows) >= self._fewest_to_subtract
        first = _Task.of(root, self._fill(root) if subtracts else _NO_HISTOGRAM)

        # The largest nodes are split one at a time, to leave whole branches for each thread.
        share = len(rows) / self.threads.count if self.threads.count > 1 else np.inf
        n_levels_read = 1 if subtracts else min(self.limits.max_depth, 10)
        fewest_cells = _CELLS_WORTH_THREADS / n_levels_read
        most_cells = min(max(share * self._cells_per_row, fewest_cells), _CELLS_PER_KERNEL)
        self.threads.expand(lambda task: self._advance(task.branch, task.whole, most_cells), first)
        return compact(self._draft, queue=self._sample.rows[0])

    def _advance(self, branch: Branch, whole: np.ndarray, most_cells: float) -> list[_Task]:
        """Split a large node and return its children, or else grow all of its branch."""
        if not can_split(branch, self.limits):
            return []
        table, sample, limits, draft = self.table, self._sample, self.limits, self._draft
        with self._memory() as (scratch, kept):
            if self._cells(branch) > most_cells:
                totals = scratch.cut.totals
                node = Node(*_weigh(sample, branch, whole, totals, scratch.classes))
                if node.n_classes < 2:
                    return []
                whole = whole[: table.n_slots * node.n_classes]
                branch = branch._replace(n_classes=node.n_classes)
                if children := self._split_together(branch, node, whole, scratch):
                    return children
            kept[0, : len(whole)], place = whole, 0 if len(whole) else NOT_KEPT
            fewest = self._fewest_to_subtract
            grow_branch(table, sample, limits, fewest, branch, place, kept, scratch, draft)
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
                best = _find_split(table, sample, branch, node, whole, limits, (part, n_parts), own)
                return Split(*best), own.best_subset.copy()

        found = self.threads.map(search, range(n_parts))
        best, scratch.best_subset[:] = max(found, key=itemgetter(0))
        if best.purity == NO_CUT:
            return []
        children = _apply_split(table, sample, limits, branch, node, best, scratch, self._draft)
        smaller, larger = (Branch(*fields) for fields in children)
        if len(whole) and is_worth_subtracting(larger, limits, self._fewest_to_subtract):
            part = self._fill(smaller)
            return [_Task.of(smaller, part), _Task.of(larger, np.subtract(whole, part, out=whole))]
        return [_Task.of(smaller), _Task.of(larger)]

    def _fill(self, branch: Branch) -> np.ndarray:
        """Return a node's whole histogram. Idle threads take a share of its rows."""
        n_rows, n_parts = branch.end - branch.start, self._n_parts(self._cells(branch))

        def fill(part: int) -> np.ndarray:
            start, end = (branch.start + n_rows * edge // n_parts for edge in (part, part + 1))
            whole = np.empty(self.table.n_slots * branch.n_classes, dtype=np.int64)
            with self._memory() as (scratch, _):
                rows = branch._replace(start=start, end=end)
                _fill_whole(self.table, self._sample, rows, whole, scratch.classes)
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
