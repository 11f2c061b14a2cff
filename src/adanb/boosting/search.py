"""Choosing the depth and the rounds on training rows.

No one depth suits all tables, but four recipes between them come close to the best found by
tuning. Each is SAMME.R with smoothed leaves, on rows and columns drawn at random.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from adanb.boosting.hyperparameters import Settings
from adanb.boosting.rounds import Round
from adanb.boosting.validation import Finisher, Run, Workshop, advance, race
from adanb.core.calibration import Blend
from adanb.core.folds import Fold, held_rows

FEWEST_ROWS = 40  # with fewer, held-out rows say nothing
# The race stops adding folds at this many held-out rows. Labels of two classes say least.
_ENOUGH_HELD_ROWS = 2_500
_ENOUGH_HELD_ROWS_OF_TWO_CLASSES = 6_000
_MOST_HELD_ROWS = 12_000
_MOST_RACE_ROWS = 40_000
# Above this, a model loses nothing by leaving the held-out rows out, so it is not grown twice.
_LARGE = 150_000
_LEAST_SHARE = 0.2  # of the blend, for a recipe to be worth growing
_LEAST_JUDGE_SHARE = 0.05  # a different opinion helps to tell flips from overlap
_MOST_JUDGE_ROWS = 500_000
_MOST_JUDGE_TREE_ROWS = 50_000
_MOST_TREE_ROWS = 500_000


class Sized(NamedTuple):
    settings: list[Settings]
    rounds: list[Round]  # their weights include the calibration
    offsets: np.ndarray
    folds: Sequence[Fold]  # those that were scored
    held_scores: np.ndarray  # calibrated, one fold after another


class Opinions(NamedTuple):
    """A classifier's scores for every row, from models that did not train on that row."""

    scores: list[np.ndarray]
    importances: np.ndarray | None = None
    shortlist: list[str] | None = None  # the recipes worth growing once noise is filtered out


