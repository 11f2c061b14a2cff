"""Choosing a training column's type.

A mask here has one entry for each of the column's distinct texts.
"""

import numpy as np
import pyarrow as pa

from adanb._utils.errors import InputError
from adanb.learning.columns import dates
from adanb.learning.columns.categories import to_categories, to_texts
from adanb.learning.columns.conversion import DIGIT, Converted, Converter, is_stored_date
from adanb.learning.columns.identifiers import are_free_text, texts_identify
from adanb.learning.columns.missing import missing_numbers, missing_texts
from adanb.learning.columns.numbers import WrittenNumbers, may_be_choices, may_be_number
from adanb.learning.columns.schema import Column, Kind
from adanb.learning.columns.values import Values, sample_of

IDENTIFIER = "an identifier"
_NEARLY_ALL = 0.95
_FEW_NUMBERS = 10  # this many, beside `5+` or `more`, are a scale of categories
_FEW_STRAYS = 3


class NotAFeature(Exception):
    """A column that no model should learn from. The message says what it is."""


class ColumnTyper(Converter):
    """Types and converts the columns of one training table."""

    def fit(
        self, name: str, cells: pa.ChunkedArray, kind: Kind | None = None, headed: bool = True
    ) -> tuple[Column, Converted]:
        """Convert a column, to `kind` if the user chose one; or raise `NotAFeature`."""
        if pa.types.is_nested(cells.type) and not pa.types.is_union(cells.type):
            raise NotAFeature("lists or records")
        column = Column(name, kind or "number", lenient=kind is not None)
        if kind is None and pa.types.is_dictionary(cells.type):
            column.kind = "category"
        numbers = self.plain(cells) if column.kind == "number" else None
        if kind in (None, "date") and is_stored_date(cells):
            column.kind, numbers = "date", dates.elapsed(cells.to_pandas())
            column.first_year = dates.century_around(numbers)
        if numbers is None or np.isnan(numbers).all():  # `none` and `unknown` alone are categories
            values = Values.of(cells)
            numbers = self._fit_written(column, values) if column.is_numeric else None
            if numbers is None:
                return self._fit_texts(name, values, kind, headed, _unused(cells))
        if np.isnan(numbers).all():
            raise InputError(f"`types` makes {name!r} a {kind}, but none of its cells is one.")
        column.span = [float(np.nanmin(numbers)), float(np.nanmax(numbers))]
        return column, numbers

    def _fit_written(self, column: Column, values: Values) -> np.ndarray | None:
        """Read a column as dates or numbers, if it is one or the other."""
        free = not column.lenient
        if free and not any(map(may_be_numeric, values.sample)):
            return None
        filled = ~missing_numbers(values, self.markers)
        if column.kind == "date" or (free and _are_dates(values, filled)):
            column.kind = "date"
            return self._dates(column, values, filled, learning=True)
        written = WrittenNumbers.of(values)
        column.unit = written.usual_unit(values.counts)
        fits = written.in_unit(column.unit) & filled
        if not free or _are_numbers(values, written, fits, filled):
            if free and self._are_choices(column, values):
                return None
            return self._numbers(column, values, written, fits, filled, learning=True)
        if 2 * values.counts[fits].sum() > values.counts[filled].sum():
            stray = self._first(values, filled & ~fits)
            self.notes.append(f"{column.name!r} is not numeric because of cells like {stray}.")
        return None

    def _are_choices(self, column: Column, values: Values) -> bool:
        with_commas = values.matching(",")
        if not may_be_choices(values.chosen(with_commas)) or values.matching(r"\d\.\d").any():
            return False
        if self.decimal == "." or values.matching(",.*,|, ").any():
            return True
        if self.decimal is None and self.separator != ";":
            raise InputError(
                f"{self._first(values, with_commas)} of {column.name!r} could be a list of choices "
                f"or a number: set `types` to {{{column.name!r}: category}}, or `decimal` to ','."
            )
        return False

    def _fit_texts(
        self, name: str, values: Values, kind: Kind | None, headed: bool, unused: list[str]
    ) -> tuple[Column, Converted]:
        missing = missing_texts(values, self.markers)
        n_texts, n_cells = int((~missing).sum()), int(values.counts[~missing].sum())
        sample = sample_of(values.array.filter(~missing)).to_pylist()
        if kind == "text" or (kind is None and are_free_text(sample, n_texts, n_cells)):
            return Column(name, "text"), to_texts(values, missing)
        if kind is None and not n_cells:
            raise NotAFeature("empty")
        if kind is None and texts_identify(name, n_texts, n_cells, headed):
            raise NotAFeature(IDENTIFIER)
        categories = to_categories(values, missing)
        if unused:
            categories = categories.add_categories(sorted({*unused} - {*categories.categories}))
        known = categories.categories.tolist()
        return Column(name, "category", known, complete=not missing.any()), categories


def may_be_numeric(text: str) -> bool:
    return may_be_number(text) or dates.may_be_date(text)


def _are_numbers(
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


def _are_dates(values: Values, filled: np.ndarray) -> bool:
    shaped = filled & values.matching(dates.DATE)
    n_dates, n_strays = shaped.sum(), (filled & ~shaped).sum()
    return bool(n_strays < n_dates and n_strays <= max(_FEW_STRAYS, n_dates / 4))


def _unused(cells: pa.ChunkedArray) -> list[str]:
    """Return the categories that the file declares and no row has. C4.5 gives each a branch."""
    if not pa.types.is_dictionary(cells.type):
        return []
    declared = {value for chunk in cells.chunks for value in chunk.dictionary.to_pylist()}
    return [value for value in declared - set(cells.unique().to_pylist()) if isinstance(value, str)]
