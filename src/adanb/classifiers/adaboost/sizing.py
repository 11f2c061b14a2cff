"""Choosing the depth and the rounds on training rows.

No one depth suits all tables, but four recipes between them come close to the best found by
tuning. Each is SAMME.R with smoothed leaves, on rows and columns drawn at random.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from adanb.classifiers.adaboost.boosting import Round
from adanb.classifiers.adaboost.racing import Finisher, Run, Workshop, advance, race
from adanb.classifiers.adaboost.settings import Settings
from adanb.classifiers.calibration import Blend
from adanb.classifiers.folds import Fold

FEWEST_ROWS = 40  # with fewer, held-out rows say nothing
# The race stops adding folds at this many held-out rows, and samples the rows it trains on.
_ENOUGH_HELD_ROWS = 6_000
_MOST_HELD_ROWS = 12_000
_MOST_RACE_ROWS = 40_000
# Above this, a model loses nothing by leaving the held-out rows out, so it is not grown twice.
_LARGE = 150_000
_LEAST_SHARE = 0.2  # of the blend, for a recipe to be worth growing
_MOST_JUDGE_TREE_ROWS = 50_000


class Sized(NamedTuple):
    settings: list[Settings]
    rounds: list[Round]  # their weights include the calibration
    offsets: np.ndarray
    folds: Sequence[Fold]  # those that were scored
    held_scores: np.ndarray  # calibrated, one fold after another


def recipes(shop: Workshop, given: dict[str, Any]) -> list[Settings]:
    """Return the candidates, slowest first, with the user's `given` settings in each."""
    root = max(1.0, shop.table.cells_per_row) ** 0.5
    few, more = min(1.0, 1.5 / root), min(0.5, 3 / root) if root > 2 else 1.0
    ladder = [
        # Classes that are cleanly apart, along intricate borders.
        Settings(100, 0.3, None, few, 2, "SAMME.R", random_cuts=True, row_share=0.9, smoothing=1),
        # The same with overlap or wrong labels, which larger leaves outvote.
        Settings(100, 0.1, None, few, 5, "SAMME.R", random_cuts=True, row_share=0.5, smoothing=2),
        # Overlapping classes, and columns that interact.
        Settings(300, 0.1, 6, more, 10, "SAMME.R", row_share=0.5, smoothing=10),
        # Columns whose effects simply add up.
        Settings(600, 0.3, 2, more, 10, "SAMME.R", row_share=0.5, smoothing=5),
    ]
    if len(shop.trust) < 200:  # leaves must stay small enough to split so few rows
        ladder = [replace(r, min_samples_leaf=1 + r.min_samples_leaf // 4) for r in ladder]
    if given.get("algorithm", "SAMME.R") != "SAMME.R":
        ladder = [replace(recipe, learning_rate=0.5) for recipe in ladder]
    return list(dict.fromkeys(replace(recipe, **given) for recipe in ladder))


def size_and_grow(shop: Workshop, given: dict[str, Any], folds: list[Fold]) -> Sized:
    """Race the recipes, and grow the best on all rows: a blend of them, if nothing is given."""
    choose_rounds = "n_estimators" not in given
    heats = _heats(folds, shop.seed)
    finishers = race(shop, recipes(shop, given), heats, choose_rounds=choose_rounds)
    finishers, blend = _winners(shop, finishers, heats, most=1 if given else 2)

    every_row = np.arange(len(shop.trust))
    if len(every_row) > _LARGE:
        # More rows support more rounds than the sample did, so these are chosen afresh.
        is_unused = np.isin(every_row, folds[0].held) & (shop.data.groups is not None)
        is_unused[heats[0].held] = True
        heats = [Fold(every_row[~is_unused], heats[0].held)]
        by_kind = {replace(recipe, n_estimators=0): recipe for recipe in recipes(shop, given)}
        winners = [by_kind[replace(f.settings, n_estimators=0)] for f in finishers]
        finishers = race(shop, winners, heats, choose_rounds=choose_rounds, keep_rounds=True)
        finishers, blend = _winners(shop, finishers, heats, most=2)
        grown = [finisher.rounds for finisher in finishers]
    else:
        whole = Fold(every_row, every_row[:0])
        goals = {Run(shop, f.settings, whole, 0, True): f.settings.n_estimators for f in finishers}
        advance(goals, shop.threads, "Boosting")
        grown = [run.rounds for run in goals]

    rounds = [
        one._replace(weight=one.weight * factor)
        for member, factor in zip(grown, blend.factors, strict=True)
        for one in member
    ]
    held_scores = blend.scores([finisher.scores for finisher in finishers])
    return Sized([f.settings for f in finishers], rounds, blend.offsets, heats, held_scores)


def out_of_fold(
    shop: Workshop, given: dict[str, Any], folds: list[Fold]
) -> tuple[list[np.ndarray], np.ndarray]:
    """Return the better recipes' scores for every row, and the columns' importances."""
    choose_rounds = "n_estimators" not in given
    heats = _heats(folds, shop.seed)
    # Judging needs a good ranking of rows, not the last tenth of a point.
    entrants = [
        replace(recipe, n_estimators=recipe.n_estimators * 6 // 10) if choose_rounds else recipe
        for recipe in recipes(shop, given)
    ]
    finishers = race(shop, entrants, heats, choose_rounds=choose_rounds)
    finishers, blend = _winners(shop, finishers, heats, most=3, least_share=_LEAST_SHARE / 2)

    n_done = len(heats) if heats[0] is folds[0] else 0
    most_share = _MOST_JUDGE_TREE_ROWS / len(folds[0].train)
    opinions, goals = [], {}
    for finisher in finishers:
        settings = replace(
            finisher.settings, row_share=min(finisher.settings.row_share, most_share)
        )
        opinion = np.empty((len(shop.trust), len(shop.data.classes)), dtype=np.float32)
        opinion[np.concatenate([heat.held for heat in heats])] = finisher.scores
        opinions.append(opinion)
        for salt, fold in list(enumerate(folds))[n_done:]:
            goals[settings, salt] = opinion
    # Runs take working memory in proportion to the table, so only a few exist at once.
    waiting = list(goals)
    for first in range(0, len(waiting), shop.threads.count):
        batch = waiting[first : first + shop.threads.count]
        runs = {Run(shop, key[0], folds[key[1]], key[1]): key for key in batch}
        advance({run: key[0].n_estimators for run, key in runs.items()}, shop.threads, "Judging")
        for run, key in runs.items():
            goals[key][run.held] = run.scores
    shares = [f.importances / max(f.importances.sum(), 1e-12) for f in finishers]
    return opinions, blend.shares @ np.array(shares)


def _heats(folds: list[Fold], seed: int) -> list[Fold]:
    """Return the folds to race on: all of a small table's, or a sample of a large one's first."""
    train, held = folds[0]
    if len(train) <= _MOST_RACE_ROWS:
        return folds[: -(-_ENOUGH_HELD_ROWS // len(held))]
    rng = np.random.default_rng(seed)
    train, held = rng.permutation(train)[:_MOST_RACE_ROWS], rng.permutation(held)[:_MOST_HELD_ROWS]
    return [Fold(np.sort(train), np.sort(held))]


def _winners(
    shop: Workshop,
    finishers: list[Finisher],
    heats: Sequence[Fold],
    most: int,
    least_share: float = _LEAST_SHARE,
) -> tuple[list[Finisher], Blend]:
    """Keep the best finisher, and those that add most to it. Return them with their blend."""
    rows = np.concatenate([heat.held for heat in heats])
    blend = shop.calibrate([finisher.scores for finisher in finishers], rows)
    best = int(np.argmin([finisher.loss for finisher in finishers]))
    others = [i for i in np.argsort(-blend.shares) if i != best and blend.shares[i] >= least_share]
    kept = [finishers[i] for i in sorted([best, *others[: most - 1]])]
    if len(kept) < len(finishers):
        blend = shop.calibrate([finisher.scores for finisher in kept], rows)
    return kept, blend
