"""The best way to cut one column of one node in two, by weighted Gini impurity.

A histogram is flat: bin `b` holds the weight of the node's class `c` at `b * n_classes + c`.

A cut's *purity* is the chance that two rows drawn by weight from the same side share a class,
which is one minus the Gini impurity.
"""

from typing import NamedTuple, Self

import numpy as np

from adanb._utils.threads import private_zeros
from adanb.learning.boosting.nodes import Node
from adanb.learning.boosting.routing import SUBSET_BYTES
from adanb.learning.core.binning import MISSING
from adanb.learning.jit.decorators import inlined, inlined_sum, int64

NO_CUT = -1.0
# Purities are rounded to this, so that equally good cuts tie whatever the rounding of weights.
PURITY_STEP = 2.0**-40
# With two classes, ordering categories by one's share finds the best subset. With more it is a
# heuristic, tried for this many of the heaviest.
_CLASSES_TO_ORDER_BY = 4
_FEW_CLASSES = 8  # too few to repay setting up a vector loop


class LeafSize(NamedTuple):
    least: int
    count_bits: int  # the mask that reads a number of rows from their weight; 0 if not counted

    @classmethod
    def of(cls, min_rows: int, n_rows: int) -> Self:
        return cls(min_rows, (1 << n_rows.bit_length()) - 1 if min_rows > 1 else 0)


class CutScratch(NamedTuple):
    totals: np.ndarray  # of the whole node, laid out as one bin of a histogram
    present: np.ndarray  # the bins that hold rows, in the order to cut them
    bin_weights: np.ndarray
    keys: np.ndarray
    left: np.ndarray
    lefts: np.ndarray  # (2, 256) a class's weight on the left of every cut, for `screening`
    sides: np.ndarray  # (4, 256) each side's weight and sum of squares, likewise
    subset: np.ndarray  # the best subset of the latest category column

    @classmethod
    def allocate(cls, n_classes: int) -> Self:
        return cls(
            private_zeros(n_classes, np.int64),
            private_zeros(257, np.uint8),
            private_zeros(256, np.int64),
            private_zeros(256),
            private_zeros(n_classes, np.int64),
            private_zeros(2 * 256, np.int64).reshape(2, -1),
            private_zeros(4 * 256).reshape(4, -1),
            private_zeros(SUBSET_BYTES, np.uint8),
        )


@inlined
def is_too_few(weight: int, leaf_size: LeafSize) -> bool:
    """Whether the rows of this total weight are too few for a leaf."""
    return leaf_size.count_bits != 0 and weight & leaf_size.count_bits < leaf_size.least


@inlined
def drop_empty_bins(histogram: np.ndarray, n_bins: int, n_classes: int, scratch: CutScratch) -> int:
    """Weigh the first `n_bins` of `scratch.present`, keep those with rows, and count them."""
    n_present = 0
    for i in range(n_bins):
        cell = scratch.present[i]
        classes = histogram[cell * n_classes :]
        weight = classes[0] + classes[1]
        if n_classes > _FEW_CLASSES:
            for label in range(2, n_classes):
                weight += classes[np.uint64(label)]
        elif n_classes > 2:
            for label in range(2, _FEW_CLASSES):
                if label < n_classes:
                    weight += classes[label]
        scratch.bin_weights[cell] = weight
        scratch.present[np.uint32(n_present)] = cell
        n_present += weight > 0
    return n_present


