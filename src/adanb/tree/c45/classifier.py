"""The C4.5 estimator."""

from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from adanb.learning.core.parameters import POSITIVE, Between, check_parameters
from adanb.tree.base import TreeClassifier
from adanb.tree.c45.building import Builder
from adanb.tree.structure import LEAF


class C45Classifier(TreeClassifier):
    """Quinlan's C4.5 (1993, and 1996 for numeric columns), with the defaults of Weka's J48.

    Tests are chosen by gain ratio. A category column gets a branch for each value, and a row
    with a missing cell follows every branch with a part of its weight.

    Parameters
    ----------
    confidence : float in (0, 0.5], or None
        Pruning expects of a leaf the errors that would be exceeded with this probability, so
        lower values prune more. None leaves the tree unpruned.
    min_samples_leaf : float
        A test needs two branches with this much weight.
    subtree_raising : bool
        Pruning may also replace a test by its largest branch.

    Attributes
    ----------
    tree_ : DecisionTree

    Examples
    --------
    >>> X = pd.DataFrame({"sky": ["sun"] * 3 + ["rain"] * 3 + [None]})
    >>> print(C45Classifier().fit(X, ["go"] * 3 + ["stay"] * 4).describe())
    sky = rain: stay (3.5)
    sky = sun: go (3.5/0.5)
    """

    def __init__(
        self,
        confidence: float | None = 0.25,
        *,
        min_samples_leaf: float = 2,
        subtree_raising: bool = True,
    ) -> None:
        self.confidence = confidence
        self.min_samples_leaf = min_samples_leaf
        self.subtree_raising = subtree_raising

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Build the tree. A weight counts as that many rows; an average below 1 is scaled to 1."""
        check_parameters(
            self,
            confidence=[None, Between(Real, 0, 0.5, above_low=True)],
            min_samples_leaf=[POSITIVE],
            subtree_raising=[True, False],
        )
        data = self._read_training(X, y, sample_weight).weighted()
        builder = Builder(data, self.min_samples_leaf, self.confidence, self.subtree_raising)
        self.tree_ = builder.build()
        self.n_branches_ = data.encoder.n_categories
        for column, dtype in enumerate(X.dtypes if isinstance(X, pd.DataFrame) else []):
            if isinstance(dtype, pd.CategoricalDtype):
                self.n_branches_[column] = len(dtype.categories)
        return self

    def get_n_nodes(self) -> int:
        """Count as J48 does: a category test has a branch for each declared value."""
        stored = super().get_n_nodes()
        by_category = (self.tree_.columns != LEAF) & np.isnan(self.tree_.thresholds)
        declared = self.n_branches_[self.tree_.columns[by_category]]
        return stored + int((declared - np.diff(self.tree_.child_starts)[by_category]).sum())
