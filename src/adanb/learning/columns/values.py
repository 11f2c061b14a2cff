"""A column's cells as they were typed, before the column has a type."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from adanb._utils.wording import quoted

_SAMPLE_TEXTS = 200


def column_of(cells: Sequence[Any]) -> pa.ChunkedArray:
    """Return Python values as a column, in which numbers stay numbers. None is a missing cell.

    Numbers beside other values make a union of texts and numbers.
    """
    kinds = set(map(type, cells)) - {type(None)}
    if timedelta in kinds:
        return column_of([c / timedelta(days=1) if type(c) is timedelta else c for c in cells])
    if kinds == {list}:
        with suppress(pa.ArrowException):
            return pa.chunked_array([cells])
    if kinds and kinds <= {int, float}:
        for kind in (pa.int64(), pa.float64()):
            with suppress(pa.ArrowInvalid, OverflowError):
                return pa.chunked_array([pa.array(cells).cast(kind)])
    texts = pa.array(map(cell_text, cells), pa.string())
    if float not in kinds:
        return pa.chunked_array([texts])
    numbers = pa.array(cell if type(cell) is float else None for cell in cells)
    chosen = numbers.is_valid().cast(pa.int8())
    return pa.chunked_array([pa.UnionArray.from_sparse(chosen, [texts, numbers])])


def cell_text(cell: Any) -> str:
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return "" if cell is None else str(cell)


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return any column as text, with a missing cell empty."""
    if pa.types.is_union(column.type):
        column = pa.chunked_array([column.combine_chunks().field(0)])
    elif pa.types.is_boolean(column.type):
        column = pc.if_else(column, "True", "False")
    elif pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    try:
        column = column.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # lists, structs, raw bytes
        cells = [None if cell is None else str(cell) for cell in column.to_pylist()]
        column = pa.chunked_array([cells], pa.string())
    return column.fill_null("") if column.null_count else column


@dataclass
class Values:
    """A column as its distinct texts, so that each is examined once however many rows hold it."""

    array: pa.Array  # tidied, so two may be equal
    codes: np.ndarray  # (n_rows,), positions in `array`
    counts: np.ndarray  # (n_texts,)
    stored_as_number: np.ndarray  # (n_texts,), so the point in the text is a decimal point
    declared: bool  # the file lists the values, so none stands for a missing cell

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> Self:
        encoded = as_text(column).cast(pa.large_string()).combine_chunks().dictionary_encode()
        texts = pc.utf8_trim_whitespace(encoded.dictionary)
        odd = pc.match_substring_regex(texts, r"[^ -~]|  ")
        if odd.true_count:
            tidied = pa.array(map(tidy, texts.filter(odd).to_pylist()), texts.type)
            texts = pc.replace_with_mask(texts, odd, tidied)
        codes = encoded.indices.to_numpy()
        stored_as_number = np.zeros(len(texts), dtype=bool)
        if pa.types.is_union(column.type):
            stored_as_number[codes[np.array(column.combine_chunks().field(1).is_valid())]] = True
        counts = np.bincount(codes, minlength=len(texts))
        return cls(texts, codes, counts, stored_as_number, pa.types.is_dictionary(column.type))

    @cached_property
    def texts(self) -> list[str]:
        return list(self.array.to_pylist())

    @cached_property
    def sample(self) -> list[str]:
        return list(sample_of(self.array).to_pylist())

    def chosen(self, mask: np.ndarray) -> list[str]:
        return list(self.array.filter(mask).to_pylist())

    def matching(self, pattern: str) -> np.ndarray:
        return np.array(pc.match_substring_regex(self.array, pattern))

    def among(self, texts: Iterable[str], any_case: bool = False) -> np.ndarray:
        """With `any_case`, give `texts` in lower case."""
        own = pc.ascii_lower(self.array) if any_case else self.array
        return np.array(pc.is_in(own, pa.array(list(texts), own.type)))

    def first(self, chosen: np.ndarray, row_numbers: np.ndarray) -> str:
        """Point a message at the first cell that holds one of the `chosen` texts."""
        row = chosen[self.codes].argmax()
        return f"{quoted([self.array[self.codes[row]].as_py()])} in row {row_numbers[row]}"


def sample_of(texts: Any) -> Any:
    """Return a few of `texts`, from their whole length, since a file may be sorted."""
    return texts[:: 1 + len(texts) // _SAMPLE_TEXTS]


def tidy(text: str) -> str:
    """Remove the differences that a reader cannot see: padding, and how accents are stored."""
    return " ".join(unicodedata.normalize("NFC", re.sub("[\0\u200b\ufeff]", "", text)).split())


def fold(name: str) -> str:
    return tidy(name).casefold()
