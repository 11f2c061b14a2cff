"""Choosing each column's type, and converting its cells."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from adanb._utils.errors import InputError
from adanb.io import dates
from adanb.io.categories import to_categories, to_known_categories
from adanb.io.cells import Cells, Values, counted, quoted
from adanb.io.guessing import DIGIT, are_dates, are_numbers
from adanb.io.identifiers import numbers_identify, why_not_categories
from adanb.io.missing import missing_numbers, missing_texts
from adanb.io.numbers import WrittenNumbers, is_currency, may_be_numbers, plain_numbers
from adanb.io.schema import Column
from adanb.io.settings import Kind

Converted: TypeAlias = np.ndarray | pd.Categorical


class NotAFeature(Exception):
    """A column that no model should learn from. The message says what it is."""


@dataclass
class ColumnReader:
    """Converts the columns of one file."""

    cells: Cells
    decimal: str | None  # for numbers such as 1.234, which read either way
    date_order: str | None
    markers: list[str] | None
    notes: list[str] = field(default_factory=list)

    @cached_property
    def _plain_columns(self) -> list[np.ndarray | None]:
        """Each column as bare numbers, if it is that. Arrow converts them side by side."""
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            return list(pool.map(self._plain, self.cells.columns))

    def learn(self, position: int, kind: Kind | None) -> tuple[Column, Converted]:
        """Convert a training column, to `kind` if the user chose one; or raise `NotAFeature`."""
        name, cells = self.cells.names[position], self.cells.columns[position]
        if pa.types.is_nested(cells.type):
            raise NotAFeature("lists or records")
        column = Column(name, kind or "number", lenient=kind is not None)
        if kind is None and pa.types.is_dictionary(cells.type):
            column.kind = "category"
        numbers = self._plain_columns[position] if column.kind == "number" else None
        if numbers is None or np.isnan(numbers).all():  # `none` and `unknown` alone are categories
            values = Values.of(cells)
            numbers = None if column.kind == "category" else self._learn_written(column, values)
            if numbers is None:
                return self._learn_categories(name, values, column.lenient, _unused(cells))
        if np.isnan(numbers).all():
            raise InputError(f"`types` makes {name!r} a {kind}, but none of its cells is one.")
        if kind is None and numbers_identify(name, numbers, position == 0, self._headed):
            raise NotAFeature("an identifier")
        return column, numbers

    @property
    def _headed(self) -> bool:
        return self.cells.header is not None

    def _learn_written(self, column: Column, values: Values) -> np.ndarray | None:
        """Read a column as dates or numbers, if it is one or the other."""
        free = not column.lenient
        if free and not (may_be_numbers(values) or dates.may_be_dates(values)):
            return None
        filled = ~missing_numbers(values, self.markers)
        if column.kind == "date" or (free and are_dates(values, filled)):
            column.kind = "date"
            return self._dates(column, values, filled, learning=True)
        written = WrittenNumbers.of(values)
        column.unit = written.usual_unit(values.counts)
        fits = written.in_unit(column.unit) & filled
        if not free or are_numbers(values, written, fits, filled):
            return self._numbers(column, values, written, fits, filled, learning=True)
        if 2 * values.counts[fits].sum() > values.counts[filled].sum():
            stray = self._first(values, filled & ~fits)
            self.notes.append(f"{column.name!r} is not numeric because of cells like {stray}.")
        return None

    def _learn_categories(
        self, name: str, values: Values, wanted: bool, unused: list[str]
    ) -> tuple[Column, Converted]:
        missing = missing_texts(values, self.markers)
        if not wanted and (reason := why_not_categories(name, values, missing, self._headed)):
            raise NotAFeature(reason)
        categories = to_categories(values, missing)
        if unused:
            categories = categories.add_categories(sorted({*unused} - {*categories.categories}))
        return Column(name, "category", categories.categories.tolist()), categories

    def convert(self, position: int, column: Column) -> Converted:
        """Convert new cells to a training column's type."""
        cells = self.cells.columns[position]
        if column.kind == "number" and (numbers := self._plain(cells)) is not None:
            if column.unit == "%" and 2 * (numbers > 1).sum() > np.isfinite(numbers).sum():
                raise InputError(f"{column.name!r} had percentages in training: add the % signs.")
            return numbers
        values = Values.of(cells)
        if column.kind == "category":
            missing = missing_texts(values, self.markers)
            categories = to_known_categories(values, missing, column.categories)
            if len(unseen := categories.categories[len(column.categories) :]):
                self.notes.append(f"{column.name!r} has values new to the model: {quoted(unseen)}.")
            return categories
        filled = ~missing_numbers(values, self.markers)
        if column.kind == "date":
            return self._dates(column, values, filled, learning=False)
        written = WrittenNumbers.of(values)
        unit = written.usual_unit(values.counts)
        # A spreadsheet's number format adds these to the same numbers.
        formatted = not column.unit and (unit == "%" or is_currency(unit))
        fits = written.in_unit(unit if formatted else column.unit) & filled
        fits |= written.readable & (written.units == "") & (column.unit != "%") & filled
        return self._numbers(column, values, written, fits, filled, learning=False)

    def _first(self, values: Values, chosen: np.ndarray) -> str:
        return values.first(chosen, self.cells.row_numbers)

    def _plain(self, cells: pa.ChunkedArray) -> np.ndarray | None:
        mark = self.decimal or ("." if self.cells.separator in (",", None) else None)
        numbers = plain_numbers(cells, mark)
        if numbers is None:
            return None
        if self.markers:  # such as -999
            marked = np.isin(numbers, pd.to_numeric(self.markers, errors="coerce"))
            numbers = np.where(marked, np.nan, numbers)
        return _narrowed(numbers)

    def _numbers(
        self,
        column: Column,
        values: Values,
        written: WrittenNumbers,
        fits: np.ndarray,
        filled: np.ndarray,
        learning: bool,
    ) -> np.ndarray:
        mark = written.own_mark(values.counts * fits) or self.decimal
        if mark is None:
            point, comma = written.by_mark.values()
            unclear = fits & (point != comma) & ~np.isnan(point + comma)
            # Outside semicolon files, a point on every number is a decimal point.
            if self.cells.separator != ";" and (unclear == fits).all():
                unclear &= values.matching(",")
            if self.cells.separator != "," and unclear.any():
                raise InputError(
                    f"{self._first(values, unclear)} of {column.name!r} could have a "
                    "decimal mark or a thousands separator: set `decimal` to '.' or ','."
                )
        numbers = np.where(fits, written.by_mark[mark or "."], np.nan)
        self._check_strays(column, values, filled & np.isnan(numbers), learning)
        return _narrowed(numbers[values.codes])

    def _dates(
        self, column: Column, values: Values, filled: np.ndarray, learning: bool
    ) -> np.ndarray:
        texts = values.array.to_pandas()
        proven, unclear = dates.find_order(texts)
        order = self.date_order or proven or column.date_order
        if order is None and unclear.any():
            raise InputError(
                f"the date {self._first(values, unclear.to_numpy())} of {column.name!r} "
                "reads two ways: set `date_order` to day-first or month-first."
            )
        if learning:
            column.date_order = order
        days = dates.to_days(texts, order)
        if (unread := filled & np.isnan(days)).any() and (column.lenient or not learning):
            days[unread] = dates.to_days_loosely(texts[unread])
        days[~filled] = np.nan
        self._check_strays(column, values, filled & np.isnan(days), learning)
        return days[values.codes]

    def _check_strays(
        self, column: Column, values: Values, strays: np.ndarray, learning: bool
    ) -> None:
        """Let a word stand for a missing cell, but never a mistyped number or date."""
        if not strays.any():
            return
        if learning:
            refused = strays & values.matching(DIGIT)
            column.strays = [] if column.lenient else values.chosen(strays)
            advice = (
                f"correct it, or set `types` to {{{column.name!r}: {column.kind}}} to read such "
                "cells as missing, or to category"
            )
        else:
            refused = strays & ~values.among(column.strays)
            advice = "correct it, or leave the cell empty"
        if refused.any() and not column.lenient:
            stray = self._first(values, refused)
            raise InputError(
                f"{stray} does not fit the {column.kind}s in {column.name!r}: {advice}."
            )
        self.notes.append(
            f"Read {counted(values.counts[strays].sum(), 'cell')} of {column.name!r} as missing, "
            f"such as {self._first(values, strays)}."
        )


def _narrowed(numbers: np.ndarray) -> np.ndarray:
    """Return whole numbers as integers, and infinities as missing."""
    if numbers.dtype.kind == "i":
        return numbers
    with np.errstate(invalid="ignore"):
        whole = numbers.astype(np.int64)
    if (whole == numbers).all():
        return whole
    infinite = np.isinf(numbers)
    return np.where(infinite, np.nan, numbers) if infinite.any() else numbers


def _unused(cells: pa.ChunkedArray) -> list[str]:
    """Return the categories that the file declares and no row has. C4.5 gives each a branch."""
    if not pa.types.is_dictionary(cells.type):
        return []
    declared = {value for chunk in cells.chunks for value in chunk.dictionary.to_pylist()}
    return [value for value in declared - set(cells.unique().to_pylist()) if isinstance(value, str)]
