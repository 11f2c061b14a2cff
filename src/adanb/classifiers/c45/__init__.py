"""Quinlan's C4.5, written from its published description."""
