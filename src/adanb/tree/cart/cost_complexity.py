"""CART's full tree, and the subtrees that cost-complexity pruning takes from it.

The cost is the weight of misclassified rows, as in the CART book and R's rpart. scikit-learn's
`ccp_alpha` weighs impurity instead, and grows the tree again for each value.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from adanb.learning.core.base import Rows
from adanb.learning.jit.decorators import kernel
from adanb.tree.cart.scaling import Float32Scaler
from adanb.tree.structure import LEAF, SPREAD, DecisionTree

# Uneven weights give every test a cp of its own; this spacing keeps the path short.
_CP_STEP = 1.02


class Subtree(NamedTuple):
    is_leaf: np.ndarray  # for each node of the full tree
    n_leaves: int
    cost: float
    next_cp: float  # at which it loses its weakest test


@dataclass
class FullTree:
    grower: DecisionTreeClassifier
    scaler: Float32Scaler
    errors: np.ndarray  # of each node, were it a leaf
    has_gaps: np.ndarray  # whether each column had a missing cell to learn from

    @classmethod
    def grow(cls, grower: DecisionTreeClassifier, data: Rows) -> Self:
        data = data.weighted()
        scaler = Float32Scaler.fit(data)
        nodes = grower.fit(scaler.transform(data.values), data.labels, data.weights).tree_
        errors = (1 - nodes.value[:, 0].max(axis=1)) * nodes.weighted_n_node_samples
        return cls(grower, scaler, errors, np.isnan(data.values).any(axis=0))

    def errors_on(self, data: Rows) -> np.ndarray:
        """Return the weight of these rows that each node would get wrong as a leaf."""
        visits = self.grower.decision_path(self.scaler.transform(data.values)).tocoo()
        answers = self.grower.classes_[self.grower.tree_.value[:, 0].argmax(axis=1)]
        wrong = data.weights[visits.row] * (answers[visits.col] != data.labels[visits.row])
        return np.bincount(visits.col, wrong, len(answers))

    def prune(self, cp: float, costs: np.ndarray) -> Subtree:
        """Return the best subtree for `cp`, with the sum of `costs` over its leaves."""
        nodes, savings = self.grower.tree_, self.errors / (self.errors[0] or 1)
        is_leaf = np.ones(nodes.node_count, dtype=bool)
        totals = _prune(nodes.children_left, nodes.children_right, savings, cp, costs, is_leaf)
        return Subtree(is_leaf, *totals)

    def path(self) -> dict[str, np.ndarray]:
        """Return the cp, leaves and training error of each subtree, smallest first."""
        steps, cp = [], 0.0
        while cp < np.inf:
            subtree = self.prune(cp, self.errors)
            steps.append((cp, subtree.n_leaves, subtree.cost))
            cp = max(subtree.next_cp, cp * _CP_STEP)
        cps, leaves, errors = map(np.array, zip(*steps[::-1], strict=True))
        weight = self.grower.tree_.weighted_n_node_samples[0]
        return {"cp": cps, "leaves": leaves, "training_error": errors / weight}

    def as_tree(self, cp: float | None) -> DecisionTree:
        nodes = self.grower.tree_
        children = np.column_stack([nodes.children_left, nodes.children_right])
        is_leaf = children[:, 0] < 0 if cp is None else self.prune(float(cp), self.errors).is_leaf
        levels = [np.array([0])]
        while len(last := levels[-1]):
            levels.append(children[last[~is_leaf[last]]].ravel())
        kept = np.concatenate(levels)
        weights = nodes.value[kept, 0] * nodes.weighted_n_node_samples[kept, np.newaxis]
        owners, classes = weights.nonzero()
        columns = np.where(is_leaf, LEAF, nodes.feature)[kept]
        sides = np.where(self.has_gaps[columns], nodes.missing_go_to_left[kept] == 0, SPREAD)
        return DecisionTree(
            columns=columns.astype(np.int32),
            thresholds=self.scaler.inverse_transform(nodes.threshold[kept], columns),
            missing_sides=sides.astype(np.int8),
            codes=np.zeros(len(kept), np.int32),
            child_starts=np.append(1, 2 * ~is_leaf[kept]).cumsum(),
            class_starts=owners.searchsorted(np.arange(len(kept) + 1)),
            class_codes=self.grower.classes_[classes].astype(np.int32),
            class_weights=weights[owners, classes],
        )


@kernel
def _prune(
    left: np.ndarray,
    right: np.ndarray,
    errors: np.ndarray,
    cp: float,
    costs: np.ndarray,
    is_leaf: np.ndarray,
) -> tuple[int, float, float]:
    # Children come after their parent, so one pass backwards settles every node's best subtree.
    n_leaves = np.ones(len(left), np.int64)
    errors_below, costs, weakest = errors.copy(), costs.copy(), np.full(len(left), np.inf)
    for node in range(len(left) - 1, -1, -1):
        a, b = left[node], right[node]
        if a < 0:
            continue
        leaves, remaining = n_leaves[a] + n_leaves[b], errors_below[a] + errors_below[b]
        saving = (errors[node] - remaining) / (leaves - 1)
        if saving > cp + 1e-12:
            is_leaf[node], n_leaves[node], errors_below[node] = False, leaves, remaining
            costs[node], weakest[node] = costs[a] + costs[b], min(saving, weakest[a], weakest[b])
    return n_leaves[0], costs[0], weakest[0]
