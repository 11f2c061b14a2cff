"""Review sheets, and a project's file of checks, which is a sheet without the rows' cells.

A line's `key` is `v1-<row's key in hex>-<round>-<how>`. `v1` is the format's version. `how` is
`s` for a suspect, `t` for a test row, or `r` and the size of the table for a row drawn at random.
With `checked`, that is all that a check needs, so lines may be sorted and other columns edited.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from adanb._utils.errors import InputError
from adanb._utils.files import first_line
from adanb._utils.wording import quoted
from adanb.io.cells import Cells
from adanb.io.formats import read_cells
from adanb.io.header import Expected
from adanb.io.row_keys import find_keys
from adanb.io.settings import ReadSettings
from adanb.io.writing import write_table
from adanb.learning.columns.values import as_text, fold, tidy
from adanb.learning.noise.checks import Checks

VERSION = 1
COLUMNS = ["row", "given", "suggested", "probability", "picked", "reason", "checked"]
STORED_COLUMNS = ["row", "given", "checked", "picked", "key"]
_MOST_BY_CHANCE = 0.001
_KEY = re.compile(rf"v{VERSION}-([0-9a-f]{{16}})-([0-9]{{1,6}})-(s|t|r[0-9]{{1,12}})")


class Line(NamedTuple):
    """A row that was asked about."""

    key: int
    round: int
    how: str
    row: str = ""  # its number and its label at the time, for people to read
    given: str = ""
    checked: str = ""

    def cells(self) -> dict[str, str]:
        return {
            "row": self.row,
            "given": self.given,
            "picked": "suspect" if self.how == "s" else "random",
            "checked": self.checked,
            "key": f"v{VERSION}-{self.key:016x}-{self.round}-{self.how}",
        }


def read_checks(paths: Iterable[Path], classes: list[str]) -> tuple[list[Line], list[str]]:
    """Return the lines that are filled in, and a sentence on each that cannot be used."""
    found: dict[int, Line] = {}
    problems = []
    for path in paths:
        for number, line in _filled_lines(path):
            place = f"{path}, line {number}" + f" (row {line.row})" * bool(line.row)
            if (label := _find_class(line.checked, classes)) is None:
                problems.append(f"{place}: {line.checked!r} is not one of {quoted(classes)}.")
            elif found.setdefault(line.key, line._replace(checked=label)).checked != label:
                earlier = found[line.key].checked
                problems.append(f"{place}: it was already checked as {earlier!r}, which stands.")
    return list(found.values()), problems


def reattach(lines: list[Line], rows: pd.DataFrame) -> list[Line]:
    """Give new keys to a round that has lost all its own, because other columns are read now.

    That takes the same label at each of its row numbers, on more rows than chance would explain.
    `rows` has each row's `key`, `number` and `label`, and may have `in_test_file`.
    """
    shares = rows["label"].value_counts(normalize=True)
    renewed: dict[int, int] = {}
    for number in {line.round for line in lines}:
        own = [line for line in lines if line.round == number]
        keys = np.array([line.key for line in own], dtype=np.uint64)
        if (find_keys(rows["key"].to_numpy(), keys) >= 0).any():
            continue
        in_file = rows.get("in_test_file", np.zeros(len(rows), dtype=bool))
        places = pd.MultiIndex.from_arrays([rows["number"].astype(str), in_file])
        at = places.get_indexer([(line.row, line.how == "t" and in_file.any()) for line in own])
        given = rows["label"].iloc[at]
        is_same = at.min() >= 0 and given.tolist() == [line.given for line in own]
        if is_same and shares[given].prod() < _MOST_BY_CHANCE:
            renewed |= dict(zip(keys.tolist(), rows["key"].iloc[at].tolist(), strict=True))
    found: dict[int, Line] = {}
    for line in lines:
        key = renewed.get(line.key, line.key)
        found.setdefault(key, line._replace(key=key))
    return list(found.values())


def match_checks(
    lines: list[Line], keys: np.ndarray, classes: list[str]
) -> tuple[Checks, np.ndarray]:
    """Return the checks of the rows with these `keys`, and a mask of the lines that they are."""
    rows = find_keys(keys, np.array([line.key for line in lines], dtype=np.uint64))
    checks = Checks(
        rows,
        pd.Index(classes).get_indexer([line.checked for line in lines]),
        np.array([line.round for line in lines], dtype=np.int64),
        np.array([int(line.how[1:] or 0) for line in lines], dtype=np.int64),
    )
    return checks.take(rows >= 0), rows >= 0


def former_labels(lines: list[Line], keys: np.ndarray, classes: list[str]) -> np.ndarray:
    """Return the label that each line's row had when it was checked, or -1 if it has it still.

    `keys` are those that the lines' rows have now.
    """
    labels = [
        None if line.key == key else _find_class(line.given, classes)
        for line, key in zip(lines, keys.tolist(), strict=True)
    ]
    return pd.Index(classes).get_indexer(pd.Index(labels, dtype=object))


def is_sheet(path: Path) -> bool:
    with suppress(InputError):
        return {"checked", "key", "picked", "suggested"} <= set(map(fold, _read(path).names))
    return False


def is_spent_sheet(path: Path, known: list[Line], classes: list[str]) -> bool:
    """Whether `path` is a sheet that holds nothing but the `known` checks."""
    if first_line(path) == ",".join(COLUMNS[:4]):  # a list of suspects
        return True
    with suppress(InputError):
        names = _read(path).names
        lines, problems = read_checks([path], classes)
        answers = {(line.key, line.checked) for line in known}
        is_known = all((line.key, line.checked) in answers for line in lines)
        return names[: len(COLUMNS)] == COLUMNS and names[-1] == "key" and is_known and not problems
    return False


def write_sheet(path: Path, lines: pd.DataFrame, cells: pd.DataFrame, classes: list[str]) -> None:
    """`lines` has `COLUMNS` and `key`; `cells` has the same rows as they were typed."""
    lines = lines.reindex(columns=[*COLUMNS, "key"])
    lines["row"] = pd.to_numeric(lines["row"], errors="coerce")
    own = [name + " (table)" * (fold(name) in lines) for name in cells.columns]
    columns = [*(lines[name] for name in COLUMNS), *(c for _, c in cells.items()), lines["key"]]
    arrays = [pa.table([pa.array(column)], names=[""])[0] for column in columns]
    write_table([*COLUMNS, *own, "key"], arrays, path, {"checked": classes})


def write_checks(path: Path, lines: list[Line]) -> None:
    cells = [line.cells() for line in lines]
    columns = [pa.chunked_array([[c[name] for c in cells]], pa.string()) for name in STORED_COLUMNS]
    write_table(STORED_COLUMNS, columns, path)


def _read(path: Path) -> Cells:
    try:
        return read_cells(path, ReadSettings(), Expected(["checked", "key"]))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _filled_lines(path: Path) -> Iterable[tuple[int, Line]]:
    if path.is_file() and path.stat().st_size < 100 and len(path.read_bytes().split()) < 2:
        return  # empty, or only a header
    cells = _read(path)
    texts = {}
    for name in ("key", "row", "given", "checked"):
        if (at := cells.named(name)) is not None:
            texts[name] = as_text(cells.columns[at]).to_pylist()
        elif name in ("key", "checked"):
            raise InputError(f"{path}: it is no review sheet, as it has no single column {name!r}.")
    for at, number in enumerate(cells.row_numbers.tolist()):
        typed = {name: tidy(column[at]) for name, column in texts.items()}
        if not typed["checked"]:
            continue
        if not (key := _KEY.fullmatch(text := typed.pop("key").lower())):
            is_newer = (version := re.match(r"v([0-9]+)-", text)) and int(version[1]) > VERSION
            cause = "is from a newer adanb" if is_newer else "is not as adanb wrote it"
            raise InputError(f"{path}, line {number}: its `key` {cause}.")
        typed["given"] = typed.get("given", "").removeprefix("'")
        yield number, Line(int(key[1], 16), int(key[2]), key[3], **typed)


def _find_class(typed: str, classes: list[str]) -> str | None:
    """Allow for letter case, and for what spreadsheets do to numbers and to formulas."""

    def as_number(text: str) -> float:
        with suppress(ValueError):
            return float(text.replace(",", "."))
        return np.nan

    for form in (tidy, fold, as_number):
        for text in (typed, typed.removeprefix("'")):
            if len(found := [name for name in classes if form(name) == form(text)]) == 1:
                return found[0]
    return None