def recipes(shop: Workshop, given: dict[str, Any]) -> dict[str, Settings]:
    """Return the candidates, slowest first, with the user's `given` settings in each."""
    root = max(1.0, shop.table.cells_per_row) ** 0.5
    few, more = min(1.0, 1.5 / root), min(0.5, 3 / root) if root > 2 else 1.0
    ladder = {
        # Classes that are cleanly apart, along intricate borders.
        "fine": Settings(100, 0.3, None, few, 2, random_cuts=True, row_share=0.9, smoothing=1),
        # The same with overlap or wrong labels, which larger leaves outvote.
        "coarse": Settings(100, 0.1, None, few, 5, random_cuts=True, row_share=0.5, smoothing=2),
        # Overlapping classes, and columns that interact.
        "shallow": Settings(300, 0.1, 6, more, 10, row_share=0.5, smoothing=10),
        # Columns whose effects simply add up.
        "additive": Settings(600, 0.3, 2, more, 10, row_share=0.5, smoothing=5),
    }
    given = {"algorithm": "SAMME.R", **given}
    if given["algorithm"] != "SAMME.R":
        given = {"learning_rate": 0.5, **given}
    if len(shop.trust) < 200:  # leaves must stay small enough to split so few rows
        ladder = {
            name: replace(recipe, min_samples_leaf=1 + recipe.min_samples_leaf // 4)
            for name, recipe in ladder.items()
        }
    return {name: replace(recipe, **given) for name, recipe in ladder.items()}


def size_and_grow(
    shop: Workshop, given: dict[str, Any], folds: list[Fold], shortlist: list[str] | None
) -> Sized:
    """Race the recipes, and grow the best on all rows: a blend of two, if nothing is given."""
    entrants = recipes(shop, given)
    choose_rounds, most = "n_estimators" not in given, 1 if given else 2
    heats, every_row = _heats(shop, folds), np.arange(len(shop.trust))
    is_large = len(every_row) > _LARGE

    if shortlist is None or not is_large:
        shortlisted = {name: entrants[name] for name in shortlist or entrants}
        finishers = race(shop, shortlisted, heats, choose_rounds=choose_rounds)
        winners, blend = _winners(shop, finishers, heats, most)
        shortlist = list(winners)
    if is_large:
        # More rows support more rounds than a sample does, so these are chosen afresh.
        heats = [_all_but(heats[0].held, shop.data.groups, len(every_row))]
        most_share = _MOST_TREE_ROWS / len(every_row)
        shortlisted = {name: _thinned(entrants[name], most_share) for name in shortlist}
        finishers = race(shop, shortlisted, heats, choose_rounds=choose_rounds, keep_rounds=True)
        winners, blend = _winners(shop, finishers, heats, most)
        grown = [winner.rounds for winner in winners.values()]
    else:
        whole = Fold(every_row, every_row[:0])
        runs = [Run(shop, winner.settings, whole, keep_rounds=True) for winner in winners.values()]
        advance({run: run.settings.n_estimators for run in runs}, shop.threads, "Boosting")
        grown = [run.rounds for run in runs]

    rounds = [
        one._replace(weight=one.weight * factor)
        for member, factor in zip(grown, blend.factors, strict=True)
        for one in member
    ]
    settings = [winner.settings for winner in winners.values()]
    held_scores = blend.scores([winner.scores for winner in winners.values()])
    return Sized(settings, rounds, blend.offsets, heats, held_scores)


def out_of_fold(shop: Workshop, given: dict[str, Any], folds: list[Fold]) -> Opinions:
    """Race once, and then run the better recipes on every fold."""
    entrants, choose_rounds = recipes(shop, given), "n_estimators" not in given
    if choose_rounds:  # judging needs a good ranking of rows, not the last tenth of a point
        entrants = {
            k: replace(r, n_estimators=r.n_estimators * 6 // 10) for k, r in entrants.items()
        }
    heats = _heats(shop, folds)
    finishers = race(shop, entrants, heats, choose_rounds=choose_rounds)
    winners, blend = _winners(shop, finishers, heats, 3, _LEAST_JUDGE_SHARE)

    opinions = []
    n_raced = len(heats) if _fits_a_race(folds[0]) else 0
    remaining = [fold.sampled(shop.seed, _MOST_JUDGE_ROWS) for fold in folds[n_raced:]]
    most_share = _MOST_JUDGE_TREE_ROWS / min(len(folds[0].train), _MOST_JUDGE_ROWS)
    for winner in winners.values():
        opinion = np.empty((len(shop.trust), len(shop.data.classes)), dtype=np.float32)
        opinion[held_rows(heats)] = winner.scores
        opinions.append(opinion)
        settings = _thinned(winner.settings, most_share)
        # A run's working memory grows with the table, so a large one has few at a time.
        n_at_once = shop.threads.count if len(opinion) > _LARGE else len(folds)
        for first in range(0, len(remaining), n_at_once):
            runs = [Run(shop, settings, fold) for fold in remaining[first : first + n_at_once]]
            advance(dict.fromkeys(runs, settings.n_estimators), shop.threads, "Judging")
            for run in runs:
                opinion[run.held] = run.scores

    shares = [w.importances / max(w.importances.sum(), 1e-12) for w in winners.values()]
    # The race cannot be run afresh on the kept rows: which rows are kept depends on the held-out
    # labels, and deep trees would win by reading those labels back.
    best = min(winners, key=lambda name: winners[name].loss)
    wanted = {
        name for name, share in zip(winners, blend.shares, strict=True) if share >= _LEAST_SHARE
    }
    wanted |= {best, "fine" if best == "coarse" else best}  # clean rows support finer trees
    shortlist = [name for name in entrants if name in wanted]
    return Opinions(opinions, blend.shares @ np.array(shares), shortlist)


def _thinned(settings: Settings, most_share: float) -> Settings:
    return replace(settings, row_share=min(settings.row_share, most_share))


def _fits_a_race(fold: Fold) -> bool:
    return len(fold.train) <= _MOST_RACE_ROWS


def _heats(shop: Workshop, folds: list[Fold]) -> list[Fold]:
    """Return the folds to race on: all of a small table's, or a sample of a large one's first."""
    if _fits_a_race(folds[0]):
        is_binary = len(shop.data.classes) == 2
        enough = _ENOUGH_HELD_ROWS_OF_TWO_CLASSES if is_binary else _ENOUGH_HELD_ROWS
        return folds[: -(-enough // len(folds[0].held))]
    return [folds[0].sampled(shop.seed, _MOST_RACE_ROWS, _MOST_HELD_ROWS)]


def _all_but(held: np.ndarray, groups: np.ndarray | None, n_rows: int) -> Fold:
    groups = np.arange(n_rows) if groups is None else groups
    return Fold(np.flatnonzero(~np.isin(groups, groups[held])), held)


def _winners(
    shop: Workshop,
    finishers: dict[str, Finisher],
    heats: Sequence[Fold],
    most: int,
    least_share: float = _LEAST_SHARE,
) -> tuple[dict[str, Finisher], Blend]:
    """Keep the best finisher, and those that add most to it. Return them with their blend."""
    blend = shop.calibrate([finisher.scores for finisher in finishers.values()], held_rows(heats))
    shares = dict(zip(finishers, blend.shares, strict=True))
    shares[min(finishers, key=lambda name: finishers[name].loss)] = np.inf
    leading = sorted(shares, key=lambda name: -shares[name])[:most]
    winners = {k: f for k, f in finishers.items() if k in leading and shares[k] >= least_share}
    if len(winners) < len(finishers):
        blend = shop.calibrate([winner.scores for winner in winners.values()], held_rows(heats))
    return winners, blend
