"""Every speed figure, as a ratio to its peer in the same run. Run it on a quiet machine.

    python benchmarks/speed.py [--baseline CHECKOUT] [PART ...]

Parts: lightgbm, stumps, trees, naive_bayes, reading, c45 and commands, which are the default, and
paper, which is commands with the full `dvc repro`. With --baseline, lightgbm and the commands also
time another checkout of adanb. It needs the data that `real_data.py` describes.
"""

import argparse
import shutil
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from pipeline import ROOT, time_commands
from real_data import PAPER, load, table_file
from sklearn import ensemble, naive_bayes, tree
from timing import command, peak_megabytes, seconds, show

import adanb
from adanb.learning.core.encoding import TableEncoder
from adanb.learning.core.resampling import choose_test_rows


@cache
def arrays(name: str) -> tuple[np.ndarray, ...]:
    """Return a 70/30 split as float32 codes, the form that costs scikit-learn least."""
    X, y = load(name)
    X = np.nan_to_num(TableEncoder.fit(X).encode(X), nan=-1).astype(np.float32, order="C")
    y = pd.factorize(y, sort=True)[0]
    is_test = choose_test_rows(y, np.arange(len(y)), 0.3, seed=0)
    return X[~is_test], y[~is_test], X[is_test], y[is_test]


def against_lightgbm(baseline: Path | None) -> None:
    """Covertype is its second class against the rest, and Isolet odd letters against even."""
    rows, script = {}, Path(__file__).with_name("two_classes.py")
    contenders = {"LightGBM": ("LightGBM", ROOT), "adanb": ("adanb", ROOT)}
    contenders |= {"Baseline": ("adanb", baseline)} if baseline else {}
    for name in PAPER:
        X, y, _, _ = arrays(name)
        times = {}
        with tempfile.TemporaryDirectory() as folder:
            table = Path(folder, "table.npz")
            np.savez(table, X=X, y=y == 1 if name == "covertype" else y % 2)
            for label, (model, root) in contenders.items():
                run = command(sys.executable, script, model, table, PYTHONPATH=str(root / "src"))
                times[label] = float(run().stdout)
        rows[name] = {f"{label}, s": time for label, time in times.items()}
        theirs = times.pop("LightGBM")
        rows[name] |= {f"{label} ratio": theirs / time for label, time in times.items()}
    show("100 SAMME.R trees of depth 6 on two classes", rows)


def against_scikit_learn(n_estimators: int, depth: int) -> None:
    fits, predictions = {}, {}
    for name in PAPER:
        X, y, X_test, y_test = arrays(name)
        ours = adanb.AdaBoostClassifier(n_estimators, max_depth=depth, random_state=0)
        weak = tree.DecisionTreeClassifier(max_depth=depth)
        theirs = ensemble.AdaBoostClassifier(weak, n_estimators=n_estimators, random_state=0)
        ours.fit(X[::20], y[::20])  # compilation is timed with the commands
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


def time_reading() -> None:
    ours = partial(adanb.read_table, table_file("covertype"), -1)
    mine, bare = seconds(ours), seconds(partial(pd.read_csv, table_file("covertype")))
    show(
        "Reading",
        {"covertype": {"pandas, s": bare, "adanb, s": mine, "Times as long": mine / bare}},
    )


def time_c45() -> None:
    import c45  # it needs liac-arff, which no other part does

    if shutil.which("java") and c45.WEKA_JAR.exists():
        ours, j48 = c45.fit_times(*load("adult"))
        show(
            "C4.5 against J48",
            {"adult": {"J48, s": j48, "adanb, s": ours, "Fit ratio": j48 / ours}},
        )
    else:
        print("\nC4.5 is not timed: it needs Java and Weka.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--baseline", type=Path)
    arguments = parser.parse_args()
    parts = {
        "lightgbm": partial(against_lightgbm, arguments.baseline),
        "stumps": partial(against_scikit_learn, 50, 1),
        "trees": partial(against_scikit_learn, 10, 8),
        "naive_bayes": time_naive_bayes,
        "reading": time_reading,
        "c45": time_c45,
        "commands": partial(time_commands, arguments.baseline, with_paper=False),
    }
    on_request = {"paper": partial(time_commands, arguments.baseline, with_paper=True)}
    if unknown := set(arguments.parts) - {*parts, *on_request}:
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    for part in arguments.parts or parts:
        (parts | on_request)[part]()
