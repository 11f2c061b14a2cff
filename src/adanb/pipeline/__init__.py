"""Validated params, where artifacts live, and the saved-model format."""
