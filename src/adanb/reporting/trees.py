"""A fitted tree as a figure."""

import heapq
import os

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from sklearn.utils.validation import check_is_fitted

from adanb.reporting.style import PALETTE, drawing, label
from adanb.tree.base import TreeClassifier
from adanb.tree.printing import Rule, list_rules
from adanb.tree.structure import DecisionTree

_LEVEL_INCHES, _ROW_INCHES = 1.75, 0.6
_MOST_BRANCHES = 10


def draw_tree(
    model: TreeClassifier, path: str | os.PathLike[str], max_depth: int = 5, max_leaves: int = 24
) -> None:
    """Draw a `C45Classifier` or `CARTClassifier` as a PNG, with its root at the left.

    Of a large tree it shows the nodes with most rows. A dashed box stands for what is left out.
    """
    check_is_fitted(model)
    shown = _heaviest_nodes(model.tree_, max_depth, max_leaves)
    rules = list(list_rules(model.tree_, model.encoder_, shown))
    n_rows, n_levels = sum(rule.is_leaf for rule in rules), max(rule.depth for rule in rules) + 1
    with drawing(path, n_levels * _LEVEL_INCHES, n_rows * _ROW_INCHES + 0.3) as figure:
        axes = figure.add_subplot(xlim=(-0.5, n_levels - 0.5), ylim=(-0.5, n_rows - 0.5))
        axes.set_axis_off()
        figure.supxlabel("class (rows/wrong)", fontsize=7, color="#555555")
        # Backwards, a node follows its children, and can be centred on them.
        waiting: list[list[float]] = [[] for _ in range(n_levels + 1)]
        free_rows = iter(range(n_rows))
        for rule in reversed(rules):
            children, waiting[rule.depth + 1] = waiting[rule.depth + 1], []
            row = (children[0] + children[-1]) / 2 if children else next(free_rows)
            waiting[rule.depth].append(row)
            for child in children:
                steps = rule.depth + np.array([0, 0.5, 0.5, 1]), [row, row, child, child]
                axes.plot(*steps, color="#777777", linewidth=0.8)
            _draw_node(axes, rule, row, model.classes_[rule.label])


def _draw_node(axes: Axes, rule: Rule, row: float, class_name: object) -> None:
    test = f"{label(rule.column)} {rule.condition}" if rule.depth else "every row"
    outcome = f"{label(class_name, max(8, 25 - len(rule.counts())))} {rule.counts()}"
    colour = np.array(to_rgb(PALETTE[rule.label % len(PALETTE)]))
    box = {
        "boxstyle": "round,pad=0.35",
        "edgecolor": colour,
        "facecolor": 0.78 + 0.22 * colour if rule.is_leaf and not rule.is_cut_short else "white",
        "linestyle": "--" if rule.is_cut_short else "-",
    }
    text = f"{label(test, 26, lines=2)}\n{outcome}"
    axes.text(rule.depth, row, text, ha="center", va="center", size=7, bbox=box, in_layout=False)


def _heaviest_nodes(tree: DecisionTree, max_depth: int, max_leaves: int) -> np.ndarray:
    """Open the heaviest test that still fits, again and again; return a mask of the nodes."""
    weights, shown = tree.weights(), np.zeros(len(tree.columns), bool)
    waiting, n_leaves = [(0.0, 0, 0)], 1
    while waiting:
        _, node, depth = heapq.heappop(waiting)
        children = heapq.nlargest(_MOST_BRANCHES, tree.children(node), key=weights.__getitem__)
        if children and depth < max_depth and n_leaves + len(children) - 1 <= max_leaves:
            n_leaves += len(children) - 1
            shown[children] = True
            for child in children:
                heapq.heappush(waiting, (-weights[child], child, depth + 1))
    return shown
