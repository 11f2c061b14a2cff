"""A study's figures."""

import math
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import seaborn
from matplotlib.figure import Figure

from adanb.reporting.style import MARKERS, PALETTE, drawing, label
from adanb.studies.study import SETTING, Study

_MEAN = {"color": "black", "marker": "|", "markersize": 12, "linestyle": "none", "linewidth": 1.2}


def draw_spread(study: Study, path: Path) -> None:
    """Each classifier's accuracies, in a panel for each data set and noise rate."""
    names, settings = (
        study.fits["classifier"].unique().tolist(),
        study.fits.groupby(SETTING, sort=False),
    )
    n_rows = math.ceil(settings.ngroups / 3)
    with drawing(
        path, 2 + 3.2 * min(3, settings.ngroups), 0.2 + n_rows * (1.1 + 0.3 * len(names))
    ) as figure:
        figure.supxlabel("A dot is one fit. Lines mark the mean and one SD each way.", size=8)
        panels = _panels(figure, settings.ngroups, sharey=True)
        for axes, ((dataset, rate), fits) in zip(panels, settings, strict=True):
            has_failed = fits["classifier"].isin(fits.loc[fits["failure"] != "", "classifier"])
            if not has_failed.all():
                whole = fits[~has_failed]
                shared = {"x": 100 * whole["accuracy"], "y": whole["classifier"]}
                shared |= {"order": names, "orient": "y"}
                # Without jitter, which is random.
                seaborn.stripplot(**shared, jitter=False, size=6, alpha=0.35, ax=axes)
                seaborn.pointplot(**shared, errorbar="sd", **_MEAN, ax=axes)
            for place in np.flatnonzero(np.isin(names, fits.loc[has_failed, "classifier"])):
                axes.text(0.02, place, "failed", va="center", transform=axes.get_yaxis_transform())
            axes.set_yticks(range(len(names)), [label(name) for name in names])
            title = label(dataset) + (f", noise {100 * rate:g}%" if rate else "")
            axes.set(title=title, xlabel="Accuracy (%)", ylabel="", ylim=(len(names) - 0.5, -0.5))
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
