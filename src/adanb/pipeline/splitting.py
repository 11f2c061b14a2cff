"""Setting test rows aside, and flipping training labels when asked."""

from typing import Any

import numpy as np
import pandas as pd

from adanb.errors import InputError
from adanb.noise.injection import flip_labels
from adanb.pipeline.tables import Table


def split(table: Table, test_size: float, seed: int) -> tuple[Table, Table]:
    """Return the training rows and the test rows."""
    if "in_test_file" in table.rows:
        is_test = table.rows["in_test_file"].to_numpy()
    else:
        groups = table.rows.get("group", np.arange(len(table.rows)))
        is_test = choose_test_rows(table.codes, np.asarray(groups), test_size, seed)
    if not is_test.any() or len(np.unique(table.codes[~is_test])) < 2:
        unit = "groups" if "group" in table.rows else "rows"
        raise InputError(
            f"There are too few {unit} to set a share of {test_size} aside for testing and keep "
            f"two classes for training. Add {unit}, or change split.test_size."
        )
    return table.take(~is_test), table.take(is_test)


def choose_test_rows(
    labels: np.ndarray, groups: np.ndarray, test_size: float, seed: int
) -> np.ndarray:
    """Return a mask of about `test_size` of each class, in whole groups.

    Unlike scikit-learn's splitters, this accepts a class of one row: each class keeps a group
    for training. A group counts under its first row's class.
    """
    _, first_rows, group_of = np.unique(groups, return_index=True, return_inverse=True)
    units = pd.DataFrame({"label": labels[first_rows], "rows": np.bincount(group_of)})
    units = units.iloc[np.random.default_rng(seed).permutation(len(units))]
    rows_by_class = units.groupby("label")["rows"]
    through, total = rows_by_class.cumsum(), rows_by_class.transform("sum")
    is_test = (through - units["rows"] / 2 < test_size * total) & (through < total)
    return is_test.sort_index().to_numpy()[group_of]


def with_noise(train: Table, rate: float, kind: Any, seed: int) -> Table:
    """Flip a share of the labels, and note which."""
    if not rate:
        return train
    codes = flip_labels(train.codes, rate, kind, random_state=seed)
    labels = pd.Categorical.from_codes(codes, train.classes)
    return Table(train.features, train.rows.assign(label=labels, flipped=codes != train.codes))


def describe_truth(table: Table, test: Table, positive: str | None) -> dict[str, Any]:
    """Return all that `evaluate` needs to know of the data set."""
    return {
        "rows": len(table.rows),
        "attributes": table.features.shape[1],
        "categorical": sum(dtype == "category" for dtype in table.features.dtypes),
        "classes": [str(name) for name in table.classes],
        "positive": positive_class(table, positive),
        "labels": test.codes.tolist(),
    }


def positive_class(table: Table, named: str | None) -> int | None:
    """Return the position of the named class or, by default, of the rarer of two."""
    names = [str(name) for name in table.classes]
    if named is None:
        first, second, *others = np.bincount(table.codes)
        return None if others else int(second <= first)
    if len(names) > 2:
        raise InputError(f"`positive` is for two classes, but there are {len(names)}: remove it.")
    for spelling in str, str.casefold:
        if spelling(named) in (spelled := list(map(spelling, names))):
            return spelled.index(spelling(named))
    raise InputError(f"`positive` is {named!r}, but the classes are {names[0]!r} and {names[1]!r}.")
