"""The tree and naive Bayes kernels against plain loops, on seeded awkward tables."""

import os
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from adanb import AdaBoostClassifier, NaiveBayesClassifier
from adanb._utils.threads import Threads
from adanb.learning.boosting import growing, subtraction
from adanb.learning.boosting.binned_table import lay_out
from adanb.learning.boosting.cutting import LeafSize
from adanb.learning.boosting.routing import route
from adanb.learning.boosting.splitting import Limits
from adanb.learning.boosting.trees import Trees
from adanb.learning.core.binning import Binner
from adanb.learning.core.encoding import TableEncoder

SEEDS = range(12)


def awkward_table(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(30, 400))
    X = pd.DataFrame(
        {
            "plain": rng.normal(size=n).round(1),
            "many": rng.normal(size=n),
            "huge": rng.choice([-1e308, -1e200, 1e300, 1.5e308], n),
            "tiny": rng.choice([0, 5e-324, 1e-300, 2e-300], n),
            "adjacent": rng.choice([1, np.nextafter(1, 2)], n),
            "infinite": rng.choice([-np.inf, 0, 1, np.inf, np.nan], n),
            "constant": 3.0,
            "empty": np.nan,
            "text": rng.choice(["a", "b", "c", "d", None], n),
            **{
                f"sparse {i}": rng.choice([0, 1, 2, np.nan], n, p=[0.85, 0.05, 0.05, 0.05])
                for i in range(12)
            },
        }
    )
    n_classes = [2, 2, 3, 9][seed % 4]
    y = (np.arange(n) + (X["plain"] > 0) * rng.integers(0, 2, n)).to_numpy() % n_classes
    return X, y.astype(np.int32), rng.choice([0, 1e-3, 1, 5], n)


def purity(sides, y, weights):
    totals = [np.bincount(y[side], weights[side]) for side in sides]
    return sum((total**2).sum() / total.sum() for total in totals) / weights.sum()


def plain_splits(cells, is_category):
    """Yield every way to send some of a column's bins left."""
    present = np.unique(cells)
    if is_category:
        for size in range(1, len(present)):
            yield from (np.isin(cells, left) for left in combinations(present, size))
    else:
        for edge in present:
            yield cells <= edge
            yield (cells <= edge) & (cells != 0)


def plain_side(cell, test, subsets):
    """Return whether a bin goes right."""
    if test < 0:
        return not np.unpackbits(subsets[~test], bitorder="little")[cell]
    low, span = divmod(int(test), 256)
    return not low <= cell <= low + span


@pytest.mark.parametrize("n_edges", [0, 1, 15, 16, 17, 31, 32, 100, 128, 239, 240, 254])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_bins_count_the_edges_below(n_edges, dtype):
    edges = np.arange(float(n_edges))
    cells = np.r_[np.arange(-1, n_edges + 1, 0.5), np.nan].astype(dtype)
    bins = Binner(edges, np.array([0, n_edges]), np.array([False])).transform(
        cells[:, None], Threads()
    )
    assert bins[0].tolist() == [*(np.searchsorted(edges, cells[:-1]) + 1), 0]


@pytest.mark.parametrize("n_texts", [5, 62, 63, 64, 300])
@pytest.mark.parametrize("depth", [1, 6, 9, None])
def test_rows_reach_the_leaves_of_a_plain_walk(n_texts, depth):
    rng = np.random.default_rng(n_texts)
    X = pd.DataFrame(rng.normal(size=(2500, 3))).assign(text=rng.integers(n_texts, size=2500))
    X = X.astype({"text": str}).rename(columns=str).mask(rng.random(X.shape) < 0.05)
    model = AdaBoostClassifier(1, max_depth=depth).fit(X, rng.integers(3, size=len(X)))
    nodes, subsets = model.trees_.nodes, model.trees_.subsets
    bins = model.binner_.transform(model.encoder_.encode(X), Threads())

    def walk(cells, node=0):
        column, test, *children = nodes[node]
        child = children[plain_side(cells[column], test, subsets)]
        return ~child if child < 0 else walk(cells, child)

    for first, n_rows in (0, len(X)), (7, 1), (2400, 100):
        leaves = np.empty(n_rows, dtype=np.int32)
        route(nodes, subsets, bins, first, leaves)
        assert leaves.tolist() == [walk(cells) for cells in bins.T[first : first + n_rows]]


@pytest.mark.parametrize("n_classes", [2, 3, 4, 5])
def test_many_rows_get_the_scores_that_each_gets_alone(n_classes):
    rng = np.random.default_rng(n_classes)
    X, y = rng.normal(size=(100, 3)), rng.integers(n_classes, size=100)
    model = AdaBoostClassifier(8, max_depth=3, algorithm="SAMME.R").fit(X, y)
    alone = [model.decision_function(row[np.newaxis])[0] for row in X]
    np.testing.assert_array_equal(model.decision_function(X), alone)


