"""A file's cells as they were typed, before any column has a type."""

import re
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from adanb._utils.errors import InputError
from adanb._utils.wording import counted, quoted
from adanb.learning.columns.values import fold, tidy


@dataclass
class Cells:
    """The rows below the header. Columns are text unless the format has types of its own."""

    header: list[str] | None
    columns: list[pa.ChunkedArray]
    row_numbers: np.ndarray  # from 1, as a spreadsheet shows them
    separator: str | None = None
    notes: list[str] = field(default_factory=list)
    code_page: str | None = None  # the encoding, unless it is Unicode
    index: list[int] = field(default_factory=list)  # the columns that hold the rows' names

    @cached_property
    def names(self) -> list[str]:
        """Distinct names: `column_3` for an empty one, `age_2` for the second `age`."""
        typed = [tidy(name) for name in self.header or [""] * len(self.columns)]
        taken, copies, names = set(typed), dict.fromkeys(typed, 0), []
        for position, name in enumerate(typed):
            copies[name] += 1
            if not name or copies[name] > 1:
                name = f"{name}_{copies[name]}" if name else f"column_{position}"
                while name in taken:
                    name += "_"
                taken.add(name)
            names.append(name)
        return names

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            for spelling in {name, fold(name)}:
                positions.setdefault(spelling, []).append(position)
        return positions

    def named(self, name: str) -> int | None:
        """Return the position of the column called `name`, in whatever letter case."""
        found = self._positions.get(tidy(name)) or self._positions.get(fold(name), [])
        exact = [position for position in found if self.names[position] == tidy(name)]
        return (exact or found)[0] if len(exact or found) == 1 else None

    def find(self, column: str | int, role: str) -> int:
        """Return the position of a column that the user gave by name or by position."""
        width, by_name, by_position = len(self.names), self.named(str(column)), None
        if is_position(column) and -width <= int(column) < width:
            by_position = int(column) % width
        if isinstance(column, int) and len({by_name, by_position} - {None}) == 2:
            raise InputError(
                f"{role} {column} is both a column's name and the position of "
                f"{self.names[column]!r}: write '{column}' in quotes, or give the other's name."
            )
        for position in (by_name, by_position):
            if position is not None:
                return position
        if is_position(column) or self.header is None:
            why = "it has no header" if self.header is None else f"it has {width} columns"
            advice = f"{why}, so give a position from 0 to {width - 1}, or -1 for the last"
        else:
            spelled = {fold(name): name for name in self.names}
            closest = get_close_matches(fold(str(column)), spelled, cutoff=0)
            advice = f"the closest names are {quoted(spelled[name] for name in closest)}"
        raise InputError(f"no column {column!r} for {role}; {advice}.")

    def without_rows(self, rows: np.ndarray, what: str | None = None) -> Self:
        """Leave out the rows at these positions, with a note if `what` says what they are."""
        if not len(rows):
            return self
        kept = np.ones(len(self.row_numbers), dtype=bool)
        kept[rows] = False
        mask = pa.array(kept)
        return replace(
            self,
            columns=[column.filter(mask) for column in self.columns],
            row_numbers=self.row_numbers[kept],
            notes=[*self.notes, left_out(self.row_numbers[rows], what)] if what else self.notes,
        )


def is_position(column: str | int) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,9}", str(column)))


def left_out(row_numbers: np.ndarray | list[int], what: str) -> str:
    shown = ", ".join(map(str, row_numbers[:5])) + ", ..." * (len(row_numbers) > 5)
    return f"Left out {counted(len(row_numbers), 'row')} {what} (row {shown})."
