"""Pessimistic estimates of the errors that a leaf or a subtree will make on new rows.

While a tree is built, only its tests are stored, as rows of `tests`; a branch with no test
is a leaf. The tests below one are a list in branch order, linked from its FIRST_CHILD.
HEIGHT counts the tests on the longest path down, and is 0 for a test that was pruned.
"""

import numpy as np

from adanb.learning.jit.decorators import inlined, kernel
from adanb.tree.c45.partition import class_weights, divide

COLUMN, CUT, FIRST_CHILD, HEIGHT, BRANCH, NEXT_SIBLING = range(6)
NONE = -1


@inlined
def _error_bound(weight: float, errors: float, confidence: float, z: float) -> float:
    """Return the upper confidence limit of the errors among `weight` rows."""
    counted = max(errors, 1.0)
    if counted + 0.5 >= weight:
        bound = max(weight, counted)
    else:
        rate, spread = (counted + 0.5) / weight, z * z / weight
        reach = np.sqrt(spread * (rate - rate * rate + spread / 4))
        bound = weight * (rate + spread / 2 + reach) / (1 + spread)
    if errors >= 1:
        return bound
    # The normal approximation fails below one error; at none, the binomial limit is exact.
    flawless = weight * (1 - confidence ** (1 / weight))
    return flawless + errors * (bound - flawless)


@kernel
def as_leaf(
    labels: np.ndarray,
    n_classes: int,
    confidence: tuple[float, float],
    rows: np.ndarray,
    weights: np.ndarray,
) -> tuple[float, float, float]:
    """Return the rows' weight, their errors as a leaf, and its estimated errors."""
    weight = right = 0.0
    for total in class_weights(labels, n_classes, rows, weights):
        weight, right = weight + total, max(right, total)
    return weight, weight - right, _error_bound(weight, weight - right, *confidence)


@kernel
def tests_below(tests: np.ndarray, test: int, branches: np.ndarray) -> np.ndarray:
    """Return the test at the end of each branch, or NONE."""
    found, child = np.full(len(branches), NONE), tests[test, FIRST_CHILD]
    for i in range(len(branches)):
        while child != NONE and tests[child, BRANCH] < branches[i]:
            child = tests[child, NEXT_SIBLING]
        if child != NONE and tests[child, BRANCH] == branches[i] and tests[child, HEIGHT]:
            found[i] = child
    return found


@kernel
def estimate_subtree(
    tests: np.ndarray,
    top: int,
    cells: np.ndarray,
    parts_per_weight: float,
    labels: np.ndarray,
    n_classes: int,
    confidence: tuple[float, float],
    rows: np.ndarray,
    weights: np.ndarray,
) -> float:
    """Return the estimated errors of the subtree at `top`, had it been given these rows."""
    estimate, waiting = 0.0, [(top, rows, weights)]
    while waiting:
        test, rows, weights = waiting.pop()
        if test != NONE:
            branches, _, bounds, rows, weights = divide(
                cells[tests[test, COLUMN]], tests[test, CUT], rows, weights, parts_per_weight
            )
            for i, child in enumerate(tests_below(tests, test, branches)):
                own = slice(bounds[i], bounds[i + 1])
                waiting.append((child, rows[own], weights[own]))
            if len(branches):
                continue
        estimate += as_leaf(labels, n_classes, confidence, rows, weights)[2]
    return estimate
