"""Converting cells to their column's type."""

from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from adanb._utils.errors import InputError
from adanb._utils.wording import counted, quoted
from adanb.learning.columns import dates
from adanb.learning.columns.categories import to_known_categories, to_texts
from adanb.learning.columns.missing import missing_numbers, missing_texts
from adanb.learning.columns.numbers import WrittenNumbers, is_currency, plain_numbers
from adanb.learning.columns.schema import Column
from adanb.learning.columns.values import Values

Converted: TypeAlias = np.ndarray | pd.api.extensions.ExtensionArray
DIGIT = r"\p{Nd}"
_EIGHT_DIGITS = 10_000_000  # 20240131 is a date spelled out, not a count of days


@dataclass
class Converter:
    """The conventions of one table, and notes on the cells that were converted by them."""

    row_numbers: np.ndarray
    separator: str | None = None
    decimal: str | None = None  # for numbers such as 1.234, which read either way
    date_order: str | None = None
    markers: list[str] | None = None
    notes: list[str] = field(default_factory=list)

    def convert(self, cells: pa.ChunkedArray, column: Column) -> Converted:
        """Convert new cells to a training column's type."""
        if column.kind == "number":
            return self._new_numbers(cells, column)
        if column.kind == "date":
            return self._new_dates(cells, column)
        values = Values.of(cells)
        missing = missing_texts(values, self.markers)
        if column.kind == "text":
            return to_texts(values, missing)
        return to_known_categories(values, missing, column.categories)

    def note_surprises(self, column: Column, converted: Converted) -> None:
        """Note how new cells differ from all that training saw."""
        if pd.isna(converted).all():
            self.notes.append(f"{column.name!r} is empty.")
        elif isinstance(converted, pd.Categorical):
            if len(unseen := converted.categories[len(column.categories) :]):
                self.notes.append(f"{column.name!r} has values new to the model: {quoted(unseen)}.")
        elif column.span and (width := column.span[1] - column.span[0]):
            low, high = column.span
            if len(far := np.flatnonzero((converted < low - width) | (converted > high + width))):
                first, least, most = (_shown(x, column) for x in (converted[far[0]], low, high))
                self.notes.append(
                    f"{column.name!r} has {counted(len(far), 'cell')} far outside the training "
                    f"rows' {least} to {most}, such as {first} in row {self.row_numbers[far[0]]}."
                )

    def plain(self, cells: pa.ChunkedArray) -> np.ndarray | None:
        """Return a column as bare numbers, if it is that."""
        mark = self.decimal or ("." if self.separator in (",", None) else None)
        numbers = plain_numbers(cells, mark)
        if numbers is None:
            return None
        if self.markers:  # such as -999
            marked = np.isin(numbers, pd.to_numeric(self.markers, errors="coerce"))
            numbers = np.where(marked, np.nan, numbers)
        return _narrowed(numbers)

    def _new_numbers(self, cells: pa.ChunkedArray, column: Column) -> np.ndarray:
        numbers, unit = self.plain(cells), ""
        if numbers is None:
            values = Values.of(cells)
            written, filled = WrittenNumbers.of(values), ~missing_numbers(values, self.markers)
            unit = written.usual_unit(values.counts)
            # A spreadsheet's number format adds these to the same numbers, or takes them away.
            formatted = not column.unit and (unit == "%" or is_currency(unit))
            fits = written.in_unit(unit if formatted else column.unit)
            fits |= written.in_unit("") & (unit != "%")
            numbers = self._numbers(column, values, written, fits & filled, filled, learning=False)
        if (unit == "%") != (column.unit == "%"):
            _check_percent_signs(column, numbers)
        return numbers

    def _new_dates(self, cells: pa.ChunkedArray, column: Column) -> np.ndarray:
        if is_stored_date(cells):
            return dates.elapsed(cells.to_pandas())
        if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
            numbers = self.plain(cells)
            if numbers is not None and (numbers < _EIGHT_DIGITS).any():
                return dates.from_numbers(numbers, column.span)
        values = Values.of(cells)
        return self._dates(column, values, ~missing_numbers(values, self.markers), learning=False)

    def _first(self, values: Values, chosen: np.ndarray) -> str:
        return values.first(chosen, self.row_numbers)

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
            if self.separator != ";" and (unclear == fits).all():
                unclear &= values.matching(",")
            if self.separator != "," and unclear.any():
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
        order = self.date_order or column.date_order or proven
        if order is None and unclear.any() and values.matching(r"^\d+\.")[unclear].all():
            order = "day-first"
        advice = "set `date_order` to day-first or month-first"
        if order is None and unclear.any():
            date = self._first(values, unclear)
            raise InputError(f"the date {date} of {column.name!r} reads two ways: {advice}.")
        first_year = dates.find_first_year(texts) if learning else None
        days = dates.to_days(texts, order, first_year or column.first_year)
        if not self.date_order and proven and proven != order:
            raise InputError(
                f"{self._first(values, unclear & np.isnan(days))} of {column.name!r} is not "
                f"{order}, as the training dates were: correct it, or set `date_order` to {proven}."
            )
        if (unread := filled & np.isnan(days)).any() and (column.lenient or not learning):
            days[unread] = dates.to_days_loosely(texts[unread])
        days[~filled] = np.nan
        self._check_strays(column, values, filled & np.isnan(days), learning)
        if learning:
            column.date_order, column.first_year = order, first_year or dates.century_around(days)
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


def is_stored_date(cells: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type))


def _check_percent_signs(column: Column, numbers: np.ndarray) -> None:
    """With signs on one side only, 15% is 0.15: refuse if the other side seems to mean 15."""
    low, high = column.span or (-1, 1)
    other = numbers / 100 if column.unit == "%" else numbers * 100
    as_read, otherwise = (((low <= x) & (x <= high)).sum() for x in (numbers, other))
    if column.unit == "%" and otherwise > as_read:
        raise InputError(f"{column.name!r} had percentages in training: add the % signs.")
    if column.unit != "%" and high > 1 and otherwise >= max(as_read, 1):
        raise InputError(f"{column.name!r} had no percentages in training: remove the % signs.")


def _shown(number: float, column: Column) -> str:
    if column.kind == "date" and abs(number) < _EIGHT_DIGITS:
        return str(np.datetime64(int(number // 1), "D"))
    return f"{number * 100:g}%" if column.unit == "%" else f"{number:,.10g}"
