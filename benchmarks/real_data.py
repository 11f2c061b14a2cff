"""The real data sets that the benchmarks use.

`ADANB_DATASETS` names a folder with `uci/`, the paper's four archives as UCI serves them, and
`benchmark/`, the other five files under the names below.
"""

import os
import sys
from functools import cache
from pathlib import Path

import pandas as pd

from adanb import read_table
from adanb.io.download import download

PAPER = {
    "adult": ("income", {}),
    "covertype": ("cover_type", {}),
    "dota2": ("winner", dict.fromkeys(["cluster", "game_mode", "game_type"], "category")),
    "isolet": ("letter", {}),
}
OTHERS = {
    "letter": ("letter-recognition.data", 0),
    "spambase": ("spambase.data", -1),
    "mushroom": ("agaricus-lepiota.data", 0),
    "dry_bean": ("Dry_Bean_tabs.csv", "Class"),
    "bank": ("bank-full.csv", "y"),
}
CACHE = Path(".cache")


def folder() -> Path:
    return Path(os.environ.get("ADANB_DATASETS") or sys.exit(__doc__))


def table_file(name: str) -> Path:
    """Return one of the paper's data sets as the CSV file that the pipeline reads."""
    os.environ["ADANB_MIRROR"] = str(folder() / "uci")
    download(name, path := CACHE / f"{name}.csv")
    return path


@cache
def load(name: str) -> tuple[pd.DataFrame, pd.Series]:
    if name in PAPER:
        target, types = PAPER[name]
        return read_table(table_file(name), target, types=types)
    file, target = OTHERS[name]
    return read_table(folder() / "benchmark" / file, target)
