"""The real data sets that the benchmarks use.

`ADANB_DATASETS` names a folder with `uci/`, the paper's four archives as UCI serves them,
`real-noise/`, and the other files under the names below.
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
    "letter": ("benchmark/letter-recognition.data", 0),
    "spambase": ("benchmark/spambase.data", -1),
    "mushroom": ("benchmark/agaricus-lepiota.data", 0),
    "dry_bean": ("benchmark/Dry_Bean_tabs.csv", "Class"),
    "bank": ("benchmark/bank-full.csv", "y"),
}
FURTHER = {
    "telco": ("as-saved/Telco-Customer-Churn.csv", "Churn"),
    "credit_card": ("as-saved/default of credit card clients.csv", "default payment next month"),
    "xapi": ("benchmark/xAPI-Edu-Data.csv", "Class"),
    "cm1": ("benchmark/cm1.arff", "defects"),
    "credit_g": ("weka/credit-g.arff", -1),
    "diabetes": ("weka/diabetes.arff", -1),
    "glass": ("weka/glass.arff", -1),
    "vote": ("weka/vote.arff", -1),
    "breast_cancer": ("weka/breast-cancer.arff", -1),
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
    file, target = (OTHERS | FURTHER)[name]
    return read_table(folder() / file, target)
