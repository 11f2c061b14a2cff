"""Choosing each column's type, and converting its cells."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from adanb.data import dates
from adanb.data.categories import to_categories, to_known_categories
from adanb.data.cells import Values, counted, quoted
from adanb.data.missing import missing_numbers, missing_texts
from adanb.data.numbers import WrittenNumbers, is_currency, plain_numbers
from adanb.data.schema import Column
from adanb.data.settings import Kind
from adanb.errors import InputError

Converted = np.ndarray | pd.Categorical

_NEARLY_ALL = 0.95
_FEW_NUMBERS = 10  # this many, beside `5+` or `more`, are a scale of categories
_FEW_WORDS = 3


@dataclass
class ColumnReader:
    """Converts the columns of one file."""

    row_numbers: np.ndarray
    separator: str | None
    decimal: str | None  # for numbers such as 1.234, which read either way
    date_order: str | None
    markers: list[str] | None
    notes: list[str] = field(default_factory=list)

    def learn(
        self, name: str, cells: pa.ChunkedArray, kind: Kind | None
    ) -> tuple[Column, Converted]:
        """Convert a training column, to `kind` if the user chose one."""
        column = Column(name, kind or "number", lenient=kind is not None)
        if kind is None and pa.types.is_dictionary(cells.type):
            kind = "category"
        if kind in (None, "number") and (numbers := self._plain(cells)) is not None:
            return column, numbers
        values = Values.of(cells)
        filled = ~missing_numbers(values, self.markers)
        digits = filled & values.where(lambda texts: texts.str.contains(r"\p{Nd}"))
        if kind == "date" or (kind is None and digits.any() and _are_dates(values, filled)):
            column.kind = "date"
            return column, self._dates(column, values, filled, learning=True)
        if kind == "number" or (kind is None and digits.any()):
            written = WrittenNumbers.of(values)
            column.unit = written.usual_unit(values.counts)
            fits = _fits(written, column.unit) & filled
            if kind or _are_numbers(values, fits, filled & ~fits, digits):
                return column, self._numbers(column, values, written, fits, filled, learning=True)
            if 2 * values.counts[fits].sum() > values.counts[filled].sum():
                stray = values.first(filled & ~fits, self.row_numbers)
                self.notes.append(f"{name!r} is not read as numbers because of cells like {stray}.")
        categories = to_categories(values, missing_texts(values, self.markers))
        return Column(name, "category", categories.categories.tolist()), categories

    def convert(self, column: Column, cells: pa.ChunkedArray) -> Converted:
        """Convert new cells to a training column's type."""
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
        fits = _fits(written, unit if formatted else column.unit) & filled
        fits |= written.readable & (written.units == "") & (column.unit != "%") & filled
        return self._numbers(column, values, written, fits, filled, learning=False)

    def _plain(self, cells: pa.ChunkedArray) -> np.ndarray | None:
        mark = self.decimal or (None if self.separator == ";" else ".")
        numbers = plain_numbers(cells, mark)
        if numbers is None:
            return None
        if self.markers:  # such as -999
            numbers = np.where(
                np.isin(numbers, pd.to_numeric(self.markers, "coerce")), np.nan, numbers
            )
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
            if self.separator not in (",", ";"):
                unclear &= values.where(lambda texts: texts.str.contains(","))
            if self.separator != "," and unclear.any():
                raise InputError(
                    f"{values.first(unclear, self.row_numbers)} of {column.name!r} could have a "
                    "decimal mark or a thousands separator: set `decimal` to '.' or ','."
                )
        numbers = np.where(fits, written.by_mark[mark or "."], np.nan)
        self._check_strays(column, values, filled & np.isnan(numbers), learning)
        return _narrowed(numbers[values.codes])

    def _dates(
        self, column: Column, values: Values, filled: np.ndarray, learning: bool
    ) -> np.ndarray:
        proven, unclear = dates.find_order(values.texts)
        order = self.date_order or proven or column.date_order
        if order is None and unclear.any():
            raise InputError(
                f"the date {values.first(unclear.to_numpy(), self.row_numbers)} of {column.name!r} "
                "reads two ways: set `date_order` to day-first or month-first."
            )
        if learning:
            column.date_order = order
        days = dates.to_days(values.texts, order)
        if (unread := filled & np.isnan(days)).any() and (column.lenient or not learning):
            serials = pd.to_numeric(values.texts[unread], errors="coerce")
            days[unread] = dates.from_serials(serials.to_numpy(dtype=float))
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
            refused = strays & values.where(lambda texts: texts.str.contains(r"\p{Nd}"))
            column.strays = [] if column.lenient else values.texts[strays].tolist()
            advice = f"correct it, or set `types` to {{{column.name!r}: {column.kind}}} to skip it"
        else:
            refused = strays & ~values.where(lambda texts: texts.isin(column.strays))
            advice = "correct it, or leave the cell empty"
        if refused.any() and not column.lenient:
            stray = values.first(refused, self.row_numbers)
            raise InputError(
                f"{stray} does not fit the {column.kind}s in {column.name!r}: {advice}."
            )
        self.notes.append(
            f"Read {counted(values.counts[strays].sum(), 'cell')} of {column.name!r} as missing, "
            f"such as {values.first(strays, self.row_numbers)}."
        )


def _fits(written: WrittenNumbers, unit: str) -> np.ndarray:
    """A currency sign may be left off some cells; `k` or `%` may not."""
    return written.readable & (
        (written.units == unit) | ((written.units == "") & is_currency(unit))
    )


def _are_numbers(values: Values, fits: np.ndarray, strays: np.ndarray, digits: np.ndarray) -> bool:
    n_numbers, n_strays = values.counts[fits].sum(), values.counts[strays].sum()
    if not n_strays:
        return True
    nearly_all = n_numbers >= _NEARLY_ALL * (n_numbers + n_strays)
    if fits.sum() > _FEW_NUMBERS or (fits.sum() > 2 * n_strays and 2 * fits.sum() > n_numbers):
        words_only = not (strays & digits).any() and strays.sum() < fits.sum()
        return bool(nearly_all or words_only or strays.sum() <= _FEW_WORDS)
    return bool(nearly_all and not (strays & digits).any())


def _are_dates(values: Values, filled: np.ndarray) -> bool:
    shaped = filled & values.where(dates.look_like_dates)
    if shaped.any() and not shaped[filled].all():
        others = filled & ~shaped
        return bool(
            others.sum() <= max(_FEW_WORDS, shaped.sum() / 4) and others.sum() < shaped.sum()
        )
    return bool(shaped.any())


def _narrowed(numbers: np.ndarray) -> np.ndarray:
    """Return whole numbers as integers, and infinities as missing."""
    with np.errstate(invalid="ignore"):
        whole = numbers.astype(np.int64)
    if (whole == numbers).all():
        return whole
    infinite = np.isinf(numbers)
    return np.where(infinite, np.nan, numbers) if infinite.any() else numbers
