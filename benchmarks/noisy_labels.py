"""adanb's defaults against gradient boosting, a forest and cleanlab, on flipped labels.

    python benchmarks/noisy_labels.py            # every fit; finished ones are remembered
    python benchmarks/noisy_labels.py --full     # the four full sets, clean labels
    python benchmarks/noisy_labels.py --timing   # fit times at 20% noise, each on all cores
    python benchmarks/noisy_labels.py --classifiers NB+ADA   # alone, on the peers' very splits

It needs the `benchmarks` extra and the data that `real_data.py` describes.
"""

import argparse

import numpy as np
import pandas as pd
from cleanlab.classification import CleanLearning
from real_data import CACHE, PAPER, load
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

import adanb
from adanb._utils.progress import enable_progress
from adanb.reporting.markdown import table

SETS = [*PAPER, "letter", "spambase", "mushroom", "dry_bean", "bank"]
SAMPLED = {"covertype": 40_000, "dota2": 40_000}

BOOSTING = HistGradientBoostingClassifier(early_stopping=True)
FOREST = RandomForestClassifier(100, n_jobs=-1)
ONE_PROCESS = {"seed": 0, "find_label_issues_kwargs": {"n_jobs": 1}}
PEERS = {
    "HGB": BOOSTING,
    "RF": FOREST,
    "CL(HGB)": CleanLearning(BOOSTING, **ONE_PROCESS),
    "CL(RF)": CleanLearning(FOREST, **ONE_PROCESS),
}
OURS = {"NB": "nb", "ADA+NB": "ada_nb", "AdaBoost": "adaboost", "NB+ADA": "nb_ada"}
EVERY = PEERS | OURS


def noisy_fits(
    names: list[str], classifiers: list[str], only: str | None = None, **options: object
) -> pd.DataFrame:
    tables = []
    for name in names:
        X, y = load(name)
        if name in SAMPLED:
            rows = np.sort(np.random.default_rng(0).choice(len(y), SAMPLED[name], replace=False))
            X, y = X.iloc[rows], y.iloc[rows]
        high = 0.3 if y.nunique() == 2 else 0.4
        for kind, rates in {
            "uniform": {0.0: "none", 0.2: "20%", high: "40% (30%)"},
            "class_to_class": {0.3: "class to class"},
        }.items():
            if not (rates := {rate: text for rate, text in rates.items() if only in (None, text)}):
                continue
            fits = study({name: (X, y)}, classifiers, noise_kind=kind, noise_rates=rates, **options)
            tables.append(fits.assign(noise=fits["noise_rate"].map(rates)))
    return pd.concat(tables)


def study(datasets: dict, classifiers: list[str], **options: object) -> pd.DataFrame:
    chosen = {name: EVERY[name] for name in classifiers}
    fits = adanb.run_study(datasets, chosen, resampling="holdout", **options).fits
    if failures := set(fits["failure"]) - {""}:
        raise SystemExit(f"Fits failed: {failures}")
    return fits


def means(fits: pd.DataFrame, measure: str, by: list[str]) -> pd.DataFrame:
    return fits.pivot_table(measure, by, "classifier", sort=False)


def show(title: str, figures: pd.DataFrame, digits: int = 1) -> None:
    rows = figures.map(lambda x: x if isinstance(x, str) else f"{x:.{digits}f}").reset_index()
    header = [str(name).replace("dataset", "Data set").replace("noise", "Noise") for name in rows]
    print(f"\n### {title}\n\n{table(header, rows.to_numpy(), figures.index.nlevels)}")


def show_accuracy(fits: pd.DataFrame) -> None:
    noisy = fits[fits["noise"] != "none"]
    for measure, title in ("accuracy", "Accuracy"), ("flip_f1", "F1 of finding flipped rows"):
        by_set = 100 * means(noisy, measure, ["dataset"])
        by_set.loc["Mean"] = by_set.mean()
        show(f"{title}, mean under noise", by_set, 2)
    cases = 100 * means(fits, "accuracy", ["dataset", "noise"])
    if {"NB+ADA", *PEERS} <= set(cases):
        lead = cases["NB+ADA"] - cases[list(PEERS)].max(axis=1)
        cases["Lead over the best peer"] = lead.map("{:+.2f}".format)
    show("Accuracy in each case", cases)
    show("F1 in each case", 100 * means(noisy, "flip_f1", ["dataset", "noise"]))

    if "NB+ADA" in cases:
        clean = fits[fits["noise"] == "none"]
        effects = {"NB+ADA rows dropped": means(clean, "dropped", ["dataset"])["NB+ADA"]}
        for measure, word in ("accuracy", "accuracy"), ("balanced_accuracy", "balanced"):
            scores = means(clean, measure, ["dataset"])
            for hybrid, plain in ("NB+ADA", "AdaBoost"), ("ADA+NB", "NB"):
                if {hybrid, plain} <= set(scores):
                    effects[f"{hybrid} {word}"] = scores[hybrid] - scores[plain]
        show("Clean labels: each hybrid minus its plain learner", 100 * pd.DataFrame(effects), 2)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--classifiers", nargs="+", choices=EVERY, default=list(EVERY))
    parser.add_argument("--seeds", type=int, help="3, or 1 on the full sets")
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--timing", action="store_true")
    arguments = parser.parse_args()
    enable_progress()
    remembered = {
        "repeats": arguments.seeds or (1 if arguments.full else 3),
        "cache": CACHE / "study",
    }
    if arguments.full:
        contenders = [name for name in ("HGB", "RF", "NB+ADA") if name in arguments.classifiers]
        fits = study({name: load(name) for name in PAPER}, contenders, **remembered)
        scores = 100 * means(fits, "accuracy", ["dataset"])
        scores.loc["Mean"] = scores.mean()
        show("Accuracy on the full sets", scores, 2)
    elif arguments.timing:
        adanb.NBAdaClassifier().fit(*(part[:500] for part in load("adult")))  # loads the kernels
        fits = noisy_fits(arguments.sets, ["CL(RF)", "NB+ADA"], only="20%", n_jobs=1)
        seconds = means(fits, "fit_seconds", ["dataset"])
        seconds.loc["Mean"] = seconds.mean()
        show("Seconds to fit", seconds.assign(Ratio=seconds["NB+ADA"] / seconds["CL(RF)"]), 2)
    else:
        show_accuracy(noisy_fits(arguments.sets, arguments.classifiers, **remembered))


if __name__ == "__main__":
    main()
