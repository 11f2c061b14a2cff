"""Racing a few kinds of tree against each other on held-out rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from adanb._utils.progress import progress
from adanb._utils.threads import Threads
from adanb.boosting.binned_table import BinnedTable
from adanb.boosting.hyperparameters import Settings
from adanb.boosting.learners import TreeLearner
from adanb.boosting.rounds import Round, boost
from adanb.boosting.trees import Trees
from adanb.core.base import Rows
from adanb.core.calibration import Blend, Calibrator
from adanb.core.folds import Fold, held_rows

# The shares of a recipe's rounds at which it is scored.
_LAPS = (0.02, 0.05, 0.1, 0.2, 0.35, 0.6, 1.0)
_FEWEST_ROUNDS = 10
# A recipe drops out when it trails the leader by more than this many of its last lap's gains.
_LAPS_TO_CATCH_UP = 3
_CHANCE = 0.5  # a difference in log-likelihood that means nothing
# In about rows times rounds. Ctrl-C and progress bars wait for no more than one step.
_COST_PER_STEP = 750_000


@dataclass
class Workshop:
    """What all the trees of one fit share."""

    table: BinnedTable
    data: Rows
    threads: Threads
    seed: int
    trust: np.ndarray  # (n_rows,) scales each row's weight in training, but not when held out
    flips: np.ndarray | None = None  # how held-out labels are known to be flipped

    def boost(self, settings: Settings, rows: np.ndarray) -> Iterator[Round]:
        rows = rows[self.trust[rows] > 0]
        if len(rows) == 0:
            return iter(())
        learner = TreeLearner(self.table, self.data, rows, settings, self.threads)
        weights = self.data.weights[rows] * self.trust[rows]
        return boost(learner, weights, settings, self.seed)

    def join(self, rounds: Sequence[Round]) -> Trees:
        predictors, weights = [r.model for r in rounds], [r.weight for r in rounds]
        return Trees.join(predictors, weights, len(self.table.sizes), len(self.data.classes))

    def calibrate(
        self, opinions: Sequence[np.ndarray], rows: np.ndarray, start: Blend | None = None
    ) -> Blend:
        calibrator = Calibrator(opinions, self.data.labels[rows], self.data.weights[rows])
        return calibrator.fit(self.flips, start=start)


class Run:
    """One recipe boosting on one fold, with its running scores for the held-out rows."""

    def __init__(
        self, shop: Workshop, settings: Settings, fold: Fold, keep_rounds: bool = False
    ) -> None:
        self.shop, self.held, self.keep_rounds = shop, fold.held, keep_rounds
        self.settings = settings
        self.scores = np.zeros((len(fold.held), len(shop.data.classes)))
        self.importances = np.zeros(len(shop.table.sizes))
        self.rounds: list[Round] = []
        self.n_rounds = 0
        self.cost = len(fold.train) * (1 + len(shop.table.sizes) // 200)
        self._held_bins = shop.table.by_column.take(fold.held, axis=1)
        self._source = shop.boost(settings, fold.train)

    def step(self, wanted: int) -> None:
        rounds = list(islice(self._source, wanted))
        self.n_rounds += wanted
        if rounds and len(self.held):
            self.shop.join(rounds).add_votes(self._held_bins, self.scores)
        self.importances += sum(r.importances for r in rounds)  # type: ignore[misc]
        self.rounds += rounds * self.keep_rounds


def advance(goals: dict[Run, int], threads: Threads, description: str) -> None:
    """Boost each run, side by side, until it has had its number of rounds."""
    work = max((goal - run.n_rounds) * run.cost for run, goal in goals.items())
    for steps_left in progress(range(max(1, work // _COST_PER_STEP), 0, -1), description):
        # Each run takes an equal share of its own rounds, so that all end together.
        shares = [(run, -((run.n_rounds - goal) // steps_left)) for run, goal in goals.items()]
        threads.map(lambda share: share[0].step(share[1]), shares)


class Finisher(NamedTuple):
    """A recipe, cut to its best number of rounds."""

    settings: Settings
    loss: float
    scores: np.ndarray  # for the held-out rows of the folds, one fold after another
    importances: np.ndarray
    rounds: list[Round]  # of the first fold, if they were kept


@dataclass
class _Entrant:
    runs: list[Run]
    laps: list[int]
    best: Finisher = field(init=False)
    blend: Blend | None = None
    gain: float = np.inf

    def score(self, shop: Workshop, rows: np.ndarray) -> None:
        n_rounds, is_first = self.laps.pop(0), self.blend is None
        scores = np.concatenate([run.scores for run in self.runs])
        self.blend = shop.calibrate([scores], rows, self.blend)
        self.gain = np.inf if is_first else self.best.loss - self.blend.loss
        if self.gain > -_CHANCE:  # on a tie, more rounds are steadier
            settings = replace(self.runs[0].settings, n_estimators=n_rounds)
            importances = np.sum([run.importances for run in self.runs], axis=0)
            rounds = self.runs[0].rounds.copy()
            self.best = Finisher(settings, self.blend.loss, scores, importances, rounds)


def race(
    shop: Workshop,
    recipes: dict[str, Settings],
    folds: Sequence[Fold],
    *,
    choose_rounds: bool,
    keep_rounds: bool = False,
) -> dict[str, Finisher]:
    """Boost each recipe while it improves and might still win. Return each at its best."""
    rows = held_rows(folds)
    entrants = {
        name: _Entrant(
            [Run(shop, recipe, fold, keep_rounds) for fold in folds],
            _laps(recipe.n_estimators) if choose_rounds else [recipe.n_estimators],
        )
        for name, recipe in recipes.items()
    }
    running = list(entrants.values())
    while running:
        goals = {run: entrant.laps[0] for entrant in running for run in entrant.runs}
        advance(goals, shop.threads, "Sizing AdaBoost")
        shop.threads.map(lambda entrant: entrant.score(shop, rows), running, "Calibrating")
        lead = min(entrant.best.loss for entrant in entrants.values())
        running = [
            entrant
            for entrant in running
            if entrant.laps
            and entrant.best.loss - lead < _LAPS_TO_CATCH_UP * (entrant.gain + _CHANCE)
        ]
    return {name: entrant.best for name, entrant in entrants.items()}


def _laps(most_rounds: int) -> list[int]:
    return sorted({max(_FEWEST_ROUNDS, round(share * most_rounds)) for share in _LAPS})
