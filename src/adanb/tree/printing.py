"""A tree's nodes in words, for printing and for drawing."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from adanb.learning.core.encoding import TableEncoder
from adanb.tree.structure import LEAF, DecisionTree

_MOST_NAMES = 50

# For a category column, the codes that the cuts above a node leave to it.
_Ranges = dict[int, range]


class Rule(NamedTuple):
    depth: int
    column: str  # that the parent tests
    condition: str
    label: int  # the class with most weight
    weight: float
    wrong: float  # the weight of the other classes
    is_leaf: bool
    is_cut_short: bool  # the tree goes on below, unshown

    def counts(self) -> str:
        """As J48 prints them: (rows) or (rows/wrong)."""
        shown = [self.weight, self.wrong] if round(self.wrong, 2) else [self.weight]
        return f"({'/'.join(f'{round(count, 2):.12g}' for count in shown)})"


def list_rules(
    tree: DecisionTree, encoder: TableEncoder, shown: np.ndarray | None = None
) -> Iterator[Rule]:
    """Yield the nodes that the mask `shown` allows, each before its children.

    A category test ends with one rule for all the branches that are empty or not shown.
    """
    weights = tree.weights()
    waiting: list[Rule | tuple[int, int, str, str, _Ranges]] = [(0, 0, "", "", {})]
    while waiting:
        if isinstance(entry := waiting.pop(), Rule):
            yield entry
            continue
        node, depth, name, condition, ranges = entry
        column = int(tree.columns[node])
        children = [child for child in tree.children(node) if shown is None or shown[child]]
        label, wrong = tree.majority(node)
        is_cut_short = column != LEAF and not children
        yield Rule(depth, name, condition, label, weights[node], wrong, not children, is_cut_short)
        if not children:
            continue
        name, categories = encoder.names[column], encoder.categories[column] or []
        if np.isnan(tree.thresholds[node]):
            branches = [(f"= {categories[tree.codes[child]]}", ranges) for child in children]
            if len(children) < len(categories):
                is_cut_short = len(children) < len(tree.children(node))
                rest = (weights[node] - weights[children].sum()) * is_cut_short
                waiting.append(
                    Rule(depth + 1, name, "is another", label, rest, 0, True, is_cut_short)
                )
        else:
            branches = [_side(tree, node, side, categories, ranges) for side in (0, 1)]
        for child, branch in zip(children[::-1], branches[::-1], strict=True):
            waiting.append((child, depth + 1, name, *branch))


def _side(
    tree: DecisionTree, node: int, side: int, categories: list[str], ranges: _Ranges
) -> tuple[str, _Ranges]:
    column, threshold = int(tree.columns[node]), tree.thresholds[node]
    if threshold == np.inf:
        return ["is not missing", "is missing"][side], ranges
    if categories:
        codes, cut = ranges.get(column, range(len(categories))), int(threshold) + 1
        codes = range(cut, codes.stop) if side else range(codes.start, cut)
        names = sorted(categories[code] for code in codes[:_MOST_NAMES])
        if len(codes) > _MOST_NAMES:
            names.append(f"and {len(codes) - _MOST_NAMES} more")
        condition = f"= {names[0]}" if len(names) == 1 else f"in {{{', '.join(names)}}}"
        ranges = ranges | {column: codes}
    else:
        digits = 7 if abs(threshold) < 1e6 else 15  # more would show float32's rounding
        condition = f"{['<=', '>'][side]} {threshold:.{digits}g}"
    return condition + " or missing" * bool(tree.missing_sides[node] == side), ranges
