"""Every interface on made-up tables of awkward shapes, to find what is slow.

python benchmarks/shapes.py [SHAPE ...]             # the estimators and the study
python benchmarks/shapes.py --commands [SHAPE ...]  # the commands, and every stage
"""

import argparse
import contextlib
import tempfile
import time
from functools import partial

import numpy as np
import pandas as pd
from timing import command, once, show, stage_seconds

import adanb

SHAPES = {
    "small": {"rows": 200},
    "long": {"rows": 5_000_000, "columns": 8},
    "wide": {"rows": 1_000, "columns": 10_000},
    "classes": {"rows": 20_000, "classes": 200},
    "text": {"rows": 200_000, "texts": 50_000},
    "gaps": {"rows": 50_000, "missing": 0.5},
}
MODELS = {
    "50 stumps": partial(adanb.AdaBoostClassifier, 50, max_depth=1),
    "NB": adanb.NaiveBayesClassifier,
    "NB+ADA": partial(adanb.NBAdaClassifier, random_state=0),
    "C4.5": adanb.C45Classifier,
}


def make(
    rows: int, columns: int = 20, classes: int = 3, texts: int = 5, missing: float = 0
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return blobs in the first eight columns, a text column, and a tenth of labels flipped."""
    rng = np.random.default_rng(0)
    centres = rng.normal(0, np.log(classes), (classes, 8))  # first, to be the same at any size
    y = rng.integers(classes, size=rows)
    cells = rng.standard_normal((rows, columns), dtype=np.float32)
    cells[:, :8] += centres[y]
    cells[rng.random(cells.shape, dtype=np.float32) < missing] = np.nan
    names = [f"shop {number}" for number in range(texts)]
    shop = pd.Categorical.from_codes(rng.integers(texts, size=rows), names)
    X = pd.DataFrame(cells.round(3)).add_prefix("x").assign(shop=shop)
    return X, adanb.flip_labels(y, 0.1, random_state=0)


def time_estimators(X: pd.DataFrame, y: np.ndarray) -> dict[str, float]:
    times = {}
    for name, build in MODELS.items():
        model = build()
        times[f"{name} fit"] = once(partial(model.fit, X, y))
        times[f"{name} predict"] = once(partial(model.predict, X))
    numbers = X.drop(columns="shop").to_numpy()
    times["50 stumps fit, array"] = once(partial(MODELS["50 stumps"]().fit, numbers, y))
    study = partial(adanb.run_study, {"table": (X, y)}, ["nb"], folds=3, n_jobs=1)
    return times | {"Study, 3 folds of NB": once(lambda: study().leaderboard())}


def time_commands(X: pd.DataFrame, y: np.ndarray) -> dict[str, float]:
    def run(words: str) -> float:
        return once(command("adanb", *words.split()))

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        X.assign(label=y).to_csv("table.csv", index=False)
        X[:1_000].to_csv("some.csv", index=False)
        audit = "audit table.csv --target label"
        times = {"audit": run(f"{audit} --top 100 -o first.csv")}
        sheet = pd.read_csv("first.csv")
        sheet.assign(checked=sheet["suggested"]).to_csv("first.csv", index=False)
        times["audit with checks"] = run(f"{audit} --checked first.csv --cleaned cleaned.csv")
        times["init"] = run("init project --data table.csv --target label")
        with contextlib.chdir("project"):
            start, stages = time.perf_counter(), stage_seconds().sum(axis=1)
            return times | {
                "dvc repro": time.perf_counter() - start,
                **stages.add_prefix("- "),
                "predict": run("predict ../table.csv"),
                "predict --explain, 1,000 rows": run("predict ../some.csv --explain"),
                "review": run("review"),
                "export": run("export"),
                "report": run("report"),
            }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("shapes", nargs="*", default=list(SHAPES))
    parser.add_argument("--commands", action="store_true")
    arguments = parser.parse_args()
    time_estimators(*make(200))  # loads the kernels
    measure = time_commands if arguments.commands else time_estimators
    times = {name: measure(*make(**SHAPES[name])) for name in arguments.shapes}
    show("Seconds", pd.DataFrame(times).T.to_dict())
