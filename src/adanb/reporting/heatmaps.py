"""Counts of rows with a class down the side and a class along the foot."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.collections import Collection

from adanb.reporting.style import label

_MOST_COUNTED_CLASSES = 10
_MOST_NAMED_CLASSES = 30


def shade_counts(
    axes: Axes, counts: np.ndarray, totals: np.ndarray, most_percent: float | None = None
) -> Collection:
    """Shade each count by its share of its line's total. Return the shades, for a colour bar."""
    import seaborn  # here, since it takes longer to import than a figure takes to draw

    shares = 100 * counts / np.maximum(totals, 1)[:, np.newaxis]
    size = min(10, 270 / len(counts) / len(str(counts.max())))
    seaborn.heatmap(
        shares, mask=counts == 0, cmap="Blues", vmin=0, vmax=most_percent or max(shares.max(), 1),
        annot=counts if len(counts) <= _MOST_COUNTED_CLASSES else False,
        fmt="d", annot_kws={"size": size, "in_layout": False},
        cbar=False, xticklabels=False, yticklabels=False, ax=axes,
    )  # fmt: skip
    axes.spines[:].set_visible(True)
    return axes.collections[0]


def name_classes(axis: Axis, classes: Sequence[str], title: str) -> None:
    """Name as many of the classes as fit."""
    ticks = range(0, len(classes), math.ceil(len(classes) / _MOST_NAMED_CLASSES))
    names = [label(classes[tick], 16, lines=2 if len(classes) <= 8 else 1) for tick in ticks]
    size = 8 if len(classes) <= _MOST_COUNTED_CLASSES else 6.5
    is_crowded = (min(16, max(map(len, names))) + 0.5) * len(names) * size > 300
    rotation = 90 if is_crowded and isinstance(axis, XAxis) else 0
    axis.set_ticks(np.add(ticks, 0.5), names, size=size, rotation=rotation)
    axis.set_label_text(title)
