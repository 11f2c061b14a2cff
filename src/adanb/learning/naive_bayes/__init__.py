"""Naive Bayes: Gaussians and tables of counts, side by side."""
