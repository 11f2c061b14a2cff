"""Any supported file as cells."""

import re
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from adanb._utils.errors import InputError
from adanb.columns.schema import Schema
from adanb.io.cells import Cells
from adanb.io.delimited import read_delimited
from adanb.io.limits import check_limit, check_shape
from adanb.io.settings import ReadSettings
from adanb.io.trimming import without_spare_rows
from adanb.io.unpacking import to_utf8, unpack

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_ARFF_TYPE = r"""(?im)^([ \t]*@attribute\s+(?:'.*?'|".*?"|\S+)\s+)"""


def read_cells(
    path: Path, settings: ReadSettings, expected: Collection[str], like: Schema | None = None
) -> Cells:
    """Read a file's cells.

    `expected` are names that help to find its header. It may be saved as `like` was.
    """
    content, suffix = unpack(path)
    if not content:
        raise InputError("it is empty.")
    if suffix in WORKBOOKS:
        from adanb.io.workbook import read_workbook

        cells = read_workbook(content, settings, expected)
    elif suffix in {".parquet", ".pq"}:
        cells = _read_parquet(content)
    elif suffix in {".json", ".jsonl", ".xml", ".html", ".tar"}:
        raise InputError(f"{suffix} files are not read: save it as CSV, Excel, Parquet or ARFF.")
    else:
        content, encoding = to_utf8(content, settings.encoding, like.code_page if like else None)
        if suffix == ".arff":
            cells = _read_arff(content.decode())
        else:
            cells = read_delimited(content, settings, expected, like.separator if like else None)
        if not encoding.lower().startswith(("ascii", "utf")):
            cells.code_page = encoding
            cells.notes.append(f"Read as {encoding} text; if letters look wrong, set `encoding`.")
    cells = without_spare_rows(cells)
    if not len(cells.row_numbers):
        raise InputError("it has no rows of data.")
    return cells


def _read_parquet(content: bytes) -> Cells:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
        about = file.metadata
        check_shape(about.num_rows, about.num_columns)
        sizes = (about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        check_limit("bytes unpacked", sum(sizes))
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        reason = " ".join(str(error).split())
        raise InputError(f"it is not a readable Parquet file ({reason})") from None
    table = table.drop_columns([n for n in table.column_names if n.startswith("__index_level_")])
    return Cells(table.column_names, table.columns, np.arange(len(table)) + 1)


def _read_arff(text: str) -> Cells:
    import arff

    # liac-arff knows no dates, and cuts the fractions that Weka allows in an `integer`.
    text = re.sub(_ARFF_TYPE + r"date\b.*", r"\1string", "\n".join(re.split(r"\r\n?|\n", text)))
    text = re.sub(_ARFF_TYPE + r"integer\b", r"\1numeric", text)
    text = re.sub(r"(?im)^[ \t]*(@\w+)[ \t]+", r"\1 ", text)
    lines = [line.strip() for line in text.split("\n")]
    start = next((at for at, line in enumerate(lines) if line.lower().startswith("@data")), 0)
    row_numbers = [at + 1 for at, line in enumerate(lines) if at > start and line[:1] not in "%"]
    check_shape(len(row_numbers), sum(line.startswith("@") for line in lines))
    try:
        relation = arff.load(lines)
    except (arff.ArffException, ValueError, IndexError) as error:
        raise InputError(f"it is not valid ARFF: {' '.join(str(error).split())}") from None
    names, columns = [], []
    cells_by_column = zip(*relation["data"], strict=True)
    for (name, kind), cells in zip(relation["attributes"], cells_by_column, strict=False):
        column = pa.chunked_array(
            [cells], pa.float64() if kind in ("NUMERIC", "REAL") else "string"
        )
        if isinstance(kind, list):
            declared = pa.array([value for value in kind if value is not None], "string")
            codes = pc.index_in(column.combine_chunks(), declared)
            column = pa.chunked_array([pa.DictionaryArray.from_arrays(codes, declared)])
        names.append(name)
        columns.append(column)
    return Cells(names, columns, np.array(row_numbers))
