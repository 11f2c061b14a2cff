"""Rows and columns around and inside a table that are not data."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from adanb._utils.errors import InputError
from adanb.io.cells import Cells
from adanb.learning.columns.values import as_text

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt):?", re.IGNORECASE)
_STATISTIC = re.compile(r"(mean|average|median|min|max|count|std|sd):?", re.IGNORECASE)
_MOST_CLOSING_ROWS = 10


def without_spare_columns(cells: Cells, keep: int = 1) -> Cells:
    """Leave out the empty, unnamed columns that separators at the ends of rows make."""
    width = len(cells.columns)
    while width > keep and not (cells.header and cells.header[width - 1].strip()):
        if not _among(cells.columns[width - 1], [""]).all():
            break
        width -= 1
    header = cells.header and cells.header[:width]
    return replace(cells, header=header, columns=cells.columns[:width])


def without_spare_rows(cells: Cells) -> Cells:
    """Leave out empty rows, repeats of the header and closing rows of totals."""
    empty = _rows_made_of(cells, [""])
    # Those at the end are only the file's margin, but a gap shifts the rows below it.
    is_gap = empty + np.arange(len(empty), 0, -1) < len(cells.row_numbers)
    cells = cells.without_rows(empty[~is_gap]).without_rows(empty[is_gap], "with no cell filled")
    cells = cells.without_rows(_repeated_headers(cells), "repeating the header")
    return cells.without_rows(_totals(cells), "of totals")


def _rows_made_of(cells: Cells, texts: list[str]) -> np.ndarray:
    rows = np.arange(len(cells.row_numbers))
    for column in cells.columns:
        if not len(rows):
            break
        rows = rows[_among(column.take(rows) if len(rows) < len(column) else column, texts)]
    return rows


def _repeated_headers(cells: Cells) -> np.ndarray:
    """Return the headers of further files that were joined to the first."""
    names = [name.strip().lower() for name in cells.header or ()]
    if len(names) < 2 or all(name.isdigit() for name in names):  # data may read 0, 1, 2 too
        return np.arange(0)
    rows = _rows_made_of(cells, names)
    texts = (as_text(column.take(rows)).to_pylist() for column in cells.columns if len(rows))
    again = [[text.strip().lower() for text in row] for row in zip(*texts, strict=True)]
    if any(sorted(row) != sorted(names) for row in again):  # the names are values too
        return np.arange(0)
    for number, row in zip(cells.row_numbers[rows], again, strict=True):
        if row != names:
            raise InputError(f"row {number} names the columns again, but in another order.")
    return rows


def _totals(cells: Cells) -> np.ndarray:
    """Return the last rows that open with a word like `Total`; notes may stand below them."""
    rows = []
    for row in range(len(cells.row_numbers) - 1, 1, -1)[:_MOST_CLOSING_ROWS]:
        filled = ((column, text) for column in cells.columns if (text := _cell(column, row)))
        column, word = next(filled, (cells.columns[0], ""))
        # `Max` and `Average` are also a name and a grade, so they count only below numbers.
        below_numbers = re.fullmatch(r"[-\d.,]+", _cell(column, 0))
        is_total = _TOTAL.fullmatch(word) or (below_numbers and _STATISTIC.fullmatch(word))
        if is_total and _among(column, [word.lower()]).sum() == 1:
            rows.append(row)
        elif next(filled, None):
            break
    return np.array(rows[::-1], dtype=int)


def _cell(column: pa.ChunkedArray, row: int) -> str:
    return str(as_text(column[row : row + 1])[0]).strip()


def _among(column: pa.ChunkedArray, texts: list[str]) -> np.ndarray:
    """Give `texts` in lower case."""
    own = pc.utf8_lower(pc.utf8_trim_whitespace(as_text(column)))
    return pc.is_in(own, pa.array(texts, own.type)).to_numpy()
