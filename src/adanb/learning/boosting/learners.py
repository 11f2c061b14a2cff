"""The weak learners: adanb's own trees, or any other classifier.

Boosting sees either kind the same way. A fitted learner puts each training row in a leaf, and
each leaf holds a weight for each class.
"""

from dataclasses import dataclass, replace
from functools import reduce
from operator import iadd
from typing import Any, NamedTuple

import numpy as np

from adanb._utils.arrays import slices
from adanb._utils.threads import Threads
from adanb.learning.boosting.binned_table import BinnedTable
from adanb.learning.boosting.cutting import LeafSize
from adanb.learning.boosting.draft import Tree
from adanb.learning.boosting.growing import Grower
from adanb.learning.boosting.hyperparameters import Hyperparameters
from adanb.learning.boosting.routing import COLUMN, route
from adanb.learning.boosting.splitting import Limits
from adanb.learning.boosting.trees import TreePredictor
from adanb.learning.boosting.weights import tally, thin_out
from adanb.learning.core.base import Rows
from adanb.learning.core.members import fit_member, member_proba, member_votes, weight_keyword

_ROWS_PER_TASK = 1 << 16


class Fitted(NamedTuple):
    model: Any
    leaves: np.ndarray  # (n_rows,) int32
    class_weights: np.ndarray  # (n_leaves, n_classes)
    is_informative: bool


class TreeLearner:
    """Grows trees on `rows` of a binned table."""

    takes_weights = True

    def __init__(
        self,
        table: BinnedTable,
        data: Rows,
        rows: np.ndarray,
        settings: Hyperparameters,
        threads: Threads,
    ) -> None:
        self.table, self.rows, self.threads = table, rows.astype(np.uint32), threads
        self.labels, self.n_classes = data.labels[rows], len(data.classes)
        n_candidates = settings.n_candidates(len(table.sizes))
        depth, min_rows = settings.max_depth or len(rows), settings.min_samples_leaf
        leaf_size = LeafSize.of(int(min_rows), len(rows))
        limits = Limits(int(depth), leaf_size, n_candidates, settings.random_cuts)
        self._row_share = settings.row_share
        samples = n_candidates < len(table.sizes) or settings.row_share < 1
        self.is_random = samples or settings.random_cuts
        self._grower = Grower(table, data.labels, self.n_classes, len(rows), limits, threads)
        is_whole = len(rows) == len(table.by_row)  # rows are routed as an unbroken range
        self._routed = table.by_column if is_whole else table.by_column.take(rows, axis=1)
        self._leaves = np.empty(len(rows), dtype=np.int32)
        self._parts = slices(len(self._leaves), _ROWS_PER_TASK)

    def fit(self, weights: np.ndarray, resampled: np.ndarray | None, seed: int) -> Fitted:
        """Fit to the weighted rows or, if given, to those at the `resampled` positions."""
        rows, shares = self.rows, weights
        if resampled is not None:
            weights = np.bincount(resampled, minlength=len(rows)) / len(resampled)
            rows, shares = rows[resampled], np.full(len(resampled), 1 / len(resampled))
        elif self._row_share < 1:  # a sample shapes the tree, but all rows weigh its leaves
            sampled, scaled = thin_out(rows, weights, 1 / (len(rows) * self._row_share), seed)
            if len(sampled):
                rows, shares = sampled, scaled / scaled.sum()
        tree: Tree = self._grower.grow(rows, shares, seed)
        leaves, class_weights = self._fill_leaves(tree, weights)
        return Fitted(tree, leaves, class_weights, tree.gains.sum() > 1e-11)

    def _fill_leaves(self, tree: Tree, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's leaf, and the weight of each class in each leaf."""
        leaves, shape = self._leaves, (len(tree.nodes) + 1, self.n_classes)

        def send(part: slice) -> None:
            route(tree.nodes, tree.subsets, self._routed, part.start, leaves[part])

        def send_and_tally(part: slice) -> np.ndarray:
            send(part)
            return tally(leaves[part], self.labels[part], weights[part], *shape)

        if len(self._parts) * shape[0] * shape[1] < len(leaves):
            return leaves, reduce(iadd, self.threads.map(send_and_tally, self._parts))
        self.threads.map(send, self._parts)
        return leaves, tally(leaves, self.labels, weights, *shape)

    def keep(self, fitted: Fitted, scores: np.ndarray) -> TreePredictor:
        """Return the tree with its votes; a deep tree's leaves score few of many classes."""
        places = np.flatnonzero(scores != 0)
        leaves, classes = np.divmod(places.astype(np.uint32), np.uint32(self.n_classes))
        n_votes = np.bincount(leaves, minlength=len(scores)).astype(np.uint32)
        sizes = scores.ravel()[places].astype(np.float32)
        return TreePredictor(fitted.model.nodes, fitted.model.subsets, n_votes, classes, sizes)

    def importances(self, fitted: Fitted) -> np.ndarray:
        gains = np.bincount(
            fitted.model.nodes[:, COLUMN], fitted.model.gains, len(self.table.sizes)
        )
        return gains / gains.sum()


@dataclass
class EstimatorLearner:
    """Fits clones of any classifier."""

    estimator: Any
    data: Rows
    needs_probabilities: bool
    is_random = False

    def __post_init__(self) -> None:
        self.labels, self.n_classes = self.data.labels, len(self.data.classes)
        self.takes_weights = weight_keyword(self.estimator) is not None

    def fit(self, weights: np.ndarray, resampled: np.ndarray | None, seed: int) -> Fitted:
        data = self.data
        if resampled is None:
            # Scaled to rows' worth, since smoothing and penalties depend on the total.
            sample = replace(data, weights=weights * data.weights.sum())
        else:
            sample = data.resample(resampled)
        model = fit_member(self.estimator, sample, seed % 2**31)
        if self.needs_probabilities:
            leaves = np.arange(len(data.labels), dtype=np.int32)
            return Fitted(model, leaves, member_proba(model, data, data), True)
        return Fitted(model, member_votes(model, data, data), np.eye(self.n_classes), True)

    def keep(self, fitted: Fitted, scores: np.ndarray) -> Any:
        return fitted.model

    def importances(self, fitted: Fitted) -> np.ndarray | None:
        return getattr(fitted.model, "feature_importances_", None)
