"""Encoded rows, as every classifier here takes them."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array


@dataclass
class Features:
    """The terms of free text, and the rarely set columns of a sparse matrix, stay sparse.

    Each sparse column has a *host* among the dense ones, which holds the size of the row: the
    length of its text, or its number of sparse cells.
    """

    values: np.ndarray  # (n_rows, n_columns), as `TableEncoder.encode` gives them
    sparse: csr_array | None = field(default=None, kw_only=True)
    # The text columns or the sparse matrix as they came, for other libraries' classifiers.
    raw: Any = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: np.ndarray | slice) -> Self:
        if self.sparse is None:
            return replace(self, values=self.values[rows])
        raw = self.raw.iloc[rows] if isinstance(self.raw, pd.DataFrame) else self.raw[rows]
        return replace(self, values=self.values[rows], sparse=self.sparse[rows], raw=raw)
