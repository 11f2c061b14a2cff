"""Rows that repeat. A model that has seen a row's copy knows its label, right or wrong.

Equal rows are *copies* unless chance explains them, as in a table of a few coarse columns. A
row's chance matches are the number of rows times the product of its cells' shares of their
columns. It is a copy if that is under a tenth of the share of distinct rows that do repeat.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from adanb._utils.wording import counted
from adanb.learning.core.hashing import (
    AnyTable,
    column_factors,
    hash_cells,
    hash_numbers,
    hash_rows,
    hash_sparse,
    number_hashes,
    scramble,
)

_MOST_BY_CHANCE = 0.1
_HASHES_COUNTED = 10_000


def find_copies(table: AnyTable, hashes: np.ndarray | None = None) -> np.ndarray:
    """Return each row's item, numbered from 0 as they first occur. Copies share one."""
    items, distinct = number_hashes(hash_rows(table) if hashes is None else hashes)
    if len(distinct) == len(items):
        return items
    firsts, is_repeated = first_rows(items), np.bincount(items) > 1
    in_doubt = np.flatnonzero(is_repeated)
    matches = np.full(len(in_doubt), len(items) / (_MOST_BY_CHANCE * is_repeated.mean()))
    for cells, n_terms in _columns(table, firsts):
        codes = pd.factorize(cells)[0]
        shares = np.bincount(codes)[codes[in_doubt]] / len(firsts)
        matches *= shares if n_terms is None else shares ** np.maximum(n_terms[in_doubt], 1)
        in_doubt, matches = in_doubt[matches >= 1], matches[matches >= 1]
        if not len(in_doubt):
            return items
    by_chance = np.isin(items, in_doubt)
    return pd.factorize(np.where(by_chance, len(items) + np.arange(len(items)), items))[0]


def group_copies(table: AnyTable, groups: Any = None) -> Any:
    """Return codes that keep both copies and `groups` together; `groups` if there is no copy."""
    items = find_copies(table)
    n_items = items.max() + 1
    if n_items == len(items):
        return groups
    if groups is None:
        return items
    from scipy.sparse import coo_array, csgraph  # late, since few tables need it

    codes = n_items + pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
    links = coo_array((np.ones(len(items)), (items, codes)), shape=(codes.max() + 1,) * 2)
    return csgraph.connected_components(links, directed=False)[1][items]


def describe_copies(table: AnyTable, labels: np.ndarray) -> list[str]:
    """Return a sentence that counts the copies and their conflicts, if there are any."""
    items = find_copies(table)
    firsts = first_rows(items)
    if not (n_copies := len(items) - len(firsts)):
        return []
    conflicts = np.unique(items[labels != labels[firsts][items]])
    return [
        f"Copies: {counted(n_copies, 'row')} of {len(items):,} repeat{'s' * (n_copies == 1)} "
        f"another. Labels conflict in {len(conflicts):,} of the "
        f"{counted(int((np.bincount(items) > 1).sum()), 'set')} of equal rows."
    ]


def find_annotator_column(frame: pd.DataFrame, labels: np.ndarray) -> str | None:
    """Return a column without which most rows are copies, some with conflicting labels."""
    hashes = hash_rows(frame)
    n_items, factors = find_copies(frame, hashes).max() + 1, column_factors(frame.shape[1])
    for position, (cells, _) in enumerate(_columns(frame, slice(None))):
        others = hashes - scramble(cells) * factors[position]
        if frame.shape[1] > 1 and _about_distinct(others) <= 0.6 * n_items:
            items = find_copies(frame.drop(columns=frame.columns[position]), others)
            has_conflicts = (labels != labels[first_rows(items)][items]).any()
            recurs = 2 * len(pd.unique(cells)) <= len(frame)
            if 2 * (items.max() + 1) <= n_items and recurs and has_conflicts:
                return str(frame.columns[position])
    return None


def _about_distinct(hashes: np.ndarray) -> int:
    """Estimate the number of distinct hashes from the lowest, which are a fair sample."""
    step = 1 + len(hashes) // _HASHES_COUNTED
    return step * len(pd.unique(hashes[hashes <= np.iinfo(np.uint64).max // step]))


def first_rows(items: np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
    """Return each item's first row, or its first `among` some. With none, it is `len(items)`."""
    firsts = np.full(items.max() + 1, len(items))
    if among is None:
        np.minimum.at(firsts, items, np.arange(len(items)))
    else:
        np.minimum.at(firsts, items[among], among)
    return firsts


def _columns(table: AnyTable, rows: Any) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
    """Yield each column's hashed cells and, for free text, the number of terms in each."""
    if isinstance(table, pd.DataFrame):
        for _, column in table.items():
            column = column.iloc[rows]
            is_text = isinstance(column.dtype, pd.StringDtype)
            n_terms = column.str.count(" ").fillna(0).to_numpy() + 1 if is_text else None
            yield hash_cells(column), n_terms
        return
    if table.sparse is not None:
        yield hash_sparse(table.sparse)[rows], np.diff(table.sparse.indptr)[rows]
    for column in table.values.T:
        yield hash_numbers(column[rows]), None
