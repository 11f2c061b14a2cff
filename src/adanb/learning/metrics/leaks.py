"""Columns that give the label away, such as one that is filled in after the outcome is known."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from adanb.learning.core.copies import find_copies, first_rows

# A column gives the label away if it leaves under this share of the mistakes made without it.
_MISTAKES_LEFT = 0.05
_LEAST_MISTAKES = 15  # made without it; fewer could vanish by chance
_LEAST_COVERAGE = 0.25  # of a class, for a column that is filled in or empty only there
_SCREENED_ROWS, _MOST_ROWS = 500, 50_000
_ADVICE = "If it is not known before the label is, leave it out with the drop setting."


def find_leaks(features: pd.DataFrame, labels: np.ndarray, classes: Sequence[Any]) -> list[str]:
    """Return a sentence on each column that gives the label away by its values or its gaps.

    `labels` are positions in `classes`.

    >>> labels = np.arange(100) % 2
    >>> table = pd.DataFrame({"age": np.arange(100) // 2, "left_on": np.where(labels, 7, np.nan)})
    >>> print(find_leaks(table, labels, ["stays", "leaves"])[0].partition(". ")[0])
    The column 'left_on' gives the label away: 100% of the rows where it is filled in are 'leaves'
    """
    rows = np.random.default_rng(0).permutation(len(labels))[:_MOST_ROWS]
    labels = np.asarray(labels, dtype=np.int64)
    screened, distinct, sentences = rows[:_SCREENED_ROWS], None, []
    for name, column in features.items():
        cells = column.to_numpy() if column.dtype.kind in "fiub" else column.array
        how = _by_gaps(pd.isna(cells)[rows], labels[rows], classes)
        if not how and _is_worth_a_look(*_count_mistakes(cells[screened], labels[screened])):
            if distinct is None:  # any column tells the label of a row whose copy it has seen
                distinct = rows[first_rows(find_copies(features.iloc[rows]))]
            how = _by_values(cells[distinct], labels[distinct])
        if how:
            sentences.append(f"The column {str(name)!r} gives the label away: {how}. {_ADVICE}")
    return sentences


def _by_gaps(is_missing: np.ndarray, labels: np.ndarray, classes: Sequence[Any]) -> str:
    if not is_missing.any():
        return ""
    sizes = np.bincount(labels)
    for state, chosen in ("filled in", ~is_missing), ("empty", is_missing):
        counts = np.bincount(labels[chosen], minlength=len(sizes))
        label, rows = int(counts.argmax()), counts.sum()
        by_chance = rows * (1 - sizes[label] / len(labels))
        is_widespread = counts[label] >= _LEAST_COVERAGE * sizes[label]
        if is_widespread and _gives_away(rows - counts[label], by_chance):
            share = _percent(counts[label], rows)
            return f"{share} of the rows where it is {state} are {str(classes[label])!r}"
    return ""


def _by_values(cells: Any, labels: np.ndarray) -> str:
    mistakes, by_guessing = _count_mistakes(cells, labels)
    if not _gives_away(mistakes, by_guessing):
        return ""
    share = _percent(len(labels) - mistakes, len(labels))
    return f"its value alone tells the label of {share} of rows"


def _gives_away(mistakes: float, without_it: float) -> bool:
    return without_it >= _LEAST_MISTAKES and mistakes <= _MISTAKES_LEFT * without_it


def _is_worth_a_look(mistakes: int, by_guessing: int) -> bool:
    return mistakes <= by_guessing / 2 + _LEAST_MISTAKES


def _count_mistakes(cells: Any, labels: np.ndarray) -> tuple[int, int]:
    """Return the mistakes of telling labels from one column, and of guessing the commonest.

    Each half of the rows is told by the other: a row gets the commonest label of its value or,
    if the other half lacks that value, of the next in order.
    """
    codes, _ = pd.factorize(cells, sort=cells.dtype.kind in "fiumM")
    n_classes, mistakes = labels.max() + 1, 0
    for half in range(2 if len(labels) > 1 else 0):
        known, asked = slice(half, None, 2), slice(1 - half, None, 2)
        pairs, counts = np.unique(codes[known] * n_classes + labels[known], return_counts=True)
        commonest_first = pairs[np.lexsort((-counts, pairs // n_classes))]
        values, first = np.unique(commonest_first // n_classes, return_index=True)
        place = np.searchsorted(values, codes[asked]).clip(max=len(values) - 1)
        mistakes += int((commonest_first[first][place] % n_classes != labels[asked]).sum())
    return mistakes, int(len(labels) - np.bincount(labels).max())


def _percent(part: int, whole: int) -> str:
    return f"{1000 * part // whole / 10:g}%"
