"""Choosing the depth and the rounds on training rows.

No one depth suits all tables, but four candidates between them come close to the best found by
tuning. Each is SAMME.R with smoothed leaves, on rows and columns drawn at random.
"""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from adanb.learning.boosting.hyperparameters import Hyperparameters
from adanb.learning.boosting.rounds import Round
from adanb.learning.boosting.validation import (
    CandidateResult,
    EarlyStopping,
    FitContext,
    Run,
    advance,
)
from adanb.learning.core.calibration import Blend
from adanb.learning.core.folds import Fold, halves, held_rows

FEWEST_ROWS = 40  # with fewer, held-out rows say nothing
# Validation stops adding folds at this many held-out rows. Labels of two classes say least.
_ENOUGH_HELD_ROWS = 2_500
_ENOUGH_HELD_ROWS_OF_TWO_CLASSES = 6_000
_MOST_HELD_ROWS = 12_000
_MOST_SEARCH_ROWS = 40_000
_SMALL = 3_000  # up to here, it is cheap to grow every candidate that helps, and it helps most
# Above this, a model loses nothing by leaving the held-out rows out, so it is not grown twice.
# Each half of the rows is then also enough to judge the other.
_LARGE = 150_000
_LEAST_SHARE = 0.2  # of the blend, for a candidate to be worth growing
_LEAST_JUDGE_SHARE = 0.05  # a second kind of tree helps to tell slips from overlap
_MOST_JUDGE_ROWS = 500_000
_MOST_JUDGE_TREE_ROWS = 50_000
_MOST_TREE_ROWS = 500_000


class SearchResult(NamedTuple):
    settings: list[Hyperparameters]
    rounds: list[Round]  # their weights include the calibration
    offsets: np.ndarray
    held_rows: np.ndarray
    held_scores: np.ndarray  # calibrated


