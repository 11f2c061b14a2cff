"""Handing histograms down a tree, so that the larger child of a split need not be read.

A node's *whole* histogram has a bin for every slot of the table. The last holds the node's totals.
The smaller child fills its own, and the rest of the parent's is the larger child's. Weights are
integers, so that is exact.
"""

import numpy as np

from adanb.learning.boosting.binned_table import BinnedTable, reads_by_row
from adanb.learning.boosting.histograms import LANES, fill_dense, fill_sparse, four_of, zero
from adanb.learning.boosting.nodes import Branch, ClassScratch, Sample, rows_of, sum_classes
from adanb.learning.boosting.splitting import Limits
from adanb.learning.jit.decorators import inlined

NEVER = 2**62
_CELLS_PER_SUM = 1.5  # reading this many cells takes as long as clearing and subtracting one sum
_MOST_SUMS = 1 << 21  # a larger histogram fits no cache


def fewest_rows(table: BinnedTable, n_classes: int, limits: Limits) -> int:
    """Return the size from which a node is found faster by subtraction than from its rows."""
    n_sums = table.n_slots * n_classes
    # A whole histogram has every column, which is waste unless a split reads as many cells anyway.
    reads_enough = limits.n_candidates >= table.cells_per_row
    if not reads_enough or limits.max_depth == 1 or n_sums > _MOST_SUMS:
        return NEVER
    return 1 + int(_CELLS_PER_SUM * n_sums / (1 + table.cells_per_row))


@inlined
def fill_whole(
    table: BinnedTable, sample: Sample, branch: Branch, whole: np.ndarray, scratch: ClassScratch
) -> None:
    own, n_classes = rows_of(sample, branch.start, branch.end, branch.depth), branch.n_classes
    zero(whole[: table.n_slots * n_classes])
    sum_classes(own, n_classes, scratch.sums, whole[(table.n_slots - 1) * n_classes :])
    if len(table.slots):
        fill_sparse(table.slots, table.list_starts, own, n_classes, whole)
    by_column = table.by_row.T if reads_by_row(table, len(own.rows)) else table.by_column
    slot = table.first_slot
    for first in range(0, len(table.dense_columns), LANES):
        group = table.dense_columns[first : first + LANES]
        a, b, c, d = columns = four_of(group)
        starts = slot[a], slot[b], slot[c], slot[d]
        fill_dense(
            by_column,
            columns,
            starts,
            len(group),
            own.rows,
            own.labels,
            own.weights,
            n_classes,
            whole,
        )


@inlined
def subtract(whole: np.ndarray, part: np.ndarray) -> None:
    for i in range(len(whole)):
        whole[i] -= part[i]
