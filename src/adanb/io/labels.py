"""The target column."""

import numpy as np
import pandas as pd

from adanb._utils.errors import InputError
from adanb._utils.wording import quoted
from adanb.io.limits import check_limit
from adanb.learning.columns.categories import to_categories
from adanb.learning.columns.missing import BOOLEANS, MISSING_WORDS, missing_texts
from adanb.learning.columns.numbers import WrittenNumbers
from adanb.learning.columns.values import Values

_FEW_CLASSES = 20
_CLASS_SIZED_SHARE = 0.2


def read_labels(values: Values, name: str, markers: list[str] | None, sure: bool) -> pd.Categorical:
    """Return each row's class as typed. `sure` says that the user vouches for the column."""
    missing = missing_texts(values, markers)
    written = WrittenNumbers.of(values)
    numeric = written.readable[~missing].all()
    if markers is None and not numeric:
        _check_markers(values, missing, name)
    if not sure:
        numbers = np.fmin(*written.by_mark.values())[~missing] if numeric else None
        _check_discrete(values.counts[~missing], numbers, name)
    labels = to_categories(values, missing)
    classes = labels.categories
    check_limit("classes", len(classes))
    if len(classes) < 2:
        found = f"only one class, {quoted(classes)}" if len(classes) else "no labels"
        raise InputError(f"the target {name!r} has {found}; classifying needs two or more.")
    return labels


def lookalike_classes(classes: list[str]) -> list[str]:
    """Return classes that may be one class typed in two ways."""
    keys = pd.Series(classes).str.normalize("NFKC").str.casefold().str.rstrip(".")
    return [name for name, alike in zip(classes, keys.duplicated(keep=False), strict=True) if alike]


def _check_markers(values: Values, missing: np.ndarray, name: str) -> None:
    """Refuse to guess at an `NA` that is as common as a class."""
    words = missing & values.among(MISSING_WORDS, any_case=True)
    yes_or_no = values.among(BOOLEANS, any_case=True)[~missing].all()
    if not yes_or_no and values.counts[words].sum() > _CLASS_SIZED_SHARE * len(values.codes):
        word = values.chosen(words)[0]
        raise InputError(
            f"{word!r} in the target {name!r} could be a class or a missing label: "
            f"set `missing` to [] for a class, or to [{word!r}]."
        )


def _check_discrete(counts: np.ndarray, numbers: np.ndarray | None, name: str) -> None:
    many, mostly_single = len(counts) > _FEW_CLASSES, 2 * len(counts) > counts.sum()
    if numbers is None:
        problem = "looks like an identifier" if many and mostly_single else None
    elif (numbers % 1).any():
        problem = "is continuous" if many or mostly_single else None
    else:
        problem = "is continuous" if many and (counts == 1).mean() > 0.25 else None
    if problem:
        raise InputError(
            f"the target {name!r} {problem} ({len(counts):,} values in {counts.sum():,} rows): "
            f"choose a column of classes, or set `types` to {{{name!r}: category}}."
        )
