"""What the rows that a person checked say about the training labels."""

from pathlib import Path

import numpy as np
from matplotlib.ticker import MaxNLocator

from adanb.reporting.heatmaps import name_classes, shade_counts
from adanb.reporting.results import SHIPPED, Facts, Results
from adanb.reporting.style import drawing, label


def draw_mistakes(results: Results, experiment: str, facts: Facts, path: Path) -> None:
    """The estimated number of wrong labels, for each pair of a given and a true class."""
    rows = np.array(results.scores[experiment][facts.name][SHIPPED].review["mistakes"])
    wrong = rows.round().astype(int)
    np.fill_diagonal(wrong, 0)
    with drawing(path, 6.0, 4.8 if len(rows) > 3 else 3.6) as figure:
        figure.suptitle(f"{label(facts.title, 32)}: wrong training labels, estimated")
        axes = figure.add_subplot()
        shades = shade_counts(axes, wrong, rows.sum(axis=1))
        name_classes(axes.xaxis, facts.classes, "True class")
        name_classes(axes.yaxis, facts.classes, "Given label")
        figure.colorbar(shades, ax=axes, label="Share of the given label (%)")


def draw_progress(results: Results, experiment: str, facts: Facts, path: Path) -> None:
    """The mistakes found and the estimated rate, after each round of checks."""
    rounds = results.scores[experiment][facts.name][SHIPPED].review["rounds"]
    checked, found, rate, low, high = (
        np.array([each[key] for each in rounds])
        for key in ("checked", "found", "rate", "low", "high")
    )
    with drawing(path, 8.0, 3.2) as figure:
        figure.suptitle(f"{label(facts.title, 40)}: the review, round by round")
        finds, rates = figure.subplots(1, 2, sharex=True)
        finds.plot([0, *checked], [0, *found], marker="o", markevery=slice(1, None))
        finds.set_title("Wrong labels found")
        finds.yaxis.set_major_locator(MaxNLocator(6, integer=True))
        rates.vlines(checked, 100 * low, 100 * high)
        rates.plot(checked, 100 * rate, "o", clip_on=False)
        rates.set_title("Wrong labels in all (%), with 95% interval")
        for axes in finds, rates:
            axes.set(xlabel="Training rows checked", xlim=(0, None), ylim=(0, None))
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
            axes.grid(axis="y")
