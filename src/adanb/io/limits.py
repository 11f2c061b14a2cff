"""The largest table that the reader accepts."""

from adanb._utils.errors import InputError

LIMITS = {
    "rows": 50_000_000,
    "columns": 100_000,
    "cells": 2_000_000_000,
    "classes": 1_000,
    "bytes unpacked": 4_000_000_000,
}


def check_limit(what: str, count: int) -> None:
    if count > LIMITS[what]:
        raise InputError(f"it is over the limit of {LIMITS[what]:,} {what}.")


def check_shape(rows: int, columns: int, cell_bytes: int = 0) -> None:
    """Give `cell_bytes` for a format whose file may leave out cells that take memory."""
    check_limit("rows", rows)
    check_limit("columns", columns)
    check_limit("cells", rows * columns)
    check_limit("bytes unpacked", rows * columns * cell_bytes)
