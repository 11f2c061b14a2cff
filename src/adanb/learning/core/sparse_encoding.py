"""The two kinds of input that are too wide to make dense: free text, and sparse matrices."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from adanb.learning.core.features import Features
from adanb.learning.core.vocabulary import Vocabulary

# A sparse matrix's column is made dense if it is set this often, or is among this many commonest.
# That bounds the memory at about twenty times the matrix's own, or a hundred columns.
_DENSE_SHARE = 0.05
_FEWEST_DENSE = 100


@dataclass
class TextEncoder:
    columns: list[int]
    vocabularies: list[Vocabulary]

    @classmethod
    def fit_transform(cls, X: Any, columns: list[int], values: np.ndarray) -> tuple[Self, Features]:
        """`values` is the encoded table, whose text `columns` are still to be filled in."""
        texts = pd.DataFrame(X).iloc[:, columns]
        fitted = [Vocabulary.fit_transform(cells) for _, cells in texts.items()]
        encoder = cls(columns, [vocabulary for vocabulary, _ in fitted])
        return encoder, encoder._join(values, [terms for _, terms in fitted], texts)

    def transform(self, X: Any, values: np.ndarray) -> Features:
        texts = pd.DataFrame(X).iloc[:, self.columns]
        terms = [each.transform(texts.iloc[:, i]) for i, each in enumerate(self.vocabularies)]
        return self._join(values, terms, texts)

    @property
    def hosts(self) -> np.ndarray:
        return np.repeat(self.columns, list(map(len, self.vocabularies)))

    def name(self, term: int) -> str:
        starts = np.cumsum([0, *map(len, self.vocabularies)])
        which = int(np.searchsorted(starts, term, side="right")) - 1
        return self.vocabularies[which].name(term - starts[which])

    def _join(self, values: np.ndarray, terms: list[csr_array], texts: pd.DataFrame) -> Features:
        # Characters, since a new text has fewer known terms than a training text of its length.
        for column, (_, cells) in zip(self.columns, texts.items(), strict=True):
            values[:, column] = cells.astype("str").str.len().fillna(0)
        return Features(values, sparse=hstack(terms, format="csr"), raw=texts)


@dataclass
class SparseEncoder:
    """The dense columns keep their order, and one more after them hosts all the others."""

    is_dense: np.ndarray  # (n_columns,)

    @classmethod
    def fit(cls, X: csr_array) -> Self:
        counts = np.bincount(X.indices, minlength=X.shape[1])
        is_dense = counts >= _DENSE_SHARE * X.shape[0]
        is_dense[np.argsort(-counts, kind="stable")[:_FEWEST_DENSE]] = True
        return cls(is_dense)

    def transform(self, X: Any) -> Features:
        X = csr_array(X)
        rest = X[:, np.flatnonzero(~self.is_dense)].astype(np.float64)
        rest.data[~np.isfinite(rest.data)] = 0  # a missing cell says nothing
        rest.eliminate_zeros()
        dense = X[:, np.flatnonzero(self.is_dense)]
        host = csr_array(np.diff(rest.indptr)[:, np.newaxis])
        kind = np.float32 if X.dtype == np.float32 else np.float64
        values = hstack([dense, host], format="csr", dtype=kind)
        values.data[np.isinf(values.data)] = np.nan
        return Features(values.toarray(), sparse=rest, raw=X)

    @property
    def names(self) -> list[str]:
        return [*(f"x{column}" for column in np.flatnonzero(self.is_dense)), "other columns"]

    @property
    def hosts(self) -> np.ndarray:
        return np.full((~self.is_dense).sum(), self.is_dense.sum())

    def name(self, term: int) -> str:
        return f"x{np.flatnonzero(~self.is_dense)[term]}"

    def by_input_column(self, amounts: np.ndarray) -> np.ndarray:
        """Give each of the matrix's columns its amount. The host's is shared out evenly."""
        shared = np.full(len(self.is_dense), amounts[-1] / (~self.is_dense).sum())
        shared[self.is_dense] = amounts[:-1]
        return shared
