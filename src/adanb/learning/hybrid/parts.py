"""The classifiers within a hybrid, while it is fitted. No fit is made twice."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from adanb.learning.core.base import Rows
from adanb.learning.core.calibration import Blend, Calibrator
from adanb.learning.core.copies import find_copies
from adanb.learning.core.cross_fit import CrossFit, cross_fit
from adanb.learning.core.decision import HeldOut
from adanb.learning.core.row_scores import RowScores
from adanb.learning.noise.report import NoiseReport
from adanb.learning.noise.rules import apply_rule

_FEWEST_GROUPS = 40
_FEW_REPEATS = 0.1  # so small a share of the rows barely sways naive Bayes' exponents


class Trained(NamedTuple):
    """What `fit_and_score` returns."""

    model: Any
    scores: RowScores


class Parts:
    """Estimators by role, on one table. Use it in a `with` block, which ends their threads.

    First `judge_rows`, then `apply` the report, and then ask for models.
    """

    def __init__(
        self,
        estimators: dict[str, Any],
        data: Rows,
        seed: int,
        n_jobs: int | None,
        trained: dict[str, Trained],
    ) -> None:
        self.estimators, self._data, self.seed, self._n_jobs = estimators, data, seed, n_jobs
        self._plain = {role: part.model for role, part in trained.items()}
        self._scores = {role: part.scores for role, part in trained.items()}
        self._cross_fits: dict[str, CrossFit] = {}
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def judge_rows(self, rule: str) -> NoiseReport:
        if rule == "misclassified":
            judge = self._cross_fit("judge")
            return apply_rule(rule, [judge.in_sample_scores(judge.fit())])
        # In one order whichever part each plays, so that both hybrids get the very same report.
        pair = sorted(["judge", "learner"], key=lambda role: type(self.estimators[role]).__name__)
        others = [role for role in self.estimators if role not in pair]
        return apply_rule(rule, [self._oof_scores(role) for role in pair + others])

    def apply(self, noise: NoiseReport) -> None:
        """Set `kept`, the rows as the report weighs or corrects them."""
        self._noise = noise
        self._weights, self._transition_matrix = noise.sample_weight, noise.transition_matrix
        if corrected := noise.corrected:
            data, rows = self._data, corrected.rows
            weights = _mean_among_copies(data)[rows] * corrected.weights
            self._data = replace(data.resample(rows), labels=corrected.labels, weights=weights)
            self._weights, self._transition_matrix = np.ones(len(rows)), None
            self._cross_fits.clear()
        self.kept = self._data.reweighted(self._weights)

    def fit_learner(self) -> Any:
        """Return the learner of the kept rows: the plain model, if the filter changed nothing."""
        if not self._noise.changes_rows:
            return self._plain.get("learner") or self._cross_fit("learner").fit()
        learner = self._cross_fit("learner")
        return learner.refit(self._weights, self._transition_matrix, self._noise.shortlist)

    def fit_voter(self, role: str) -> Any:
        """Its vote is sized on folds that see each copy once, so it must see them so too."""
        data, kept = self._data, self.kept
        if len(data.without_copies) < (1 - _FEW_REPEATS) * len(data):
            kept = replace(data.without_copies, weights=data.distinct.weigh(kept.weights))
        return self._cross_fit(role).fit_voter(kept)

    @property
    def is_grouped(self) -> bool:
        """Whether many rows share a group, or are copies."""
        groups = self._data.whole_groups
        return groups is not None and groups.max() < (1 - _FEW_REPEATS) * len(groups)

    @property
    def has_folds(self) -> bool:
        """Whether there are classes, and enough groups or rows, to calibrate on held-out ones."""
        data = self._data
        n_groups = len(data) if data.whole_groups is None else data.whole_groups.max() + 1
        return n_groups >= _FEWEST_GROUPS and len(data.classes) > 1

    def held_out_scores(self, role: str, rows: np.ndarray) -> np.ndarray:
        """Score `rows` by voters trained on the other kept rows."""
        if not self._noise.changes_rows and len(scores := self._oof_scores(role).scores) == 1:
            return scores[0][rows]
        return self._cross_fit(role).held_out_scores(rows, self._weights)

    def calibrate(self, scores: list[np.ndarray], rows: np.ndarray, shares: np.ndarray) -> Blend:
        """Blend held-out scores. Dropped rows count too, since new rows will be like them."""
        calibrator = Calibrator(scores, self._data.labels[rows], self._data.weights[rows])
        return calibrator.fit(self._transition_matrix, expected_shares=shares / shares.sum())

    def held_out(self, rows: np.ndarray, proba: np.ndarray) -> HeldOut:
        data = self._data
        return HeldOut(proba, data.labels[rows], data.weights[rows], self._transition_matrix)

    def _oof_scores(self, role: str) -> RowScores:
        if role not in self._scores:
            self._scores[role] = self._cross_fit(role).oof_scores()
        return self._scores[role]

    def _cross_fit(self, role: str) -> CrossFit:
        if role not in self._cross_fits:
            part = cross_fit(self.estimators[role], self._data, self.seed, self._n_jobs)
            self._cross_fits[role] = self._exits.enter_context(part)
        return self._cross_fits[role]


def _mean_among_copies(data: Rows) -> np.ndarray:
    """Return each row's weight as an item's, since one row stands for all the votes on it."""
    items = find_copies(data)
    return (np.bincount(items, data.weights) / np.bincount(items))[items]
