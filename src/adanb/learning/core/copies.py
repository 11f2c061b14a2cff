"""Rows that repeat. A model that has seen a row's copy knows its label, right or wrong.

Equal rows are *copies* unless chance explains them, as in a table of a few coarse columns. A
row's chance matches are the number of rows times the product of its cells' shares of their
columns. It is a copy if that is under a tenth of the share of distinct rows that do repeat.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from adanb._utils.wording import counted

if TYPE_CHECKING:
    from adanb.learning.core.features import Features

AnyTable: TypeAlias = "pd.DataFrame | Features"

_MOST_BY_CHANCE = 0.1
_ODD = np.uint64(0x9E3779B97F4A7C15)
_CELLS_PER_BLOCK = 100_000


def find_copies(table: AnyTable, hashes: np.ndarray | None = None) -> np.ndarray:
    """Return each row's item, numbered from 0 as they first occur. Copies share one."""
    items, distinct = pd.factorize(hash_rows(table) if hashes is None else hashes)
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
    n_items, factors = find_copies(frame, hashes).max() + 1, _factors(frame.shape[1])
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
    step = 1 + len(hashes) // _CELLS_PER_BLOCK
    return step * len(pd.unique(hashes[hashes <= np.iinfo(np.uint64).max // step]))


def first_rows(items: np.ndarray) -> np.ndarray:
    """Return the first row of each item, for items that are numbered from 0 without gaps."""
    firsts = np.full(items.max() + 1, len(items))
    np.minimum.at(firsts, items, np.arange(len(items)))
    return firsts


def hash_rows(table: AnyTable) -> np.ndarray:
    """Return 64 bits for each row, which depend on its cells alone."""
    if isinstance(table, pd.DataFrame):
        hashes = np.zeros(len(table), dtype=np.uint64)
        columns = _columns(table, slice(None))
        for factor, (cells, _) in zip(_factors(table.shape[1]), columns, strict=True):
            for start in range(0, len(cells), _CELLS_PER_BLOCK):
                block = slice(start, start + _CELLS_PER_BLOCK)
                hashes[block] += scramble(cells[block]) * factor
        return hashes
    values, factors = table.values, _factors(table.values.shape[1])
    step = max(_CELLS_PER_BLOCK // len(factors), 1)
    blocks = (values[start : start + step] for start in range(0, len(values), step))
    hashes = np.concatenate([np.einsum("ij,j->i", scramble(_bits(b)), factors) for b in blocks])
    return hashes if table.sparse is None else hashes + _hash_sparse(table.sparse)


def hash_cells(column: pd.Series) -> np.ndarray:
    """Return 64 bits for each cell. 1 and 1.0 get the same, as do a text and its category."""
    if column.dtype.kind in "fiub":
        return _bits(column.to_numpy(np.float64, na_value=np.nan))
    return pd.util.hash_pandas_object(column, index=False).to_numpy()


def scramble(bits: np.ndarray) -> np.ndarray:
    """Spread every bit of 64 over all the others."""
    bits = (bits ^ (bits >> np.uint64(32))) * _ODD
    bits ^= bits >> np.uint64(29)
    bits *= _ODD
    return bits ^ (bits >> np.uint64(32))


def _factors(n_columns: int) -> np.ndarray:
    return scramble(np.arange(1, n_columns + 1, dtype=np.uint64)) | np.uint64(1)


def _bits(numbers: np.ndarray) -> np.ndarray:
    numbers = np.add(numbers, 0.0, dtype=np.float64)  # -0.0 becomes 0.0
    numbers[np.isnan(numbers)] = np.nan
    return numbers.view(np.uint64)


def _hash_sparse(sparse: Any) -> np.ndarray:
    terms = scramble(_bits(sparse.data)) * _factors(sparse.shape[1])[sparse.indices]
    return np.diff(np.append(np.uint64(0), np.cumsum(terms))[sparse.indptr])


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
        yield _hash_sparse(table.sparse)[rows], np.diff(table.sparse.indptr)[rows]
    for column in table.values.T:
        yield _bits(column[rows]), None
