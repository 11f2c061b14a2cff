"""Rows as 64 bits each, by which equal ones are found."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from adanb._utils.arrays import slices

if TYPE_CHECKING:
    from adanb.learning.core.features import Features

AnyTable: TypeAlias = "pd.DataFrame | Features"

_ODD = np.uint64(0x9E3779B97F4A7C15)
_CELLS_PER_BLOCK = 100_000
_ROWS_WORTH_A_KERNEL = 1_000_000


def hash_rows(table: AnyTable) -> np.ndarray:
    """Return 64 bits for each row, which depend on its cells alone."""
    if isinstance(table, pd.DataFrame):
        hashes = np.zeros(len(table), dtype=np.uint64)
        for factor, (_, column) in zip(column_factors(table.shape[1]), table.items(), strict=True):
            # pandas is slow to slice, and would hash all of a column's categories for each block.
            if len(column) > _CELLS_PER_BLOCK and column.dtype.kind in "fiub":
                for rows in slices(len(column), _CELLS_PER_BLOCK):
                    hashes[rows] += scramble(hash_cells(column.iloc[rows])) * factor
            else:
                hashes += scramble(hash_cells(column)) * factor
        return hashes
    values, factors = table.values, column_factors(table.values.shape[1])
    blocks = (values[rows] for rows in slices(len(values), 1 + _CELLS_PER_BLOCK // len(factors)))
    hashes = np.concatenate(
        [np.einsum("ij,j->i", scramble(hash_numbers(b)), factors) for b in blocks]
    )
    return hashes if table.sparse is None else hashes + hash_sparse(table.sparse)


def hash_cells(column: pd.Series) -> np.ndarray:
    """Return 64 bits for each cell. 1 and 1.0 get the same, as do a text and its category."""
    if column.dtype.kind in "fiub":
        return hash_numbers(column.to_numpy(np.float64, na_value=np.nan))
    return pd.util.hash_pandas_object(column, index=False).to_numpy()


def scramble(bits: np.ndarray) -> np.ndarray:
    """Spread every bit of 64 over all the others."""
    bits = (bits ^ (bits >> np.uint64(32))) * _ODD
    bits ^= bits >> np.uint64(29)
    bits *= _ODD
    return bits ^ (bits >> np.uint64(32))


def column_factors(n_columns: int) -> np.ndarray:
    return scramble(np.arange(1, n_columns + 1, dtype=np.uint64)) | np.uint64(1)


def hash_numbers(numbers: np.ndarray) -> np.ndarray:
    numbers = np.add(numbers, 0.0, dtype=np.float64)  # -0.0 becomes 0.0
    numbers[np.isnan(numbers)] = np.nan
    return numbers.view(np.uint64)


def hash_sparse(sparse: Any) -> np.ndarray:
    terms = scramble(hash_numbers(sparse.data)) * column_factors(sparse.shape[1])[sparse.indices]
    return np.diff(np.append(np.uint64(0), np.cumsum(terms))[sparse.indptr])


def number_hashes(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a number for each row's hash, as they first occur, and the distinct hashes."""
    if len(hashes) < _ROWS_WORTH_A_KERNEL:
        return pd.factorize(hashes)
    from adanb.learning.core.hash_table import factorize  # late, as it imports numba

    return factorize(hashes)
