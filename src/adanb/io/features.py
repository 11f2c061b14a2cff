"""Which of a training file's columns are features, and of what type."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from adanb._utils.progress import progress
from adanb.io.cells import Cells
from adanb.learning.columns.conversion import Converted
from adanb.learning.columns.identifiers import numbers_identify
from adanb.learning.columns.inference import IDENTIFIER, ColumnTyper, NotAFeature
from adanb.learning.columns.schema import Column, Kind
from adanb.learning.columns.values import as_text

_ROWS_WORTH_THREADS = 2_000
_LABEL_SOURCES = {"given", "checked", "model", "votes"}


def read_features(
    cells: Cells, typer: ColumnTyper, wanted: list[int], kinds: dict[int, Kind]
) -> tuple[list[Column], dict[str, Converted], dict[int, str]]:
    """Return the `wanted` columns' types and values, and why each of the rest is no feature."""
    headed = cells.header is not None
    last_named = max((at for at, name in enumerate(cells.header or ()) if name.strip()), default=0)

    def read(position: int) -> tuple[Column, Converted, list[str]]:
        name, typed, kind = cells.names[position], cells.columns[position], kinds.get(position)
        if kind is None and position in cells.index:
            raise NotAFeature(IDENTIFIER)
        if kind is None and headed and position > last_named and _is_mostly_empty(typed):
            raise NotAFeature("unnamed and mostly empty")
        if kind is None and _is_label_source(name, typed):
            raise NotAFeature("where each label came from")
        own = replace(typer, notes=[])
        column, values = own.fit(name, typed, kind, headed)
        is_free_number = kind is None and column.is_numeric
        if is_free_number and numbers_identify(name, np.asarray(values), position == 0, headed):
            raise NotAFeature(IDENTIFIER)
        return column, values, own.notes

    columns, features, left_out = [], {}, {}
    n_threads = pa.cpu_count() if len(cells.row_numbers) > _ROWS_WORTH_THREADS else 1
    pool = ThreadPoolExecutor(n_threads)
    try:
        jobs = [(position, pool.submit(read, position)) for position in wanted]
        for position, job in progress(jobs, "Reading columns"):
            try:
                column, features[cells.names[position]], notes = job.result()
                columns.append(column)
                typer.notes += notes
            except NotAFeature as reason:
                left_out[position] = str(reason)
    finally:
        pool.shutdown(cancel_futures=True)
    return columns, features, left_out


def _is_label_source(name: str, cells: pa.ChunkedArray) -> bool:
    """`audit --cleaned` adds this column, which hints at the label and which new rows lack."""
    return name.endswith("label_source") and {*cells.unique().to_pylist()} <= _LABEL_SOURCES


def _is_mostly_empty(cells: pa.ChunkedArray) -> bool:
    return bool(pc.equal(as_text(cells), "").to_numpy().mean() > 0.5)
