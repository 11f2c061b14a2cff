"""The columns of a DataFrame, typed and converted as those of a file are.

A frame that the reader made carries its schema in `attrs`. Any other frame is raw.
"""

import re
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype

from adanb._utils.errors import InputError
from adanb._utils.wording import counted, quoted
from adanb.learning.columns.conversion import Converted, Converter
from adanb.learning.columns.identifiers import are_free_text
from adanb.learning.columns.inference import ColumnTyper, NotAFeature, may_be_numeric
from adanb.learning.columns.schema import Column, Schema
from adanb.learning.columns.values import column_of, fold, sample_of, tidy

_SCHEMA = "adanb.schema"
_NUMERIC_CONTENTS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean"}
_DATE_CONTENTS = {"date", "datetime", "datetime64", "period"}
_READ_CSV_TAKES_FOR_NAN = {"None", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan"}


def with_schema(frame: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    # As text, since pandas copies `attrs` deeply at each step and saves them as JSON.
    frame.attrs[_SCHEMA] = schema.to_json()
    return frame


def schema_of(frame: pd.DataFrame) -> Schema | None:
    return None if is_raw(frame) else Schema.from_json(frame.attrs[_SCHEMA])


def is_raw(frame: pd.DataFrame) -> bool:
    return _SCHEMA not in frame.attrs


def stored_type(cells: pd.Series) -> str:
    """Return `number`, `date`, `duration`, `category`, or `string` for all other objects."""
    if cells.dtype == "category":
        return "category"
    if cells.dtype in ("str", "string"):
        return "string"
    contents = infer_dtype(cells.dropna().to_numpy(object)) if cells.dtype.kind == "O" else ""
    if cells.dtype.kind in "fiub" or contents in _NUMERIC_CONTENTS:
        return "number"
    if cells.dtype.kind == "M" or contents in _DATE_CONTENTS:
        return "date"
    return "duration" if cells.dtype.kind == "m" or contents == "timedelta" else "string"


def type_column(name: str, cells: pd.Series, read: Column | None) -> Column:
    """Return a training column's type: `read`, if the reader chose it and it still holds."""
    stored = stored_type(cells)
    if stored in ("number", "date", "duration"):
        if read and read.is_numeric and stored == "number":
            return read
        return Column(name, "date" if stored == "date" else "number")
    if read and read.kind == "text" and stored == "string":
        return read
    texts = distinct_texts(cells)
    if read and read.kind == "category":
        return read if set(texts) <= set(read.categories) else Column(name, "category", texts)
    if stored == "string":
        sample = sample_of(texts)
        # pandas reads digits as numbers, so digits held as strings are meant as codes.
        codes = all(re.fullmatch(r"-?\d+(\.0)?", text) for text in texts)
        if not codes and 2 * sum(map(may_be_numeric, sample)) > len(sample):
            with suppress(InputError, NotAFeature):
                column, _ = ColumnTyper(np.asarray(cells.index), ",").fit(name, _as_arrow(cells))
                if column.is_numeric:
                    column.lenient = True  # another fold may hold a stray word that this one lacks
                    return column
        if are_free_text(sample, len(texts), int(cells.count())):
            return Column(name, "text")
    return Column(name, "category", texts)


def distinct_texts(cells: pd.Series) -> list[str]:
    """Return the values that occur, as texts: numbers in order, then the others."""
    present = cells.dropna().unique().tolist()
    present.sort(key=lambda value: (0, value, "") if _is_number(value) else (1, 0, str(value)))
    return list(dict.fromkeys(map(category_text, present)))


def category_text(value: object) -> str:
    # A missing cell turns a column of 1, 2 into 1.0, 2.0; they are still the same categories.
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def convert(cells: pd.Series, column: Column, schema: Schema) -> Converted:
    """Convert raw cells as the training column's were, with a warning of any that are lost."""
    converter = Converter(np.asarray(cells.index), ",", schema.decimal, markers=schema.missing)
    converted = converter.convert(_as_arrow(cells), column)
    for note in converter.notes:
        warnings.warn(note, stacklevel=2)
    return converted


def value_lost_as_nan(column: Column) -> str | None:
    """Return the category that NaN stands for in a raw frame: `read_csv` drops `None` and `NA`."""
    lost = _READ_CSV_TAKES_FOR_NAN.intersection(column.categories) if column.complete else set()
    return lost.pop() if len(lost) == 1 else None


def select_columns(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Return the columns with the reader's `names`, from among any others."""
    labels = frame.columns.tolist()
    renamed = [_reader_name(label, labels, names) for label in labels]
    return frame.take(find_columns(renamed, names), axis=1).set_axis(names, axis=1)


def find_columns(present: list[str], wanted: list[str]) -> list[int]:
    """Return the position of each wanted name, in whatever letter case if that is unambiguous."""
    exact = {name: position for position, name in reversed(list(enumerate(present)))}
    alike: dict[str, list[int]] = {}
    if not exact.keys() >= set(wanted):
        for name in exact.keys() - set(wanted):  # `A` is not `a` when both are wanted
            alike.setdefault(fold(name), []).append(exact[name])
    found = {name: [exact[name]] if name in exact else alike.get(fold(name), []) for name in wanted}
    if absent := [name for name in wanted if len(found[name]) != 1]:
        raise InputError(f"it lacks {counted(len(absent), 'column')}: {quoted(absent, 10)}.")
    return [found[name][0] for name in wanted]


def _reader_name(label: object, labels: list[object], names: list[str]) -> str:
    """Return the reader's name for a column that pandas named: `age_2` for `age.1`."""
    name = str(label)
    if name in names:
        return name
    if isinstance(label, int) or re.fullmatch(r"Unnamed: \d+", name):
        return f"column_{name.removeprefix('Unnamed: ')}"
    stem, _, copy = name.rpartition(".")
    return f"{tidy(stem)}_{int(copy) + 1}" if copy.isdecimal() and stem in labels else tidy(name)


def _as_arrow(cells: pd.Series) -> pa.ChunkedArray:
    if cells.dtype in (object, "category"):
        return column_of(cells.astype(object).where(cells.notna(), None).tolist())
    return pa.table([pa.array(cells)], ["cells"]).column(0)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | np.number)
