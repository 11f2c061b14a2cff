"""ARFF as Weka's manual defines it, and KEEL's dialect of it."""

import re
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from adanb._utils.errors import InputError
from adanb._utils.wording import counted, quoted
from adanb.io.cells import Cells
from adanb.io.limits import check_shape

START = re.compile(rb"(?i)(?:\s|%[^\r\n]*[\r\n])*@relation\s")
_QUOTED = r"""'(?:\\.|[^\\'])*'|"(?:\\.|[^\\"])*\""""
_TOKEN = re.compile(rf"{_QUOTED}|[{{}}]|%.*|[^\s,{{}}%]+")
_NEEDS_TOKENS = re.compile("""['"{%]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_MISSING = {"?", "", "<null>"}
_DATE_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"}
_DATE_FIELDS |= {"EEEE": "%A", "EEE": "%a", "SSS": "%f", "a": "%p", "z": "%Z", "Z": "%z", "X": "%z"}
_DATE_FIELDS |= {"d": "%d", "H": "%H", "h": "%I", "m": "%M", "s": "%S"}


def read_arff(text: str) -> Cells:
    lines = enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1)
    names, types = [], []
    for _, line in lines:
        keyword, *words = _tokens(line) or [""]
        if keyword.lower() == "@data":
            break
        if keyword.lower() == "@attribute" and len(words) > 1:
            names.append(_unquoted(words[0]))
            listed = re.fullmatch(r"[^{]*\{([^'\"%]*,[^'\"%]*)\}", line)
            types.append(["{", *_cells(listed[1], None), "}"] if listed else words[1:])
    else:
        raise InputError("it is not valid ARFF: it has no @data line.")
    data = {number: line for number, line in lines if line[:1] not in "%"}
    check_shape(len(data), len(names), cell_bytes=8)
    omitted = [kind[1] if kind[0] == "{" else "0" if _is_number(kind) else "?" for kind in types]
    rows = [_row(line, number, omitted) for number, line in data.items()]
    row_numbers = np.array(list(data))
    columns = [
        _column(name, kind, cells, row_numbers)
        for name, kind, cells in zip(names, types, zip(*rows, strict=True), strict=False)
    ]
    weighted = any(re.search(r"[^{\s]\s*,?\s*\{[\d.]+\}$", line) for line in data.values())
    return Cells(names, columns, row_numbers, notes=["Left out the rows' weights."] * weighted)


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _cells(line: str, width: int | None) -> list[str]:
    """Split at commas alone where that serves: it is faster, and allows `a b` without quotes."""
    if not _NEEDS_TOKENS.search(line) and width in (None, line.count(",") + 1):
        return [cell.strip() for cell in line.split(",")]
    return _tokens(line)


def _row(line: str, number: int, omitted: list[str]) -> list[str]:
    """Return a row's cells, still in their quotes. A sparse row's others are `omitted`."""
    cells = _cells(line, len(omitted))
    if len(cells) > 3 and cells[-3] == "{":
        del cells[-3:]  # the row's weight
    if cells[:1] == ["{"]:
        given, cells = cells[1:-1], omitted.copy()
        try:
            for position, cell in zip(given[::2], given[1::2], strict=True):
                cells[int(position)] = cell
        except (ValueError, IndexError):
            raise InputError(f"row {number} is not pairs of a position and a value.") from None
    if len(cells) != len(omitted):
        declared = counted(len(omitted), "attribute")
        raise InputError(f"row {number} has {counted(len(cells), 'cell')} for {declared}.")
    return cells


def _unquoted(token: str) -> str:
    if not token.startswith(("'", '"')):
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _is_number(kind: list[str]) -> bool:
    return kind[0].lower().startswith(("numeric", "real", "integer"))


def _column(
    name: str, kind: list[str], cells: tuple[str, ...], row_numbers: np.ndarray
) -> pa.ChunkedArray:
    """Convert cells to their declared type. Only a bare `?` is missing."""
    encoded = pa.array(cells).dictionary_encode()
    tokens = encoded.dictionary.to_pylist()
    declared = dict.fromkeys(map(_unquoted, kind[1:-1] if kind[0] == "{" else ()))
    values: list[object] = []
    for token in tokens:
        try:
            values.append(None if token in _MISSING else _value(_unquoted(token), kind, declared))
        except (ValueError, re.error):  # strptime raises the latter for a faulty format
            raise InputError(
                f"{quoted([_unquoted(token)])} in row {row_numbers[cells.index(token)]} does not "
                f"fit the declaration of {name!r}."
            ) from None
    column = pa.array(values).take(encoded.indices)
    if pa.types.is_string(column.type):
        known = pa.array(declared) if declared else column.drop_null().unique()
        column = pa.DictionaryArray.from_arrays(pc.index_in(column, known), known)
    return pa.chunked_array([column])


def _value(text: str, kind: list[str], declared: dict[str, None]) -> object:
    if _is_number(kind):
        return float(text)
    if kind[0].lower() == "date":
        moment = _moment(text, _unquoted(kind[1])) if kind[1:] else datetime.fromisoformat(text)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    if text in declared or kind[0].lower() in ("string", "relational"):
        return text
    raise ValueError(text)


def _moment(text: str, java_format: str) -> datetime:
    def translated(field: re.Match[str]) -> str:
        return field[1] or _DATE_FIELDS.get(field[0]) or _DATE_FIELDS.get(field[0][0], field[0])

    return datetime.strptime(text, re.sub(r"'([^']+)'|([A-Za-z])\2*", translated, java_format))
