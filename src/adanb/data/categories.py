"""Texts as categories, for features, labels and groups alike."""

import numpy as np
import pandas as pd

from adanb.data.cells import Values
from adanb.data.missing import BOOLEANS


def to_categories(values: Values, missing: np.ndarray) -> pd.Categorical:
    """Merge `1.0` with `1` and `TRUE` with `true`, under the commoner spelling."""
    texts = values.texts[~missing]
    keys = texts.str.replace(r"^(-?\d+)\.0*$", r"\1", regex=True)
    keys = keys.mask(texts.str.lower().isin(BOOLEANS), texts.str.lower())
    commonest_first = np.argsort(-values.counts[~missing], kind="stable")
    spellings = texts.iloc[commonest_first].groupby(keys, sort=False).transform("first")
    return _categorical(values, spellings, _in_order(spellings))


def to_known_categories(values: Values, missing: np.ndarray, known: list[str]) -> pd.Categorical:
    """Give texts their spelling in `known`, which another program may have changed.

    Texts that match none follow the known categories.
    """
    categories = pd.Series(known, dtype="str")
    by_key = categories.set_axis(_loosely(categories))
    by_key = by_key[~by_key.index.duplicated(keep=False)]
    exact = pd.Index(categories).get_indexer(values.texts) >= 0
    matches = values.texts.where(exact, _loosely(values.texts).map(by_key).astype("str"))
    matches = matches.mask(missing & ~exact)
    unseen = values.texts[matches.isna() & ~missing]
    return _categorical(values, matches.fillna(unseen), [*known, *_in_order(unseen)])


def _loosely(texts: pd.Series) -> pd.Series:
    """What survives a spreadsheet: not letter case, leading zeros or the decimal mark."""
    texts = texts.str.lower().str.replace(r"^(-?\d+),(\d+)$", r"\1.\2", regex=True)
    texts = texts.str.replace(r"^(-?\d+\.\d*?)0+$", r"\1", regex=True)
    return texts.str.replace(r"^0+(\d)", r"\1", regex=True).str.replace(
        r"(.)\.$", r"\1", regex=True
    )


def _in_order(texts: pd.Series) -> list[str]:
    texts = texts.drop_duplicates().sort_values()
    if texts.str.fullmatch(r"[-+]?(?:\d+[.,]?\d*|\.\d+)").all():
        numbers = texts.str.replace(",", ".").astype(float)
        texts = texts.iloc[np.argsort(numbers.to_numpy(), kind="stable")]
    return texts.tolist()


def _categorical(values: Values, spellings: pd.Series, categories: list[str]) -> pd.Categorical:
    index = pd.Index(categories, dtype="str")
    codes = index.get_indexer(spellings.reindex(values.texts.index))
    return pd.Categorical.from_codes(codes[values.codes], index, validate=False)
