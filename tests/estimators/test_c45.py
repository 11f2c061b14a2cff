import numpy as np
import pandas as pd
import pytest

from adanb import C45Classifier, read_table
from adanb.tree.c45.partition import BY_CATEGORY, MISSING, divide, sort_order, sorting_space
from adanb.tree.c45.splitting import NO_TEST, best_test

# Weka 3.6.14's J48, trained and scored on the whole file: leaves, nodes, correct rows, root test.
J48 = {
    "weather.nominal": (5, 8, 14, "outlook"),
    "weather.numeric": (5, 8, 14, "outlook"),
    "contact-lenses": (4, 7, 22, "tear-prod-rate"),
    "iris": (5, 9, 147, "petalwidth <= 0.6"),
    "vote": (6, 11, 423, "physician-fee-freeze"),
    "labor": (3, 5, 50, "wage-increase-first-year <= 2.5"),
    "breast-cancer": (4, 6, 217, "node-caps"),
    "diabetes": (20, 39, 646, "plas <= 127"),
    "glass": (30, 59, 206, "Ba <= 0.27"),
    "credit-g": (103, 140, 855, "checking_status"),
}


@pytest.mark.parametrize("name", J48)
def test_it_matches_j48(name, real_data):
    X, y = read_table(real_data / "weka" / f"{name}.arff", -1)
    model = C45Classifier().fit(X, y)
    *counts, root = J48[name]
    assert [model.get_n_leaves(), model.get_n_nodes(), (model.predict(X) == y).sum()] == counts
    assert model.describe().startswith(root)


@pytest.mark.parametrize("n_keys", [1, 2, 7, 300, 5000])
@pytest.mark.parametrize("high", [0, 5, 10**6])
def test_the_radix_sort_is_a_stable_argsort(n_keys, high):
    keys = np.random.default_rng(0).integers(-1, high + 1, n_keys, dtype=np.int32)
    space = sorting_space(n_keys)
    order = space[sort_order(keys, -1, high, space), :n_keys]
    np.testing.assert_array_equal(order, keys.argsort(kind="stable"))


def bits(weights):
    weights = np.array([weight for weight in weights if weight > 0])
    return -(weights * np.log2(weights / weights.sum())).sum() if len(weights) else 0


def plain_gain_and_ratio(cells, is_category, labels, weights):
    known = cells != MISSING

    def score(branches):
        before, *after = (bits(np.bincount(labels, weights * b)) for b in [known, *branches])
        return before - sum(after), bits([weights[b].sum() for b in [~known, *branches]])

    ranks = np.unique(cells[known])
    if is_category:
        tests = [[cells == rank for rank in ranks]]
    else:
        tests = [[known & (cells <= rank), cells > rank] for rank in ranks]
    least = 2 if is_category else np.clip(0.1 * weights[known].sum() / 3, 2, 25)
    scores = [score(test) for test in tests if sum(weights[b].sum() >= least for b in test) >= 2]
    gain, branching = max(scores, key=lambda pair: pair[0])
    gain -= np.log2(len(scores))
    return (gain / weights.sum(), gain / branching) if gain > 0 else (np.nan, 0)


@pytest.mark.parametrize("seed", range(20))
def test_the_chosen_column_is_that_of_a_plain_implementation(seed):
    rng = np.random.default_rng(seed)
    labels, weights = rng.integers(0, 3, 90, dtype=np.uint32), rng.random(90) * 2
    cells = (rng.integers(0, 8, (6, 90)) + labels * rng.integers(0, 3, (6, 1))).astype(np.int32)
    cells[rng.random(cells.shape) < 0.2] = MISSING
    is_category = rng.random(6) < 0.4
    gains, ratios = np.transpose(
        [
            plain_gain_and_ratio(*pair, labels, weights)
            for pair in zip(cells, is_category, strict=True)
        ]
    )
    ratios[~(gains >= np.nanmean(gains) - 1e-3)] = 0
    columns = is_category, np.ones(6, bool), np.arange(1, 13), np.zeros(6, int)
    chosen = best_test(cells, *columns, labels, 3, 2.0, np.arange(90, dtype=np.uint32), weights)
    assert chosen[0] == (ratios.argmax() if ratios.any() else NO_TEST)


@pytest.mark.parametrize(("parts_per_weight", "most_parts"), [(1e9, 51_000), (2.0, 4_000)])
def test_missing_rows_are_shared_in_proportion_and_within_a_budget(parts_per_weight, most_parts):
    rng = np.random.default_rng(0)
    cells = np.append(rng.integers(0, 50, 1000), [MISSING] * 1000).astype(np.int32)
    weights = rng.random(2000)
    known = np.bincount(cells[:1000], weights[:1000])
    rows = np.arange(2000, dtype=np.uint32)
    _, _, bounds, _, parts = divide(cells, BY_CATEGORY, rows, weights, parts_per_weight)
    shares = np.add.reduceat(parts[: bounds[-1]], bounds[:-1]) / weights.sum()
    np.testing.assert_allclose(shares, known / known.sum())
    assert bounds[-1] <= most_parts


def test_a_missing_cell_follows_every_branch_and_an_empty_branch_its_parent():
    rows = [("a", "p", 0)] * 6 + [("a", "q", 1)] * 3 + [("b", "p", 1), ("b", "r", 1)] * 9
    table = pd.DataFrame(rows, columns=["u", "v", "y"])
    model = C45Classifier().fit(table[["u", "v"]], table["y"])
    assert model.describe().splitlines() == [
        "u = a",
        "|   v = p: 0 (6)",
        "|   v = q: 1 (3)",
        "|   v is another: 0 (0)",
        "u = b: 1 (18)",
    ]
    assert model.get_n_leaves() == 4
    new = pd.DataFrame([(None, "p"), ("a", "r"), (None, None)], columns=["u", "v"])
    np.testing.assert_allclose(model.predict_proba(new)[:, 0], [9 / 27, 6 / 9, 6 / 27])


def noisy_table(n_rows=600):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 4, (n_rows, 6)).astype(str)
    return X, (X[:, 0] < "2") ^ (rng.random(n_rows) < 0.3)


def test_less_confidence_prunes_more():
    leaves = [C45Classifier(c).fit(*noisy_table()).get_n_leaves() for c in (0.01, 0.45, None)]
    assert leaves[0] == 4 < leaves[1] < leaves[2]


def test_weights_that_sum_to_one_still_grow_the_tree():
    X, y = noisy_table()
    weighted = C45Classifier().fit(X, y, np.full(len(y), 1 / len(y)))
    assert weighted.describe() == C45Classifier().fit(X, y).describe()


def test_a_tree_may_be_deeper_than_pythons_recursion_limit():
    # With alternating labels, every test sets one heavy row aside.
    X, y = np.arange(1200)[:, None], np.arange(1200) % 2
    model = C45Classifier().fit(X, y, np.full(1200, 50))
    assert model.get_depth() == 1199
    assert model.score(X, y) == 1
    assert len(model.describe().splitlines()) == 2398
