import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_wine
from sklearn.naive_bayes import CategoricalNB, GaussianNB

from adanb import NaiveBayesClassifier


@pytest.mark.parametrize("load", [load_wine, load_digits])
def test_the_papers_model_equals_gaussian_nb(load):
    X, y = load(return_X_y=True)
    ours = NaiveBayesClassifier(all_gaussian=True, variance_floor="shared").fit(X, y)
    theirs = GaussianNB().fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-8)


def test_text_beside_numbers_counts_the_prior_once():
    X, y = load_wine(return_X_y=True)
    sizes, codes = X[:, :1], np.digitize(X[:, 1:2], [1.7, 2.5])
    frame = pd.DataFrame({"size": sizes[:, 0], "kind": np.array(["a", "b", "c"])[codes[:, 0]]})
    product = GaussianNB().fit(sizes, y).predict_proba(sizes)
    product *= CategoricalNB().fit(codes, y).predict_proba(codes) / np.bincount(y)
    proba = NaiveBayesClassifier("gaussian").fit(frame, y).predict_proba(frame)
    np.testing.assert_allclose(proba, product / product.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("numeric", ["gaussian", "binned"])
def test_missing_cells_are_left_out(numeric):
    X, y = load_wine(return_X_y=True)
    model = NaiveBayesClassifier(numeric).fit(X[:, :2], y)
    first_only = NaiveBayesClassifier(numeric).fit(X[:, :1], y).predict_proba(X[:, :1])
    np.testing.assert_allclose(model.predict_proba(X[:, :2] * [1, np.nan]), first_only)
    np.testing.assert_allclose(model.predict_proba([[np.nan] * 2])[0], np.bincount(y) / len(y))


@pytest.mark.parametrize("numeric", ["gaussian", "binned"])
@pytest.mark.parametrize("scales", [[1, 1e-5, 1], [1e6, 1, 0.001], [1e-200, 1e200, 3]])
def test_rescaling_a_column_changes_nothing(numeric, scales):
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    flag, income = rng.random(400) < 0.2 + 0.6 * y, rng.normal(1e5, 3e4, 400).round(-3)
    constant_in_one_class = y * rng.integers(0, 2, 400)
    X = np.column_stack([flag, income, constant_in_one_class])
    before = NaiveBayesClassifier(numeric).fit(X[:200], y[:200]).predict_proba(X)
    X = X * scales
    after = NaiveBayesClassifier(numeric).fit(X[:200], y[:200]).predict_proba(X)
    np.testing.assert_allclose(after, before, atol=1e-9)


def test_a_constant_column_says_nothing():
    X, y = load_wine(return_X_y=True)
    padded = np.column_stack([X, np.full(len(y), 0.1)])
    model = NaiveBayesClassifier("gaussian").fit(padded, y)
    padded[:, -1] = 99
    expected = NaiveBayesClassifier("gaussian").fit(X, y).predict_proba(X)
    np.testing.assert_allclose(model.predict_proba(padded), expected)


def test_it_prints_its_priors_and_tables():
    X = pd.DataFrame({"sky": ["sun", "sun", "sun", "rain"], "wind": [1, 3, 5, 30]})
    text = NaiveBayesClassifier().fit(X, ["go", "go", "go", "stay"]).describe()
    rows = [line.split() for line in text.splitlines()]
    assert ["P(class)", "0.75", "0.25"] in rows
    assert ["sun", "0.8", "0.3333"] in rows
    assert ["mean", "3", "30"] in rows
    binned = NaiveBayesClassifier("binned", n_bins=2).fit(X, ["go", "go", "go", "stay"])
    assert "<= 17.59" in binned.describe()


@pytest.mark.parametrize(("n_rare", "n_rows"), [(20, 2000), (50, 10_000)])
def test_bins_keep_a_rare_class_that_lies_apart(n_rare, n_rows):
    rng, y = np.random.default_rng(0), np.arange(n_rows) < n_rare
    X, new = rng.normal(size=(n_rows, 5)), rng.normal(size=(200, 5))
    X[y, 0] += 6
    new[:, 0] += 6
    assert NaiveBayesClassifier().fit(X, y).predict(new).mean() > 0.6
