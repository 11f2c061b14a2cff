"""Whether a column holds numbers or dates, when some of its cells are neither.

A mask here has one entry for each of the column's distinct texts.
"""

import numpy as np

from adanb.io.cells import Values
from adanb.io.dates import DATE
from adanb.io.numbers import WrittenNumbers

DIGIT = r"\p{Nd}"
_NEARLY_ALL = 0.95
_FEW_NUMBERS = 10  # this many, beside `5+` or `more`, are a scale of categories
_FEW_STRAYS = 3


def are_numbers(
    values: Values, written: WrittenNumbers, fits: np.ndarray, filled: np.ndarray
) -> bool:
    """`fits` are the numbers in the column's usual unit; the other `filled` texts are strays."""
    strays = filled & ~fits
    n_numbers, n_strays = values.counts[fits].sum(), values.counts[strays].sum()
    if not n_numbers or not n_strays:
        return bool(n_numbers)
    nearly_all = n_numbers >= _NEARLY_ALL * (n_numbers + n_strays)
    mistyped = strays & values.matching(DIGIT)
    mostly_distinct = fits.sum() > 2 * n_strays and 2 * fits.sum() > n_numbers
    if fits.sum() <= _FEW_NUMBERS and not mostly_distinct:
        return bool(nearly_all and (values.counts[mistyped] == 1).all())
    mixed_units = written.readable[filled].all() and len(set(written.units[filled])) <= _FEW_STRAYS
    few_strays = strays.sum() <= max(_FEW_STRAYS, fits.sum() / 10)
    only_words = not mistyped.any() and n_strays < n_numbers
    return bool(nearly_all or mixed_units or few_strays or only_words)


def are_dates(values: Values, filled: np.ndarray) -> bool:
    shaped = filled & values.matching(DATE)
    n_dates, n_strays = shaped.sum(), (filled & ~shaped).sum()
    return bool(n_strays < n_dates and n_strays <= max(_FEW_STRAYS, n_dates / 4))
