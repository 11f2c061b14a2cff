"""Growing a tree, and pruning each subtree as soon as it is complete."""

from collections import deque
from collections.abc import Generator, Iterator
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from adanb._utils.progress import progress
from adanb.learning.core.base import Rows
from adanb.tree.c45.partition import BY_CATEGORY, MISSING, class_weights, divide
from adanb.tree.c45.pruning import (
    BRANCH,
    CUT,
    FIRST_CHILD,
    HEIGHT,
    NEXT_SIBLING,
    NONE,
    as_leaf,
    estimate_subtree,
    tests_below,
)
from adanb.tree.c45.splitting import NO_TEST, TOLERANCE, best_test
from adanb.tree.structure import LEAF, SPREAD, DecisionTree

_PRUNING_SLACK = 0.1  # the estimated errors that a simpler tree may add
_MANY_VALUES = 0.3  # of the rows; the gain of such a column is too inflated to set the average
_PARTS_PER_LEVEL = 1 << 21  # of rows with missing cells, or two for each row if that is more
_TALLEST_RAISED = 64  # trying every branch would take time cubic in the tree's depth
_RESOLUTION = 1e-5  # J48 does not cut between values as close as this

Piece = tuple[np.ndarray, np.ndarray]  # rows and their weights
# Recursion without Python's limit on depth: a step yields the step whose result it needs.
Step = Generator[Any, Any, Any]


class Branch(NamedTuple):
    code: int
    known_weight: float
    test: int
    piece: Piece


