"""The best way to cut one column of one node in two, by weighted Gini impurity.

A histogram is flat: bin `b` holds the weight of the node's class `c` at `b * width + c`. When
leaves have a least size, `width` is one more than the classes, and the last place counts rows.

A cut's *purity* is the chance that two rows drawn by weight from the same side share a class,
which is one minus the Gini impurity.
"""

from typing import NamedTuple

import numpy as np

from adanb.classifiers.adaboost.trees import SUBSET_BYTES
from adanb.classifiers.binning import MISSING
from adanb.classifiers.compiling import int64, lean_kernel, summing_kernel
from adanb.classifiers.threads import private_zeros

NO_CUT = -1.0
# Purities are rounded to this, so that equally good cuts tie whatever the rounding of weights.
_PURITY_STEP = 2.0**-40
# With two classes, ordering categories by one's share finds the best subset. With more it is a
# heuristic, tried for this many of the heaviest.
_CLASSES_TO_ORDER_BY = 4


class Node(NamedTuple):
    """The node being split, with its classes renumbered from 0 to skip the absent ones."""

    weight: float
    n_classes: int
    width: int
    min_rows: int


class CutScratch(NamedTuple):
    totals: np.ndarray  # of the whole node, laid out as one bin of a histogram
    present: np.ndarray  # the bins that hold rows, in the order to cut them
    bin_weights: np.ndarray
    keys: np.ndarray
    left: np.ndarray
    subset: np.ndarray  # the best subset of the latest category column

    @classmethod
    def allocate(cls, n_classes: int) -> "CutScratch":
        return cls(
            private_zeros(n_classes + 1),
            private_zeros(257, np.uint8),
            private_zeros(256),
            private_zeros(256),
            private_zeros(n_classes + 1),
            private_zeros(SUBSET_BYTES, np.uint8),
        )


@summing_kernel
def drop_empty_bins(histogram: np.ndarray, n_bins: int, node: Node, scratch: CutScratch) -> int:
    """Weigh the first `n_bins` of `scratch.present`, keep those with rows, and count them."""
    n_present = 0
    for i in range(n_bins):
        cell = scratch.present[i]
        classes = histogram[cell * node.width :]
        if node.n_classes == 2:
            weight = classes[0] + classes[1]
        else:
            weight = 0.0
            for label in range(node.n_classes):
                weight += classes[label]
        scratch.bin_weights[cell] = weight
        scratch.present[np.uint32(n_present)] = cell
        n_present += weight > 0
    return n_present


@lean_kernel
def cut_numbers(
    histogram: np.ndarray, n_present: int, node: Node, scratch: CutScratch
) -> tuple[float, int]:
    """Return the best purity and its test."""
    present = scratch.present
    has_missing = present[0] == MISSING
    best_purity, best_test = NO_CUT, 0
    for low in range(1 + has_missing):
        # With missing cells, the second pass moves them from the left end to the right.
        present[n_present] = MISSING
        order = present[low : low + n_present]
        purity, n_left, left_weight = _best_prefix(histogram, order, node, scratch)
        if purity > best_purity:
            last, following = int64(order[n_left - 1]), int64(order[n_left])
            if following == MISSING:
                last = 255
            elif last != MISSING:
                last = (last + following - 1) // 2
            # A node that saw no missing cell sends any to its heavier side.
            first = low if has_missing else int64(2 * left_weight <= node.weight)
            best_purity, best_test = purity, first << 8 | (last - first)
    return best_purity, best_test


@lean_kernel
def cut_categories(histogram: np.ndarray, n_present: int, node: Node, scratch: CutScratch) -> float:
    """Return the best purity, and leave its subset in `scratch`. Missing is a category."""
    order, keys = scratch.present[:n_present], scratch.keys
    best_purity, label = NO_CUT, int64(-1)
    for _ in range(1 if node.n_classes == 2 else min(node.n_classes, _CLASSES_TO_ORDER_BY)):
        label = _next_heaviest(scratch.totals[: node.n_classes], label)
        for i in range(n_present):  # insertion sort
            cell = order[i]
            key = histogram[cell * node.width + label] / scratch.bin_weights[cell]
            while i and keys[i - 1] > key:
                keys[i], order[i] = keys[i - 1], order[i - 1]
                i -= 1
            keys[i], order[i] = key, cell
        purity, n_left, left_weight = _best_prefix(histogram, order, node, scratch)
        if purity > best_purity:
            best_purity = purity
            # Categories that the node did not see join its heavier side.
            left_is_heavier = 2 * left_weight > node.weight
            for byte in range(SUBSET_BYTES):
                scratch.subset[byte] = 255 * left_is_heavier
            for cell in order[n_left:] if left_is_heavier else order[:n_left]:
                scratch.subset[cell >> 3] ^= 1 << (cell & 7)
    return best_purity


@lean_kernel
def _next_heaviest(totals: np.ndarray, previous: int) -> int:
    ceiling = totals[previous] if previous >= 0 else np.inf
    best = -1
    for label in range(len(totals)):
        total = totals[label]
        comes_later = total < ceiling or (total == ceiling and label > previous)
        if comes_later and (best < 0 or total > totals[best]):
            best = label
    return best


@summing_kernel
def _best_prefix(
    histogram: np.ndarray, order: np.ndarray, node: Node, scratch: CutScratch
) -> tuple[float, int, float]:
    """Try each start of `order` as the left side; return the best's purity, length and weight."""
    totals, left, n_classes = scratch.totals, scratch.left, node.n_classes
    for label in range(n_classes):
        left[label] = 0.0
    left_weight = left_rows = first = second = 0.0
    best_score, best_length, best_weight = NO_CUT, 0, 0.0
    margin = node.weight * _PURITY_STEP
    for i in range(len(order) - 1):
        classes = histogram[order[i] * node.width :]
        left_weight += scratch.bin_weights[order[i]]
        if n_classes == 2:  # most nodes of most trees; these sums stay in registers
            first += classes[0]
            second += classes[1]
            left_squares = first**2 + second**2
            right_squares = (totals[0] - first) ** 2 + (totals[1] - second) ** 2
        else:
            left_squares = right_squares = 0.0
            for label in range(n_classes):
                weight = left[label] + classes[label]
                left[label] = weight
                left_squares += weight**2
                right_squares += (totals[label] - weight) ** 2
        if node.width > n_classes:
            left_rows += classes[n_classes]
            if min(left_rows, totals[n_classes] - left_rows) < node.min_rows:
                continue
        score = left_squares / left_weight + right_squares / (node.weight - left_weight)
        if score > best_score + margin:
            best_score, best_length, best_weight = score, i + 1, left_weight
    return (
        (np.rint(best_score / margin) * _PURITY_STEP if best_length else NO_CUT),
        best_length,
        best_weight,
    )
