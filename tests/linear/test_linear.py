import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from adanb.learning.linear.classifier import LinearClassifier
from adanb.learning.linear.terms import MOST_TERMS


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@parametrize_with_checks([LinearClassifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_is_discriminant_analysis_of_its_terms(rng):
    y = rng.choice(3, 5000, p=[0.6, 0.3, 0.1])
    X = rng.normal(size=(5000, 3)) + rng.normal(size=(5000, 1)) + np.eye(3)[y]
    model = LinearClassifier().fit(X, y)
    terms = model.terms_.transform(X)
    expected = LinearDiscriminantAnalysis().fit(terms, y).predict_proba(terms)
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=0.005)


def test_categories_missing_cells_and_skewed_numbers_each_tell_a_class(rng):
    y = np.arange(800) % 4
    X = pd.DataFrame(
        {
            "kind": np.where(y == 1, "b", rng.choice(["a", "c"], 800)),
            "gap": np.where(y == 2, np.nan, rng.normal(size=800)),
            "income": np.exp(rng.normal(size=800) + 7 * (y == 3)),
        }
    )
    X.loc[0, "income"] = 1e30
    model = LinearClassifier().fit(X, y)
    assert model.score(X, y) > 0.97
    values = model.encoder_.encode(X.assign(kind=["unseen", "a", None, "b"] * 200))
    product = model.terms_.transform(values) @ model.coefficients_
    np.testing.assert_allclose(model.terms_.multiply(values, model.coefficients_), product)


def test_of_too_many_columns_the_telling_ones_are_kept(rng):
    X, y = rng.normal(size=(300, 1000)), np.arange(300) % 2
    X[:, -1] += 3 * y
    columns = LinearClassifier().fit(X, y).terms_.numeric_columns
    assert len(columns) == MOST_TERMS and columns[-1] == 999


def test_sampling_keeps_a_rare_class_and_its_prior(rng):
    y = np.arange(200_000) < 4
    X = rng.normal(size=(len(y), 1)) + 1e4 * y[:, np.newaxis]
    assert LinearClassifier().fit(X, y).score(X, y) == 1
    blind = LinearClassifier().fit(0 * X, y)
    assert blind.predict_proba([[0]])[0, 1] == pytest.approx(y.mean())


def test_the_model_does_not_depend_on_threads(rng):
    X, y = rng.normal(size=(1000, 300)), np.arange(1000) % 3
    answers = []
    for n_threads in (1, 4):
        with threadpool_limits(n_threads):
            answers.append(LinearClassifier().fit(X, y).predict_proba(X))
    np.testing.assert_array_equal(*answers)