@pytest.mark.parametrize("seed", SEEDS)
def test_dropping_the_untested_edges_changes_no_prediction(seed, monkeypatch):
    X, y, _ = awkward_table(seed)
    half, model = len(X) // 2, AdaBoostClassifier(5, max_depth=4, random_state=0)
    coarse = model.fit(X[:half], y[:half]).predict_proba(X)
    n_edges = len(model.binner_.bin_thresholds)
    monkeypatch.setattr(Trees, "coarsen", lambda _, binner: binner)
    np.testing.assert_array_equal(model.fit(X[:half], y[:half]).predict_proba(X), coarse)
    assert n_edges < len(model.binner_.bin_thresholds)


@pytest.mark.parametrize("seed", SEEDS)
def test_bins_keep_the_order_of_values(seed):
    X, _, _ = awkward_table(seed)
    encoder = TableEncoder.fit(X)
    values = encoder.encode(X)
    bins = Binner.fit(values, encoder.n_categories, Threads()).transform(values, Threads()).T
    np.testing.assert_array_equal(bins == 0, np.isnan(values))
    for cells, binned in zip(values.T, bins.T.astype(int), strict=True):
        distinct, first_rows = np.unique(cells[binned > 0], return_index=True)
        steps = np.diff(binned[binned > 0][first_rows])
        assert set(steps) <= ({1} if len(distinct) <= 255 else {0, 1})


@pytest.mark.parametrize("seed", SEEDS)
def test_every_split_is_the_best_that_a_plain_search_finds(seed):
    X, y, weights = awkward_table(seed)
    encoder, min_rows = TableEncoder.fit(X), 1 + 3 * (seed % 3 == 2)
    values, rows = encoder.encode(X), np.flatnonzero(weights).astype(np.uint32)
    table = lay_out(values, Binner.fit(values, encoder.n_categories, Threads()), Threads())
    limits = Limits(3, LeafSize.of(min_rows, len(rows)), X.shape[1], False)
    grower = growing.Grower(table, y, int(y.max()) + 1, len(rows), limits, Threads())
    tree = grower.grow(rows, weights[rows] / weights.sum(), seed)
    leaves = np.full(len(y), -1, dtype=np.int32)
    route(tree.nodes, tree.subsets, table.by_column, 0, leaves)

    pending = [(0, rows)]
    while pending:
        node, rows = pending.pop()
        if node < 0:
            assert len(rows) >= min_rows and set(leaves[rows]) == {~node}
            continue
        column, test, left, right = tree.nodes[node]
        is_right = np.array([plain_side(b, test, tree.subsets) for b in table.by_row[rows, column]])
        # Ordering categories is sure to find the best subset only in the simplest case.
        is_exact = ~table.is_category | (len(set(y[rows])) == 2 and min_rows == 1)
        best = max(
            purity([side, ~side], y[rows], weights[rows])
            for cells, kind in zip(
                table.by_column[is_exact], table.is_category[is_exact], strict=True
            )
            for side in plain_splits(cells[rows], kind)
            if min_rows <= side.sum() <= len(rows) - min_rows
        )
        assert purity([is_right, ~is_right], y[rows], weights[rows]) >= best - 1e-9
        pending += [(left, rows[~is_right]), (right, rows[is_right])]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("params", [{"max_depth": 5, "algorithm": "M1"}, {"max_depth": 9}, {}])
def test_the_model_does_not_depend_on_the_threads(seed, params, monkeypatch):
    monkeypatch.setattr(growing, "_CELLS_WORTH_THREADS", 10)
    monkeypatch.setattr(growing, "_CELLS_WORTH_SHARING_A_NODE", 10)
    X, y, weights = awkward_table(seed)
    alone, together = (
        AdaBoostClassifier(10, random_state=0, n_jobs=n_jobs, **params).fit(X, y, weights)
        for n_jobs in (1, 3)
    )
    np.testing.assert_array_equal(alone.trees_.nodes, together.trees_.nodes)
    np.testing.assert_array_equal(alone.predict_proba(X), together.predict_proba(X))
    assert np.isfinite(alone.predict_proba(X)).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_naive_bayes_equals_a_plain_product(seed):
    X, y, weights = awkward_table(seed)
    weights[:18] = 1
    for numeric in ("binned", "gaussian"):
        proba = NaiveBayesClassifier(numeric).fit(X, y, weights).predict_proba(X)
        np.testing.assert_allclose(proba.sum(axis=1), 1)

    X = X[["many", "text", "constant"]].assign(many=X["many"].mask(X.index % 7 == 6))
    expected = np.ones((len(y), y.max() + 1))
    for label in range(y.max() + 1):
        own, cells = weights * (y == label), X["many"].fillna(0)
        mean = np.average(cells, weights=own * X["many"].notna())
        variance = np.average((cells - mean) ** 2, weights=own * X["many"].notna())
        variance += 1e-9 * np.cov(cells, aweights=weights * X["many"].notna(), ddof=0)
        density = np.exp(-((X["many"] - mean) ** 2) / variance / 2) / np.sqrt(variance)
        counts = pd.Series(own).groupby(X["text"]).sum() + 1
        chance = X["text"].map(counts / counts.sum()).astype(float)
        expected[:, label] = own.sum() * density.fillna(1) * chance.fillna(1)
    proba = NaiveBayesClassifier("gaussian").fit(X, y, weights).predict_proba(X)
    np.testing.assert_allclose(proba, expected / expected.sum(axis=1, keepdims=True), atol=1e-9)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("random_cuts", [False, True])
