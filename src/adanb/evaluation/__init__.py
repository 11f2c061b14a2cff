"""Measures, significance tests and studies."""