class Search:
    """One search, which serves both the out-of-fold scores and the model of all rows.

    `given` are the user's settings, which every candidate takes. A `shortlist` names the
    candidates that an earlier search favoured.
    """

    def __init__(
        self,
        context: FitContext,
        given: dict[str, Any],
        folds: list[Fold],
        shortlist: list[str] | None = None,
    ) -> None:
        self.context, self.folds, self._shortlist = context, folds, shortlist
        self._n_rows, self._choose_rounds = len(context.data), "n_estimators" not in given
        self._most_winners = 1 if given else 4 if self._n_rows <= _SMALL else 2
        self._candidates = _candidates(context, given)

        # A small table validates on its folds, and a large one on a sample of its first.
        if len(folds[0].train) <= _MOST_SEARCH_ROWS:
            is_binary = len(context.data.classes) == 2
            enough = _ENOUGH_HELD_ROWS_OF_TWO_CLASSES if is_binary else _ENOUGH_HELD_ROWS
            n_folds = -(-enough // len(folds[0].held))
            self._validation_folds, self._unscored_folds = folds[:n_folds], folds[n_folds:]
        else:
            sample = folds[0].sampled(context.seed, _MOST_SEARCH_ROWS, _MOST_HELD_ROWS)
            self._validation_folds = [sample]
            self._unscored_folds = halves(folds) if self._n_rows > _LARGE else folds
        self._held = held_rows(self._validation_folds)

    @cached_property
    def _early_stopping(self) -> EarlyStopping:
        candidates = {name: self._candidates[name] for name in self._shortlist or self._candidates}
        return EarlyStopping(
            self.context, candidates, self._validation_folds, choose_rounds=self._choose_rounds
        )

    def oof_scores(self) -> tuple[list[np.ndarray], np.ndarray, list[str]]:
        """Return the better candidates' scores, the columns' importances, and a shortlist.

        They stop short of their most rounds: judging needs a good ranking of rows, not the last
        tenth of a point.
        """
        winners, blend = self._select(self._early_stopping.screen(), 3, _LEAST_JUDGE_SHARE)
        scores = [self._score_every_row(winner) for winner in winners.values()]
        shares = [w.importances / max(w.importances.sum(), 1e-12) for w in winners.values()]
        # The search cannot be run afresh on the kept rows: which rows are kept depends on the
        # held-out labels, and deep trees would win by reading those labels back.
        best = min(winners, key=lambda name: winners[name].loss)
        wanted = {
            n for n, share in zip(winners, blend.shares, strict=True) if share >= _LEAST_SHARE
        }
        wanted |= {best, "fine" if best == "coarse" else best}  # clean rows support finer trees
        shortlist = [name for name in self._candidates if name in wanted]
        importances = self.context.by_input_column(blend.shares @ shares)
        return scores, importances, shortlist

    def select_and_refit(self) -> SearchResult:
        """Grow the best candidate on all rows: a blend of the best, if the user gave no setting."""
        shortlist = self._shortlist
        if shortlist is None or self._n_rows <= _LARGE:
            winners, blend = self._select(self._early_stopping.finish(), self._most_winners)
            shortlist = list(winners)
            del self._early_stopping  # frees its runs' memory
        if self._n_rows > _LARGE:
            winners, blend = self._select(self._grow_large(shortlist), self._most_winners)
            grown = [winner.rounds for winner in winners.values()]
        else:
            whole = Fold(np.arange(self._n_rows), np.arange(0))
            runs = [
                Run(self.context, w.settings, whole, keep_rounds=True) for w in winners.values()
            ]
            goals = {run: run.settings.n_estimators for run in runs}
            advance(goals, self.context.threads, "Boosting")
            grown = [run.rounds for run in runs]

        rounds = [
            one._replace(weight=one.weight * factor)
            for member, factor in zip(grown, blend.factors, strict=True)
            for one in member
        ]
        settings = [winner.settings for winner in winners.values()]
        scores = blend.scores([winner.scores for winner in winners.values()])
        return SearchResult(settings, rounds, blend.offsets, self._held, scores)

    def _grow_large(self, names: list[str]) -> dict[str, CandidateResult]:
        """More rows support more rounds than a sample does, so these are chosen afresh."""
        groups = self.context.data.groups
        groups = np.arange(self._n_rows) if groups is None else groups
        fold = Fold(np.flatnonzero(~np.isin(groups, groups[self._held])), self._held)
        most_share = _MOST_TREE_ROWS / self._n_rows
        candidates = {name: _thinned(self._candidates[name], most_share) for name in names}
        return EarlyStopping(
            self.context, candidates, [fold], choose_rounds=self._choose_rounds, keep_rounds=True
        ).finish()

    def _score_every_row(self, winner: CandidateResult) -> np.ndarray:
        context = self.context
        scores = np.empty((self._n_rows, len(context.data.classes)), dtype=np.float32)
        scores[self._held] = winner.scores
        folds = [fold.sampled(context.seed, _MOST_JUDGE_ROWS) for fold in self._unscored_folds]
        if not folds:
            return scores
        most_share = _MOST_JUDGE_TREE_ROWS / max(len(fold.train) for fold in folds)
        settings = _thinned(winner.settings, most_share)
        runs = [Run(context, settings, fold) for fold in folds]
        advance(dict.fromkeys(runs, settings.n_estimators), context.threads, "Judging")
        for run in runs:
            scores[run.held] = run.scores
        return scores

    def _select(
        self, results: dict[str, CandidateResult], most: int, least_share: float = _LEAST_SHARE
    ) -> tuple[dict[str, CandidateResult], Blend]:
        """Keep the best candidate, and those that add most to it. Return them with their blend."""
        blend = self.context.calibrate([result.scores for result in results.values()], self._held)
        shares = dict(zip(results, blend.shares, strict=True))
        shares[min(results, key=lambda name: results[name].loss)] = np.inf
        leading = sorted(shares, key=lambda name: -shares[name])[:most]
        winners = {k: r for k, r in results.items() if k in leading and shares[k] >= least_share}
        if len(winners) < len(results):
            blend = self.context.calibrate([w.scores for w in winners.values()], self._held)
        return winners, blend


def _candidates(context: FitContext, given: dict[str, Any]) -> dict[str, Hyperparameters]:
    """Return the candidates, slowest first, with the user's `given` settings in each."""
    root = max(1.0, context.table.cells_per_row) ** 0.5
    few, more = min(1.0, 1.5 / root), min(0.5, 3 / root) if root > 2 else 1.0
    deep = Hyperparameters(100, max_depth=None, max_features=few, random_cuts=True)
    candidates = {
        # Classes that are cleanly apart, along intricate borders.
        "fine": replace(deep, learning_rate=0.3, min_samples_leaf=2, row_share=0.9, smoothing=1),
        # The same with overlap or wrong labels, which larger leaves outvote.
        "coarse": replace(deep, learning_rate=0.1, min_samples_leaf=5, row_share=0.5, smoothing=2),
        # Overlapping classes, and columns that interact.
        "shallow": Hyperparameters(300, 0.1, 6, more, 10, row_share=0.5, smoothing=10),
        # Columns whose effects simply add up.
        "additive": Hyperparameters(600, 0.3, 2, more, 10, row_share=0.5, smoothing=5),
    }
    given = {"algorithm": "SAMME.R", **given}
    if given["algorithm"] != "SAMME.R":
        given = {"learning_rate": 0.5, **given}
    if len(context.data.labels) < 200:  # leaves must stay small enough to split so few rows
        candidates = {
            name: replace(settings, min_samples_leaf=1 + settings.min_samples_leaf // 4)
            for name, settings in candidates.items()
        }
    return {name: replace(settings, **given) for name, settings in candidates.items()}


def _thinned(settings: Hyperparameters, most_share: float) -> Hyperparameters:
    return replace(settings, row_share=min(settings.row_share, most_share))
