"""A linear classifier, which is strong where trees are weak: on dense, correlated columns."""
