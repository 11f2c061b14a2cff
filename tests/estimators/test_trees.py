"""What C4.5 and CART share."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.utils.estimator_checks import check_estimator

from adanb import C45Classifier, CARTClassifier
from adanb.reporting.trees import draw_tree


@pytest.fixture(params=[C45Classifier(), CARTClassifier(random_state=0)], ids=["C4.5", "CART"])
def model(request):
    return clone(request.param)


def test_estimator_checks(model):
    results = check_estimator(model, on_fail=None, on_skip=None)
    assert not [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"]


def test_a_constant_column_gives_the_priors(model):
    model.fit([[1]] * 4, list("aaab"))
    assert model.describe() == "every row: a (4/1)"
    assert (model.get_n_leaves(), model.get_n_nodes(), model.get_depth()) == (1, 1, 0)
    np.testing.assert_allclose(model.predict_proba([[7], [np.nan]]), [[0.75, 0.25]] * 2)


@pytest.mark.parametrize(("unit", "origin"), [(1e-300, 0), (1e-6, 0), (1e300, 0), (1, 1.7e9)])
def test_units_and_origins_do_not_matter(model, unit, origin):
    X, y = np.arange(40.0)[:, None] * unit + origin, np.arange(40) >= 25
    assert model.fit(X, y).score(X, y) == 1


def test_an_unseen_category_is_a_missing_cell(model):
    model.fit(pd.DataFrame({"sky": ["sun"] * 9 + ["rain"] * 6}), [1] * 9 + [0] * 6)
    unseen, missing = model.predict_proba(pd.DataFrame({"sky": ["hail", None]}))
    np.testing.assert_array_equal(unseen, missing)


def test_an_identifier_does_not_crowd_out_a_real_column(model):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"name": rng.permutation(4000).astype(str), "x": rng.random(4000)})
    y = (X["x"] > 0.5) ^ (rng.random(4000) < 0.1)
    assert model.fit(X[:3000], y[:3000]).score(X[3000:], y[3000:]) > 0.87


@pytest.mark.parametrize("field", ["child_starts", "class_starts", "class_codes", "columns"])
@pytest.mark.parametrize("shift", [-5, 5])
def test_arrays_that_point_outside_the_tree_are_refused(model, field, shift):
    tree = model.fit(np.arange(20)[:, None], np.arange(20) // 10).tree_
    with pytest.raises(ValueError, match="The tree"):
        replace(tree, **{field: getattr(tree, field) + shift}).probabilities(np.ones((1, 1)), 2)


def test_a_drawing_is_byte_stable_and_keeps_dollar_signs(model, tmp_path):
    model.fit(pd.DataFrame({r"$\frac$": ["$a", "b$"] * 9}), ["$^$", "no"] * 9)
    for name in "ab":
        draw_tree(model, tmp_path / f"{name}.png")
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()


def test_a_large_tree_is_drawn_on_one_page(model, tmp_path):
    draw_tree(model.fit(*load_digits(return_X_y=True)), tmp_path / "tree.png")
    assert model.get_n_leaves() > 80
    assert max(imread(tmp_path / "tree.png").shape) < 3000
