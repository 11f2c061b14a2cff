"""Any supported file as cells."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from adanb._utils.errors import InputError
from adanb.io import arff
from adanb.io.cells import Cells
from adanb.io.delimited import read_delimited
from adanb.io.header import Expected
from adanb.io.limits import check_shape
from adanb.io.settings import ReadSettings
from adanb.io.trimming import without_spare_rows
from adanb.io.unpacking import to_utf8, unpack
from adanb.learning.columns.values import column_of

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}


def read_cells(path: Path, settings: ReadSettings, expected: Expected) -> Cells:
    content, suffix = unpack(path)
    if not content:
        raise InputError("it is empty.")
    if suffix in WORKBOOKS:
        from adanb.io.workbook import read_workbook

        cells = read_workbook(content, settings, expected)
    elif suffix in {".parquet", ".pq"}:
        from adanb.io.parquet import read_parquet

        cells = read_parquet(content)
    elif suffix in {".xml", ".html", ".tar"}:
        raise InputError(f"{suffix} files are not read: save it as CSV, Excel, Parquet or ARFF.")
    else:
        content, encoding = to_utf8(content, settings.encoding, expected.code_page)
        if suffix == ".arff" or arff.START.match(content):
            cells = arff.read_arff(content.decode())
        elif suffix in {".json", ".jsonl", ".ndjson"}:
            cells = _read_json(content)
        else:
            cells = read_delimited(content, settings, expected)
        if not encoding.lower().startswith(("ascii", "utf")):
            cells.code_page = encoding
            cells.notes.append(f"Read as {encoding} text; if letters look wrong, set `encoding`.")
    cells = without_spare_rows(cells)
    if not len(cells.row_numbers):
        raise InputError("it has no rows of data.")
    return cells


def _read_json(content: bytes) -> Cells:
    """Read one record a line, or a list of records."""
    is_list = content.lstrip().startswith(b"[")
    records, number = {}, 0
    try:
        items: list[Any] = json.loads(content) if is_list else content.splitlines()
        check_shape(len(items), 1)
        for number, item in enumerate(items, 1):
            if is_list or item.strip():
                records[number] = dict(_fields(item if is_list else json.loads(item)))
    except (json.JSONDecodeError, AttributeError, RecursionError):
        raise InputError(
            f"{f'row {number} is not a JSON record' if number else 'it is not valid JSON'}; "
            "give one record a line, or a list of records."
        ) from None
    names = list(dict.fromkeys(name for record in records.values() for name in record))
    check_shape(len(records), len(names), cell_bytes=8)
    columns = [column_of([record.get(name) for record in records.values()]) for name in names]
    return Cells(names, columns, np.array(list(records)))


def _fields(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield a record's fields, and those of its inner records as `outer.inner`."""
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
