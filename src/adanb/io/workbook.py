"""Excel and OpenDocument workbooks."""

import io
import zipfile
from collections.abc import Collection
from datetime import timedelta
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from adanb._utils.errors import InputError
from adanb._utils.progress import progress
from adanb._utils.wording import quoted
from adanb.columns.values import fold
from adanb.io.cells import Cells
from adanb.io.header import HEAD_ROWS, Row, find_layout
from adanb.io.limits import check_shape
from adanb.io.settings import ReadSettings
from adanb.io.unpacking import checked_archive


def read_workbook(content: bytes, settings: ReadSettings, expected: Collection[str]) -> Cells:
    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            checked_archive(io.BytesIO(content))
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = _choose_sheet(workbook, settings, expected)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"it is not a readable workbook ({error}).") from None
    check_shape(sheet.height, sheet.width)
    rows = _rows(sheet)
    layout = find_layout(rows[: HEAD_ROWS + int(settings.header or 0)], settings.header, expected)
    columns = [pa.chunked_array([cells]) for cells in zip(*rows[layout.start :], strict=True)]
    if len(workbook.sheet_names) > 1:
        layout.notes.append(f"Read the sheet {sheet.name!r}.")
    return Cells(layout.header, columns, np.arange(layout.start, len(rows)) + 1, None, layout.notes)


def _choose_sheet(
    workbook: CalamineWorkbook, settings: ReadSettings, expected: Collection[str]
) -> CalamineSheet:
    """Return the sheet that was asked for, or the only one that can be meant."""
    if settings.sheet is not None:
        names = [name for name in workbook.sheet_names if fold(name) == fold(settings.sheet)]
        if not names:
            raise InputError(f"no sheet {settings.sheet!r} among {quoted(workbook.sheet_names)}.")
    else:
        shown = SheetVisibleEnum.Visible
        names = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == shown]
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    sheets = [sheet for sheet in sheets if sheet.height]
    if not sheets:
        raise InputError("it is empty.")
    if len(sheets) > 1:
        sheets = [sheet for sheet in sheets if _has_columns(sheet, expected)] or sheets
    if len(sheets) > 1:
        raise InputError(f"set `sheet` to one of {quoted(sheet.name for sheet in sheets)}.")
    return sheets[0]


def _has_columns(sheet: CalamineSheet, expected: Collection[str]) -> bool:
    header = find_layout(_rows(sheet, HEAD_ROWS), True, ()).header or []
    return set(map(fold, expected)) <= set(map(fold, header))


def _rows(sheet: CalamineSheet, n_rows: int | None = None) -> list[Row]:
    """Return the cells as text, from the sheet's first row and the table's first column."""
    above = [[""] * sheet.width] * (sheet.start or (0, 0))[0]
    rows = progress(sheet.to_python(nrows=n_rows), "Reading the sheet")
    return above + [list(map(_as_shown, row)) for row in rows]


def _as_shown(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return str(cell / timedelta(days=1) if isinstance(cell, timedelta) else cell)
