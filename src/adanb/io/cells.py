"""A file's cells as they were typed, before any column has a type."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from adanb._utils.errors import InputError

_SAMPLE_TEXTS = 200


@dataclass
class Cells:
    """The rows below the header. Columns are text unless the format has types of its own."""

    header: list[str] | None
    columns: list[pa.ChunkedArray]
    row_numbers: np.ndarray  # from 1, as a spreadsheet shows them
    separator: str | None = None
    notes: list[str] = field(default_factory=list)
    code_page: str | None = None  # the encoding, unless it is Unicode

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


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return any column as text, with a missing cell empty."""
    if pa.types.is_boolean(column.type):
        column = pc.if_else(column, "True", "False")
    elif pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    try:
        column = column.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # lists, structs, raw bytes
        cells = [None if cell is None else str(cell) for cell in column.to_pylist()]
        column = pa.chunked_array([cells], pa.string())
    return column.fill_null("") if column.null_count else column


@dataclass
class Values:
    """A column as its distinct texts, so that each is examined once however many rows hold it."""

    array: pa.Array  # tidied, so two may be equal
    codes: np.ndarray  # (n_rows,), positions in `array`
    counts: np.ndarray  # (n_texts,)

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> Self:
        encoded = as_text(column).cast(pa.large_string()).combine_chunks().dictionary_encode()
        texts = pc.utf8_trim_whitespace(encoded.dictionary)
        odd = pc.match_substring_regex(texts, r"[^ -~]|  ")
        if odd.true_count:
            tidied = pa.array(map(tidy, texts.filter(odd).to_pylist()), texts.type)
            texts = pc.replace_with_mask(texts, odd, tidied)
        codes = encoded.indices.to_numpy()
        return cls(texts, codes, np.bincount(codes, minlength=len(texts)))

    @cached_property
    def texts(self) -> list[str]:
        return list(self.array.to_pylist())

    @cached_property
    def sample(self) -> list[str]:
        return list(self.array[:_SAMPLE_TEXTS].to_pylist())

    def chosen(self, mask: np.ndarray) -> list[str]:
        return list(self.array.filter(mask).to_pylist())

    def matching(self, pattern: str) -> np.ndarray:
        return np.array(pc.match_substring_regex(self.array, pattern))

    def among(self, texts: Iterable[str], any_case: bool = False) -> np.ndarray:
        """With `any_case`, give `texts` in lower case."""
        own = pc.ascii_lower(self.array) if any_case else self.array
        return np.array(pc.is_in(own, pa.array(list(texts), own.type)))

    def first(self, chosen: np.ndarray, row_numbers: np.ndarray) -> str:
        """Point a message at the first cell that holds one of the `chosen` texts."""
        row = chosen[self.codes].argmax()
        return f"{quoted([self.array[self.codes[row]].as_py()])} in row {row_numbers[row]}"


def tidy(text: str) -> str:
    """Remove the differences that a reader cannot see: padding, and how accents are stored."""
    return " ".join(unicodedata.normalize("NFC", re.sub("[\0\u200b\ufeff]", "", text)).split())


def fold(name: str) -> str:
    return tidy(name).casefold()


def is_position(column: str | int) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,9}", str(column)))


def quoted(texts: Iterable[str], most: int = 5) -> str:
    shown = [repr(text if len(text) <= 60 else text[:57] + "...") for text in texts]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" * (len(shown) > most))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def left_out(row_numbers: np.ndarray | list[int], what: str) -> str:
    shown = ", ".join(map(str, row_numbers[:5])) + ", ..." * (len(row_numbers) > 5)
    return f"Left out {counted(len(row_numbers), 'row')} {what} (row {shown})."
