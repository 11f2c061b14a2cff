"""The rows as folds see them: each copy once, in an order that depends only on their contents."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from adanb.learning.core.copies import find_copies, first_rows, group_copies
from adanb.learning.core.features import Features
from adanb.learning.core.hashing import hash_rows

# A longer table keeps its order, in which trees read it faster. Its results barely depend on it.
_MOST_SORTED_ROWS = 30_000


@dataclass
class DistinctRows:
    """Copies with the same label are one row. With different labels, they share a group."""

    rows: np.ndarray | slice  # one of each
    places: np.ndarray  # (n_rows,) where each row stands among those
    groups: np.ndarray | None  # of the distinct rows

    @classmethod
    def find(cls, features: Features, labels: np.ndarray, groups: np.ndarray | None) -> Self:
        hashes = hash_rows(features)
        items = find_copies(features, hashes)
        if has_copies := items.max() + 1 < len(items):
            groups = items if groups is None else group_copies(features, groups)
        elif len(items) > _MOST_SORTED_ROWS:
            return cls(slice(None), items, groups)
        places = pd.factorize(items * (labels.max() + 1) + labels)[0] if has_copies else items
        rows = first_rows(places)
        if len(rows) <= _MOST_SORTED_ROWS:
            order = np.lexsort((labels[rows], hashes[rows]))
            rows, places = rows[order], np.argsort(order)[places]
        return cls(rows, places, None if groups is None else pd.factorize(groups[rows])[0])

    def weigh(self, weights: np.ndarray) -> np.ndarray:
        """Add up the copies' weights, and keep the mean: repeating a table adds no evidence."""
        totals = np.bincount(self.places, weights)
        return totals * (len(totals) / len(weights))
