"""Columns that name a row instead of describing it."""

import re

import numpy as np
import pandas as pd

from adanb.io.cells import Values

_THINGS = "customer|client|user|account|order|patient|passenger|employee|record|row|case|sample"
_IDENTIFIER_NAME = re.compile(
    rf"id( .*)?|.* id|[gu]?uid|({_THINGS}|serial|invoice|phone|sr|sl|s) ?(id|key|no|nr|num|number)"
    r"|sample code number|index|idx|key|no|nr|row|unnamed \d+|index level \d+|column 0|"
)
_FEWEST_ROWS = 10  # among fewer, any column may be all distinct
_NEARLY_ALL = 0.9


def numbers_identify(name: str, numbers: np.ndarray, first_column: bool, headed: bool) -> bool:
    """Distinct whole numbers may be measurements, so it takes a name or a plain row count."""
    counts_up = first_column and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())
    if counts_up and len(numbers) >= 2 * _FEWEST_ROWS:
        return True
    if not (headed and _is_identifier_name(name)):
        return False
    numbers = numbers[~np.isnan(numbers)]
    return not (numbers % 1).any() and _distinct(len(pd.unique(numbers)), len(numbers))


def why_not_categories(name: str, values: Values, missing: np.ndarray, headed: bool) -> str | None:
    """Say what a text column is, if too few of its texts recur to learn from."""
    n_texts, n_cells = int((~missing).sum()), int(values.counts[~missing].sum())
    if not n_cells:
        return "empty"
    if 2 * n_texts <= n_cells:
        return None
    if n_cells >= _FEWEST_ROWS and np.mean([text.count(" ") for text in values.sample]) >= 3:
        return "free text"
    plausible = n_cells >= _FEWEST_ROWS or (headed and _is_identifier_name(name))
    return "an identifier" if plausible and _distinct(n_texts, n_cells) else None


def _distinct(n_values: int, n_cells: int) -> bool:
    return n_values > _NEARLY_ALL * n_cells


def _is_identifier_name(name: str) -> bool:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    return bool(_IDENTIFIER_NAME.fullmatch(" ".join(words).lower()))
