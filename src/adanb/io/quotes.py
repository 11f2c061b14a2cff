"""Stray quotes in delimited text. Two of them make one cell of all the rows between."""

import re
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from adanb._utils.errors import InputError
from adanb.io.header import HEAD_ROWS, NUMERIC

ADVICE = "remove it, or set `quotes` to false if quotes are just text"


def check_quotes(columns: list[pa.ChunkedArray], row_numbers: np.ndarray, separator: str) -> None:
    """Refuse a cell whose lines have the shape of the table's rows, and cells like theirs."""
    width = len(columns)

    @cache
    def usual(position: int) -> tuple[set[str], bool]:
        """Return a column's first texts, and whether any other number would be as usual."""
        head = [cell.strip() for cell in columns[position][:HEAD_ROWS].to_pylist()]
        texts = set(head) - {""}
        return texts, 2 * len(texts) > len(head) and any(map(NUMERIC.fullmatch, texts))

    def fits(position: int, cell: str) -> bool:
        texts, any_number = usual(position)
        return cell.strip() in texts or (any_number and bool(NUMERIC.fullmatch(cell.strip())))

    for at, column in enumerate(columns if width > 1 else ()):
        rows = np.flatnonzero(pc.match_substring_regex(column, "[\r\n]").to_numpy())
        for row, cell in zip(rows, column.take(rows).to_pylist(), strict=True):
            # With the cells that stand outside the quotes, the first and last lines are whole.
            whole = separator * at + cell + separator * (width - 1 - at)
            lines = [line.split(separator) for line in re.split("[\r\n]+", whole)]
            even = [line for line in lines if len(line) == width]
            if len(lines[0]) != width or len(lines[-1]) != width or 2 * len(even) <= len(lines):
                continue
            fit = [fits(p, c) for line in even for p, c in enumerate(line) if c and p != at]
            if (fit and np.mean(fit) >= 0.5) or (width > 2 and len(even) == len(lines) > 3):
                raise InputError(
                    f"a quote in row {row_numbers[row]} makes one cell of {len(lines):,} lines "
                    f"that look like rows: {ADVICE}, or to true if they are one cell."
                )
