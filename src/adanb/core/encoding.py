"""Arrays and DataFrames as one matrix of numbers.

An encoded table is a float array of shape (n_rows, n_columns). A category column holds each
value's position among the column's sorted training values. NaN stands for a missing cell, an
infinite one, or a category that training did not see.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from sklearn.utils import check_array

_NUMERIC_CONTENTS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean"}
_TIME_CONTENTS = {"date", "datetime", "datetime64", "timedelta", "period"}
# HistGradientBoosting refuses a categorical column with more values.
_MAX_DECLARED_CATEGORIES = 255
_CELLS_WORTH_SHRINKING = 1_000_000
_CELLS_PER_BLOCK = 1_000_000


def as_table(X: Any) -> pd.DataFrame | np.ndarray:
    """Check that `X` is a table with at least one cell, without converting its cells."""
    if isinstance(X, pd.DataFrame) and X.size:
        return X
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.size and X.dtype.kind in "fiub":
        return np.asarray(X)
    if isinstance(X, list | tuple):
        X = np.array(X, dtype=object)  # numpy would turn numbers beside text into text
    elif hasattr(X, "to_pandas"):
        return as_table(X.to_pandas())
    return check_array(X, dtype=None, ensure_all_finite=False)


@dataclass
class TableEncoder:
    """What training rows say about each column.

    Attributes
    ----------
    names : list of str
    categories : list of (list of str or None)
        A column's values as text, in code order; None for a numeric column.
    """

    names: list[str]
    categories: list[list[str] | None]

    @classmethod
    def fit(cls, X: Any) -> Self:
        """Text and `category` columns are categories; numbers, booleans and dates are numeric."""
        X = as_table(X)
        names = [str(name) for name in getattr(X, "columns", [])]
        names = names or [f"x{position}" for position in range(X.shape[1])]
        categories: list[list[str] | None] = [None] * X.shape[1]
        if isinstance(X, pd.DataFrame) or not _is_plain(X.dtype):
            frame = pd.DataFrame(X)
            for position, dtype in enumerate(frame.dtypes):
                if not _is_plain(dtype):
                    categories[position] = _categories(frame.iloc[:, position])
        return cls(names, categories)

    @property
    def n_categories(self) -> np.ndarray:
        """Shape (n_columns,); 0 for a numeric column."""
        return np.array([len(known or ()) for known in self.categories], dtype=np.int64)

    @property
    def _is_all_numeric(self) -> bool:
        return self.categories.count(None) == len(self.categories)

    def encode(self, X: Any) -> np.ndarray:
        """Return the encoded table. It may be `X` itself, so do not write to it."""
        X = as_table(X)
        if isinstance(X, np.ndarray) and _is_plain(X.dtype) and self._is_all_numeric:
            values = X.astype(np.float32 if _fits_float32(X) else np.float64, copy=False)
        else:
            values = self._encode_frame(pd.DataFrame(X, copy=False))
        if np.fmax.reduce(values, None) == np.inf or np.fmin.reduce(values, None) == -np.inf:
            values = np.where(np.isinf(values), np.nan, values)
        return values

    def _encode_frame(self, frame: pd.DataFrame) -> np.ndarray:
        # pandas is slow to hand over a column, so plain numbers of one type come many at a time.
        plain: dict[np.dtype, list[int]] = defaultdict(list)
        others: list[int] = []
        for position, (dtype, known) in enumerate(zip(frame.dtypes, self.categories, strict=True)):
            (plain[dtype] if known is None and _is_plain(dtype) else others).append(position)

        width = 1 + _CELLS_PER_BLOCK // len(frame)

        def plain_blocks(dtypes: Iterable[np.dtype]) -> Iterator[tuple[list[int], np.ndarray]]:
            for positions in (plain[dtype] for dtype in dtypes):
                for first in range(0, len(positions), width):
                    part = positions[first : first + width]
                    yield part, frame.take(part, axis=1).to_numpy()

        # float32 takes half the memory, where it holds every cell exactly.
        in_doubt = [dtype for dtype in plain if not np.can_cast(dtype, np.float32)]
        shrinks = (
            frame.size >= _CELLS_WORTH_SHRINKING
            and all(self.categories[position] is not None for position in others)
            and all(_fits_float32(cells) for _, cells in plain_blocks(in_doubt))
        )
        kind = np.float32 if shrinks else np.float64
        if self._is_all_numeric and not others:
            return frame.to_numpy(kind)
        values = np.empty(frame.shape, kind, order="F")
        for positions, cells in plain_blocks(plain):
            values[:, positions] = cells
        for position in others:
            column, known = frame.iloc[:, position], self.categories[position]
            values[:, position] = _numbers(column) if known is None else _codes(column, known)
        return values

    def as_frame(self, values: np.ndarray, model: Any = None) -> pd.DataFrame:
        """Dress an encoded table for any classifier.

        Category columns are categoricals of codes: classifiers that know of categories see
        them, and the others see numbers. A `Pipeline` gets the text, to encode in its own way.
        """
        names = self.names if len(set(self.names)) == len(self.names) else None
        frame = pd.DataFrame(values, columns=names, copy=False)
        for position, known in enumerate(self.categories):
            if not known:
                continue
            codes = np.nan_to_num(values[:, position], nan=-1).astype(int)
            if hasattr(model, "steps"):
                frame.isetitem(position, pd.array(np.array([*known, None])[codes], dtype="str"))
            elif len(known) <= _MAX_DECLARED_CATEGORIES:
                numbers = np.arange(float(len(known)))
                frame.isetitem(position, pd.Categorical.from_codes(codes, numbers))
        return frame


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiub"


def _fits_float32(cells: np.ndarray) -> bool:
    if cells.dtype.kind in "iu":
        return bool(cells.min() > -(2**24) and cells.max() < 2**24)
    return np.can_cast(cells.dtype, np.float32)


def _categories(column: pd.Series) -> list[str] | None:
    if column.dtype.kind in "fiubmM":
        return None
    is_declared = column.dtype in ("category", "str", "string")
    if not is_declared and _contents(column) in _NUMERIC_CONTENTS | _TIME_CONTENTS:
        return None
    present = list(column.dropna().unique())
    present.sort(key=lambda value: (0, value, "") if _is_number(value) else (1, 0, str(value)))
    return list(dict.fromkeys(map(_as_text, present)))


def _contents(column: pd.Series) -> str:
    return infer_dtype(column.dropna().to_numpy(object))


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.number)


def _as_text(value: Any) -> str:
    # A missing cell turns a column of 1, 2 into 1.0, 2.0; they are still the same categories.
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def _codes(column: pd.Series, known: list[str]) -> np.ndarray:
    if isinstance(column.dtype, pd.CategoricalDtype):
        positions, present = column.array.codes, column.dtype.categories
    else:
        positions, present = pd.factorize(column)
    code_of = {text: code for code, text in enumerate(known)}
    codes = [code_of.get(_as_text(value), np.nan) for value in present.tolist()]
    return np.array([*codes, np.nan])[positions]  # a missing cell's position is -1


def _numbers(column: pd.Series) -> np.ndarray:
    if column.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: column {column.name!r}.")
    contents = _contents(column) if column.dtype.kind == "O" else ""
    if contents == "period":
        column = pd.Series(pd.PeriodIndex(column).to_timestamp())
    elif contents == "timedelta":
        column = pd.to_timedelta(column)
    if column.dtype.kind == "M" or contents.startswith("date"):
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    try:
        return column.to_numpy(np.float64, na_value=np.nan)
    except ValueError as error:
        raise ValueError(f"Column {column.name!r} was numeric in training, but {error}.") from None
