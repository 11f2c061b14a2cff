"""CSV, TSV and other delimited text."""

import csv
import io
import re
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from adanb._utils.errors import InputError
from adanb._utils.wording import counted
from adanb.io.cells import Cells, left_out
from adanb.io.header import HEAD_ROWS, Expected, Layout, Row, find_layout, usual_width
from adanb.io.limits import check_shape
from adanb.io.quotes import ADVICE, check_quotes
from adanb.io.settings import ReadSettings
from adanb.learning.columns.identifiers import is_identifier_name

# A tie goes to the first: in `1,5;2,5` the commas are decimal marks.
_SEPARATORS = "\t;,|"
_BLOCK_BYTES = 1 << 20  # small blocks stay in the cache, but a row must fit in one
_MOST_FOOTNOTES = 20

_LIBSVM = re.compile(rb"[-+]?[\d.]+(?: (?:qid|\d+):[-+.\deE]+){2,} *[\r\n]")


def read_delimited(content: bytes, settings: ReadSettings, expected: Expected) -> Cells:
    """Split UTF-8 text into cells."""
    if settings.separator is None and _LIBSVM.match(content):
        raise InputError("LIBSVM's format is not read: save it as CSV, Excel, Parquet or ARFF.")
    n_head, quotes = HEAD_ROWS + int(settings.header or 0), settings.quotes is not False
    candidates = _SEPARATORS + (expected.separator or "").strip()
    separator = settings.separator or _find_separator(content, candidates, quotes, n_head)
    head = _rows(content, separator, quotes, n_head)
    if head and "".join(head[0]).startswith("sep="):  # a line meant for Excel
        head[0] = []
    layout = find_layout(head, settings.header, expected)
    check_shape(content.count(b"\n"), layout.width)
    if not any(head[layout.start :]):
        raise InputError("it has no rows of data.")
    quotes = quotes and b'"' in content
    is_padded = separator == " " or (quotes and f'{separator} "'.encode() in content)
    unpadded = _without_padding(content, separator, quotes) if is_padded else content
    columns, row_numbers = _split(unpadded, separator, quotes, layout)
    if quotes and settings.quotes is None:
        check_quotes(columns, row_numbers, separator)
    cells = Cells(layout.header, columns, row_numbers, separator, layout.notes)
    if layout.header and _lacks_row_names(layout.header, columns, content):
        cells.header, cells.index = ["", *layout.header], [0]
    elif layout.header:
        cells.header = _fit_header(layout.header, columns)
    return cells


def _rows(content: bytes, separator: str, quotes: bool, most: int | None = None) -> list[Row]:
    text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
    lines = map(str.strip, text) if separator == " " else text
    quoting: Any = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, quoting=quoting)
    limit = csv.field_size_limit(_BLOCK_BYTES)  # shared by the whole process, so it is put back
    try:
        return list(islice(reader, most))
    except csv.Error as error:
        raise InputError(f"cannot split it into cells; is a quote left open? ({error})") from None
    finally:
        csv.field_size_limit(limit)


def _find_separator(content: bytes, candidates: str, quotes: bool, n_head: int) -> str:
    """Return the separator that gives the most rows one width."""
    if declared := re.match(rb"sep=([ -~\t])[\r\n]", content):
        return declared[1].decode()

    def evenness(separator: str) -> float:
        width, share = usual_width(_rows(content, separator, quotes, n_head))
        return share if width > 1 else 0

    scores = {separator: evenness(separator) for separator in candidates}
    if any(scores.values()):
        return max(scores, key=scores.__getitem__)
    rows = _rows(content, " ", quotes, n_head)
    width, share = usual_width(rows[1:] or rows)  # R's header is one name short
    return " " if evenness(" ") > 0.9 or (share > 0.9 and 1 < len(rows[0]) == width - 1) else ","


def _without_padding(content: bytes, separator: str, quotes: bool) -> bytes:
    """Arrow takes a quote after a space literally, and each space of a run as a separator."""
    if not quotes:
        return re.sub(rb"(?m)^ +| +(?= |\r?$)", b"", content)
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(_rows(content, separator, quotes))
    return text.getvalue().encode()


def _split(
    content: bytes, separator: str, quotes: bool, layout: Layout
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
    # Arrow's threads outlive a failed parse, and one that frees Python's bytes at exit aborts it.
    buffer = pa.allocate_buffer(len(content))
    pa.FixedSizeBufferWriter(buffer).write(content)

    def parse(is_even: bool) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.BufferReader(buffer),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=is_even, block_size=block),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                quote_char=quotes and '"',
                newlines_in_values=quotes,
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
            raise _ragged(uneven[0], separator) from None
        raise InputError(f"a row is over {block:,} bytes long; is a quote left open?") from None
    footnotes = [row.number for row in uneven]
    row_numbers = np.arange(1, len(table) + len(blank) + len(uneven) + 1)
    row_numbers = np.delete(row_numbers, np.array(blank + footnotes, dtype=int) - 1)
    for row in uneven:
        if row.actual_columns > 1 or _swallows_rows(row.text) or _has_data(table, row_numbers, row):
            raise _ragged(row, separator)
    if len(table) and _swallows_rows(table.columns[-1][-1].as_py()) and content.count(b'"') % 2:
        raise InputError(f"a quote in row {row_numbers[-1]} is never closed: {ADVICE}.")
    if footnotes:
        layout.notes.append(left_out(footnotes, "below the data"))
    first = int(np.searchsorted(row_numbers, layout.start, side="right"))
    return table.slice(first).columns, row_numbers[first:]


def _swallows_rows(text: str) -> bool:
    return "\n" in text or "\r" in text


def _has_data(table: pa.Table, row_numbers: np.ndarray, after: pyarrow.csv.InvalidRow) -> bool:
    rest = table.slice(int(np.searchsorted(row_numbers, after.number)), HEAD_ROWS)
    return any(cell.strip() for column in rest.columns for cell in column.to_pylist())


def _ragged(row: pyarrow.csv.InvalidRow, separator: str) -> InputError:
    advice = f"mend it, or set `separator` if that is not {separator!r}"
    return InputError(
        f"row {row.number} has {counted(row.actual_columns, 'cell')} where others have "
        f"{row.expected_columns}: "
        + (f"if it has a stray quote, {ADVICE}." if '"' in row.text else f"{advice}.")
    )


def _lacks_row_names(header: Row, columns: list[pa.ChunkedArray], content: bytes) -> bool:
    """R writes no name above its row names, which it quotes or counts from 1."""
    if len(header) != len(columns) - 1 or is_identifier_name(header[0]):
        return False
    names = columns[0][:HEAD_ROWS].to_pylist()
    are_counted = names == [str(row + 1) for row in range(len(names))]
    are_quoted = len(set(names)) == len(names) and f'\n"{names[0]}"'.encode() in content
    return (are_counted or are_quoted) and any(columns[-1].unique().to_pylist())


def _fit_header(header: Row, columns: list[pa.ChunkedArray]) -> Row:
    """Allow for a closing separator on the header alone, or on the data alone."""
    spare_cells = (
        cell for column in columns[len(header) :] for cell in column.unique().to_pylist()
    )
    if any(cell.strip() for cell in [*header[len(columns) :], *spare_cells]):
        raise InputError(
            f"its header has {counted(len(header), 'name')} but its rows have "
            f"{counted(len(columns), 'cell')}: give each column a name."
        )
    return (header + [""] * len(columns))[: len(columns)]