class Builder:
    """Builds one tree. `confidence` is None for an unpruned one."""

    def __init__(self, data: Rows, min_weight: float, confidence: float | None, raising: bool):
        n_rows, n_columns = data.values.shape
        # Weights that sum to 1, as boosting makes them, would leave too little to split.
        self.weights = data.weights / min(data.weights.mean(), 1)
        self.classes, labels = np.unique(data.labels, return_inverse=True)
        self.labels = labels.astype(np.uint32), len(self.classes)
        self.cells = np.empty((n_columns, n_rows), np.int32)
        self.distinct = []
        for column, cells in enumerate(data.values.T):
            distinct, ranks = np.unique(cells, return_inverse=True)
            self.cells[column] = np.where(np.isnan(cells), MISSING, ranks)
            self.distinct.append(distinct[~np.isnan(distinct)].astype(np.float64))

        total = self.weights.sum()
        is_category = data.encoder.n_categories > 0
        sizes = np.array([len(distinct) for distinct in self.distinct])
        has_many = is_category & (sizes >= _MANY_VALUES * total)
        apart = np.concatenate([_lowest_apart(distinct) for distinct in self.distinct])
        self.columns = is_category, ~has_many | has_many.all(), apart, sizes.cumsum() - sizes
        self.parts_per_weight = max(_PARTS_PER_LEVEL, 2 * n_rows) / total
        self.min_weight, self.is_pruned, self.raising = float(min_weight), bool(confidence), raising
        confidence = float(confidence or 0.5)
        self.confidence = confidence, -NormalDist().inv_cdf(confidence)
        self.tests, self.n_tests = np.empty((64, 6), np.int64), 0

    def build(self) -> DecisionTree:
        steps = [self._grow(self._all_rows())]
        result: Any = None
        for _ in progress(iter(lambda: bool(steps), False), "C4.5"):
            try:
                steps.append(steps[-1].send(result))
                result = None
            except StopIteration as finished:
                steps.pop()
                result = finished.value
        return self._finish(result[0])

    def _all_rows(self) -> Piece:
        return np.arange(len(self.weights), dtype=np.uint32), self.weights.copy()

    def _grow(self, piece: Piece) -> Step:
        """Return a subtree's test or NONE, its errors before pruning, and its estimate after."""
        weight, errors, estimate = as_leaf(*self.labels, self.confidence, *piece)
        if errors < TOLERANCE or weight < 2 * self.min_weight - TOLERANCE:
            return NONE, errors, estimate
        column, below, above = best_test(
            self.cells, *self.columns, *self.labels, self.min_weight, *piece
        )
        if column == NO_TEST:
            return NONE, errors, estimate

        test = self._add_test(column, below, above)
        link, grown_errors, grown_estimate = (test, FIRST_CHILD), 0.0, 0.0
        children = []
        for branch in self._branches(test, piece):
            child, child_errors, child_estimate = yield self._grow(branch.piece)
            grown_errors += child_errors
            grown_estimate += child_estimate
            if child != NONE:
                self.tests[link], self.tests[child, BRANCH] = child, branch.code
                link = child, NEXT_SIBLING
            children.append((child, branch.known_weight))
        if grown_errors >= errors - 1e-3:
            return NONE, grown_errors, estimate
        if self.is_pruned:
            estimate = yield self._simplify(test, piece, children, estimate, grown_estimate)
        return (test if self._height(test) else NONE), grown_errors, estimate

    def _add_test(self, column: int, below: int, above: int) -> int:
        cut = below
        if above > below + 1:
            # The threshold is the table's highest value up to the middle of the gap.
            distinct = self.distinct[column]
            middle = distinct[below] * (0.5 - TOLERANCE) + distinct[above] * (0.5 + TOLERANCE)
            cut += distinct[below + 1 : above].searchsorted(middle, "right")
        if self.n_tests == len(self.tests):
            self.tests = np.concatenate([self.tests, self.tests])
        self.tests[self.n_tests] = column, cut, NONE, 1, NONE, NONE
        self.n_tests += 1
        return self.n_tests - 1

    def _branches(self, test: int, piece: Piece) -> Iterator[Branch]:
        if test == NONE:
            return
        column, cut = self.tests[test, : CUT + 1].tolist()
        codes, known, bounds, rows, weights = divide(
            self.cells[column], cut, *piece, self.parts_per_weight
        )
        below, ends = tests_below(self.tests, test, codes).tolist(), bounds.tolist()
        for i, (code, weight) in enumerate(zip(codes.tolist(), known.tolist(), strict=True)):
            own = slice(ends[i], ends[i + 1])
            yield Branch(code, weight, below[i], (rows[own], weights[own]))

    def _simplify(
        self, test: int, piece: Piece, children: list[tuple[int, float]], leaf: float, kept: float
    ) -> Step:
        """Keep a test, drop it, or raise its largest branch to its place; return the estimate."""
        largest, largest_weight, raised = NONE, 0.0, np.inf
        for child, weight in children:
            if weight >= largest_weight - TOLERANCE:
                largest, largest_weight = child, weight
        self.tests[test, HEIGHT] = 1 + max(self._height(child) for child, _ in children)
        if self.raising and 0 < self._height(largest) <= _TALLEST_RAISED:
            table = self.cells, self.parts_per_weight, *self.labels
            raised = estimate_subtree(self.tests, largest, *table, self.confidence, *piece)
        if leaf <= min(kept, raised) + _PRUNING_SLACK + TOLERANCE:
            self.tests[test, HEIGHT] = 0
            return leaf
        if raised <= kept + _PRUNING_SLACK + TOLERANCE:
            self.tests[test, :BRANCH] = self.tests[largest, :BRANCH]
            return (yield self._prune_again(test, piece))
        return kept

    def _height(self, test: int) -> int:
        return 0 if test == NONE else self.tests[test, HEIGHT]

    def _prune_again(self, test: int, piece: Piece) -> Step:
        """Prune a raised subtree, which now has more rows; return its estimate."""
        leaf = as_leaf(*self.labels, self.confidence, *piece)[2]
        kept, children = 0.0, []
        for branch in self._branches(test, piece):
            kept += yield self._prune_again(branch.test, branch.piece)
            children.append((branch.test, branch.known_weight))
        if not children:
            return leaf
        return (yield self._simplify(test, piece, children, leaf, kept))

    def _finish(self, root: int) -> DecisionTree:
        """Send the rows down the final tests, to count the classes at every node."""
        nodes, codes, classes, weights = [], [0], [], []
        waiting = deque([(root, self._all_rows())])
        while waiting:
            test, piece = waiting.popleft()
            totals = class_weights(*self.labels, *piece)
            classes.append(totals.nonzero()[0])
            weights.append(totals[classes[-1]])
            branches = list(self._branches(test, piece))
            if len(branches) < 2:
                nodes.append((LEAF, np.nan, 0))
                continue
            column, cut = self.tests[test, : CUT + 1]
            distinct = self.distinct[column]
            nodes.append((column, np.nan if cut == BY_CATEGORY else distinct[cut], len(branches)))
            codes += [int(distinct[b.code]) if cut == BY_CATEGORY else 0 for b in branches]
            waiting += [(branch.test, branch.piece) for branch in branches]
        columns, thresholds, n_children = zip(*nodes, strict=True)
        return DecisionTree(
            columns=np.array(columns, np.int32),
            thresholds=np.array(thresholds),
            missing_sides=np.full(len(nodes), SPREAD, np.int8),
            codes=np.array(codes, np.int32),
            child_starts=np.cumsum([1, *n_children]),
            class_starts=np.cumsum([0, *map(len, classes)]),
            class_codes=self.classes[np.concatenate(classes)].astype(np.int32),
            class_weights=np.concatenate(weights),
        )


def _lowest_apart(distinct: np.ndarray) -> np.ndarray:
    """Return, for each rank, the lowest rank above it that a cut may part from it."""
    following = np.arange(1, len(distinct) + 1)
    apart = distinct.searchsorted(distinct + _RESOLUTION, "right")
    # Where most gaps are that narrow, as in a column of tiny values, the rule would lose it.
    return following if 2 * (apart > following).sum() >= len(distinct) - 1 else apart
