"""The rows that a person has checked, and what they show of the rate of mistakes."""

from dataclasses import dataclass, field, fields
from functools import partial
from math import ceil, floor
from typing import NamedTuple, Self

import numpy as np

_Z = 1.959964  # for 95%
_none = partial(np.zeros, 0, dtype=np.int64)


@dataclass
class Checks:
    """Each array has one entry for each check."""

    rows: np.ndarray = field(default_factory=_none)
    labels: np.ndarray = field(default_factory=_none)  # the true ones, as positions in the classes
    rounds: np.ndarray = field(default_factory=_none)  # from 1
    # For a row drawn at random, the size of the table that it was drawn from; otherwise 0.
    drawn_from: np.ndarray = field(default_factory=_none)

    def __len__(self) -> int:
        return len(self.rows)

    def __add__(self, other: Self) -> Self:
        names = [each.name for each in fields(self)]
        return type(self)(*(np.append(getattr(self, n), getattr(other, n)) for n in names))

    def take(self, which: np.ndarray) -> Self:
        return type(self)(*(array[which] for array in vars(self).values()))


class Rate(NamedTuple):
    """The share of given labels that are wrong, with a 95% interval."""

    estimate: float
    low: float
    high: float


def estimate_rate(
    checks: Checks, wrong: np.ndarray, sizes: np.ndarray, n_rows: int, guess: float
) -> Rate:
    """Estimate from the random draws alone, since a model misses the mistakes that it shares.

    A check settles `sizes` rows (a row and its copies), of which `wrong` are mislabelled. Each
    round's draws are a simple random sample of the rows unchecked until then, so they and the
    mistakes known by then give an unbiased total, however other rows were chosen (Des Raj, 1956).
    Rounds count by their draws. With no draw, the estimate is `guess` and the limits are bounds.
    """
    least, most = wrong.sum() / n_rows, 1 - (sizes - wrong).sum() / n_rows
    is_random = checks.drawn_from > 0
    if not is_random.any():
        return Rate(float(np.clip(guess, least, most)), float(least), float(most))
    known, unknown = (
        (np.cumsum(by_round) - by_round)[checks.rounds[is_random]] / n_rows
        for by_round in (np.bincount(checks.rounds, wrong), np.bincount(checks.rounds, sizes))
    )
    unknown, drawn = 1 - unknown, sizes[is_random]
    weights = drawn * unknown
    share = np.average(wrong[is_random] / drawn, weights=weights)
    shares = np.array([share, *_wilson(share, weights.sum() ** 2 / (weights @ weights))])
    rates = np.average(known, weights=drawn) + np.average(unknown, weights=drawn) * shares
    # Rows that were added after a draw had no chance in it, and may hold anything.
    added = np.average(np.maximum(1 - checks.drawn_from[is_random] / n_rows, 0), weights=drawn)
    rates[1:] = (1 - added) * rates[1:] + [0, added]
    return Rate(*np.clip(rates, least, most).tolist())


def forecast_mistakes(doubts: np.ndarray, n_checks: int) -> tuple[int, int, int]:
    """Return how many rows with these `doubts` should prove wrong, and limits on that number.

    The limits allow for chance, and for a model that knows no more than `n_checks` rows can tell.
    """
    size = len(doubts)
    if not (size and n_checks):
        return round(doubts.sum()), 0, size
    low, high = _wilson(doubts.mean(), size * n_checks / (size + n_checks))
    return round(doubts.sum()), max(floor(size * low), 0), min(ceil(size * high), size)


def _wilson(share: float, n: float) -> tuple[float, float]:
    centre = (share * n + _Z**2 / 2) / (n + _Z**2)
    margin = _Z * np.sqrt(share * (1 - share) * n + _Z**2 / 4) / (n + _Z**2)
    return centre - margin, centre + margin
