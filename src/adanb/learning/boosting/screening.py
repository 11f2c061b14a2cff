"""Ruling out the numeric columns that cannot beat a node's best cut so far.

Most cannot, and vector instructions show that much sooner than `cutting` would.
"""

import numpy as np

from adanb.learning.boosting.cutting import PURITY_STEP, CutScratch
from adanb.learning.boosting.nodes import Node
from adanb.learning.core.binning import MISSING
from adanb.learning.jit.decorators import inlined
from adanb.learning.jit.intrinsics import noinline

_FEW_BINS = 8  # too few to repay a look
_MOST_CLASSES = 8  # with more, `cutting` has vector instructions of its own


@inlined
def may_reach(
    purity: float, histogram: np.ndarray, n_bins: int, node: Node, scratch: CutScratch
) -> bool:
    """Whether the `n_bins` listed in `scratch` may have a cut as good as `purity`."""
    if n_bins <= _FEW_BINS or node.n_classes > _MOST_CLASSES:
        return True
    score = (purity - 4 * PURITY_STEP) * node.weight
    if node.n_classes == 2:  # their sums stay in registers
        return _two_classes_reach(score, histogram, n_bins, scratch)
    return _classes_reach(score, histogram, n_bins, node.n_classes, scratch)


@inlined
def _two_classes_reach(
    score: float, histogram: np.ndarray, n_bins: int, scratch: CutScratch
) -> bool:
    noinline()
    present, lefts_0, lefts_1 = scratch.present, scratch.lefts[0], scratch.lefts[1]
    total_0, total_1 = scratch.totals[0], scratch.totals[1]
    left_0 = left_1 = 0
    for i in range(n_bins):
        place = np.uint64(2 * present[i])
        left_0 += histogram[place]
        left_1 += histogram[place + np.uint64(1)]
        lefts_0[i], lefts_1[i] = left_0, left_1
    reaches = False
    missing_0, missing_1 = histogram[2 * MISSING], histogram[2 * MISSING + 1]
    for moved in range(1 + (missing_0 + missing_1 > 0)):  # missing cells go left, and then right
        for i in range(n_bins):
            left_0, left_1 = lefts_0[i] - moved * missing_0, lefts_1[i] - moved * missing_1
            a, b = float(left_0), float(left_1)
            c, d = float(total_0 - left_0), float(total_1 - left_1)
            reaches |= _beats(score, a + b, c + d, a * a + b * b, c * c + d * d)
    return reaches


@inlined
def _classes_reach(
    score: float, histogram: np.ndarray, n_bins: int, n_classes: int, scratch: CutScratch
) -> bool:
    noinline()
    present, lefts, sides = scratch.present, scratch.lefts[0], scratch.sides
    left, right, left_squares, right_squares = sides[0], sides[1], sides[2], sides[3]
    missing, has_missing, reaches = histogram[n_classes * MISSING :], False, False
    for label in range(n_classes):
        has_missing |= missing[label] > 0
    for moved in range(1 + has_missing):
        for i in range(n_bins):
            left[i] = right[i] = left_squares[i] = right_squares[i] = 0
        for label in range(n_classes):
            weight, total = -moved * missing[label], scratch.totals[label]
            for i in range(n_bins):
                weight += histogram[np.uint64(present[i] * n_classes + label)]
                lefts[i] = weight
            for i in range(n_bins):
                a, b = float(lefts[i]), float(total - lefts[i])
                left[i] += a
                right[i] += b
                left_squares[i] += a * a
                right_squares[i] += b * b
        for i in range(n_bins):
            reaches |= _beats(score, left[i], right[i], left_squares[i], right_squares[i])
    return reaches


@inlined
def _beats(
    score: float, left: float, right: float, left_squares: float, right_squares: float
) -> bool:
    """A cut's score is each side's sum of squared class weights, over that side's weight."""
    return left_squares * right + right_squares * left > score * left * right
