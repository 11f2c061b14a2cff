"""CART: scikit-learn's tree, pruned by cost and complexity."""
