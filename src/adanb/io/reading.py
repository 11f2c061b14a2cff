"""The one reader of tables, for the pipeline, the commands and Python."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from adanb._utils.errors import InputError
from adanb._utils.progress import progress
from adanb._utils.wording import counted, quoted
from adanb.io.cells import Cells, is_position
from adanb.io.dataset import Dataset
from adanb.io.features import read_features
from adanb.io.formats import read_cells
from adanb.io.header import Expected
from adanb.io.labels import lookalike_classes, read_labels
from adanb.io.settings import ReadSettings
from adanb.io.trimming import without_spare_columns
from adanb.learning.columns.categories import to_categories, to_known_categories
from adanb.learning.columns.conversion import Converter
from adanb.learning.columns.frames import find_columns, with_schema
from adanb.learning.columns.inference import IDENTIFIER, ColumnTyper
from adanb.learning.columns.missing import missing_texts
from adanb.learning.columns.numbers import find_decimal_mark
from adanb.learning.columns.schema import Schema
from adanb.learning.columns.values import Values

FilePath = str | os.PathLike[str]
_AS_ASKED = ("listed in `drop`.", ": the group.", ": the annotator.")


def read_table(
    path: FilePath, target: str | int, **settings: Any
) -> tuple[pd.DataFrame, pd.Series]:
    """Read features and labels from delimited text, a workbook, Parquet, ARFF or JSON.

    Parameters
    ----------
    path : str or path
    target : str or int
        The name of the column of labels, or its position (0 is the first, -1 the last).
    **settings
        Fields of `ReadSettings`, for what the file leaves open.

    Returns
    -------
    features : DataFrame
        Numeric, `category` and (for free text) `str` columns, without identifiers. A model fitted
        on them also takes the raw frame that pandas reads from such a file.
    labels : Series
        Integers if that is how they were typed, otherwise a `category` of their texts.

    Raises
    ------
    InputError
        If the file cannot be read, or could be read in two ways.

    Warns
    -----
    UserWarning
        Of the rows, columns and cells that were left out, unless `settings` asked for it.
    """
    dataset = read_dataset(path, target, ReadSettings.checked(settings))
    if notes := [note for note in dataset.notes if not note.endswith(_AS_ASKED)]:
        warnings.warn(f"{os.fspath(path)}: {' '.join(notes)}", stacklevel=2)
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in dataset.schema.classes):
        return dataset.features, dataset.labels.astype(np.int64)
    return dataset.features, dataset.labels


def read_dataset(
    path: FilePath, target: str | int, settings: ReadSettings | None = None
) -> Dataset:
    """Read a training file, choosing each column's type."""
    settings = settings or ReadSettings()
    with _naming(path):
        expected = [] if is_position(target) or settings.header is False else [str(target)]
        cells = without_spare_columns(read_cells(Path(path), settings, Expected(expected)))
        if len(cells.columns) < 2:
            raise InputError("it has only one column. If it should have more, set `separator`.")
        at = _find_target(cells, target)
        name = cells.names[at]
        kinds = {cells.find(column, "`types`"): kind for column, kind in settings.types.items()}
        roles = {cells.find(column, "`drop`"): "listed in `drop`" for column in settings.drop}
        named = {}
        for role in ("group", "annotator"):
            if (given := getattr(settings, role)) is not None:
                position = cells.find(given, f"`{role}`")
                named[role], roles[position] = cells.names[position], f"the {role}"
        if at in roles:
            raise InputError(f"the target {name!r} cannot also be {roles[at]}.")

        labels = read_labels(Values.of(cells.columns[at]), name, settings.missing, at in kinds)
        typed, cells = cells, cells.without_rows(np.flatnonzero(labels.isna()), "with no label")
        decimal = settings.decimal or find_decimal_mark(cells.columns)
        reader = ColumnTyper(
            cells.row_numbers, cells.separator, decimal, settings.date_order, settings.missing
        )
        wanted = [position for position in range(len(cells.names)) if position not in roles]
        wanted.remove(at)
        columns, features, left_out = read_features(cells, reader, wanted, kinds)
        roles |= left_out
        notes = [f"Left out the column {cells.names[p]!r}: {roles[p]}." for p in sorted(roles)]
        if not columns:
            raise InputError(
                f"no column is left to learn from; set `types` to keep one. {notes[0]}"
            )

    schema = Schema(
        columns,
        target=name,
        classes=labels.categories.tolist(),
        names=cells.names,
        has_header=cells.header is not None,
        group=named.get("group"),
        annotator=named.get("annotator"),
        separator=cells.separator,
        code_page=cells.code_page,
        decimal=reader.decimal,
        missing=settings.missing,
    )
    if alike := lookalike_classes(schema.classes):
        notes.append(f"These classes are spelled almost alike, but kept apart: {quoted(alike)}.")
    return Dataset(
        with_schema(pd.DataFrame(features, copy=False), schema),
        pd.Series(labels.dropna(), name=name),
        _read_groups(cells, schema.group),
        cells.row_numbers,
        schema,
        typed,
        [*cells.notes, *notes, *reader.notes],
        _read_names(cells, schema.annotator),
        [cells.names[position] for position, role in roles.items() if role == IDENTIFIER],
    )


