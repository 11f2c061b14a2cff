"""Rows and columns around and inside a table that are not data."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from adanb.columns.values import as_text
from adanb.io.cells import Cells

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt):?", re.IGNORECASE)
_STATISTIC = re.compile(r"(mean|average|median|min|max|count|std|sd):?", re.IGNORECASE)
_MOST_CLOSING_ROWS = 10


def without_spare_columns(cells: Cells, keep: int = 1) -> Cells:
    """Leave out the empty, unnamed columns that separators at the ends of rows make."""
    width = len(cells.columns)
    while width > keep and not (cells.header and cells.header[width - 1].strip()):
        if not _equals(cells.columns[width - 1], "").all():
            break
        width -= 1
    header = cells.header and cells.header[:width]
    return replace(cells, header=header, columns=cells.columns[:width])


def without_spare_rows(cells: Cells) -> Cells:
    """Leave out empty rows, repeats of the header and closing rows of totals."""
    cells = cells.without_rows(_rows_that_read(cells, [""] * len(cells.columns)))
    if cells.header and len(cells.header) > 1:
        cells = cells.without_rows(_rows_that_read(cells, cells.header), "repeating the header")
    return cells.without_rows(_totals(cells), "of totals")


def _rows_that_read(cells: Cells, texts: list[str]) -> np.ndarray:
    rows = np.arange(len(cells.row_numbers))
    for column, text in zip(cells.columns, texts, strict=False):
        if not len(rows):
            break
        rows = rows[_equals(column.take(rows) if len(rows) < len(column) else column, text)]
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
        if is_total and _equals(column, word).sum() == 1:
            rows.append(row)
        elif next(filled, None):
            break
    return np.array(rows[::-1], dtype=int)


def _cell(column: pa.ChunkedArray, row: int) -> str:
    return str(as_text(column[row : row + 1])[0]).strip()


def _equals(column: pa.ChunkedArray, text: str) -> np.ndarray:
    return pc.equal(pc.utf8_trim_whitespace(as_text(column)), text.strip()).to_numpy()
