"""Texts as categories, for features, labels and groups alike.

Plain Python over the distinct texts: most columns have a handful, and a table may have 10,000
such columns, so a library call's overhead would cost more than the work.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from adanb.learning.columns.missing import BOOLEANS
from adanb.learning.columns.values import Values

_WHOLE = re.compile(r"(-?[0-9]+)\.0*")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+[.,]?[0-9]*|\.[0-9]+)")


def to_categories(values: Values, missing: np.ndarray) -> pd.Categorical:
    """Merge `1.0` with `1` and `TRUE` with `true`, under the commoner spelling."""
    spelling_of: dict[str, str] = {}
    spellings: list[str | None] = [None] * len(missing)
    commonest_first = np.argsort(-values.counts, kind="stable")
    for position in commonest_first[~missing[commonest_first]].tolist():
        text = values.texts[position]
        spellings[position] = spelling_of.setdefault(_strictly(text), text)
    return _categorical(values, spellings, _in_order(spelling_of.values()))


def to_texts(values: Values, missing: np.ndarray) -> pd.api.extensions.ExtensionArray:
    return pd.array(values.array.take(pa.array(values.codes, mask=missing[values.codes])), "str")


def to_known_categories(values: Values, missing: np.ndarray, known: list[str]) -> pd.Categorical:
    """Give texts their spelling in `known`, which another program may have changed.

    Texts that match none follow the known categories.
    """
    exact = set(known)
    spellings: list[str | None] = [*values.texts]
    if others := [position for position, text in enumerate(spellings) if text not in exact]:
        keys = list(map(_loosely, known))
        sharing = Counter(keys)
        by_key = {key: text for key, text in zip(keys, known, strict=True) if sharing[key] == 1}
        for position in others:
            text = values.texts[position]
            spellings[position] = None if missing[position] else by_key.get(_loosely(text), text)
    unseen = {text for text in spellings if text is not None} - exact
    return _categorical(values, spellings, [*known, *_in_order(unseen)])


def _strictly(text: str) -> str:
    if whole := _WHOLE.fullmatch(text):
        return whole[1]
    return text.lower() if text.lower() in BOOLEANS else text


def _loosely(text: str) -> str:
    """What survives a spreadsheet: not letter case, spare zeros or the decimal mark."""
    if len(text) < 16 and _NUMBER.fullmatch(text):
        return repr(_as_number(text))
    return unicodedata.normalize("NFKC", text).casefold().removesuffix(".")


def _as_number(text: str) -> float:
    return float(text.replace(",", "."))


def _in_order(texts: Iterable[str]) -> list[str]:
    texts = sorted(texts)
    return sorted(texts, key=_as_number) if all(map(_NUMBER.fullmatch, texts)) else texts


def _categorical(
    values: Values, spellings: list[str | None], categories: list[str]
) -> pd.Categorical:
    code_of: dict[str | None, int] = {text: code for code, text in enumerate(categories)}
    codes = np.array([code_of.get(text, -1) for text in spellings], dtype=np.int32)
    return pd.Categorical.from_codes(codes[values.codes], pd.Index(categories, dtype="str"))
