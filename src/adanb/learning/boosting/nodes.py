"""The rows that a tree grows on, as its nodes hand them down.

Weights are integers here, so every sum and difference of them is exact: a common bin found by
subtraction equals one added up, and no result depends on the order of the work or on the threads.
When leaves have a least size, each weight ends in the bits 00...01. The same bits of a sum then
count its rows, and no histogram needs to count them separately. That costs precision: among a
million rows, weights under 2**-42 of the total are then all alike.
"""

from typing import NamedTuple, Self

import numpy as np

from adanb._utils.threads import private_zeros
from adanb.learning.jit.decorators import inlined, int64, lean_kernel

TOTAL_WEIGHT = 2.0**62
_SUMS_PER_CLASS = 4  # so that a row need not wait for the one before


class NodeRows(NamedTuple):
    rows: np.ndarray  # uint32, positions in the table
    labels: np.ndarray  # uint32, renumbered from 0 to skip the classes that a node lacks
    weights: np.ndarray  # int64


class Sample(NamedTuple):
    """`NodeRows` twice over, as (2, n_rows). Each level of the tree is sorted into the other."""

    rows: np.ndarray
    labels: np.ndarray
    weights: np.ndarray

    @classmethod
    def allocate(cls, n_rows: int) -> Self:
        return cls(*(np.empty((2, n_rows), kind) for kind in (np.uint32, np.uint32, np.int64)))


class Branch(NamedTuple):
    """A node still to be split. It owns the stretch of the sample from `start` to `end`."""

    start: int
    end: int
    depth: int
    n_classes: int  # its parent's, which is the most that it can have
    seed: int
    parent: int
    side: int


class Node(NamedTuple):
    weight: int
    n_classes: int


class ClassScratch(NamedTuple):
    sums: np.ndarray
    renumbered: np.ndarray  # a node's number for each of its parent's classes
    present: np.ndarray  # the reverse

    @classmethod
    def allocate(cls, n_classes: int) -> Self:
        sums = private_zeros(_SUMS_PER_CLASS * n_classes, np.int64).reshape(n_classes, -1)
        return cls(sums, private_zeros(n_classes, np.uint32), private_zeros(n_classes, np.uint32))


@inlined
def rows_of(sample: Sample, start: int, end: int, depth: int) -> NodeRows:
    """Only lean kernels may call this: nothing counts the references of the views it returns."""
    level = depth & 1
    return NodeRows(
        sample.rows[level, start:end],
        sample.labels[level, start:end],
        sample.weights[level, start:end],
    )


@lean_kernel
def load(
    sample: Sample, rows: np.ndarray, labels: np.ndarray, weights: np.ndarray, count_bits: int
) -> None:
    """Give the root its rows. `labels` are the whole table's, and `weights` sum to 1."""
    for i in range(len(rows)):
        sample.rows[0, i], sample.labels[0, i] = rows[i], labels[rows[i]]
    for i in range(len(rows)):
        sample.weights[0, i] = int64(weights[i] * TOTAL_WEIGHT) & ~count_bits | 1


@inlined
def sum_classes(own: NodeRows, n_classes: int, sums: np.ndarray, totals: np.ndarray) -> None:
    if n_classes == 2:  # these sums stay in vector registers
        both = second = 0
        for i in range(len(own.labels)):
            both += own.weights[i]
            second += own.weights[i] & -int64(own.labels[i])
        totals[0], totals[1] = both - second, second
        return
    for i in range(len(own.labels)):
        sums[own.labels[i], i & (_SUMS_PER_CLASS - 1)] += own.weights[i]
    for label in range(n_classes):
        total = 0
        for lane in range(_SUMS_PER_CLASS):
            total += sums[label, lane]
            sums[label, lane] = 0
        totals[label] = total


@inlined
def weigh(
    sample: Sample, branch: Branch, whole: np.ndarray, totals: np.ndarray, scratch: ClassScratch
) -> tuple[int, int]:
    """Write each class's weight to `totals`, and return the fields of the `Node`.

    Classes that the node lacks are dropped: from `totals`, from the numbering of its labels, and
    from its `whole` histogram. That is empty unless `subtraction` has provided one.
    """
    own = rows_of(sample, branch.start, branch.end, branch.depth)
    if len(whole) == 0:
        sum_classes(own, branch.n_classes, scratch.sums, totals)
    found = whole[len(whole) - branch.n_classes :] if len(whole) else totals
    n_classes = weight = 0
    for label in range(branch.n_classes):
        total = totals[n_classes] = found[label]
        scratch.renumbered[label], scratch.present[n_classes] = n_classes, label
        n_classes += total > 0
        weight += total
    if 1 < n_classes < branch.n_classes:
        for i in range(len(own.labels)):
            own.labels[i] = scratch.renumbered[own.labels[i]]
        for slot in range(len(whole) // branch.n_classes):
            for label in range(n_classes):
                source = slot * branch.n_classes + scratch.present[label]
                whole[slot * n_classes + label] = whole[source]
    return weight, n_classes
