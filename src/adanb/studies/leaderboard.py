"""A study's tables, leaderboard and figures. None holds a time, so reruns give the same bytes."""

import math
import os
from itertools import cycle
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from adanb._utils.files import write_text
from adanb.io.writing import write_csv
from adanb.reporting.markdown import escape, table
from adanb.reporting.style import MARKERS, PALETTE, drawing, label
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


def draw_spread(study: Study, path: Path) -> None:
    """A box of accuracies for each classifier, in a panel for each data set and noise rate."""
    names, settings = study.fits["classifier"].unique(), study.fits.groupby(SETTING, sort=False)
    n_rows = math.ceil(settings.ngroups / 3)
    with drawing(
        path, 2 + 3.2 * min(3, settings.ngroups), n_rows * (1.1 + 0.3 * len(names))
    ) as figure:
        panels = _panels(figure, settings.ngroups, sharey=True)
        for axes, ((dataset, rate), fits) in zip(panels, settings, strict=True):
            for place, name in enumerate(names):
                accuracies = 100 * fits.loc[fits["classifier"] == name, "accuracy"]
                if accuracies.isna().any():
                    axes.text(
                        0.02, place, "failed", va="center", transform=axes.get_yaxis_transform()
                    )
                    continue
                style = {"showfliers": False, "medianprops": {"color": "black", "linewidth": 1.5}}
                axes.boxplot(
                    accuracies, positions=[place], orientation="horizontal", widths=0.6, **style
                )
                axes.plot(
                    accuracies, [place] * len(accuracies), "o", ms=3, color=PALETTE[0], alpha=0.5
                )
            axes.set_yticks(range(len(names)), [label(name) for name in names])
            title = label(dataset) + (f", noise {100 * rate:g}%" if rate else "")
            axes.set(title=title, xlabel="Accuracy (%)", ylim=(len(names) - 0.5, -0.5))
            axes.grid(axis="x")


def draw_accuracy_by_noise(study: Study, path: Path) -> None:
    board, names = study.leaderboard(), study.fits["classifier"].unique()
    n_panels = len(study.datasets)
    with drawing(path, 2 + 3.2 * min(3, n_panels), 3.2 * math.ceil(n_panels / 3)) as figure:
        for axes, dataset in zip(_panels(figure, n_panels), study.datasets, strict=True):
            own = board[board["dataset"] == dataset].pivot(index="noise_rate", columns="classifier")
            for name, colour, marker in zip(names, cycle(PALETTE), cycle(MARKERS)):
                axes.plot(100 * own.index, 100 * own["accuracy", name], marker=marker, color=colour)
            axes.set(title=label(dataset), xlabel="Label noise (%)", ylabel="Mean accuracy (%)")
            axes.set_xticks(100 * own.index)
            axes.grid(axis="y")
        figure.legend(axes.lines, [label(name) for name in names], loc="outside right center")


def _panels(figure: Figure, count: int, **shared: Any) -> list[Any]:
    grid = figure.subplots(math.ceil(count / 3), min(3, count), squeeze=False, **shared).ravel()
    for spare in grid[count:]:
        spare.remove()
    return list(grid[:count])
