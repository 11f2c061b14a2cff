"""The `adanb` command."""

from adanb.cli.commands import main

__all__ = ["main"]
