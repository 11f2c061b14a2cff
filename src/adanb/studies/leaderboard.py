"""A study's tables, leaderboard and figures. None holds a time, so reruns give the same bytes."""

import os
from pathlib import Path

import pandas as pd

from adanb._utils.files import write_text
from adanb.io.writing import write_csv
from adanb.reporting.markdown import escape, table
from adanb.studies.accuracy_plots import draw_accuracy_by_noise, draw_spread
from adanb.studies.study import SETTING, Study

_RESAMPLING = {
    "kfold": "stratified k-fold cross-validation",
    "holdout": "stratified hold-out",
    "bootstrap": "the bootstrap, scored out of bag",
}
_PERCENT_COLUMNS = {
    "accuracy": "Accuracy",
    "accuracy_sd": "SD",
    "balanced_accuracy": "Balanced",
    "f1": "F1",
    "kappa": "Kappa",
    "dropped": "Dropped",
    "flip_f1": "F1 on flips",
}


def write_study(study: Study, folder: str | os.PathLike[str]) -> None:
    folder, comparisons = Path(folder), study.comparisons()
    tables = {
        "fits": study.fits.drop(columns="fit_seconds"),
        "class_rates": study.class_rates(),
        "comparisons": comparisons,
    }
    for name, frame in tables.items():
        write_csv(frame.round(6), folder / f"{name}.csv")
    write_text(folder / "leaderboard.md", leaderboard(study, comparisons))
    draw_spread(study, folder / "spread.png")
    draw_accuracy_by_noise(study, folder / "accuracy_by_noise.png")


def leaderboard(study: Study, comparisons: pd.DataFrame) -> str:
    parts = ["# Leaderboard", f"Means in percent, over {_RESAMPLING[study.resampling]}."]
    # No test covers the mean of several bootstraps.
    is_single = len(study.cases) == study.fits.groupby(SETTING).ngroups
    test = "mcnemar_p_holm" if is_single else "t_test_p_holm"
    comparisons = comparisons.assign(p=comparisons[test]).dropna(subset="p")
    if len(comparisons):
        method = "McNemar's test" if is_single else "the corrected resampled t-test"
        parts.append(f"*p* compares each classifier with the first by {method}, Holm-corrected.")
    p_values = comparisons.set_index([*SETTING, "first", "second"])["p"].to_dict()
    for (dataset, rate), board in study.leaderboard().groupby(SETTING, sort=False):
        shown = [name for name in _PERCENT_COLUMNS if board[name].notna().any()]
        best, rows = board["classifier"].iloc[0], []
        for row in board.to_dict("records"):
            name = row["classifier"]
            p = p_values.get((dataset, rate, best, name), p_values.get((dataset, rate, name, best)))
            fits = f"{row['failed']} of {row['fits']} failed" if row["failed"] else row["fits"]
            cells = ["" if pd.isna(row[key]) else f"{100 * row[key]:.2f}" for key in shown]
            rows.append(
                [name, *cells, "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}", fits]
            )
        noise = f", label noise {100 * rate:g}%" if rate else ""
        header = ["Classifier", *map(_PERCENT_COLUMNS.get, shown), "p", "Fits"]
        parts += [f"## {escape(dataset)}{noise}", table(header, rows)]

    if len(study.datasets) > 1:
        ranks = study.mean_ranks()
        header = ["Classifier", *(f"Noise {100 * rate:g}%" for rate in ranks)]
        rows = ranks.map("{:.2f}".format).reset_index().to_numpy().tolist()
        parts += ["## Mean rank over data sets", table(header, rows)]
    failures = study.fits.loc[study.fits["failure"] != "", ["dataset", "classifier", "failure"]]
    if len(failures):
        rows = failures.drop_duplicates().to_numpy().tolist()
        parts += ["## Failures", table(["Data set", "Classifier", "Error"], rows, text_columns=3)]
    return "\n\n".join(parts) + "\n"
