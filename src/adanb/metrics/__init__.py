"""Measures and significance tests."""
