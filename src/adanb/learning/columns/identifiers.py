"""Columns whose cells seldom recur: identifiers, which name a row, and free text."""

import re
from string import punctuation

import numpy as np
import pandas as pd

_THINGS = "customer|client|user|account|order|patient|passenger|employee|record|row|case|sample"
_IDENTIFIER_NAME = re.compile(
    rf"id( .*)?|.* id|[gu]?uid|({_THINGS}|serial|invoice|phone|sr|sl|s) ?(id|key|no|nr|num|number)"
    r"|sample code number|index|idx|key|no|nr|row|unnamed \d+|column 0|"
)
_FEWEST_ROWS = 10  # among fewer, any column may be all distinct
_NEARLY_ALL = 0.9
_MOST_SET_PHRASES = 100  # up to so many recurring sentences are the answers of a form
_FEWEST_WORDS = 2.5  # in a cell, on average
_WORD = re.compile(r"[^\W\d_][^\d_@/]*")
# Scripts with no spaces: Chinese and Japanese; Thai, Lao, Tibetan, Burmese and Khmer.
_SYLLABLES = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_LETTERS = re.compile("[\u0e00-\u109f\u1780-\u17ff]")
_UNSPACED = re.compile(f"{_SYLLABLES.pattern}|{_LETTERS.pattern}")


def numbers_identify(name: str, numbers: np.ndarray, first_column: bool, headed: bool) -> bool:
    """Distinct whole numbers may be measurements, so it takes a name or a plain row count."""
    counts_up = first_column and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())
    if counts_up and len(numbers) >= 2 * _FEWEST_ROWS:
        return True
    if not (headed and is_identifier_name(name)):
        return False
    numbers = numbers[~np.isnan(numbers)]
    return not (numbers % 1).any() and _distinct(len(pd.unique(numbers)), len(numbers))


def texts_identify(name: str, n_texts: int, n_cells: int, headed: bool) -> bool:
    plausible = n_cells >= _FEWEST_ROWS or (headed and is_identifier_name(name))
    return plausible and _distinct(n_texts, n_cells)


def are_free_text(sample: list[str], n_texts: int, n_cells: int) -> bool:
    """Whether a column with this `sample` of its distinct texts is prose, not names or codes."""
    if n_cells < _FEWEST_ROWS or n_texts <= min(n_cells / 2, _MOST_SET_PHRASES):
        return False
    text = " ".join(sample)
    words = (word.strip(punctuation) for word in _UNSPACED.sub(" ", text).split())
    # Names are capitalised, or in a script with no capitals: it takes twice as many such words.
    count = sum(1 if word.islower() else 0.5 for word in words if _WORD.fullmatch(word))
    count += len(_SYLLABLES.findall(text)) / 3 + len(_LETTERS.findall(text)) / 8
    return count >= _FEWEST_WORDS * len(sample)


def _distinct(n_values: int, n_cells: int) -> bool:
    return n_values > _NEARLY_ALL * n_cells


def is_identifier_name(name: str) -> bool:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    return bool(_IDENTIFIER_NAME.fullmatch(" ".join(words).lower()))
