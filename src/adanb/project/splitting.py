"""Setting test rows aside, and flipping training labels when asked."""

import numpy as np
import pandas as pd

from adanb._utils.errors import InputError
from adanb.learning.core.copies import group_copies
from adanb.learning.core.resampling import choose_test_rows
from adanb.learning.noise.injection import flip_labels
from adanb.project.table import Table


def split(
    table: Table, test_size: float, seed: int, copies: str = "together"
) -> tuple[Table, Table]:
    """Return the training rows and the test rows."""
    if "in_test_file" in table.rows:
        is_test = table.rows["in_test_file"].to_numpy()
    else:
        groups = _groups(table, copies)
        is_test = choose_test_rows(table.codes, groups, test_size, seed)
    if not is_test.any() or len(np.unique(table.codes[~is_test])) < 2:
        unit = "groups" if "group" in table.rows else "distinct rows"
        raise InputError(
            f"There are too few {unit} to set a share of {test_size} aside for testing and keep "
            f"two classes for training. Add {unit}, or change split.test_size."
        )
    return table.take(~is_test), table.take(is_test)


def dependent_rows(test: Table, copies: str) -> list[int] | None:
    """Return a code for each test row, shared by copies and groups; None if none is shared."""
    codes, distinct = pd.factorize(_groups(test, copies))
    return codes.tolist() if len(distinct) < len(codes) else None


def _groups(table: Table, copies: str) -> np.ndarray:
    groups = table.rows.get("group")
    if copies == "together":
        groups = group_copies(table.features, groups)
    return np.arange(len(table.rows)) if groups is None else np.asarray(groups)


def with_noise(train: Table, rate: float, kind: str, seed: int) -> Table:
    """Flip a share of the labels, and note which."""
    if not rate:
        return train
    codes = flip_labels(train.codes, rate, kind, random_state=seed)
    labels = pd.Categorical.from_codes(codes, train.classes)
    return Table(train.features, train.rows.assign(label=labels, flipped=codes != train.codes))
