"""CART: scikit-learn grows the tree, and it is pruned by cost and complexity."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import check_is_fitted

from adanb._utils.progress import progress
from adanb.learning.core.base import Rows
from adanb.learning.core.folds import assign_folds
from adanb.learning.core.members import draw_seed
from adanb.learning.core.parameters import COUNT, NOT_NEGATIVE, Between, check_parameters
from adanb.tree.base import TreeClassifier
from adanb.tree.cart.cost_complexity import FullTree


class CARTClassifier(TreeClassifier):
    """A binary tree with cost-complexity pruning (Breiman, Friedman, Olshen and Stone, 1984).

    Parameters
    ----------
    criterion : {"gini", "entropy"}
    pruning : "cv", float or None
        "cv" takes the subtree with the least cross-validated error. A number is a `cp` as in R's
        rpart: each test must save more than this share of the root's errors. None does not prune.
    cv : int, splitter or list of (train, test)
        The folds for "cv". A number of folds keeps each of `groups` whole.
    min_samples_leaf : int
    random_state : int, RandomState or None
        Draws the folds, and breaks ties between columns.

    Attributes
    ----------
    tree_ : DecisionTree
    cp_ : float or None
        What the tree was pruned at.

    Examples
    --------
    >>> X = pd.DataFrame({"sky": ["cloud", "rain", "sun"] * 10})
    >>> print(CARTClassifier().fit(X, ["go", "stay", "go"] * 10).describe())
    sky in {cloud, sun}: go (20)
    sky = rain: stay (10)
    """

    def __init__(
        self,
        criterion: str = "gini",
        pruning: str | float | None = "cv",
        *,
        cv: Any = 5,
        min_samples_leaf: int = 1,
        random_state: Any = None,
    ) -> None:
        self.criterion = criterion
        self.pruning = pruning
        self.cv = cv
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Grow the tree in full, then prune it."""
        check_parameters(
            self,
            criterion=["gini", "entropy"],
            pruning=["cv", None, NOT_NEGATIVE],
            min_samples_leaf=[COUNT],
        )
        data = self._read_training(X, y, sample_weight, groups)
        seed = draw_seed(self.random_state)
        full = self._grow(data, seed)
        self.path_ = full.path()
        self.cp_: Any = self.pruning
        if self.pruning == "cv":
            errors = self.path_["cv_error"] = self._cross_validate(data, seed)
            # A tie goes to the smaller tree. With nothing to hold out, errors are NaN and cp is 0.
            self.cp_ = float(self.path_["cp"][errors <= errors.min() + 1e-12].max(initial=0))
        self.tree_ = full.as_tree(self.cp_)
        # New rows are then encoded straight into the order that the cuts follow.
        for column, order in full.scaler.orders.items():
            names = self.encoder_.categories[column] or []
            self.encoder_.categories[column] = [names[code] for code in order]
        return self

    def pruning_table(self) -> pd.DataFrame:
        """Return a row for each subtree that pruning can give, smallest first.

        `cp` is the least value that gives it; errors are shares of the rows' weight.
        """
        check_is_fitted(self)
        table = pd.DataFrame(self.path_)
        return table.assign(chosen=table["leaves"] == self.get_n_leaves())

    def _grow(self, data: Rows, seed: int) -> FullTree:
        grower = DecisionTreeClassifier(
            criterion=self.criterion, min_samples_leaf=self.min_samples_leaf, random_state=seed
        )
        return FullTree.grow(grower, data)

    def _folds(self, data: Rows, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
        if not isinstance(self.cv, Integral):
            splitter = check_cv(self.cv, data.labels, classifier=True)
            return list(splitter.split(data.values, data.labels, data.groups))
        check_parameters(self, cv=[Between(Integral, 2)])
        folds = assign_folds(
            data.labels, data.whole_groups, int(self.cv), np.random.default_rng(seed)
        )
        return [(np.flatnonzero(folds != f), np.flatnonzero(folds == f)) for f in np.unique(folds)]

    def _cross_validate(self, data: Rows, seed: int) -> np.ndarray:
        """Return the held-out error of each subtree of the path."""
        cps = self.path_["cp"]
        # A subtree stands for a range of cp, which is tried at its geometric middle.
        middles = [np.inf, *np.sqrt(cps[1:] * cps[:-1])]
        errors, weight = np.zeros(len(cps)), 0.0
        for train, test in progress(self._folds(data, seed), "CART"):
            if data.weights[train].any() and len(test):
                tree = self._grow(data.take(train), seed)
                held_out = tree.errors_on(data.take(test))
                errors += [tree.prune(cp, held_out).cost for cp in middles]
                weight += data.weights[test].sum()
        return errors / (weight or np.nan)
