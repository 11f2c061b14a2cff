"""Moved to `adanb.columns.schema`."""

from adanb.columns.schema import Column, Schema

__all__ = ["Column", "Schema"]
