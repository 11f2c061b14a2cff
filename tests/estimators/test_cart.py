import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from adanb import CARTClassifier


@pytest.fixture(scope="module")
def cancer():
    X, y = load_breast_cancer(return_X_y=True)
    return np.where(np.random.default_rng(0).random(X.shape) < 0.2, np.nan, X)[:, :8], y


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_unpruned_it_is_scikit_learns_tree(criterion, cancer):
    X, y = cancer
    theirs = DecisionTreeClassifier(criterion=criterion, random_state=0).fit(X[::2], y[::2])
    ours = CARTClassifier(criterion, None, random_state=0).fit(X[::2], y[::2])
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))
    assert (ours.get_n_leaves(), ours.get_depth()) == (theirs.get_n_leaves(), theirs.get_depth())


def test_each_row_of_the_table_is_the_tree_that_its_cp_gives(cancer):
    table = CARTClassifier(random_state=0).fit(*cancer).pruning_table()
    assert table["cv_error"][table["chosen"]].item() == table["cv_error"].min()
    assert table["leaves"].iloc[0] == 1
    for row in table.itertuples():
        model = CARTClassifier(pruning=row.cp, random_state=0).fit(*cancer)
        assert model.get_n_leaves() == row.leaves
        assert 1 - model.score(*cancer) == pytest.approx(row.training_error)
        costs = table["training_error"] / table["training_error"][0] + row.cp * table["leaves"]
        assert costs[row.Index] == pytest.approx(costs.min())


def test_the_cross_validated_error_is_that_of_trees_fitted_on_the_folds(cancer):
    table = CARTClassifier(cv=KFold(3), random_state=0).fit(*cancer).pruning_table()
    model = CARTClassifier(pruning=np.sqrt(table["cp"][2] * table["cp"][3]), random_state=0)
    wrong = cross_val_predict(model, *cancer, cv=KFold(3)) != cancer[1]
    assert table["cv_error"][3] == pytest.approx(wrong.mean())


def test_copies_of_a_row_in_one_group_do_not_flatter_large_trees():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(300), 4)
    X, y = rng.random((300, 3))[groups], rng.integers(0, 2, 300)[groups]
    X += rng.normal(0, 1e-5, X.shape)  # exact copies would be found with no groups
    model = CARTClassifier(random_state=0)
    assert model.fit(X, y).pruning_table()["cv_error"].min() < 0.1
    assert model.fit(X, y, groups=groups).pruning_table()["cv_error"].min() > 0.4


def test_categories_are_ordered_inside_each_fold():
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 150, (3000, 1)).astype(str), rng.integers(0, 2, 3000)
    assert CARTClassifier(random_state=0).fit(X, y).pruning_table()["cv_error"].min() > 0.46


def test_one_group_leaves_nothing_to_hold_out_so_the_tree_is_kept():
    X, y = np.arange(8)[:, None], np.arange(8) // 4
    assert CARTClassifier().fit(X, y, groups=[0] * 8).get_n_leaves() == 2


def test_rules_name_the_categories_that_reach_a_test():
    X = pd.DataFrame({"c": ["a"] * 9 + ["b"] * 4 + ["c"] * 9 + ["d"] * 3 + ["e"] * 3})
    y = [0] * 9 + [1] * 4 + [0] * 9 + [0, 1, 1] + [1] * 3
    model = CARTClassifier(pruning=None).fit(X, y)
    assert model.describe().splitlines() == [
        "c in {a, c}: 0 (18)",
        "c in {b, d, e}",
        "|   c = d: 1 (3/1)",
        "|   c in {b, e}: 1 (7)",
    ]
    assert model.score(X, y) == 27 / 28


def test_rules_say_where_missing_cells_go():
    model = CARTClassifier(pruning=None).fit([[1], [2], [3], [np.nan]], list("abbb"))
    assert model.describe() == "x0 <= 1.5: a (1)\nx0 > 1.5 or missing: b (3)"
    model.fit([[1], [2], [np.nan]], list("aab"))
    assert model.describe() == "x0 is not missing: a (2)\nx0 is missing: b (1)"