@inlined
def cut_numbers(
    histogram: np.ndarray, n_present: int, node: Node, leaf_size: LeafSize, scratch: CutScratch
) -> tuple[float, int]:
    """Return the best purity and its test."""
    present = scratch.present
    has_missing = present[0] == MISSING
    best_purity, best_test = NO_CUT, 0
    for low in range(1 + has_missing):
        # With missing cells, the second pass moves them from the left end to the right.
        present[n_present] = MISSING
        order = present[low : low + n_present]
        purity, n_left, left_weight = _best_prefix(histogram, order, node, leaf_size, scratch)
        if purity > best_purity:
            last, following = int64(order[n_left - 1]), int64(order[n_left])
            if following == MISSING:
                last = 255
            elif last != MISSING:
                last = (last + following - 1) // 2
            # A node that saw no missing cell sends any to its heavier side.
            first = low if has_missing else int64(left_weight <= node.weight // 2)
            best_purity, best_test = purity, first << 8 | (last - first)
    return best_purity, best_test


@inlined
def cut_categories(
    histogram: np.ndarray, n_present: int, node: Node, leaf_size: LeafSize, scratch: CutScratch
) -> float:
    """Return the best purity, and leave its subset in `scratch`. Missing is a category."""
    order, keys = scratch.present[:n_present], scratch.keys
    best_purity, label = NO_CUT, -1
    for _ in range(1 if node.n_classes == 2 else min(node.n_classes, _CLASSES_TO_ORDER_BY)):
        label = _next_heaviest(scratch.totals[: node.n_classes], label)
        for i in range(n_present):  # insertion sort
            cell = order[i]
            key = histogram[cell * node.n_classes + label] / scratch.bin_weights[cell]
            while i and keys[i - 1] > key:
                keys[i], order[i] = keys[i - 1], order[i - 1]
                i -= 1
            keys[i], order[i] = key, cell
        purity, n_left, left_weight = _best_prefix(histogram, order, node, leaf_size, scratch)
        if purity > best_purity:
            best_purity = purity
            # Categories that the node did not see join its heavier side.
            left_is_heavier = left_weight > node.weight // 2
            for byte in range(SUBSET_BYTES):
                scratch.subset[byte] = 255 * left_is_heavier
            for cell in order[n_left:] if left_is_heavier else order[:n_left]:
                scratch.subset[cell >> 3] ^= 1 << (cell & 7)
    return best_purity


@inlined
def _next_heaviest(totals: np.ndarray, previous: int) -> int:
    ceiling = totals[previous] if previous >= 0 else np.iinfo(np.int64).max
    best = -1
    for label in range(len(totals)):
        total = totals[label]
        comes_later = total < ceiling or (total == ceiling and label > previous)
        if comes_later and (best < 0 or total > totals[best]):
            best = label
    return best


@inlined
def _best_prefix(
    histogram: np.ndarray, order: np.ndarray, node: Node, leaf_size: LeafSize, scratch: CutScratch
) -> tuple[float, int, int]:
    """Try each start of `order` as the left side; return the best's purity, length and weight."""
    totals, left, n_classes = scratch.totals, scratch.left, node.n_classes
    for label in range(n_classes):
        left[label] = 0
    left_weight, best_score, best_length, best_weight = 0, NO_CUT, 0, 0
    margin = node.weight * PURITY_STEP
    for i in range(len(order) - 1):
        classes = histogram[order[i] * n_classes :]
        left_weight += scratch.bin_weights[order[i]]
        right_weight = node.weight - left_weight
        # A constant number of classes unrolls the loop over them.
        if n_classes == 2:
            left_squares, right_squares = _move_left(classes, left, totals, 2)
        elif n_classes == 3:
            left_squares, right_squares = _move_left(classes, left, totals, 3)
        elif n_classes == 4:
            left_squares, right_squares = _move_left(classes, left, totals, 4)
        else:
            left_squares, right_squares = _move_left(classes, left, totals, n_classes)
        if is_too_few(left_weight, leaf_size) | is_too_few(right_weight, leaf_size):
            continue
        # The score is each side's squares over its weight. Only a new best is divided out.
        scaled_score = left_squares * right_weight + right_squares * left_weight
        scale = float(left_weight) * right_weight
        if scaled_score > (best_score + margin) * scale:
            best_score, best_length, best_weight = scaled_score / scale, i + 1, left_weight
    return (
        (np.rint(best_score / margin) * PURITY_STEP if best_length else NO_CUT),
        best_length,
        best_weight,
    )


@inlined_sum
def _move_left(
    classes: np.ndarray, left: np.ndarray, totals: np.ndarray, n_classes: int
) -> tuple[float, float]:
    """Add a bin to the left side, and return each side's sum of squared class weights."""
    left_squares = right_squares = 0.0
    for label in range(n_classes):
        weight = left[label] + classes[label]
        left[label] = weight
        left_squares += float(weight) ** 2
        right_squares += float(totals[label] - weight) ** 2
    return left_squares, right_squares
