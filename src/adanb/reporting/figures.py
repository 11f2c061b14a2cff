"""The pipeline's figures. Figures 6 and 7 are numbered as in the paper."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from adanb.reporting.heatmaps import name_classes, shade_counts
from adanb.reporting.published import PUBLISHED
from adanb.reporting.results import (
    CLASSIFIERS,
    LEARNER,
    SHIPPED,
    SIGNIFICANCE,
    Facts,
    Results,
    Score,
)
from adanb.reporting.style import MARKERS, PALETTE, drawing, label

_WIDTH = 8.0
_MOST_COLUMNS = 15


def draw_figure6(results: Results, experiment: str, path: Path) -> None:
    """A panel for each classifier, with a dot for each data set."""
    names = [label(facts.title, 22) for facts in results.datasets]
    title = f"Accuracy of each classifier\n{_subtitle(results, experiment)}"
    with _panels(path, title, len(CLASSIFIERS), 0.75 + 0.33 * len(names)) as (_, panels):
        for axes, letter, classifier in zip(panels, "abcd", CLASSIFIERS, strict=True):
            scores = [four[classifier] for four in results.scores[experiment].values()]
            for place, score in enumerate(scores):
                axes.plot(100 * score.accuracy, place, clip_on=False, **_look(place))
            _name_rows(axes, names, [_accuracy_text(score) for score in scores])
            axes.set(title=f"({letter}) {CLASSIFIERS[classifier]}", xlim=(0, 100))


def draw_figure7(results: Results, experiment: str, path: Path) -> None:
    """A panel for each data set, with each classifier's accuracy and its interval."""
    title = f"The four classifiers on each data set\n{_subtitle(results, experiment)}"
    with _panels(path, title, len(results.datasets), 2.0) as (figure, panels):
        for axes, facts in zip(panels, results.datasets, strict=True):
            four = results.scores[experiment][facts.name]
            for place, score in enumerate(four.values()):
                look = _look(place)
                axes.hlines(place, *np.multiply(score.interval, 100), color=look["color"])
                axes.plot(100 * score.accuracy, place, clip_on=False, **look)
            notes = [_accuracy_text(four[name]) + _verdict_text(name, four[name]) for name in four]
            _name_rows(axes, list(CLASSIFIERS.values()), notes)
            axes.set_title(label(facts.title, 36))
            axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
            axes.ticklabel_format(axis="x", useOffset=False)
            axes.set_xlim(max(0, axes.get_xlim()[0]), min(100, axes.get_xlim()[1]))
        note = "Lines are exact 95% intervals. Each panel has its own scale."
        if experiment != "paper":
            note += f" Close: McNemar's test gives p ≥ {SIGNIFICANCE}."
        figure.supxlabel(note, fontsize=8)


def draw_comparison(results: Results, path: Path) -> None:
    """Published, recreated and fair accuracy side by side."""
    datasets = [facts for facts in results.datasets if facts.in_paper]
    title = "Published accuracy, recreated, and scored on every test row"
    with _panels(path, title, len(datasets), 3.1) as (figure, panels):
        for axes, facts in zip(panels, datasets, strict=True):
            published = [row.accuracy for row in PUBLISHED[facts.name].scores.values()]
            series = {"Published": (published, [f"{value:.1f}" for value in published])}
            for name, experiment in ("Recreated (paper)", "paper"), ("Every row (fair)", "fair"):
                scores = results.scores[experiment][facts.name].values()
                texts = [_accuracy_text(score).replace("\n", " ") for score in scores]
                series[name] = [100 * score.accuracy for score in scores], texts
            colours = "#C8C8C8", PALETTE[0], PALETTE[1]
            for place, (name, (values, texts)) in enumerate(series.items()):
                rows = np.arange(len(values)) + 0.28 * (place - 1)
                axes.barh(rows, values, 0.26, color=colours[place], label=name)
                for value, row, text in zip(values, rows, texts, strict=True):
                    _label_bar(axes, value, row, text, on_dark=place == 1)
            axes.set_yticks(range(len(CLASSIFIERS)), CLASSIFIERS.values())
            axes.set(title=facts.title, xlim=(0, 100), ylim=(3.55, -0.55))
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)