def read_like(
    path: FilePath, schema: Schema, settings: ReadSettings | None = None, *, labelled: bool = True
) -> Dataset:
    """Read a test file, or new rows, with the column types of a training file.

    `settings` describe this file, which may be saved differently. If `labelled`, rows with no
    label are left out; otherwise every row is kept, and the target may be absent.
    """
    settings = settings or ReadSettings()
    if settings.header is None and not schema.has_header:
        settings = settings.model_copy(update={"header": False})
    names = [column.name for column in schema.columns]
    with _naming(path):
        known = {value for column in schema.columns for value in column.categories}
        expected = Expected(names, known, schema.separator, schema.code_page)
        typed = read_cells(Path(path), settings, expected)
        if typed.header is None and settings.header is not False:
            raise InputError(
                f"no header names {quoted(names)}. If its columns are in the training file's "
                "order, set `header` to false."
            )
        typed = without_spare_columns(typed, keep=1 if typed.header else len(schema.names))
        typed = cells = _with_training_names(typed, schema)
        wanted = [*names, schema.target] if labelled else names
        at = dict(zip(wanted, find_columns(cells.names, wanted), strict=True))
        labels = pd.Categorical.from_codes(np.full(len(cells.row_numbers), -1), schema.classes)
        if labelled:
            values = Values.of(cells.columns[at[schema.target]])
            missing = missing_texts(values, schema.missing)
            labels = to_known_categories(values, missing, schema.classes)
            if not labels.isin(schema.classes).any():
                raise InputError(f"none of its labels is one of {quoted(schema.classes)}.")
            cells = cells.without_rows(np.flatnonzero(labels.isna()), "with no label")
            labels = labels.dropna()
            if new := sorted({*labels.unique()} - {*schema.classes}):
                note = f"No training row has these labels, so no model gives them: {quoted(new)}."
                cells = replace(cells, notes=[*cells.notes, note])
        numeric = [cells.columns[at[c.name]] for c in schema.columns if c.kind == "number"]
        decimal = settings.decimal or find_decimal_mark(numeric)
        decimal = decimal or (schema.decimal if schema.separator == cells.separator else None)
        markers = schema.missing if settings.missing is None else settings.missing
        reader = Converter(
            cells.row_numbers, cells.separator, decimal, settings.date_order, markers
        )
        features = {}
        for column in progress(schema.columns, "Reading columns"):
            features[column.name] = reader.convert(cells.columns[at[column.name]], column)
            reader.note_surprises(column, features[column.name])
    return Dataset(
        with_schema(pd.DataFrame(features, copy=False), schema),
        pd.Series(labels, name=schema.target),
        _read_groups(cells, schema.group),
        cells.row_numbers,
        schema,
        typed,
        [*cells.notes, *reader.notes],
        _read_names(cells, schema.annotator),
    )


@contextmanager
def _naming(path: FilePath) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{os.fspath(path)}: {error}") from None


def _find_target(cells: Cells, target: str | int) -> int:
    if not is_position(target) and (cells.header or []).count(str(target)) > 1:
        raise InputError(f"several columns are called {target!r}: give the target's position.")
    return cells.find(target, "the target")


def _read_names(cells: Cells, column: str | None) -> pd.Categorical | None:
    if column is None or (position := cells.named(column)) is None:
        return None
    values = Values.of(cells.columns[position])
    return to_categories(values, missing_texts(values, None))


def _read_groups(cells: Cells, column: str | None) -> np.ndarray | None:
    """A row with no group is a group of its own."""
    if (groups := _read_names(cells, column)) is None:
        return None
    return np.where(groups.isna(), len(groups.categories) + np.arange(len(groups)), groups.codes)


def _with_training_names(cells: Cells, schema: Schema) -> Cells:
    """Name the columns of a file with no header after the training file's."""
    if cells.header is not None:
        return cells
    without_target = [name for name in schema.names if name != schema.target]
    for names in (schema.names, without_target):
        if len(names) == len(cells.columns):
            return replace(cells, header=names)
    raise InputError(
        f"it has no header and {counted(len(cells.columns), 'column')}; the training file has "
        f"{len(schema.names)}, or {len(without_target)} without the target."
    )
