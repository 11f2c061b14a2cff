"""Choosing a node's test by gain ratio.

Entropies are kept as sums of w log2(w), which is entropy times weight, so that moving some rows
from one side of a cut to the other changes only their classes' terms.
"""

import numpy as np

from adanb.learning.jit.decorators import inlined, kernel
from adanb.tree.c45.partition import BY_CATEGORY, MISSING, sort_order, sorting_space

NO_TEST = -1
TOLERANCE = 1e-6  # closer weights and gains are equal, and the earlier candidate stays
_GAIN_SLACK = 1e-3

_COUNTS = np.arange(4096.0)
_WEIGHTED_LOGS = _COUNTS * np.log2(np.maximum(_COUNTS, 1))


@inlined
def _w_log(weight: float) -> float:
    if weight < len(_WEIGHTED_LOGS) and weight == int(weight):
        return _WEIGHTED_LOGS[int(weight)]
    return weight * np.log2(weight) if weight > TOLERANCE else 0.0


@kernel
def best_test(
    cells: np.ndarray,
    is_category: np.ndarray,
    sets_average: np.ndarray,
    apart: np.ndarray,
    apart_starts: np.ndarray,
    labels: np.ndarray,
    n_classes: int,
    min_weight: float,
    rows: np.ndarray,
    weights: np.ndarray,
) -> tuple[int, int, int]:
    """Return a column or NO_TEST, its cut, and the next rank above the cut among these rows.

    Of the tests whose gain is at least the average, it has the best ratio of gain to the entropy
    of its branches' sizes. A cut after `rank` needs the next rank to be at least
    `apart[apart_starts[column] + rank]`.
    """
    n_rows, n_columns = len(rows), len(cells)
    keys, own_labels, total = np.empty(n_rows, np.int32), np.empty(n_rows, np.uint32), 0.0
    for i in range(n_rows):
        own_labels[i] = labels[rows[i]]
        total += weights[i]
    space, sums = sorting_space(n_rows), np.zeros((5, n_classes))
    touched = np.empty(n_classes + 1, np.uint32)
    gains, ratios, cuts = (
        np.zeros(n_columns),
        np.zeros(n_columns),
        np.zeros((n_columns, 2), np.int64),
    )
    gain_sum, n_gains = 0.0, 0
    for column in range(n_columns):
        ranks = cells[column]
        low, high = len(ranks), MISSING
        for i in range(n_rows):
            keys[i] = ranks[rows[i]]
            low, high = min(low, keys[i]), max(high, keys[i])
        if max(low, 0) >= high:
            continue
        order = space[sort_order(keys, low, high, space), :n_rows]
        own_apart = apart[apart_starts[column] :]
        is_allowed, gain, branching, cuts[column, 0], cuts[column, 1] = _score(
            keys,
            own_labels,
            weights,
            order,
            is_category[column],
            own_apart,
            min_weight,
            sums,
            touched,
        )
        if is_allowed:
            gains[column] = gain / total
            ratios[column] = gain / (_w_log(total) - branching)
            gain_sum += gains[column] * sets_average[column]
            n_gains += sets_average[column]

    best, best_ratio = NO_TEST, 0.0
    for column in range(n_columns if n_gains else 0):
        is_gainful = gains[column] >= gain_sum / n_gains - _GAIN_SLACK
        if is_gainful and ratios[column] > best_ratio + TOLERANCE:
            best, best_ratio = column, ratios[column]
    return best, cuts[best, 0], cuts[best, 1]


@inlined
def _score(
    keys: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    order: np.ndarray,
    is_category: bool,
    apart: np.ndarray,
    min_weight: float,
    sums: np.ndarray,
    touched: np.ndarray,
) -> tuple[bool, float, float, int, int]:
    """Score a column's best test, going through its runs of equal cells.

    Return whether it is allowed, its gain, the sum of `_w_log` over its branches (the missing
    cells count as one), and the ranks on either side of its cut.
    """
    left, right, left_terms, right_terms, run = sums[0], sums[1], sums[2], sums[3], sums[4]
    for label in range(len(left)):
        left[label] = right[label] = left_terms[label] = 0.0
    n_missing, missing, known, terms = 0, 0.0, 0.0, 0.0
    for i in range(len(keys)):
        is_missing = keys[i] == MISSING
        n_missing += is_missing
        missing += weights[i] * is_missing
        right[labels[i]] += weights[i] * (not is_missing)
    for label in range(len(left)):
        right_terms[label] = _w_log(right[label])
        known += right[label]
        terms += right_terms[label]
    before = _w_log(known) - terms
    if not is_category:
        min_weight = max(min_weight, min(0.1 * known / len(left), 25))
    min_weight -= TOLERANCE

    gain, branching, below, above = 0.0, 0.0, BY_CATEGORY, BY_CATEGORY
    n_choices, n_touched, left_weight, branch_terms = 0, 0, 0.0, 0.0
    for position in range(n_missing, len(order)):
        i = order[position]
        touched[n_touched] = labels[i]
        n_touched += run[labels[i]] == 0 and weights[i] > 0
        run[labels[i]] += weights[i]
        next_key = keys[order[position + 1]] if position + 1 < len(order) else MISSING
        if next_key == keys[i]:
            continue
        run_weight = 0.0
        for entry in range(n_touched):
            label = touched[entry]
            run_weight += run[label]
            if is_category:
                branch_terms += _w_log(run[label])
            else:
                left[label] += run[label]
                terms -= left_terms[label] + right_terms[label]
                left_terms[label] = _w_log(left[label])
                right_terms[label] = _w_log(right[label] - left[label])
                terms += left_terms[label] + right_terms[label]
            run[label] = 0.0
        n_touched = 0
        left_weight += run_weight
        if is_category:
            branching += _w_log(run_weight)
            n_choices += run_weight >= min_weight
        elif min(left_weight, known - left_weight) >= min_weight and next_key >= apart[keys[i]]:
            n_choices += 1
            sides = _w_log(left_weight) + _w_log(known - left_weight)
            if before - (sides - terms) > gain + TOLERANCE * (known + missing):
                gain, branching, below, above = before - (sides - terms), sides, keys[i], next_key

    if is_category:
        gain, is_allowed = before - (branching - branch_terms), n_choices >= 2
    else:
        gain -= np.log2(max(n_choices, 1))  # the bits that name the cut (Quinlan, 1996)
        is_allowed = gain > TOLERANCE * (known + missing)
    return is_allowed, gain, branching + _w_log(missing), below, above