def draw_confusion(results: Results, experiment: str, facts: Facts, path: Path) -> None:
    """Four confusion matrices, shaded by each cell's share of its given label."""
    n_classes = len(facts.classes)
    with drawing(path, _WIDTH, 7.6 if n_classes > 3 else 6.0) as figure:
        figure.suptitle(f"{label(facts.title, 60)}\n{_subtitle(results, experiment)}")
        panels = figure.subplots(2, 2, subplot_kw={"xticks": [], "yticks": []})
        four = results.scores[experiment][facts.name]
        for axes, (classifier, score) in zip(panels.flat, four.items(), strict=True):
            true, predicted, cells = np.transpose(score.confusion)
            counts = np.zeros((n_classes, n_classes), int)
            counts[true, predicted] = cells
            shades = shade_counts(axes, counts, counts.sum(axis=1), most_percent=100)
            accuracy = _accuracy_text(score, "%").replace("\n", " ")
            axes.set_title(f"{CLASSIFIERS[classifier]}: {accuracy}", y=1)
        for axes in panels[1]:
            name_classes(axes.xaxis, facts.classes, "Predicted class")
        for axes in panels[:, 0]:
            name_classes(axes.yaxis, facts.classes, "Given label")
        figure.colorbar(shades, ax=panels, shrink=0.5, label="Share of the given label (%)")


def draw_importances(results: Results, experiment: str, facts: Facts, path: Path) -> None:
    """A bar for each of the columns that the shipped model relies on most."""
    columns = results.scores[experiment][facts.name][SHIPPED].importances[:_MOST_COLUMNS]
    rises, margins = ([column[key] for column in columns] for key in ("log_loss", "margin"))
    with drawing(path, _WIDTH, 1.3 + 0.24 * len(columns)) as figure:
        figure.suptitle(
            f"{label(facts.title, 40)}: the columns that {CLASSIFIERS[SHIPPED]} relies on"
        )
        axes, places = figure.add_subplot(), range(len(columns))
        axes.barh(places, rises, 0.7, xerr=margins, error_kw={"linewidth": 1})
        axes.set_yticks(places, [label(column["column"], 36) for column in columns])
        axes.set_ylim(len(columns) - 0.4, -0.6)
        axes.set_xlabel(
            "Rise in log-loss on test rows when the column is shuffled, with 95% interval"
        )
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x")


@contextmanager
def _panels(
    path: Path, title: str, count: int, height: float
) -> Iterator[tuple[Figure, list[Axes]]]:
    """Yield a figure and its panels of accuracy, two abreast, each `height` inches tall."""
    columns = min(count, 2)
    rows = math.ceil(count / columns)
    with drawing(path, _WIDTH, 1.0 + rows * height) as figure:
        figure.suptitle(title)
        panels = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
        for axes in panels:
            axes.set_xlabel("Accuracy (%)")
            axes.grid(axis="x")
            axes.tick_params(axis="y", length=0)
        yield figure, panels


def _name_rows(axes: Axes, names: Sequence[str], notes: Sequence[str]) -> None:
    """Write each row's name on the left and its note on the right."""
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(axis="y", linestyle=":")
    for place, note in enumerate(notes):
        axes.annotate(
            note, (1, place), (8, 0), axes.get_yaxis_transform(), "offset points",
            size=8, va="center",
        )  # fmt: skip


def _label_bar(axes: Axes, value: float, row: float, text: str, on_dark: bool) -> None:
    fits = value > 1.5 * len(text) + 4
    axes.annotate(
        text, (value, row), (-3 if fits else 3, -0.5), textcoords="offset points",
        size=7.5, va="center", ha="right" if fits else "left",
        color="white" if fits and on_dark else "black",
    )  # fmt: skip


def _look(place: int) -> dict:
    colour, marker = PALETTE[place % len(PALETTE)], MARKERS[place % len(MARKERS)]
    return {"color": colour, "marker": marker, "markersize": 7}


def _subtitle(results: Results, experiment: str) -> str:
    return f"{label(experiment, 20)}: {results.describe(experiment)}"


def _accuracy_text(score: Score, unit: str = "") -> str:
    text = f"{100 * score.accuracy:.1f}{unit}"
    return text if score.share == 1 else f"{text}\non {score.share:.0%} of rows"


def _verdict_text(classifier: str, score: Score) -> str:
    if not score.verdict:
        return ""
    words = f"{score.verdict}\nthan" if score.verdict in ("better", "worse") else "close\nto"
    return f", {words} {CLASSIFIERS[LEARNER[classifier]]}"
