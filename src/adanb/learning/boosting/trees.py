"""Grown trees with their votes. `routing` describes the nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from adanb.learning.boosting.routing import COLUMN, LEFT, RIGHT, SUBSET_BYTES, TEST, route
from adanb.learning.core.binning import MISSING, Binner
from adanb.learning.jit.decorators import inlined, int64, kernel, lean_kernel
from adanb.learning.jit.intrinsics import noinline, nounroll

_FEW_CLASSES = 4


class TreePredictor(NamedTuple):
    """One tree. Leaf `i` adds to the scores of `n_votes[i]` classes, listed leaf after leaf."""

    nodes: np.ndarray  # (n_nodes, 4) int32
    subsets: np.ndarray  # (n_subsets, SUBSET_BYTES) uint8
    n_votes: np.ndarray  # (n_nodes + 1,)
    vote_classes: np.ndarray
    vote_sizes: np.ndarray


@dataclass
class Trees:
    """Many `TreePredictor`s with their arrays end to end, and a weight for each."""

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

    @property
    def most_nodes(self) -> int:
        return int(np.diff(self.starts[:, 0]).max())

    @classmethod
    def join(
        cls,
        predictors: Sequence[TreePredictor],
        weights: Sequence[float],
        n_columns: int,
        n_classes: int,
    ) -> Self:
        nodes, subsets, n_votes, classes, sizes = map(np.concatenate, zip(*predictors, strict=True))
        starts = np.cumsum([(0, 0), *((len(v.nodes), len(v.subsets)) for v in predictors)], axis=0)
        vote_starts, factors = starts_of(n_votes), np.array(weights, dtype=np.float64)
        return cls(
            nodes, subsets, vote_starts, classes, sizes, starts, factors, n_columns, n_classes
        )

    def add_votes(
        self, by_column: np.ndarray, scores: np.ndarray, which: slice = slice(None)
    ) -> None:
        """Add the votes of `which` trees to `scores`. The bins are (n_columns, n_rows)."""
        if (*by_column.shape, scores.shape[1]) != (self.n_columns, len(scores), self.n_classes):
            raise ValueError("The trees do not match the model's columns and classes.")
        first, last, _ = which.indices(len(self))
        votes = (self.vote_starts, self.vote_classes, self.vote_sizes)
        trees = (self.nodes, self.subsets, self.starts, self.weights)
        _add_votes(trees, votes, first, last, by_column, scores)

    def coarsen(self, binner: Binner) -> Binner:
        """Return a binner with only the edges that the trees test, and renumber them to match."""
        columns, tests = self.nodes[:, COLUMN], self.nodes[:, TEST]
        last_left = np.where(tests >= 0, (tests >> 8) + (tests & 255), MISSING)
        is_tested = np.zeros((self.n_columns, 256), dtype=bool)
        is_tested[columns, last_left] = True
        # A bin's new number is one more than the edges kept below it.
        renumbered = np.ones(is_tested.shape, dtype=np.uint8)
        renumbered[:, MISSING] = MISSING
        renumbered[:, 2:] += is_tested[:, 1:-1].cumsum(axis=1, dtype=np.uint8)
        self.nodes[:, TEST] -= last_left - renumbered[columns, last_left]
        return binner.keeping(is_tested)


def starts_of(n_votes: np.ndarray) -> np.ndarray:
    """Return where each leaf's votes start, and where the last one's end."""
    starts = np.zeros(len(n_votes) + 1, dtype=np.uint32)
    np.cumsum(n_votes, dtype=np.uint32, out=starts[1:])
    return starts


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


@kernel
def _add_votes(
    trees: tuple[np.ndarray, ...],
    votes: tuple[np.ndarray, ...],
    first: int,
    last: int,
    by_column: np.ndarray,
    scores: np.ndarray,
) -> None:
    nodes, subsets, starts, weights = trees
    vote_starts, classes, sizes = votes
    n_rows, n_classes = scores.shape
    leaves, numbers = np.empty(n_rows, dtype=np.int32), np.empty(n_rows // 4, dtype=np.int32)
    for leaf in range(len(numbers)):
        numbers[leaf] = leaf
    by_leaf = np.empty((len(numbers), _FEW_CLASSES))
    for tree in range(first, last):
        (node, subset), (end_node, end_subset) = starts[tree], starts[tree + 1]
        route(nodes[node:end_node], subsets[subset:end_subset], by_column, int64(0), leaves)
        own_starts = vote_starts[node + tree :]  # each tree has one more leaf than nodes
        n_leaves = end_node - node + 1
        if n_classes > _FEW_CLASSES or n_leaves > len(numbers):
            _add_leaves(leaves, own_starts, classes, sizes, weights[tree], scores)
            continue
        # With many rows to a leaf, it pays to write out each leaf's score for every class.
        for leaf in range(n_leaves):
            for label in range(n_classes):
                by_leaf[leaf, label] = 0
        _add_leaves(numbers[:n_leaves], own_starts, classes, sizes, weights[tree], by_leaf)
        _add_rows(leaves, by_leaf, scores)


@inlined
def _add_rows(leaves: np.ndarray, by_leaf: np.ndarray, scores: np.ndarray) -> None:
    noinline()
    for i in range(len(leaves)):
        leaf = np.uint32(leaves[i])
        for label in range(_FEW_CLASSES):  # a constant length is unrolled
            if label < scores.shape[1]:
                scores[i, label] += by_leaf[leaf, label]


@inlined
def _add_leaves(
    leaves: np.ndarray,
    starts: np.ndarray,
    classes: np.ndarray,
    sizes: np.ndarray,
    weight: float,
    scores: np.ndarray,
) -> None:
    noinline()
    nounroll()
    for i in range(len(leaves)):
        leaf = np.uint64(leaves[i])
        vote, end = np.uint64(starts[leaf]), starts[leaf + np.uint64(1)]
        while vote < end:
            scores[i, classes[vote]] += weight * sizes[vote]
            vote += np.uint64(1)
