"""CSV, TSV and other delimited text."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from adanb._utils.errors import InputError
from adanb._utils.wording import counted
from adanb.io.cells import Cells, left_out
from adanb.io.header import HEAD_ROWS, Layout, Row, find_layout, usual_width
from adanb.io.limits import check_shape
from adanb.io.settings import ReadSettings

# A tie goes to the first: in `1,5;2,5` the commas are decimal marks.
_SEPARATORS = "\t;,|"
_BLOCK_BYTES = 1 << 20  # small blocks stay in the cache, but a row must fit in one
_MOST_FOOTNOTES = 20

csv.field_size_limit(max(csv.field_size_limit(), _BLOCK_BYTES))


def read_delimited(
    content: bytes, settings: ReadSettings, expected: Collection[str], usual: str | None
) -> Cells:
    """Split UTF-8 text into cells. `usual` is one more separator to consider."""
    n_head = HEAD_ROWS + int(settings.header or 0)
    separator = settings.separator or _find_separator(
        content, n_head, _SEPARATORS + (usual or "").strip()
    )
    head = list(islice(_rows(content, separator), n_head))
    if head and "".join(head[0]).startswith("sep="):  # a line meant for Excel
        head[0] = []
    layout = find_layout(head, settings.header, expected)
    check_shape(content.count(b"\n"), layout.width)
    if separator == " " or (b'"' in content and f'{separator} "'.encode() in content):
        content = _without_padding(content, separator)
    if any(head[layout.start :]):
        columns, row_numbers = _split(content, separator, layout)
    else:
        columns, row_numbers = [], np.arange(0)
    header = layout.header and _fit_header(layout.header, columns)
    return Cells(header, columns, row_numbers, separator, layout.notes)


def _rows(content: bytes, separator: str) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
    stripped = map(str.strip, lines) if separator == " " else lines
    try:
        yield from csv.reader(stripped, delimiter=separator, skipinitialspace=True)
    except csv.Error as error:
        raise InputError(f"cannot split it into cells; is a quote left open? ({error})") from None


def _find_separator(content: bytes, n_head: int, candidates: str) -> str:
    """Return the separator that gives the most rows one width."""
    if declared := re.match(rb"sep=([ -~\t])[\r\n]", content):
        return declared[1].decode()

    def evenness(separator: str) -> float:
        width, share = usual_width(list(islice(_rows(content, separator), n_head)))
        return share if width > 1 else 0

    scores = {separator: evenness(separator) for separator in candidates}
    if any(scores.values()):
        return max(scores, key=scores.__getitem__)
    return " " if evenness(" ") > 0.9 else ","


def _without_padding(content: bytes, separator: str) -> bytes:
    """Arrow takes a quote after a space literally, and each space of a run as a separator."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(_rows(content, separator))
    return text.getvalue().encode()


def _split(
    content: bytes, separator: str, layout: Layout
) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """Return the columns below the header and their row numbers; note any footnotes."""
    blank: list[int] = []
    uneven: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        if row.number <= layout.start or not row.text.replace(separator, "").strip(" \t\x1a"):
            blank.append(row.number)
        else:
            uneven.append(row)
        return "error" if len(uneven) > _MOST_FOOTNOTES else "skip"

    names = [str(position) for position in range(layout.width)]
    block = max(_BLOCK_BYTES, 2048 * layout.width)

    def parse(is_even: bool) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=is_even, block_size=block),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=b'"' in content,
                ignore_empty_lines=False,
                invalid_row_handler=None if is_even else set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )

    try:
        try:
            table = parse(is_even=True)
        except pa.ArrowInvalid:  # Arrow numbers the uneven rows only when it reads on one thread
            table = parse(is_even=False)
    except pa.ArrowInvalid:
        if uneven:
            raise _ragged(uneven[0]) from None
        raise InputError(f"a row is over {block:,} bytes long; is a quote left open?") from None
    footnotes = [row.number for row in uneven]
    row_numbers = np.arange(1, len(table) + len(blank) + len(uneven) + 1)
    row_numbers = np.delete(row_numbers, np.array(blank + footnotes, dtype=int) - 1)
    for row in uneven:
        if row.actual_columns > 1 or _swallows_rows(row.text) or _has_data(table, row_numbers, row):
            raise _ragged(row)
    if len(table) and _swallows_rows(table.columns[-1][-1].as_py()) and content.count(b'"') % 2:
        raise InputError(f"a quote in row {row_numbers[-1]} is never closed.")
    if footnotes:
        layout.notes.append(left_out(footnotes, "below the data"))
    first = int(np.searchsorted(row_numbers, layout.start, side="right"))
    return table.slice(first).columns, row_numbers[first:]


def _swallows_rows(text: str) -> bool:
    return "\n" in text or "\r" in text


def _has_data(table: pa.Table, row_numbers: np.ndarray, after: pyarrow.csv.InvalidRow) -> bool:
    rest = table.slice(int(np.searchsorted(row_numbers, after.number)), HEAD_ROWS)
    return any(cell.strip() for column in rest.columns for cell in column.to_pylist())


def _ragged(row: pyarrow.csv.InvalidRow) -> InputError:
    return InputError(
        f"row {row.number} has {counted(row.actual_columns, 'cell')} where others have "
        f"{row.expected_columns}: look for a stray separator or quote there, or set `separator`."
    )


def _fit_header(header: Row, columns: list[pa.ChunkedArray]) -> Row:
    """Allow for a closing separator on the header alone, or on the data alone."""
    spare_cells = (
        cell for column in columns[len(header) :] for cell in column.unique().to_pylist()
    )
    if columns and any(cell.strip() for cell in [*header[len(columns) :], *spare_cells]):
        raise InputError(
            f"its header has {counted(len(header), 'name')} but its rows have "
            f"{counted(len(columns), 'cell')}: mend the file, or set `header` or `separator`."
        )
    return (header + [""] * len(columns))[: len(columns)]
