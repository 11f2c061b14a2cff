"""Sending binned rows down a tree.

A node is four integers: its column, its test, and its left and right child. A child of 0 or more
is a later node, and a negative one is the leaf `~child`. Nodes and leaves are numbered level by
level.

A test of 0 or more is numeric: `low << 8 | span` sends the bins `low` to `low + span` left, so
`low` is 0 when missing cells go left and 1 when they go right. A negative test names row `~test`
of `subsets`, 256 bits that say which bins go left.
"""

import numpy as np

from adanb.learning.jit.decorators import inlined, int8, int64, kernel, uint8
from adanb.learning.jit.intrinsics import choose, noinline

COLUMN, TEST, LEFT, RIGHT = range(4)
SUBSET_BYTES = 32
_ROWS_PER_TILE = 2048
_MOST_SWEPT_NODES = 127  # their numbers must fit a signed byte
_LEVELS_PER_CULL = 4


@inlined
def goes_right(cell: int, test: int, subsets: np.ndarray) -> bool:
    """Never branches on `test`, since numbers and subsets may alternate at random."""
    is_outside = _is_outside(cell, test)
    if len(subsets) == 0:
        return is_outside
    byte = subsets[np.uint64(choose(test < 0, ~int64(test), 0)), np.uint64(cell >> 3)]
    return choose(test < 0, (byte >> (cell & 7)) & 1 == 0, is_outside)


@inlined
def _is_outside(cell: int, test: int) -> bool:
    return uint8(cell - uint8(test >> 8)) > uint8(test)


@kernel
def route(
    nodes: np.ndarray, subsets: np.ndarray, by_column: np.ndarray, first: int, leaves: np.ndarray
) -> None:
    """Write the leaf that each row reaches, from the row `first` of the bins on."""
    size = min(len(leaves), _ROWS_PER_TILE)
    places, rows = np.empty(size, dtype=np.int8), np.empty(size, dtype=np.uint32)
    at = np.empty(size, dtype=np.int32)
    for start in range(0, len(leaves), size):
        found = leaves[start : start + size]
        n_rows = len(found)
        if _sweep(nodes, subsets, by_column, first + start, places[:n_rows]):
            for i in range(n_rows):
                found[i] = ~places[i]
            continue
        for i in range(n_rows):
            rows[i], at[i] = first + start + i, places[i]
        while n_rows:
            for _ in range(_LEVELS_PER_CULL):
                if _descend(nodes.reshape(-1), subsets, by_column, rows[:n_rows], at):
                    break
            n_rows = _cull(rows[:n_rows], at, first, leaves)


@inlined
def _sweep(
    nodes: np.ndarray, subsets: np.ndarray, by_column: np.ndarray, first: int, places: np.ndarray
) -> bool:
    """Take the rows through the top of the tree, and return whether that is all of it.

    Each node tests every row, its own or not. Vector instructions test dozens at once, so near the
    root this beats following the rows one by one.
    """
    for i in range(len(places)):
        places[i] = 0
    n_swept = min(len(nodes), _MOST_SWEPT_NODES, len(places) // 4)
    is_finished = n_swept == len(nodes)
    for node in range(n_swept):
        cells = by_column[nodes[node, COLUMN], first : first + len(places)]
        test, left, right = nodes[node, TEST], int8(nodes[node, LEFT]), int8(nodes[node, RIGHT])
        if left != nodes[node, LEFT] or right != nodes[node, RIGHT]:  # past what a byte holds
            return False
        if test >= 0:
            for i in range(len(places)):
                child = choose(_is_outside(cells[i], test), right, left)
                places[i] = choose(places[i] == int8(node), child, places[i])
            continue
        bits = _as_word(subsets[~test])
        if bits:
            for i in range(len(places)):
                is_left = bits >> min(cells[i], uint8(63)) & 1
                child = choose(is_left != 0, left, right)
                places[i] = choose(places[i] == int8(node), child, places[i])
        else:  # its rows wait here
            is_finished = False
    return is_finished


@inlined
def _as_word(subset: np.ndarray) -> int:
    """Return a subset's first 64 bits if the last of them speaks for all later bins.

    Otherwise return 0, which only costs speed if it is also the true answer.
    """
    for byte in subset[8:]:
        if byte != 255 * (subset[7] >> 7):
            return 0
    bits = 0
    for byte in range(8):
        bits |= int64(subset[byte]) << 8 * byte
    return bits


@inlined
def _descend(
    fields: np.ndarray, subsets: np.ndarray, by_column: np.ndarray, rows: np.ndarray, at: np.ndarray
) -> bool:
    """Move each row down a level, and return whether all are in leaves.

    With no branch in the loop, the processor overlaps many rows' waits for memory.
    """
    noinline()
    signs = -1
    for i in range(len(rows)):
        here = int64(at[i])
        node = np.uint64(4 * choose(here < 0, 0, here))
        cell = by_column[np.uint32(fields[node + np.uint64(COLUMN)]), rows[i]]
        side = LEFT + goes_right(cell, fields[node + np.uint64(TEST)], subsets)
        at[i] = here = choose(here < 0, here, int64(fields[node + np.uint64(side)]))
        signs &= here
    return signs < 0


@inlined
def _cull(rows: np.ndarray, at: np.ndarray, first: int, leaves: np.ndarray) -> int:
    """Record where the rows are, keep those that are not in a leaf yet, and count them."""
    n_kept = np.uint64(0)
    for i in range(len(rows)):
        row, here = rows[i], at[i]
        leaves[np.uint64(row - first)] = ~here
        rows[n_kept], at[n_kept] = row, here
        n_kept += np.uint64(here >= 0)
    return int64(n_kept)
