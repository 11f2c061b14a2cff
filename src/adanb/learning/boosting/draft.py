"""A tree as it grows, and its finished form.

In a *draft*, a node is stored at the position in the `Sample` where its rows divide. No two nodes
share that position, so threads can grow separate branches with no counter in common. Position 0
holds the link to the root.
"""

from typing import NamedTuple

import numpy as np

from adanb.learning.boosting.routing import COLUMN, LEFT, RIGHT, SUBSET_BYTES, TEST
from adanb.learning.jit.decorators import lean_kernel

LEAF = -1


class Tree(NamedTuple):
    """Nodes and subsets as `routing` describes them, with the leaves numbered from 0."""

    nodes: np.ndarray
    subsets: np.ndarray
    gains: np.ndarray  # (n_nodes,) the impurity that each split removes


def compact(draft: Tree, queue: np.ndarray) -> Tree:
    """Renumber nodes, subsets and leaves level by level."""
    if draft.nodes[0, LEFT] == LEAF:  # nothing to split on: send every row to leaf 0
        return Tree(
            np.array([[0, 255, ~0, ~1]], dtype=np.int32), draft.subsets[:0].copy(), np.zeros(1)
        )
    n_nodes, n_subsets = _list_by_level(draft.nodes, queue)
    subsets = np.empty((n_subsets, SUBSET_BYTES), dtype=np.uint8)
    tree = Tree(np.empty((n_nodes, 4), dtype=np.int32), subsets, np.empty(n_nodes))
    _copy_nodes(draft, queue, tree)
    return tree


@lean_kernel
def _list_by_level(nodes: np.ndarray, queue: np.ndarray) -> tuple[int, int]:
    """Write the nodes' positions to `queue`, and count them and their subsets."""
    queue[0], n_nodes, n_subsets, visited = nodes[0, LEFT], 1, 0, 0
    while visited < n_nodes:
        position = queue[visited]
        n_subsets += nodes[position, TEST] < 0
        for side in range(LEFT, RIGHT + 1):
            if nodes[position, side] != LEAF:
                queue[n_nodes] = nodes[position, side]
                n_nodes += 1
        visited += 1
    return n_nodes, n_subsets


@lean_kernel
def _copy_nodes(draft: Tree, queue: np.ndarray, tree: Tree) -> None:
    nodes, subsets, gains = tree
    next_node, next_subset, next_leaf = 1, 0, 0
    for i in range(len(nodes)):
        position = queue[i]
        nodes[i, COLUMN], nodes[i, TEST] = (
            draft.nodes[position, COLUMN],
            draft.nodes[position, TEST],
        )
        gains[i] = draft.gains[position]
        if nodes[i, TEST] < 0:
            for byte in range(SUBSET_BYTES):
                subsets[next_subset, byte] = draft.subsets[position, byte]
            nodes[i, TEST] = ~next_subset
            next_subset += 1
        for side in range(LEFT, RIGHT + 1):
            is_leaf = draft.nodes[position, side] == LEAF
            nodes[i, side] = ~next_leaf if is_leaf else next_node
            next_leaf += is_leaf
            next_node += not is_leaf
