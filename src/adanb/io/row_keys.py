"""A name for each row that lasts when the table is sorted, saved again or added to.

A key is 64 bits. The first 40 hash the row's features, identifiers, group and annotator. The rest
tell apart rows that are equal in all those, by their label and their order. Stored checks hold
keys, so a change here needs a new version of their format.
"""

import numpy as np
import pandas as pd

from adanb.io.dataset import Dataset
from adanb.learning.columns.values import as_text
from adanb.learning.core.hashing import hash_cells, scramble

_ORDER_BITS = np.uint64(24)


def row_keys(dataset: Dataset) -> np.ndarray:
    columns = dict(dataset.features.items())
    for name in [*dataset.identifiers, dataset.schema.group, dataset.schema.annotator]:
        if name is not None and (at := dataset.cells.named(name)) is not None:
            texts = as_text(dataset.cells.columns[at]).take(dataset.positions)
            columns[name] = texts.to_pandas().str.strip().str.lstrip("0")  # as spreadsheets do
    cells = np.zeros(len(dataset.labels), dtype=np.uint64)
    for name, column in columns.items():
        if column.dtype.kind in "fiub":  # spreadsheets drop the last digits
            with np.errstate(over="ignore"):
                column = column.astype(np.float32)
        cells += scramble(hash_cells(column) + hash_cells(pd.Series([name])))
    cells >>= _ORDER_BITS
    labelled = scramble(cells + hash_cells(dataset.labels))
    order = pd.Series(labelled).groupby(labelled, sort=False).cumcount().to_numpy(np.uint64)
    return cells << _ORDER_BITS | (labelled + order) % (np.uint64(1) << _ORDER_BITS)


def find_keys(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Return the position in `keys` of each of `wanted`, which are distinct; -1 if it is gone.

    A row whose label was corrected in the table is found by its cells.
    """
    near = np.flatnonzero(pd.Index(keys >> _ORDER_BITS).isin(wanted >> _ORDER_BITS))
    exact = dict(zip(keys[near].tolist(), near.tolist(), strict=True))
    found = np.array([exact.pop(key, -1) for key in wanted.tolist()], dtype=np.int64)
    spare: dict[int, list[int]] = {}
    for key, row in exact.items():
        spare.setdefault(key >> int(_ORDER_BITS), []).append(row)
    for at in np.flatnonzero(found < 0):
        if rows := spare.get(int(wanted[at] >> _ORDER_BITS)):
            found[at] = rows.pop(0)
    return found
