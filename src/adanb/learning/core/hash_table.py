"""`pd.factorize` for millions of hashes, whose table outgrows the cache. This one fetches ahead."""

import numpy as np

from adanb.learning.jit.decorators import int64, lean_kernel
from adanb.learning.jit.intrinsics import prefetch

_ROWS_AHEAD = 16


def factorize(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a number for each hash, counting as they first occur, and the distinct hashes."""
    codes, distinct = np.empty(len(hashes), dtype=np.int64), np.empty_like(hashes)
    table = np.zeros(1 << (3 * len(hashes) // 2).bit_length(), dtype=np.uint32)
    return codes, distinct[: _fill(hashes, table, codes, distinct)]


@lean_kernel
def _fill(hashes: np.ndarray, table: np.ndarray, codes: np.ndarray, distinct: np.ndarray) -> int:
    """A place in `table` holds one more than a code, or 0. A hash takes the first that is free."""
    last, n_distinct = len(table) - 1, 0
    for i in range(len(hashes)):
        if i + 2 * _ROWS_AHEAD < len(hashes):
            prefetch(table, int64(hashes[i + 2 * _ROWS_AHEAD]) & last)
            prefetch(distinct, int64(table[int64(hashes[i + _ROWS_AHEAD]) & last]))
        place = int64(hashes[i]) & last
        while table[place] and distinct[table[place] - 1] != hashes[i]:
            place = (place + 1) & last
        if not table[place]:
            distinct[n_distinct] = hashes[i]
            table[place] = n_distinct = n_distinct + 1
        codes[i] = table[place] - 1
    return n_distinct
