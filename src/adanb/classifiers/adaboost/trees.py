"""Grown trees, and routing binned rows through them.

A node is four integers: its column, its test, and its left and right child. A child of 0 or more
is another node, and a negative one is the leaf `~child`.

A test of 0 or more is numeric: `low << 8 | span` sends the bins `low` to `low + span` left, so
`low` is 0 when missing cells go left and 1 when they go right. A negative test names row `~test`
of `subsets`, 256 bits that say which bins go left.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from adanb.classifiers.compiling import kernel, lean_kernel

COLUMN, TEST, LEFT, RIGHT = range(4)
SUBSET_BYTES = 32
_ROWS_IN_FLIGHT = 1024


class Voter(NamedTuple):
    """One tree. Leaf `i` adds to the scores of `n_votes[i]` classes, listed leaf after leaf."""

    nodes: np.ndarray  # (n_nodes, 4) int32
    subsets: np.ndarray  # (n_subsets, SUBSET_BYTES) uint8
    n_votes: np.ndarray  # (n_nodes + 1,)
    vote_classes: np.ndarray
    vote_sizes: np.ndarray


@dataclass
class Trees:
    """Many `Voter`s with their arrays end to end, and a weight for each."""

    nodes: np.ndarray  # children and subsets count from their own tree's first
    subsets: np.ndarray
    vote_starts: np.ndarray  # (n_leaves + 1,)
    vote_classes: np.ndarray
    vote_sizes: np.ndarray
    starts: np.ndarray  # (n_trees + 1, 2), each tree's first node and first subset
    weights: np.ndarray  # (n_trees,)
    n_columns: int
    n_classes: int

    def __post_init__(self) -> None:
        # Kernels do not check bounds, and these arrays may come from a file.
        n_votes = len(self.vote_classes)
        if not (
            self.nodes.shape[1:] + self.subsets.shape[1:] == (4, SUBSET_BYTES)
            and self.starts.shape == (len(self) + 1, 2)
            and _rises(self.starts[:, 0], len(self.nodes), by=1)
            and _rises(self.starts[:, 1], len(self.subsets))
            and len(self.vote_starts) == len(self.nodes) + len(self) + 1
            and _rises(self.vote_starts, n_votes)
            and len(self.vote_sizes) == n_votes
            and self.vote_classes.astype(np.uint32).max(initial=0) < self.n_classes
            and _links_hold(self.nodes, self.starts, self.n_columns)
        ):
            raise ValueError("The trees' arrays do not fit together.")

    def __len__(self) -> int:
        return len(self.weights)

    @classmethod
    def join(
        cls, voters: Sequence[Voter], weights: Sequence[float], n_columns: int, n_classes: int
    ) -> Self:
        nodes, subsets, n_votes, classes, sizes = map(np.concatenate, zip(*voters, strict=True))
        starts = np.cumsum([(0, 0), *((len(v.nodes), len(v.subsets)) for v in voters)], axis=0)
        vote_starts = np.concatenate([[0], np.cumsum(n_votes)]).astype(np.uint32)
        factors = np.array(weights, dtype=np.float64)
        return cls(
            nodes, subsets, vote_starts, classes, sizes, starts, factors, n_columns, n_classes
        )

    def add_votes(
        self, bins: np.ndarray, rows: np.ndarray, scores: np.ndarray, which: slice = slice(None)
    ) -> None:
        """Add the votes of `which` trees on `bins[rows]` to `scores`."""
        if (bins.shape[1], *scores.shape) != (self.n_columns, len(rows), self.n_classes):
            raise ValueError("The trees do not match the model's columns and classes.")
        first, last, _ = which.indices(len(self))
        votes = (self.vote_starts, self.vote_classes, self.vote_sizes)
        trees = (self.nodes, self.subsets, self.starts, self.weights)
        _add_votes(trees, votes, first, last, bins, rows.astype(np.uint32, copy=False), scores)


def _rises(starts: np.ndarray, end: int, by: int = 0) -> bool:
    return starts[0] == 0 and starts[-1] == end and (starts[1:] >= starts[:-1] + by).all()


@lean_kernel
def _links_hold(nodes: np.ndarray, starts: np.ndarray, n_columns: int) -> bool:
    """Whether every link stays within its tree and leads away from the root."""
    hold = True
    for tree in range(len(starts) - 1):
        own = nodes[starts[tree, 0] : starts[tree + 1, 0]]
        n_subsets = starts[tree + 1, 1] - starts[tree, 1]
        for i in range(len(own)):
            hold &= (
                (own[i, COLUMN] >= 0) & (own[i, COLUMN] < n_columns) & (~own[i, TEST] < n_subsets)
            )
            for child in (own[i, LEFT], own[i, RIGHT]):
                hold &= (~child <= len(own)) & (child < len(own)) & ((child < 0) | (child > i))
    return hold


@lean_kernel
def goes_right(cell: int, test: int, subsets: np.ndarray) -> bool:
    if test < 0:
        return (subsets[~test, cell >> 3] >> (cell & 7)) & 1 == 0
    return (cell - (test >> 8)) & 255 > test & 255


@kernel
def route(
    nodes: np.ndarray, subsets: np.ndarray, bins: np.ndarray, rows: np.ndarray, leaves: np.ndarray
) -> None:
    """Write the leaf that each of `bins[rows]` reaches in one tree."""
    # Many rows descend a level together, so the processor overlaps their waits for memory.
    descending = np.empty(_ROWS_IN_FLIGHT, dtype=np.uint32)
    column, test, left, right = nodes[0, COLUMN], nodes[0, TEST], nodes[0, LEFT], nodes[0, RIGHT]
    cells, after_root = bins[:, column], np.empty(256, dtype=np.int32)
    for cell in range(256):
        after_root[cell] = ~right if goes_right(np.uint8(cell), test, subsets) else ~left  # type: ignore[arg-type]
    for start in range(0, len(rows), _ROWS_IN_FLIGHT):
        batch = rows[start : start + _ROWS_IN_FLIGHT]
        reached = leaves[start : start + _ROWS_IN_FLIGHT]
        for i in range(len(batch)):
            reached[i] = after_root[cells[batch[i]]]
        n_descending = np.uint64(0)
        for i in range(len(batch) if max(left, right) >= 0 else 0):
            descending[n_descending] = i
            n_descending += np.uint64(reached[i] < 0)
        while n_descending:
            n_before, n_descending = n_descending, np.uint64(0)
            for position in range(n_before):
                j = descending[position]
                node = np.uint32(~reached[j])
                cell = bins[batch[j], np.uint32(nodes[node, COLUMN])]
                child = nodes[node, np.uint32(LEFT + goes_right(cell, nodes[node, TEST], subsets))]
                reached[j] = ~child
                descending[n_descending] = j
                n_descending += np.uint64(child >= 0)


@kernel
def _add_votes(
    trees: tuple[np.ndarray, ...],
    votes: tuple[np.ndarray, ...],
    first: int,
    last: int,
    bins: np.ndarray,
    rows: np.ndarray,
    scores: np.ndarray,
) -> None:
    nodes, subsets, starts, weights = trees
    vote_starts, vote_classes, vote_sizes = votes
    leaves = np.empty(len(rows), dtype=np.int32)
    for tree in range(first, last):
        route(nodes[starts[tree, 0] :], subsets[starts[tree, 1] :], bins, rows, leaves)
        first_leaf, weight = starts[tree, 0] + tree, weights[tree]  # one more leaf than nodes
        own_starts = vote_starts[first_leaf : starts[tree + 1, 0] + tree + 2]
        for i in range(len(rows)):
            leaf = np.uint64(leaves[i])
            vote, end = np.uint64(own_starts[leaf]), own_starts[leaf + np.uint64(1)]
            while vote < end:  # too short a loop to gain from the unrolling that `for` would get
                scores[i, vote_classes[vote]] += weight * vote_sizes[vote]
                vote += np.uint64(1)