def test_a_tree_does_not_depend_on_how_sparse_columns_are_read(seed, random_cuts):
    X, y, _ = awkward_table(seed)
    rng, n_rows = np.random.default_rng(seed), len(y)
    counts = rng.integers(-9, 30, (n_rows, 6)) * (rng.random((n_rows, 6)) < 0.15)
    values = np.c_[X.filter(like="sparse"), counts, X["plain"]]
    binner = Binner.fit(values, np.zeros(values.shape[1], int), Threads())
    limits = Limits(6, LeafSize.of(2, n_rows), 12, random_cuts)
    from_lists, from_columns = (
        growing.Grower(table, y, int(y.max()) + 1, n_rows, limits, Threads()).grow(
            np.arange(n_rows, dtype=np.uint32), np.full(n_rows, 1 / n_rows), seed
        )
        for cost in (0, 1000)
        for table in [lay_out(values, binner, Threads())._replace(list_cost=cost)]
    )
    assert len(from_lists.nodes) > 3
    np.testing.assert_array_equal(from_lists.nodes, from_columns.nodes)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("n_jobs", [1, 3])
def test_subtracted_histograms_give_the_trees_of_filled_ones(seed, n_jobs, monkeypatch):
    monkeypatch.setattr(growing, "_CELLS_WORTH_THREADS", 10)
    monkeypatch.setattr(growing, "_CELLS_WORTH_SHARING_A_NODE", 10)
    X, y, weights = awkward_table(seed)
    model = AdaBoostClassifier(4, max_depth=12, min_samples_leaf=1 + seed % 3, random_state=0)
    trees = []
    for cost in 0, 1e6:
        monkeypatch.setattr(subtraction, "_CELLS_PER_SUM", cost)
        trees.append(model.set_params(n_jobs=n_jobs).fit(X, y, weights).trees_)
    np.testing.assert_equal(*map(vars, trees))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("least_rows", [1, 5])
def test_subtraction_changes_no_tree_of_drawn_columns_and_random_cuts(
    seed, least_rows, monkeypatch
):
    X, y, _ = awkward_table(seed)
    rng, n_rows = np.random.default_rng(seed), len(y)
    counts = rng.integers(-9, 30, (n_rows, 20)) * (rng.random((n_rows, 20)) < 0.1)
    values = np.c_[counts, X["plain"], X["many"].mask(X.index % 7 == 6), X.index % 2]
    binner = Binner.fit(values, np.zeros(values.shape[1], int), Threads())
    table, limits = (
        lay_out(values, binner, Threads()),
        Limits(99, LeafSize.of(least_rows, n_rows), 8, True),
    )
    trees = []
    for cost in 0, 1e6:
        monkeypatch.setattr(subtraction, "_CELLS_PER_SUM", cost)
        assert (subtraction.fewest_rows(table, 2, limits) < n_rows) == (cost == 0)
        grower = growing.Grower(table, y, int(y.max()) + 1, n_rows, limits, Threads())
        rows = np.arange(n_rows, dtype=np.uint32)
        trees.append(grower.grow(rows, np.full(n_rows, 1 / n_rows), seed).nodes)
    assert len(trees[0]) > 3
    np.testing.assert_array_equal(*trees)


def test_kernels_give_the_same_model_as_plain_python():
    script = """
import adanb, sklearn.datasets
X, y = sklearn.datasets.load_wine(return_X_y=True, as_frame=True)
X = X.assign(kind=X["ash"].round().astype(str), rare=X["hue"] * (X["hue"] > 1.2)).iloc[:, 10:]
model = adanb.AdaBoostClassifier(3, max_depth=3, min_samples_leaf=2, random_state=0).fit(X, y)
print(model.predict_proba(X).round(6).tolist())
"""
    compiled, plain = (
        subprocess.check_output(
            [sys.executable, "-W", "ignore", "-c", script],
            env=os.environ | {"NUMBA_DISABLE_JIT": off},
        )
        for off in "01"
    )
    assert compiled == plain


def test_no_kernel_leaves_its_arrays(tmp_path):
    # numba's cache does not record this setting, so the run gets a cache of its own.
    checked = {**os.environ, "NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    files = [Path(__file__).with_name(f"test_{name}.py") for name in ("kernels", "c45", "cart")]
    others = "not leaves_its_arrays and not plain_python and not j48"
    command = [sys.executable, "-m", "pytest", "-q", *files, "-k", others]
    run = subprocess.run(command, env=checked, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
