"""Errors, safe writing, progress bars and threads."""
