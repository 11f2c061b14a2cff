"""Numbers as people write them: `1,234.5`, `1 234,5`, `$12`, `(3.5)`, `15%`."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from adanb.learning.columns.dates import elapsed
from adanb.learning.columns.missing import NOT_A_NUMBER
from adanb.learning.columns.values import Values

_EXPONENT = r"(?:[eE][-+]?\d+)?"
_WITH_MARK = {
    mark: rf"^[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other} '](?:\d\d,)*\d{{3}})+)(?:[{mark}]\d*)?"
    rf"|[{mark}]\d+){_EXPONENT}$"
    for mark, other in (".,", ",.")
}
_PARTS = (
    r"^(?P<before>[-+(]?) ?(?P<symbol>(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF)?) ?(?P<inner>[-(]?)"
    rf"(?P<digits>[.,]?\d(?:[\d., ']*[\d.])?{_EXPONENT})(?P<after>[-)]?)"
    r" ?(?P<unit>(?:[\p{L}\p{Sc}%°][\p{L}/.]{0,9}[23]?)?)\)?$"
)
_START = re.compile(r"\W*(?:[A-Z]{1,2}\$|USD|EUR|GBP|CHF)?\W*\d")
_CHOICES = re.compile(r"[1-9][0-9]?(?:, ?[1-9][0-9]?)+")
_MARKERS = pa.array([case(text) for text in NOT_A_NUMBER for case in (str, str.upper, str.title)])
_SAMPLE_CELLS = 100_000
_FIRST_CELLS = 50


def may_be_number(text: str) -> bool:
    """A quick test that spares most text columns the full one."""
    return bool(_START.match(text))


def may_be_choices(texts: list[str]) -> bool:
    """Whether the commas could all separate the ticked boxes of a form, as in `1,3`."""
    lists = [text for text in texts if "," in text]
    choices = ([*map(int, text.split(","))] if _CHOICES.fullmatch(text) else [] for text in lists)
    return bool(lists) and all(ticked and ticked == sorted(set(ticked)) for ticked in choices)


def is_currency(unit: str) -> bool:
    return bool(pc.match_substring_regex(pa.scalar(unit), r"\p{Sc}|^(USD|EUR|GBP|CHF)$").as_py())


def find_decimal_mark(columns: list[pa.ChunkedArray]) -> str | None:
    """Return the mark that the file's unambiguous numbers use, if they agree."""
    n_rows = max(_SAMPLE_CELLS // max(len(columns), 1), 5)
    texts = [column[:n_rows] for column in columns if _is_string(column)]
    texts = [text for text in texts if not may_be_choices(_with_commas(text))]
    sample = pa.chunked_array(
        [chunk.cast("string") for text in texts for chunk in text.chunks], "string"
    )
    sample = pc.utf8_trim(sample.unique(), " \xa0%$€£")
    point, comma = (pc.match_substring_regex(sample, _WITH_MARK[mark]) for mark in ".,")
    only = {".": pc.and_not(point, comma), ",": pc.and_not(comma, point)}
    marks = [mark for mark, found in only.items() if pc.any(found).as_py()]
    return marks[0] if len(marks) == 1 else None


def _is_string(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def _with_commas(texts: pa.ChunkedArray) -> list[str]:
    return list(texts.filter(pc.match_substring(texts, ","))[:_FIRST_CELLS].to_pylist())


def plain_numbers(column: pa.ChunkedArray, mark: str | None) -> np.ndarray | None:
    """Convert a column of bare numbers and missing cells in one go; None for any other."""
    kind = column.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return column.cast(pa.float64(), safe=False).to_numpy()
    if pa.types.is_duration(kind):
        return elapsed(column.to_pandas())
    if not _is_string(column):
        return None
    if mark != "." and pc.any(pc.match_substring(column, ".")).as_py():
        return None  # the points may separate thousands
    if mark == ",":
        column = pc.replace_substring(column, ",", ".")
    for prepare in (lambda texts: texts, _without_markers):
        # A failing cast is slow, so a few cells go first. As floats, since `0x1F` is an integer.
        first = prepare(column[:_FIRST_CELLS])
        if _cast(first, pa.float64()) is not None:
            texts = prepare(column)
            numbers = None if _cast(first, pa.int64()) is None else _cast(texts, pa.int64())
            if (numbers := numbers or _cast(texts, pa.float64())) is not None:
                return numbers.to_numpy()
    return None


def _cast(texts: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray | None:
    try:
        return texts.cast(kind)
    except pa.ArrowInvalid:
        return None


def _without_markers(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    texts = pc.ascii_trim_whitespace(texts)
    return pc.if_else(pc.is_in(texts, _MARKERS), pa.scalar(None, texts.type), texts)


@dataclass
class WrittenNumbers:
    """The readings of a column's distinct texts; NaN where a text has none."""

    by_mark: dict[str, np.ndarray]
    units: np.ndarray

    @classmethod
    def of(cls, values: Values) -> "WrittenNumbers":
        texts = pc.utf8_normalize(values.array, "NFKC")
        for typographic, plain in ("\u2212-", "\u2013-", "\u2019'"):
            texts = pc.replace_substring(texts, typographic, plain)
        parts = pc.extract_regex(texts, _PARTS).flatten()
        before, symbol, inner, digits, after, unit = (part.fill_null("") for part in parts)
        units = (symbol.to_pandas() + unit.to_pandas()).to_numpy(dtype=object)
        signs = before.to_pandas() + inner.to_pandas() + after.to_pandas()
        scale = np.select([signs.isin(["", "+"]), signs.isin(["-", "(", "()"])], [1, -1], np.nan)
        divisor = np.where(units == "%", 100, 1)
        point, comma = (_read(digits, mark) * scale / divisor for mark in ".,")
        return cls({".": point, ",": np.where(values.stored_as_number, point, comma)}, units)

    @property
    def readable(self) -> np.ndarray:
        return ~np.isnan(self.by_mark["."]) | ~np.isnan(self.by_mark[","])

    def in_unit(self, unit: str) -> np.ndarray:
        """A currency sign may be left off some cells; `k` or `%` may not."""
        return self.readable & ((self.units == unit) | ((self.units == "") & is_currency(unit)))

    def usual_unit(self, counts: np.ndarray) -> str:
        """Return the unit of most cells, or a currency of any."""
        cells = pd.Series(counts[self.readable]).groupby(self.units[self.readable]).sum()
        ranked = cells.sort_values(ascending=False, kind="stable").index[:2].tolist() or [""]
        return str(ranked[-1] if not ranked[0] and is_currency(ranked[-1]) else ranked[0])

    def own_mark(self, counts: np.ndarray) -> str | None:
        """Return the decimal mark that reads more of the cells, if one does."""
        point, comma = (counts[~np.isnan(self.by_mark[mark])].sum() for mark in ".,")
        return None if point == comma else "." if point > comma else ","


def _read(digits: pa.Array, mark: str) -> np.ndarray:
    digits = pc.if_else(pc.match_substring_regex(digits, _WITH_MARK[mark]), digits, None)
    for grouping in set("., '") - {mark}:
        digits = pc.replace_substring(digits, grouping, "")
    return pc.replace_substring(digits, mark, ".").cast(pa.float64()).to_numpy(False)
