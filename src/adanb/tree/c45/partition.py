"""The rows at a node, and sharing them among the branches of a test.

A node holds `rows` and their `weights`. A row whose tested cell is missing goes down every
branch, with a part of its weight. Cells are ranks: a value's position among its column's
distinct values, or MISSING. A test is a column and a cut, the highest rank of its first branch.
"""

import numpy as np

from adanb.learning.jit.decorators import inlined, jitable, kernel, lean_kernel

MISSING = -1
BY_CATEGORY = -1  # the cut of a test that has a branch for each rank
_DIGIT_BITS = 11
_GOLDEN_RATIO = 0.6180339887498949


@kernel
def sorting_space(n_rows: int) -> np.ndarray:
    return np.empty((3, max(n_rows, min(2 * n_rows, 1 << _DIGIT_BITS)) + 1), np.uint32)


@lean_kernel
def sort_order(keys: np.ndarray, low: int, high: int, space: np.ndarray) -> int:
    """Put the stable order of `keys`, from `low` to `high`, in a row of `space`; return which.

    A radix sort: most columns have few values, and take one pass.
    """
    n_keys, side = len(keys), 0
    bits = 1
    while bits < _DIGIT_BITS and 1 << bits <= n_keys:
        bits += 1
    for i in range(n_keys):
        space[0, i] = i
    shift, mask = 0, (1 << bits) - 1
    while (high - low) >> shift:
        source, target, starts = space[side], space[1 - side], space[2]
        n_digits = min(mask, (high - low) >> shift) + 1
        for digit in range(n_digits + 1):
            starts[digit] = 0
        for i in range(n_keys):
            starts[np.uint32(((keys[i] - low) >> shift & mask) + 1)] += 1
        for digit in range(n_digits):
            starts[digit + 1] += starts[digit]
        for i in range(n_keys):
            place = np.uint32((keys[source[i]] - low) >> shift & mask)
            target[starts[place]] = source[i]
            starts[place] += 1
        side, shift = 1 - side, shift + bits
    return side


@jitable
def divide(
    cells: np.ndarray, cut: int, rows: np.ndarray, weights: np.ndarray, parts_per_weight: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the branches that get rows, their known weights, bounds, rows and weights.

    Branch `i` holds `bounds[i]:bounds[i + 1]`. `rows` and `weights` are put in branch order, and
    are returned themselves if no cell is missing, so a deep tree holds one copy of them.
    """
    bounds = _sort_by_branch(cells, cut, rows, weights)
    branches, known = np.empty(len(bounds) - 1, np.int32), np.empty(len(bounds) - 1)
    _describe_branches(cells, cut, rows, weights, bounds, branches, known)
    if bounds[0] == 0 or len(branches) == 0:
        return branches, known, bounds, rows, weights
    quotas = _quotas(known, weights[: bounds[0]], parts_per_weight)
    room = len(rows) - bounds[0] + quotas.sum()
    new_rows, new_weights = np.empty(room, np.uint32), np.empty(room)
    bounds = _spread_missing(known, quotas, bounds, rows, weights, new_rows, new_weights)
    return branches, known, bounds, new_rows, new_weights


@inlined
def _branch_of(cell: int, cut: int) -> int:
    return cell if cut == BY_CATEGORY or cell == MISSING else cell > cut


@kernel
def _sort_by_branch(
    cells: np.ndarray, cut: int, rows: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Sort the rows in place, those with a missing cell first, and return the branches' bounds."""
    n_rows = len(rows)
    keys, low, high = np.empty(n_rows, np.int32), 0, 0
    for i in range(n_rows):
        keys[i] = _branch_of(cells[rows[i]], cut)
        low, high = min(low, keys[i]), max(high, keys[i])
    space = sorting_space(n_rows)
    order = space[sort_order(keys, low, high, space)]
    old_rows, old_weights = rows.copy(), weights.copy()
    bounds, n_branches, last = np.full(min(n_rows, high + 1) + 1, n_rows), 0, MISSING
    for i in range(n_rows):
        rows[i], weights[i] = old_rows[order[i]], old_weights[order[i]]
        if keys[order[i]] != last:
            last, bounds[n_branches] = keys[order[i]], i
            n_branches += 1
    return bounds[: n_branches + 1]


@lean_kernel
def _describe_branches(
    cells: np.ndarray,
    cut: int,
    rows: np.ndarray,
    weights: np.ndarray,
    bounds: np.ndarray,
    branches: np.ndarray,
    known: np.ndarray,
) -> None:
    for branch in range(len(branches)):
        branches[branch] = _branch_of(cells[rows[bounds[branch]]], cut)
        known[branch] = _total(weights[bounds[branch] : bounds[branch + 1]])


@inlined
def _total(weights: np.ndarray) -> float:
    total = 0.0
    for weight in weights:
        total += weight
    return total


@kernel
def _quotas(known: np.ndarray, missing: np.ndarray, parts_per_weight: float) -> np.ndarray:
    """Return how many of the rows with a missing cell each branch takes.

    Copying them all multiplies the rows at each level, without limit. So a branch takes at most
    `parts_per_weight` for each unit of its weight: past that, an even sample stands for them.
    """
    quotas, growth = np.empty(len(known), np.int64), 1 + _total(missing) / _total(known)
    for branch in range(len(known)):
        quotas[branch] = min(known[branch] * growth * parts_per_weight + 1, len(missing))
    return quotas


@kernel
def _spread_missing(
    known: np.ndarray,
    quotas: np.ndarray,
    bounds: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    new_rows: np.ndarray,
    new_weights: np.ndarray,
) -> np.ndarray:
    """Copy each branch with its share of the rows before `bounds[0]`; return the new bounds."""
    n_missing, known_weight = bounds[0], _total(known)
    running, missing_weight = np.empty(n_missing), 0.0
    for i in range(n_missing):
        missing_weight += weights[i]
        running[i] = missing_weight
    new_bounds, end = np.empty(len(bounds), np.int64), 0
    for branch in range(len(known)):
        new_bounds[branch] = end
        for i in range(bounds[branch], bounds[branch + 1]):
            new_rows[end], new_weights[end] = rows[i], weights[i]
            end += 1
        share, step = known[branch] / known_weight, missing_weight / quotas[branch]
        offset, taken = (branch + 1) * _GOLDEN_RATIO % 1, -1  # each branch samples other rows
        for part in range(quotas[branch]):
            if quotas[branch] == n_missing:
                i, weight = part, weights[part]
            else:
                i, weight = _first_above(running, (part + offset) * step, max(taken, 0)), step
            if i != taken:
                new_rows[end], new_weights[end], taken = rows[i], 0.0, i
                end += 1
            new_weights[end - 1] += weight * share
    new_bounds[-1] = end
    return new_bounds


@inlined
def _first_above(ascending: np.ndarray, value: float, start: int) -> int:
    """Search from `start` in strides that double, since the answer is usually near."""
    stride = 1
    while start < len(ascending) - 1 and ascending[start] <= value:
        if start + stride < len(ascending) and ascending[start + stride - 1] <= value:
            start, stride = start + stride, 2 * stride
        else:
            stride //= 2
    return start


@kernel
def class_weights(
    labels: np.ndarray, n_classes: int, rows: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    totals = np.zeros(n_classes)
    for i in range(len(rows)):
        totals[labels[rows[i]]] += weights[i]
    return totals
