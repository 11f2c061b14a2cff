"""Dates and times as days since 1970."""

import re

import numpy as np
import pandas as pd

from adanb.io.cells import Values

_CLOCK = r"(?:[01]?\d|2[0-3]):\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
_TIME = rf"(?:T|,? ){_CLOCK} ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}\.?"
_YEAR = r"(?:\d{4}|\d\d)"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_YEAR_FIRST = r"[12]\d{3}(?:[-/.]\d{1,2}[-/.]\d{1,2}|-(?:0[1-9]|1[0-2]))"
_YEAR_LAST = rf"\d{{1,2}}[-/]\d{{1,2}}[-/]{_YEAR}|\d{{1,2}}\.\d{{1,2}}\.\d{{4}}|\d\d\.\d\d\.\d\d"
_NAMED = (
    rf"(?:[A-Za-z]{{3,9}}, )?(?:{_DAY}[- /]?{_MONTH}[- /,]*{_YEAR}|{_MONTH} {_DAY},? {_YEAR})"
    rf"|{_MONTH}[- ]\d{{4}}"
)
DATE = rf"^(?:(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED})(?:{_TIME})?|{_CLOCK})$"
_EPOCH = pd.Timestamp("1970-01-01", tz="UTC").as_unit("s")
_SPREADSHEET_EPOCH = 25_569  # the serial number of 1 January 1970


def may_be_dates(values: Values) -> bool:
    """A quick test that spares most text columns the full one."""
    return any(map(re.compile(DATE).match, values.sample))


def find_order(texts: pd.Series) -> tuple[str | None, pd.Series]:
    """Return the order of day and month that the texts prove, and the texts that depend on it."""
    days = texts[texts.str.match(rf"(?:{_YEAR_LAST})")].str.replace(_TIME, "", regex=True)
    if days.empty:
        return None, pd.Series(False, texts.index)
    first = days.str.replace(r"\D.*", "", regex=True).astype(int)
    second = days.str.replace(r"^\d+\D(\d+).*", r"\1", regex=True).astype(int)
    lead = (first > 12).sum() - (second > 12).sum()
    order = None if lead == 0 else "day-first" if lead > 0 else "month-first"
    if days.str.contains(".", regex=False).all():
        order = order or "day-first"
    return order, (first != second).reindex(texts.index, fill_value=False)


def to_days(texts: pd.Series, order: str | None) -> np.ndarray:
    """Return NaN for a text that is not a date. A time alone is a fraction of a day."""
    texts = texts.where(texts.str.match(DATE))
    days = _days(texts, "ISO8601")
    rest = texts[np.isnan(days) & texts.notna()]
    if rest.empty:
        return days
    rest = rest.str.replace(rf"^({_CLOCK})$", r"1970-01-01 \1", regex=True)
    dates = rest.str.replace(_TIME, "", regex=True)
    times = rest.str.replace(rf"^.*?({_TIME})?$", r"1970-01-01\1", regex=True)
    # Parsed apart, since there are far fewer dates and times than pairs of them.
    days[np.isnan(days) & texts.notna()] = _dates(dates, order) + _days(times, "mixed")
    return days


def to_days_loosely(texts: pd.Series) -> np.ndarray:
    """Read forms that are dates only in a column known to hold them, such as 20240131.

    Five digits are what a spreadsheet shows for a date that has lost its format.
    """
    serials = texts.where(texts.str.fullmatch(r"[0-9]{5}(?:\.[0-9]+)?")).astype(float)
    spelled_out = texts.where(texts.str.contains(r"^\d{8}$|[A-Za-z]{3}.*\d{4}"))
    return np.fmax(serials.to_numpy() - _SPREADSHEET_EPOCH, _days(spelled_out, "mixed"))


def _dates(dates: pd.Series, order: str | None) -> np.ndarray:
    in_full = dates.str.replace(r"(\D)([0-3]\d)$", r"\1 20\2", regex=True)
    in_full = in_full.str.replace(r"(\D)([4-9]\d)$", r"\1 19\2", regex=True)
    # An explicit format, since the flexible parser swaps day and month when it must.
    year_last = dates.str.fullmatch(rf"(?:{_YEAR_LAST})")
    slashed = in_full.where(year_last).str.replace(r"\D+", "/", regex=True)
    others = dates.where(dates.str.match(r"\d{4}"), in_full.str.replace("[-/]", " ", regex=True))
    date_format = "%d/%m/%Y" if order == "day-first" else "%m/%d/%Y"
    return np.fmax(_days(slashed, date_format), _days(others.mask(year_last), "mixed"))


def _days(texts: pd.Series, date_format: str) -> np.ndarray:
    codes, distinct = pd.factorize(texts, use_na_sentinel=False)
    moments = pd.to_datetime(distinct, format=date_format, errors="coerce", utc=True, cache=False)
    return ((moments - _EPOCH) / pd.Timedelta(days=1)).to_numpy(dtype=float)[codes]
