"""A binned table, laid out once per fit for the three ways that trees read it.

- By row: for routing rows through a tree, and for small nodes, whose rows stay in cache.
- By column: for the histograms of large nodes.
- As lists: a *sparse* column is one that mostly holds a single bin. Each bin of each such column
  has a slot in one shared histogram, and each row lists the slots of its uncommon cells.
"""

from typing import NamedTuple

import numpy as np

from adanb.classifiers.binning import Binner
from adanb.classifiers.compiling import lean_kernel
from adanb.classifiers.threads import Threads, slices

DENSE = -1
_SPARSE_SHARE = 0.75
_MAX_SLOTS = np.iinfo(np.uint16).max
_ROWS_PER_TASK = 1 << 15


class BinnedTable(NamedTuple):
    by_row: np.ndarray  # (n_rows, n_columns) uint8
    by_column: np.ndarray  # (n_columns, n_rows) uint8
    sizes: np.ndarray  # (n_columns,) number of bins
    is_category: np.ndarray  # (n_columns,)
    common_bin: np.ndarray  # (n_columns,)
    first_slot: np.ndarray  # (n_columns,) slot of the column's bin 0, or DENSE
    slots: np.ndarray  # every row's list, end to end
    list_starts: np.ndarray  # (n_rows + 1,)
    n_slots: int

    @property
    def cells_per_row(self) -> float:
        """The cells of a row that a histogram of every column has to read."""
        return float((self.first_slot == DENSE).sum() + len(self.slots) / len(self.by_row))


def lay_out(values: np.ndarray, binner: Binner, threads: Threads) -> BinnedTable:
    by_row = binner.apply(values, threads)
    n_rows, n_columns = by_row.shape
    sizes = binner.sizes

    # No tree depends on which columns count as sparse, so a sample can decide it.
    sample = by_row[:: max(1, n_rows // 500)]
    common_bin = np.sort(sample, axis=0, kind="stable")[len(sample) // 2]
    is_sparse = (sample == common_bin).mean(axis=0) >= _SPARSE_SHARE
    is_sparse &= np.cumsum(sizes * is_sparse) <= _MAX_SLOTS
    slot_ends = np.cumsum(sizes * is_sparse)
    first_slot = np.where(is_sparse, slot_ends - sizes, DENSE)
    sparse_columns = np.flatnonzero(is_sparse)

    by_column = np.empty((n_columns, n_rows), dtype=np.uint8)
    list_starts = np.zeros(n_rows + 1, dtype=np.int64)

    def fill(rows: slice) -> np.ndarray:
        block = by_row[rows]
        _transpose(block, by_column, rows.start)
        slots = np.empty(len(block) * len(sparse_columns) + 1, dtype=np.uint16)
        lengths = list_starts[1:][rows]
        _list_slots(block, sparse_columns, common_bin, first_slot, slots, lengths)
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
        slots,
        list_starts,
        int(slot_ends[-1]),
    )


@lean_kernel
def _transpose(block: np.ndarray, by_column: np.ndarray, first_row: int) -> None:
    for start in range(0, len(block), 128):
        tile = block[start : start + 128]
        for column in range(block.shape[1]):
            target = by_column[column, first_row + start :]
            for i in range(len(tile)):
                target[i] = tile[i, column]


@lean_kernel
def _list_slots(
    block: np.ndarray,
    sparse_columns: np.ndarray,
    common_bin: np.ndarray,
    first_slot: np.ndarray,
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
        lengths[i] = end - start
