"""Arrays and DataFrames as one matrix of numbers.

An encoded table is a float array of shape (n_rows, n_columns). A category column holds each
value's position among the column's sorted training values. NaN stands for a missing cell, an
infinite one, or a category that training did not see. `encode` leaves a column of free text all
NaN; `transform` adds its terms.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse
from sklearn.utils import check_array

from adanb._utils.errors import InputError
from adanb.learning.columns import frames
from adanb.learning.columns.dates import elapsed
from adanb.learning.columns.schema import Column, Schema
from adanb.learning.core.features import Features
from adanb.learning.core.sparse_encoding import SparseEncoder, TextEncoder

# HistGradientBoosting refuses a categorical column with more values.
_MAX_DECLARED_CATEGORIES = 255
_CELLS_WORTH_SHRINKING = 1_000_000
_CELLS_PER_BLOCK = 1_000_000
_ROWS_FOR_QUARTILES = 200


def as_table(X: Any) -> pd.DataFrame | np.ndarray | csr_array:
    """Check that `X` is a table with at least one cell, without converting its cells."""
    if isinstance(X, pd.DataFrame) and X.size:
        return X
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.size and X.dtype.kind in "fiub":
        return np.asarray(X)
    if issparse(X):
        X = csr_array(check_array(X, accept_sparse="csr", ensure_all_finite=False), copy=True)
        X.sum_duplicates()
        X.eliminate_zeros()
        return X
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
        A column's values as text, in code order; None for any other column.
    rules : str or None
        `schema` as JSON; None if `names` and `categories` say it all.
    time_unit : str
        Of dates and durations: "D" for days, or "s" in the models of adanb 0.1.0.
    sparse : TextEncoder, SparseEncoder or None
        What gives `Features.sparse`.
    quartiles : ndarray of shape (4, n_columns) or None
        The middle cell of each quarter of each encoded column.
    """

    names: list[str]
    categories: list[list[str] | None]
    rules: str | None = None
    time_unit: str = "D"
    sparse: TextEncoder | SparseEncoder | None = None
    quartiles: np.ndarray | None = field(default=None, repr=False, compare=False)

    @classmethod
    def fit_transform(cls, X: Any) -> tuple[Self, Features]:
        encoder, features = cls._fit_transform(as_table(X))
        # At random, since a stride may fall in step with the classes.
        n_rows = min(len(features), _ROWS_FOR_QUARTILES)
        rows = np.random.default_rng(0).choice(len(features), n_rows, replace=False)
        sample = np.sort(features.values[rows], axis=0)
        encoder.quartiles = sample[len(sample) * np.array([1, 3, 5, 7]) // 8]
        return encoder, features

    @classmethod
    def _fit_transform(cls, X: pd.DataFrame | np.ndarray | csr_array) -> tuple[Self, Features]:
        if isinstance(X, csr_array):
            sparse = SparseEncoder.fit(X)
            if not sparse.is_dense.all():
                encoder = cls(sparse.names, [None] * len(sparse.names), sparse=sparse)
                return encoder, sparse.transform(X)
            X = X.toarray()
        encoder = cls.fit(X)
        features = Features(encoder.encode(X))
        if columns := encoder.text_columns:
            encoder.sparse, features = TextEncoder.fit_transform(X, columns, features.values)
        return encoder, features

    def transform(self, X: pd.DataFrame | np.ndarray | csr_array) -> Features:
        """Encode what `as_table` gives."""
        if isinstance(self.sparse, SparseEncoder):
            return self.sparse.transform(X)
        values = self.encode(X.toarray() if isinstance(X, csr_array) else X)
        return self.sparse.transform(X, values) if self.sparse else Features(values)

    def trial_rows(self) -> Features:
        """Return a row of plain cells and a row of missing ones, to try a model on."""
        if isinstance(self.sparse, SparseEncoder):
            return self.sparse.transform(np.full((2, len(self.sparse.is_dense)), [[1], [np.nan]]))
        values = np.full((2, len(self.names)), [[0], [np.nan]])
        if self.sparse:
            return self.sparse.transform(np.full(values.shape, "a b"), values)
        return Features(values)

    @property
    def sparse_hosts(self) -> np.ndarray:
        """For each sparse column, the dense one that it belongs to."""
        return self.sparse.hosts if self.sparse else np.arange(0)

    def by_input_column(self, amounts: np.ndarray) -> np.ndarray:
        """Turn an amount for each encoded column into one for each column that `fit` was given."""
        if isinstance(self.sparse, SparseEncoder):
            return self.sparse.by_input_column(amounts)
        return amounts

    @classmethod
    def fit(cls, X: Any) -> Self:
        """Type the columns; those of a frame that the reader made keep its types and rules."""
        X = as_table(X)
        names = [str(name) for name in getattr(X, "columns", [])]
        names = names or [f"x{position}" for position in range(X.shape[1])]
        categories: list[list[str] | None] = [None] * X.shape[1]
        if isinstance(X, np.ndarray) and _is_plain(X.dtype):
            return cls(names, categories)
        frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X)
        schema = frames.schema_of(frame)
        read = {column.name: column for column in schema.columns} if schema else {}
        typed: dict[int, Column] = {}
        for position, (name, dtype) in enumerate(zip(names, frame.dtypes, strict=True)):
            if not _is_plain(dtype):
                cells = frame.iloc[:, position]
                column = typed[position] = frames.type_column(name, cells, read.get(name))
                if column.kind == "category":  # a file may have more than its training rows
                    is_read = column is read.get(name)
                    categories[position] = (
                        frames.distinct_texts(cells) if is_read else column.categories
                    )
            elif name in read and read[name].is_numeric:
                typed[position] = read[name]
        if not schema and all(
            c.kind in ("number", "category") and not c.span for c in typed.values()
        ):
            return cls(names, categories)
        columns = [typed.get(at) or Column(name, "number") for at, name in enumerate(names)]
        schema = replace(schema or Schema([], names=names), columns=columns)
        return cls(names, categories, schema.to_json())

    @cached_property
    def schema(self) -> Schema:
        """Each column's type, and how raw cells become it. `read_like` reads files by it."""
        if self.rules is not None:
            return Schema.from_json(self.rules)
        columns = [
            Column(name, "number") if known is None else Column(name, "category", known)
            for name, known in zip(self.names, self.categories, strict=True)
        ]
        return Schema(columns, names=self.names)

    @property
    def text_columns(self) -> list[int]:
        """The positions of the columns of free text."""
        columns = self.schema.columns if self.rules else []
        return [position for position, column in enumerate(columns) if column.kind == "text"]

    @property
    def n_categories(self) -> np.ndarray:
        """Shape (n_columns,); 0 for a numeric column."""
        return np.array([len(known or ()) for known in self.categories], dtype=np.int64)

    @property
    def _is_all_numeric(self) -> bool:
        return self.categories.count(None) == len(self.categories)

    def select(self, X: Any) -> Any:
        """Pick a frame's columns by name, if training read a file. New files hold others too."""
        is_by_name = isinstance(X, pd.DataFrame) and self.rules and self.schema.target
        if not is_by_name or X.columns.tolist() == self.names:
            return X
        try:
            return frames.select_columns(X, self.names)
        except InputError as error:
            raise InputError(f"Cannot use the DataFrame: {error}") from None

    def encode(self, X: Any) -> np.ndarray:
        """Return the encoded table. It may be `X` itself, so do not write to it."""
        X = as_table(X)
        if isinstance(X, np.ndarray) and _is_plain(X.dtype) and self._is_all_numeric:
            values = X.astype(np.float32 if _fits_float32(X) else np.float64, copy=False)
        else:
            values = self._encode_frame(X)
        if np.fmax.reduce(values, None) == np.inf or np.fmin.reduce(values, None) == -np.inf:
            values = np.where(np.isinf(values), np.nan, values)
        return values

    def _encode_frame(self, X: pd.DataFrame | np.ndarray) -> np.ndarray:
        is_raw = isinstance(X, pd.DataFrame) and frames.is_raw(X)
        frame = pd.DataFrame(X, copy=False)
        checked = self._raw_numbers_to_check if is_raw else ()
        # pandas is slow to hand over a column, so plain numbers of one type come many at a time.
        plain: dict[np.dtype, list[int]] = defaultdict(list)
        others: list[int] = []
        for position, (dtype, known) in enumerate(zip(frame.dtypes, self.categories, strict=True)):
            is_ready = known is None and _is_plain(dtype) and position not in checked
            (plain[dtype] if is_ready else others).append(position)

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
            encode = self._numbers if self.categories[position] is None else self._codes
            values[:, position] = encode(frame.iloc[:, position], position, is_raw)
        return values

    @cached_property
    def _raw_numbers_to_check(self) -> set[int]:
        """The columns in which a raw frame's numbers may not be what the reader would give."""
        return {
            position
            for position, column in enumerate(self.schema.columns if self.rules else [])
            if column.kind == "text"
            or (
                column.span and (self.schema.missing or column.kind == "date" or column.unit == "%")
            )
        }

    def _numbers(self, cells: pd.Series, position: int, is_raw: bool) -> Any:
        column = self.schema.columns[position] if self.rules else None
        if column and column.kind == "text":
            return np.nan
        if cells.dtype.kind == "c":
            raise ValueError(f"Complex data not supported: column {cells.name!r}.")
        stored = frames.stored_type(cells)
        if stored in ("date", "duration"):
            return elapsed(cells, self.time_unit)
        is_ready = stored == "number" and not (is_raw and position in self._raw_numbers_to_check)
        if column and (column.span or column.kind == "date") and not is_ready:
            return frames.convert(cells, column, self.schema)
        try:
            return cells.to_numpy(np.float64, na_value=np.nan)
        except ValueError as error:
            raise ValueError(
                f"Column {cells.name!r} was numeric in training, but {error}."
            ) from None

    def _codes(self, cells: pd.Series, position: int, is_raw: bool) -> np.ndarray:
        if isinstance(cells.dtype, pd.CategoricalDtype):
            codes, present = cells.array.codes, cells.dtype.categories
        else:
            codes, present = pd.factorize(cells)
        code_of = {text: code for code, text in enumerate(self.categories[position] or ())}
        texts: list[Any] = [*map(frames.category_text, present.tolist())]
        missing: Any = None
        if self.rules and self.schema.target:
            column = self.schema.columns[position]
            missing = frames.value_lost_as_nan(column) if is_raw else None
            if not all(text in code_of for text in texts):  # perhaps spelled in another way
                respelled = frames.convert(pd.Series(texts, dtype="str"), column, self.schema)
                texts = [a if a in code_of else b for a, b in zip(texts, respelled, strict=True)]
        # A missing cell's code is -1.
        return np.array([code_of.get(text, np.nan) for text in [*texts, missing]])[codes]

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
