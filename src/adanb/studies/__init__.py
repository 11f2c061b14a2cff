"""Comparing many classifiers over many splits."""
