"""Data sources, reading tables and column types."""
