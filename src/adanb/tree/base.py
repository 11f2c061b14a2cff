"""The base of the classifiers that are one tree."""

import numpy as np
from sklearn.utils.validation import check_is_fitted

from adanb.learning.core.base import TableClassifier
from adanb.learning.core.features import Features
from adanb.tree.printing import list_rules
from adanb.tree.structure import LEAF, DecisionTree


class TreeClassifier(TableClassifier):
    """A classifier whose `fit` sets `tree_`."""

    tree_: DecisionTree

    def encoded_proba(self, features: Features) -> np.ndarray:
        """Return the shares of `classes_` among the training rows of each row's leaf."""
        return self.tree_.probabilities(features.values, len(self.classes_))

    def get_n_nodes(self) -> int:
        """Return the number of tests and leaves."""
        check_is_fitted(self)
        return len(self.tree_.columns)

    def get_n_leaves(self) -> int:
        return self.get_n_nodes() - int((self.tree_.columns != LEAF).sum())

    def get_depth(self) -> int:
        """Return the number of tests on the longest path."""
        check_is_fitted(self)
        depth, level_end = 0, 1
        while level_end < len(self.tree_.columns):
            depth, level_end = depth + 1, self.tree_.child_starts[level_end]
        return depth

    def describe(self) -> str:
        """Return the tree as nested rules. A leaf ends with its class and (rows/wrong)."""
        check_is_fitted(self)
        lines = []
        for rule in list_rules(self.tree_, self.encoder_):
            test = f"{rule.column} {rule.condition}" if rule.depth else "every row"
            outcome = f": {self.classes_[rule.label]} {rule.counts()}" if rule.is_leaf else ""
            if rule.depth or rule.is_leaf:
                lines.append("|   " * (rule.depth - 1) + test + outcome)
        return "\n".join(lines)
