"""Excel and OpenDocument workbooks."""

import io
import posixpath
import re
import zipfile
from contextlib import suppress
from functools import reduce
from typing import Any
from xml.etree.ElementTree import ParseError, fromstring

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from adanb._utils.errors import InputError
from adanb._utils.progress import progress
from adanb._utils.wording import quoted
from adanb.io.cells import Cells
from adanb.io.header import HEAD_ROWS, Expected, Layout, find_layout
from adanb.io.limits import check_shape
from adanb.io.settings import ReadSettings
from adanb.io.unpacking import checked_archive
from adanb.learning.columns.values import cell_text, column_of, fold

_CELL_BYTES = 32  # calamine holds every cell between a sheet's corners, empty or not
_MOST_SPARE_CELLS = 2_000_000
_FILLED_CELL = re.compile(rb' r="([A-Z]+[0-9]+)"[^<>/]*>')


def read_workbook(content: bytes, settings: ReadSettings, expected: Expected) -> Cells:
    try:
        file = io.BytesIO(content)
        archive = checked_archive(file) if zipfile.is_zipfile(file) else None
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = _choose_sheet(workbook, archive, settings, expected)
    except (CalamineError, zipfile.BadZipFile, KeyError, ParseError) as error:
        raise InputError(f"it is not a readable workbook ({error}).") from None
    check_shape(sheet.height, sheet.width, _CELL_BYTES)
    rows = _rows(sheet)
    layout = _layout(rows, settings.header, expected)
    _fill_merged(rows, sheet, layout.start)
    by_column = list(zip(*rows[layout.start :], strict=True))
    columns = [column_of(cells) for cells in progress(by_column, "Reading the sheet")]
    if len(workbook.sheet_names) > 1:
        layout.notes.append(f"Read the sheet {sheet.name!r}.")
    return Cells(layout.header, columns, np.arange(layout.start, len(rows)) + 1, None, layout.notes)


def _sheet_xml(archive: zipfile.ZipFile, name: str) -> bytes:
    sheets = fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    ids = [set(sheet.attrib.values()) for sheet in sheets if sheet.get("name") == name]
    for link in fromstring(archive.read("xl/_rels/workbook.xml.rels")):
        if any(link.get("Id") in values for values in ids):
            return archive.read(posixpath.join("/xl", link.attrib["Target"]).lstrip("/"))
    return b""


def _check_extent(name: str, sheet: bytes) -> None:
    """Refuse a sheet in which a stray cell would make millions of empty ones take memory."""
    cells = [cell.decode() for cell in _FILLED_CELL.findall(sheet)]
    if not cells:
        return
    letters = [cell.rstrip("0123456789") for cell in cells]
    last = max(set(letters), key=lambda column: (len(column), column))
    width = reduce(lambda number, letter: 26 * number + ord(letter) - ord("@"), last, 0)
    height = int(cells[-1].removeprefix(letters[-1]))
    if height * width > _MOST_SPARE_CELLS + 20 * len(cells):
        far = cells[-1] if height > len(cells) else cells[letters.index(last)]
        raise InputError(
            f"the cell {far} lies far from the others on the sheet {name!r}: delete it."
        )
    check_shape(height, width, _CELL_BYTES)


def _choose_sheet(
    workbook: CalamineWorkbook,
    archive: zipfile.ZipFile | None,
    settings: ReadSettings,
    expected: Expected,
) -> CalamineSheet:
    """Return the sheet that was asked for, or the only one that can be meant."""
    if settings.sheet is not None:
        names = [name for name in workbook.sheet_names if fold(name) == fold(settings.sheet)]
        if not names:
            raise InputError(f"no sheet {settings.sheet!r} among {quoted(workbook.sheet_names)}.")
    else:
        shown = SheetVisibleEnum.Visible
        names = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == shown]
    if archive and "xl/workbook.xml" in archive.namelist():
        for name in names:
            _check_extent(name, _sheet_xml(archive, name))
    sheets = [sheet for name in names if (sheet := _load_sheet(workbook, name)).height]
    if not sheets:
        raise InputError("it is empty.")
    if len(sheets) > 1:
        sheets = [sheet for sheet in sheets if _has_columns(sheet, expected)] or sheets
    if len(sheets) > 1:
        raise InputError(f"set `sheet` to one of {quoted(sheet.name for sheet in sheets)}.")
    return sheets[0]


def _load_sheet(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # in OpenDocument
        return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _has_columns(sheet: CalamineSheet, expected: Expected) -> bool:
    header = _layout(_rows(sheet, HEAD_ROWS), True, Expected()).header or []
    return set(map(fold, expected.names)) <= set(map(fold, header))


def _rows(sheet: CalamineSheet, n_rows: int | None = None) -> list[list[Any]]:
    """Return the cells from the sheet's first row and the table's first column."""
    above: list[list[Any]] = [[None] * sheet.width] * (sheet.start or (0, 0))[0]
    return above + sheet.to_python(nrows=n_rows, empty_as_none=True)


def _layout(rows: list[list[Any]], header: bool | int | None, expected: Expected) -> Layout:
    head = [list(map(cell_text, row)) for row in rows[: HEAD_ROWS + int(header or 0)]]
    return find_layout(head, header, expected)


def _fill_merged(rows: list[list[Any]], sheet: CalamineSheet, start: int) -> None:
    """Give a cell that is merged downwards to each of its rows of data."""
    with suppress(MergedCellsNotSupported):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            column = left - (sheet.start or (0, 0))[1]
            if top >= start and 0 <= column < sheet.width:
                for row in rows[top + 1 : bottom + 1]:
                    row[column] = rows[top][column]
