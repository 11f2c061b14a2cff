"""Validated params, the stages' logic, and the saved-model format."""
