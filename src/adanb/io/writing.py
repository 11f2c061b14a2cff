"""Tables that a spreadsheet can open without running anything in them."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from adanb._utils.arrays import slices
from adanb._utils.errors import InputError
from adanb._utils.files import replacing
from adanb._utils.progress import progress
from adanb.learning.columns.values import as_text

if TYPE_CHECKING:
    from adanb.learning.noise.report import NoiseReport

_FORMULA = r"^\s*[-+=@]"
_SIGNED_NUMBER = r"^\s*[-+]\p{Sc}?[\d.,'\pZ]*([eE][-+]?\d+)?[%\p{Sc}]?\s*$"
_QUOTED = r'[",;\t\r\n]'  # semicolons and tabs too, since some spreadsheets split on them
# One pass clears most columns: this is `_FORMULA` without plain negative numbers, or `_QUOTED`.
_SUSPECT = rf"^(\s+-|\s*[+=@]|-[\d.]*[^\d.])|{_QUOTED}"
_BATCH_ROWS = 50_000
_MOST_ROWS, _MOST_COLUMNS = 1_048_575, 16_384  # of a worksheet
_CREATED = datetime(2000, 1, 1, tzinfo=UTC)  # so that equal workbooks are equal files


def check_table_name(path: Path) -> None:
    """Refuse, before any work is done, a name that `write_table` has no format for."""
    if path.suffix.lower() not in {".csv", ".txt", ".xlsx", ""}:
        raise InputError(f"{path}: give the output a name that ends in .csv or .xlsx.")


def write_table(
    names: list[str],
    columns: list[pa.ChunkedArray],
    path: Path,
    choices: Mapping[str, list[str]] | None = None,
) -> None:
    """Write CSV or a workbook, in which each column named in `choices` has a drop-down."""
    if path.suffix.lower() != ".xlsx":
        write_columns(names, columns, path)
        return
    if len(columns[0]) > _MOST_ROWS or len(columns) > _MOST_COLUMNS:
        raise InputError(f"{path}: the table is too large for a workbook, so end the name in .csv.")
    try:
        with replacing(path) as scratch, scratch.open("wb") as file:
            _write_workbook(names, columns, file, choices or {})
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def write_csv(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write UTF-8 CSV, with an apostrophe before any text that looks like a formula."""
    columns = [pa.table([pa.array(column)], names=[""])[0] for _, column in frame.items()]
    write_columns([str(name) for name in frame.columns], columns, path)


def write_columns(
    names: list[str], columns: list[pa.ChunkedArray], path: str | os.PathLike[str]
) -> None:
    """`write_csv` for Arrow columns, whose names may repeat."""

    def lines(rows: slice) -> bytes:
        joined = pc.binary_join_element_wise(*(_escaped(column[rows]) for column in columns), ",")
        return b"".join(map(_end_to_end, pc.binary_join_element_wise(joined, "", "\n").chunks))

    batches, n_threads = slices(len(columns[0]), _BATCH_ROWS), pa.cpu_count()
    try:
        with (
            replacing(path) as scratch,
            scratch.open("wb") as file,
            ThreadPoolExecutor(n_threads) as pool,
        ):
            file.write(f"{','.join(_escaped(pa.chunked_array([names])).to_pylist())}\n".encode())
            for some in progress(slices(len(batches), n_threads), "Writing"):
                file.writelines(pool.map(lines, batches[some]))
    except OSError as error:
        raise InputError(f"Cannot write {os.fspath(path)}: {error.strerror}.") from None


def write_suspects(
    report: "NoiseReport", row_numbers: np.ndarray, path: str | os.PathLike[str]
) -> None:
    """Write a report's suspect rows, worst first, under their row numbers in the user's file."""
    suspects = report.suspects()
    suspects["row"] = np.asarray(row_numbers)[suspects["row"].to_numpy(dtype=int)]
    write_csv(suspects.round({"probability": 4}), path)


def _write_workbook(
    names: list[str],
    columns: list[pa.ChunkedArray],
    file: BinaryIO,
    choices: Mapping[str, list[str]],
) -> None:
    from xlsxwriter import Workbook

    with Workbook(file, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        book.set_properties({"created": _CREATED})
        sheet, bold = book.add_worksheet("rows"), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(columns[0]), len(names) - 1)
        for at, (name, column) in enumerate(zip(names, columns, strict=True)):
            sheet.write_string(0, at, name, bold)
            is_number = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
            for row, text in enumerate(as_text(column).to_pylist(), start=1):
                if text and is_number and abs(float(text)) < 1e15:  # longer ones would be rounded
                    sheet.write_number(row, at, float(text))
                elif text:
                    sheet.write_string(row, at, text)
        sheet.autofit(300)
        for name, options in choices.items():
            # A list within the rule itself could hold no comma, and only 255 characters.
            listed, at = book.add_worksheet(name), names.index(name)
            listed.hide()
            for row, option in enumerate(options):
                listed.write_string(row, 0, option)
            rule = {"validate": "list", "source": f"='{name}'!$A$1:$A${len(options)}"}
            sheet.data_validation(1, at, len(columns[0]), at, rule)
            sheet.set_column(at, at, 16, book.add_format({"num_format": "@"}))


def _end_to_end(texts: pa.Array) -> pa.Buffer:
    """Join within Arrow: a Python string for each row would take most of the time to write."""
    return pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), "")[0].as_buffer()


def _escaped(column: pa.ChunkedArray) -> pa.ChunkedArray:
    texts = as_text(column)
    if not pc.any(pc.match_substring_regex(texts, _SUSPECT)).as_py():
        return texts
    formula, number = (
        pc.match_substring_regex(texts, shape) for shape in (_FORMULA, _SIGNED_NUMBER)
    )
    texts = pc.if_else(
        pc.and_not(formula, number), pc.binary_join_element_wise("'", texts, ""), texts
    )
    in_quotes = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, _QUOTED), in_quotes, texts)
