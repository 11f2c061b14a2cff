"""Where a table starts, and which of its first rows is the header."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise

from adanb._utils.errors import InputError
from adanb.io.cells import left_out
from adanb.learning.columns.missing import NOT_A_NUMBER
from adanb.learning.columns.values import fold

HEAD_ROWS = 100
_EXAMINED_COLUMNS = 40  # at each end of a wide table
NUMERIC = re.compile(r"[-+\u2212($€£ ]*[.,]?\d[-+\d.,:/ e]*[%)$€£]?")

Row = list[str]


@dataclass
class Expected:
    """What a file is likely to hold, which helps to lay it out."""

    names: Collection[str] = ()
    values: Collection[str] = ()  # in rows of data
    separator: str | None = None
    code_page: str | None = None


@dataclass
class Layout:
    header: Row | None
    start: int  # rows before the first row of data
    width: int
    notes: list[str] = field(default_factory=list)


def usual_width(rows: list[Row]) -> tuple[int, float]:
    """Return the commonest number of cells in a row, and the share of rows that have it."""
    widths = Counter(len(row) for row in rows if _filled(row))
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    return width, widths[width] / max(widths.total(), 1)


def find_layout(head: list[Row], header: bool | int | None, expected: Expected) -> Layout:
    """Lay out a table from its first rows, the `header` setting and what it may hold."""
    rows = {number: row for number, row in enumerate(head) if _filled(row)}
    if not rows:
        raise InputError("it is empty.")
    if type(header) is int:
        if header - 1 not in rows:
            raise InputError(f"`header` is {header}, but that row is empty.")
        at: int | None = header - 1
    else:
        at = _row_naming(rows, expected.names)
    width, _ = usual_width(head[at or 0 :])
    if at is None:
        start = _first_table_row(rows, width, headed=header is not False)
        body = [row for number, row in rows.items() if number >= start]
        first = "".join(body[0]).lower()  # joined files repeat their header
        others = [row for row in body if "".join(row).lower() != first] or body[1:]
        if header or (header is None and _is_header(body[0], others)):
            at = start
    if at is not None:
        start = at + 1
        below = [number for number in rows if number > at]
        extra = 0  # rows of units or questions, or the real names below a row of group names
        while _is_wording([rows[number] for number in below[extra:]], expected.values):
            start, extra = below[extra] + 1, extra + 1
        if extra == 1 and not expected.names and type(header) is not int:
            at = below[0] if _all_named(rows[below[0]]) else at
    skipped = [number + 1 for number in rows if number < start and number != at]
    notes = [left_out(skipped, "above the data")] if skipped else []
    return Layout(None if at is None else rows[at], start, width, notes)


def _filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def _usual_fill(rows: dict[int, Row]) -> int:
    """Return the filled cells of a full row, overlooking a few rows that spill over."""
    return sorted(map(_filled, rows.values()))[3 * len(rows) // 4]


def _all_named(row: Row) -> bool:
    return len(set(row) - {""}) == len(row)


def _row_naming(rows: dict[int, Row], expected: Collection[str]) -> int | None:
    """Return the first row with half of the expected names that is too full to be a title."""
    wanted = set(map(fold, expected))
    full = _usual_fill(rows)
    for number, row in rows.items() if wanted else ():
        found = wanted.intersection(fold(cell) for cell in set(row))
        if 2 * len(found) >= len(wanted) and 2 * _filled(row) > full:
            return number
    return None


def _first_table_row(rows: dict[int, Row], width: int, headed: bool) -> int:
    full = _usual_fill(rows)
    for number, row in rows.items():
        has_numbers = any(NUMERIC.fullmatch(cell.strip()) for cell in row)
        comment = row[0].startswith("#") and len(row) != width
        too_short = comment or len(row) < width - 1 or len(row) == 1 < width
        too_empty = 2 * _filled(row) <= full if headed else _filled(row) == 1 < full - 1
        if not too_short and (has_numbers or not too_empty or _recurs(row, rows)):
            return number
    return next(iter(rows))


def _recurs(row: Row, rows: dict[int, Row]) -> bool:
    others = (other for other in rows.values() if other is not row)
    return any(a == b != "" for other in others for a, b in zip(row, other, strict=False))


def _compare(row: Row, below: list[Row]) -> tuple[int, list[str], int, int]:
    """Compare each cell with its column.

    Returns the count of words above numbers, the numbers above numbers, and the counts of texts
    that recur below and that are new to a column of recurring texts.
    """
    words, numbers, recurring, new = 0, [], 0, 0
    for position, cell in enumerate(row):
        if _EXAMINED_COLUMNS <= position < len(row) - _EXAMINED_COLUMNS:
            continue
        cell = cell.strip().lower()
        column = [other[position].strip().lower() for other in below if position < len(other)]
        column = [text for text in column if text not in NOT_A_NUMBER]
        if cell in NOT_A_NUMBER or not column:
            continue
        numeric = 2 * sum(bool(NUMERIC.fullmatch(text)) for text in column) > len(column)
        if numeric and NUMERIC.fullmatch(cell):
            numbers.append(cell)
        elif cell in column:
            recurring += 1
        elif numeric:
            words += 1
        elif len(set(column)) < len(column):
            new += 1
    return words, numbers, recurring, new


def _is_wording(rows: list[Row], values: Collection[str]) -> bool:
    """Whether the first of `rows` is more of the header: none of its cells fits its column."""
    if len(rows) < 2 or any(cell.strip() in values for cell in rows[0]):
        return False
    row, *below = rows
    if not "".join(row).strip("-= "):  # a rule, or dashes for no unit
        return True
    words, numbers, recurring, new = _compare(row, below)
    # Above texts alone, one odd row may be data. Survey tools repeat a word, and leave gaps.
    is_survey = len(row) > _filled(row) > len(set(row) - {""})
    is_plain = words or is_survey or (new > 2 and len(below) >= 10)
    return bool(is_plain and words + new > 1 and not numbers and not recurring)


def _is_header(row: Row, below: list[Row]) -> bool:
    words, numbers, recurring, new = _compare(row, below)
    if not numbers:
        return words + new >= recurring
    names = [cell.strip() for cell in row if cell.strip()]
    if len(names) > 2 and names == [str(position) for position in range(len(names))]:
        return True  # as pandas saves an array
    # Years and wavelengths are names too; unlike measurements, they come in order.
    in_order = all((len(a), a) < (len(b), b) for a, b in pairwise(numbers))
    counts_up = len(names) > 2 and names == [str(position + 1) for position in range(len(names))]
    if counts_up or (in_order and not words and not recurring and new and len(numbers) > 1):
        raise InputError("its first row could be names or data: set `header` to true or false.")
    return not recurring and words > (0 if in_order else len(numbers))
