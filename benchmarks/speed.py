"""Every speed figure, as a ratio to its peer in the same run. Run it on a quiet machine.

    python benchmarks/speed.py [PART ...]

Parts: stumps, trees, naive_bayes, reading, c45, start_up (the default is all of these), and on
request old_peers, which makes a throwaway environment, and pipeline, which reruns `dvc repro`.
It needs the data that `real_data.py` describes.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import c45
import numpy as np
import pandas as pd
from pipeline import time_pipeline
from real_data import PAPER, load, table_file
from sklearn import ensemble, naive_bayes, tree
from timing import command, peak_megabytes, seconds, show

import adanb
from adanb.core.encoding import TableEncoder
from adanb.core.resampling import choose_test_rows

OLD_PEERS = ["scikit-learn==1.5.2", "daal4py==2024.7.0", "packaging"]


@cache
def arrays(name: str) -> tuple[np.ndarray, ...]:
    """Return a 70/30 split as float32 codes, the form that costs scikit-learn least."""
    X, y = load(name)
    X = np.nan_to_num(TableEncoder.fit(X).encode(X), nan=-1).astype(np.float32, order="C")
    y = pd.factorize(y, sort=True)[0]
    is_test = choose_test_rows(y, np.arange(len(y)), 0.3, seed=0)
    return X[~is_test], y[~is_test], X[is_test], y[is_test]


def against_scikit_learn(n_estimators: int, depth: int) -> None:
    fits, predictions = {}, {}
    for name in PAPER:
        X, y, X_test, y_test = arrays(name)
        ours = adanb.AdaBoostClassifier(n_estimators, max_depth=depth, random_state=0)
        weak = tree.DecisionTreeClassifier(max_depth=depth)
        theirs = ensemble.AdaBoostClassifier(weak, n_estimators=n_estimators, random_state=0)
        ours.fit(X[::20], y[::20])  # compilation is timed under start_up
        peer = seconds(partial(theirs.fit, X, y))
        one_thread = seconds(partial(ours.set_params(n_jobs=1).fit, X, y))
        threaded = seconds(partial(ours.set_params(n_jobs=-1).fit, X, y))
        fits[name] = {
            "scikit-learn, s": peer,
            "adanb, s": threaded,
            "Fit ratio": peer / threaded,
            "One-thread ratio": peer / one_thread,
            "Peak MB": peak_megabytes(partial(ours.fit, X, y)),
            "Their accuracy": 100 * theirs.score(X_test, y_test),
            "Ours": 100 * ours.score(X_test, y_test),
        }
        predictions[name] = {
            f"{label} ratio": seconds(partial(theirs.predict_proba, rows))
            / seconds(partial(ours.predict_proba, rows))
            for label, rows in (("All test rows", X_test), ("One row", X_test[:1]))
        }
    title = f"{n_estimators} SAMME trees of depth {depth}"
    show(title, {name: fits[name] | predictions[name] for name in PAPER})


def time_naive_bayes() -> None:
    rows = {}
    for name in PAPER:
        X, y, X_test, _ = arrays(name)
        ours = adanb.NaiveBayesClassifier(all_gaussian=True, variance_floor="shared")
        models = naive_bayes.GaussianNB(), ours.fit(X, y)
        fit = [seconds(partial(model.fit, X, y)) for model in models]
        predict = [seconds(partial(model.predict, X_test)) for model in models]
        rows[name] = {
            "Fit ratio": fit[0] / fit[1],
            "Predict ratio": predict[0] / predict[1],
            "Peak MB": peak_megabytes(partial(ours.fit, X, y)),
        }
    show("All-Gaussian naive Bayes against GaussianNB", rows)


def time_old_peers() -> None:
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        python, data = Path(folder, "bin", "python"), Path(folder, "data.npz")
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *OLD_PEERS], check=True)
        for name in PAPER:
            X, y, _, _ = arrays(name)
            np.savez(data, X=X, y=y)
            script = Path(__file__).with_name("old_peers.py")
            rows[name] = {}
            for peer, algorithm in ("daal4py", "SAMME"), ("scikit-learn", "SAMME.R"):
                theirs = json.loads(subprocess.check_output([python, script, peer, data]))
                ours = adanb.AdaBoostClassifier(50, max_depth=1, algorithm=algorithm).fit(X, y)
                ratio = theirs / seconds(partial(ours.fit, X, y))
                rows[name] |= {f"{peer}, s": theirs, f"{algorithm} ratio": ratio}
    show("50 stumps against daal4py 2024.7 (SAMME) and scikit-learn 1.5.2 (SAMME.R)", rows)


def time_reading() -> None:
    ours = partial(adanb.read_table, table_file("covertype"), -1)
    mine, bare = seconds(ours), seconds(partial(pd.read_csv, table_file("covertype")))
    show(
        "Reading",
        {"covertype": {"pandas, s": bare, "adanb, s": mine, "Times as long": mine / bare}},
    )


def time_c45() -> None:
    if shutil.which("java") and c45.WEKA_JAR.exists():
        ours, j48 = c45.fit_times(*load("adult"))
        show(
            "C4.5 against J48",
            {"adult": {"J48, s": j48, "adanb, s": ours, "Fit ratio": j48 / ours}},
        )
    else:
        print("\nC4.5 is not timed: it needs Java and Weka.")


def time_start_up() -> None:
    rows = {"adanb --help": seconds(command("adanb", "--help"))}
    iris = "import adanb; from sklearn.datasets import load_iris; X, y = load_iris(return_X_y=True)"
    for name in "AdaBoostClassifier(50, max_depth=1)", "NBAdaClassifier()":
        with tempfile.TemporaryDirectory() as empty:
            script = f"{iris}; adanb.{name}.fit(X, y).predict(X)"
            run = command(sys.executable, "-c", script, NUMBA_CACHE_DIR=empty)
            first, later = seconds(run), seconds(run)
        rows |= {
            f"{name}: compilation on first use": first - later,
            f"{name}: a later script": later,
        }
    show("Start-up", {name: {"Seconds": value} for name, value in rows.items()})


PARTS = {
    "stumps": partial(against_scikit_learn, 50, 1),
    "trees": lambda: [against_scikit_learn(10, depth) for depth in (8, 16)],
    "naive_bayes": time_naive_bayes,
    "reading": time_reading,
    "c45": time_c45,
    "start_up": time_start_up,
}
ON_REQUEST = {"old_peers": time_old_peers, "pipeline": time_pipeline}

if __name__ == "__main__":
    if set(sys.argv[1:]) - {*PARTS, *ON_REQUEST}:
        sys.exit(__doc__)
    for part in sys.argv[1:] or PARTS:
        (PARTS | ON_REQUEST)[part]()
