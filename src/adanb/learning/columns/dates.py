"""Dates and times as days since 1970."""

import re
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

_CLOCK = r"(?:[01]?\d|2[0-3]):\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
_TIME = rf"(?:T|,? ){_CLOCK} ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}\.?"
_YEAR = r"(?:\d{4}|\d\d)"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_MM = "(?:0[1-9]|1[0-2])"
_YEAR_FIRST = rf"\d{{4}}-{_MM}-[0-3]\d|[12]\d{{3}}(?:[-/.]\d\d?[-/.]\d\d?|-{_MM})"
_YEAR_LAST = rf"\d{{1,2}}[-/]\d{{1,2}}[-/]{_YEAR}|\d{{1,2}}\.\d{{1,2}}\.\d{{4}}|\d\d\.\d\d\.\d\d"
_NAMED = (
    rf"(?:[A-Za-z]{{3,9}}, )?(?:{_DAY}[- /]?{_MONTH}[- /,]*{_YEAR}|{_MONTH} {_DAY},? {_YEAR})"
    rf"|{_MONTH}[- ]\d{{4}}"
)
DATE = rf"^(?:(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED})(?:{_TIME})?|{_CLOCK})$"
_EPOCH = pd.Timestamp("1970-01-01", tz="UTC").as_unit("s")
_EARLIEST_MIDDLE = 1940  # of a column of two-digit years
_SPREADSHEET_EPOCH = 25_569  # the serial number of 1 January 1970


def may_be_date(text: str) -> bool:
    """A quick test that spares most text columns the full one."""
    return bool(re.match(DATE, text))


def elapsed(column: pd.Series, unit: str = "D") -> np.ndarray:
    """Return stored durations, or the time from 1970 to stored dates, in days or another unit."""
    contents = infer_dtype(column.dropna().to_numpy(object)) if column.dtype.kind == "O" else ""
    if contents == "period":
        column = pd.Series(pd.PeriodIndex(column).to_timestamp())
    if column.dtype.kind == "m" or contents == "timedelta":
        durations = pd.to_timedelta(column)
    else:
        durations = pd.to_datetime(column, utc=True) - _EPOCH
    return (durations / pd.Timedelta(1, unit).as_unit("s")).to_numpy(float, na_value=np.nan)


def from_numbers(numbers: np.ndarray, span: list[float] | None) -> np.ndarray:
    """Read numbers as days since 1970 or as a spreadsheet's, whichever lie nearer to `span`."""
    if span and np.nanmedian(numbers) - np.mean(span) < _SPREADSHEET_EPOCH / 2:
        return numbers
    return numbers - _SPREADSHEET_EPOCH


def find_order(texts: pd.Series) -> tuple[str | None, np.ndarray]:
    """Return the order of day and month that the texts prove, and the texts that depend on it."""
    days = texts[texts.str.match(rf"(?:{_YEAR_LAST})")]
    if days.empty:
        return None, np.zeros(len(texts), dtype=bool)
    first = days.str.replace(r"\D.*", "", regex=True).astype(int)
    second = days.str.replace(r"^\d+\D(\d+).*", r"\1", regex=True).astype(int)
    lead = (first > 12).sum() - (second > 12).sum()
    order = None if lead == 0 else "day-first" if lead > 0 else "month-first"
    return order, (first != second).reindex(texts.index, fill_value=False).to_numpy()


def find_first_year(texts: pd.Series) -> int | None:
    """Return the start of the hundred years in which two-digit years lie closest together."""
    dates = texts[texts.str.match(DATE) & ~texts.str.match(rf"\d{{4}}|{_CLOCK}")]
    years = np.unique(_short_years(dates.str.replace(_TIME, "", regex=True)))
    if not len(years):
        return None
    gaps = np.diff(years, prepend=years[-1] - 100)
    middle = years[gaps.argmax()] + (100 - gaps.max()) // 2
    return int(_in_full(middle, _EARLIEST_MIDDLE)) - 49


def century_around(days: np.ndarray) -> int:
    """Return the start of the hundred years that have these dates in their middle."""
    days = days[~np.isnan(days)]
    return int(1970 + np.median(days) / 365.25) - 49 if len(days) else _EARLIEST_MIDDLE


def to_days(texts: pd.Series, order: str | None, first_year: int) -> np.ndarray:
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
    days[np.isnan(days) & texts.notna()] = _dates(dates, order, first_year) + _days(times, "mixed")
    return days


def to_days_loosely(texts: pd.Series) -> np.ndarray:
    """Read forms that are dates only in a column known to hold them, such as 20240131.

    Five digits are what a spreadsheet shows for a date that has lost its format.
    """
    serials = texts.where(texts.str.fullmatch(r"[0-9]{5}(?:\.[0-9]+)?")).astype(float)
    spelled_out = texts.where(texts.str.contains(r"^\d{8}$|[A-Za-z]{3}.*\d{4}"))
    return np.fmax(serials.to_numpy() - _SPREADSHEET_EPOCH, _days(spelled_out, "mixed"))


def _short_years(dates: pd.Series) -> pd.Series:
    return dates[dates.str.contains(r"\D\d\d$") & ~dates.str.match(r"\d{4}")].str[-2:].astype(int)


def _in_full(years: Any, first_year: int) -> Any:
    return first_year + (years - first_year) % 100


def _dates(dates: pd.Series, order: str | None, first_year: int) -> np.ndarray:
    years = _in_full(_short_years(dates), first_year).astype("str").reindex(dates.index)
    in_full = (dates.str[:-2] + " " + years).fillna(dates)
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
