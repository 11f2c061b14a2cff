"""A binned table, laid out once per fit for the three ways that trees read it.

- By column: for routing rows through a tree, and for the histograms of large nodes.
- By row: for small nodes, whose rows then stay in cache.
- As lists: a *sparse* column is one that mostly holds a single bin. Each row lists the slots of
  its uncommon cells in such columns.

Each bin of each column has a *slot* in one long histogram. The sparse columns come first, then
spare slots, which pad the shorter lists, then the dense columns, and last one slot for the totals.
"""

from typing import NamedTuple

import numpy as np

from adanb._utils.arrays import slices
from adanb._utils.threads import Threads
from adanb.learning.core.binning import Binner
from adanb.learning.jit.decorators import inlined, lean_kernel

_SPARSE_SHARE = 0.75
_SPARE_SLOTS = 32
_MAX_SLOTS = np.iinfo(np.uint16).max - _SPARE_SLOTS
_ROWS_PER_TASK = 1 << 15


class BinnedTable(NamedTuple):
    by_row: np.ndarray  # (n_rows, n_columns) uint8
    by_column: np.ndarray  # (n_columns, n_rows) uint8
    sizes: np.ndarray  # (n_columns,) number of bins
    is_category: np.ndarray  # (n_columns,)
    common_bin: np.ndarray  # (n_columns,)
    first_slot: np.ndarray  # (n_columns,) slot of the column's bin 0
    dense_columns: np.ndarray
    slots: np.ndarray  # every row's list, end to end
    list_starts: np.ndarray  # (n_rows + 1,)
    n_sparse_slots: int  # with the spare ones
    n_slots: int
    list_cost: int  # reading the lists takes about as long as this many dense columns
    cells_per_row: float  # the dense ones, and about as many uncommon ones as a row has


def lay_out(values: np.ndarray, binner: Binner, threads: Threads) -> BinnedTable:
    by_column = binner.transform(values, threads)
    n_columns, n_rows = by_column.shape
    sizes = binner.sizes

    # No tree depends on which columns count as sparse, so a sample can decide it.
    sample = by_column.T[:: max(1, n_rows // 500)]
    common_bin = np.sort(sample, axis=0, kind="stable")[len(sample) // 2].copy()
    is_sparse = (sample == common_bin).mean(axis=0) >= _SPARSE_SHARE
    is_sparse &= np.cumsum(sizes * is_sparse) <= _MAX_SLOTS
    slot_ends = np.cumsum(sizes * is_sparse)
    sparse_columns = np.flatnonzero(is_sparse)
    # Most lists are padded to one length, since a steady loop is never mispredicted.
    lengths = np.sort(((sample != common_bin) & is_sparse).sum(axis=1))
    least_length = int(min(lengths[len(lengths) * 19 // 20], lengths.mean() + 3, _SPARE_SLOTS))
    n_sparse_slots = int(slot_ends[-1]) + least_length
    padding = np.arange(slot_ends[-1], n_sparse_slots, dtype=np.uint16)
    dense_ends = n_sparse_slots + np.cumsum(sizes * ~is_sparse)
    first_slot = np.where(is_sparse, slot_ends, dense_ends) - sizes

    by_row = np.empty((n_rows, n_columns), dtype=np.uint8)
    list_starts = np.zeros(n_rows + 1, dtype=np.int64)

    def fill(rows: slice) -> np.ndarray:
        block = by_row[rows]
        _transpose(by_column, rows.start, block)
        slots = np.empty(len(block) * len(sparse_columns) + 1, dtype=np.uint16)
        lengths = list_starts[1:][rows]
        _list_slots(block, sparse_columns, common_bin, first_slot, padding, slots, lengths)
        return slots[: lengths.sum()].copy()

    slots = np.concatenate(threads.map(fill, slices(n_rows, _ROWS_PER_TASK)))
    np.cumsum(list_starts, out=list_starts)
    return BinnedTable(
        by_row,
        by_column,
        sizes,
        binner.is_category,
        common_bin,
        first_slot,
        np.flatnonzero(~is_sparse),
        slots,
        list_starts,
        n_sparse_slots,
        int(dense_ends[-1]) + 1,
        3 + len(slots) // n_rows,
        float(n_columns - len(sparse_columns) + lengths.mean()),
    )


@inlined
def is_sparse_column(table: BinnedTable, column: int) -> bool:
    return table.first_slot[column] < table.n_sparse_slots


@inlined
def reads_by_row(table: BinnedTable, n_rows: int) -> bool:
    """Whether a node's rows lie so far apart that each cell of a column would miss the cache."""
    return n_rows * max(32, len(table.sizes)) < len(table.by_row)


@lean_kernel
def _transpose(by_column: np.ndarray, first_row: int, block: np.ndarray) -> None:
    for start in range(0, len(block), 128):
        tile = block[start : start + 128]
        for column in range(block.shape[1]):
            source = by_column[column, first_row + start :]
            for i in range(len(tile)):
                tile[i, column] = source[i]


@lean_kernel
def _list_slots(
    block: np.ndarray,
    sparse_columns: np.ndarray,
    common_bin: np.ndarray,
    first_slot: np.ndarray,
    padding: np.ndarray,
    slots: np.ndarray,
    lengths: np.ndarray,
) -> None:
    end = np.uint64(0)
    for i in range(len(block)):
        start = end
        for j in range(len(sparse_columns)):
            column = np.uint64(sparse_columns[j])
            # Always written, and kept only if uncommon: cheaper than a mispredicted branch.
            slots[end] = first_slot[column] + block[i, column]
            end += np.uint64(block[i, column] != common_bin[column])
        for slot in padding[end - start :]:
            slots[end] = slot
            end += np.uint64(1)
        lengths[i] = end - start
