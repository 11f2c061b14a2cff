"""Boosting a few candidates side by side, and stopping each early on held-out rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from adanb._utils.progress import activity, progress
from adanb._utils.threads import Threads
from adanb.learning.boosting.binned_table import BinnedTable, lay_out
from adanb.learning.boosting.hyperparameters import Hyperparameters
from adanb.learning.boosting.learners import TreeLearner
from adanb.learning.boosting.rounds import Round, boost
from adanb.learning.boosting.sparse_summary import SparseSummary
from adanb.learning.boosting.trees import Trees
from adanb.learning.core.base import Rows
from adanb.learning.core.binning import Binner
from adanb.learning.core.calibration import Blend, Calibrator
from adanb.learning.core.folds import Fold, held_rows

# The shares of a candidate's rounds at which it is scored.
_CHECKPOINTS = (0.02, 0.05, 0.1, 0.2, 0.35, 0.6, 1.0)
_FEWEST_ROUNDS = 10
# A candidate stops when it trails the best by more than this many times its latest gain.
_GAINS_TO_CATCH_UP = 3
_TOLERANCE = 0.5  # a difference in log-likelihood that means nothing
# In about rows times rounds. Ctrl-C and progress bars wait for no more than one step.
_COST_PER_STEP = 750_000


@dataclass
class FitContext:
    """What all the trees of one fit share."""

    summary: SparseSummary | None
    binner: Binner
    table: BinnedTable
    data: Rows
    threads: Threads
    seed: int
    train_weights: np.ndarray  # (n_rows,); a held-out row keeps its weight in `data`
    transition_matrix: np.ndarray | None = None  # the slips among held-out labels

    @classmethod
    def of(cls, data: Rows, threads: Threads, seed: int) -> Self:
        summary, values = None, data.values
        with activity("Binning"):
            if data.sparse is not None:
                summary, values = SparseSummary.fit_transform(data, seed)
            n_added = values.shape[1] - data.values.shape[1]
            binner = Binner.fit(values, np.pad(data.encoder.n_categories, (0, n_added)), threads)
            table = lay_out(values, binner, threads)
        return cls(summary, binner, table, data, threads, seed, data.weights)

    def by_input_column(self, importances: np.ndarray) -> np.ndarray:
        if self.summary:
            columns = np.append(np.arange(self.data.values.shape[1]), self.summary.hosts)
            importances = np.bincount(columns, importances)
        return self.data.encoder.by_input_column(importances)

    def boost(self, settings: Hyperparameters, rows: np.ndarray) -> Iterator[Round]:
        rows = rows[self.train_weights[rows] > 0]
        if len(rows) == 0:
            return iter(())
        learner = TreeLearner(self.table, self.data, rows, settings, self.threads)
        return boost(learner, self.train_weights[rows], settings, self.seed)

    def join(self, rounds: Sequence[Round]) -> Trees:
        predictors, weights = [r.model for r in rounds], [r.weight for r in rounds]
        return Trees.join(predictors, weights, len(self.table.sizes), len(self.data.classes))

    def calibrate(
        self, scores: Sequence[np.ndarray], rows: np.ndarray, start: Blend | None = None
    ) -> Blend:
        calibrator = Calibrator(scores, self.data.labels[rows], self.data.weights[rows])
        even = np.full(len(scores), 1 / len(scores))
        return calibrator.fit(self.transition_matrix, start=start, expected_shares=even)


class Run:
    """One candidate boosting on one fold, with its running scores for the held-out rows."""

    def __init__(
        self, context: FitContext, settings: Hyperparameters, fold: Fold, keep_rounds: bool = False
    ) -> None:
        self.context, self.held, self.keep_rounds = context, fold.held, keep_rounds
        self.settings = settings
        self.scores = np.zeros((len(fold.held), len(context.data.classes)))
        self.importances = np.zeros(len(context.table.sizes))
        self.rounds: list[Round] = []
        self.n_rounds = 0
        self.cost = len(fold.train) * (1 + len(context.table.sizes) // 200)
        self._held_bins = context.table.by_column.take(fold.held, axis=1)
        self._source = context.boost(settings, fold.train)

    def step(self, wanted: int) -> None:
        rounds = list(islice(self._source, wanted))
        self.n_rounds += wanted
        if rounds and len(self.held):
            self.context.join(rounds).add_votes(self._held_bins, self.scores)
        self.importances += sum(r.importances for r in rounds)  # type: ignore[misc]
        self.rounds += rounds * self.keep_rounds


def advance(goals: dict[Run, int], threads: Threads, description: str) -> None:
    """Boost each run, side by side, until it has had its number of rounds."""
    work = max((goal - run.n_rounds) * run.cost for run, goal in goals.items())
    for steps_left in progress(range(max(1, work // _COST_PER_STEP), 0, -1), description):
        # Each run takes an equal share of its own rounds, so that all end together.
        shares = [(run, -((run.n_rounds - goal) // steps_left)) for run, goal in goals.items()]
        threads.map(lambda share: share[0].step(share[1]), shares)


class CandidateResult(NamedTuple):
    """A candidate, cut to its best number of rounds."""

    settings: Hyperparameters
    loss: float
    scores: np.ndarray  # for the held-out rows of the folds, one fold after another
    importances: np.ndarray
    rounds: list[Round]  # of the first fold, if they were kept


@dataclass
class _Candidate:
    runs: list[Run]
    checkpoints: list[int]  # the rounds at which it is still to be scored
    best: CandidateResult = field(init=False)
    blend: Blend | None = None
    gain: float = np.inf

    def score(self, context: FitContext, rows: np.ndarray) -> None:
        n_rounds, is_first = self.checkpoints.pop(0), self.blend is None
        scores = np.concatenate([run.scores for run in self.runs])
        self.blend = context.calibrate([scores], rows, self.blend)
        self.gain = np.inf if is_first else self.best.loss - self.blend.loss
        if self.gain > -_TOLERANCE:  # on a tie, more rounds are steadier
            settings = replace(self.runs[0].settings, n_estimators=n_rounds)
            importances = np.sum([run.importances for run in self.runs], axis=0)
            rounds = self.runs[0].rounds.copy()
            self.best = CandidateResult(settings, self.blend.loss, scores, importances, rounds)

    def may_reach(self, loss: float) -> bool:
        return self.best.loss - loss < _GAINS_TO_CATCH_UP * (self.gain + _TOLERANCE)


class EarlyStopping:
    """Boosts each candidate while it improves and might still win."""

    def __init__(
        self,
        context: FitContext,
        candidates: dict[str, Hyperparameters],
        folds: Sequence[Fold],
        *,
        choose_rounds: bool,
        keep_rounds: bool = False,
    ) -> None:
        self._context, self._rows = context, held_rows(folds)
        self._candidates = {
            name: _Candidate(
                [Run(context, settings, fold, keep_rounds) for fold in folds],
                _checkpoints(settings.n_estimators) if choose_rounds else [settings.n_estimators],
            )
            for name, settings in candidates.items()
        }
        self._advance(list(self._candidates.values()))

    def screen(self) -> dict[str, CandidateResult]:
        """Return each candidate at its best so far, short of its last checkpoint."""
        return self._run(checkpoints_left=1)

    def finish(self) -> dict[str, CandidateResult]:
        """Return each candidate at its best, which is the same whether or not `screen` ran."""
        self.screen()
        return self._run(checkpoints_left=0)

    def _run(self, checkpoints_left: int) -> dict[str, CandidateResult]:
        while True:
            least_loss = min(candidate.best.loss for candidate in self._candidates.values())
            running = [
                candidate
                for candidate in self._candidates.values()
                if len(candidate.checkpoints) > checkpoints_left and candidate.may_reach(least_loss)
            ]
            if not running:
                return {name: candidate.best for name, candidate in self._candidates.items()}
            self._advance(running)

    def _advance(self, running: list[_Candidate]) -> None:
        context = self._context
        goals = {run: candidate.checkpoints[0] for candidate in running for run in candidate.runs}
        advance(goals, context.threads, "Sizing AdaBoost")
        context.threads.map(lambda each: each.score(context, self._rows), running, "Calibrating")


def _checkpoints(most_rounds: int) -> list[int]:
    return sorted({max(_FEWEST_ROUNDS, round(share * most_rounds)) for share in _CHECKPOINTS})
