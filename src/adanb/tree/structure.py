"""One fitted decision tree, with its nodes in breadth-first order.

A numeric test has two children, and the first takes values up to its threshold. A test whose
threshold is NaN has a child for each category that training rows brought to it, in code order.
"""

from dataclasses import dataclass

import numpy as np

from adanb.learning.jit.decorators import kernel

LEAF = -1  # in `columns`
SPREAD = -1  # in `missing_sides`: a missing cell follows every branch, in the training shares
# A row is not spread into smaller parts, or a few missing cells would send it to every leaf.
_SMALLEST_PART = 1 / 1024


@dataclass
class DecisionTree:
    """Arrays have one entry a node, unless stated."""

    columns: np.ndarray
    thresholds: np.ndarray
    missing_sides: np.ndarray  # 0, 1 or SPREAD
    codes: np.ndarray  # the category that leads to the node, below a category test
    child_starts: np.ndarray  # (n_nodes + 1,); a node's children end where the next one's start
    class_starts: np.ndarray  # (n_nodes + 1,), likewise for the two arrays below
    class_codes: np.ndarray  # the classes that reach each node: of hundreds, few reach a leaf
    class_weights: np.ndarray

    def __post_init__(self) -> None:
        # The kernel does not check bounds, and these arrays may come from a file.
        n_nodes, n_children = len(self.columns), np.diff(self.child_starts)
        lengths = map(len, [self.thresholds, self.missing_sides, self.codes, n_children])
        is_test = self.columns != LEAF
        is_binary = is_test & ~np.isnan(self.thresholds)
        if not (
            {*lengths, len(self.class_starts) - 1} == {n_nodes}
            and self.child_starts[-1] == n_nodes
            and (self.child_starts[:-1] > np.arange(n_nodes)).all()
            and (np.sign(n_children) == is_test).all()
            and (n_children[is_binary] == 2).all()
            and self.class_starts[0] == 0
            and np.diff(self.class_starts).min() > 0
            and self.class_starts[-1] == len(self.class_codes) == len(self.class_weights)
            and min(self.class_codes.min(), self.columns.min() - LEAF) >= 0
        ):
            raise ValueError("The tree's arrays do not fit together.")

    def children(self, node: int) -> range:
        return range(self.child_starts[node], self.child_starts[node + 1])

    def weights(self) -> np.ndarray:
        """Return the weight of the training rows at each node."""
        return np.add.reduceat(self.class_weights, self.class_starts[:-1])

    def majority(self, node: int) -> tuple[int, float]:
        """Return the class with most weight at a node, and the weight of the others."""
        own = slice(self.class_starts[node], self.class_starts[node + 1])
        weights = self.class_weights[own]
        return self.class_codes[own][weights.argmax()], weights.sum() - weights.max()

    def probabilities(self, values: np.ndarray, n_classes: int) -> np.ndarray:
        if self.columns.max() >= values.shape[1] or self.class_codes.max() >= n_classes:
            raise ValueError("The tree does not match its columns and classes.")
        result = np.zeros((len(values), n_classes))
        tests = self.columns, self.thresholds, self.missing_sides, self.codes, self.child_starts
        classes = self.class_starts, self.class_codes, self.class_weights, self.weights()
        _descend(tests, classes, np.require(values, np.float64, ["F", "W"]).T, result)
        return result


@kernel
def _descend(tests: tuple, classes: tuple, by_column: np.ndarray, result: np.ndarray) -> None:
    columns, thresholds, missing_sides, codes, child_starts = tests
    class_starts, class_codes, class_weights, weights = classes
    nodes, parts = np.empty(len(columns), np.int64), np.empty(len(columns))
    for row in range(len(result)):
        nodes[0], parts[0], n_waiting = 0, 1.0, 1
        while n_waiting:
            n_waiting -= 1
            node, part = nodes[n_waiting], parts[n_waiting]
            while columns[node] != LEAF:
                cell = by_column[columns[node], row]
                first, end = child_starts[node], child_starts[node + 1]
                if np.isnan(thresholds[node]) and not np.isnan(cell):
                    while end - first > 1:
                        middle = (first + end) // 2
                        first, end = (middle, end) if codes[middle] <= cell else (first, middle)
                    if codes[first] != cell:
                        break  # an empty branch answers as its parent does
                    node = first
                elif not np.isnan(cell):
                    node = first + (cell > thresholds[node])
                elif missing_sides[node] != SPREAD and end - first == 2:
                    node = first + (missing_sides[node] == 1)
                elif part < _SMALLEST_PART * (end - first):
                    break
                else:
                    for child in range(first + 1, end):
                        nodes[n_waiting] = child
                        parts[n_waiting] = part * weights[child] / weights[node]
                        n_waiting += 1
                    node, part = first, part * weights[first] / weights[node]
            for entry in range(class_starts[node], class_starts[node + 1]):
                result[row, class_codes[entry]] += part * (class_weights[entry] / weights[node])
