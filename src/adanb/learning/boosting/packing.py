"""Trees as a model file holds them, in about a third of the bytes that predicting takes."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from adanb._utils.arrays import narrowed
from adanb.learning.boosting.routing import COLUMN, LEFT, TEST
from adanb.learning.boosting.trees import Trees, starts_of


@dataclass
class PackedTrees:
    """Nodes and leaves are numbered level by level, so a child needs one bit: is it a leaf?"""

    columns: np.ndarray
    tests: np.ndarray
    leaf_bits: np.ndarray  # two for each node
    subsets: np.ndarray
    n_votes: np.ndarray  # of each leaf
    vote_classes: np.ndarray
    vote_sizes: np.ndarray
    starts: np.ndarray
    weights: np.ndarray
    n_columns: int
    n_classes: int

    @classmethod
    def of(cls, trees: Trees) -> Self:
        return cls(
            narrowed(trees.nodes[:, COLUMN]),
            narrowed(trees.nodes[:, TEST]),
            np.packbits(trees.nodes[:, LEFT:] < 0),
            trees.subsets,
            narrowed(np.diff(trees.vote_starts)),
            narrowed(trees.vote_classes),
            trees.vote_sizes,
            trees.starts,
            trees.weights,
            trees.n_columns,
            trees.n_classes,
        )

    def unpack(self) -> Trees:
        nodes = np.zeros((len(self.columns), 4), dtype=np.int32)
        nodes[:, COLUMN], nodes[:, TEST] = self.columns, self.tests
        is_leaf = np.unpackbits(self.leaf_bits, count=2 * len(nodes))
        for start, end in pairwise(self.starts[:, 0].tolist()):
            own = is_leaf[2 * start : 2 * end]
            # The nth child is the node n, less the leaves so far, or else the latest of those.
            children = np.arange(1, len(own) + 1) * (1 - own) - own.cumsum(dtype=np.int32)
            nodes[start:end, LEFT:] = children.reshape(-1, 2)
        return Trees(
            nodes,
            self.subsets,
            starts_of(self.n_votes),
            self.vote_classes.astype(np.uint32),
            self.vote_sizes,
            self.starts,
            self.weights,
            self.n_columns,
            self.n_classes,
        )
