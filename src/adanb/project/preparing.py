"""From a data set's file, or its training and test files, to one table."""

from pathlib import Path

import numpy as np
import pandas as pd

from adanb._utils.arrays import narrowed
from adanb.io.dataset import Dataset
from adanb.io.reading import read_dataset, read_like
from adanb.io.row_keys import row_keys
from adanb.io.settings import ReadSettings
from adanb.learning.core.copies import describe_copies, find_annotator_column
from adanb.learning.metrics.leaks import find_leaks
from adanb.project.table import Table


def read_files(
    train: Path, test: Path | None, target: str | int, settings: ReadSettings
) -> tuple[Dataset, Table]:
    """Return the training file as it was understood, and a table of all the rows."""
    dataset = read_dataset(train, target, settings)
    if test is None:
        return dataset, _as_table(dataset)
    held_out = read_like(test, dataset.schema, settings)
    dataset.notes += [f"Test file: {len(held_out.labels):,} rows.", *held_out.notes]
    return dataset, _with_test_rows(_as_table(dataset), _as_table(held_out))


def remarks(table: Table) -> list[str]:
    """Return a sentence on each thing about the rows that could mislead a score."""
    features, labels = table.features, table.codes
    lines = describe_copies(features, labels) + find_leaks(features, labels, list(table.classes))
    if "annotator" not in table.rows and (name := find_annotator_column(features, labels)):
        lines.append(
            f"Rows repeat apart from {name!r}. If it names who gave each label, set `annotator`."
        )
    return lines


def _as_table(dataset: Dataset) -> Table:
    rows = pd.DataFrame({"label": dataset.labels.array, "number": dataset.row_numbers})
    if dataset.groups is not None:
        rows["group"] = dataset.groups
    if dataset.annotators is not None:
        rows["annotator"] = dataset.annotators.codes
    return Table(_with_narrow_integers(dataset.features), rows.assign(key=row_keys(dataset)))


def _with_narrow_integers(features: pd.DataFrame) -> pd.DataFrame:
    """Most integers of most tables fit a byte, and every later stage loads them all."""
    features = features.copy(deep=False)
    for position in np.flatnonzero(features.dtypes == np.int64):
        features.isetitem(position, narrowed(features.iloc[:, position].to_numpy()))
    return features


def _with_test_rows(train: Table, test: Table) -> Table:
    test_rows = test.rows.reindex(columns=train.rows.columns, fill_value=-1)
    if "group" in train.rows and "group" not in test.rows:
        test_rows["group"] = range(len(test_rows))
    return Table(
        _stack(train.features, test.features),
        _stack(train.rows.assign(in_test_file=False), test_rows.assign(in_test_file=True)),
    )


def _stack(top: pd.DataFrame, bottom: pd.DataFrame) -> pd.DataFrame:
    """`pd.concat` gives up a `category` dtype unless both sides have the same categories."""
    shared = {
        name: pd.CategoricalDtype(dtype.categories.union(bottom[name].cat.categories, sort=False))
        for name, dtype in top.dtypes.items()
        if dtype == "category"
    }
    return pd.concat([top.astype(shared), bottom.astype(shared)], ignore_index=True)
