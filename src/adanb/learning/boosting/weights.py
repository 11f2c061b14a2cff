"""The passes over row weights that each round of boosting makes."""

import numpy as np

from adanb.learning.boosting.splitting import scramble
from adanb.learning.jit.decorators import inlined, int64, kernel, lean_kernel

SMALLEST_WEIGHT = 2.0**-52


@inlined
def _on_grid(weight: float) -> float:
    """Round to a multiple of `SMALLEST_WEIGHT`. Those add up exactly, so equal classes tie."""
    return (weight + 1.0) - 1.0


@kernel
def tally(
    leaves: np.ndarray, labels: np.ndarray, weights: np.ndarray, n_leaves: int, n_classes: int
) -> np.ndarray:
    """Return the weight of each class in each leaf."""
    # In a small tree, neighbouring rows often share a sum; four of each spare them the wait.
    last_lane = 3 if n_leaves <= 16 else 0
    lanes = np.zeros((last_lane + 1, n_leaves, n_classes))
    for i in range(len(leaves)):
        leaf, label = np.uint32(leaves[i]), np.uint32(labels[i])
        lanes[np.uint32(i & last_lane), leaf, label] += _on_grid(weights[i])
    for lane in range(last_lane):
        for row in range(n_leaves):
            for column in range(n_classes):
                lanes[0, row, column] += lanes[lane + 1, row, column]
    return lanes[0]


@kernel
def log_scores(class_weights: np.ndarray, smoothing: float) -> np.ndarray:
    """Return each leaf's log-probabilities, shifted so that an absent class scores 0."""
    scores = np.zeros(class_weights.shape)
    for leaf in range(len(scores)):
        total = 0.0
        for weight in class_weights[leaf]:
            total += weight
        floor = max(smoothing, total * SMALLEST_WEIGHT)
        for label in range(class_weights.shape[1]):
            if class_weights[leaf, label] > 0:
                scores[leaf, label] = np.log(1 + class_weights[leaf, label] / floor)
    return scores


@kernel
def reweigh(
    weights: np.ndarray,
    leaves: np.ndarray,
    labels: np.ndarray,
    totals: np.ndarray,
    scores: np.ndarray,
    step: float,
) -> None:
    """Shrink each weight by how far its leaf scores its class above the average class.

    `totals` is the tally of `weights`. It gives their new sum beforehand, so a single pass over
    the rows both updates and normalises them.
    """
    n_leaves, n_classes = totals.shape
    factors, largest = np.empty(totals.shape), -np.inf
    for leaf in range(n_leaves):
        mean = 0.0
        for label in range(n_classes):
            mean += scores[leaf, label] / n_classes
        for label in range(n_classes):
            if totals[leaf, label] > 0:
                factors[leaf, label] = step * (mean - scores[leaf, label])
                largest = max(largest, factors[leaf, label])
    new_sum = 0.0
    for leaf in range(n_leaves):
        for label in range(n_classes):
            if totals[leaf, label] > 0:
                factors[leaf, label] = np.exp(factors[leaf, label] - largest)
                new_sum += factors[leaf, label] * totals[leaf, label]
    scale = 1 / new_sum
    for i in range(len(weights)):
        weight = weights[i] * factors[np.uint32(leaves[i]), np.uint32(labels[i])]
        weights[i] = max(weight * scale, SMALLEST_WEIGHT)


def thin_out(
    rows: np.ndarray, weights: np.ndarray, threshold: float, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return a sample that favours heavy rows, without bias, and its weights.

    A row lighter than `threshold` stays with a chance in proportion to its weight, and then
    weighs `threshold`. As boosting piles weight on a few rows, the sample shrinks.
    """
    chosen, shares = np.empty(len(rows), dtype=np.uint32), np.empty(len(rows))
    n_chosen = _draw_rows(rows, weights, threshold, seed, chosen, shares)
    return chosen[:n_chosen], shares[:n_chosen]


@lean_kernel
def _draw_rows(
    rows: np.ndarray,
    weights: np.ndarray,
    threshold: float,
    seed: int,
    chosen: np.ndarray,
    shares: np.ndarray,
) -> int:
    for i in range(len(rows)):  # whether each row stays; a loop of its own, to be vectorised
        chosen[i] = weights[i] >= threshold * (scramble(seed, i) / 2.0**63)
    n_chosen = np.uint64(0)
    for i in range(len(rows)):
        stays = chosen[i]
        chosen[n_chosen], shares[n_chosen] = rows[i], max(weights[i], threshold)
        n_chosen += stays
    return int64(n_chosen)
