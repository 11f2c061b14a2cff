"""Naive Bayes: Gaussians and category tables, side by side."""
